//! Holds `Ticks` against a slow, obvious model of a frame, on random games.

mod program;
mod real;
mod reference;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use self::program::{Mix, Program};
use crate::schedulers;

fn config(cases: u32) -> ProptestConfig {
    let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    // A longer search is one variable away, and then takes a fresh seed.
    if std::env::var_os("PROPTEST_CASES").is_none() {
        (config.cases, config.rng_seed) = (cases, RngSeed::Fixed(1));
    }
    config
}

fn check(program: &Program) -> Result<(), TestCaseError> {
    let expected = reference::play(program);
    let mut hashes = Vec::new();
    for (workers, scheduler) in schedulers() {
        let (game, hash) = real::play(program, scheduler);
        let same = game.log.iter().zip(&expected.log).take_while(|(a, b)| a == b).count();
        let near = |log: &[_]| Vec::from(&log[same.saturating_sub(6)..log.len().min(same + 3)]);
        prop_assert_eq!(near(&game.log), near(&expected.log), "with {} workers", workers);
        prop_assert_eq!(game.checksum, expected.checksum, "with {} workers", workers);
        hashes.push(hash);
    }
    prop_assert!(hashes.iter().all(|&hash| hash == hashes[0]), "hashes differ: {hashes:x?}");
    Ok(())
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn order_under_changing_prerequisites_matches_the_model(game in program::any(Mix::Order)) {
        check(&game)?;
    }

    #[test]
    fn order_of_ticks_older_than_their_prerequisites_matches_the_model(game in program::any(Mix::Tangles)) {
        check(&game)?;
    }

    #[test]
    fn intervals_timers_and_fixed_steps_match_the_model(game in program::any(Mix::Time)) {
        check(&game)?;
    }

    #[test]
    fn every_feature_at_once_matches_the_model(game in program::any(Mix::Everything)) {
        check(&game)?;
    }
}
