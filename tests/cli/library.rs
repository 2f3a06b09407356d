//! The Rust library: entries from memory, settings in code, and its measurements against the command's.

use std::collections::BTreeMap;
use std::fs;

use proptest::prelude::*;
use serde_json::{Value, json};
use skillroute::{Error, Kind, Outcome, Reason, Request, Router, Settings, Source};

use crate::properties::seeded;
use crate::sandbox::{Sandbox, fixture};

fn entry(id: &str, description: &str) -> Value {
    json!({"id": id, "description": description})
}

fn listed(router: &Router) -> Vec<String> {
    router.list().unwrap().into_iter().map(|entry| entry.id).collect()
}

fn first(router: &Router, query: &str) -> Option<String> {
    router.search(query, 1).unwrap().pop().map(|candidate| candidate.id)
}

fn cases() -> Vec<Value> {
    let lines = fs::read_to_string(fixture("cases/skills.jsonl")).unwrap();
    lines.lines().take(40).map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn entries_from_memory_are_routed_and_loaded_without_a_file() {
    let sandbox = Sandbox::bare();
    let mut router = Router::new(sandbox.path("unused"), Kind::Skill, []).with_ledger(false);
    let tide = json!({"id": "tide", "description": "Tide tables", "body": "Read the gauge."});
    assert_eq!(router.add([tide, entry("knots", "Tie a bowline")]).unwrap(), ["tide", "knots"]);

    let answer = router.route("when is high tide?").unwrap();
    assert_eq!((answer.outcome, &*answer.candidates[0].id), (Outcome::Hit, "tide"));
    assert!(answer.text.contains("`load_skill`") && !answer.text.contains("skillroute load"), "{}", answer.text);
    assert!(router.load("tide", None).unwrap().text.ends_with("Read the gauge.\n"));
    assert_eq!(router.build().unwrap().entries, 2);
    assert!(!router.startup(None).unwrap().text.contains("unused"));
    assert!(!sandbox.path("unused").exists());
}

#[test]
fn a_bad_entry_is_named_and_nothing_is_added() {
    let sandbox = Sandbox::bare();
    let mut router = Router::new(sandbox.path("index"), Kind::Skill, []);
    let tool = json!({"name": "ping", "input_schema": {"type": "object"}});
    for (bad, said) in [
        (json!({"description": "No name"}), "item 2 has no `id` or `name`"),
        (json!(7), "item 2 is not an object"),
        (json!({}), "item 2 has no `id` or `name`"),
        (entry("tide", "Another"), "items 1 and 2 both have the id \"tide\""),
        (entry(&"x".repeat(300), "Long"), "1 to 256 characters"),
        (tool, "item 2 is a tool, and this routes skills; use the kind tool"),
    ] {
        let error = router.add([entry("tide", "Tide tables"), bad]).unwrap_err();
        assert!(matches!(error, Error::Argument { .. }) && error.to_string().contains(said), "{error}");
    }
    assert_eq!(listed(&router), [""; 0]);
}

#[test]
fn changes_in_memory_lie_over_the_sources_and_leave_them_alone() {
    let sandbox = Sandbox::bare();
    let file = sandbox.skill("tide", "Tide tables");
    sandbox.skill("knots", "Tie a bowline");
    let before = Router::new(sandbox.path("index"), Kind::Skill, [Source::new(sandbox.path("skills"))]);
    before.build().unwrap();
    let (mut router, index) = (before.clone(), fs::read(sandbox.index_file("skill")).unwrap());

    router.add([entry("knots", "Splice a rope"), entry("sails", "Reef the mainsail")]).unwrap();
    assert!(matches!(router.remove(["tide", "nothing"]), Err(Error::UnknownId { .. })));
    assert_eq!(listed(&router), ["knots", "sails", "tide"]);
    router.remove(["tide"]).unwrap();
    assert_eq!((listed(&router), first(&router, "bowline")), (vec!["knots".into(), "sails".into()], None));
    assert!(router.load("knots", None).unwrap().text.contains("Splice"));
    assert!(file.exists() && fs::read(sandbox.index_file("skill")).unwrap() == index);
    assert_eq!(listed(&before), ["knots", "tide"]);

    sandbox.skill("anchor", "Drop the anchor");
    router.remove(["knots"]).unwrap();
    assert_eq!(listed(&router), ["anchor", "sails"]);
}

#[test]
fn memories_from_memory_stay_in_shadow_and_correct_each_other() {
    let sandbox = Sandbox::bare();
    let mut router = Router::new(sandbox.path("index"), Kind::Memory, []);
    let ids = router.add(["Mara is allergic to walnuts", "The office is in Busan"]).unwrap();
    router.add([json!({"id": "move", "text": "The office is in Seoul", "supersedes": ids[1]})]).unwrap();

    let answer = router.route("who is allergic to walnuts?").unwrap();
    assert_eq!((answer.outcome, answer.reason), (Outcome::Fallback, Some(Reason::Shadow)));
    assert!(answer.text.contains("Busan (superseded by move)"), "{}", answer.text);
    assert_eq!(sandbox.ledger()[0]["shadow"]["candidates"], json!([ids[0]]));
}

#[test]
fn settings_made_in_code_are_those_of_the_file() {
    let sandbox = Sandbox::bare();
    let toml = "pin = ['a']\n[aliases]\n'v1.2' = ['x']\n[memory.gate]\nmin_cases = 3\n[gateway]\nwait_seconds = 0.5\n\
                [hint]\nmin_confidence = 0.6";
    let from_file = Settings::from_file(sandbox.write("skillroute.toml", toml)).unwrap();
    let changes = [
        ("pin", json!("a")),
        ("aliases.v1.2", json!("x")),
        ("memory.gate.min_cases", json!(3)),
        ("gateway", json!({"wait_seconds": 0.5})),
        ("hint.min_confidence", json!(0.6)),
    ];
    let in_code = changes.into_iter().try_fold(Settings::default(), |all, (key, value)| all.with(key, value)).unwrap();
    assert_eq!(format!("{in_code:?}"), format!("{from_file:?}"));

    for (key, said) in [("hint.min_confidnce", "expected `min_confidence`"), ("hint.min_confidence", "from 0 to 1")] {
        let message = Settings::default().with(key, 60).unwrap_err().to_string();
        assert!(message.contains(key) && message.contains(said), "{message}");
    }
}

#[test]
fn evaluate_and_stats_say_what_the_commands_say() {
    let sandbox = Sandbox::new();
    sandbox.run(&["build", &fixture("skills")]).ok();
    sandbox.write("cases.json", json!(cases()).to_string());
    let router = Router::open(sandbox.path("index"), Kind::Skill).unwrap();
    assert_eq!(json!(router.evaluate(cases(), Request::default()).unwrap()), sandbox.json(&["eval", "cases.json"]));
    let hints = router.evaluate(cases(), Request::default().hint()).unwrap();
    assert_eq!(json!(hints), sandbox.json(&["eval", "cases.json", "--hint"]));
    assert_eq!(router.stats().unwrap().requests, 0);

    router.route("write the release notes").unwrap();
    router.load("image-resize", None).unwrap();
    let (stats, mut printed) = (router.stats().unwrap(), sandbox.json(&["stats"]));
    printed.as_object_mut().unwrap().remove("hosts");
    assert_eq!((stats.requests, stats.omissions, json!(stats)), (1, 1, printed));

    let slip = [json!({"id": "notes", "query": "notes", "required": ["release-note"]})];
    let message = router.evaluate(slip, Request::default()).unwrap_err().to_string();
    assert!(message.starts_with("cases: case notes: ") && message.contains("release-notes"), "{message}");
}

/// A router that is asked often stops checking every file, and must still see each change at once.
#[cfg(unix)]
#[test]
fn a_kept_router_sees_every_kind_of_change_at_once() {
    use std::os::unix::fs::symlink;

    let sandbox = Sandbox::bare();
    let skill = |path: &str, word: &str| {
        let name = path.rsplit('/').next().unwrap();
        sandbox.write(format!("{path}/SKILL.md"), format!("---\nname: {name}\ndescription: {word}\n---\n"))
    };
    (0..120).for_each(|number| drop(skill(&format!("home/skills/s{number}"), "filler")));
    skill("one/linked", "albatross");
    skill("two/linked", "barnacle");
    symlink("one", sandbox.path("current")).unwrap();
    symlink("../../current/linked", sandbox.path("home/skills/linked")).unwrap();
    fs::hard_link(sandbox.path("home/skills/s1/SKILL.md"), sandbox.path("twin.md")).unwrap();
    let router = Router::new(sandbox.path("index"), Kind::Skill, [Source::new(sandbox.path("home/skills"))]);
    let rename = |from: &str, to: &str| fs::rename(sandbox.path(from), sandbox.path(to)).unwrap();

    /// A word, the skill that it finds after the change, and the change.
    type Change<'a> = (&'a str, Option<&'a str>, &'a dyn Fn());
    let changes: [Change; 6] = [
        ("capstan", Some("s0"), &|| drop(skill("home/skills/s0", "capstan"))),
        ("dinghy", Some("new"), &|| drop(skill("home/skills/s5/deep/new", "dinghy"))),
        ("capstan", None, &|| fs::remove_dir_all(sandbox.path("home/skills/s0")).unwrap()),
        ("ensign", Some("s1"), &|| drop(sandbox.write("twin.md", "---\nname: s1\ndescription: ensign\n---\n"))),
        ("barnacle", Some("linked"), &|| {
            symlink("two", sandbox.path("next")).unwrap();
            rename("next", "current");
        }),
        ("fathom", Some("only"), &|| {
            skill("fresh/skills/only", "fathom");
            rename("home", "old");
            rename("fresh", "home");
        }),
    ];
    for (word, found, change) in changes {
        (0..12).for_each(|_| assert_ne!(first(&router, word).as_deref(), found));
        change();
        assert_eq!(first(&router, word).as_deref(), found, "{word}");
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_additions_and_removals_answer_as_a_file_of_what_is_left(
        steps in prop::collection::vec((0..6u8, prop::option::weighted(0.7, "(tide|rope|sail|조류| |,){1,6}")), 1..14),
    ) {
        let sandbox = Sandbox::bare();
        let mut router = Router::new(sandbox.path("index"), Kind::Skill, []).with_hints("a", "b", "c");
        let mut left = BTreeMap::from([("keel".to_owned(), entry("keel", "Scrub the keel"))]);
        router.add(left.values()).unwrap();
        for (number, description) in steps {
            let id = format!("skill-{number}");
            match description {
                Some(description) => {
                    left.insert(id.clone(), entry(&id, &description));
                    router.add([&left[&id]]).unwrap();
                }
                None => prop_assert_eq!(router.remove([&id]).is_ok(), left.remove(&id).is_some()),
            }
        }
        let file = sandbox.write("left.json", json!(left.values().collect::<Vec<_>>()).to_string());
        let fresh = Router::new(sandbox.path("other"), Kind::Skill, [Source::new(file)]).with_hints("a", "b", "c");
        for query in ["tide", "rope and sail", "조류", "keel"] {
            let (got, wanted) = (router.route(query).unwrap(), fresh.route(query).unwrap());
            prop_assert_eq!((got.text, got.candidates), (wanted.text, wanted.candidates));
        }
        for id in left.keys() {
            prop_assert_eq!(router.load(id, None).unwrap().text, fresh.load(id, None).unwrap().text);
        }
    }
}
