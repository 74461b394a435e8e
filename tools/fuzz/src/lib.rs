//! Fuzz targets: the invariants of each decoder, for arbitrary input bytes.
//!
//! The tests run each target on mutations of its seed inputs, and `tests/fuzz/run` runs it under libFuzzer.
//! No target opens a socket or resolves a host name.

mod datagrams;
mod intents;
mod requests;
mod snapshots;

/// A fuzz target for one group of decoders.
pub struct FuzzTarget {
    /// Its name on the command line of `tests/fuzz/run`.
    pub name: &'static str,
    /// Panics if the input violates an invariant.
    pub check_input: fn(&[u8]),
    /// Builds the seed corpus: inputs that reach deep into the decoders.
    pub build_seeds: fn() -> Vec<Vec<u8>>,
}

/// Every target.
pub static TARGETS: [FuzzTarget; 4] = [
    FuzzTarget {
        name: "intents",
        check_input: intents::check_input,
        build_seeds: intents::build_seeds,
    },
    FuzzTarget {
        name: "datagrams",
        check_input: datagrams::check_input,
        build_seeds: datagrams::build_seeds,
    },
    FuzzTarget {
        name: "snapshots",
        check_input: snapshots::check_input,
        build_seeds: snapshots::build_seeds,
    },
    FuzzTarget {
        name: "requests",
        check_input: requests::check_input,
        build_seeds: requests::build_seeds,
    },
];

#[cfg(test)]
mod tests {
    use thoughts_harness::{for_each_seed, mutate_bytes};

    #[test]
    fn invariants_hold_for_seed_inputs_and_their_mutations() {
        for target in &super::TARGETS {
            println!("target {}", target.name);
            let seeds = (target.build_seeds)();
            for seed in &seeds {
                (target.check_input)(seed);
            }
            for_each_seed(40, |rng| {
                for mut bytes in seeds.iter().cloned() {
                    mutate_bytes(&mut bytes, rng);
                    (target.check_input)(&bytes);
                }
            });
        }
    }
}
