//! The world: ticks that move a scene, its packets and its hash.

use framewright::World;
use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::packet::FramePacket;
use framewright::scene::{Material, Mesh, Primitive, PrimitiveId};
use framewright::tick::*;
use framewright_tests::allocations::Meter;

use crate::{DT, inline, schedulers};

fn add_cubes<G>(world: &mut World<G>, count: usize) -> Vec<PrimitiveId> {
    let mesh = world.scene.add_mesh(Mesh::cube()).unwrap();
    let cube = Primitive::new(mesh, world.scene.add_material(Material::default()).unwrap());
    (0..count).map(|_| world.scene.add(cube, Transform::IDENTITY).unwrap()).collect()
}

fn at(x: f32) -> Transform {
    Transform::from_xyz(x.into(), 0.0, 0.0)
}

/// Cubes that workers move, each by an amount that depends on the one finalized before it.
fn swarm() -> World<f32> {
    let mut world = World::new();
    for (n, cube) in add_cubes(&mut world, 200).into_iter().enumerate() {
        let added = world.ticks.add_concurrent_tick(
            TickDesc::new("fly").group(TickGroup::ALL[n % 7]),
            n as f32,
            |x, wind, _| {
                *x += *wind;
                Prepared::Run
            },
            |x, tick| *x = (*x + tick.dt).sin(),
            move |x, wind, tick| {
                *wind = *wind * 0.9 + *x;
                tick.scene.set_transform(cube, at(*wind)).unwrap();
            },
        );
        added.unwrap();
    }
    world
}

#[test]
fn ticks_timers_and_tickables_move_the_scene_and_the_packet_carries_just_that() {
    let mut world = World::<()>::new();
    let cubes = add_cubes(&mut world, 100);
    let [a, b, c] = [cubes[3], cubes[40], cubes[77]];
    let mut packet = FramePacket::default();
    world.write_packet(inline(), &mut packet);

    let added = world.add_tick(TickDesc::new("tick"), move |(), tick| {
        tick.scene.set_transform(a, at(tick.dt)).unwrap();
        let added = tick.ticks.add_timer(TimerDesc::next_pass(), move |(), tick| {
            tick.scene.set_transform(b, at(2.0)).unwrap();
        });
        added.unwrap();
    });
    added.unwrap();
    world.ticks.add_tickable(TickableDesc::new("tickable"), When::Always, move |(), tick| {
        tick.scene.set_transform(c, at(3.0)).unwrap();
    });
    world.run_frame(inline(), &mut (), 0.125).unwrap();
    assert_eq!([a, b, c].map(|id| world.scene.transform(id).unwrap()), [0.125, 2.0, 3.0].map(at));
    world.write_packet(inline(), &mut packet);
    assert!((1..=3 * 68).contains(&packet.primitive_bytes()));
}

#[test]
fn state_hash_is_the_same_with_any_number_of_workers() {
    let hashes = |scheduler| {
        let (mut world, mut wind) = (swarm(), 0.0);
        let mut frame = |_| {
            world.run_frame(scheduler, &mut wind, DT).unwrap();
            world.state_hash_with(|hasher| hasher.write_pod(&[wind]))
        };
        (0..60).map(&mut frame).collect::<Vec<u64>>()
    };
    let expected = hashes(inline());
    assert!(expected.windows(2).all(|pair| pair[0] != pair[1]));
    for (workers, scheduler) in schedulers() {
        assert_eq!(hashes(scheduler), expected, "with {workers} workers");
    }
}

#[test]
fn state_hash_covers_the_scene_the_clock_and_what_the_host_adds() {
    let mut world = World::<()>::new();
    let cube = add_cubes(&mut world, 1)[0];
    let mut hashes = vec![world.state_hash()];
    world.scene.set_transform(cube, at(0.001)).unwrap();
    hashes.push(world.state_hash());
    world.run_frame(inline(), &mut (), DT).unwrap();
    hashes.push(world.state_hash());
    hashes.extend([1u8, 2].map(|score| world.state_hash_with(|hasher| hasher.write_pod(&[score]))));

    world.run_frame(inline(), &mut (), 0.0).unwrap();
    world.write_packet(inline(), &mut FramePacket::default());
    assert_eq!(world.state_hash(), hashes[2], "neither a zero step nor a packet simulates");
    hashes.sort_unstable();
    hashes.dedup();
    assert_eq!(hashes.len(), 5);
}

#[test]
fn steady_frame_of_a_world_allocates_nothing() {
    let (meter, scheduler) = (Meter::new(), Scheduler::new(0).unwrap());
    let (mut world, mut wind, mut packet) = (swarm(), 0.0, FramePacket::default());
    let mut run = |frames| {
        for _ in 0..frames {
            world.run_frame(&scheduler, &mut wind, DT).unwrap();
            world.write_packet(&scheduler, &mut packet);
        }
    };
    run(5);
    assert_eq!(meter.allocations_in(|| run(100)), 0);
}
