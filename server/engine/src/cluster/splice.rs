//! Copies a proxied WebSocket's bytes between the client and the room's owner.

use std::{pin::pin, time::Duration};

use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use thoughts_protocol::disconnect::Disconnect;
use thoughts_transport::{
    admission::ConnectionPermit,
    bridge::{CLOSE_TIMEOUT, configure_socket, to_close_frame},
    http::take_stream,
};
use tokio::{
    io::{self, AsyncReadExt, AsyncWriteExt},
    sync::watch,
    time,
};
use tokio_io_timeout::{TimeoutReader, TimeoutWriter};
use tungstenite::protocol::frame::Frame;

/// The owner pings the client and enforces its limits. So this only has to detect an owner that
/// sends nothing, or a client that reads nothing, for `idle_timeout`.
pub(super) async fn splice_sockets(
    client: OnUpgrade,
    owner: OnUpgrade,
    _permit: ConnectionPermit,
    idle_timeout: Duration,
    mut shutdown: watch::Receiver<bool>,
) -> Option<()> {
    let (mut client, early_bytes) = take_stream(client).await?;
    configure_socket(&client, idle_timeout).ok()?;
    let (from_client, to_client) = client.split();
    let (from_owner, mut to_owner) = io::split(TokioIo::new(owner.await.ok()?));
    let (mut from_owner, mut to_client) =
        (TimeoutReader::new(from_owner), TimeoutWriter::new(to_client));
    from_owner.set_timeout(Some(idle_timeout));
    to_client.set_timeout(Some(idle_timeout));

    let mut from_client = early_bytes.as_slice().chain(from_client);
    let upstream = async {
        tokio::select! {
            _ = io::copy(&mut from_client, &mut to_owner) => drop(to_owner.shutdown().await),
            // Only the owner knows its frame boundaries, so it is made to echo the close frame.
            _ = shutdown.changed() => drop(to_owner.write_all(&encode_client_close()).await),
        }
        // Unread input would turn the close into a reset.
        _ = io::copy(&mut from_client, &mut io::sink()).await;
    };
    let downstream = async {
        let mut to_client = pin!(to_client);
        _ = io::copy(&mut pin!(from_owner), &mut to_client).await;
        _ = to_client.shutdown().await;
    };

    let (mut upstream, mut downstream) = (pin!(upstream), pin!(downstream));
    tokio::select! {
        () = &mut upstream => time::timeout(CLOSE_TIMEOUT, downstream).await.ok(),
        () = &mut downstream => time::timeout(CLOSE_TIMEOUT, upstream).await.ok(),
    }
}

/// Encodes a masked close frame, as a client would send it.
fn encode_client_close() -> Vec<u8> {
    let mut frame = Frame::close(Some(to_close_frame(Disconnect::Stopping)));
    frame.header_mut().mask = Some(rand::random());
    let mut bytes = Vec::new();
    frame.format(&mut bytes).expect("writing to a Vec cannot fail");
    bytes
}
