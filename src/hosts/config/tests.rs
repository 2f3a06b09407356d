//! Edits on settings files as people write them.

use std::path::Path;

use serde_json::json;

use super::{Change, apply, parse, undo};

fn changes() -> Vec<Change> {
    let server = json!({"command": "C:\\my tools\\run", "args": ["serve", "--index", "no", "1.0", "a: #b"], "env": {"K": "${K}"}});
    vec![
        Change::add(&["plugins", "enabled"], "skillroute"),
        Change::add(&["plugins", "enabled"], "second"),
        Change::set(&["skills", "listed"], false),
        Change::set(&["servers", "gateway"], server),
        Change::Remove { keys: vec!["servers".into(), "old".into()] },
    ]
}

const FILES: &[(&str, &str)] = &[
    ("a.json", ""),
    ("a.json", "{}"),
    ("a.json", "\u{feff}{\r\n\t// note one\r\n\t\"plugins\": {\"enabled\": [\"x\",]}, /* note two */\r\n}\r\n"),
    ("a.json", r#"{"skills":{"listed":true},"servers":{"old":{"command":"o"}},"plugins":null}"#),
    ("a.toml", ""),
    ("a.toml", "# note one\nmodel = 'm'\n\n[skills]\nlisted = true # note two\n\n[servers.old]\ncommand = 'o'\n"),
    ("a.toml", "skills = { other = 1 }\nplugins.enabled = ['x']\r\nservers = { old = { command = 'o' } }"),
    ("a.toml", "[[skills.config]]\nname = 'x'\n\n[servers.old]\ncommand = 'o'\n[servers.old.env]\nA = 'b'\n"),
    ("a.yaml", ""),
    ("a.yaml", "# note one"),
    ("a.yaml", "{}\n"),
    ("a.yaml", "---\n# note one\nmodel: m # note two"),
    ("a.yaml", "plugins:\n  enabled:\n  - x # note one\n  disabled: []\n# note two\nmodel: m\n"),
    ("a.yaml", "plugins:\r\n    enabled:\r\n        - x\r\nmodel: 한국어\r\n"),
    ("a.yaml", "plugins:\n  enabled: []\nskills: {}\nservers: {old: {command: o}}\n"),
    ("a.yaml", "plugins: {enabled: [x]} # note one\nskills:\n  listed: true # note two\n"),
    ("a.yaml", "plugins:\n  enabled:\nskills:\n# note one\nmodel: |\n  text\n"),
    (
        "a.yaml",
        "plugins: null\nservers:\n  old:\n    command: o\n    args:\n    - -y\n    timeout: 5\n# note one\nz: 1\n",
    ),
    ("a.yaml", "model: old\nmodel: new\n"),
    ("a.yaml", "base: &base\n  a: 1\nother:\n  <<: *base\nchannels:\n  1234: on\n"),
];

#[test]
fn edits_keep_comments_and_can_be_taken_back() {
    for (name, text) in FILES {
        let path = Path::new(name);
        let (edited, steps) = apply(path, text, &changes()).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        let settings = parse(path, &edited).unwrap();
        assert_eq!(settings["skills"]["listed"], false, "{edited}");
        assert_eq!(settings["servers"]["gateway"]["args"][2], "no", "{edited}");
        assert_eq!(apply(path, &edited, &changes()).unwrap(), (edited.clone(), Vec::new()));

        let undone = undo(path, &edited, &steps).unwrap_or_else(|error| panic!("{edited:?}: {error}"));
        let (before, after) = (parse(path, text).unwrap(), parse(path, &undone).unwrap());
        for key in ["/plugins/enabled", "/skills/listed", "/servers", "/model"] {
            let present =
                |settings: &serde_json::Value| settings.pointer(key).filter(|value| !value.is_null()).cloned();
            assert_eq!(present(&before), present(&after), "{key} of {undone:?}");
        }
        for note in ["note one", "note two", "\u{feff}"].into_iter().filter(|note| text.contains(note)) {
            assert!(edited.contains(note) && undone.contains(note), "{edited:?} {undone:?}");
        }
    }
}

#[test]
fn a_value_that_the_user_changed_since_is_not_taken_back() {
    let path = Path::new("a.json");
    let (edited, steps) = apply(path, "{}", &[Change::set(&["a", "b"], "ours"), Change::add(&["c"], "ours")]).unwrap();
    let by_user = edited.replacen("\"ours\"", "\"mine\"", 1).replace("\"ours\"", "\"ours\", \"mine\"");
    let undone = undo(path, &by_user, &steps).unwrap();
    assert_eq!(parse(path, &undone).unwrap(), json!({"a": {"b": "mine"}, "c": ["mine"]}));
}

#[test]
fn a_setting_of_the_wrong_shape_is_named() {
    let error = apply(Path::new("a.yaml"), "plugins:\n  enabled: all\n", &changes()).unwrap_err().to_string();
    assert!(error.contains("a.yaml") && error.contains("`plugins.enabled` should be a list"), "{error}");
}
