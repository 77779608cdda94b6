//! An effect that outgrows the device's buffers is named in a warning, and the rest is drawn.

use std::cell::RefCell;

use framewright::effect::Target;
use framewright::glam::DVec3;
use framewright_vulkan::RendererDesc;

use super::{assert_no_offence, driver};
use crate::particles::Set;
use crate::support::{BLUE, GREEN, RED, at, paint};

/// The largest allocation of the small device. It holds 262,144 particles' records.
const SMALL: u64 = 8 << 20;

thread_local! {
    static WARNINGS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// Keeps each thread's warnings apart, and so each test's.
struct Logger;

impl log::Log for Logger {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.target().starts_with("framewright_vulkan")
    }

    fn log(&self, record: &log::Record<'_>) {
        if self.enabled(record.metadata()) {
            WARNINGS.with_borrow_mut(|all| all.push(record.args().to_string()));
        }
    }

    fn flush(&self) {}
}

/// A blue wall, and a red sprite of another effect at (3, 3).
fn set_with_bystanders(largest_allocation: u64, target: Target) -> Set {
    _ = log::set_logger(&Logger);
    log::set_max_level(log::LevelFilter::Warn);
    let mut set = Set::with(driver::host(largest_allocation), RendererDesc::default(), |it| it);
    set.target = target;
    set.wall(paint(BLUE), 8.0, at(0.0, 0.0, -1.0));
    set.burst([3.0, 3.0], 1, "Color((1, 0, 0))", r#"Sprite(texture: "white")"#);
    WARNINGS.take();
    set
}

/// Takes a picture, checks the bystanders, and returns the colour at the middle.
#[track_caller]
fn middle(set: &mut Set) -> [u8; 3] {
    let picture = set.shoot_after(0.1, set.view);
    assert_eq!([picture.color(3.0, 3.0), picture.color(-3.0, 3.0)], [RED, BLUE]);
    picture.color(0.0, 0.0)
}

#[track_caller]
fn assert_warned_once(parts: &[&str]) {
    let warnings = WARNINGS.take();
    assert!(
        matches!(&warnings[..], [only] if parts.iter().all(|it| only.contains(it))),
        "{warnings:#?}"
    );
    assert_no_offence();
}

#[test]
fn effect_that_only_reserves_too_much_loses_no_particle() {
    for (bytes, renderer, limit) in
        [(1 << 30, "Sprite", "maxStorageBufferRange"), (SMALL, "Ribbon", "maxMemoryAllocationSize")]
    {
        let mut set = set_with_bystanders(bytes, Target::Gpu);
        let effect = set.add(&format!(
            r#"emitters: [
                Emitter(name: "shell", spawn: [Burst(1), Lifetime(0.05)]),
                Emitter(name: "stars", capacity: 20000, renderers: [{renderer}(texture: "white")],
                    spawn: [OnDeath("shell", 2), Lifetime(9), Point("(id - 0.5, 0, 0)"), Color((0, 1, 0))])]"#
        ));
        // The second lot needs more slots for its shells, when the stars have taken their share.
        for instances in [400, 800] {
            (0..400).for_each(|_| _ = set.spawn(effect, at(0.0, 0.0, 0.0)));
            assert_eq!([(); 2].map(|()| middle(&mut set)), [GREEN; 2], "{instances} of {renderer}");
            let stars = set.studio.renderer.gpu_emitters().filter(|it| it.emitter == 1);
            assert_eq!(stars.map(|it| it.particles).sum::<u32>(), 2 * instances);
        }
        assert_warned_once(&[&format!("{effect:?}"), "`stars`", limit]);
    }
}

#[test]
fn births_that_find_no_room_are_dropped_and_counted() {
    let mut set = set_with_bystanders(SMALL, Target::Gpu);
    // Together they ask for more births than a word can count.
    let effect = set.add(
        r#"emitters: [Emitter(name: "swarm", capacity: 16000000, renderers: [Sprite(texture: "white", blend: Opaque)],
            spawn: [Burst(16000000), Lifetime(9), Size("if(id == 0, 1, 0)"), Color((0, 1, 0))])]"#,
    );
    (0..300).for_each(|_| _ = set.spawn(effect, at(0.0, 0.0, 0.0)));
    assert_eq!([(); 2].map(|()| middle(&mut set)), [GREEN; 2]);
    let effects = &set.world.effects;
    let reports = set
        .studio
        .renderer
        .gpu_emitters()
        .filter(|it| effects.effect_of(it.instance) == Some(effect));
    let counts: Vec<_> = reports.map(|it| [it.particles, it.dropped]).collect();
    assert!(
        counts.len() == 300 && counts.iter().all(|[alive, dropped]| alive + dropped == 16_000_000)
    );
    assert!((200_000..=262_144).contains(&counts.iter().map(|it| it[0]).sum::<u32>()));
    assert_warned_once(&[&format!("{effect:?}"), "`swarm`"]);
}

#[test]
fn cpu_emitter_with_too_many_particles_in_view_is_drawn_in_part() {
    let mut set = set_with_bystanders(SMALL, Target::Cpu);
    let spawn = r#"Size("if(id == 0, 1, 0)"), Color((0, 1, 0))"#;
    set.burst([0.0, 0.0], 270_000, spawn, r#"Sprite(texture: "white", blend: Opaque)"#);
    assert_eq!([(); 2].map(|()| middle(&mut set)), [GREEN; 2]);
    assert_warned_once(&["EffectId(1v0)", "`only`", "270000"]);
}

#[test]
fn draws_whose_lists_do_not_fit_beside_the_others_are_left_out() {
    let mut set = set_with_bystanders(SMALL, Target::Cpu);
    let spawn = r#"Size("if(id == 0, 1, 0)"), Color((0, 1, 0))"#;
    // Each ribbon's lists take over half of what there is.
    let renderers =
        r#"Ribbon(blend: Opaque), Ribbon(blend: Opaque), Sprite(texture: "white", blend: Opaque)"#;
    set.burst([0.0, 0.0], 90_000, spawn, renderers);
    assert_eq!((middle(&mut set), set.studio.draw_calls), (GREEN, 4));
    assert_warned_once(&["EffectId(1v0)", "`only`"]);
}

#[test]
fn effect_whose_arrays_do_not_fit_is_left_out_until_they_do() {
    let mut set = set_with_bystanders(SMALL, Target::Gpu);
    let fields = r#"arrays: {"path": {"position": Position}}, emitters: [Emitter(name: "walker",
        spawn: [Rate(50), Point("path.position[id]"), Color((0, 1, 0))], renderers: [Sprite(texture: "white")])]"#;
    let instance = set.play(fields, at(0.0, 0.0, 0.0));
    for (rows, color) in [(1000, GREEN), (800_000, BLUE), (800_001, BLUE), (1000, GREEN)] {
        let points = vec![DVec3::ZERO; rows];
        set.world.effects.set_array(instance, "path", "position", &points).unwrap();
        assert_eq!(middle(&mut set), color, "with {rows} rows");
    }
    assert_warned_once(&["EffectId(1v0)", "`walker`", "maxMemoryAllocationSize"]);
}
