//! What GPU emitters cost in memory.

use crate::*;

/// The shipped fountain, forty times as strong, with far more capacity than it needs.
#[test]
fn a_fountain_particle_takes_at_most_96_bytes_with_all_its_room_to_grow() {
    let text = include_str!("../../../runtime/effects/fountain.ron");
    let text = text.replace("Rate(1500)", "Rate(60000)").replace("4000", "4000000");
    let mut twins = Twins::new();
    let instance = twins.play(&compile(&text));
    let bytes = twins.run(180).memory_bytes;
    let particles = twins.count(instance) as u64;
    assert!(particles > 90_000);
    assert!(bytes <= 96 * particles, "{} bytes a particle", bytes / particles);
}

#[test]
fn a_burst_needs_no_second_copy_and_a_removal_frees_it() {
    let mut twins = Twins::new();
    let id = twins.add(&effect("", &["capacity: 50000, spawn: [Burst(50000)]"]));
    twins.spawn(id, 0.0);
    assert!((1..=80 * 50_000).contains(&twins.run(3).memory_bytes));
    twins.both(|effects| effects.remove(id).unwrap());
    assert_eq!(twins.run(1).memory_bytes, 0);
}
