//! One server's entry in the servers file, in the spellings that the hosts use.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::Url;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::env_file;
use super::variables::{Environment, Syntax, expand};
use crate::files::data;
use crate::mcp::warn;
use crate::secrets::{Secrets, names_a_credential};
use crate::text;

const LONGEST_TIMEOUT: Duration = Duration::from_secs(24 * 3600);
/// Hosts disagree on the unit of `timeout`. Nobody means 1,000 seconds, or 999 milliseconds.
const MILLISECONDS_FROM: f64 = 1000.0;
/// The fields that are read, then those by which a host asks for permission, which mean nothing here.
const KNOWN_FIELDS: &str = "command args env envFile cwd url httpUrl serverUrl headers type transport description \
    disabled enabled tools includeTools includedTools enabledTools excludeTools excludedTools disabledTools \
    startup_timeout_sec connect_timeout tool_timeout_sec timeout name autoApprove alwaysAllow trust";

/// One enabled server.
pub(in crate::mcp) struct Server {
    /// The first part of its tools' ids, so it holds no slash.
    pub name: String,
    pub description: Option<String>,
    /// How to reach it, or what is wrong with its entry.
    pub reach: Result<Reach, String>,
    /// When present, the only tools that it may offer.
    pub include: Option<Vec<String>>,
    pub exclude: Vec<String>,
    pub start_timeout: Option<Duration>,
    pub call_timeout: Option<Duration>,
    /// The environment variables from which it takes credentials.
    pub(super) credentials: BTreeSet<String>,
}

pub(in crate::mcp) enum Reach {
    Program(Program),
    Endpoint(Endpoint),
}

/// A server that runs as a child and speaks on its standard streams.
pub(in crate::mcp) struct Program {
    pub command: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub cwd: Option<PathBuf>,
    pub withheld_variables: Vec<String>,
}

/// A server that speaks streamable HTTP.
pub(in crate::mcp) struct Endpoint {
    pub url: Url,
    pub headers: Vec<(String, String)>,
}

pub(super) fn is_enabled(fields: &Value) -> bool {
    let flag = |key| fields.as_object().and_then(|fields| data::flag_field(fields, &[key]));
    flag("disabled") != Some(true) && flag("enabled") != Some(false)
}

impl Server {
    /// `folder` is that of the servers file.
    pub(super) fn parse(
        name: &str,
        fields: &Value,
        folder: &Path,
        environment: Environment,
        secrets: &mut Secrets,
    ) -> Self {
        let mut server = Self {
            name: text::one_line(name).replace('/', "-").nfc().collect(),
            description: fields.as_object().and_then(|fields| data::text_field(fields, &["description"])),
            reach: Err(String::new()),
            include: None,
            exclude: Vec::new(),
            start_timeout: None,
            call_timeout: None,
            credentials: BTreeSet::new(),
        };
        let is_known = |key: &&String| KNOWN_FIELDS.split(' ').any(|known| data::same_key(key, known));
        for key in fields.as_object().into_iter().flat_map(|fields| fields.keys()).filter(|key| !is_known(key)) {
            warn(&format!("server `{}` has the field `{key}`, which the gateway does not read", server.name));
        }
        let mut reader = Reader { fields, environment, secrets, from_file: Vec::new(), credentials: BTreeSet::new() };
        server.reach =
            server.read_limits(&reader).and_then(|()| reader.read_env_file(folder)).and_then(|()| reader.reach());
        server.credentials = reader.credentials;
        server
    }

    fn read_limits(&mut self, reader: &Reader) -> Result<(), String> {
        if !reader.fields.is_object() {
            return Err("its entry must be an object".into());
        }
        for key in ["includeTools", "includedTools", "enabledTools", "tools/include"] {
            if let Some(names) = reader.list(key)? {
                self.include.get_or_insert_default().extend(names.iter().map(|name| name.trim().to_owned()));
            }
        }
        for key in ["excludeTools", "excludedTools", "disabledTools", "tools/exclude"] {
            self.exclude.extend(reader.list(key)?.iter().flatten().map(|name| name.trim().to_owned()));
        }
        self.start_timeout = reader.duration(&["startup_timeout_sec", "connect_timeout"])?;
        self.call_timeout = reader.duration(&["tool_timeout_sec", "timeout"])?;
        Ok(())
    }
}

/// Reads an entry's fields. Its messages name fields and never quote their values, which may be secret.
struct Reader<'a> {
    fields: &'a Value,
    environment: Environment<'a>,
    secrets: &'a mut Secrets,
    /// The variables of its `envFile`.
    from_file: Vec<(String, String)>,
    credentials: BTreeSet<String>,
}

impl<'a> Reader<'a> {
    fn read_env_file(&mut self, folder: &Path) -> Result<(), String> {
        let Some(written) = self.text(&["envFile"])? else { return Ok(()) };
        let cwd = self.text(&["cwd"]).unwrap_or_default().map(PathBuf::from);
        let places = [Some(folder), env_file::workspace(folder), cwd.as_deref()];
        let found = places.into_iter().flatten().map(|place| place.join(&written)).find(|path| path.exists());
        self.from_file = env_file::read(&found.unwrap_or_else(|| folder.join(&written)))
            .map_err(|error| format!("its `envFile` cannot be used: {error}"))?;
        self.from_file.iter().for_each(|(name, value)| self.secrets.note(name, value));
        Ok(())
    }

    fn reach(&mut self) -> Result<Reach, String> {
        if let Some(kind @ ("sse" | "ws" | "websocket")) = self.first(&["type", "transport"]).and_then(|f| f.1.as_str())
        {
            return Err(format!(
                "the `{kind}` transport is not supported; use its streamable HTTP address, or connect it to the host"
            ));
        }
        if let Some(command) = self.text(&["command"])? {
            return self.program(command).map(Reach::Program);
        }
        let url = self.text(&["httpUrl", "url", "serverUrl"])?.ok_or("its entry has neither `command` nor `url`")?;
        self.secrets.note_address(&url);
        // Errors quote it as it was sent.
        Url::parse(&url).iter().for_each(|sent| self.secrets.note_address(sent.as_str()));
        let url = Url::parse(&url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("its `url` must be an address that starts with http:// or https://")?;
        Ok(Reach::Endpoint(Endpoint { url, headers: self.pairs("headers")? }))
    }

    fn program(&mut self, command: String) -> Result<Program, String> {
        self.secrets.note_arguments(&shlex::split(&command).unwrap_or_default());
        let mut args: Vec<String> = Vec::new();
        for written in self.list("args")?.unwrap_or_default() {
            let flag = args.last().filter(|previous| previous.starts_with('-')).map_or("", String::as_str);
            let arg = self.expand(flag, &written, Syntax::Braced)?;
            self.secrets.note_argument(flag, &arg);
            // `sh -c` takes a whole command line.
            self.secrets.note_arguments(&shlex::split(&arg).unwrap_or_default());
            args.push(arg);
        }
        let cwd = self.text(&["cwd"])?.map(PathBuf::from);
        let env = [self.from_file.clone(), self.pairs("env")?].concat();
        Ok(Program { command, args, env, cwd, withheld_variables: Vec::new() })
    }

    /// The field at a path such as `tools/exclude`, in any case and with any separators: a filter that went unread
    /// would leave its tools callable.
    fn field(&self, path: &str) -> Option<&'a Value> {
        path.split('/').try_fold(self.fields, |value, key| data::field(value.as_object()?, &[key]))
    }

    fn first<'k>(&self, keys: &[&'k str]) -> Option<(&'k str, &'a Value)> {
        keys.iter().find_map(|key| Some((*key, self.field(key)?)))
    }

    fn text(&mut self, keys: &[&str]) -> Result<Option<String>, String> {
        let Some((key, value)) = self.first(keys) else { return Ok(None) };
        let written = value.as_str().ok_or_else(|| format!("`{key}` must be text"))?;
        Ok(Some(self.expand("", written.trim(), Syntax::Braced)?).filter(|text| !text.is_empty()))
    }

    fn list(&self, key: &str) -> Result<Option<Vec<String>>, String> {
        let Some(value) = self.field(key) else { return Ok(None) };
        let items = value.as_array().and_then(|items| items.iter().map(scalar).collect());
        items.map(Some).ok_or_else(|| format!("`{key}` must be a list of strings"))
    }

    fn pairs(&mut self, key: &str) -> Result<Vec<(String, String)>, String> {
        let Some(value) = self.field(key) else { return Ok(Vec::new()) };
        let object = value.as_object().ok_or_else(|| format!("`{key}` must be an object of names and values"))?;
        let mut pairs = Vec::new();
        for (name, value) in object.iter().filter(|(_, value)| !value.is_null()) {
            let written = scalar(value).ok_or_else(|| format!("`{name}` in `{key}` must be text"))?;
            let value = self.expand(name, &written, Syntax::BracedOrBare)?;
            self.secrets.note(name, &value);
            pairs.push((name.clone(), value));
        }
        Ok(pairs)
    }

    fn duration(&self, keys: &[&str]) -> Result<Option<Duration>, String> {
        let Some((key, value)) = self.first(keys) else { return Ok(None) };
        let number = scalar(value).and_then(|text| text.parse::<f64>().ok()).filter(|number| *number > 0.0);
        let number = number.ok_or_else(|| format!("`{key}` must be a positive number"))?;
        let seconds = if key == "timeout" && number >= MILLISECONDS_FROM { number / 1000.0 } else { number };
        Ok(Some(Duration::from_secs_f64(seconds.min(LONGEST_TIMEOUT.as_secs_f64()))))
    }

    /// Expands `written`, the value of the variable, header or flag called `label`.
    fn expand(&mut self, label: &str, written: &str, syntax: Syntax) -> Result<String, String> {
        expand(written, syntax, |variable| {
            let own = self.from_file.iter().rfind(|pair| pair.0 == variable).map(|pair| pair.1.clone());
            let value = own.or_else(|| (self.environment)(variable))?;
            self.secrets.note(variable, &value);
            self.secrets.note(label, &value);
            if names_a_credential(variable) || names_a_credential(label) && !Path::new(&value).exists() {
                self.credentials.insert(variable.to_owned());
            }
            Some(value)
        })
    }
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
