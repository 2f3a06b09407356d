//! A server of the gateway's file, as each host would write it.

use serde_json::{Map, Value, json};

use crate::hosts::{Host, config};

pub(super) const FILTERS: [&str; 2] = ["includeTools", "excludeTools"];

/// The gateway's keys that a host names otherwise. A `.` leads into an object, and `Ms` asks for milliseconds.
fn renames(host: Host) -> &'static [(&'static str, &'static str)] {
    match host.id {
        "hermes" => &[
            ("includeTools", "tools.include"),
            ("excludeTools", "tools.exclude"),
            ("tool_timeout_sec", "timeout"),
            ("startup_timeout_sec", "connect_timeout"),
        ],
        "codex" => {
            &[("includeTools", "enabled_tools"), ("excludeTools", "disabled_tools"), ("headers", "http_headers")]
        }
        "gemini" => &[("includeTools", "includeTools"), ("excludeTools", "excludeTools")],
        "pi" => &[("tool_timeout_sec", "timeout")],
        "opencode" => &[("env", "environment"), ("tool_timeout_sec", "timeout")],
        "openclaw" => &[
            ("includeTools", "toolFilter.include"),
            ("excludeTools", "toolFilter.exclude"),
            ("tool_timeout_sec", "requestTimeoutMs"),
            ("startup_timeout_sec", "connectionTimeoutMs"),
        ],
        _ => &[],
    }
}

/// Whether a server's entry in this host can limit its tools.
pub(super) fn has_filters(host: Host) -> bool {
    renames(host).iter().any(|(ours, _)| FILTERS.contains(ours))
}

pub(super) fn for_host(host: Host, server: &Value) -> Value {
    let mut entry = json!({});
    for (key, value) in config::members(server).filter(|(key, _)| has_filters(host) || !FILTERS.contains(&&***key)) {
        let name = renames(host).iter().find(|(ours, _)| ours == key).map_or(&**key, |(_, theirs)| theirs);
        let is_in_milliseconds = key.ends_with("_sec") && (name.ends_with("Ms") || host.id == "opencode");
        let milliseconds = value.as_f64().filter(|_| is_in_milliseconds).map(|seconds| json!((seconds * 1e3) as u64));
        let value = milliseconds.unwrap_or_else(|| value.clone());
        match name.split_once('.').filter(|_| name != key) {
            Some((section, inner)) if !entry[section].is_object() => entry[section] = json!({inner: value}),
            Some((section, inner)) => entry[section][inner] = value,
            None => entry[name] = value,
        }
    }
    let is_remote = server["url"].is_string();
    match host.id {
        "claude-code" | "gemini" if is_remote => entry["type"] = "http".into(),
        "openclaw" if is_remote => entry["transport"] = "streamable-http".into(),
        "codex" => name_variables(&mut entry),
        "opencode" => return for_opencode(entry, is_remote),
        _ => {}
    }
    entry
}

/// The name in `${NAME}` or `${NAME:-}`.
fn variable(value: &str) -> Option<&str> {
    Some(value.strip_prefix("${")?.strip_suffix('}')?.trim_end_matches(":-"))
}

/// Codex fills in no variables, and has keys that name them.
fn name_variables(entry: &mut Value) {
    let (mut passed, mut headers, mut token) = (Vec::new(), Map::new(), None);
    if let Some(Value::Object(env)) = entry.get_mut("env") {
        env.retain(|name, value| {
            let is_passed = value.as_str().and_then(variable) == Some(name);
            passed.extend(is_passed.then(|| name.clone()));
            !is_passed
        });
    }
    if let Some(Value::Object(written)) = entry.get_mut("http_headers") {
        written.retain(|header, value| {
            let value = value.as_str().unwrap_or_default();
            match (variable(value), value.strip_prefix("Bearer ").and_then(variable)) {
                (Some(name), _) => drop(headers.insert(header.clone(), name.into())),
                (_, Some(name)) => token = Some(name.to_owned()),
                _ => return true,
            }
            false
        });
    }
    let named = [
        ("env_vars", (!passed.is_empty()).then(|| passed.into())),
        ("env_http_headers", (!headers.is_empty()).then(|| headers.into())),
        ("bearer_token_env_var", token.map(Value::from)),
    ];
    named.into_iter().for_each(|(key, value)| value.into_iter().for_each(|value| entry[key] = value));
}

/// OpenCode has the program and its arguments in one list, and writes a variable as `{env:NAME}`.
fn for_opencode(mut entry: Value, is_remote: bool) -> Value {
    entry["type"] = if is_remote { "remote" } else { "local" }.into();
    if !is_remote {
        entry["command"] = [&entry["command"], &entry["args"]].map(config::strings).concat().into();
        entry.as_object_mut().map(|members| members.shift_remove("args"));
    }
    serde_json::from_str(&entry.to_string().replace("${", "{env:").replace(":-}", "}")).unwrap_or(entry)
}
