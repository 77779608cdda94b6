//! Cars, which drive on workers and are moved in bulk.

use anyhow::Result;
use framewright::World;
use framewright::glam::{DVec3, Mat3, Vec3};
use framewright::math::Transform;
use framewright::scene::{Material, Primitive, PrimitiveId};
use framewright::tick::{Prepared, TickDesc};

use super::{BLOCK, Dice, Grid, shapes};
use crate::stage::Game;

const PAINTS: [[f32; 4]; 5] = [
    [0.9, 0.06, 0.04, 1.0],
    [0.95, 0.7, 0.04, 1.0],
    [0.06, 0.25, 0.85, 1.0],
    [0.92, 0.92, 0.92, 1.0],
    [0.04, 0.55, 0.45, 1.0],
];

/// Row by row, the cars' ids, velocities and transforms.
#[derive(Default)]
struct Traffic {
    ids: Vec<PrimitiveId>,
    velocities: Vec<DVec3>,
    transforms: Vec<Transform>,
}

pub(super) fn add(world: &mut World<Game>, grid: Grid, dice: &mut Dice) -> Result<()> {
    let scene = &mut world.scene;
    let mesh = scene.add_mesh(shapes::car()?)?;
    let paints = PAINTS.map(|color| scene.add_material(Material::new(color)));
    let paints = paints.into_iter().collect::<Result<Vec<_>, _>>()?;

    let mut traffic = Traffic::default();
    for heading in [DVec3::X, DVec3::NEG_X, DVec3::Z, DVec3::NEG_Z] {
        let right = heading.cross(DVec3::Y);
        let linear = Mat3::from_cols(heading.as_vec3(), Vec3::Y, right.as_vec3());
        for street in 1 - grid.reach..grid.reach {
            // A lane has one speed, so that its cars keep their distance.
            let velocity = heading * dice.between(9.0, 16.0);
            for block in -grid.reach..grid.reach {
                if dice.unit() < 0.4 {
                    continue;
                }
                let along = (f64::from(block) + dice.between(0.0, 0.85)) * BLOCK;
                let translation = heading * along + right * (f64::from(street) * BLOCK + 3.5);
                let car = Primitive::new(mesh, dice.pick(&paints)).draw_distance(700.0);
                traffic.ids.push(scene.add(car, Transform { translation, linear })?);
                traffic.velocities.push(velocity);
                traffic.transforms.push(Transform { translation, linear });
            }
        }
    }

    let edge = DVec3::splat(grid.half_width());
    world.ticks.add_concurrent_tick(
        TickDesc::new("traffic"),
        traffic,
        |_, _, _| Prepared::Run,
        move |traffic, tick| {
            let cars = (&mut traffic.transforms[..], &traffic.velocities[..]);
            tick.scheduler.for_each(cars, |(car, &velocity)| {
                car.translation += velocity * f64::from(tick.dt);
                if car.translation.abs().cmpgt(edge).any() {
                    car.translation = (car.translation + edge).rem_euclid(2.0 * edge) - edge;
                }
            });
        },
        |traffic, game, tick| {
            game.report(tick.scene.set_transforms(
                tick.scheduler,
                &traffic.ids,
                &traffic.transforms,
            ));
        },
    )?;
    Ok(())
}
