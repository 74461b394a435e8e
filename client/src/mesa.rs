//! Suppresses spurious error output from Mesa's Vulkan drivers.

use std::{env, os::unix::process::CommandExt, process::Command};

const RUNTIME_DIRECTORY_VARIABLE: &str = "XDG_RUNTIME_DIR";

/// Re-executes the process with `XDG_RUNTIME_DIR` set if it is unset, as in most containers.
///
/// Mesa searches that directory for a Wayland socket. It prints harmless errors if the variable is
/// unset, and none if the directory does not exist. `env::set_var` would require `unsafe`.
pub(crate) fn ensure_runtime_directory() {
    if env::var_os(RUNTIME_DIRECTORY_VARIABLE).is_none()
        && let Ok(program) = env::current_exe()
    {
        // `exec` returns only on failure, in which case the client continues with Mesa's output.
        _ = Command::new(program)
            .args(env::args_os().skip(1))
            .env(RUNTIME_DIRECTORY_VARIABLE, "/nonexistent")
            .exec();
    }
}
