//! The built-in demo: a large city that stands still, and a battle in the middle of it.

mod city;
mod setup;
mod shapes;

use anyhow::Result;
use framewright::World;
use framewright::glam::{DVec3, Vec3};
use framewright::scene::{Lighting, View};
use framewright::tick::{TickDesc, TickGroup};

use crate::battle::{Grid, Rng};
use crate::effects::Placement;
use crate::stage::Stage;

/// `scale` multiplies the areas of the city and the battle, and the number of everything in them.
pub(crate) fn stage(scale: f64, aspect: f32, placement: Placement) -> Result<Stage> {
    let mut world = World::new();
    world.effects.add_kernels(include!(concat!(env!("OUT_DIR"), "/kernels.rs")));
    world.set_particle_culling(true);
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
