//! Evidence from the agent's replies.

use serde_json::json;
use skillroute::{Kind, Reason, Request, Router, Settings};

use super::{PADDING, THINGS, hint, label, status, with_memories};
use crate::sandbox::{Output, Sandbox};

fn observe(sandbox: &Sandbox, conversation: &str, reply: &str) -> Output {
    sandbox.pipe(&["memory", "observe", "--conversation", conversation], reply)
}

#[test]
fn a_reply_shows_which_memories_were_used_and_only_their_ids_are_kept() {
    let sandbox = with_memories();
    sandbox.write(
        "notes/MEMORY.md",
        "- The mascot is an otter named Pebble ^mascot\n- 치과는 합정역 연세미소치과에 다닌다 ^dentist\n",
    );
    let exchange = |query: &str, reply| {
        hint(&sandbox, query, &["--conversation", &query[..2]]);
        observe(&sandbox, &query[..2], reply).ok().stdout
    };
    assert_eq!(exchange("who is our mascot?", "It is Pebble, the otter. Zanzibar!"), "mascot\n");
    assert_eq!(exchange("my tooth hurts", "합정역 연세미소치과에 예약할게요."), "dentist\n");
    assert_eq!(exchange("is Pebble the otter our mascot?", "Yes, Pebble the otter is."), "", "it only echoes");
    assert_eq!(exchange("rename this function, key BlueHorse99", "Done. I renamed it, and the tests pass."), "");
    observe(&sandbox, "another", "Pebble").fails(2, &["another", "route with this id first"]);

    let status = status(&sandbox);
    assert_eq!([&status["observed"], &status["missed"]], [&json!({"used": 2, "chosen": 1}), &json!({"dentist": 1})]);
    assert!(status["priced"]["with"].as_u64() < status["priced"]["without"].as_u64(), "{status}");
    let text = sandbox.run(&["memory", "status"]).ok().stdout;
    let opening = text.split("\n\n").next().unwrap();
    for words in ["2 times", "sent 1 of those", "fresh tokens", "dentist (1 time): 치과는", "evidence is weak"] {
        assert!(opening.contains(words), "no {words:?} in {text}");
    }
    for file in sandbox.files("index/conversations").into_iter().chain([sandbox.path("index/ledger.jsonl")]) {
        let stored = std::fs::read_to_string(file).unwrap().to_lowercase();
        assert!(!stored.contains("zanzibar") && !stored.contains("horse"), "{stored}");
    }

    label(&sandbox, &[json!({"query": "my tooth hurts", "required": []})]).ok();
    assert_eq!(super::status(&sandbox)["real_use"]["needed"]["value"], 1.0, "a label speaks for its request");
}

#[test]
fn one_gate_serves_many_users_whose_memories_are_given_in_code() {
    let sandbox = Sandbox::bare();
    let settings: Settings = serde_json::from_value(json!({"memory": {"max_candidates": 9}})).unwrap();
    let mut router = Router::new(sandbox.path("index"), Kind::Memory, []).with_settings(settings);
    let word = |n: usize| format!("zu{}{}ix", char::from(b'a' + n as u8 / 6), char::from(b'k' + n as u8 % 6));
    for user in ["ana", "ben"] {
        let text = |n| format!("widget{n} is called {} {PADDING}", word(n));
        router
            .add((0..THINGS).map(|n| json!({"id": format!("{user}-{n}"), "text": text(n), "user_id": user})))
            .unwrap();
    }
    let exchange = |n: usize| {
        let (user, chat, query) = (["ana", "ben"][n % 2], n.to_string(), format!("widget{n}"));
        let answer = router.route(Request::new(&query).scope(user).conversation(&chat).hint()).unwrap();
        assert_eq!(router.observe(&format!("It is {}.", word(n)), &chat).unwrap(), [format!("{user}-{n}")]);
        answer
    };
    (1..THINGS).for_each(|n| assert_eq!(exchange(n).reason, Some(Reason::Shadow)));
    sandbox.run(&["memory", "promote"]).fails(1, &["29 of the 30"]);
    exchange(0);
    label(&sandbox, &[json!({"query": "widget0", "required": ["ana-0"]})]).ok();
    sandbox.run(&["memory", "promote"]).ok();

    assert!(!router.startup(Some("3")).unwrap().text.contains("called z"));
    let live = exchange(3);
    assert!(live.text.contains("ben-3") && !live.text.contains("ana"), "{}", live.text);
    let status = status(&sandbox);
    assert!(status["mode"] == "live" && status["observed"]["used"] == THINGS, "a live reply is no evidence: {status}");
}
