//! The effects that are few and large, and so are ordinary instances and not FX: fires, red's air
//! strikes and blue's lightning. The last two are the gallery's own files, played at a larger scale.
//! They do without the emitters that, at this size, take a software driver longest to draw.

use anyhow::{Context, Result};
use framewright::fx::FxState;
use framewright::glam::{DVec3, Quat, Vec3};
use framewright::math::Transform;
use framewright::particles::{EffectId, Effects, InstanceDesc, InstanceId};
use framewright::scene::{Material, Primitive};
use framewright::tick::{TickDesc, TickGroup, TimerDesc, TimerId};
use framewright::{World, WorldTick};

use super::land::{Land, MEADOW};
use super::loader::EffectLoader;
use super::shapes;
use crate::battle::{BLOCK, BLUE, Battle, RED, Rng};
use crate::gallery;
use crate::stage::Game;

/// How many fires there are at a scale of 1.
const FIRES: f64 = 24.0;
/// Where the pylon stands, and where from there it looks for a tank.
const PYLON: DVec3 = DVec3::new(-70.0, 0.0, 18.0);
const PYLON_AIM: DVec3 = DVec3::new(52.0, 0.0, 36.0);
/// How many times larger than in their files the effects are played.
const EXPLOSION_SCALE: f32 = 5.0;
const SHOCKWAVE_SCALE: f32 = 4.5;
const LIGHTNING_SCALE: f32 = 9.0;

pub(super) fn add(
    world: &mut World<Game>,
    land: Land,
    scale: f64,
    loader: &mut EffectLoader,
) -> Result<()> {
    let rock = world.scene.add_mesh(shapes::rock()?)?;
    world.scene.name_mesh("rock", rock)?;
    let mut add = |file| loader.add(world, file);
    let fire = add(include_bytes!("effects/fire.ron"))?;
    let explosion = add(gallery::file("explosion.ron")?)?;
    let shockwave = add(gallery::file("shockwave.ron")?)?;
    let lightning = add(gallery::file("lightning.ron")?)?;

    light_fires(world, fire, land, (FIRES * scale).ceil() as usize)?;
    add_air_strikes(world, explosion)?;
    add_pylon(world, lightning, shockwave)
}

fn at(place: DVec3, scale: f32) -> InstanceDesc {
    InstanceDesc::at(Transform::new(place, Quat::IDENTITY, Vec3::splat(scale)))
}

/// Fires burn in the town and the forest, far enough from the camera for their smoke to be cheap to draw.
fn light_fires(world: &mut World<Game>, fire: EffectId, land: Land, count: usize) -> Result<()> {
    let reach = 2.0 * MEADOW..2.0 * MEADOW + 1.1 * land.field.half_width();
    let blocks = Vec::from_iter(land.all.blocks().filter(|it| reach.contains(&it.length())));
    let mut rng = Rng(5);
    for _ in 0..count.min(blocks.len()) {
        let corner = rng.pick(&blocks) + DVec3::new(-0.36, 0.0, 0.36) * BLOCK;
        let corner = corner.with_y(land.height(corner));
        world.effects.spawn(fire, at(corner, 1.0))?;
    }
    Ok(())
}

/// Plays an effect without some of its emitters, and releases it when it ends.
fn play(
    effects: &mut Effects,
    effect: EffectId,
    desc: InstanceDesc,
    without: &[&str],
) -> Result<InstanceId> {
    let instance = effects.spawn(effect, desc.auto_release(true))?;
    for emitter in without {
        effects.set_emitter_enabled(instance, emitter, false)?;
    }
    Ok(instance)
}

/// A little above the ground under a tank, so that a scorch there does not flicker.
fn under(battle: &Battle, tank: usize) -> DVec3 {
    battle.tanks.bodies[tank].position.with_y(0.1)
}

/// Takes a tank out, with the blast of a rocket.
fn destroy<Id>(battle: &mut Battle, tick: &mut WorldTick<Game, Id>, tank: usize) -> Result<()> {
    battle.rockets.burst(tick.fx, FxState::at(under(battle, tank)))?;
    battle.reinforce(tick.fx, tick.scene, tank)
}

/// Now and then, a blue tank in the meadow blows up.
fn add_air_strikes(world: &mut World<Game>, explosion: EffectId) -> Result<()> {
    let aims = [(26.0, 50.0), (30.0, -60.0), (-70.0, -50.0), (60.0, 0.0), (0.0, -100.0)];
    let mut aims = aims.into_iter().map(|(x, z)| DVec3::new(x, 0.0, z)).cycle();
    let mut strike = move |battle: &mut Battle, tick: &mut WorldTick<Game, TimerId>| {
        let Some(tank) = aims.next().and_then(|aim| battle.nearest_tank(aim, BLUE)) else {
            return Ok(());
        };
        play(tick.effects, explosion, at(under(battle, tank), EXPLOSION_SCALE), &["trails"])?;
        destroy(battle, tick, tank)
    };
    world.ticks.add_timer(TimerDesc::looping(4.0).first_delay(1.68), move |game, tick| {
        let outcome = strike(&mut game.battle, tick);
        game.report(outcome);
    })?;
    Ok(())
}

/// Blue's pylon strikes a red tank, holds its bolt on it until it bursts, and then rests.
struct Pylon {
    lightning: EffectId,
    shockwave: EffectId,
    /// The bolt, and the row of the tank that it is on.
    attack: Option<(InstanceId, usize)>,
    /// The game time at which the attack ends, or the next one starts.
    due: f64,
}

impl Pylon {
    fn tick(&mut self, battle: &mut Battle, tick: &mut WorldTick<Game>) -> Result<()> {
        if tick.ticks.time() >= self.due {
            if let Some((bolt, tank)) = self.attack.take() {
                tick.effects.release(bolt)?;
                destroy(battle, tick, tank)?;
            } else {
                self.attack = self.strike(battle, tick.effects)?;
            }
            self.due = tick.ticks.time() + if self.attack.is_some() { 0.9 } else { 1.8 };
        }
        if let Some((bolt, tank)) = self.attack {
            // The tank's own transform changes only once a step, but this one does in every frame.
            let shown = tick.scene.shown_transform(battle.tanks.primitives[tank]);
            let to = shown.context("a tank has no primitive")?.translation.with_y(2.5) - PYLON;
            if to.length() < MEADOW {
                tick.effects.set_parameter(bolt, "to", to.as_vec3() / LIGHTNING_SCALE)?;
            } else {
                // A rocket was quicker, and the row now holds a new tank at the edge of the field.
                tick.effects.release(bolt)?;
                self.attack = None;
            }
        }
        Ok(())
    }

    fn strike(
        &self,
        battle: &Battle,
        effects: &mut Effects,
    ) -> Result<Option<(InstanceId, usize)>> {
        let Some(tank) = battle.nearest_tank(PYLON + PYLON_AIM, RED) else { return Ok(None) };
        play(effects, self.shockwave, at(under(battle, tank), SHOCKWAVE_SCALE), &["dust", "wave"])?;
        let bolt = play(effects, self.lightning, at(PYLON, LIGHTNING_SCALE), &["glow"])?;
        effects.set_parameter(bolt, "from", Vec3::Y * shapes::PYLON_TOP / LIGHTNING_SCALE)?;
        Ok(Some((bolt, tank)))
    }
}

fn add_pylon(world: &mut World<Game>, lightning: EffectId, shockwave: EffectId) -> Result<()> {
    let scene = &mut world.scene;
    let mast =
        Primitive::new(scene.add_mesh(shapes::pylon()?)?, scene.add_material(Material::default())?);
    scene.add(mast, Transform::from_translation(PYLON))?;
    let mut pylon = Pylon { lightning, shockwave, attack: None, due: 1.76 };
    world.add_tick(TickDesc::new("pylon").group(TickGroup::PostPhysics), move |game, tick| {
        let outcome = pylon.tick(&mut game.battle, tick);
        game.report(outcome);
    })?;
    Ok(())
}
