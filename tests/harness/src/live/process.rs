//! The server binary as a child process.

use std::{
    fs,
    io::{BufRead, BufReader},
    net::{SocketAddr, TcpStream},
    process::{Child, Command, ExitStatus, Stdio},
    sync::{Arc, Mutex},
    thread::{self, JoinHandle},
};

use super::tcp::find_free_address;
use crate::wait::{wait_until, wait_until_ok};

/// A running server binary. Dropping it kills the process, and prints its log if the test failed.
pub struct ServerProcess {
    /// The address of the HTTP and WebSocket listener.
    pub address: SocketAddr,
    child: Child,
    log: Arc<Mutex<String>>,
    log_reader: Option<JoinHandle<()>>,
}

impl ServerProcess {
    /// Spawns `command`, on a free port unless it has `--listen`, and waits until it is listening.
    #[track_caller]
    pub fn start(command: &mut Command) -> Self {
        command.env("THOUGHTS_LISTEN", "127.0.0.1:0").stderr(Stdio::piped());
        let mut child = command.spawn().expect("the server binary should be built");
        let lines = BufReader::new(child.stderr.take().expect("stderr should be piped")).lines();
        let log = Arc::<Mutex<String>>::default();
        let shared_log = log.clone();
        let log_reader = thread::spawn(move || {
            for line in lines.map_while(Result::ok) {
                *shared_log.lock().expect("the log mutex should not be poisoned") += &(line + "\n");
            }
        });
        // Constructed before the wait, so that a timeout drops it and kills the child.
        let mut process =
            Self { address: ([0; 4], 0).into(), child, log, log_reader: Some(log_reader) };
        process.address = process.wait_for_logged_address("open http://");
        process
    }

    /// Spawns `command` on a free address with the given `stderr`, and waits until it is listening.
    /// Its [`Self::log`] stays empty.
    #[track_caller]
    pub fn start_with_stderr(command: &mut Command, stderr: impl Into<Stdio>) -> Self {
        let process = Self::spawn_with_stderr(command, stderr);
        wait_until_ok("the server accepts a connection", || TcpStream::connect(process.address));
        process
    }

    /// Like [`Self::start_with_stderr`], but does not wait.
    #[track_caller]
    pub fn spawn_with_stderr(command: &mut Command, stderr: impl Into<Stdio>) -> Self {
        let address = find_free_address();
        command.env("THOUGHTS_LISTEN", address.to_string()).stderr(stderr);
        let child = command.spawn().expect("the server binary should be built");
        Self { address, child, log: Arc::default(), log_reader: None }
    }

    /// The address of the admin listener. The command must have `--admin-listen`.
    #[track_caller]
    pub fn admin_address(&self) -> SocketAddr {
        self.wait_for_logged_address("status page at http://")
    }

    /// Everything that has been read from its stderr so far.
    pub fn log(&self) -> String {
        self.log.lock().expect("the log mutex should not be poisoned").clone()
    }

    /// Waits until the log contains `text`, and returns the log.
    #[track_caller]
    pub fn wait_for_log(&self, text: &str) -> String {
        wait_until(&format!("the log contains {text:?}"), || self.log(), |log| log.contains(text))
    }

    /// Sends a signal, such as `"TERM"`. It returns before the process has acted on the signal.
    #[track_caller]
    pub fn send_signal(&self, name: &str) {
        let script = format!("kill -{name} {}", self.child.id());
        let status = Command::new("sh").args(["-c", &script]).status();
        assert!(status.as_ref().is_ok_and(ExitStatus::success), "{script} failed: {status:?}");
    }

    /// Sends SIGSTOP and, on Linux, waits until every thread has stopped.
    ///
    /// The kernel stops a process only when it next schedules the thread that received the signal.
    /// On a busy machine, the other threads can complete a whole handshake before that.
    #[track_caller]
    pub fn suspend(&self) {
        self.send_signal("STOP");
        if cfg!(target_os = "linux") {
            wait_until(
                "every thread is in state T (stopped)",
                || self.read_thread_states(),
                |states| states.iter().all(|&state| state == 'T'),
            );
        }
    }

    /// Sends SIGCONT, to undo [`Self::suspend`].
    #[track_caller]
    pub fn resume(&self) {
        self.send_signal("CONT");
    }

    /// Waits until the process has exited and [`Self::log`] is complete.
    #[track_caller]
    pub fn wait_for_exit(&mut self) -> ExitStatus {
        wait_until_ok("the server exits", || {
            match self.child.try_wait().expect("the process should be our child") {
                Some(status) if self.log_reader.as_ref().is_none_or(JoinHandle::is_finished) => {
                    Ok(status)
                }
                Some(_) => Err("its stderr is still open"),
                None => Err("it is running"),
            }
        })
    }

    #[track_caller]
    fn wait_for_logged_address(&self, prefix: &str) -> SocketAddr {
        wait_until_ok(&format!("the log has an address after {prefix:?}"), || {
            let log = self.log();
            parse_address_after(&log, prefix).ok_or(log)
        })
    }

    /// The state letter of each thread, as in `proc_pid_stat(5)`.
    fn read_thread_states(&self) -> Vec<char> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.child.id()));
        threads
            .expect("procfs should list the child's threads")
            .filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("stat")).ok())
            .filter_map(|stat| stat.rsplit_once(") ")?.1.chars().next())
            .collect()
    }
}

impl Drop for ServerProcess {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
        if thread::panicking() {
            eprintln!("log of the server at {}:\n{}", self.address, self.log());
        }
    }
}

fn parse_address_after(log: &str, prefix: &str) -> Option<SocketAddr> {
    let (_, rest) = log.split_once(prefix)?;
    let (address, _) = rest.split_once('/')?;
    address.parse().ok()
}
