//! Seeded property tests, through the library for speed.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use skillroute::{Kind, Outcome, Reason, Repair, Router, Settings, Source};

use crate::sandbox::{Sandbox, fixture};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

fn router(sandbox: &Sandbox, source: impl AsRef<std::path::Path>) -> Router {
    let settings = Settings::from_index_folder(sandbox.path("index")).unwrap();
    Router::new(sandbox.path("index"), Kind::Skill, [Source::new(source)]).with_settings(settings).with_ledger(false)
}

#[derive(Clone, Debug)]
enum Damage {
    Flip(prop::sample::Index, u8),
    Fill(prop::sample::Index, usize, u8),
    Copy(prop::sample::Index, prop::sample::Index),
    Cut(prop::sample::Index),
    Append(Vec<u8>),
}

impl Damage {
    fn any() -> impl Strategy<Value = Damage> {
        prop_oneof![
            6 => (any::<prop::sample::Index>(), 1..=255u8).prop_map(|(at, bits)| Damage::Flip(at, bits)),
            2 => (any::<prop::sample::Index>(), 1..5000usize, any::<u8>()).prop_map(|(at, n, byte)| Damage::Fill(at, n, byte)),
            2 => any::<(prop::sample::Index, prop::sample::Index)>().prop_map(|(from, to)| Damage::Copy(from, to)),
            1 => any::<prop::sample::Index>().prop_map(Damage::Cut),
            1 => prop::collection::vec(any::<u8>(), 1..20).prop_map(Damage::Append),
        ]
    }

    fn apply(&self, bytes: &mut Vec<u8>) {
        let length = bytes.len();
        match self {
            Damage::Flip(at, bits) => bytes[at.index(length)] ^= bits,
            Damage::Fill(at, count, byte) => {
                bytes.iter_mut().skip(at.index(length)).take(*count).for_each(|b| *b = *byte)
            }
            Damage::Copy(from, to) => {
                let from = from.index(length - 4096);
                bytes.copy_within(from..from + 4096, to.index(length - 4096));
            }
            Damage::Cut(at) => bytes.truncate(at.index(length)),
            Damage::Append(tail) => bytes.extend(tail),
        }
    }
}

#[test]
fn any_damage_gives_the_right_answer_or_a_fallback() {
    let sandbox = Sandbox::new();
    let fresh = || router(&sandbox, fixture("skills")).with_repair(Repair::Never);
    fresh().build().unwrap();
    let queries = ["resize these photos", "/release-notes", "zzzz", "회의록 정리해줘"];
    let right = queries.map(|query| fresh().route(query).unwrap());
    let listing = sandbox.run(&["list", "--from", &fixture("skills")]).ok().stdout;
    let path = sandbox.index_file("skill");
    let sound = fs::read(&path).unwrap();
    let outcomes = std::cell::RefCell::new([0, 0]);

    proptest!(seeded(300), |(damage in Damage::any(), query in 0..queries.len())| {
        let mut bytes = sound.clone();
        damage.apply(&mut bytes);
        fs::write(&path, bytes).unwrap();
        let answer = fresh().route(queries[query]).unwrap();
        let fell_back = answer.outcome == Outcome::Fallback;
        outcomes.borrow_mut()[usize::from(fell_back)] += 1;
        if fell_back {
            prop_assert_eq!(answer.reason, Some(Reason::Corrupt));
            prop_assert!(answer.text.contains(&listing));
        } else {
            prop_assert_eq!(&answer, &right[query]);
        }
    });
    assert!(outcomes.borrow().iter().all(|&count| count > 20), "both branches are exercised: {outcomes:?}");
}

fn names() -> impl Strategy<Value = String> {
    prop_oneof!["[a-cA]{1,2}", "[a-b가-갃검색/.~ <&-]{0,5}[a-b가]", "\\PC{0,8}x"]
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn every_entry_loads_by_its_id_and_is_listed_unless_manual(
        entries in prop::collection::vec((names(), any::<String>(), prop::bool::weighted(0.2)), 1..12),
    ) {
        let sandbox = Sandbox::new();
        for (n, (name, description, manual)) in entries.iter().enumerate() {
            // A unique name is its own id, which is how a manual entry is found here.
            let name = if *manual { format!("manual-{n}") } else { name.clone() };
            let fields = json!({"name": name, "description": description, "disable-model-invocation": manual});
            sandbox.write(format!("skills/{}/{n}/SKILL.md", n % 3), format!("---\n{fields}\n---\nentry {n}"));
        }
        let router = router(&sandbox, sandbox.path("skills"));
        let number = |id: &str| router.load(id, None).unwrap().text.rsplit(' ').next().unwrap().parse::<usize>().unwrap();
        let listed = router.list().unwrap();
        let mut numbers: Vec<usize> = listed.iter().map(|entry| number(&entry.id)).collect();
        numbers.sort_unstable();
        prop_assert_eq!(numbers, (0..entries.len()).filter(|&n| !entries[n].2).collect::<Vec<_>>());
        for n in (0..entries.len()).filter(|&n| entries[n].2) {
            prop_assert_eq!(number(&format!("manual-{n}")), n);
        }
        for entry in &listed {
            prop_assert_eq!(&router.route(entry.id.as_str()).unwrap().candidates[0].id, &entry.id);
        }
        let everything = router.route(skillroute::Request::new("").everything()).unwrap().text;
        prop_assert_eq!(everything.lines().count(), listed.len() + 4);
    }

    #[test]
    fn the_order_of_writing_changes_neither_listing_nor_ranking(
        (texts, order) in prop::collection::vec("(red|blue|fox|owl| ){1,8}", 2..10)
            .prop_flat_map(|texts| (Just(texts.clone()), Just((0..texts.len()).collect::<Vec<_>>()).prop_shuffle())),
    ) {
        let answers = |order: &[usize]| {
            let sandbox = Sandbox::new();
            for &n in order {
                sandbox.write(format!("skills/{n}/SKILL.md"), format!("---\nname: s{}\ndescription: a {}\n---\n", n % 4, texts[n]));
            }
            let router = router(&sandbox, sandbox.path("skills"));
            let listing: Vec<_> = router.list().unwrap().into_iter().map(|entry| (entry.id, entry.description)).collect();
            (listing, router.search("red fox", 10).unwrap())
        };
        prop_assert_eq!(answers(&order), answers(&(0..texts.len()).collect::<Vec<_>>()));
    }
}
