use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{MASK, excerpt, mask, redact};

/// `§` stands for the secret.
const LAYOUTS: &[&str] = &[
    "export ANTHROPIC_API_KEY=§ && run",
    "DB_PASS='§'",
    r#"{"apiKey":"§","model":"small"}"#,
    r#"{\"client_secret\": \"§\"}"#,
    "db:\n  password: §\n  port: 5432",
    "password: |\n  §\n",
    "os.environ[\"GITHUB_TOKEN\"] = \"§\"",
    "deploy --token § --force",
    r#"["--api-key", "§"]"#,
    "curl -H 'Authorization: Bearer §' localhost",
    "Authorization: Basic §",
    "curl -u ada:§ localhost",
    "psql postgres://ada:§@db.example/shop",
    "https://example.com/a?access_token=§&page=2",
    "<password>§</password>",
    "my password is §, log in",
    "**API key:** §",
    "비밀번호는 §입니다",
    "토큰: §",
    "パスワードは「§」です",
    "密码：§，请登录",
];

#[test]
fn keys_are_known_by_their_shape() {
    let tail = "a1B2c3D4e5F6g7H8i9J0";
    let prefixed = ["sk-ant-api03-", "sk-", "ghp_", "xoxb-12-", "AIza", "hf_", "eyJhbGciOiJIUzI1NiJ9.e30.", tail];
    let block = format!("-----BEGIN RSA {0}-----\n{tail}\n-----END RSA {0}-----", "PRIVATE KEY");
    for key in prefixed.map(|prefix| format!("{prefix}{tail}")).into_iter().chain([block, format!("AKIA{:016}", 7)]) {
        assert_eq!(mask(&format!("use {key}. 키{key}로 \\n{key}")).matches(MASK).count(), 3, "{key}");
        assert_eq!(mask(&format!("use {key}.")), "use [secret].");
        assert_eq!(excerpt(&format!("use {key}"), 12), "use [secret]");
    }
    assert_eq!(mask("Cookie: theme=dark; sid=abc\nAccept: */*"), "Cookie: [secret]\nAccept: */*");
    assert_eq!(mask("redis://:p@ss/w0rd@cache:6379/0"), "redis://:[secret]@cache:6379/0");
    assert_eq!(mask("password: swordfish"), "password: [secret]");
}

#[test]
fn ordinary_text_is_left_alone() {
    for text in [
        "fix the token refresh bug",
        "token: it expires too soon, and the password is wrong",
        "revert 3f2a9c1d5e7b8a6f4c2d0e1f3a5b7c9d1e3f5a7b and a35200e",
        "open src/auth/token.rs:120 and /home/ada/Projects/MyApp2/Sources/HTTP2Client/V3",
        "load sk-learn-pipeline-builder, secret-scanning or api-key-rotation",
        "max_tokens=4096 sort_key=name PWD=/home/ada key: value",
        "API_KEY=$API_KEY TOKEN=${TOKEN} password=<yours> password: string",
        "const token = getToken(); apiKey: process.env.API_KEY!",
        "add a --password option and a --token flag to date -u +%H:%M.%3N",
        "ssh://git@example.com/a http://localhost:3000/@scope/name docker run -u 1000:1000",
        "id 123e4567-e89b-12d3-a456-426614174000 in TestReadsUtf8AndBase64WithoutPadding",
        "비밀번호 재설정 화면을 만들어줘 トークンは期限切れです 密码是什么",
    ] {
        assert_eq!(mask(text), text);
    }
}

#[test]
fn a_stored_request_keeps_its_words_in_any_script() {
    for text in [
        "Fix the 404 on GitHub's sign-in page (src/main.rs), then convert 3 PDFs to mp4 for v2.4!",
        "what did we decide on 2026-01-05, or in 2025? Use C++ or --dry-run",
        "3월 15일 회의록을 pdf로 정리해줘",
        "議事録をExcelにまとめて、12時までに送って。",
        "把这份报告翻译成英文，谢谢",
        "Überprüfe die Straßenverkehrsordnung, por favor, и отправь отчёт",
        "ช่วยสรุปการประชุม لخّص الاجتماع बैठक का सारांश",
    ] {
        assert_eq!(redact(text, 200, &|_| false), text);
    }
    assert_eq!(
        redact("use oauth2, not Blue7Horse or 4711", 200, &|word| word != "Blue7Horse"),
        "use oauth2, not [secret] or [secret]"
    );
}

proptest! {
    #![proptest_config(Config { cases: 2_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_labelled_secret_goes_and_all_else_stays(
        layout in prop::sample::select(LAYOUTS),
        secret in "[a-w][0-9][A-Za-z0-9_+-]{6,40}",
    ) {
        let text = layout.replace('§', &secret);
        let masked = mask(&text);
        prop_assert_eq!(masked, layout.replace('§', MASK));
    }

    #[test]
    fn a_password_or_a_long_number_is_not_stored_whatever_stands_around_it(
        before in "[a-z가-힣ぁ-ん一-龥 =:'(-]{0,12}",
        secret in "[A-Z][a-z]{2,6}[0-9]{1,4}[!@#_-]?[A-Za-z]{2,6}|[3-9][0-9]{3}([ -][0-9]{4}){0,3}",
        after in "[a-z가-힣 !.,')]{0,12}",
    ) {
        let stored = redact(&format!("{before}{secret}{after}"), 200, &|_| false);
        prop_assert!(!stored.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase()), "{}", stored);
    }

    #[test]
    fn masking_twice_changes_nothing(
        pieces in prop::collection::vec(prop::sample::select(&[
            "token", "password", "API_KEY", "--secret", "Cookie", "-u", "Bearer ", "=", ":", ": ", " ", "\n", "\"", "'",
            "\\", "://", "@", "/", "&", ",", "is ", "암호", "は", "é", "hunter22", "ghp_12345678", MASK,
        ][..]), 0..16),
    ) {
        let text = pieces.concat();
        let once = mask(&text);
        prop_assert_eq!(&mask(&once), &once);
    }
}
