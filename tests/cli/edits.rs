//! A few edited skills are laid over the saved index, with the answers of a fresh build.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_dir as symlink;

use proptest::prelude::*;
use serde_json::{Value, json};
use skillroute::{Kind, Request, Router, Settings, Source};

use crate::properties::seeded;
use crate::sandbox::{Sandbox, eventually, ids, native};

const WORDS: [&str; 12] = [
    "anchor", "anchors", "barnacle", "capstan", "dinghy", "ensigns", "fathom", "galley", "halyard", "조류", "jetty",
    "keel",
];
/// Enough that the weakest of a common word's body postings are set aside.
const SKILLS: usize = 190;

fn text_of(name: &str, seed: usize) -> String {
    let word = |step: usize| WORDS[(seed * step + seed / 5) % WORDS.len()];
    let manual = if seed % 23 == 22 { "disable-model-invocation: true\n" } else { "" };
    let body = format!("{}{} {}", "harbour ".repeat(1 + seed % 7), word(3), "rope mast ".repeat(seed % 9));
    let own = ["albatross", "cormorant", "petrel", "sandpiper"][seed % 4];
    format!(
        "---\nname: {name}\ndescription: Tend the {} {own}{} {}\n{manual}---\n{body}\n",
        word(1),
        seed % 97,
        word(7)
    )
}

fn folder_of(number: usize) -> String {
    format!("skills/{}/skill-{number}", ["deck", "deck/aft", "hold"][number % 3])
}

fn library(skills: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    for number in 0..skills {
        sandbox.write(folder_of(number) + "/SKILL.md", text_of(&format!("skill-{number}"), number));
    }
    sandbox.write("skills/hold/copy/SKILL.md", text_of("skill-0", 0));
    sandbox.write("skills/other/SKILL.md", text_of("skill-1", 500).replace("Tend", "Varnishing"));
    sandbox
}

#[derive(Clone, Debug)]
enum Edit {
    InPlace,
    ByRename,
    Touch,
    Break,
    Delete,
    Move,
    Add,
    AddInside,
    /// Under the name of another, or as its exact copy.
    AddNamesake(bool),
    Link,
    /// To a folder that is indexed already.
    LinkAgain,
    DeleteNamesakes,
}

impl Edit {
    fn any() -> impl Strategy<Value = Edit> {
        use Edit::*;
        let all = [InPlace, ByRename, Touch, Break, Delete, Move, Add, AddInside, Link, LinkAgain, DeleteNamesakes];
        prop::sample::select([&all[..], &[AddNamesake(true), AddNamesake(false)]].concat())
    }

    /// One that meets what an earlier edit took away does nothing.
    fn apply(&self, sandbox: &Sandbox, number: usize, seed: usize) {
        let (folder, name, new) = (folder_of(number), format!("skill-{number}"), format!("new-{seed}"));
        let (file, path) = (format!("{folder}/SKILL.md"), |relative: &str| sandbox.path(relative));
        let write = |file: &str, name: &str, seed| drop(sandbox.write(file, text_of(name, seed)));
        match self {
            Edit::InPlace => write(&file, &name, seed),
            Edit::ByRename => {
                write("draft", &name, seed);
                drop(fs::rename(path("draft"), path(&file)));
            }
            Edit::Touch => drop(fs::read(path(&file)).map(|same| sandbox.write(&file, same))),
            Edit::Break => drop(sandbox.write(&file, "")),
            Edit::Delete => drop(fs::remove_dir_all(path(&folder))),
            Edit::Move => drop(fs::rename(path(&folder), path(&format!("skills/{new}")))),
            Edit::Add => write(&format!("skills/a/{new}/SKILL.md"), &new, seed),
            Edit::AddInside => write(&format!("{folder}/{new}/SKILL.md"), &new, seed),
            Edit::AddNamesake(is_copy) => {
                write(&format!("skills/{new}/SKILL.md"), &name, if *is_copy { number } else { seed })
            }
            Edit::Link => {
                write(&format!("elsewhere/{new}/SKILL.md"), &new, seed);
                drop(symlink(path(&format!("elsewhere/{new}")), path(&format!("skills/hold/{new}"))));
            }
            Edit::LinkAgain => drop(symlink(path(&folder), path(&format!("skills/again-{seed}")))),
            Edit::DeleteNamesakes => {
                ["skills/hold/copy", "skills/other"].iter().for_each(|it| drop(fs::remove_dir_all(path(it))))
            }
        }
    }
}

fn router(sandbox: &Sandbox, index: &str) -> Router {
    let settings = Settings::from_index_folder(sandbox.path("index")).unwrap();
    let router = Router::new(sandbox.path(index), Kind::Skill, [Source::new(sandbox.path("skills"))]);
    router.with_settings(settings).with_ledger(false).with_hints("a", "b", "c")
}

fn answers(router: &Router) -> Vec<Value> {
    let queries =
        ["harbour rope", "anchor, and then the galley", "ensings", "varnishnig", "petrel2 조류", "/skill-1", "hi"];
    let requests = queries.into_iter().flat_map(|query| [Request::new(query), Request::new(query).hint()]);
    let route = |request| {
        let answer = router.route(request).unwrap();
        json!([answer.outcome, answer.candidates, answer.confidence, answer.text, answer.cost])
    };
    let ranking = router.search("harbour mast tend", 2 * SKILLS).unwrap();
    requests.map(route).chain([json!(ranking), json!(router.list().unwrap())]).collect()
}

#[test]
fn any_sequence_of_edits_answers_as_a_fresh_build() {
    let (steps, patched) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    proptest!(seeded(12), |(edits in prop::collection::vec((Edit::any(), 0..6usize, 0..400usize), 2..7))| {
        let sandbox = library(SKILLS);
        let kept = router(&sandbox, "index");
        kept.build().unwrap();
        for (edit, number, seed) in edits {
            let saved = fs::read(sandbox.index_file("skill")).unwrap();
            edit.apply(&sandbox, number, seed);
            let (of_new, of_kept) = (answers(&router(&sandbox, "index")), answers(&kept));
            let fresh = router(&sandbox, "fresh");
            fresh.build().unwrap();
            for ((wanted, of_new), of_kept) in answers(&fresh).iter().zip(&of_new).zip(&of_kept) {
                prop_assert_eq!(of_new, wanted);
                prop_assert_eq!(of_kept, wanted);
            }
            steps.set(steps.get() + 1);
            patched.set(patched.get() + usize::from(fs::read(sandbox.index_file("skill")).unwrap() == saved));
        }
    });
    assert!(2 * patched.get() > steps.get(), "{patched:?} of {steps:?} edits were patched");
}

#[test]
fn an_edit_writes_nothing_until_enough_have_gathered() {
    let sandbox = library(SKILLS);
    sandbox.run(&["build", "skills"]).ok();
    let saved = fs::read(sandbox.index_file("skill")).unwrap();
    sandbox.write(folder_of(7) + "/SKILL.md", text_of("skill-7", 7).replace("Tend", "Caulk"));
    sandbox.write(folder_of(8) + "/SKILL.md", "");
    sandbox.write(folder_of(9) + "/SKILL.md", text_of("[skill-9", 9));

    let answer = sandbox.route("caulk the hull");
    assert_eq!((ids(&answer), &answer["repaired"]), (vec!["skill-7"], &Value::Null));
    for (at, warning) in ["skill-9/SKILL.md: read leniently", "skill-8/SKILL.md: skipped: is empty"].iter().enumerate()
    {
        assert!(answer["warnings"][at].as_str().unwrap().contains(&native(warning)), "{answer}");
    }
    assert!(sandbox.run(&["load", "skill-7"]).ok().stdout.contains("Caulk"));
    assert_eq!(sandbox.json(&["route", "caulk", "--no-repair"])["reason"], "stale");
    assert!(fs::read(sandbox.index_file("skill")).unwrap() == saved);

    (10..20).for_each(|number| Edit::InPlace.apply(&sandbox, number, number + 63));
    assert_eq!(ids(&sandbox.route("caulk the hull")), ["skill-7"]);
    eventually("the edits are built in", || sandbox.json(&["route", "caulk", "--no-repair"])["outcome"] == "hit");
}

#[test]
fn a_large_registry_answers_from_a_patch_while_it_is_rebuilt() {
    let sandbox = library(4_100);
    sandbox.settings("[index]\nexact_tokens = false\nrepair_budget_ms = 1");
    sandbox.run(&["build", "skills"]).ok();
    sandbox.write("skills/caulking/SKILL.md", text_of("caulking", 3).replace("Tend", "Caulk"));
    fs::remove_dir_all(sandbox.path(folder_of(99))).unwrap();

    let query = "caulk the harbour, and use /skill-99";
    let patched = sandbox.route(query);
    assert_eq!((&patched["outcome"], ids(&patched)), (&json!("hit"), vec!["caulking"]));
    eventually("the edits are built in", || sandbox.json(&["route", query, "--no-repair"])["outcome"] == "hit");
    let score = |answer: &Value| answer["candidates"][0]["score"].as_f64().unwrap();
    assert!((score(&sandbox.route(query)) / score(&patched) - 1.0).abs() < 0.01);
}

#[test]
fn damage_under_a_patch_is_repaired() {
    let sandbox = library(SKILLS);
    router(&sandbox, "index").build().unwrap();
    let (file, saved) = (sandbox.index_file("skill"), fs::read(sandbox.index_file("skill")).unwrap());
    Edit::InPlace.apply(&sandbox, 1, 10);
    let wanted = answers(&router(&sandbox, "index"));
    assert!(fs::read(&file).unwrap() == saved);
    for at in (60..saved.len()).step_by(4096) {
        let mut damaged = saved.clone();
        damaged[at] ^= 0x5a;
        fs::rename(sandbox.write("damaged", damaged), &file).unwrap();
        assert_eq!(answers(&router(&sandbox, "index")), wanted, "byte {at}");
    }
}
