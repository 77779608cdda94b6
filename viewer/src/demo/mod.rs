//! The built-in demo: a large city that stands still, and a battle in the middle of it.

mod battle;
mod city;
mod fleet;
mod setup;
mod shapes;

use anyhow::Result;
use framewright::World;
use framewright::glam::{DVec3, Vec3};
use framewright::scene::{Lighting, View};
use framewright::tick::{TickDesc, TickGroup};

use crate::effects::Placement;
use crate::stage::Stage;
pub(crate) use battle::Battle;

/// From the middle of one street to the middle of the next, in metres.
const BLOCK: f64 = 56.0;
const STREET: f64 = 16.0;

/// The city's grid of blocks, which has a crossing at the origin.
#[derive(Clone, Copy, Debug, Default)]
struct Grid {
    /// How many blocks lie on each side of the origin.
    half_blocks: i32,
}

impl Grid {
    /// A grid with `scale` times the area of one that has `half_blocks` on each side.
    fn scaled(half_blocks: f64, scale: f64) -> Self {
        Self { half_blocks: (half_blocks * scale.sqrt()).round().max(1.0) as i32 }
    }

    /// A random place on the ground.
    fn somewhere(self, rng: &mut Rng) -> DVec3 {
        DVec3::new(rng.between(-1.0, 1.0), 0.0, rng.between(-1.0, 1.0)) * self.half_width()
    }

    fn half_width(self) -> f64 {
        f64::from(self.half_blocks) * BLOCK
    }
}

/// The same numbers on every machine (SplitMix64), so that the state hash is too.
#[derive(Debug, Default)]
struct Rng(u64);

impl Rng {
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

/// `scale` multiplies the areas of the city and the battle, and the number of everything in them.
pub(crate) fn stage(scale: f64, aspect: f32, placement: Placement) -> Result<Stage> {
    let mut world = World::new();
    city::build(&mut world.scene, Grid::scaled(25.0, scale), &mut Rng(1))?;
    let battle = setup::add(&mut world, scale, placement)?;
    // What glows shows best at dusk.
    let (sun, sky) = (Vec3::new(0.26, 0.13, 0.08), Vec3::new(0.05, 0.065, 0.125));
    world.scene.set_lighting(Lighting::new(Vec3::new(-0.8, 0.3, 0.4), sun, sky))?;

    let lens = View::perspective(0.7, aspect, 1.0, f32::INFINITY);
    let view = world.scene.add_view(lens)?;
    let mut time = 0.0;
    world.add_tick(
        TickDesc::new("camera").group(TickGroup::PostUpdateWork),
        move |game, tick| {
            time += f64::from(tick.dt);
            let (sin, cos) = (0.35 + 0.05 * time).sin_cos();
            let eye = DVec3::new(170.0 * sin, 120.0, 170.0 * cos);
            game.report(tick.scene.set_view(view, lens.looking(eye, DVec3::ZERO)));
        },
    )?;
    let mut stage = Stage::new(world, view, Vec3::new(0.03, 0.04, 0.08))?;
    stage.game.battle = battle;
    // Each light is shaded at every pixel, which is slow on a software driver.
    stage.max_lights = Some(4);
    Ok(stage)
}
