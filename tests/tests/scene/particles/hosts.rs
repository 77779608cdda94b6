//! The component renderer, and what a host has for debugging.

use framewright::glam::DVec3;
use framewright::particles::{ComponentHost, ComponentParticle, Components};
use framewright::scene::{Mesh, Primitive};

use super::{Set, emitter, flat_view};
use crate::support::{BLACK, GREEN, at, paint};

/// Its objects are numbers, in the order in which they were made.
#[derive(Default)]
struct Log {
    made: Vec<String>,
    /// The object, whether it is new to its particle, the particle's position, and its key.
    updated: Vec<(usize, bool, DVec3, f32)>,
    released: Vec<usize>,
}

impl ComponentHost for Log {
    type Object = usize;

    fn make(&mut self, name: &str) -> usize {
        self.made.push(name.into());
        self.made.len() - 1
    }

    fn update(&mut self, object: &mut usize, particle: &ComponentParticle<'_>) {
        let key = f32::from_bits(particle.attribute("key", 0).unwrap());
        self.updated.push((*object, particle.is_new, particle.position, key));
    }

    fn release(&mut self, object: &mut usize) {
        self.released.push(*object);
    }
}

#[test]
fn components_follow_the_oldest_particles_and_are_reused() {
    let (mut set, mut components, mut log) = (Set::new(), Components::default(), Log::default());
    let spawn = r#"Point("(0, id, 0)"), Set("key", "10 * id"), Lifetime("if(id < 1, 0.05, 100)")"#;
    let renderer = r#"Component(name: "bell", limit: 2, attributes: ["key"])"#;
    let instance = set.burst([7.0, 0.0], 4, spawn, renderer);
    let mut run = |set: &mut Set, dt| {
        set.shoot_after(dt, set.view);
        components.sync(set.packet.particles(), &mut log);
        (std::mem::take(&mut log.updated), std::mem::take(&mut log.released))
    };
    let update =
        |object, is_new, id: f32| (object, is_new, DVec3::new(7.0, id.into(), 0.0), 10.0 * id);

    assert_eq!(run(&mut set, 0.01), (vec![update(0, true, 0.0), update(1, true, 1.0)], vec![]));
    assert_eq!(run(&mut set, 0.01), (vec![update(0, false, 0.0), update(1, false, 1.0)], vec![]));
    assert_eq!(run(&mut set, 0.05), (vec![update(1, false, 1.0), update(0, true, 2.0)], vec![0]));
    set.world.effects.release(instance).unwrap();
    assert_eq!(run(&mut set, 0.01), (vec![], vec![1, 0]));
    assert_eq!(log.made, ["bell", "bell"]);
    assert_eq!(components.drain_idle().count(), 2);
}

#[test]
fn bounds_are_outlined_for_one_frame() {
    let mut set = Set::new();
    // From this far, an edge is over two pixels wide.
    let mut view = flat_view([0.0, 0.0, 100.0]);
    view.projection = framewright::scene::View::orthographic(8.0, 8.0, 0.0, 200.0).projection;
    set.world.scene.set_view(set.view, view).unwrap();
    // A particle of no size, and the margin of 1.
    set.burst([1.0, -1.0], 1, "Size(0)", "Sprite()");
    set.shoot();
    let scene = &mut set.world.scene;
    let cube = Primitive::new(
        scene.add_mesh(Mesh::cube()).unwrap(),
        scene.add_material(paint(GREEN)).unwrap(),
    );
    set.world.effects.draw_bounds(scene, set.view, cube).unwrap();
    let picture = set.shoot();
    let sides = [(0.0, -1.0), (2.0, -1.0), (1.0, 0.0), (1.0, -2.0)];
    assert_eq!(sides.map(|(x, y)| picture.color(x, y)), [GREEN; 4]);
    assert_eq!(picture.count(GREEN), 18 * 18 - 14 * 14);
    assert_eq!(set.shoot().count(BLACK), 64 * 64);
}

#[test]
fn a_dump_tells_an_instance_s_state() {
    let mut set = Set::new();
    let effect = set.effect(&[emitter("spray", 3, r#"Set("key", "id + 40")"#, "")]);
    let instance = set.spawn(effect, at(1.0, 2.0, 3.0));
    set.shoot_after(0.05, set.view);
    let dump = set.world.effects.dump(instance, 2).unwrap();
    let key = "key: [Float(40.0), Float(41.0)]";
    for part in ["0.050 s old, at [1, 2, 3]", "emitter spray: 3 alive, 0 dropped", key] {
        assert!(dump.contains(part), "{dump}");
    }
    set.world.effects.release(instance).unwrap();
    assert!(set.world.effects.dump(instance, 2).is_err());
}
