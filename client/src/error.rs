//! Fatal errors. Each displays as one line.

use std::{io, panic, path::PathBuf, process};

use thoughts_engine::ServerError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ClientError {
    #[error(
        "no GPU driver was found; install one for Vulkan, Metal or DirectX 12 \
         (on Debian and Ubuntu: libvulkan1 and mesa-vulkan-drivers)"
    )]
    NoGpuDriver,
    #[error(
        "there is no display to open a window on; set DISPLAY to a running X11 or XWayland \
         server, or use --screenshot or --benchmark"
    )]
    NoDisplay,
    #[error(
        "an X11 library is missing (on Debian and Ubuntu, install libx11-6, libx11-xcb1, \
         libxcursor1, libxi6 and libxkbcommon-x11-0)"
    )]
    NoX11Library,
    #[error("the GPU stopped drawing")]
    Rendering,
    #[error("cannot run a server of your own: {0}")]
    LocalServer(#[from] ServerError),
    #[error("cannot join: {0}")]
    Join(String),
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("cannot print the result: {0}")]
    Print(io::Error),
}

/// Installs a panic hook that reports a missing system dependency as a [`ClientError`], and exits
/// with code 1.
///
/// Bevy and winit panic in these cases instead of returning an error. Other panics go to the
/// previous hook.
pub(crate) fn install_panic_hook() {
    let previous_hook = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if let Some(error) = info.payload_as_str().and_then(classify_panic) {
            eprintln!("error: {error}");
            process::exit(1);
        }
        previous_hook(info);
    }));
}

fn classify_panic(message: &str) -> Option<ClientError> {
    let contains = |pattern| message.contains(pattern);
    if contains("Unable to find a GPU") || contains("Failed to create wgpu surface") {
        Some(ClientError::NoGpuDriver)
    } else if contains("LibraryOpenError") || contains("libxkbcommon") {
        Some(ClientError::NoX11Library)
    } else if contains("Failed to build event loop") {
        Some(ClientError::NoDisplay)
    } else {
        None
    }
}
