//! Loopback addresses and TCP connections.

use std::{
    io,
    net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream, UdpSocket},
};

use crate::wait::{WAIT_TIMEOUT, wait_until_ok};

/// Finds an address that is free for TCP and UDP, for a program that must know its own in advance.
///
/// On Linux the host is a random address in 127.0.0.0/8, so that no concurrent test is assigned the
/// same address before the program binds it.
pub fn find_free_address() -> SocketAddr {
    let [a, b, c]: [u8; 3] = rand::random();
    let host = if cfg!(target_os = "linux") {
        Ipv4Addr::new(127, a.clamp(1, 254), b, c | 1)
    } else {
        Ipv4Addr::LOCALHOST
    };
    wait_until_ok(&format!("a port on {host} is free for TCP and UDP"), || {
        let address = TcpListener::bind((host, 0))?.local_addr()?;
        UdpSocket::bind(address)?;
        io::Result::Ok(address)
    })
}

/// Opens a TCP connection with `TCP_NODELAY` and a read timeout of [`WAIT_TIMEOUT`].
#[track_caller]
pub fn connect_tcp(address: SocketAddr) -> TcpStream {
    let stream = match TcpStream::connect(address) {
        Ok(stream) => stream,
        Err(error) => panic!("cannot connect to {address}: {error}"),
    };
    stream.set_read_timeout(Some(WAIT_TIMEOUT)).expect("the timeout should be nonzero");
    stream.set_nodelay(true).expect("a TCP socket should accept TCP_NODELAY");
    stream
}
