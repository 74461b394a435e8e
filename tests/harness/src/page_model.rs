//! A model of how a deployed Thoughts or ships page applies the server's messages.

use std::collections::BTreeMap;

use serde_json::Value;

/// A page's state. It panics on any message sequence that would corrupt a real page's state:
/// a duplicate join, the local player as a remote one, or an update or leave for an unknown id.
#[derive(Clone, Debug, Default)]
pub struct PageModel {
    /// The local player's id, from `welcome` or `identity`.
    pub id: Option<String>,
    /// The resume secret.
    pub secret: Option<String>,
    /// Remote entities by id, with the current fields of their `player_join` or `createPlayer`.
    #[doc(alias = "remote_players")]
    pub others: BTreeMap<String, Value>,
    /// The local ship, with the current fields of its `createPlayer`. Null in Thoughts.
    pub local_ship: Value,
    /// The room's player count, while the server reports that it exceeds the view.
    pub population: Option<u64>,
}

impl PageModel {
    /// Applies one message from the server.
    pub fn apply_message(&mut self, message: &Value) {
        let id = message["playerId"].as_str().or(message["id"].as_str()).unwrap_or_default();
        if let Some(secret) = message["secret"].as_str() {
            self.secret = Some(secret.into());
        }
        match message["type"].as_str().or(message["event"].as_str()).unwrap_or_default() {
            "welcome" => {
                assert_eq!(self.id, None, "received a second welcome: {message}");
                self.id = Some(id.into());
            }
            "game_state" => {
                for player in message["players"].as_array().expect("players should be an array") {
                    self.add_thoughts_player(player);
                }
            }
            "player_join" => self.add_thoughts_player(message),
            "position_update" => self.get_remote_mut(id)["position"] = message["position"].clone(),
            "shape_update" => self.get_remote_mut(id)["shape"] = message["shape"].clone(),
            "player_leave" | "destroyPlayer" => {
                let removed = self.others.remove(id);
                assert!(removed.is_some(), "received a leave for unknown id {id}: {message}");
            }
            "createPlayer" => self.add_remote(id, message),
            "identity" => {
                let ship = self.others.remove(id);
                self.local_ship =
                    ship.unwrap_or_else(|| panic!("received identity before createPlayer of {id}"));
                self.id = Some(id.into());
            }
            "update" | "status" => {
                let is_local = self.id.as_deref() == Some(id);
                let entity = if is_local { &mut self.local_ship } else { self.get_remote_mut(id) };
                for (name, value) in message.as_object().into_iter().flatten() {
                    entity[name] = value.clone();
                }
            }
            "population" => self.population = message["count"].as_u64(),
            _ => {}
        }
    }

    /// The position of the remote entity `id`: `[x, z]` in Thoughts, `[x, y]` in the other games.
    #[track_caller]
    pub fn position_of(&self, id: &str) -> [f64; 2] {
        let Some(entity) = self.others.get(id) else {
            panic!("expected the page to have entity {id}, observed {:?}", self.others.keys());
        };
        let is_thoughts = self.local_ship.is_null();
        let (field, axes) = if is_thoughts { ("position", [0, 2]) } else { ("pos", [0, 1]) };
        axes.map(|axis| {
            let coordinate = entity[field][axis].as_f64();
            coordinate.unwrap_or_else(|| panic!("expected a number at {field}[{axis}] of {entity}"))
        })
    }

    fn add_thoughts_player(&mut self, player: &Value) {
        assert!(self.id.is_some(), "received a player before welcome: {player}");
        let id = player["playerId"].as_str().unwrap_or_else(|| panic!("no playerId in {player}"));
        self.add_remote(id, player);
    }

    fn add_remote(&mut self, id: &str, entity: &Value) {
        assert_ne!(self.id.as_deref(), Some(id), "received the local player as a remote one");
        let previous = self.others.insert(id.into(), entity.clone());
        assert_eq!(previous, None, "received a second join for {id}: {entity}");
    }

    fn get_remote_mut(&mut self, id: &str) -> &mut Value {
        self.others.get_mut(id).unwrap_or_else(|| panic!("received an update for unknown id {id}"))
    }
}
