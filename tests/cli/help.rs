//! What the command says about itself.

use crate::sandbox::{Output, Sandbox};

/// The commands that a help text lists.
fn commands(help: &str) -> Vec<&str> {
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect()
}

fn help(sandbox: &Sandbox, command: &[&str]) -> String {
    Output::of(sandbox.bare_command().args(command).arg("--help"), "").ok().stdout
}

#[test]
fn every_command_has_an_example_and_a_place_in_the_manual() {
    let sandbox = Sandbox::bare();
    let top = help(&sandbox, &[]);
    assert!(top.contains("Exit codes:") && commands(&top).contains(&"route"), "{top}");
    let manual = include_str!("../../docs/commands.md");
    for command in commands(&top) {
        let text = help(&sandbox, &[command]);
        assert!(text.contains("Example") && text.contains(&format!("skillroute {command}")), "{text}");
        let summary = text.lines().next().unwrap();
        assert!(
            top.lines().any(|line| line.trim_start().strip_prefix(command).map(str::trim) == Some(summary)),
            "{text}"
        );
        assert!(manual.contains(&format!("`{command}")), "docs/commands.md lacks {command}");
        for inner in commands(&text) {
            assert!(help(&sandbox, &[command, inner]).contains("Example"), "{command} {inner} has no example");
        }
    }
}

#[test]
fn completions_know_the_commands_and_flags() {
    let sandbox = Sandbox::bare();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = sandbox.run(&["completions", shell]).ok().stdout;
        assert!(script.contains("route") && script.contains("no-repair"), "{shell}");
    }
}

#[test]
fn no_color_switches_colour_off() {
    let sandbox = Sandbox::bare();
    let is_coloured = |variables: &[(&str, &str)]| {
        Output::of(sandbox.bare_command().arg("--help").envs(variables.to_vec()), "").ok().stdout.contains('\x1b')
    };
    assert!(is_coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}
