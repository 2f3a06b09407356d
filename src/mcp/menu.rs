//! What `tools/list` shows: the four bridge tools, then the pinned ones.
//!
//! A host sends this with every request, and a change to it voids the provider's prompt cache. So it is short, it
//! holds no counts, and it is composed once for the life of the process.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::gateway::Found;
use super::{portable, shorten};
use crate::text;

/// Bytes for naming groups. Those of skills get up to half, and the servers the rest.
const GROUPS_BUDGET: usize = 1100;
const BLURB_BYTES: usize = 80;
/// Model APIs allow 64 characters, and a host puts up to 17 before ours: `mcp__skillroute__`.
const LONGEST_NAME: usize = 47;

/// A set of entries that `list` can be asked for.
pub(super) struct Group {
    pub name: String,
    pub blurb: Option<String>,
}

pub(super) struct Menu {
    tools: Vec<Value>,
    /// The ids of the pinned tools, by the names under which they are listed.
    pub pinned: HashMap<String, String>,
}

impl Menu {
    pub fn new(servers: &[Group], skill_groups: &[Group], pinned: &[Found], read_only: bool) -> Self {
        let mut menu = Self { tools: bridge(servers, skill_groups, read_only), pinned: HashMap::new() };
        for found in pinned {
            let name = direct_name(found.server(), &found.tool.name);
            if let Some(mut tool) = listable(&found.tool.definition) {
                tool["name"] = name.clone().into();
                menu.tools.push(tool);
                menu.pinned.insert(name, found.id());
            }
        }
        menu
    }

    /// Before the stateless revision, an `outputSchema` must be that of an object.
    pub fn tools(&self, stateless: bool) -> Vec<Value> {
        let mut tools = self.tools.clone();
        for tool in tools.iter_mut().filter_map(Value::as_object_mut).filter(|_| !stateless) {
            tool.retain(|field, value| field != "outputSchema" || value["type"] == "object");
        }
        tools
    }

    /// The name under which the tool with this id is listed, if it is pinned.
    pub fn name_of(&self, id: &str) -> Option<&str> {
        self.pinned.iter().find(|(_, pinned)| *pinned == id).map(|(name, _)| name.as_str())
    }
}

/// The fields of a definition that hold behind the gateway. One that is not valid MCP would make some hosts refuse the
/// whole list.
fn listable(definition: &str) -> Option<Value> {
    let mut tool: Value = serde_json::from_str(definition).ok()?;
    tool.as_object_mut()?.retain(|field, value| match (field.as_str(), value) {
        ("name" | "title" | "description", Value::String(_)) | ("inputSchema" | "outputSchema", Value::Object(_)) => {
            true
        }
        ("icons", Value::Array(icons)) => icons.iter().all(|icon| icon["src"].is_string()),
        ("annotations", Value::Object(hints)) => {
            hints.retain(|hint, value| if hint == "title" { value.is_string() } else { value.is_boolean() });
            true
        }
        ("_meta", Value::Object(meta)) => {
            // It points to a resource, and those are not forwarded.
            meta.shift_remove("ui");
            true
        }
        _ => false,
    });
    (tool["inputSchema"]["type"] == "object").then_some(tool)
}

fn bridge(servers: &[Group], skill_groups: &[Group], read_only: bool) -> Vec<Value> {
    let string = json!({"type": "string"});
    let kind = json!({"type": "string", "enum": ["skill", "tool", "memory"]});
    let looks = json!({"readOnlyHint": true, "openWorldHint": false});
    let tool = |name: &str, description: &str, properties: Value, required: &[&str], annotations: &Value| {
        let schema = json!({"type": "object", "properties": properties, "required": required});
        json!({"name": name, "description": description, "inputSchema": schema, "annotations": annotations})
    };
    let skills = sentence("Skill groups", skill_groups, GROUPS_BUDGET / 2);
    let tools = sentence("Tool groups", servers, GROUPS_BUDGET.saturating_sub(json_bytes(&skills)));
    let search = format!(
        "Find the skills and tools for a task, by keywords or by name. There are more than you can see, so search \
         before you conclude that one is missing.{tools}{skills}"
    );
    vec![
        tool("search", &search, json!({"query": string, "kind": kind}), &["query"], &looks),
        tool(
            "list",
            "List all skills and tools, or those of one kind or group. Use it when search did not offer what you need.",
            json!({"kind": kind, "group": string}),
            &[],
            &looks,
        ),
        tool(
            "load",
            "Get a skill's whole instructions, or a tool's exact schema, by id. With file, get a file from the \
             skill's folder by its relative path.",
            json!({"id": string, "file": string}),
            &["id"],
            &looks,
        ),
        tool(
            "call",
            "Run a tool by its id (group/tool), with arguments that fit the schema from load.",
            json!({"id": string, "arguments": {"type": "object", "additionalProperties": true}}),
            &["id"],
            &json!({"readOnlyHint": read_only, "destructiveHint": !read_only, "openWorldHint": true}),
        ),
    ]
}

/// Names the groups within the budget. Blurbs go first, then the last names.
fn sentence(title: &str, groups: &[Group], budget: usize) -> String {
    let cost = |labels: &[String]| labels.iter().map(|label| json_bytes(label)).sum::<usize>();
    let with_blurb = |group: &Group| match &group.blurb {
        Some(blurb) => format!("{} ({})", group.name, shorten(&text::one_line(blurb), BLURB_BYTES)),
        None => group.name.clone(),
    };
    let mut labels: Vec<_> = groups.iter().map(|group| text::inert(&with_blurb(group)).into_owned()).collect();
    if cost(&labels) > budget {
        labels = groups.iter().map(|group| text::inert(&group.name).into_owned()).collect();
    }
    let fitting = (1..=labels.len()).take_while(|&count| cost(&labels[..count]) <= budget).count();
    if fitting < labels.len() {
        labels.splice(fitting.., [format!("and {} more", groups.len() - fitting)]);
    }
    if labels.is_empty() { String::new() } else { format!(" {title}: {}.", labels.join(", ")) }
}

fn json_bytes(text: &str) -> usize {
    Value::from(text).to_string().len()
}

/// `server__tool`, or where that would be too long, illegal or ambiguous, its start and a hash of the id.
fn direct_name(server: &str, tool: &str) -> String {
    let plain = format!("{server}__{tool}");
    let name = portable(&plain);
    let is_unambiguous = plain.find("__") == Some(server.len());
    if name == plain && is_unambiguous && name.len() <= LONGEST_NAME {
        return name;
    }
    let hash = xxhash_rust::xxh3::xxh3_64(format!("{server}/{tool}").as_bytes()) as u32;
    format!("{name:.kept$}_{hash:08x}", kept = LONGEST_NAME - 9)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn no_number_of_groups_takes_the_bridge_past_three_kilobytes() {
        let groups = |count: usize, name: &str| -> Vec<Group> {
            (0..count).map(|n| Group { name: format!("{name}{n}"), blurb: Some("\"긴 설명\" ".repeat(40)) }).collect()
        };
        for groups in [groups(5, "a"), groups(500, "a"), groups(30, &"\\".repeat(300))] {
            let tools = bridge(&groups, &groups, false);
            assert_eq!(tools.len(), 4);
            assert!(serde_json::to_string(&tools).unwrap().len() <= 2900);
        }
        assert!(sentence("Groups", &groups(500, "a"), GROUPS_BUDGET).ends_with(" more."));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn direct_names_are_legal_and_distinct(
            one in ("[a_한]{1,3}", "(x{60})?[a_.]{1,3}"),
            other in ("[a_한]{1,3}", "(x{60})?[a_.]{1,3}"),
        ) {
            let name = direct_name(&one.0, &one.1);
            prop_assert!(name.len() <= LONGEST_NAME && name == portable(&name));
            prop_assert_eq!(name == direct_name(&other.0, &other.1), one == other);
        }
    }
}
