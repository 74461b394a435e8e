//! The `thoughts-client` command.

fn main() -> std::process::ExitCode {
    thoughts_client::run()
}
