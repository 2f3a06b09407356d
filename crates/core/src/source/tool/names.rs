//! The name under which an API accepts a tool, and the way back from it to the id.

use rustc_hash::FxHashMap;

use super::format::ToolFormat;

/// The tool through which a model asks for more.
pub const SEARCH_TOOLS: &str = "search_tools";
const LONGEST: usize = 64;

/// The names of one registry's tools. They do not depend on which of them an array holds.
pub struct Names {
    format: ToolFormat,
    /// How many ids would go by each name.
    claims: FxHashMap<String, usize>,
    with_search: bool,
}

impl Names {
    pub fn new<'a>(ids: impl Iterator<Item = &'a str>, format: ToolFormat, with_search: bool) -> Names {
        let mut claims = FxHashMap::default();
        ids.for_each(|id| *claims.entry(usual(id, format)).or_default() += 1);
        Names { format, claims, with_search }
    }

    /// An id that is a name already keeps it. Any other that would share one ends in its hash.
    pub fn of(&self, id: &str) -> String {
        let name = usual(id, self.format);
        let is_shared = name != id && self.claims.get(&name).is_some_and(|&claims| claims > 1);
        if is_shared || self.with_search && name == SEARCH_TOOLS { hashed(id, self.format) } else { name }
    }
}

/// Whether some array may hold the tool `id` under `name`.
pub fn is_sent_as(id: &str, name: &str) -> bool {
    let is_in = |format| usual(id, format) == name || hashed(id, format) == name;
    name.contains('_') && [ToolFormat::OpenAi, ToolFormat::Gemini].into_iter().any(is_in)
}

/// `server/tool` becomes `server__tool`, and a name that still does not fit ends in its hash.
fn usual(id: &str, format: ToolFormat) -> String {
    let joined = id.replace('/', "__");
    match format {
        ToolFormat::Mcp => id.to_owned(),
        _ if joined.len() <= LONGEST && joined == spelled(id, format) => joined,
        _ => hashed(id, format),
    }
}

fn hashed(id: &str, format: ToolFormat) -> String {
    let name = spelled(id, format);
    format!("{}_{:08x}", &name[..name.len().min(LONGEST - 9)], xxhash_rust::xxh3::xxh3_64(id.as_bytes()) as u32)
}

/// In ASCII that the API allows. Gemini takes dots and colons too, but only a letter or `_` at the start.
fn spelled(id: &str, format: ToolFormat) -> String {
    let is_gemini = format == ToolFormat::Gemini;
    let marks = if is_gemini { "-.:" } else { "-" };
    let allowed = |c: char| if c.is_ascii_alphanumeric() || marks.contains(c) { c } else { '_' };
    let name: String = id.replace('/', "__").chars().map(allowed).collect();
    if is_gemini && !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
        format!("_{name}")
    } else {
        name
    }
}
