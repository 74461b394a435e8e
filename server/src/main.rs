//! The `thoughts-server` command.

fn main() -> std::process::ExitCode {
    thoughts_server::cli::run(thoughts_server::new_app)
}
