//! The name under which an API accepts a tool, and the way back from it to the id.

use rustc_hash::FxHashMap;

use super::format::ToolFormat;

/// The tool through which a model asks for more.
pub const SEARCH_TOOLS: &str = "search_tools";
/// The tool through which it calls those that the array lacks.
pub const CALL_TOOL: &str = "call_tool";
const LONGEST: usize = 64;

/// The names of one registry's tools. They do not depend on which of them an array holds.
pub struct Names {
    format: ToolFormat,
    /// The tools whose id is a database's key, which tells a model nothing.
    own_names: FxHashMap<String, String>,
    /// How many ids would go by each name.
    claims: FxHashMap<String, usize>,
    with_search: bool,
}

/// Such as `17`, `tool-0` or a UUID.
fn is_key(id: &str, name: &str) -> bool {
    let end = id.rsplit(['-', '_', ':', '/']).next().unwrap_or_default();
    let is_serial = end.chars().all(|c| c.is_ascii_hexdigit()) && end.contains(|c: char| c.is_ascii_digit());
    is_serial && !id.contains(name) && usual(name, ToolFormat::OpenAi) == name
}

impl Names {
    /// From each tool's id and the name in its definition.
    pub fn new<'a>(tools: impl Iterator<Item = (&'a str, &'a str)>, format: ToolFormat, with_search: bool) -> Names {
        let mut names = Names { format, own_names: FxHashMap::default(), claims: FxHashMap::default(), with_search };
        for (id, name) in tools {
            names.own_names.extend(is_key(id, name).then(|| (id.to_owned(), name.to_owned())));
            *names.claims.entry(usual(names.spoken(id), format)).or_default() += 1;
        }
        names
    }

    /// What a catalogue calls it, where no API restricts the spelling.
    pub fn spoken<'a>(&'a self, id: &'a str) -> &'a str {
        self.own_names.get(id).map_or(id, String::as_str)
    }

    /// An id that is a name already keeps it. Any other that would share one ends in its hash.
    pub fn of(&self, id: &str) -> String {
        let name = usual(self.spoken(id), self.format);
        let is_shared = name != id && self.claims.get(&name).is_some_and(|&claims| claims > 1);
        let is_ours = self.with_search && [SEARCH_TOOLS, CALL_TOOL].contains(&name.as_str());
        if is_shared || is_ours { hashed(id, self.format) } else { name }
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
