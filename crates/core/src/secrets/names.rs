//! Which names announce a credential.

/// How surely a name announces one.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Label {
    /// Mostly something else: `key`, `auth`, `cache_key`.
    Vague,
    /// Also a word of ordinary talk: `token`, `secret`.
    Common,
    /// `API_KEY`, `accessToken`.
    Sure,
    /// Its value may be short, or a plain word.
    Password,
}

const PASSWORDS: [&str; 3] = ["password", "passwd", "passphrase"];
const ENDINGS: [&str; 6] = ["token", "key", "secret", "authorization", "cookie", "credentials"];
const WORDS: [&str; 7] = ["auth", "pat", "pass", "bearer", "credential", "signature", "dsn"];
/// What makes a key a credential.
const KEY_KINDS: [&str; 12] = [
    "api",
    "access",
    "secret",
    "private",
    "auth",
    "account",
    "license",
    "signing",
    "encryption",
    "master",
    "app",
    "subscription",
];
/// Tokens that a program passes around, and that open nothing.
const OTHER_TOKENS: [&str; 12] =
    ["page", "next", "max", "eos", "bos", "pad", "unk", "stop", "cancellation", "design", "from", "to"];

/// Korean, Japanese and Chinese.
pub(super) const UNSPACED: [(Label, &[&str]); 3] = [
    (
        Label::Password,
        &["비밀번호", "비밀 번호", "비번", "패스워드", "암호", "パスワード", "暗証番号", "密码", "密碼", "口令"],
    ),
    (
        Label::Common,
        &[
            "토큰",
            "시크릿",
            "인증키",
            "비밀키",
            "トークン",
            "シークレット",
            "秘密鍵",
            "密钥",
            "密鑰",
            "秘钥",
            "金鑰",
            "令牌",
        ],
    ),
    (Label::Vague, &["키", "キー"]),
];

/// Judged by its last word: `AUTH_TOKEN` is one, and `AUTH_MODE` is not.
pub fn names_a_credential(name: &str) -> bool {
    name.rsplit(|c: char| !c.is_ascii_alphabetic()).find(|word| !word.is_empty()).is_some_and(is_credential_word)
}

pub(super) fn is_credential_word(word: &str) -> bool {
    WORDS.iter().any(|known| word.eq_ignore_ascii_case(known))
        || ENDINGS.iter().chain(&PASSWORDS).any(|ending| without_ending(word, ending).is_some())
}

/// `before` is the text up to the name, since prose writes "API key".
pub(super) fn label(name: &str, before: &str) -> Option<Label> {
    let name = name.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
    let last = name.rsplit(['_', '-', '.']).next()?;
    let is = |words: &[&str]| words.iter().any(|word| last.eq_ignore_ascii_case(word));
    let qualifier = |ending| without_ending(name, ending).map(|rest| rest.trim_end_matches(['_', '-', '.']));
    let is_variable = name.contains('_') && !name.contains(|c: char| c.is_ascii_lowercase());
    if is(&["pwd", "pw"]) || is_variable && is(&["pass"]) || ends_in(name, &PASSWORDS) {
        Some(Label::Password)
    } else if !is_credential_word(last) {
        (is(&["sig", "jwt", "sessionid"]) || ends_in(name, &["secret_key_base"])).then_some(Label::Common)
    } else if let Some(kind) = qualifier("key") {
        Some(match ends_in(if kind.is_empty() { before.trim_end_matches(' ') } else { kind }, &KEY_KINDS) {
            true if kind.is_empty() => Label::Common,
            true => Label::Sure,
            false if is_variable => Label::Common,
            false => Label::Vague,
        })
    } else if let Some(kind) = qualifier("token").or(qualifier("secret")) {
        let last = kind.rsplit(['_', '-', '.']).next()?;
        Some(match kind {
            "" => Label::Common,
            _ if OTHER_TOKENS.iter().any(|other| last.eq_ignore_ascii_case(other)) => Label::Vague,
            _ => Label::Sure,
        })
    } else {
        Some(if is_variable || is(&["bearer", "authorization", "pass"]) { Label::Common } else { Label::Vague })
    }
}

pub(super) fn ends_in(text: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| without_ending(text, ending).is_some())
}

fn without_ending<'a>(text: &'a str, ending: &str) -> Option<&'a str> {
    let (rest, end) = text.split_at_checked(text.len().checked_sub(ending.len())?)?;
    end.eq_ignore_ascii_case(ending).then_some(rest)
}
