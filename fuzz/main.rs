//! Gives libFuzzer the target that `SOCKBOT_FUZZ` names, and adds that target's seeds to its corpus.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

#[path = "../tests/product/fuzz/mod.rs"]
mod fuzz;

#[path = "../tests/product/support"]
#[allow(dead_code, reason = "the tests use the rest")]
mod support {
    pub mod captures;
    pub mod pcap;
}

static TARGET: LazyLock<fuzz::Target> = LazyLock::new(|| {
    let name = std::env::var("SOCKBOT_FUZZ").unwrap_or_default();
    let names: Vec<_> = fuzz::TARGETS.iter().map(|it| it.name).collect();
    *fuzz::TARGETS.iter().find(|it| it.name == name).unwrap_or_else(|| panic!("the targets are {names:?}"))
});

fn write_seeds() {
    let corpus = Path::new("fuzz/corpus").join(TARGET.name);
    for (index, seed) in (TARGET.seeds)().into_iter().enumerate() {
        std::fs::write(corpus.join(format!("seed-{index}")), seed).expect("`fuzz/run` makes the folder");
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| {
    (TARGET.check)(input);
});
