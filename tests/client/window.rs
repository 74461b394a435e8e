//! The binary in a window under Xvfb, and its errors for missing system dependencies.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use bevy::math::DVec2;
use thoughts_harness::wait_until_ok;

use crate::process::{
    assert_fails_with, create_client_command, create_output_directory,
    start_server_with_long_timeout,
};

/// A child process that is killed when dropped.
struct ChildGuard(Child);

impl Drop for ChildGuard {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// An Xvfb server that is private to one test.
struct VirtualDisplay {
    name: String,
    _xvfb: ChildGuard,
}

impl VirtualDisplay {
    fn start() -> Self {
        let mut xvfb = Command::new("Xvfb");
        // With `-displayfd`, Xvfb selects a free display number and prints it when ready.
        xvfb.args([
            "-displayfd",
            "1",
            "-screen",
            "0",
            "640x480x24",
            "-nolisten",
            "tcp",
            "-noreset",
        ]);
        xvfb.stdout(Stdio::piped()).stderr(Stdio::null());
        let mut xvfb = ChildGuard(xvfb.spawn().expect("Xvfb is installed"));
        let display_number = BufReader::new(xvfb.0.stdout.take().unwrap()).lines().next();
        Self { name: format!(":{}", display_number.expect("Xvfb starts").unwrap()), _xvfb: xvfb }
    }

    fn create_command(&self, flags: &[&str]) -> Command {
        let mut command = create_client_command(flags);
        command.env("DISPLAY", &self.name);
        command
    }

    fn run_xdotool(&self, arguments: &str) -> Option<()> {
        let mut xdotool = Command::new("xdotool");
        xdotool.args(arguments.split(' ')).env("DISPLAY", &self.name);
        xdotool.output().expect("xdotool is installed").status.success().then_some(())
    }
}

#[test]
fn key_presses_in_window_replicate_to_spectator() {
    let (server, display) = (start_server_with_long_timeout(), VirtualDisplay::start());
    let mut spectator = server.watch();
    let mut command = display.create_command(&[&server.address.to_string(), "--size", "160x120"]);
    let _client = ChildGuard(command.spawn().unwrap());
    let joined = spectator.read_message_of("player_join");
    let id = joined["playerId"].as_str().unwrap();
    let start = DVec2::from(spectator.page.position_of(id));
    wait_until_ok("the window is visible and focused", || {
        display
            .run_xdotool("search --onlyvisible --name Thoughts windowfocus --sync")
            .ok_or("the condition is false")
    });

    // The camera initially faces the center of the floor, so W does not move into the boundary.
    display.run_xdotool("keydown w").unwrap();
    spectator.read_until("the player has moved from its start position", |page| {
        DVec2::from(page.position_of(id)).distance(start) > 2.0
    });
    display.run_xdotool("keyup w key space").unwrap();

    let next_shape = (joined["shape"].as_u64().unwrap() + 1) % 3;
    assert_eq!(spectator.read_message_of("shape_update")["shape"], next_shape);
}

#[test]
fn missing_gpu_driver_is_reported_windowed_and_headless() {
    let (display, missing_manifest) =
        (VirtualDisplay::start(), create_output_directory("no-driver").join("driver.json"));
    for mut command in [display.create_command(&[]), create_client_command(&["--benchmark"])] {
        command
            .env("VK_DRIVER_FILES", &missing_manifest)
            .env("VK_ICD_FILENAMES", &missing_manifest);
        assert_fails_with(&mut command, "GPU driver");
    }
}

#[test]
fn missing_display_is_reported() {
    assert_fails_with(&mut create_client_command(&[]), "no display");
}

#[test]
fn missing_x11_library_is_reported() {
    let display = VirtualDisplay::start();
    for (library, version) in [("libXcursor", 1), ("libxkbcommon-x11", 0)] {
        // An empty file makes the dynamic loader fail, as a missing library does.
        let library_directory = create_output_directory(library);
        for name in [format!("{library}.so"), format!("{library}.so.{version}")] {
            fs::write(library_directory.join(name), "").unwrap();
        }
        assert_fails_with(
            display.create_command(&[]).env("LD_LIBRARY_PATH", library_directory),
            "X11 library",
        );
    }
}
