//! Property tests that drive a whole `Effects`, and look inside it.

mod interpreter;
mod joining;
mod manager;
mod random_effects;

use proptest::test_runner::{Config as ProptestConfig, RngSeed};

pub(super) fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..Default::default()
    }
}
