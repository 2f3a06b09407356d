//! What people call the parts of a registry, and what a name and a description look like.

use crate::text::{self, Cues};

/// Names separated by `|`, in lower case and without spaces or punctuation.
#[derive(Clone, Copy)]
pub(super) struct Names(pub &'static str);

impl Names {
    /// Whether `written` is one of them, but for case, spaces and punctuation.
    pub fn has(self, written: &str) -> bool {
        let plain: String = written.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
        self.has_plain(&plain)
    }

    /// Whether any word of `written`, such as `promptTriggers`, is one of them.
    pub fn has_word_of(self, written: &str) -> bool {
        let mut found = self.has(written);
        text::words(written, &mut |word| found |= self.has_plain(word));
        found
    }

    /// By bytes: this runs for every field of every entry, and a search for a `char` is slow to start.
    fn has_plain(self, plain: &str) -> bool {
        self.0.as_bytes().split(|&byte| byte == b'|').any(|name| name == plain.as_bytes())
    }
}

#[rustfmt::skip]
pub(super) const NAME: &[&str] = &[
    "id", "name", "skill", "스킬", "이름", "名前", "スキル", "名称", "技能", "skill_id", "skill_name", "tool_name", "slug",
    "nombre", "nome", "nom", "название",
];
#[rustfmt::skip]
pub(super) const DESCRIPTION: &[&str] = &[
    "description", "summary", "purpose", "설명", "説明", "描述", "说明", "desc", "short_description", "descripción",
    "descripcion", "descrição", "beschreibung", "описание", "Описание",
];
pub(super) const POINTER: &[&str] = &["path", "file", "location", "skill_path", "file_path", "경로", "パス", "路径"];

/// Any of these words in a field's name says that it holds what requests will say.
pub(super) const TRIGGERS: Names = Names(
    "tags|keywords|keyword|triggers|trigger|whentouse|usewhen|activation|activate|activates|phrases|aliases|intents|\
     synonyms|utterances|usecases|트리거|키워드|태그|トリガー|キーワード|触发|触发词|触发条件|关键词|标签",
);

/// What a file says of itself, beside its entries.
pub(super) const HEADER: Names = Names(
    "schema|schemaversion|version|id|name|title|description|meta|metadata|info|author|owner|license|comment|note|notes|\
     date|generated|generatedat|created|createdat|updated|updatedat|lastupdated|count|total|userid",
);

const SKILLS: [&str; 9] =
    ["skills", "스킬", "スキル", "技能", "habilidades", "compétences", "fähigkeiten", "навыки", "skill"];
const LIST_OF: Names = Names(
    "registry|index|catalog|catalogue|list|directory|library|table|available|disponibles|목록|레지스트리|一覧|レジストリ|目录|列表|索引|清单",
);

/// Whether a title or a file's name announces skills: "Our skills" and "Skill index" do, and "How skills load" or
/// "Related skills" do not.
pub(super) fn announces_skills(title: &str) -> bool {
    let title = text::start_of(title, 80).to_lowercase().replace(" - ", "—").replace(['-', '_'], " ");
    let announces = |clause: &str| {
        let after = SKILLS.iter().find_map(|&word| Some((word, clause.rsplit_once(word)?.1)));
        after.is_some_and(|(word, rest)| {
            LIST_OF.has(rest) || word != "skill" && (!rest.contains(char::is_alphabetic) || rest.starts_with(" for "))
        }) && clause.split_whitespace().count() <= 5
    };
    title.split(['(', '（', '—', '–', ':', '：', '|']).any(announces) && !Cues("related|관련|関連|相关").are_in(&title)
}

/// A name as programs spell it: `tide-report`, `/deploy`, `pack:inner`.
pub(super) fn is_identifier(name: &str) -> bool {
    let name = name.trim_start_matches(['/', '$', '@']);
    let is_joined = name.contains(['-', '_']) && !name.contains(char::is_uppercase);
    (name.starts_with(|c: char| c.is_lowercase()) || is_joined && name.starts_with(char::is_alphanumeric))
        && name.contains(char::is_alphabetic)
        && name.chars().all(|c| c.is_alphanumeric() || "-_.:/".contains(c))
}

/// How many words of a text are words of a language, as opposed to numbers, paths and flags. Scripts without spaces
/// count two characters as one.
pub(super) fn plain_words(text: &str) -> usize {
    let count = |word: &str| {
        let word = word.trim_matches(|c: char| !c.is_alphanumeric() && !"-/$@".contains(c));
        let is_plain = word.starts_with(char::is_alphabetic) && word.chars().all(|c| c.is_alphabetic() || c == '\'');
        let unspaced = word.chars().filter(|&c| c.is_alphabetic() && c.len_utf8() > 2).count();
        usize::from(is_plain).max(unspaced.div_ceil(2))
    };
    text.split_whitespace().take(64).map(count).sum()
}

/// Whether a value reads as a description, as opposed to a setting such as `dark`, `1.2.0` or `tsc -p .`.
pub(super) fn is_phrase(text: &str) -> bool {
    let opens_a_sentence = text.starts_with(char::is_uppercase) && text.chars().nth(1).is_some_and(char::is_lowercase);
    let (words, all) = (plain_words(text), text.split_whitespace().take(64).count());
    words > 0 && (opens_a_sentence || !text.is_ascii() || words >= 2 && 2 * words > all)
}
