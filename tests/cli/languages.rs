//! Requests in another language than the entries, and the user's own words for an entry.

use serde_json::json;

use crate::ranking::{assert_first, entries, skills, tools};
use crate::sandbox::{Sandbox, eventually, fixture, ids};

const ENGLISH: [(&str, &str); 4] = [
    ("notion", "Save pages to Notion"),
    ("github", "Create GitHub issues and pull requests"),
    ("code-review", "Review code for bugs"),
    ("qubits", "Train with PennyLane"),
];

#[test]
fn english_skills_are_found_by_the_lexicon_by_sound_and_by_a_latin_word() {
    let sandbox = skills(&ENGLISH);
    for (query, id) in [
        ("노션에 저장해줘", "notion"),
        ("Notion에 저장해줘", "notion"),
        ("깃허브 이슈 만들어줘", "github"),
        ("コードレビューをお願い", "code-review"),
        ("帮我审查一下代码", "code-review"),
        ("把照片壓縮一下", "image-resize"),
        ("페니레인으로 해줘", "qubits"),
        ("ペニーレーンでお願い", "qubits"),
    ] {
        assert_first(&sandbox.route(query), id);
    }
    for chat in ["고마워, 잘 됐어", "今日はいい天気ですね", "你觉得怎么样"] {
        assert_eq!(sandbox.route(chat)["outcome"], "miss", "{chat}");
    }
}

#[test]
fn a_lexicon_in_latin_script_reads_requests_in_its_own_language_alone() {
    let sandbox = skills(&ENGLISH);
    for query in ["comprime las imágenes", "comprime las imagenes"] {
        assert_first(&sandbox.route(query), "image-resize");
    }
    assert_eq!(sandbox.json(&["search", "what is on the agenda"]).get("readings"), None);
}

#[test]
fn the_korean_fixtures_get_shortlists() {
    let cases = fixture("cases/korean-to-english.jsonl");
    let eval = ["eval", &cases, "--from", &fixture("skills"), "--min-recall", "95"];
    let report = Sandbox::new().json(&eval);
    assert!(report["load"]["value"].as_f64().unwrap() < 0.3, "{}", report["load"]);
}

#[test]
fn a_few_korean_skills_among_english_ones_are_found_in_either_language() {
    let korean =
        [("a", "지하철 도착 시간을 조회한다"), ("b", "따릉이 대여소를 알려준다"), ("c", "사진 속 영수증을 정리한다")];
    let sandbox = skills(&[&ENGLISH[..], &korean].concat());
    for (query, id) in [
        ("지하철이 언제 도착해?", "a"),
        ("따릉이 어디서 빌려?", "b"),
        ("when does the subway arrive", "a"),
        ("地下鉄の到着時間", "a"),
        ("사진 압축해줘", "image-resize"),
    ] {
        assert_first(&sandbox.route(query), id);
    }
}

#[test]
fn traditional_and_simplified_characters_meet() {
    let sandbox = entries(
        [("a", "压缩图片并转换格式"), ("b", "查詢龍舟賽程")]
            .map(|(id, text)| json!({"id": id, "kind": "skill", "description": text})),
    );
    assert_first(&sandbox.route("幫我壓縮圖片"), "a");
    assert_first(&sandbox.route("龙舟赛程"), "b");
}

#[test]
fn a_word_with_several_senses_counts_once() {
    let sandbox = skills(&[("a", "Check, verify and confirm"), ("b", "Check an invoice")]);
    assert_first(&sandbox.json(&["search", "청구서 확인"]), "b");
}

#[test]
fn tools_and_memories_are_read_the_same_way() {
    let sandbox = tools([("get_weather", "The forecast for a city"), ("send_mail", "Send an email")]);
    assert_first(&sandbox.json(&["route", "明日の天気予報", "--kind", "tool"]), "get_weather");
    let notes = [("nuts", "Mara has a peanut allergy"), ("seat", "비행기는 창가 좌석을 선호한다")];
    let sandbox = entries(notes.map(|(id, body)| json!({"id": id, "kind": "memory", "body": body})));
    assert_first(&sandbox.json(&["search", "누가 알레르기 있어?", "--kind", "memory"]), "nuts");
    assert_first(&sandbox.json(&["search", "which seat", "--kind", "memory"]), "seat");
}

#[test]
fn search_shows_which_word_was_read_as_what() {
    let sandbox = skills(&ENGLISH);
    sandbox.settings("[aliases]\nkiln = \"bessie\"");
    let query = "노션 페니레인 suordough bessie";
    let expected = json!([
        {"word": "노션", "as": ["notion"], "by": "lexicon"},
        {"word": "페니레인", "as": ["pennylane"], "by": "sound"},
        {"word": "suordough", "as": ["sourdough"], "by": "typo"},
        {"word": "bessie", "as": ["kiln"], "by": "alias"},
    ]);
    assert_eq!(sandbox.json(&["search", query])["readings"], expected);
    assert!(sandbox.run(&["search", query]).ok().stdout.contains("노션 = notion (lexicon)\n"));
}

#[test]
fn an_alias_earns_a_hint_unless_it_is_refused() {
    let sandbox = skills(&ENGLISH);
    sandbox.settings("[aliases]\nkiln = \"bessie\"");
    let hint = |query| sandbox.json(&["route", "--hint", query]);
    let answer = hint("could you get bessie going before the others arrive");
    assert_first(&answer, "kiln");
    assert_eq!(answer["confidence"], 1.0);
    assert_eq!(hint("don't use bessie")["outcome"], "miss");
}

#[test]
fn a_change_of_aliases_makes_the_index_stale_and_reaches_the_background_rebuild() {
    let sandbox = skills(&[]);
    sandbox.settings("[aliases]\nkiln = [\"bessie\", \"뚝딱이\"]\n[index]\nexact_tokens = false\nrepair_budget_ms = 0");
    assert_eq!(sandbox.route("warm up bessie")["reason"], "stale");
    eventually("the alias is indexed", || ids(&sandbox.json(&["route", "bessie", "--no-repair"])) == ["kiln"]);
    assert_first(&sandbox.route("뚝딱이를 켜줘"), "kiln");

    sandbox.settings("[aliases]\nkilm = \"bessie\"");
    sandbox.run(&["build"]).ok().warns(&["\"kilm\"", "spelling"]);
    assert_eq!(sandbox.route("bessie")["outcome"], "miss");
    sandbox.settings("[aliases]\nkiln = 3");
    sandbox.run(&["route", "kiln"]).fails(2, &["line 2", "a list of words"]);
}

#[test]
fn a_match_in_the_requests_own_words_goes_before_translations() {
    let sandbox = skills(&[
        ("회의록", "회의 내용을 요약한다"),
        ("meeting-minutes", "Organize meeting minutes and clean up meeting notes"),
        ("meeting-notes", "Summarize and organize the notes and minutes of a meeting"),
    ]);
    assert_first(&sandbox.json(&["search", "회의록 정리해줘"]), "회의록");
}

#[test]
fn a_short_everyday_request_gets_a_hint_in_a_mixed_registry() {
    let sandbox = Sandbox::new();
    sandbox.run(&["build", &fixture("skills")]).ok();
    let answer = sandbox.json(&["route", "내 택배 어디쯤 왔어?", "--hint"]);
    assert_first(&answer, "parcel-tracking-kr");
}

#[test]
fn the_small_words_of_a_language_earn_no_hint() {
    for (description, remark, request) in [
        (
            "Crea facturas con lo que el cliente pide, para que estén listas",
            "gracias, sigue con lo que estabas haciendo",
            "crea las facturas del cliente",
        ),
        (
            "Cria faturas com o que você pede, para que não falte nada ao cliente",
            "obrigado, continua com o que você estava fazendo",
            "cria as faturas do cliente",
        ),
        (
            "Prépare les factures avec ce que tu donnes, pour que le client ne les attende pas",
            "merci, continue avec ce que tu faisais",
            "prépare les factures du client",
        ),
        (
            "Schreibt Rechnungen mit dem, was du dem Kunden verkauft hast",
            "danke, mach mit dem weiter, was du gemacht hast",
            "die Rechnungen für den Kunden",
        ),
        (
            "Prepara le fatture con quello che il cliente ha comprato",
            "grazie, continua con quello che stavi facendo",
            "prepara le fatture del cliente",
        ),
        (
            "Готовит счета за то, что ты продал, и отправляет их клиенту",
            "спасибо, продолжай то, что ты делал",
            "отправь счета клиенту",
        ),
        (
            "Membuat faktur dengan apa yang kamu jual untuk pelanggan",
            "terima kasih, lanjutkan dengan apa yang kamu kerjakan tadi",
            "buat faktur untuk pelanggan",
        ),
    ] {
        let sandbox = skills(&[("billing", description)]);
        assert_eq!(sandbox.json(&["route", remark, "--hint"])["outcome"], "miss", "{remark}");
        assert_first(&sandbox.route(request), "billing");
    }
}
