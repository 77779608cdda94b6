//! Decides how many particle slots each emitter of an island gets.
//!
//! The emitters share one storage buffer, whose size the device limits. Buffers never shrink, since
//! particles keep their slots. So an emitter that cannot have all that it needs leaves an eighth of
//! the buffer free, for the others to grow into later.

use framewright_shaders::internal::KernelConstants;

/// Slots come in whole work groups.
pub(super) const GROUP: u64 = KernelConstants::GROUP as u64;

/// One emitter's claim on the buffer. The first four fields count slots.
#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    /// What it has now, and keeps. It is a number of whole groups.
    pub(super) old: u64,
    /// What this frame may need.
    pub(super) needed: u64,
    /// That, with room to grow.
    pub(super) wanted: u64,
    /// What its other buffers allow.
    pub(super) ceiling: u64,
    /// The size of one slot in the shared buffer.
    pub(super) slot_bytes: u64,
}

/// The slots of each claim. They fit in `bytes`, unless the old ones, or one group each, do not.
pub(super) fn share(claims: &[Claim], bytes: u64) -> Vec<u64> {
    let mut slots: Vec<_> = claims.iter().map(|it| it.old.max(GROUP)).collect();
    let taken: u64 = claims.iter().zip(&slots).map(|(it, slots)| it.slot_bytes * slots).sum();
    let mut free = bytes.saturating_sub(taken);
    // Raises a claim's slots toward `target`, by at most `budget` bytes. Returns what that took.
    let raise = |claim: &Claim, slots: &mut u64, target: u64, budget: u64| {
        let most = claim.ceiling.min(*slots + budget / claim.slot_bytes) / GROUP * GROUP;
        let added = target.next_multiple_of(GROUP).min(most).saturating_sub(*slots);
        *slots += added;
        added * claim.slot_bytes
    };

    // The least demanding go first, so that one greedy emitter starves no other.
    let mut order: Vec<_> = (0..claims.len()).collect();
    order.sort_by_key(|&n| claims[n].needed.saturating_sub(slots[n]) * claims[n].slot_bytes);
    let mut short = Vec::new();
    for n in order {
        let mut raised = slots[n];
        let cost = raise(&claims[n], &mut raised, claims[n].needed, free);
        if raised >= claims[n].needed {
            (slots[n], free) = (raised, free - cost);
        } else {
            short.push(n);
        }
    }
    for (claim, slots) in claims.iter().zip(&mut slots).filter(|(it, slots)| **slots >= it.needed) {
        free -= raise(claim, slots, claim.wanted, free);
    }
    let each = free.saturating_sub(bytes / 8) / short.len().max(1) as u64;
    for n in short {
        raise(&claims[n], &mut slots[n], claims[n].needed, each);
    }
    slots
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const BYTES: u64 = 1 << 20;

    fn any_claim() -> impl Strategy<Value = Claim> {
        let needed = prop_oneof![4 => 0..3000u64, 2 => 0..40_000u64, 1 => 0..1u64 << 40];
        (0..12u64, needed, 2000..40_000u64, 3..30u64).prop_map(|(old, needed, ceiling, words)| {
            let old = old * GROUP;
            let wanted = if needed <= old { old } else { needed + needed / 8 };
            Claim { old, needed, wanted, ceiling, slot_bytes: 4 * words }
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::with_cases(2000)
        })]

        #[test]
        fn slots_fit_never_shrink_and_meet_every_need_that_can_be_met(
            claims in prop::collection::vec(any_claim(), 1..6),
        ) {
            let slots = share(&claims, BYTES);
            let bytes = |slots: &[u64]| -> u64 {
                claims.iter().zip(slots).map(|(it, slots)| it.slot_bytes * slots).sum()
            };
            prop_assert!(bytes(&slots) <= BYTES);
            for (n, claim) in claims.iter().enumerate() {
                prop_assert!(slots[n].is_multiple_of(GROUP) && slots[n] >= claim.old.max(GROUP));
                prop_assert!(slots[n] <= claim.ceiling);
                // One that is short could not be satisfied with what the satisfied ones need.
                let least = |(it, &has): (&Claim, &u64)| {
                    let needed = if has >= it.needed { it.needed } else { 0 };
                    needed.max(it.old).max(1).next_multiple_of(GROUP)
                };
                let mut other: Vec<_> = claims.iter().zip(&slots).map(least).collect();
                other[n] = claim.needed.next_multiple_of(GROUP);
                prop_assert!(slots[n] >= claim.needed || other[n] > claim.ceiling || bytes(&other) > BYTES);
            }
        }
    }

    #[test]
    fn greedy_emitter_leaves_room_for_another_to_grow_later() {
        let claim =
            |old, needed| Claim { old, needed, wanted: needed, ceiling: u64::MAX, slot_bytes: 32 };
        let first = share(&[claim(0, 1 << 30), claim(0, 1)], BYTES);
        assert_eq!(first, [(BYTES * 7 / 8 / 32) - GROUP, GROUP]);
        assert_eq!(
            share(&[claim(first[0], 1 << 30), claim(first[1], 4096)], BYTES),
            [first[0], 4096]
        );
    }
}
