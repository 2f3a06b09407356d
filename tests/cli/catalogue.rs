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
    sandbox.settings("[catalogue]\ngloss_chars = 0");
    assert!(4 * catalogue(&sandbox).len() < sandbox.run(&["list"]).ok().stdout.len());
    sandbox.settings("");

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

fn gloss<'a>(catalogue: &'a str, id: &str) -> &'a str {
    catalogue.lines().find_map(|line| line.strip_prefix(&format!("- {id}: "))).unwrap_or_default()
}

#[test]
fn every_gloss_says_what_its_skill_does_or_when_it_is_called_for() {
    let long =
        "Runs the linter, the type checker and the whole test suite of a project, and reads what each one prints.";
    let skills = [
        ("himalaya", "Himalaya: CLI to manage emails.", "CLI to manage emails"),
        ("helper2", "Use this skill when the user wants to rename scanned receipts.", "rename scanned receipts"),
        ("skillify", "The meta skill. Turns a feature into a skill.", "The meta skill. Turns a feature into a skill"),
        ("advisor", "Coaches you on your notes. Read-only; asks before fixing.", "Coaches you on your notes"),
        (
            "debugging",
            "Use when meeting any bug, before proposing a fix",
            "when meeting any bug, before proposing a fix",
        ),
        (
            "final-check",
            &format!("{long} Use before claiming success."),
            "Runs the linter, the type checker… Before claim",
        ),
        ("load-test", "Load testing for web servers. Not for databases.", "Load testing for web servers"),
        ("a", "Needs a licence. Draws maps.", "Draws maps"),
        ("b", "Needs a licence. Plans routes.", "Plans routes"),
        ("c", "Needs a licence. Names stars.", "Names stars"),
        (
            "hwp-convert",
            "공식 kordoc CLI(버전 2 이상)를 이용해 한글 문서를 PDF나 마크다운으로 변환하고, 표와 그림을 따로 뽑아 폴더에 저장한다.",
            "한글 문서를 PDF나 마크다운으로 변환하고",
        ),
        (
            "roads",
            "국가교통정보센터의 공개 API로 고속도로 구간별 속도와 교통량, 정체 등급과 사고 소식을 실시간으로 조회해서 알려 준다.",
            "고속도로 구간별 속도와",
        ),
        ("keihi", "このスキルは、領収書から経費精算書を作成します。", "領収書から経費精算書を作成します"),
    ];
    let sandbox = farm(&skills.map(|(id, description, _)| (id, description)));
    let text = catalogue(&sandbox);
    for (id, _, start) in skills {
        assert!(gloss(&text, id).starts_with(start), "{id}: {:?}", gloss(&text, id));
    }
    assert_eq!(text.lines().filter(|line| line.starts_with("- ")).count(), 100 + skills.len());
    assert!(!text.contains("databases"), "{text}");

    sandbox.settings("pin = \"final-check\"\n[catalogue]\ngloss_chars = 30");
    let text = catalogue(&sandbox);
    assert_eq!(gloss(&text, "rice-sell"), "How to sell the rice…");
    assert!(gloss(&text, "final-check").starts_with(long), "{text}");
    sandbox.settings("[catalogue]\ngloss_chars = 0");
    let text = catalogue(&sandbox);
    assert!(!text.contains("\n- ") && text.contains("himalaya") && text.contains("rice-sell"), "{text}");
}

#[test]
fn when_room_is_short_the_names_that_say_least_keep_their_glosses() {
    let description = "Converts seismic traces between the formats of recorders, archives and plotting programs";
    let sandbox = farm(&[("qzx", description), ("convert-seismic-traces", description)]);
    let lengths = |budget: usize| {
        sandbox.settings(&format!("[catalogue]\nbudget_bytes = {budget}"));
        let text = catalogue(&sandbox);
        assert!(text.len() <= budget && text.contains("convert-seismic-traces"), "{text}");
        ["qzx", "convert-seismic-traces"].map(|id| gloss(&text, id).len())
    };
    assert_eq!(lengths(26_000), [description.len(); 2]);
    let [coined, plain] = lengths(6_000);
    assert!(coined > plain && plain > 0, "{coined} {plain}");
    let [coined, plain] = lengths(1_600);
    assert!(coined > 20 && plain == 0, "{coined} {plain}");
}

#[test]
fn past_its_budget_it_has_groups_and_says_so() {
    let sandbox = farm(&[("qzx", "Use before any launch")]);
    let whole = catalogue(&sandbox).len();
    for budget in (600..whole + 100).step_by(431) {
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
    assert!(sandbox.read("stats.html").contains("hints ignored") && sandbox.read("eval.html").contains("wrong hints"));
}
