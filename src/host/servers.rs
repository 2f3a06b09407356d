//! Moves a host's MCP servers behind the gateway: out of its settings, and into an `mcpServers` file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::config::{self, Change};
use super::edits::Wanted;

/// The gateway's name among the host's servers.
pub(super) const GATEWAY: &str = "skillroute";
const COPIED_KEYS: [&str; 7] = ["command", "args", "env", "cwd", "url", "headers", "description"];

/// One server, in the gateway's terms.
pub(super) struct Server {
    pub name: String,
    pub entry: Map<String, Value>,
    /// Why it cannot go behind the gateway.
    pub stays: Option<String>,
}

/// A host's rule that denies, asks about or disables a server.
pub(super) struct Rule {
    pub file: PathBuf,
    pub server: String,
    /// As the host spells it, with `*` for any run of characters. `None` for all of the server.
    pub tool: Option<String>,
}

impl Rule {
    pub fn new(file: &Path, server: &str, tool: Option<&str>) -> Self {
        Self { file: file.to_owned(), server: server.to_owned(), tool: tool.map(str::to_owned) }
    }

    /// The rule that `pattern` makes, if it can match the server's own name or a tool's. Those begin with `prefix`.
    pub fn from_pattern(file: &Path, server: &str, prefix: &str, pattern: &str) -> Option<Self> {
        let pattern = pattern.split('(').next().unwrap_or_default().trim();
        if let Some(tool) = pattern.strip_prefix(prefix) {
            return Some(Self::new(file, server, Some(tool).filter(|tool| !tool.is_empty())));
        }
        let wild = pattern.split_once('*').filter(|(start, _)| prefix.starts_with(start));
        let tool = wild.and_then(|(_, rest)| rest.rsplit_once("__")).map(|(_, tool)| tool);
        (wild.is_some() || pattern == prefix.trim_end_matches('_')).then(|| Self::new(file, server, tool))
    }
}

/// A server's name as hosts put it into its tools' names.
pub(super) fn in_tool_names(server: &str) -> String {
    server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

/// The servers in one host's settings.
pub(crate) struct Servers {
    pub(super) file: PathBuf,
    /// They lead from the top level to the servers.
    pub(super) keys: &'static [&'static str],
    pub(super) found: Vec<Server>,
    /// What the host's entry for the gateway needs besides its command. An empty list under `command` asks for
    /// the program and its arguments together.
    pub(super) gateway: Value,
    /// Other settings that the gateway needs.
    pub(super) changes: Vec<Change>,
    /// Whether, and from what size, the host holds schemas back by itself.
    pub deferral: Option<&'static str>,
}

impl Server {
    /// Copies what all hosts spell alike.
    pub fn new(name: &str, settings: &Value) -> Self {
        let copied = COPIED_KEYS.iter().filter_map(|&key| Some((key.to_owned(), settings.get(key)?.clone())));
        let mut server =
            Self { name: name.to_owned(), entry: copied.filter(|(_, value)| !value.is_null()).collect(), stays: None };
        let transport = settings["type"].as_str().or(settings["transport"].as_str());
        server.stay_if(settings["enabled"] == false || settings["disabled"] == true, "it is switched off");
        server.stay_if(matches!(transport, Some("sse" | "ws" | "sdk")), "the gateway does not speak its transport");
        let signs_in =
            ["oauth", "scopes", "oauth_resource", "authProviderType"].iter().any(|key| settings.get(key).is_some());
        server.stay_if(signs_in || settings["auth"] == "oauth", "it needs OAuth");
        server
    }

    pub fn stay_if(&mut self, condition: bool, reason: &str) {
        if condition && self.stays.is_none() {
            self.stays = Some(reason.to_owned());
        }
    }

    /// Copies a setting that the host spells in its own way.
    pub fn carry(&mut self, key: &str, value: &Value) {
        if !value.is_null() {
            self.entry.insert(key.to_owned(), value.clone());
        }
    }

    /// Sets one of the `env` or `headers`.
    pub fn put(&mut self, section: &str, name: &str, value: String) {
        if let Value::Object(members) = self.entry.entry(section).or_insert_with(|| json!({})) {
            members.insert(name.to_owned(), value.into());
        }
    }

    fn reason_to_stay(&self) -> Option<&'static str> {
        let Some(url) = self.entry.get("url").and_then(Value::as_str) else {
            return (!self.entry.contains_key("command")).then_some("it has no command or url");
        };
        // Hosts sign in when a server asks, so the settings need not mention OAuth.
        let address = url.split_once("://").map_or(url, |(_, rest)| rest);
        let is_local = ["localhost", "127.0.0.1", "[::1]"].iter().any(|local| {
            address.strip_prefix(local).is_some_and(|rest| rest.is_empty() || rest.starts_with([':', '/']))
        });
        let is_credential =
            |name: &String| ["auth", "key", "token"].iter().any(|word| name.to_lowercase().contains(word));
        let has_key =
            self.entry.get("headers").into_iter().flat_map(config::members).any(|(name, _)| is_credential(name));
        (!is_local && !has_key).then_some("it is remote and has no key in its headers, so it may need OAuth")
    }
}

/// The servers under `key` of a host's settings, each put into the gateway's terms by `translate`.
/// Those that the host's `rules` name stay direct.
pub(super) fn read(
    settings: &Value,
    key: &str,
    rules: impl Fn(&[&str]) -> Vec<Rule>,
    translate: impl Fn(&mut Server, &Value),
) -> Vec<Server> {
    let rules = rules(&config::members(&settings[key]).map(|(name, _)| name.as_str()).collect::<Vec<_>>());
    let servers = config::members(&settings[key]).map(|(name, written)| {
        let mut server = Server::new(name, written);
        translate(&mut server, written);
        server
            .stay_if(written["command"].as_str().is_some_and(|command| command.contains(GATEWAY)), "it is skillroute");
        let rule = rules.iter().find(|rule| rule.server == *name);
        let rule = rule.map(|rule| {
            format!("a rule in {} restricts it, and would not hold behind the gateway", rule.file.display())
        });
        server.stays = server.stays.take().or(rule).or(server.reason_to_stay().map(str::to_owned));
        server
    });
    servers.collect()
}

/// An entry with a list as its `command`, an `environment` and `{env:NAME}`, as the other hosts would write it.
pub(super) fn split_command(written: &Value) -> Value {
    let text = written.to_string();
    let mut pieces = text.split("{env:");
    let start = pieces.next().unwrap_or_default().to_owned();
    let text = pieces.fold(start, |text, piece| format!("{text}${{{}", piece.replacen('}', ":-}", 1)));
    let Ok(Value::Object(mut entry)) = serde_json::from_str(&text) else { return json!({}) };
    if let Some(Value::Array(words)) = entry.shift_remove("command")
        && let Some((program, arguments)) = words.split_first()
    {
        entry.extend([("command".to_owned(), program.clone()), ("args".to_owned(), arguments.into())]);
    }
    let environment = entry.shift_remove("environment");
    entry.extend(environment.map(|variables| ("env".to_owned(), variables)));
    entry.retain(|key, value| key != "oauth" || *value != false);
    entry.into()
}

/// The variables that the moving servers' settings refer to. Hosts pass a server only those that its entry names.
pub(super) fn variables(servers: &[Server]) -> BTreeSet<String> {
    let moving = servers.iter().filter(|server| server.stays.is_none());
    let text: String = moving.map(|server| Value::Object(server.entry.clone()).to_string()).collect();
    let names = text.split('$').skip(1).filter_map(|after| {
        let after = after.trim_start_matches('{').trim_start_matches("env:");
        after.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()
    });
    names.filter(|name| name.starts_with(|c: char| !c.is_ascii_digit())).map(str::to_owned).collect()
}

/// The time that the host must allow the gateway's calls, if a moving server's `key` sets one: the longest of them, and
/// no less than the `usual` one, which the other servers have.
pub(super) fn longest_timeout(servers: &[Server], key: &str, usual: u64) -> Option<u64> {
    let moving = servers.iter().filter(|server| server.stays.is_none());
    moving.filter_map(|server| server.entry.get(key)?.as_f64()).map(|time| usual.max(time.ceil() as u64)).max()
}

/// The gateway's entry with an `env` that hands those variables on.
pub(super) fn forwarding_variables(servers: &[Server]) -> Value {
    let env: Map<String, Value> =
        variables(servers).into_iter().map(|name| (name.clone(), format!("${{{name}}}").into())).collect();
    if env.is_empty() { json!({}) } else { json!({"env": env}) }
}

impl Servers {
    pub fn moving(&self) -> Vec<&str> {
        self.found.iter().filter(|server| server.stays.is_none()).map(|server| server.name.as_str()).collect()
    }

    pub fn staying(&self) -> Vec<(&str, &str)> {
        self.found.iter().filter_map(|server| Some((server.name.as_str(), server.stays.as_deref()?))).collect()
    }

    pub(super) fn joins_command(&self) -> bool {
        self.gateway["command"].is_array()
    }

    pub(super) fn keys_of<'a>(&self, server: &'a str) -> Vec<&'a str> {
        [self.keys, &[server]].concat()
    }

    /// A server's entry in the host's `settings`.
    pub(super) fn entry_in<'a>(&self, settings: &'a Value, server: &str) -> Option<&'a Value> {
        self.keys_of(server).iter().try_fold(settings, |value, key| value.get(key))
    }

    /// `serve` is the gateway's command line, and `kept` the present content of `servers_file` without our part.
    pub(super) fn wire(
        &self,
        serve: &[String],
        servers_file: &Path,
        kept: &Value,
    ) -> Result<Vec<Wanted>, super::HostError> {
        let moving = || self.found.iter().filter(|server| server.stays.is_none());
        let (Some((program, arguments)), Some(_)) = (serve.split_first(), moving().next()) else {
            return Ok(Vec::new());
        };
        if self.found.iter().any(|server| server.name == GATEWAY) {
            let cause =
                format!("`{}` already has a server named {GATEWAY}, and --tools needs that name", self.keys.join("."));
            return Err(super::HostError::unreadable(&self.file, cause));
        }
        // An entry that the user has edited in the gateway's file stays as they left it.
        let unedited = moving().filter(|server| kept["mcpServers"].get(&server.name).is_none());
        let behind = unedited.map(|server| Change::set(&["mcpServers", &server.name], server.entry.clone()));

        let mut gateway = json!({"command": program, "args": arguments});
        config::members(&self.gateway).for_each(|(key, value)| gateway[key] = value.clone());
        if self.joins_command() {
            gateway = self.gateway.clone();
            gateway["command"] = serve.into();
        }
        let mut changes = vec![Change::set(&self.keys_of(GATEWAY), gateway)];
        changes.extend(moving().map(|server| Change::remove(&self.keys_of(&server.name))));
        changes.extend(self.changes.iter().cloned());
        Ok(vec![
            Wanted::Settings(servers_file.to_owned(), behind.collect()),
            Wanted::Settings(self.file.clone(), changes),
        ])
    }
}
