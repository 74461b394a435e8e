//! Sends the cluster's heartbeats, and verifies this member's `--advertise` URL.

use thoughts_protocol::disconnect::Disconnect;
use tokio::time;

use super::HttpState;
use crate::{
    cluster::{Cluster, HEARTBEAT_INTERVAL},
    control::ControlRequest,
};

/// Runs `serve`, and sends heartbeats meanwhile if the server is in a cluster. `serve` never waits
/// for Redis, not even at start-up.
pub(super) async fn run_with_heartbeats<T>(state: &HttpState, serve: impl Future<Output = T>) -> T {
    let Some(cluster) = &state.cluster else { return serve.await };
    let send_heartbeats = async {
        loop {
            send_heartbeat(state, cluster).await;
            time::sleep(HEARTBEAT_INTERVAL).await;
        }
    };
    let verify_advertised_url = async {
        cluster.verify_advertised_url().await;
        std::future::pending().await
    };
    tokio::select! {
        result = serve => result,
        never = send_heartbeats => never,
        never = verify_advertised_url => never,
    }
}

async fn send_heartbeat(state: &HttpState, cluster: &Cluster) {
    // A hung server lets its leases expire.
    if state.load.is_hung() {
        return;
    }
    let connections_by_room = state.admission.count_by_room();
    for room in cluster.send_heartbeat(connections_by_room, state.load.get_level()).await {
        state.send_control(ControlRequest::CloseRoom(room, Disconnect::RoomMoved)).await;
    }
}
