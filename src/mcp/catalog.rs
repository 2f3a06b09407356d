//! The tools that one server offers, and their cache.
//!
//! The cache file is JSON Lines: a comment that holds the header, then one definition a line. That makes it a source
//! which the router can index as it is, without ever holding a tree of all the tools. It has only what the policy
//! allows, with secrets masked, and is named by a hash of all that decides its content.

use std::collections::{BTreeMap, HashSet};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::config::{Program, Reach, Secrets, Server};
use super::policy::{Policy, Withheld};
use super::{portable, shorten};
use crate::files::{self, Durability};

const VERSION: u32 = 1;
const HEADER_MARK: &str = "# ";
const MAX_INSTRUCTION_BYTES: usize = 8 << 10;
/// No MCP tool has these fields, and the router would read them as its own.
const RESERVED_FIELDS: [&str; 3] = ["id", "kind", "function"];

/// The serialised form is the cache's header.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Catalog {
    version: u32,
    /// How many lines follow, so that a file cut short is noticed.
    count: usize,
    pub instructions: Option<String>,
    withheld: BTreeMap<String, Withheld>,
    /// How many of the server's definitions had no usable name, or repeated one.
    pub unusable: usize,
    #[serde(skip)]
    pub tools: Vec<Tool>,
}

#[derive(Clone, PartialEq, Deserialize)]
pub(super) struct Tool {
    pub name: String,
    /// As its server gave it, in compact JSON. Text takes a tenth of the memory that its tree would.
    #[serde(skip)]
    pub definition: Box<str>,
}

/// Gathers a server's tools as they are listed.
pub(super) struct CatalogBuilder<'a> {
    server: &'a Server,
    policy: &'a Policy,
    secrets: &'a Secrets,
    seen: HashSet<String>,
    catalog: Catalog,
}

impl<'a> CatalogBuilder<'a> {
    pub fn new(server: &'a Server, policy: &'a Policy, secrets: &'a Secrets) -> Self {
        Self {
            server,
            policy,
            secrets,
            seen: HashSet::new(),
            catalog: Catalog { version: VERSION, ..Catalog::default() },
        }
    }

    pub fn add(&mut self, definition: &str) {
        self.catalog.unusable += usize::from(self.try_add(definition).is_none());
    }

    fn try_add(&mut self, definition: &str) -> Option<()> {
        let mut tool: Value = serde_json::from_str(definition).ok()?;
        let name = tool.get("name")?.as_str()?.to_owned();
        if name.trim().is_empty() || name.contains(char::is_control) || !self.seen.insert(name.clone()) {
            return None;
        }
        let marked_read_only = tool.pointer("/annotations/readOnlyHint") == Some(&Value::Bool(true));
        if let Some(reason) = self.policy.withholds(self.server, &name, marked_read_only) {
            self.catalog.withheld.insert(name, reason);
            return Some(());
        }
        self.secrets.scrub_json(&mut tool, Secrets::scrub_certain);
        // The name goes back to the server, so it cannot be masked.
        tool["name"] = name.as_str().into();
        if !tool["inputSchema"].is_object() {
            tool["inputSchema"] = json!({"type": "object"});
        }
        tool.as_object_mut()?.retain(|field, _| !RESERVED_FIELDS.contains(&field.as_str()));
        self.catalog.tools.push(Tool { name, definition: tool.to_string().into() });
        self.catalog.count += 1;
        Some(())
    }

    pub fn finish(mut self, instructions: Option<String>) -> Catalog {
        self.policy.warn_of_idle_rules(self.server, self.seen.iter());
        self.catalog.instructions =
            instructions.map(|text| shorten(&self.secrets.scrub_certain(&text), MAX_INSTRUCTION_BYTES));
        self.catalog
    }
}

impl Catalog {
    /// The tool of this name, or why it is withheld; `None` if the server has none.
    pub fn find(&self, name: &str) -> Option<Result<&Tool, Withheld>> {
        let offered = self.tools.iter().find(|tool| tool.name == name);
        offered.map(Ok).or_else(|| self.withheld.get(name).copied().map(Err))
    }

    /// `None` when the cache is missing, damaged or of another version: the server is then asked again.
    pub fn read(path: &Path) -> Option<Self> {
        let mut lines = BufReader::new(files::open_regular(path).ok()?.0).lines();
        let mut catalog: Self = serde_json::from_str(lines.next()?.ok()?.strip_prefix(HEADER_MARK)?).ok()?;
        for line in lines {
            let line = line.ok()?;
            catalog.tools.push(Tool { definition: line.as_str().into(), ..serde_json::from_str(&line).ok()? });
        }
        (catalog.version == VERSION && catalog.count == catalog.tools.len()).then_some(catalog)
    }

    pub fn write(&self, path: &Path) -> crate::Result<()> {
        let mut text = format!("{HEADER_MARK}{}\n", json!(self));
        text.reserve_exact(self.bytes() + self.tools.len());
        self.tools.iter().for_each(|tool| text.extend([&tool.definition, "\n"]));
        files::write_atomically(path, text.as_bytes(), Durability::Cache)
    }

    /// The size of all the definitions.
    pub fn bytes(&self) -> usize {
        self.tools.iter().map(|tool| tool.definition.len()).sum()
    }

    /// Where in `folder` this server's catalog is cached. A new token does not change it.
    pub fn path(folder: &Path, server: &Server, policy: &Policy, secrets: &Secrets) -> PathBuf {
        let mut reach = match &server.reach {
            Ok(Reach::Program(run)) => json!([run.command, run.args, run.env, working_folder(run)]),
            Ok(Reach::Endpoint(endpoint)) => json!([endpoint.url.as_str(), endpoint.headers]),
            Err(_) => Value::Null,
        };
        secrets.scrub_json(&mut reach, Secrets::scrub_certain);
        let identity = json!([server.name, reach, server.include, server.exclude, policy.deny, policy.read_only]);
        let hash = &files::sha256(identity.to_string().as_bytes())[..16];
        folder.join(format!("{:.40}-{hash}.jsonl", portable(&server.name)))
    }
}

/// The folder that a program runs in, where that matters: `node server.js` is another server in each project.
fn working_folder(program: &Program) -> Option<String> {
    let folder = std::path::absolute(program.cwd.as_deref().unwrap_or(Path::new("."))).ok()?;
    let names_local_file = |word: &String| Path::new(word).is_relative() && folder.join(word).is_file();
    let matters = program.cwd.is_some() || program.args.iter().chain([&program.command]).any(names_local_file);
    matters.then(|| folder.to_string_lossy().into_owned())
}
