//! The spatial index.

use bevy_math::Vec2;
use rand::{RngExt, seq::IndexedRandom};
use thoughts_harness::{TestRng, for_each_seed};
use thoughts_server::space::Space;

#[test]
fn radius_query_matches_brute_force_search() {
    let mut space = Space::default();
    for_each_seed(200, |rng| {
        let spread = *[0.0, 0.01, 50.0].choose(rng).unwrap();
        let pick_point = |rng: &mut TestRng| (Vec2::new(rng.random(), rng.random()) - 0.5) * spread;
        let points: Vec<_> = (0..rng.random_range(0..300)).map(|_| pick_point(rng)).collect();
        for (index, &position) in points.iter().enumerate() {
            space.add(position, index);
        }
        space.rebuild();

        for _ in 0..10 {
            let (center, radius) = (pick_point(rng) * 2.0, rng.random::<f32>().powi(3) * spread);
            let mut found: Vec<_> = space.within(center, radius).map(|&(_, index)| index).collect();
            found.sort();
            let is_near =
                |&index: &usize| points[index].distance_squared(center) <= radius * radius;
            assert_eq!(found, (0..points.len()).filter(is_near).collect::<Vec<_>>());
        }
    });
}
