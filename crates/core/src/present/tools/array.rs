//! The rules that an API has for a tools array as a whole.

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::shape::{Shaped, shape};
use crate::files::long_numbers::to_json;
use crate::index::Record;
use crate::present::page::Presented;
use crate::source::tool::{Names, Sort, ToolFormat};
use crate::text::Size;

/// Anthropic's limits for one request.
const MOST_CACHE_MARKS: usize = 4;
const MOST_STRICT: usize = 20;

/// A tool in the shape of one API.
pub struct Sent<'a> {
    /// `None` for our own.
    pub record: Option<&'a Record>,
    /// What the model calls it.
    pub name: String,
    /// With the comma after it.
    pub size: Size,
    pub(super) shaped: Shaped,
}

/// A tool that the API cannot take.
pub struct Unsent<'a> {
    pub record: &'a Record,
    pub warning: String,
}

impl<'a> Sent<'a> {
    pub fn id(&self) -> &str {
        self.record.map_or(&self.name, |record| &record.id)
    }

    pub fn is_function(&self) -> bool {
        self.shaped.sort == Sort::Function
    }

    pub fn is_custom(&self) -> bool {
        self.shaped.sort == Sort::Custom
    }

    /// Whether a message can bring it. Any other has to stand in the array.
    pub fn can_arrive(&self, format: ToolFormat) -> bool {
        self.is_function() || self.is_custom() && format == ToolFormat::Responses
    }

    /// Whether it would be a second `tool_search` beside ours.
    pub fn is_search_of(&self, format: ToolFormat) -> bool {
        format == ToolFormat::Responses && self.shaped.value["type"] == "tool_search"
    }

    /// Anthropic refuses a cache mark on a deferred tool.
    pub fn deferred(&self, is_deferred: bool) -> Sent<'a> {
        let mut shaped = self.shaped.clone();
        if let Some(fields) = shaped.value.as_object_mut() {
            fields.retain(|key, _| key != "defer_loading" && !(is_deferred && key == "cache_control"));
            fields.extend(is_deferred.then(|| ("defer_loading".to_owned(), true.into())));
        }
        Sent { name: self.name.clone(), shaped, ..*self }
    }

    pub fn json(&self) -> String {
        to_json(&self.shaped.value)
    }

    /// Where it takes other arguments than its author meant.
    pub fn warnings(&self, format: ToolFormat) -> impl Iterator<Item = String> {
        let loosened = self.shaped.is_loosened.then(|| {
            format!(
                "has alternatives at the top of its schema, which are merged for {}; check its arguments",
                format.api()
            )
        });
        let unread = self.shaped.unread.as_ref().map(|key| {
            format!("is sent without parameters, since {key:?} was not understood; put a JSON Schema in `parameters`")
        });
        loosened.into_iter().chain(unread).map(|change| format!("the tool {:?} {change}", self.id()))
    }
}

/// Shapes each record's definition.
pub fn sendable<'a>(
    records: &[&'a Record],
    definitions: &[String],
    names: &Names,
    format: ToolFormat,
) -> (Vec<Sent<'a>>, Vec<Unsent<'a>>) {
    let (mut sent, mut unsent, mut taken) = (Vec::new(), Vec::new(), FxHashSet::default());
    for (&record, definition) in records.iter().zip(definitions) {
        let name = names.of(&record.id);
        let named = shape(definition, &name, format).and_then(|shaped| {
            let fixed = shaped.value.get("systemTool").unwrap_or(&shaped.value)["name"].as_str();
            let name = fixed.map_or(name, str::to_owned);
            let is_free = taken.insert(name.clone());
            if is_free { Ok((name, shaped)) } else { Err(format!("another tool has the name {name:?}")) }
        });
        match named {
            Ok((name, shaped)) => {
                let size = scaled(record.whole_size, shaped.value.to_string().len() + 1);
                sent.push(Sent { record: Some(record), name, size, shaped });
            }
            Err(cause) => {
                let warning =
                    format!("the tool {:?} is left out of the array for {}: {cause}", record.id, format.api());
                unsent.push(Unsent { record, warning });
            }
        }
    }
    (sent, unsent)
}

/// The size of so many bytes of a text like the one that was counted.
fn scaled(counted: Size, bytes: usize) -> Size {
    let tokens = |tokens: u64| (tokens as f64 * bytes as f64 / counted.bytes.max(1) as f64).round() as u64;
    Size { bytes: bytes as u64, cl100k: tokens(counted.cl100k), o200k: tokens(counted.o200k), estimated: true }
}

/// The array as JSON. Whatever had to change in a tool is added to `warnings`.
pub fn write(tools: &[&Sent], format: ToolFormat, warnings: &mut Vec<String>) -> Presented {
    let mut values: Vec<Value> = tools.iter().map(|tool| tool.shaped.value.clone()).collect();
    warnings.extend(tools.iter().flat_map(|tool| tool.warnings(format)));
    for (at, key, cause) in surplus_fields(tools, format) {
        let nest = if format == ToolFormat::Bedrock { "/toolSpec" } else { "" };
        values[at].pointer_mut(nest).and_then(Value::as_object_mut).and_then(|fields| fields.shift_remove(key));
        warnings.push(format!("the tool {:?} is sent without `{key}`, since {cause}", tools[at].id()));
    }
    if format == ToolFormat::Gemini {
        let (mut declarations, mut built_in) = (Vec::new(), Vec::new());
        for (tool, value) in tools.iter().zip(values) {
            if tool.shaped.sort == Sort::BuiltIn { built_in.push(value) } else { declarations.push(value) }
        }
        let declared = (!declarations.is_empty()).then(|| json!({"functionDeclarations": declarations}));
        values = declared.into_iter().chain(built_in).collect();
    }
    let text = to_json(&values.into()) + "\n";
    let size = Size { bytes: text.len() as u64, estimated: true, ..tools.iter().map(|tool| tool.size).sum() };
    Presented { text, size, ..Presented::default() }
}

/// Fields that are right in each tool and wrong in this array. Earlier tools keep theirs.
fn surplus_fields(tools: &[&Sent], format: ToolFormat) -> Vec<(usize, &'static str, &'static str)> {
    let values = || tools.iter().map(|tool| tool.shaped.value.get("toolSpec").unwrap_or(&tool.shaped.value));
    let finds_deferred = values().any(|it| it["type"].as_str().is_some_and(|kind| kind.starts_with("tool_search")));
    let must_load = match format {
        _ if !matches!(format, ToolFormat::Anthropic | ToolFormat::Responses) => false,
        ToolFormat::Responses => !finds_deferred,
        _ => values().all(|it| it["defer_loading"] == true),
    };
    let (mut surplus, mut marks, mut strict, mut has_short_mark) = (Vec::new(), 0, 0, false);
    for (at, fields) in values().enumerate() {
        if must_load && fields["defer_loading"] == true {
            surplus.push((at, "defer_loading", "nothing in this array would load it"));
        }
        if matches!(format, ToolFormat::Anthropic | ToolFormat::Bedrock) && fields["strict"] == true {
            strict += 1;
            surplus.extend((strict > MOST_STRICT).then_some((at, "strict", "a request may have only 20 strict tools")));
        }
        if format == ToolFormat::Anthropic && fields["cache_control"].is_object() {
            let is_long = fields["cache_control"]["ttl"] == "1h";
            if marks == MOST_CACHE_MARKS {
                surplus.push((at, "cache_control", "a request may have only 4 such marks"));
            } else if is_long && has_short_mark {
                surplus.push((at, "cache_control", "a mark for an hour may not follow a shorter one"));
            } else {
                (marks, has_short_mark) = (marks + 1, !is_long);
            }
        }
    }
    surplus
}
