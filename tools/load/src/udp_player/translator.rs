//! Translates a snapshot's records into the events that a JSON client would receive.

use std::collections::HashMap;

use thoughts_common::{replica::Replica, thoughts::replica::ThoughtsPlayer};
use thoughts_protocol::udp::snapshot::{Record, Snapshot};

use crate::protocol::ProtocolEvent;

#[derive(Default)]
pub(super) struct RecordTranslator {
    slots: Vec<TranslatedSlot>,
    /// The slot of each player's latest full record, by id. An older slot may briefly hold it too.
    slot_indices: HashMap<String, usize>,
}

#[derive(Clone, Default)]
struct TranslatedSlot {
    /// The sequence number of the latest snapshot with a record for this slot.
    sequence: u64,
    /// The player's id as text, and its state.
    player: Option<(String, ThoughtsPlayer)>,
}

impl RecordTranslator {
    pub(super) fn apply(
        &mut self,
        snapshot: &Snapshot<ThoughtsPlayer>,
        mut on_event: impl FnMut(ProtocolEvent),
    ) {
        for &(index, record) in &snapshot.records {
            if self.slots.len() <= index {
                self.slots.resize(index + 1, TranslatedSlot::default());
            }
            let slot = &mut self.slots[index];
            if slot.sequence > snapshot.header.sequence {
                continue;
            }
            slot.sequence = snapshot.header.sequence;
            if let Record::Motion(motion) = record {
                if let Some((id, player)) = &mut slot.player {
                    player.set_motion(motion);
                    on_event(ProtocolEvent::Moved(id, player.position().as_dvec2()));
                }
                continue;
            }
            let previous_player = slot.player.take();
            if let Some((id, _)) = previous_player
                && self.slot_indices.get(&id) == Some(&index)
            {
                self.slot_indices.remove(&id);
                on_event(ProtocolEvent::Left(&id));
            }
            if let Record::Full(player) = record {
                let id = player.id().to_string();
                on_event(ProtocolEvent::Entered(&id, player.position().as_dvec2()));
                self.slot_indices.insert(id.clone(), index);
                slot.player = Some((id, player));
            }
        }
    }
}
