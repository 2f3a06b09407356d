//! What is found, how long the shortlist is, and when nothing fits.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, fixture, ids};

/// The sandbox's unrelated skills, and these.
pub fn skills(more: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, description) in more {
        sandbox.skill(name, description);
    }
    sandbox.with_skills()
}

pub fn entries(rows: impl IntoIterator<Item = Value>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("entries.jsonl", rows.into_iter().map(|row| format!("{row}\n")).collect::<String>());
    sandbox.run(&["build", "entries.jsonl"]).ok();
    sandbox
}

pub fn tools<'a>(rows: impl IntoIterator<Item = (&'a str, &'a str)>) -> Sandbox {
    entries(rows.into_iter().map(|(name, text)| json!({"id": name, "name": name, "kind": "tool", "description": text})))
}

fn route_tool(sandbox: &Sandbox, query: &str) -> Value {
    sandbox.json(&["route", query, "--kind", "tool"])
}

#[track_caller]
pub fn assert_first(answer: &Value, id: &str) {
    assert_eq!(ids(answer).first(), Some(&id), "{answer}");
}

#[track_caller]
fn assert_miss(answer: &Value) {
    assert_eq!(answer["outcome"], "miss", "{answer}");
}

#[test]
fn a_plain_request_gets_a_short_list_and_a_vague_one_a_longer() {
    let sandbox = skills(&[
        ("catch-report", "Write the daily catch report"),
        ("fuel-report", "Write the weekly fuel report"),
        ("crew-report", "Write the monthly crew report"),
    ]);
    assert_eq!(ids(&sandbox.route("do today's harbour tide report")), ["tide-report"]);
    assert_eq!(ids(&sandbox.route("write a report")).len(), 4);
}

#[test]
fn small_talk_and_a_stray_word_are_misses() {
    let sandbox = skills(&[("slack", "Post to Slack channels"), ("morning-brief", "A good start to the morning")]);
    for query in
        ["hello", "good morning!", "thanks, looks great", "안녕하세요", "add slack variables to the simplex solver"]
    {
        assert_miss(&sandbox.route(query));
    }
    assert_first(&sandbox.route("post this to slack"), "slack");

    let sandbox =
        tools([("search_files", "Search files by name"), ("read_file", "Read a file"), ("write_file", "Write a file")]);
    assert_miss(&route_tool(&sandbox, "search flights to Lisbon with hotel prices"));
}

#[test]
fn the_same_defaults_serve_two_entries_and_thousands() {
    let word = |n: usize| [n % 17, n / 17 % 17, n / 289].map(|d| format!("{}o", char::from(b'b' + d as u8))).concat();
    for count in [1, 3000] {
        let filler =
            (0..count).map(|n| (word(n), format!("Use to feed the {} report with {}", word(n * 7 % 999), word(n / 3))));
        let wanted = ("starter".to_owned(), "Feed a sourdough starter".to_owned());
        let row = |(id, text)| json!({"id": id, "name": id, "kind": "skill", "description": text});
        let sandbox = entries(filler.chain([wanted]).map(row));
        assert_eq!(ids(&sandbox.route("feed my sourdough")), ["starter"]);
        assert_miss(&sandbox.route("why does the moon look so large in the report on eclipses?"));
    }
}

#[test]
fn tool_names_are_read_in_any_style() {
    let siblings: Vec<String> = (0..30).map(|n| format!("fence_{n}")).collect();
    let wordy = siblings.iter().map(|name| (name.as_str(), "Inspect gates, and log whether a gate is open or shut"));
    let bare = ["mcp__farm__open_gate", "barn_count_sheep", "shipParcel", "book-ferry"].map(|name| (name, ""));
    let sandbox = tools(wordy.chain(bare));
    assert_first(&route_tool(&sandbox, "open_gate"), "mcp__farm__open_gate");
    assert_first(&route_tool(&sandbox, "count sheep"), "barn_count_sheep");
    let answer = route_tool(&sandbox, "shipping parcels and booking ferries");
    assert!(["shipParcel", "book-ferry"].iter().all(|id| ids(&answer).contains(id)), "{answer}");
}

#[test]
fn other_scripts_and_spellings_are_read() {
    let sandbox = skills(&[
        ("trains", "查询火车时刻表"),
        ("subway", "지하철 도착 시간을 조회한다"),
        ("minutes", "会議の議事録をまとめる"),
        ("cafe", "Rédige le menu du café"),
        ("orchard", "Обрезка яблонь весной"),
    ]);
    for (query, id) in [
        ("火车时刻", "trains"),
        ("지하철이 언제 도착해?", "subway"),
        ("議事録を書いてください", "minutes"),
        ("redige le menu", "cafe"),
        ("ОБРЕЗКА ЯБЛОНЬ", "orchard"),
        ("ｓｏｕｒｄｏｕｇｈ", "sourdough"),
        ("sourdough starter를 줘", "sourdough"),
    ] {
        assert_first(&sandbox.route(query), id);
    }
}

#[test]
fn typos_are_corrected_but_never_outrank_a_real_match() {
    let sandbox = skills(&[
        ("обрезка", "Обрезка яблонь"),
        ("transfer", "계좌 결제"),
        ("apiary", "Keep notes on wax and smokers"),
    ]);
    for (query, id) in [("suordough", "sourdough"), ("klin", "kiln"), ("обрзека", "обрезка"), ("결재", "transfer")]
    {
        assert_first(&sandbox.json(&["search", query]), id);
    }
    assert_first(&sandbox.route("beehvie"), "beehive");
    assert_first(&sandbox.route("обрзека яблонь"), "обрезка");
    assert_eq!(ids(&sandbox.json(&["search", "suordough smokers"])), ["apiary", "sourdough"]);
    assert!(!ids(&sandbox.json(&["search", "look"])).contains(&"loom"), "a real word is no typo");
}

#[test]
fn a_disclaimer_attracts_nothing() {
    let sandbox = skills(&[("pruning", "Prune fruit trees. Do NOT use for espalier or topiary.")]);
    assert!(ids(&sandbox.json(&["search", "topiary espalier"])).is_empty());
    assert_first(&sandbox.route("prune my fruit trees"), "pruning");
}

#[test]
fn related_words_match_without_a_model_and_are_reported() {
    let answer = skills(&[]).route("shrink my picture");
    assert_first(&answer, "image-resize");
    assert_eq!(answer["candidates"][0]["expanded"], json!(["shrink", "picture"]));
}

#[test]
fn a_word_in_hundreds_of_bodies_finds_the_one_that_dwells_on_it() {
    let body = |n| if n == 555 { "mulch ".repeat(9) } else { format!("mulch {}", "soil ".repeat(8)) };
    let row = |n| json!({"id": format!("bed{n}"), "kind": "skill", "description": "Tend a bed", "body": body(n)});
    assert_first(&entries((0..600).map(row)).json(&["search", "mulch"]), "bed555");
}

#[test]
fn each_intent_gets_a_candidate_however_strong_the_first() {
    let answer =
        skills(&[]).route("Feed the sourdough starter and bake bread with it, then fire the kiln. Also weave.");
    assert_eq!(ids(&answer), ["sourdough", "kiln", "loom"]);
}

#[test]
fn a_request_is_found_around_pasted_logs() {
    let log: String =
        (0..3000).map(|n| format!("2024-01-02 10:{n:04} [worker-{n}] WARN retry id=0x{n:x} cloth_{n}\n")).collect();
    let sandbox = skills(&[]);
    for query in [format!("write the tide report from this:\n{log}"), format!("```\n{log}```\nwrite the tide report")] {
        let answer =
            sandbox.pipe(&["route", "--batch", "-"], json!({"id": "1", "query": query}).to_string()).ok().json();
        assert_eq!(ids(&answer), ["tide-report"]);
    }
}

#[test]
fn a_language_that_the_index_cannot_read_is_a_miss() {
    let sandbox = skills(&[]);
    assert_miss(&sandbox.route("kiln уменьши размер этих фотографий и отправь мне"));
}

#[test]
fn a_turn_is_found_by_the_question_before_it_and_by_its_date() {
    let turns = [("Ann: Which instrument is that?", 3), ("Bo: A cello!", 3), ("Ann: Lovely.", 3), ("Bo: A kite!", 7)];
    let memory = |(n, (body, month))| json!({"id": format!("t{n}"), "kind": "memory", "body": body, "date": format!("2024-0{month}-01")});
    let sandbox = entries(turns.into_iter().enumerate().map(memory));
    let search = |query| sandbox.json(&["search", query, "--kind", "memory"]);
    assert_eq!(ids(&search("instrument"))[..2], ["t0", "t1"]);
    assert_eq!(ids(&search("in July")), ["t3"]);
}

#[test]
fn the_compact_listing_keeps_telling_words_within_its_share() {
    let sandbox = Sandbox::new();
    let [full, compact] = [&[][..], &["--compact"]]
        .map(|flag| sandbox.run(&[&["list", "--from", &fixture("skills")], flag].concat()).ok().stdout);
    assert!(compact.len() * 100 <= full.len() * 26, "{} of {}", compact.len(), full.len());
    let report = sandbox.json(&["eval", &fixture("cases/skills.jsonl"), "--from", &fixture("skills"), "--in-prompt"]);
    assert!(report["recall_at_5"]["value"].as_f64().unwrap() >= 0.7, "{}", report["recall_at_5"]);
}

#[test]
fn calibrated_settings_can_be_pasted_and_do_what_was_reported() {
    let sandbox = Sandbox::new();
    let (cases, source) = (fixture("cases/tools.jsonl"), fixture("tools"));
    let eval = ["eval", &cases, "--from", &source, "--kind", "tool", "--min-recall", "80"];
    let calibrate = [&eval[..], &["--calibrate"]].concat();
    let found = sandbox.json(&calibrate);
    let load = |figures: &Value| figures["load"]["value"].as_f64().unwrap();
    assert!(load(&found["fitted"]) < load(&found["current"]), "{found}");
    assert_eq!(found["cross_validated"]["recall"]["samples"], found["fitted"]["recall"]["samples"]);

    sandbox.settings(&sandbox.run(&calibrate).ok().stdout);
    let report = sandbox.json(&eval);
    assert_eq!(report["shortlist_recall"], found["fitted"]["recall"]);
    assert!((load(&report) - load(&found["fitted"])).abs() < 1e-9);
}

#[test]
fn calibration_and_settings_refuse_what_cannot_work() {
    let sandbox = skills(&[]);
    sandbox.write("cases.jsonl", r#"{"query": "fire pottery", "required": ["kiln"]}"#);
    sandbox.run(&["eval", "cases.jsonl", "--calibrate", "--min-recall", "95"]).fails(2, &["at least 5 cases"]);
    sandbox.settings("[ranking]\nkeep_ratio = 40");
    sandbox.run(&["route", "kiln"]).fails(2, &["line 2", "from 0 to 1"]);
}
