//! Sets the battle up: its two armies, their FX and their ticks.

use anyhow::Result;
use framewright::fx::{Parent, SubtypeDesc};
use framewright::glam::{Mat3, Quat, Vec3};
use framewright::jobs::Scheduler;
use framewright::scene::{Material, Primitive};
use framewright::tick::{FixedRate, TickDesc};
use framewright::{World, WorldTick};

use super::loader::EffectLoader;
use super::shapes;
use crate::battle::{BLOCK, BLUE, Battle, Fleet, Grid, HERTZ, RED, Rng, STEP};
use crate::stage::Game;

const PAINTS: [[f32; 4]; 2] = [[1.0, 0.3, 0.08, 1.0], [0.15, 0.6, 1.0, 1.0]];
/// How many there are of each, at a scale of 1.
const TANKS: f64 = 2000.0;
const SQUADRONS: f64 = 60.0;
const ROCKETS: f64 = 150.0;

pub(super) fn add(
    world: &mut World<Game>,
    field: Grid,
    scale: f64,
    loader: &mut EffectLoader,
) -> Result<Battle> {
    let mut fleet = |subtype, file: &[u8], fx_offset| {
        let effect = loader.add(world, file)?;
        world.fx.define(&mut world.effects, subtype, SubtypeDesc::new(effect))?;
        anyhow::Ok(Fleet::new(subtype, fx_offset))
    };
    let mut battle = Battle {
        field,
        rng: Rng(8),
        tanks: fleet(0, include_bytes!("effects/tank.ron"), Vec3::ZERO)?,
        jets: fleet(1, include_bytes!("effects/jet.ron"), Vec3::NEG_X * 3.0)?,
        rockets: fleet(2, include_bytes!("effects/rocket.ron"), Vec3::ZERO)?,
        crossings: Vec::new(),
    };
    let count = |base: f64| (base * scale).ceil() as usize;
    add_tanks(world, &mut battle, count(TANKS))?;
    add_jets(world, &mut battle, count(SQUADRONS))?;
    battle.index_crossings();
    for side in [RED, BLUE].into_iter().cycle().take(count(ROCKETS)) {
        let progress = battle.rng.unit() as f32;
        let rocket = battle.launch(side, progress);
        battle.rockets.add(&mut world.fx, rocket, side)?;
    }

    for (fleet, mesh) in [(&mut battle.tanks, shapes::tank()?), (&mut battle.jets, shapes::jet()?)]
    {
        let mesh = world.scene.add_mesh(mesh)?;
        let [red, blue] = PAINTS.map(|paint| {
            let glow = Vec3::from_slice(&paint) * 0.08;
            world.scene.add_material(Material::new(paint).emissive(glow))
        });
        fleet.add_primitives(
            &mut world.scene,
            [red?, blue?].map(|paint| Primitive::new(mesh, paint)),
        )?;
    }
    add_ticks(world)?;

    // The first step ends only after four frames. Until then, the FX would be missing and the units still.
    let scheduler = Scheduler::new(0)?;
    world.process_fx(&scheduler)?;
    world.scene.interpolate_moves(Some(0.0..STEP.into()))?;
    battle.move_primitives(&mut world.scene, &scheduler)?;
    world.scene.interpolate_moves(None)?;
    Ok(battle)
}

/// Both sides drive down every street of the field, against each other.
fn add_tanks(world: &mut World<Game>, battle: &mut Battle, count: usize) -> Result<()> {
    let Battle { field, rng, tanks, .. } = battle;
    let headings = [(RED, Vec3::X), (BLUE, Vec3::NEG_X), (RED, Vec3::Z), (BLUE, Vec3::NEG_Z)];
    let streets = 1 - field.half_blocks..field.half_blocks;
    let lanes: Vec<_> =
        streets.flat_map(|street| headings.map(|heading| (street, heading))).collect();
    for (lane, &(street, (side, heading))) in lanes.iter().enumerate() {
        let (right, column) = (heading.cross(Vec3::Y), (lane..count).step_by(lanes.len()).count());
        let rotation = Quat::from_mat3(&Mat3::from_cols(heading, Vec3::Y, right));
        // A lane has one speed, so that its tanks keep their distance.
        let velocity = heading * rng.between(8.0, 13.0) as f32;
        for nth in 0..column {
            let along = 2.0 * (nth as f64 + rng.between(0.0, 0.55)) / column as f64 - 1.0;
            let position = heading.as_dvec3() * along * field.half_width()
                + right.as_dvec3() * (f64::from(street) * BLOCK + 3.5);
            let tank = Parent::at(position).rotation(rotation).velocity(velocity);
            tanks.add(&mut world.fx, tank, side)?;
        }
    }
    Ok(())
}

/// Squadrons of three fly in circles, banking into them.
fn add_jets(world: &mut World<Game>, battle: &mut Battle, squadrons: usize) -> Result<()> {
    let Battle { field, rng, jets, .. } = battle;
    for side in [RED, BLUE].into_iter().cycle().take(squadrons) {
        let leader = field.somewhere(rng).with_y(rng.between(80.0, 150.0));
        let heading = field.somewhere(rng).as_vec3().normalize_or(Vec3::X);
        let spin = Vec3::Y * (rng.between(0.5, 0.9) * rng.pick(&[-1.0, 1.0])) as f32;
        let up = (Vec3::Y + spin.cross(heading)).normalize();
        let rotation = Quat::from_mat3(&Mat3::from_cols(heading, up, heading.cross(up)));
        for place in [Vec3::ZERO, Vec3::new(-6.0, 0.0, 7.0), Vec3::new(-6.0, 0.0, -7.0)] {
            let offset = rotation * place;
            let (position, velocity) =
                (leader + offset.as_dvec3(), heading * 50.0 + spin.cross(offset));
            jets.add(
                &mut world.fx,
                Parent::at(position).rotation(rotation).velocity(velocity).angular_velocity(spin),
                side,
            )?;
        }
    }
    Ok(())
}

fn add_ticks(world: &mut World<Game>) -> Result<()> {
    type Work = fn(&mut Battle, &mut WorldTick<Game>) -> Result<()>;
    world.ticks.set_fixed_rate(Some(FixedRate::hertz(HERTZ.into()).sub_frames(4)))?;
    world.set_move_interpolation(true);
    let ticks: [(TickDesc, Work); 5] = [
        (TickDesc::new("advance").sub_frame(0), |battle, tick| {
            battle.advance(tick.scheduler);
            Ok(())
        }),
        (TickDesc::new("fight").sub_frame(1), |battle, tick| battle.fight(tick.fx, tick.scene)),
        (TickDesc::new("bombard").sub_frame(2), |battle, tick| battle.bombard(tick.fx, tick.scene)),
        (TickDesc::new("feed FX").sub_frame(3), |battle, tick| {
            battle.update_fx(tick.fx, tick.scheduler)
        }),
        (TickDesc::new("move units").sub_frame(3), |battle, tick| {
            battle.move_primitives(tick.scene, tick.scheduler)
        }),
    ];
    for (desc, work) in ticks {
        world.add_tick(desc, move |game, tick| {
            let outcome = work(&mut game.battle, tick);
            game.report(outcome);
        })?;
    }
    Ok(())
}
