//! Binds the TCP listener.

use std::{
    io,
    net::{SocketAddr, TcpListener},
};

use socket2::{Domain, Socket, Type};

/// The listen backlog. It must hold all the clients that reconnect at once after a restart.
const ACCEPT_BACKLOG: i32 = 4096;

/// Binds a non-blocking listener to `address`. `[::]` accepts both IPv4 and IPv6.
pub fn bind_tcp(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    // Lets a restarted server rebind at once. On Windows it would let two servers share a port.
    socket.set_reuse_address(cfg!(unix))?;
    if address.is_ipv6() {
        // The default depends on the system: `net.ipv6.bindv6only` on Linux, and true on Windows.
        socket.set_only_v6(false)?;
    }
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(ACCEPT_BACKLOG)?;
    Ok(socket.into())
}
