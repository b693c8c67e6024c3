//! The `elsewise` program.

fn main() -> std::process::ExitCode {
    elsewise_cli::run(std::env::args_os()).into()
}
