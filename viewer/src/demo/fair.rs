//! The effects in the parks around the origin.

use anyhow::Result;
use framewright::World;
use framewright::effect::Effect;
use framewright::glam::Vec3;
use framewright::math::Transform;
use framewright::particles::InstanceDesc;

use super::BLOCK;
use crate::effects::Placement;
use crate::stage::Game;

/// Compiles one of the shipped effects, which is built into the program.
macro_rules! shipped {
    ($name:literal) => {
        Effect::from_ron(framewright::shipped_effect($name).expect(concat!($name, " is shipped")))?
    };
}

pub(super) fn add(world: &mut World<Game>, placement: Placement) -> Result<()> {
    crate::looks::name_assets(&mut world.scene)?;
    let effects = &mut world.effects;
    let place = |x: f64, height, z: f64, scale| {
        let middle = Transform::from_xyz(x * BLOCK / 2.0, height, z * BLOCK / 2.0);
        InstanceDesc::at(middle.scaled(Vec3::splat(scale)))
    };

    let fountain = placement.add(&shipped!("fountain"), effects)?;
    for side in [-1.0, 1.0] {
        let jet = effects.spawn(fountain, place(side, 0.0, side, 9.0))?;
        effects.set_parameter(jet, "strength", 0.22)?;
    }
    let others = [
        (shipped!("fire"), place(-1.0, 0.5, 1.0, 8.0)),
        (shipped!("smoke"), place(-1.0, 9.0, 1.0, 7.0)),
        (shipped!("fireworks"), place(1.0, 0.0, -1.0, 2.0)),
    ];
    for (effect, desc) in others {
        let effect = placement.add(&effect, effects)?;
        effects.spawn(effect, desc)?;
    }
    Ok(())
}
