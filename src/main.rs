//! The `skillroute` command.

fn main() -> std::process::ExitCode {
    skillroute::run_command_line()
}
