//! Flags, their values, exit codes and JSON fields. More may be added; one that goes needs a line in the changelog.

use std::fs;

use serde_json::Value;

use crate::upgrade::world::{World, assert_has, assert_lacks, output, parse, parse_all};

/// Arguments are parsed up to `--help`, so help is printed only if all before it are accepted.
#[test]
fn every_command_flag_and_value_is_still_accepted() {
    let world = World::open("inputs");
    for line in include_str!("command-lines.txt").lines() {
        let words: Vec<&str> = line.split(' ').chain(["--help"]).collect();
        assert!(world.run(&words).contains("Usage"), "refused: {line}");
    }
    output(&mut world.skillroute(&["route", "--no-such-flag", "--help"]), "", 2);
    output(&mut world.skillroute(&["route", "--format", "no-such-api", "--json", "--help"]), "", 2);
    assert_lacks(&world.run(&["hook", "codex", "--no-such-flag", "--help"]), &["Usage"]);
    assert_has(&world.run(&["-h"]), &["Usage"]);
    assert_has(&world.run(&["-V"]), &["skillroute"]);
}

/// Whether some value at `path` has this type. `[]` stands for any item, and `.*` for any member.
fn has_field(value: &Value, path: &str, kind: &str) -> bool {
    if let Some(rest) = path.strip_prefix("[]") {
        return value.as_array().is_some_and(|items| items.iter().any(|item| has_field(item, rest, kind)));
    }
    if let Some(path) = path.strip_prefix('.').filter(|path| !path.is_empty()) {
        let (key, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
        let mut members = value.as_object().into_iter().flatten();
        return members.any(|(name, member)| (key == "*" || key == name) && has_field(member, rest, kind));
    }
    match kind {
        "object" => value.is_object(),
        "array" => value.is_array(),
        "string" => value.is_string(),
        "boolean" => value.is_boolean(),
        "integer" => value.is_i64() || value.is_u64(),
        "number" => value.is_number(),
        _ => kind == "any",
    }
}

/// A text as it is, or a list as JSON Lines.
fn text_of(value: &Value) -> String {
    let lines = || value.as_array().into_iter().flatten().map(|row| format!("{row}\n")).collect();
    value.as_str().map_or_else(lines, str::to_owned)
}

fn strings(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().map(|word| word.as_str().unwrap()).collect()
}

/// Runs the calls of one scene in `scenes.json`, and holds each against what the release answered.
fn play(name: &str) {
    let (scene, fields) = (&parse(include_str!("scenes.json"))[name], include_str!("fields.txt"));
    let world = World::open(scene["sample"].as_str().unwrap());
    for (call, number) in scene["calls"].as_array().unwrap().iter().zip(1..) {
        call["write"].as_object().into_iter().flatten().for_each(|(path, text)| world.write(path, &text_of(text)));
        strings(&call["remove"]).iter().for_each(|path| fs::remove_dir_all(world.path(path)).unwrap());
        let (words, code) = (strings(&call["run"]), call["exit"].as_i64().unwrap_or(0) as i32);
        let said = output(&mut world.skillroute(&words), &text_of(&call["stdin"]), code);
        if call["fields"] == false {
            continue;
        }
        let (values, start) = (parse_all(&said), format!("{name} {number} "));
        let promised: Vec<_> = fields.lines().filter_map(|line| line.strip_prefix(&start)?.split_once(' ')).collect();
        assert!(!promised.is_empty(), "nothing is recorded for {words:?}");
        for (path, kind) in promised {
            assert!(values.iter().any(|value| has_field(value, path, kind)), "{words:?} lacks {path} ({kind}): {said}");
        }
    }
}

macro_rules! scenes {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            play(stringify!($name));
        }
    )*};
}

scenes!(routing, hints, listing, evaluation, statistics, memory, audit, history, exit_codes);
#[cfg(unix)]
scenes!(claude_code, codex, gemini, hermes);
