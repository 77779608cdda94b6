//! Random changes to effects, their instances, and mass FX.

use std::sync::LazyLock;

use framewright::effect::{Effect, Target};
use framewright::fx::{Fx, FxDesc, FxId, FxState, Parent, SubtypeDesc};
use framewright::glam::{DVec3, Vec3};
use framewright::particles::{Column, EffectId, Effects, Hit, InstanceDesc, InstanceId, Ticking};

use crate::churn::{Game, Parts, place, transform};
use crate::id_list::IdList;
use crate::ticks::group;

/// Its versions differ in an attribute, so that a reload has columns to move.
fn swarm(attributes: &str) -> Effect {
    let text = format!(
        r#"Effect(version: 1, parameters: {{"power": 1}}, budget: Budget(instances: 3, resume: true), emitters: [
            Emitter(name: "seeds", capacity: 700, attributes: {{ {attributes} }},
                spawn: [Timing(2), Rate("200 * user.power"), Burst(30), Lifetime(Range(0.2, 1)), Sphere(1, 4)],
                update: [Gravity], renderers: [Sprite, Light]),
            Emitter(name: "dust", capacity: 100, spawn: [OnDeath("seeds"), Lifetime(0.3)], renderers: [Ribbon]),
        ])"#
    );
    Effect::from_ron(&text).unwrap()
}

/// Each effect, with the versions that it can be reloaded to. The last two play FX.
static VERSIONS: LazyLock<[Vec<Effect>; 5]> = LazyLock::new(|| {
    let shipped = |name| Effect::load(format!("../runtime/effects/{name}.ron")).unwrap();
    let on_gpu = |effect: Effect| effect.with_target(Target::Gpu).unwrap();
    [
        vec![swarm(""), swarm(r#""heat": 2"#), on_gpu(swarm("")), shipped("trail")],
        vec![on_gpu(swarm("")), on_gpu(swarm(r#""heat": 2"#)), swarm("")],
        vec![shipped("impacts"), shipped("sparks")],
        vec![shipped("exhaust")],
        vec![on_gpu(shipped("exhaust")), shipped("exhaust")],
    ]
});
const FIRST_FOR_FX: usize = 3;

pub(crate) struct Population {
    effects: Vec<EffectId>,
    pub(crate) instances: IdList<InstanceId>,
    fx: IdList<FxId>,
    pub(crate) reloads: u64,
}

impl Population {
    pub(crate) fn new() -> Self {
        Self { effects: Vec::new(), instances: IdList::new(8), fx: IdList::new(80), reloads: 0 }
    }

    pub(crate) fn refill(&mut self, effects: &mut Effects, fx: &mut Fx) {
        self.effects.extend(VERSIONS.iter().map(|versions| effects.add(&versions[0]).unwrap()));
        for (&effect, subtype) in self.effects[FIRST_FOR_FX..].iter().zip(0..) {
            let settings = SubtypeDesc::new(effect).slots(24).cooldown(0.2).linger(0.5);
            fx.define(effects, subtype, settings).unwrap();
        }
        effects.set_collision_query(|from, to| {
            (from.y >= 0.0 && to.y < 0.0)
                .then(|| Hit::new((from.y / (from.y - to.y)) as f32, Vec3::Y))
        });
    }

    pub(crate) fn empty(&mut self, effects: &mut Effects, fx: &mut Fx) {
        self.instances.ids.clear();
        self.fx.ids.drain(..).for_each(|id| fx.release(id).unwrap());
        self.effects.drain(..).for_each(|id| effects.remove(id).unwrap());
    }
}

pub(crate) fn meddle(game: &mut Game, parts: &mut Parts<'_>) {
    make_a_call(game, parts);
    parts.effects.validate();
}

fn make_a_call(game: &mut Game, Parts { effects, scheduler, .. }: &mut Parts<'_>) {
    let Game { random, effects: it, scene, ticks, .. } = game;
    let (to, number) = (transform(random), random.f32() * 2.0);
    let ticking =
        [Ticking::Batched, Ticking::Batched, Ticking::Solo, Ticking::Manual][random.usize(..4)];
    let Some(id) = it.instances.pick(random).filter(|_| random.u8(..8) > 0) else {
        let desc =
            InstanceDesc::at(to).group(group(random)).ticking(ticking).auto_release(random.bool());
        return it.instances.add(|| effects.spawn(it.effects[random.usize(..FIRST_FOR_FX)], desc));
    };
    _ = match random.u8(..24) {
        0 | 1 => {
            return it.instances.remove(random, |id| {
                _ = effects.release(id);
                true
            });
        }
        2 => effects.activate(id),
        3 => effects.retrigger(id),
        4 => effects.restart(id),
        5 => effects.deactivate(id),
        6 if random.bool() => effects.clear(id),
        6 => effects.kill(id),
        7 if random.u8(..8) == 0 => effects.seek(id, number / 4.0),
        8 => effects.set_paused(id, random.u8(..4) == 0),
        9 => effects.set_time_scale(id, number),
        10 => effects.teleport(id, to),
        11 => effects.set_parameter(id, "power", number * number),
        12 => effects.set_emitter_enabled(id, "seeds", random.u8(..4) > 0),
        13 => effects.set_group(id, group(random)),
        14 => effects.set_ticking(id, ticking),
        15 | 16 => effects.advance(scheduler, id, number / 20.0),
        17 => scene
            .primitives
            .pick(random)
            .map_or(Ok(()), |to| effects.attach(id, to, Default::default())),
        18 => effects.detach(id),
        19 => ticks.ticks.pick(random).map_or(Ok(()), |tick| effects.follow(id, tick)),
        20 => effects.write_channel(
            "hits",
            &[
                Column::new("position", &[place(random), place(random)]),
                Column::new("normal", &[Vec3::Y; 2]),
                Column::new("power", &[number, 5.0]),
            ],
        ),
        21 if random.u8(..6) == 0 => {
            let index = random.usize(..VERSIONS.len());
            let version = random.choice(&VERSIONS[index]).unwrap();
            effects.reload(it.effects[index], version).map(|()| it.reloads += 1)
        }
        _ => effects.set_transform(id, transform(random).scaled(Vec3::ONE)),
    };
}

pub(crate) fn meddle_with_fx(game: &mut Game, Parts { fx, scheduler, .. }: &mut Parts<'_>) {
    let Game { random, effects: it, .. } = game;
    let parent = Parent::at(place(random)).velocity(Vec3::X * 8.0 * random.f32());
    let state =
        if random.bool() { FxState::on(parent, Vec3::Z) } else { FxState::at(parent.position) };
    // Some unique ids are taken, and one subtype is unknown.
    let (unique_id, subtype) = (random.u64(..1000), random.u16(..9) / 4);
    match (random.u8(..10), it.fx.pick(random)) {
        (0..3, _) => it.fx.add(|| fx.activate(FxDesc::attached(unique_id, subtype, state))),
        (3 | 4, _) => it.fx.remove(random, |id| fx.release(id).is_ok()),
        (5, _) => _ = fx.activate(FxDesc::burst(unique_id, subtype, state)),
        (6, Some(id)) => _ = fx.teleport(id, |old| *old = state),
        (7, Some(id)) => _ = fx.update(id, |old| old.hidden = !old.hidden),
        _ => {
            let step = DVec3::X * (random.f64() - 0.5);
            let moved = fx.update_all(scheduler, |_, state| match &mut state.parent {
                Some(parent) => parent.position += step,
                None => state.position += step,
            });
            moved.unwrap();
        }
    }
}
