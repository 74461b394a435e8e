//! A real `redis-server` as a child process.

use std::{
    env, fs,
    net::{SocketAddr, TcpStream},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use super::tcp::find_free_address;
use crate::wait::wait_until_ok;

/// A Redis server with persistence disabled. Dropping it kills the process.
pub struct RedisProcess {
    address: SocketAddr,
    child: Option<Child>,
    /// Holds the certificates and keys, if it serves TLS.
    tls_directory: Option<PathBuf>,
}

impl RedisProcess {
    /// The password that it requires.
    pub const PASSWORD: &str = "correct-horse";

    /// Chooses an address, but does not start the process.
    pub fn stopped() -> Self {
        Self { address: find_free_address(), child: None, tls_directory: None }
    }

    /// Like [`Self::stopped`], for a server that accepts only TLS. Needs the `openssl` command.
    #[track_caller]
    pub fn stopped_with_tls() -> Self {
        let address = find_free_address();
        let directory = env::temp_dir().join(format!("thoughts-redis-{:x}", rand::random::<u64>()));
        fs::create_dir(&directory).expect("the temporary directory should be writable");
        let redis = Self { address, child: None, tls_directory: Some(directory.clone()) };
        create_certificate(&directory, "ca", "");
        let extensions =
            format!("-addext subjectAltName=IP:{} -addext basicConstraints=CA:FALSE", address.ip());
        create_certificate(&directory, "redis", &format!("-CA ca.pem -CAkey ca.key {extensions}"));
        redis
    }

    /// The PEM file of the CA that signed its certificate, for `SSL_CERT_FILE`.
    #[track_caller]
    pub fn ca_file(&self) -> PathBuf {
        self.tls_directory.as_ref().expect("this Redis should serve TLS").join("ca.pem")
    }

    /// Its URL, including the password.
    pub fn url(&self) -> String {
        let scheme = if self.tls_directory.is_some() { "rediss" } else { "redis" };
        format!("{scheme}://:{}@{}", Self::PASSWORD, self.address)
    }

    /// Starts the process with an empty database, and waits until it is listening.
    #[track_caller]
    pub fn start(&mut self) {
        self.start_with_arguments(&[]);
    }

    /// Like [`Self::start`], with more `arguments` for `redis-server`.
    #[track_caller]
    pub fn start_with_arguments(&mut self, arguments: &[&str]) {
        let mut command = Command::new("redis-server");
        let port = self.address.port().to_string();
        match &self.tls_directory {
            Some(directory) => command
                .current_dir(directory)
                .args(["--port", "0", "--tls-port", &port, "--tls-auth-clients", "no"])
                .args(["--tls-cert-file", "redis.pem", "--tls-key-file", "redis.key"]),
            None => command.args(["--port", &port]),
        };
        let child = command
            .args(["--bind", &self.address.ip().to_string()])
            .args(["--save", ""])
            .args(["--requirepass", Self::PASSWORD])
            .args(arguments)
            .stdout(Stdio::null())
            .spawn();
        self.child = Some(child.expect("redis-server should be installed"));
        wait_until_ok("Redis accepts a connection", || TcpStream::connect(self.address));
    }

    /// Kills the process, and waits until it has exited.
    pub fn kill(&mut self) {
        if let Some(mut child) = self.child.take() {
            _ = child.kill();
            _ = child.wait();
        }
    }
}

impl Drop for RedisProcess {
    fn drop(&mut self) {
        self.kill();
        if let Some(directory) = &self.tls_directory {
            _ = fs::remove_dir_all(directory);
        }
    }
}

/// Writes `NAME.pem` and `NAME.key` to `directory`. `options` is for `openssl req`.
#[track_caller]
fn create_certificate(directory: &Path, name: &str, options: &str) {
    let arguments = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
         -subj /CN={name} -out {name}.pem -keyout {name}.key {options}"
    );
    let output =
        Command::new("openssl").current_dir(directory).args(arguments.split_whitespace()).output();
    let is_success = output.as_ref().is_ok_and(|output| output.status.success());
    assert!(is_success, "expected openssl {arguments} to succeed, observed {output:?}");
}
