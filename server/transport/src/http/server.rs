//! Accepts TCP connections and serves HTTP/1 on them, within the limits.

use std::{
    io,
    net::{IpAddr, TcpListener},
    pin::pin,
    time::Duration,
};

use axum::{Router, extract::Request};
use hyper::{
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use socket2::SockRef;
use tokio::{net::TcpStream, time};
use tracing::warn;

use crate::admission::Admission;

/// The delay after a failed `accept`. With no file descriptors left, retrying at once would spin.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(100);

/// The maximum lifetime of a connection that is not upgraded. A graceful shutdown starts at half.
const CONNECTION_LIFETIME: Duration = Duration::from_secs(60);

/// The size of a socket's receive buffer, and the limit on its unsent bytes until it is upgraded.
const KERNEL_BUFFER_BYTES: u32 = 32 << 10;

/// A request extension: the remote address of the TCP connection, which may be a proxy's.
#[derive(Clone, Copy, Debug)]
pub struct PeerAddress(pub IpAddr);

/// Serves `router` on `listener` until the future is dropped.
pub async fn serve_http(
    listener: TcpListener,
    router: Router,
    admission: &Admission,
) -> io::Result<()> {
    limit_kernel_buffers(&listener)?;
    let listener = tokio::net::TcpListener::from_std(listener)?;
    loop {
        match listener.accept().await {
            Ok((stream, peer)) => {
                let peer = PeerAddress(peer.ip().to_canonical());
                tokio::spawn(serve_connection(stream, peer, router.clone(), admission.clone()));
            }
            Err(error) => {
                warn!(%error, "cannot accept a connection");
                time::sleep(ACCEPT_RETRY_DELAY).await;
            }
        }
    }
}

/// Accepted sockets inherit these limits. Without them, the kernel would buffer megabytes for each
/// client that pipelines requests and reads no responses.
fn limit_kernel_buffers(listener: &TcpListener) -> io::Result<()> {
    let options = SockRef::from(listener);
    #[cfg(target_os = "linux")]
    options.set_tcp_notsent_lowat(KERNEL_BUFFER_BYTES)?;
    options.set_recv_buffer_size(KERNEL_BUFFER_BYTES as usize)
}

async fn serve_connection(
    stream: TcpStream,
    peer: PeerAddress,
    router: Router,
    admission: Admission,
) {
    // Without this limit, one address could exhaust the file descriptors with unfinished requests.
    let Some(permit) = admission.acquire_http(peer.0) else {
        return admission.rejections().increment("too_many_requests");
    };

    let router = TowerToHyperService::new(router);
    let service = service_fn(|mut request: Request<_>| {
        request.extensions_mut().insert(peer);
        router.call(request)
    });
    let limits = admission.policy().limits;
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(limits.request_head_time)
        .max_buf_size(limits.request_head_bytes)
        .max_header_size(limits.request_head_bytes)
        .serve_connection(TokioIo::new(stream), service)
        .with_upgrades();
    // The result is ignored, because hyper has already sent the client any error response.
    let mut connection = pin!(connection);
    let serve = async {
        if time::timeout(CONNECTION_LIFETIME / 2, &mut connection).await.is_err() {
            connection.as_mut().graceful_shutdown();
            _ = time::timeout(CONNECTION_LIFETIME / 2, connection).await;
        }
    };
    tokio::select! {
        () = serve => {}
        () = permit.wait_for_revocation() => {}
    }
}
