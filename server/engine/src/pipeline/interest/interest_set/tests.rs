use super::*;
use crate::overload::OverloadLevel;

/// A spectator's view of entities on the X axis. Slots are numbered in order of insertion.
struct Fixture {
    set: InterestSet,
    table: SlotTable,
    known: FixedBitSet,
}

impl Fixture {
    /// Fills the view at time 0.
    fn new(capacity: usize, positions: impl IntoIterator<Item = f32>) -> (Self, Vec<usize>) {
        let options =
            ViewOptions { hysteresis: 2.0, reveals_nearby_spawns: true, ..Default::default() };
        let set = InterestSet::new(capacity, options);
        let mut fixture = Self { set, table: SlotTable::default(), known: FixedBitSet::new() };
        for x in positions {
            fixture.table.insert_at(x, true);
        }
        let (added, _) = fixture.update(0.0, true);
        (fixture, added)
    }

    /// Returns the slots that were added and removed.
    fn update(&mut self, time: f64, force_rebuild: bool) -> (Vec<usize>, Vec<usize>) {
        let mut diff = ViewDiff::default();
        diff.removed.grow(self.known.len());
        let context =
            InterestContext { table: &mut self.table, local_slot: None, known: &mut self.known };
        let update =
            UpdateContext { time, is_deferred: false, overload_level: OverloadLevel::None };
        self.set.update(context, update, force_rebuild, &mut diff);
        self.known.extend(diff.added.iter().copied());
        self.table.begin_update(Duration::ZERO);
        (diff.added, diff.removed.ones().collect())
    }
}

#[test]
fn vacancies_are_filled_nearest_first() {
    let (_, added) = Fixture::new(3, [40.0, -10.0, 30.0, 5.0, 50.0]);

    assert_eq!(added, [3, 1, 2]);
}

#[test]
fn a_candidate_replaces_the_farthest_entity_only_beyond_the_hysteresis() {
    let (mut fixture, _) = Fixture::new(2, [1.0, 10.0]);

    fixture.table.insert_at(8.5, true);
    assert_eq!(fixture.update(0.0, true), (vec![], vec![]));

    fixture.table.insert_at(7.5, true);
    assert_eq!(fixture.update(0.0, true), (vec![3], vec![1]));
}

#[test]
fn a_new_player_enters_at_the_next_periodic_rebuild() {
    let (mut fixture, _) = Fixture::new(2, [1.0, 10.0]);

    fixture.table.insert_at(2.0, true);

    assert_eq!(fixture.update(0.3, false), (vec![], vec![]));
    assert_eq!(fixture.update(0.43, false), (vec![2], vec![1]));
}

#[test]
fn a_nearby_non_player_spawn_enters_at_once_if_the_game_asks() {
    for (reveals_nearby_spawns, expected) in [(true, vec![2]), (false, vec![])] {
        let (mut fixture, _) = Fixture::new(2, [1.0, 10.0]);
        fixture.set.options.reveals_nearby_spawns = reveals_nearby_spawns;

        fixture.table.insert_at(2.0, false);

        assert_eq!(fixture.update(0.01, false).0, expected);
    }
}

#[test]
fn replacements_are_rate_limited() {
    let (mut fixture, _) = Fixture::new(100, [90.0; 100]);
    let mut replace_from = |x, time| {
        for _ in 0..100 {
            fixture.table.insert_at(x, true);
        }
        fixture.update(time, true).0.len()
    };

    assert_eq!(replace_from(60.0, 0.0), 100, "the burst is one view size");
    assert_eq!(replace_from(30.0, 0.0), 0, "the bucket is empty");
    assert_eq!(replace_from(10.0, 0.25), 35, "0.25 s refills 35 tokens");
}
