//! The built-in demo: a large city that stands still, traffic that does not, and a few effects.

mod city;
mod fair;
mod shapes;
mod traffic;

use anyhow::Result;
use framewright::World;
use framewright::glam::{DVec3, Vec3};
use framewright::scene::{Lighting, View};
use framewright::tick::{TickDesc, TickGroup};

use crate::effects::Placement;
use crate::stage::Stage;

/// From the middle of one street to the middle of the next, in metres.
const BLOCK: f64 = 56.0;
const STREET: f64 = 16.0;

/// The city's grid of blocks, which has a crossing at the origin.
#[derive(Clone, Copy, Debug)]
struct Grid {
    /// How many blocks lie on each side of the origin.
    reach: i32,
}

impl Grid {
    fn half_width(self) -> f64 {
        f64::from(self.reach) * BLOCK
    }
}

/// The same numbers on every machine (SplitMix64), so that the state hash is too.
struct Dice(u64);

impl Dice {
    /// From 0 up to 1.
    fn unit(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) >> 11) as f64 / (1u64 << 53) as f64
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.unit()
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[(self.unit() * choices.len() as f64) as usize]
    }
}

/// `scale` multiplies the city's area, and so the number of everything in it.
pub(crate) fn stage(scale: f64, aspect: f32, placement: Placement) -> Result<Stage> {
    let mut world = World::new();
    let grid = Grid { reach: (25.0 * scale.sqrt()).round().max(1.0) as i32 };
    let mut dice = Dice(1);
    city::build(&mut world.scene, grid, &mut dice)?;
    traffic::add(&mut world, grid, &mut dice)?;
    fair::add(&mut world, placement)?;
    let (sun, sky) = (Vec3::new(1.0, 0.82, 0.6), Vec3::new(0.27, 0.33, 0.46));
    world.scene.set_lighting(Lighting::new(Vec3::new(-0.55, 0.6, 0.58), sun, sky))?;

    let lens = View::perspective(0.7, aspect, 1.0, f32::INFINITY);
    let view = world.scene.add_view(lens)?;
    let mut time = 0.0;
    world.add_tick(
        TickDesc::new("camera").group(TickGroup::PostUpdateWork),
        move |game, tick| {
            time += f64::from(tick.dt);
            let (sin, cos) = (0.35 + 0.05 * time).sin_cos();
            let eye = DVec3::new(190.0 * sin, 125.0, 190.0 * cos);
            game.report(tick.scene.set_view(view, lens.looking(eye, DVec3::ZERO)));
        },
    )?;
    Stage::new(world, view, Vec3::new(0.45, 0.58, 0.78))
}
