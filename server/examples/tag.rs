//! A server with a new rule for Thoughts and a whole new game: `cargo run --example tag`.
//!
//! In tag, a client at `/tag/ws` sends `{"run":[x,y]}`. The player who is "it" tags another by touch.

use std::process::ExitCode;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_math::Rect;
use serde::Deserialize;
use serde_json::json;
use thoughts_common::{
    input::Input,
    json::{BadInput, Field, read_field, read_object},
    player::{Player, PlayerId, Position},
    replica::NoBulletin,
    thoughts::Shape,
};
use thoughts_server::{
    ServerSystems,
    config::Config,
    dice::Dice,
    game::{Asked, Body, Fact, Game, GamePlugin},
    games::thoughts,
    rooms::Members,
    send::Frames,
    simulate::ServerTick,
};

/// A player's speed at full input, in world units per tick.
const SPEED: f32 = 0.25;

/// The radius of the playing field, in world units.
const FIELD_RADIUS: f32 = 15.0;

/// The distance within which a player is tagged, in world units.
const TAG_DISTANCE: f32 = 1.0;

/// The interval between transfers of "it", in ticks. It gives the previous chaser time to escape.
const TRANSFER_INTERVAL: u64 = 30;

fn main() -> ExitCode {
    thoughts_server::cli::run(new_app)
}

fn new_app(config: Config) -> App {
    let mut app = thoughts_server::new_app(config);
    app.add_systems(
        FixedUpdate,
        set_pyramid_at_centre.in_set(ServerSystems::Simulate).after(thoughts::Rules),
    )
    .add_plugins(GamePlugin::<Tag>::default())
    .add_systems(Update, (spawn_players, store_inputs).chain().in_set(ServerSystems::Simulate))
    .add_systems(
        FixedUpdate,
        (move_players, transfer_it.run_if(is_transfer_tick))
            .chain()
            .in_set(ServerSystems::Simulate),
    );
    app
}

/// A rule: in Thoughts, a player within 3 world units of the centre becomes a pyramid.
fn set_pyramid_at_centre(mut players: Query<(&Position, &mut Shape)>) {
    for (position, mut shape) in &mut players {
        if position.0.length() < 3.0 {
            shape.set_if_neq(Shape::Pyramid);
        }
    }
}

/// A game, and the marker component of its connections.
#[derive(Component, Default)]
struct Tag;

/// Whether a player is "it".
#[derive(Component, Clone, Copy, PartialEq)]
struct IsIt(bool);

impl Game for Tag {
    const NAME: &str = "tag";
    const SOCKET_PATHS: &[&str] = &["/tag/ws"];
    const ECHOES: bool = true;

    type Intent = Input;
    type Body = (&'static PlayerId, &'static Position, &'static IsIt);
    type Looks = IsIt;
    type Bulletin = NoBulletin;

    fn read_text(text: &str) -> Result<Input, BadInput> {
        #[derive(Deserialize)]
        struct Fields<'a> {
            #[serde(borrow)]
            run: Field<'a>,
        }
        let Fields { run } = read_object(text)?;
        read_field(run, "run must be [x, y]", |stick| Some(Input::new(stick, false)))
    }

    fn write_text(fact: Fact<Self>, frames: &mut Frames) {
        let to_json =
            |(id, position, is_it): Body<Self>| json!({"id": id, "at": position.0, "it": is_it.0});
        match fact {
            Fact::Welcome { body, secret, .. } => {
                frames.json(&json!({"you": body.map(to_json), "secret": secret}));
            }
            Fact::Crowd(bodies) => {
                for body in bodies {
                    frames.json(&to_json(body));
                }
            }
            Fact::Shown(body) | Fact::Moved(body) | Fact::Reshaped(body) => {
                frames.json(&to_json(body));
            }
            Fact::Gone(id) => frames.json(&json!({"gone": id})),
            Fact::Refused(error) => frames.json(error),
            _ => {}
        }
    }
}

fn spawn_players(
    mut commands: Commands,
    new_connections: Query<Entity, Added<Tag>>,
    mut rng: ResMut<Dice>,
) {
    for connection in &new_connections {
        let position = Position(rng.point_in(Rect::new(-9.0, -9.0, 9.0, 9.0)));
        commands.entity(connection).insert((Player, position, IsIt(false), Input::default()));
    }
}

fn store_inputs(mut requests: MessageReader<Asked<Tag>>, mut inputs: Query<&mut Input>) {
    for &Asked { connection, intent } in requests.read() {
        if let Ok(mut input) = inputs.get_mut(connection) {
            *input = intent;
        }
    }
}

fn move_players(mut players: Query<(&Input, &mut Position), With<Tag>>) {
    for (input, mut position) in &mut players {
        let new_position = (position.0 + input.stick() * SPEED).clamp_length_max(FIELD_RADIUS);
        position.set_if_neq(Position(new_position));
    }
}

fn is_transfer_tick(tick: Res<ServerTick>) -> bool {
    tick.0.is_multiple_of(TRANSFER_INTERVAL)
}

/// Transfers "it" to a player within [`TAG_DISTANCE`]. If no player is "it", the first becomes so.
fn transfer_it(rooms: Query<&Members>, mut players: Query<(Entity, &Position, &mut IsIt)>) {
    for members in &rooms {
        let chaser = players.iter_many(members.iter()).find(|(_, _, is_it)| is_it.0);
        let chaser = chaser.map(|(entity, &position, _)| (entity, position));

        let mut candidates = players.iter_many(members.iter());
        let target = match chaser {
            Some((chaser, chaser_position)) => candidates.find(|&(entity, position, _)| {
                entity != chaser && position.0.distance(chaser_position.0) < TAG_DISTANCE
            }),
            None => candidates.next(),
        };
        let Some((target, ..)) = target else { continue };

        let mut room_players = players.iter_many_mut(members.iter());
        while let Some((entity, _, mut is_it)) = room_players.fetch_next() {
            is_it.set_if_neq(IsIt(entity == target));
        }
    }
}

#[cfg(test)]
mod tests {
    use bevy_math::Vec2;
    use thoughts_harness::TestServer;

    use super::*;

    #[test]
    fn spectator_sees_player_at_centre_become_pyramid() {
        let mut server = TestServer::with_app(new_app(Config::default()));
        let (player, spectator) = (server.join([1.0, 0.0]), server.watch());

        server.steps(1);

        assert_eq!(spectator.page().others[&player.id()]["shape"], 2);
    }

    #[test]
    fn touch_transfers_it() {
        let mut server = TestServer::with_app(new_app(Config::default()));
        let (chaser, runner) = (server.enter("tag"), server.enter("tag"));
        server.entity_of(&chaser).insert((Position(Vec2::ZERO), IsIt(true)));
        server.entity_of(&runner).insert(Position(Vec2::new(7.5, 0.0)));

        chaser.send(json!({"run": [1, 0]}));
        server.update();
        server.steps(30);

        assert_eq!([&chaser, &runner].map(|player| server.get::<IsIt>(player).0), [false, true]);
        let messages = runner.received();
        assert!(
            messages.iter().any(|message| message["at"][0] == 7.5 && message["it"] == true),
            "expected a message that the runner is it, received {messages:?}"
        );
    }
}
