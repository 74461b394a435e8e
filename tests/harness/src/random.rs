//! Seeded randomness for property tests.

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// The RNG of property tests. A seed gives the same sequence on every platform.
pub type TestRng = Xoshiro256PlusPlus;

/// Calls `check` once for each seed in `0..seed_count`. A failure's output ends with its seed.
pub fn for_each_seed(seed_count: u64, mut check: impl FnMut(&mut TestRng)) {
    for seed in 0..seed_count {
        println!("seed {seed}");
        check(&mut TestRng::seed_from_u64(seed));
    }
}

/// Applies 1 to 4 random overwrites, insertions, removals or truncations, biased to low indices.
pub fn mutate_bytes(bytes: &mut Vec<u8>, rng: &mut TestRng) {
    for _ in 0..rng.random_range(1..5) {
        let index = (rng.random::<f64>().powi(2) * bytes.len() as f64) as usize;
        match (rng.random_range(0..8), bytes.get_mut(index)) {
            (0, _) => bytes.truncate(index),
            (1..3, _) | (_, None) => bytes.insert(index, rng.random()),
            (3, Some(_)) => _ = bytes.remove(index),
            (4, Some(byte)) => *byte = 0xff,
            (_, Some(byte)) => *byte = rng.random(),
        }
    }
}
