//! The servers file: which servers the gateway fronts, how to reach them, and which of their values are secret.
//!
//! A fault in one entry stays with that entry. Only a file that cannot be read at all is an error.

mod entry;
mod env_file;
mod variables;

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use crate::Error;
use crate::files::{self, data};
pub(super) use crate::secrets::Secrets;
pub(super) use entry::{Endpoint, Program, Reach, Server};
use variables::Environment;

/// Claude Code keeps its servers in a file that also holds its history, so this is generous.
const MAX_FILE_BYTES: u64 = 32 << 20;
const MAX_SERVERS: usize = 500;
const SECTION_NAMES: [&str; 2] = ["mcpServers", "servers"];

/// The enabled servers of one file, sorted by name.
#[derive(Default)]
pub(super) struct Servers {
    pub list: Vec<Server>,
    pub secrets: Secrets,
}

impl Servers {
    pub fn read(path: &Path) -> crate::Result<Self> {
        let text = files::read_text(path, MAX_FILE_BYTES)?;
        let document = data::parse_json(data::unfenced(&text)).map_err(|syntax| syntax.in_file(path))?;
        let file = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let folder = file.parent().unwrap_or(&file);
        let workspace = env_file::workspace(folder).and_then(Path::to_str).map(str::to_owned);
        let environment =
            |name: &str| std::env::var(name).ok().or_else(|| workspace.clone().filter(|_| name == "workspaceFolder"));
        Self::parse(&document, folder, &environment).map_err(|problem| Error::invalid(path, None, problem))
    }

    fn parse(document: &Value, folder: &Path, environment: Environment) -> Result<Self, String> {
        let section = document.as_object().and_then(|top| data::field(top, &SECTION_NAMES)?.as_object()).ok_or(
            r#"has no "mcpServers" object; write it as {"mcpServers": {"NAME": {"command": "PROGRAM", "args": []}}}"#,
        )?;
        if section.len() > MAX_SERVERS {
            return Err(format!("names {} servers, and the limit is {MAX_SERVERS}", section.len()));
        }

        let mut servers = Self::default();
        for (name, fields) in section.iter().filter(|(_, fields)| entry::is_enabled(fields)) {
            let server = Server::parse(name, fields, folder, environment, &mut servers.secrets);
            if servers.list.iter().any(|earlier| earlier.name == server.name) {
                return Err(format!("two servers would both be called `{}`; rename one", server.name));
            }
            servers.list.push(server);
        }
        servers.list.sort_by(|a, b| a.name.cmp(&b.name));
        servers.keep_credentials_apart();
        Ok(servers)
    }

    /// Our environment holds every server's credentials. Each child gets only those that its own entry names.
    fn keep_credentials_apart(&mut self) {
        let all: BTreeSet<String> = self.list.iter().flat_map(|server| server.credentials.clone()).collect();
        for server in &mut self.list {
            if let Ok(Reach::Program(program)) = &mut server.reach {
                program.withheld_variables = all.difference(&server.credentials).cloned().collect();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::secrets::MASK;

    fn environment(name: &str) -> Option<String> {
        match name {
            "BARN_TOKEN" => Some("barn-0123456789".into()),
            "FARM" => Some("hill".into()),
            _ => None,
        }
    }

    fn parse(servers: &str) -> Servers {
        Servers::parse(
            &data::parse_json(&format!(r#"{{"mcpServers": {{{servers}}}}}"#)).unwrap(),
            Path::new(""),
            &environment,
        )
        .unwrap()
    }

    fn program(server: &Server) -> &Program {
        match &server.reach {
            Ok(Reach::Program(program)) => program,
            _ => panic!("{} is not a program", server.name),
        }
    }

    #[test]
    fn comments_trailing_commas_and_numbers_are_read() {
        let servers = parse(
            r#"// the only one
            "barn": {"command": "barn", "args": ["--port", 80, "${FARM}"], "env": {"DEBUG": true}, "cwd": null,},"#,
        );
        assert_eq!(program(&servers.list[0]).args, ["--port", "80", "hill"]);
        assert_eq!(program(&servers.list[0]).env, [("DEBUG".to_owned(), "true".to_owned())]);
    }

    #[test]
    fn a_faulty_entry_keeps_its_fault() {
        for (fields, cause) in [
            (r#"{"command": "x", "env": {"KEY": "${ABSENT}"}}"#, "ABSENT is not set"),
            (r#"{"command": "x", "args": "a b"}"#, "`args` must be a list"),
            (r#"{"command": "x", "excludeTools": {"a": 1}}"#, "`excludeTools` must be a list"),
            (r#"{"command": "x", "timeout": -1}"#, "`timeout` must be a positive number"),
            (r#"{"type": "sse", "url": "http://localhost/sse"}"#, "`sse` transport"),
            (r#"{"url": "localhost/mcp"}"#, "http:// or https://"),
            (r#"{"args": []}"#, "neither `command` nor `url`"),
            ("7", "must be an object"),
        ] {
            let servers = parse(&format!(r#""bad": {fields}, "good": {{"command": "x"}}"#));
            let fault = servers.list[0].reach.as_ref().err().unwrap();
            assert!(fault.contains(cause), "{fields}: {fault}");
            assert!(servers.list[1].reach.is_ok());
        }
    }

    #[test]
    fn disabled_servers_are_left_out() {
        let servers = parse(
            r#""a": {"command": "x", "disabled": true}, "b": {"command": "x", "enabled": false},
               "c": {"command": "x", "disabled": "true"}, "d": {"command": "x", "disabled": false}"#,
        );
        assert_eq!(servers.list.iter().map(|server| server.name.as_str()).collect::<Vec<_>>(), ["d"]);
    }

    #[test]
    fn a_filter_is_read_in_any_spelling() {
        for filter in [r#""exclude_tools": ["a "]"#, r#""DisabledTools": ["a"]"#, r#""tools": {"Exclude": ["a"]}"#] {
            assert_eq!(parse(&format!(r#""barn": {{"command": "x", {filter}}}"#)).list[0].exclude, ["a"]);
        }
    }

    #[test]
    fn timeouts_are_read_in_either_unit() {
        let servers = parse(
            r#""a": {"command": "x", "timeout": 60}, "b": {"command": "x", "timeout": 60000},
               "c": {"command": "x", "tool_timeout_sec": 60.0}"#,
        );
        assert!(servers.list.iter().all(|server| server.call_timeout == Some(Duration::from_secs(60))));
    }

    #[test]
    fn a_slash_in_a_name_cannot_make_ids_ambiguous() {
        assert_eq!(parse(r#""acme/barn": {"command": "x"}"#).list[0].name, "acme-barn");
        let clash = serde_json::json!({"servers": {"a/b": {"command": "x"}, "a-b": {"command": "x"}}});
        assert!(Servers::parse(&clash, Path::new(""), &environment).err().unwrap().contains("rename one"));
    }

    #[test]
    fn a_child_is_denied_only_the_credentials_of_others() {
        let servers = parse(
            r#""barn": {"command": "x", "args": ["${FARM}"], "env": {"T": "${BARN_TOKEN}"}}, "mill": {"command": "x"}"#,
        );
        assert!(program(&servers.list[0]).withheld_variables.is_empty());
        assert_eq!(program(&servers.list[1]).withheld_variables, ["BARN_TOKEN"]);
    }

    #[test]
    fn secrets_are_found_wherever_an_entry_puts_them() {
        let servers = parse(
            r#""a": {"command": "x", "args": ["--api-key", "first-one", "--token=second-one", "pg://me:third-one@db/x"]},
               "b": {"url": "https://localhost/mcp?key=fourth-one", "headers": {"Authorization": "Bearer fifth-one"}},
               "c": {"command": "sh", "args": ["-c", "x --password 'sixth-one' --name seventh-one"]}"#,
        );
        let text = servers.secrets.scrub("first-one second-one third-one fourth-one fifth-one sixth-one seventh-one");
        assert_eq!(text, format!("{MASK} {MASK} {MASK} {MASK} {MASK} {MASK} seventh-one"));
    }
}
