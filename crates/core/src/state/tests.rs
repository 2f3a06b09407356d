//! What is stored comes back, and loads find their requests.

use std::fs;

use super::conversation::Locked;
use super::ledger::{self, Line, LoadLine, RouteLine};
use super::remembered::{self, Recipe};
use super::requests::{self, Log};
use crate::entry::Kind;
use crate::route::{Cost, Outcome};
use crate::settings::LedgerSettings;
use crate::text::Size;

fn hit(conversation: Option<&str>, offered: &str) -> Line {
    let line = RouteLine::new(Kind::Skill, "a request", conversation, Outcome::Hit, Cost::default());
    RouteLine { candidates: vec![offered.to_owned()], ..line }.into()
}

fn load(conversation: Option<&str>, id: &str) -> LoadLine {
    LoadLine::new(Kind::Skill, id, conversation, Size::default())
}

#[test]
fn a_load_joins_its_own_conversation_or_a_recent_request() {
    let (mut log, a, b) = (Log::default(), Some("a"), Some("b"));
    [hit(a, "kiln"), hit(b, "loom"), hit(a, "lathe")].into_iter().for_each(|line| log.push(line));
    let late = LoadLine { time_ms: u64::MAX, ..load(None, "kiln") };
    let loads = [load(a, "kiln"), load(b, "kiln"), load(b, "kiln"), load(None, "anvil"), load(Some("c"), "kiln"), late];
    loads.into_iter().for_each(|load| log.push(Line::Load(load)));
    let seen: Vec<_> = log.requests.iter().map(|it| (it.loads.len(), it.omitted.join(" "), it.followed)).collect();
    assert_eq!(seen, [(0, String::new(), true), (2, "kiln".to_owned(), false), (2, "anvil".to_owned(), false)]);
    assert_eq!(log.unjoined.len(), 2);
}

#[test]
fn the_ledger_keeps_its_newest_lines_in_order_and_passes_over_a_torn_one() {
    let folder = tempfile::tempdir().unwrap();
    let settings = |keep_files| LedgerSettings { rotate_bytes: 600, keep_files, ..LedgerSettings::default() };
    for number in 0..40 {
        let keep_files = if number < 30 { 9 } else { 2 };
        ledger::append(folder.path(), hit(None, &number.to_string()), &settings(keep_files)).unwrap();
    }
    assert!(!folder.path().join("ledger.3.jsonl").exists());
    let current = folder.path().join("ledger.jsonl");
    fs::write(&current, fs::read_to_string(&current).unwrap_or_default() + "{\"version\":1,\"ty").unwrap();
    ledger::append(folder.path(), hit(None, "40"), &settings(2)).unwrap();
    let log = requests::read(folder.path()).unwrap();
    let numbers: Vec<usize> = log.requests.iter().map(|it| it.route.candidates[0].parse().unwrap()).collect();
    assert_eq!((numbers.clone(), log.skipped_lines), ((numbers[0]..=40).collect(), 1));
}

#[test]
fn writers_of_one_conversation_take_turns() {
    let folder = tempfile::tempdir().unwrap();
    #[derive(Default, PartialEq, serde::Serialize, serde::Deserialize)]
    struct Count {
        count: usize,
    }
    let open = || Locked::<Count>::open(folder.path(), Some("../a"), "test");
    let add_one = || {
        let kept = open();
        let next = Count { count: kept.state.count + 1 };
        assert_eq!(kept.save(&next), None);
    };
    std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(add_one))));
    assert_eq!(open().state.count, 8);
}

#[test]
fn only_damaged_sources_are_set_aside() {
    let folder = tempfile::tempdir().unwrap();
    let (file, remember) =
        (folder.path().join("sources.json"), || remembered::remember(folder.path(), Kind::Tool, Recipe::default()));
    fs::write(&file, r#"{"version": 2, "other": []}"#).unwrap();
    assert!(remember().is_err() && fs::read_to_string(&file).unwrap().contains("other"));
    fs::write(&file, "{").unwrap();
    assert!(remember().unwrap().warning.is_some());
    assert_eq!(remembered::recipes(folder.path()).unwrap().len(), 1);
}
