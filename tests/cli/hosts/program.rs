//! The program that a host starts: wherever it lies, through whichever shell, and after its cache is gone.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use super::{Home, TIDE, assert_has, assert_lacks, injected};
use crate::sandbox::{BINARY, Output, isolate};

/// Each of these means something to some shell.
const AWKWARD: &str = "Program Files (x86)/O'Hara’s $HOME `1` & co; 한글,%OS%";

impl Home {
    fn place_program(&self, folder: &str) -> PathBuf {
        let program = self.path(format!("{folder}/skillroute{EXE_SUFFIX}"));
        fs::create_dir_all(program.parent().unwrap()).unwrap();
        // On Unix another test's child could hold a fresh copy open for writing, which keeps it from being run. On
        // Windows a link cannot be removed while another test runs the program.
        if cfg!(windows) || fs::hard_link(BINARY, &program).is_err() {
            fs::copy(BINARY, &program).unwrap();
        }
        program
    }

    fn start(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        isolate(&mut command, &self.path("home")).current_dir(self.path(""));
        // As hosts start their hooks: with a console, but no window.
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(&mut command, 0x0800_0000);
        command
    }

    fn install_with(&self, program: &Path, index: &str) -> String {
        Output::of(self.start(program).args(["install", self.host, "--yes", "--index", index]), "").ok().stdout
    }

    fn hook_line(&self) -> String {
        let file = if self.host == "codex" { self.own("hooks.json") } else { self.settings_file() };
        let event = if self.host == "gemini" { "BeforeAgent" } else { "UserPromptSubmit" };
        self.json_file(&file)["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap().to_owned()
    }

    /// Runs a line in each shell that this host may use on this system.
    fn in_shells(&self, line: &str, input: &str) -> Vec<Output> {
        let posix = |shell: &str| Output::of(self.start(shell).args(["-c", line]), input);
        if cfg!(unix) {
            return vec![posix(if self.host == "gemini" { "/bin/bash" } else { "/bin/sh" })];
        }
        let ending = if self.host == "gemini" { "; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }" } else { "" };
        let arguments = ["-NoProfile", "-NonInteractive", "-Command", &format!("{line}{ending}")];
        let bash = std::env::var("CLAUDE_CODE_GIT_BASH_PATH").ok().filter(|_| self.host == "claude-code");
        [Output::of(self.start("pwsh.exe").args(arguments), input)]
            .into_iter()
            .chain(bash.map(|it| posix(&it)))
            .collect()
    }

    #[track_caller]
    fn assert_hints(&self, prompt: &str) {
        for output in self.in_shells(&self.hook_line(), &self.prompt_event(prompt).to_string()) {
            assert_has(&injected(&output.ok().json()), &["tide-report", "조석표"]);
        }
    }
}

fn in_korean(host: &'static str) -> Home {
    let home = Home::new(host);
    home.add("tide-report", "Write the harbour tide report. 항구 조석표 작성");
    home
}

#[test]
fn the_hook_and_the_agents_command_run_in_each_shell_from_any_folder() {
    for home in ["claude-code", "codex", "gemini"].map(in_korean) {
        let program = home.place_program(AWKWARD);
        assert_has(&home.install_with(&program, &format!("{AWKWARD}/index")), &["passed a trial run"]);
        home.assert_hints("항구 조석표 작성해줘");
        let command = home.json_file(&home.own("skillroute/wiring.json"))["skills_command"].clone();
        for output in home.in_shells(&format!("{} load kiln", command.as_str().unwrap()), "") {
            assert_has(&output.ok().stdout, &["Steps go here"]);
        }
    }
}

#[test]
fn a_program_that_is_gone_does_not_block_geminis_prompts() {
    let home = Home::new("gemini");
    let program = home.place_program("bin");
    home.install_with(&program, "index");
    fs::remove_file(program).unwrap();
    for output in home.in_shells(&home.hook_line(), "{}") {
        assert!(matches!(output.code, Some(0 | 1)) && output.stdout.is_empty(), "{output:?}");
    }
}

#[cfg(windows)]
#[test]
fn the_trial_goes_through_the_hosts_shell() {
    let home = Home::farm("claude-code");
    let broken = home.write("git/bin/bash.exe", "no program");
    let mut install = home.command(&["install", home.host, "--yes"]);
    Output::of(install.env("CLAUDE_CODE_GIT_BASH_PATH", broken), "").fails(2, &["trial run", "bash.exe"]);
    assert_lacks(&home.read(home.settings_file()), &["name-only"]);
}

#[test]
fn a_program_on_the_path_is_typed_by_its_name() {
    let home = Home::new("pi");
    let program = home.place_program("bin");
    let mut install = home.start(&program);
    install.env(if cfg!(windows) { "Path" } else { "PATH" }, home.path("bin"));
    Output::of(install.args(["install", "pi", "--yes", "--index", "index"]), "").ok();
    assert_eq!(home.json_file(&home.own("skillroute/wiring.json"))["skills_command"], json!("skillroute skills pi"));
}

#[test]
fn the_hook_outlives_the_cache_of_npx_or_uvx() {
    for folder in ["_npx/1f/node_modules/any/bin", "archive-v0/1f/bin"] {
        let home = in_korean("claude-code");
        if folder.starts_with("archive") {
            home.write("cache/CACHEDIR.TAG", "");
            home.write("cache/archive-v0/1f/pyvenv.cfg", "");
        }
        let (program, before) = (home.place_program(&format!("cache/{folder}")), home.snapshot());
        let copy = home.path(home.own(&format!("skillroute/bin/skillroute{EXE_SUFFIX}")));
        assert_has(&home.install_with(&program, "index"), &[copy.to_str().unwrap(), "After an upgrade"]);
        let (said, typed) = (home.install_with(&program, "index"), copy.to_str().unwrap().replace('\\', "/"));
        assert_has(&said, &["no file needs a change", &format!("`{typed} uninstall claude-code`")]);
        fs::write(&copy, "an earlier version").unwrap();
        assert_has(&home.install_with(&program, "index"), &[&format!("renew  {}", copy.display())]);

        fs::remove_dir_all(home.path("cache")).unwrap();
        home.assert_hints(TIDE);
        assert_has(&home.install_with(&copy, "index"), &["no file needs a change"]);
        if folder.starts_with("archive") {
            assert_lacks(&home.install(&[]), &["After an upgrade"]);
            assert!(!copy.exists());
            home.uninstall();
        } else {
            let said = Output::of(home.start(&copy).args(["uninstall", home.host]), "").ok().stdout;
            assert_has(&said, &[&format!("remove {}", copy.display())]);
        }
        assert_eq!(home.snapshot(), before);
    }
}

#[test]
fn an_environment_that_lasts_is_not_copied_from() {
    let home = Home::new("pi");
    home.write("tools/skillroute/pyvenv.cfg", "");
    home.write("tools/skillroute/CACHEDIR.TAG", "");
    home.install_with(&home.place_program("tools/skillroute/bin"), "index");
    assert!(!home.path(home.own("skillroute/bin")).exists());
}

#[test]
fn an_unknown_id_leads_the_agent_to_a_command_that_it_may_run() {
    let listing = format!("`{} skills claude-code list`", super::typed_program());
    Home::live("claude-code").skills(&["load", "zzzzqq"]).fails(1, &[&listing]);
}
