//! Model APIs want one plain object at the top of a schema, so alternatives there are merged.

use serde_json::{Value, json};

use super::schema::has_type;
use crate::files::data::Object;

const COMBINING: [&str; 4] = ["$ref", "allOf", "anyOf", "oneOf"];
const REFUSED: [&str; 3] = ["not", "enum", "const"];
/// This also ends a circle of references.
const MOST_PARTS: usize = 200;

#[derive(Default)]
struct Parameters {
    properties: Object,
    required: Vec<Value>,
}

struct Merger<'a> {
    root: &'a Value,
    parts: usize,
    /// What the schema no longer enforces, in words for the model.
    remarks: Vec<String>,
}

/// The schema with the properties of all its parts. `None` if it is plain already.
pub(super) fn flattened(schema: &Value) -> Result<Option<Value>, String> {
    let is_refused = |key: &str| COMBINING.contains(&key) || REFUSED.contains(&key);
    let Some(top) = schema.as_object().filter(|top| top.keys().any(|key| is_refused(key))) else { return Ok(None) };
    let mut merger = Merger { root: schema, parts: 0, remarks: Vec::new() };
    let Parameters { properties, required } = merger.merge(schema)?;
    let mut top = top.clone();
    top.retain(|key, _| !is_refused(key));
    top.insert("properties".into(), properties.into());
    top.extend((!required.is_empty()).then(|| ("required".into(), required.into())));
    if !merger.remarks.is_empty() {
        merger.remarks.splice(..0, top.get("description").and_then(Value::as_str).map(str::to_owned));
        top.insert("description".into(), merger.remarks.join(" ").into());
    }
    Ok(Some(top.into()))
}

fn may_be_object(schema: &Value) -> bool {
    schema.as_object().is_some_and(|node| !node.contains_key("type") || has_type(node, "object"))
}

impl Merger<'_> {
    fn merge(&mut self, schema: &Value) -> Result<Parameters, String> {
        self.parts += 1;
        if self.parts > MOST_PARTS {
            return Err(format!("the top of its schema refers to itself, or has over {MOST_PARTS} parts"));
        }
        if !may_be_object(schema) && *schema != true {
            return Err("its schema is not that of an object".to_owned());
        }
        let list = |key: &str| schema[key].as_array().map_or(&[][..], Vec::as_slice);
        let properties = schema["properties"].as_object().cloned().unwrap_or_default();
        let mut merged = Parameters { properties, required: list("required").to_vec() };
        let root = self.root;
        let target = |to: &str| to.strip_prefix('#').and_then(|to| root.pointer(to)).ok_or_else(|| dangling(to));
        for part in schema["$ref"].as_str().map(target).transpose()?.into_iter().chain(list("allOf")) {
            merged.add(self.merge(part)?);
        }
        for alternatives in [list("anyOf"), list("oneOf")].into_iter().filter(|all| !all.is_empty()) {
            let objects = alternatives.iter().filter(|it| may_be_object(it));
            let each = objects.map(|it| self.merge(it)).collect::<Result<Vec<_>, _>>()?;
            if each.is_empty() {
                return Err("its schema is not that of an object".to_owned());
            }
            merged.add(self.either(&each));
        }
        Ok(merged)
    }

    /// Every alternative's properties, of which only those that all require are required.
    fn either(&mut self, each: &[Parameters]) -> Parameters {
        let mut merged = Parameters::default();
        for name in each.iter().flat_map(|it| it.properties.keys()) {
            let mut forms: Vec<&Value> = Vec::new();
            for form in each.iter().filter_map(|it| it.properties.get(name)) {
                forms.extend((!forms.contains(&form)).then_some(form));
            }
            let form = if let [only] = forms[..] { only.clone() } else { json!({"anyOf": forms}) };
            merged.properties.insert(name.clone(), form);
        }
        let is_common = |name: &&Value| each.iter().all(|it| it.required.contains(name));
        merged.required = each.iter().take(1).flat_map(|it| &it.required).filter(is_common).cloned().collect();
        if each.iter().all(|it| it.required.len() > merged.required.len()) {
            let names =
                |it: &Parameters| it.required.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" and ");
            self.remarks.push(format!("Give {}.", each.iter().map(names).collect::<Vec<_>>().join(", or ")));
        }
        merged
    }
}

impl Parameters {
    fn add(&mut self, other: Parameters) {
        for (name, form) in other.properties {
            if let (Value::Object(known), Value::Object(more)) =
                (self.properties.entry(name).or_insert(form.clone()), form)
            {
                more.into_iter().for_each(|(key, value)| _ = known.entry(key).or_insert(value));
            }
        }
        for name in other.required {
            self.required.extend((!self.required.contains(&name)).then_some(name));
        }
    }
}

pub(super) fn dangling(reference: &str) -> String {
    format!("its schema refers to {:?}, which it does not hold", crate::text::start_of(reference, 80))
}
