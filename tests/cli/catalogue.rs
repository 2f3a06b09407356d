//! The catalogue, and what a hint says beside it.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, ids};

const CROPS: [&str; 10] = ["wheat", "barley", "rice", "corn", "bean", "apple", "grape", "lemon", "olive", "coffee"];
const JOBS: [&str; 10] = ["plant", "water", "store", "sell", "price", "order", "check", "clean", "count", "pack"];

/// A hundred skills with plain names, and these.
fn farm(further: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    let plain =
        CROPS.iter().flat_map(|crop| JOBS.map(|job| (format!("{crop}-{job}"), format!("How to {job} the {crop}"))));
    let plain = plain.map(|(id, start)| (id, start + ", with the tools, the weather and the records that it takes."));
    let all = plain.chain(further.iter().map(|(id, text)| (id.to_string(), text.to_string())));
    sandbox.write(
        "skills.json",
        Value::from_iter(all.map(|(id, text)| json!({"id": id, "description": text}))).to_string(),
    );
    sandbox.run(&["build", "skills.json"]).ok();
    sandbox
}

fn catalogue(sandbox: &Sandbox) -> String {
    sandbox.run(&["route", "--startup"]).ok().stdout
}

#[test]
fn it_names_every_skill_in_the_same_bytes_whatever_was_asked() {
    let sandbox = farm(&[("odd, name", "Has a comma"), ("<b>", "Has a tag")]);
    let text = catalogue(&sandbox);
    let words: Vec<&str> = text.split([',', ':', ' ', '\n']).collect();
    assert!(CROPS.iter().all(|crop| JOBS.iter().all(|job| words.contains(&&*format!("{crop}-{job}")))), "{text}");
    assert!(text.contains("odd, name") && text.contains("&lt;b&gt;") && text.contains("skillroute load ID"));
    assert!(4 * text.len() < sandbox.run(&["list"]).ok().stdout.len(), "{text}");

    sandbox.run(&["route", "plant the rice", "--hint", "--conversation", "a"]).ok();
    sandbox.run(&["load", "rice-plant", "--conversation", "a"]).ok();
    std::fs::remove_file(sandbox.index_file("skill")).unwrap();
    assert_eq!(sandbox.run(&["route", "--startup", "--conversation", "a", "--no-repair"]).ok().stdout, text);
    assert_eq!(sandbox.run(&["route", "--startup", "--conversation", "b"]).ok().stdout, text);
}

#[test]
fn a_small_registry_is_sent_whole() {
    let sandbox = Sandbox::new().with_skills();
    assert!(catalogue(&sandbox).contains(&sandbox.run(&["list"]).ok().stdout));
}

#[test]
fn glosses_go_to_pins_triggers_opaque_names_and_habits() {
    let sandbox = farm(&[
        ("systematic-debugging", "Use when meeting any bug, before proposing a fix"),
        ("final-check", "Runs the checks. Use before claiming that work is done."),
        ("완료-검증", "작업을 끝냈다고 말하기 전에 사용합니다."),
        ("report-writing", "Write reports. Use when the user asks for a report before a meeting."),
        ("qzx", "Convert seismic traces. It has many options."),
    ]);
    sandbox.settings("pin = \"rice-sell\"");
    let text = catalogue(&sandbox);
    for gloss in [
        "- systematic-debugging: when meeting any bug, before proposing a fix\n",
        "- final-check: before claiming that work is done\n",
        "- 완료-검증: 작업을 끝냈다고",
        "- qzx: Convert seismic traces\n",
        "- rice-sell: How to sell the rice, with the tools, the weather and the records that it takes.\n",
    ] {
        assert!(text.contains(gloss), "no {gloss:?} in {text}");
    }
    assert!(!text.contains("- report-writing") && !text.contains("- corn-pack"), "{text}");

    let cases = ["pack the corn", "pack up corn for town", "box and pack my corn"];
    sandbox.write(
        "cases.jsonl",
        cases.map(|query| json!({"query": query, "required": ["corn-pack"]}).to_string()).join("\n"),
    );
    sandbox.run(&["learn", "--cases", "cases.jsonl"]).ok();
    assert!(catalogue(&sandbox).contains("- corn-pack: How to pack the corn"));
}

#[test]
fn past_its_budget_it_has_groups_and_says_so() {
    let sandbox = farm(&[("qzx", "Use before any launch")]);
    let whole = catalogue(&sandbox).len();
    for budget in (600..whole + 100).step_by(131) {
        sandbox.settings(&format!("[catalogue]\nbudget_bytes = {budget}"));
        let text = catalogue(&sandbox);
        assert!(text.len() <= budget, "{} bytes for {budget}", text.len());
        assert_ne!(text.contains("wheat-pack"), text.contains("101 skills, too many to name here"), "{text}");
    }
    sandbox.settings("[catalogue]\nbudget_bytes = 1000");
    assert!(catalogue(&sandbox).contains("wheat (10)"));
}

#[test]
fn a_hint_is_said_once_and_never_leads_with_a_runner_up() {
    let sandbox = farm(&[]);
    let hint = |query: &str| sandbox.json(&["route", query, "--hint", "--conversation", "a"]);
    let first = hint("/rice-plant");
    assert_eq!((ids(&first)[0], &first["confidence"]), ("rice-plant", &json!(1.0)));
    assert!(first["text"].as_str().unwrap().contains("- rice-plant: How to plant the rice"));
    assert_eq!(hint("/rice-plant")["text"], "");
    let both = hint("/rice-plant and /olive-pack")["text"].as_str().unwrap().to_owned();
    assert!(both.find("- rice-plant (described earlier)").unwrap() < both.find("- olive-pack: How").unwrap());

    let miss = hint("which composer finished nine symphonies?");
    assert_eq!([&miss["outcome"], &miss["text"], &miss["candidates"]], [&json!("miss"), &json!(""), &json!([])]);
    assert_eq!(sandbox.run(&["route", "hello", "--hint"]).ok().stdout, "");
    std::fs::remove_file(sandbox.index_file("skill")).unwrap();
    assert_eq!(sandbox.run(&["route", "plant the rice", "--hint", "--no-repair"]).ok().stdout, "");
    sandbox.run(&["route", "x", "--hint", "--kind", "memory", "--from", "skills.json"]).fails(2, &["--hint"]);
}

#[test]
fn stats_and_eval_charge_the_catalogue_and_count_what_became_of_hints() {
    let sandbox = farm(&[]);
    let cases = [("/rice-plant", vec!["rice-plant"]), ("/corn-pack", vec![]), ("hello there", vec!["olive-sell"])];
    let mut charged = 3 * catalogue(&sandbox).len();
    for (number, (query, needed)) in cases.iter().enumerate() {
        let chat = number.to_string();
        charged += sandbox.json(&["route", query, "--hint", "--conversation", &chat])["text"].as_str().unwrap().len();
        needed.iter().for_each(|id| drop(sandbox.run(&["load", id, "--conversation", &chat]).ok()));
    }
    let stats = sandbox.json(&["stats", "--html", "stats.html"]);
    let hints = json!({"requests": 3, "followed": 1, "ignored": 1, "unhinted_loads": 1});
    assert_eq!([&stats["hints"], &stats["hits"], &stats["omissions"]], [&hints, &json!(2), &json!(0)]);
    assert_eq!(stats["cost"]["total"]["charged"]["bytes"], charged);
    assert!(sandbox.run(&["stats"]).ok().stdout.contains("1 followed, 1 ignored; unhinted loads: 1"));

    let rows = cases.map(|(query, needed)| json!({"query": query, "required": needed}).to_string());
    sandbox.write("cases.jsonl", rows.join("\n"));
    let report = sandbox.json(&["eval", "cases.jsonl", "--hint", "--html", "eval.html"]);
    assert_eq!([&report["hints"], &report["recall"]["value"]], [&hints, &json!(0.5)]);
    let saving =
        report["net_saving"]["value"].as_f64().unwrap() * stats["cost"]["total"]["full"]["bytes"].as_f64().unwrap();
    assert_eq!(stats["net_saving"]["bytes"], saving.round() as i64);
    assert!(["stats.html", "eval.html"].iter().all(|page| sandbox.read(page).contains("hints ignored")));
}
