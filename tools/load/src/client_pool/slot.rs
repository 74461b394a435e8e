//! The connection state of each player, and counts of joins and disconnects.

use std::collections::BTreeMap;

use crate::{failure::ClientFailure, json_player::JsonPlayer, udp_player::UdpPlayer};

/// The state at one player index. Under churn, successive clients reuse it.
#[derive(Default)]
pub(super) struct ClientSlot {
    /// `None` once the connection has ended.
    pub(super) client: Option<SimulatedClient>,
    pub(super) is_playing: bool,
    pub(super) is_replacement: bool,
}

pub(super) enum SimulatedClient {
    Json(Box<JsonPlayer>),
    Udp(Box<UdpPlayer>),
}

/// Counts of joins and disconnects over the whole run.
#[derive(Default)]
pub(crate) struct JoinStats {
    /// Clients that are connecting now.
    pub(super) pending: usize,
    /// Initial clients that joined, including those that disconnected later.
    pub(crate) joined: usize,
    /// Clients that lost their connection after joining, and how many of them used UDP.
    pub(crate) dropped: usize,
    pub(crate) udp_dropped: usize,
    /// Clients that churn disconnected, and how many of their replacements failed to join.
    pub(crate) churned: usize,
    pub(crate) not_replaced: usize,
    /// The number of failed connections, by error message.
    pub(crate) disconnect_reasons: BTreeMap<String, usize>,
}

impl JoinStats {
    /// Marks `slot` as playing and counts the join, if its client has just joined.
    pub(super) fn detect_join(&mut self, slot: &mut ClientSlot) {
        let has_joined = slot.client.as_ref().is_some_and(|client| match client {
            SimulatedClient::Json(player) => player.has_joined(),
            SimulatedClient::Udp(player) => player.has_joined(),
        });
        if has_joined && !slot.is_playing {
            slot.is_playing = true;
            self.pending -= 1;
            self.joined += usize::from(!slot.is_replacement);
        }
    }

    pub(super) fn record_disconnect(&mut self, slot: &ClientSlot, failure: &ClientFailure) {
        if slot.is_playing {
            self.dropped += 1;
            self.udp_dropped += usize::from(matches!(slot.client, Some(SimulatedClient::Udp(_))));
        } else {
            self.pending -= 1;
            self.not_replaced += usize::from(slot.is_replacement);
        }
        *self.disconnect_reasons.entry(failure.to_string()).or_default() += 1;
    }
}
