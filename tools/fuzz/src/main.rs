//! Runs the target named by `FUZZ_TARGET` under libFuzzer, and writes its seeds to `FUZZ_CORPUS`.

#![no_main]

use std::{env, fs, path::PathBuf, sync::LazyLock};

use thoughts_fuzz::{FuzzTarget, TARGETS};

static TARGET: LazyLock<&FuzzTarget> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).unwrap_or_else(|| {
        let names: Vec<_> = TARGETS.iter().map(|target| target.name).collect();
        panic!("FUZZ_TARGET must be one of {names:?}, got {name:?}")
    })
});

libfuzzer_sys::fuzz_target!(init: write_seed_corpus(), |bytes: &[u8]| (TARGET.check_input)(bytes));

fn write_seed_corpus() {
    let Some(corpus) = env::var_os("FUZZ_CORPUS").map(PathBuf::from) else { return };
    if let Err(error) = fs::create_dir_all(&corpus) {
        panic!("cannot create {}: {error}", corpus.display());
    }
    for (index, seed) in (TARGET.build_seeds)().iter().enumerate() {
        let path = corpus.join(format!("example-{index}"));
        if let Err(error) = fs::write(&path, seed) {
            panic!("cannot write {}: {error}", path.display());
        }
    }
}
