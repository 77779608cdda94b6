//! The built-in demo: a city and a forest that stand still, and a battle where they meet.

mod armies;
mod city;
mod faces;
mod forest;
mod land;
mod loader;
mod shapes;
mod sky;
mod strikes;
#[cfg(test)]
mod tests;

use anyhow::Result;
use framewright::World;
use framewright::glam::DVec3;
use framewright::math::WorldBounds;
use framewright::tick::{TickDesc, TickGroup};

use crate::arguments::CameraOptions;
use crate::battle::{Grid, Rng};
use crate::camera::{self, Viewpoint};
use crate::effects::Placement;
use crate::stage::Stage;
use land::Land;
use loader::EffectLoader;

/// The camera circles this point, low enough to see the horizon, and for houses to hide each other.
const FOCUS: DVec3 = DVec3::new(0.0, 24.0, 0.0);
const START: Viewpoint = Viewpoint { yaw: 6.0, pitch: 7.5, distance: Some(175.0) };
const DEGREES_PER_SECOND: f64 = 2.0;

/// `scale` multiplies the areas of the land and the battle, and the number of everything in them.
pub(crate) fn stage(
    scale: f64,
    camera: &CameraOptions,
    aspect: f32,
    placement: Placement,
) -> Result<Stage> {
    let mut world = World::new();
    world.effects.add_kernels(include!(concat!(env!("OUT_DIR"), "/kernels.rs")));
    world.set_particle_culling(true);

    let land = Land { all: Grid::scaled(25.0, scale), field: Grid::scaled(7.0, scale) };
    city::build(&mut world.scene, land, &mut Rng(1))?;
    forest::plant(&mut world.scene, land, &mut Rng(6))?;
    land.add_ground(&mut world.scene)?;
    sky::add(&mut world.scene, land.all.half_width())?;
    let mut loader = EffectLoader::new(placement);
    let battle = armies::add(&mut world, land.field, scale, &mut loader)?;
    strikes::add(&mut world, land, scale, &mut loader)?;

    let (focus, from) = (camera.look_at.unwrap_or(FOCUS), camera.camera.unwrap_or(START));
    let from = Viewpoint { distance: from.distance.or(START.distance), ..from };
    let view_at = move |seconds: f64| {
        let turned = Viewpoint { yaw: from.yaw + DEGREES_PER_SECOND * seconds, ..from };
        camera::framing(WorldBounds::default(), focus, Some(turned), aspect)
    };
    let view = world.scene.add_view(view_at(0.0))?;
    if !camera.are_given() {
        let desc = TickDesc::new("camera").group(TickGroup::PostUpdateWork);
        world.add_tick(desc, move |game, tick| {
            game.report(tick.scene.set_view(view, view_at(tick.ticks.time())));
        })?;
    }

    let mut stage = Stage::new(world, view, sky::HAZE)?;
    (stage.game.battle, stage.focus) = (battle, focus);
    // Each light is shaded at every pixel, which is slow on a software driver.
    stage.max_lights = Some(4);
    Ok(stage)
}
