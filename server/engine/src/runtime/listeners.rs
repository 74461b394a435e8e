//! Binds the sockets that a [`Config`] names.

use std::{
    io,
    net::{SocketAddr, TcpListener},
};

use thoughts_transport::{
    http::bind_tcp,
    udp::{UdpServerSocket, bind_udp},
};

use super::ServerError;
use crate::config::Config;

/// The addresses that a server is bound to. Port 0 in its config is resolved here.
#[derive(Clone, Copy, Debug)]
pub struct ServerAddresses {
    /// HTTP and WebSockets.
    pub public: SocketAddr,
    /// UDP clients.
    pub udp: SocketAddr,
    /// The status page and metrics, if they are enabled.
    pub admin: Option<SocketAddr>,
}

pub(super) struct Listeners {
    pub(super) public: TcpListener,
    pub(super) udp: UdpServerSocket,
    pub(super) admin: Option<TcpListener>,
}

impl Listeners {
    pub(super) fn bind(config: &Config) -> Result<Self, ServerError> {
        let bind_admin = |address| bind_socket("--admin-listen", address, bind_tcp);
        Ok(Self {
            public: bind_socket("--listen", config.listen, bind_tcp)?,
            admin: config.admin_listen.map(bind_admin).transpose()?,
            udp: bind_socket("--udp-listen", config.udp_listen.unwrap_or(config.listen), bind_udp)?,
        })
    }

    pub(super) fn get_addresses(&self) -> io::Result<ServerAddresses> {
        Ok(ServerAddresses {
            public: self.public.local_addr()?,
            udp: self.udp.local_addr()?,
            admin: self.admin.as_ref().map(TcpListener::local_addr).transpose()?,
        })
    }
}

fn bind_socket<T>(
    flag: &'static str,
    address: SocketAddr,
    bind: fn(SocketAddr) -> io::Result<T>,
) -> Result<T, ServerError> {
    bind(address).map_err(|source| ServerError::Bind { address, flag, source })
}
