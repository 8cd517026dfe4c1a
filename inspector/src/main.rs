//! The `slotworld` command.

#![forbid(unsafe_code)]

fn main() -> std::process::ExitCode {
    slotworld_inspector::run_command_line()
}
