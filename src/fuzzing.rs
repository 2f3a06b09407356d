//! What the targets in `fuzz/` call. Each panics if a parser does, or if its result breaks a rule.

use std::path::Path;
use std::sync::LazyLock;

use crate::entry::{Entry, Kind};
use crate::index::{self, Counting, Damaged, Index, Record};
use crate::present::compact;
use crate::route::{self, Query};
use crate::settings::Settings;
use crate::source::{self, Reading, Source, memory};
use crate::{files, hook};

/// A `SKILL.md`, which is also tried as a registry in Markdown.
pub fn frontmatter(input: &[u8]) {
    let Ok(text) = files::decode(input) else { return };
    assert!(text.ends_with(source::frontmatter::parse(&text).body));
    let items = source::markdown::read(&text, Path::new("skills.md")).into_iter().flat_map(|it| it.items);
    stay_text(Kind::Skill, items.filter_map(|(_, item)| Some(item.ok()?.0)).collect());
}

/// A file of memories, under each kind of name that changes how it is read.
pub fn memory(input: &[u8]) {
    let Ok(text) = files::decode(input) else { return };
    for (name, named) in [("MEMORY.md", false), ("note.md", false), ("note.md", true)] {
        stay_text(Kind::Memory, memory::parse(&text, Path::new(name), named).entries);
    }
}

/// No entry may forge a line of a listing, or close its wrapper.
fn stay_text(kind: Kind, entries: Vec<Entry>) {
    let readings = vec![Reading { entries, ..Reading::default() }];
    let registry = source::combine(kind, &[Source::new("/")], readings, &[]).unwrap();
    for line in index::records_of(&registry.entries, &[], Counting::Estimate, &|_| {}).iter().map(Record::line) {
        assert!(line.lines().count() == 1 && !line.contains("</skillroute>"), "{line:?}");
    }
}

/// What a host sends to its hook. The prompt in it is routed.
pub fn hook(input: &[u8]) {
    for request in hook::fuzzing::requests_in(input) {
        route::choose(&SOUND, Query { text: &request, ..Query::default() }, &Settings::default()).unwrap();
    }
}

static SOUND: LazyLock<Index> = LazyLock::new(|| {
    let words =
        ["tide report", "resize photos", "회의록 정리", "議事録を書く", "bake bread", "harvest honey", "fire a kiln"];
    let entry = |number: usize| Entry {
        id: format!("skill-{number}"),
        name: words[number % 7].to_owned(),
        description: format!("{} and {}", words[number % 5], words[number % 3]),
        body: format!("step{number} {}", words[number % 2]),
        ..Entry::default()
    };
    index::build_plain(Kind::Skill, &(0..40).map(entry).collect::<Vec<_>>(), Counting::Estimate).unwrap()
});

fn answers(index: &Index) -> Result<String, Damaged> {
    let mut answers = String::new();
    for query in ["/skill-3", "resise the photos and bake step7", "회의록을 정리해줘"] {
        let choice = route::choose(index, Query { text: query, ..Query::default() }, &Settings::default())?;
        answers.extend(choice.offers.iter().map(|offer| offer.record.offer()));
    }
    Ok(answers + &index.watch()?.changes(0).is_some().to_string() + &compact::listing(index)?)
}

/// Edits of a sound index, four bytes to each. Damage must give the right answers or none; a forgery must not panic.
pub fn index(input: &[u8]) {
    static RIGHT: LazyLock<Result<String, Damaged>> = LazyLock::new(|| answers(&SOUND));
    let edits = || input.as_chunks().0.iter().map(|&[a, b, c, byte]| (u32::from_le_bytes([a, b, c, 0]) as usize, byte));
    let mut damaged = SOUND.file_bytes().to_vec();
    let length = damaged.len();
    edits().for_each(|(at, byte)| damaged[at % length] = byte);
    damaged.truncate(length - input.len() % 4);
    for bytes in [damaged, input.to_vec()] {
        if let Ok(Ok(found)) = Index::from_bytes(bytes).map(|index| answers(&index)) {
            assert_eq!(Ok(found), *RIGHT);
        }
    }
    let forged = Index::from_bytes(SOUND.forged(edits())).unwrap();
    let _ = (answers(&forged), forged.expansions());
}
