//! Sets the battle up: its effects, its two armies, its fires and its ticks.

use anyhow::Result;
use framewright::effect::Effect;
use framewright::fx::{Parent, SubtypeDesc};
use framewright::glam::{DVec3, Mat3, Quat, Vec3};
use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::particles::InstanceDesc;
use framewright::scene::{Material, Primitive};
use framewright::tick::{FixedRate, TickDesc, TickGroup};
use framewright::{World, WorldTick};

use super::shapes;
use crate::battle::{BLOCK, Battle, Fleet, Grid, HERTZ, Rng};
use crate::effects::Placement;
use crate::stage::Game;

const PAINTS: [[f32; 4]; 2] = [[1.0, 0.3, 0.08, 1.0], [0.15, 0.6, 1.0, 1.0]];
/// How many there are of each, at a scale of 1.
const TANKS: f64 = 2000.0;
const SQUADRONS: f64 = 60.0;
const ROCKETS: f64 = 150.0;
const FIRES: f64 = 24.0;

pub(super) fn add(world: &mut World<Game>, scale: f64, placement: Placement) -> Result<Battle> {
    crate::art::generated::name_assets(&mut world.scene)?;
    let mut fleet = |subtype, text, fx_offset| {
        let effect = placement.add(&Effect::from_ron(text)?, &mut world.effects)?;
        world.fx.define(&mut world.effects, subtype, SubtypeDesc::new(effect))?;
        anyhow::Ok(Fleet::new(subtype, fx_offset))
    };
    let mut battle = Battle {
        field: Grid::scaled(7.0, scale),
        rng: Rng(2),
        tanks: fleet(0, include_str!("effects/tank.ron"), Vec3::ZERO)?,
        jets: fleet(1, include_str!("effects/jet.ron"), Vec3::NEG_X * 3.0)?,
        rockets: fleet(2, include_str!("effects/rocket.ron"), Vec3::ZERO)?,
        crossings: Vec::new(),
    };
    let count = |base: f64| (base * scale).ceil() as usize;
    add_tanks(world, &mut battle, count(TANKS))?;
    add_jets(world, &mut battle, count(SQUADRONS))?;
    battle.index_crossings();
    for side in [0, 1].into_iter().cycle().take(count(ROCKETS)) {
        let progress = battle.rng.unit() as f32;
        let rocket = battle.launch(side, progress);
        battle.rockets.add(&mut world.fx, rocket, side)?;
    }
    add_fires(world, &mut battle, count(FIRES), placement)?;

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
    // Without this, the FX would be missing from the first frame.
    world.process_fx(&Scheduler::new(0)?)?;
    Ok(battle)
}

/// Both sides drive down every street of the field, against each other.
fn add_tanks(world: &mut World<Game>, battle: &mut Battle, count: usize) -> Result<()> {
    let Battle { field, rng, tanks, .. } = battle;
    let headings = [(0, Vec3::X), (1, Vec3::NEG_X), (0, Vec3::Z), (1, Vec3::NEG_Z)];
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
    for side in [0, 1].into_iter().cycle().take(squadrons) {
        let leader = field.somewhere(rng).with_y(rng.between(35.0, 60.0));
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

/// Fires are few and stand still, so they are ordinary instances.
fn add_fires(
    world: &mut World<Game>,
    battle: &mut Battle,
    count: usize,
    placement: Placement,
) -> Result<()> {
    let fire = Effect::from_ron(include_str!("effects/wreck.ron"))?;
    let fire = placement.add(&fire, &mut world.effects)?;
    for _ in 0..count {
        let corner = (battle.field.somewhere(&mut battle.rng) / BLOCK).round() * BLOCK;
        let place = Transform::from_translation(corner + DVec3::new(8.0, 0.0, 8.0));
        world.effects.spawn(fire, InstanceDesc::at(place))?;
    }
    Ok(())
}

fn add_ticks(world: &mut World<Game>) -> Result<()> {
    type Work = fn(&mut Battle, &mut WorldTick<Game>) -> Result<()>;
    world.ticks.set_fixed_rate(Some(FixedRate::hertz(HERTZ.into()).sub_frames(4)))?;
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
        (TickDesc::new("show units").group(TickGroup::PostPhysics), |battle, tick| {
            battle.show(tick.scene, tick.scheduler, tick.ticks.interpolation())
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
