//! Requests are read as they are meant: refusals, names, spellings and days.

use serde_json::json;

use crate::ranking::{assert_first, entries, skills};
use crate::sandbox::ids;

#[test]
fn what_a_request_turns_down_is_not_offered() {
    let sandbox = skills(&[("slide-deck", "Turn the tide report into slides")]);
    assert!(ids(&sandbox.route("write the tide report, and use the slide-deck skill")).contains(&"slide-deck"));
    for query in [
        "write the tide report, and don't use the slide-deck skill",
        "Do not use /slide-deck. Write the tide report",
        "write the tide report without the slide deck skill",
        "use $tide-report, not $slide-deck",
        "slide-deck 스킬은 쓰지 말고 tide report 작성해줘",
        "slide-deckは使わないで、tide reportを書いて",
        "写 tide report，不要用 slide-deck",
    ] {
        assert_eq!(ids(&sandbox.route(query)), ["tide-report"], "{query}");
    }
    assert_first(&sandbox.route("find talks that don't use slides or a deck"), "slide-deck");
}

#[test]
fn a_negation_refuses_an_entry_whatever_its_verb() {
    let sandbox = skills(&[("invoice-maker", "Make an invoice")]);
    let is_offered = |words: &str| ids(&sandbox.route(&format!("{words}, tide report"))).contains(&"invoice-maker");
    for refusal in [
        "You must not call /invoice-maker",
        "Under no circumstances should you invoke /invoice-maker",
        "you are not allowed to touch the invoice-maker skill",
        "I don't want you to trigger $invoice-maker",
        "refrain from launching `/invoice-maker`",
        "you shouldn't use invoice-maker",
        "no need for invoice-maker",
        "instead of running /invoice-maker",
        "/invoice-maker 호출하지 마",
        "/invoice-makerは呼ばないで",
        "禁止调用 /invoice-maker",
    ] {
        assert!(!is_offered(refusal), "{refusal}");
    }
    for wish in [
        "don't forget to run /invoice-maker",
        "don't skip /invoice-maker",
        "why not use /invoice-maker",
        "never send it without /invoice-maker",
        "do not stop until /invoice-maker is done",
        "you did not run /invoice-maker",
        "/invoice-maker 잊지 마",
        "别忘了 /invoice-maker",
        "分别用 /invoice-maker",
        "use the non-stop /invoice-maker",
    ] {
        assert!(is_offered(wish), "{wish}");
    }
}

#[test]
fn quoted_text_names_no_skill() {
    let sandbox = skills(&[("autopilot", "Carry a feature from its plan to a merge, unattended")]);
    let hint = |query: &str| sandbox.json(&["route", query, "--hint"]);
    for query in [
        "What went wrong here?\n> user: /autopilot add a login page\n> agent: I could not",
        "What went wrong here?\n```\n/autopilot add a login page\n```",
        "What went wrong here?\n\n    $autopilot add a login page",
        "She typed \"/autopilot add a login page\" yesterday. What went wrong?",
    ] {
        assert_eq!(hint(query)["outcome"], "miss", "{query}");
    }
    for query in ["> the login page is missing\n/autopilot add it", "run \"/autopilot\" on this", "> /autopilot add it"]
    {
        assert_first(&hint(query), "autopilot");
    }
}

#[test]
fn a_dollar_names_an_entry_as_a_slash_does_but_a_variable_does_not() {
    let sandbox = skills(&[]);
    let manual = "---\nname: wipe-db\ndescription: Drop every table\ndisable-model-invocation: true\n---\n";
    sandbox.write("skills/wipe-db/SKILL.md", manual);
    assert_eq!(ids(&sandbox.route("$wipe-db before lunch")), ["wipe-db"]);
    assert_eq!(sandbox.route("$wipe-db before lunch")["text"], sandbox.route("/wipe-db before lunch")["text"]);
    for query in ["echo $WIPE-DB", "why is $wipe-db = 1", "```\nrun $wipe-db\n```", "don't run $wipe-db"] {
        assert!(!ids(&sandbox.route(query)).contains(&"wipe-db"), "{query}");
    }
}

#[test]
fn c_and_its_successors_are_told_apart() {
    let languages = [("one", "Review C code"), ("two", "Review C++ code"), ("three", "Review C# code")];
    let sandbox = skills(&languages);
    for (id, description) in languages {
        assert_first(&sandbox.route(&description.replace("Review", "review my")), id);
    }
    assert_first(&sandbox.route("C++로 짠 코드 리뷰해줘"), "two");
}

#[test]
fn compounds_and_other_endings_meet_their_words() {
    let sandbox = skills(&[
        ("fetch", "Fetch web pages"),
        ("tubs", "Clean the bathtub"),
        ("ru", "Перевод документов на английский"),
        ("de", "Prüft eine Rechnung"),
    ]);
    for (query, id) in
        [("open this webpage", "fetch"), ("my bath tub", "tubs"), ("переведи документ", "ru"), ("Rechnungen", "de")]
    {
        assert_first(&sandbox.route(query), id);
    }
}

#[test]
fn a_memory_of_the_day_that_is_meant_comes_first() {
    let today = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date();
    let dinner = |(back, dish): (i64, &str)| {
        let day = today.checked_sub(jiff::Span::new().days(back)).unwrap().to_string();
        json!({"id": dish, "kind": "memory", "body": format!("We cooked {dish} for dinner"), "date": day})
    };
    let sandbox = entries([(5, "soup"), (3, "curry"), (1, "risotto"), (2, "tacos"), (40, "stew")].map(dinner));
    for (query, id) in [
        ("what did we cook for dinner yesterday?", "risotto"),
        ("dinner three days ago", "curry"),
        ("그저께 저녁에 뭐 요리했지?", "tacos"),
    ] {
        assert_first(&sandbox.json(&["search", query, "--kind", "memory"]), id);
    }
}
