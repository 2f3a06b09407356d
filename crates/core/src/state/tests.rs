//! What is stored comes back, and loads find their requests.

use std::fs;

use super::conversation::Kept;
use super::ledger::{self, ArrayTurn, Line, LoadLine, RouteLine, Standing};
use super::remembered::{self, Recipe};
use super::requests::{self, Log};
use crate::entry::Kind;
use crate::present::Form;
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
fn a_ledger_read_in_parts_has_the_same_requests_and_holds_few_at_once() {
    let folder = tempfile::tempdir().unwrap();
    for number in 0..3000u64 {
        let roll = |sides: u64, salt| xxhash_rust::xxh3::xxh3_64_with_seed(&number.to_le_bytes(), salt) % sides;
        // Most are short; some go on after a long pause, one never ends, and some lines name none.
        let names = [number / 9, number / 9 + 1, number / 9 + 2, number % 1400 / 9, 0];
        let conversation = names.get(roll(6, 0) as usize).map(u64::to_string);
        let (conversation, id) = (conversation.as_deref(), roll(5, 1).to_string());
        let line = match (hit(conversation, &id), roll(12, 2)) {
            (_, 0..4) => Line::Load(load(conversation, &id)),
            (Line::Route(route), sort) => {
                let catalogue = (sort < 7).then_some(Standing { form: Form::Names, size: Size::default().into() });
                let array = (sort == 11).then_some(ArrayTurn { is_search: true, ..ArrayTurn::default() });
                RouteLine { startup: sort == 4, catalogue, array, ..*route }.into()
            }
            (line, _) => line,
        };
        ledger::append(folder.path(), line, &LedgerSettings::default()).unwrap();
    }
    let (whole, mut joined, mut largest) = (requests::read(folder.path()).unwrap(), Log::default(), 0);
    requests::read_in_parts(folder.path(), &mut |part| {
        largest = largest.max(part.requests.len());
        joined.requests.extend(part.requests);
        joined.unjoined.extend(part.unjoined);
    })
    .unwrap();
    joined.requests.sort_by_key(|request| request.number);
    assert!(format!("{:?}", joined.requests) == format!("{:?}", whole.requests) && joined.unjoined == whole.unjoined);
    assert!(largest < whole.requests.len() / 2, "{largest}");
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
    let open = || Kept::<Count>::open(folder.path(), Some("../a"), "test");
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
