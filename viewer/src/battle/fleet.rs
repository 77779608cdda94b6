//! Units of one kind, in arrays. Each carries an attached FX, and all are updated in bulk.

use anyhow::Result;
use framewright::fx::{Fx, FxDesc, FxId, FxState, Parent};
use framewright::glam::{Quat, Vec3};
use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::scene::{Primitive, PrimitiveId, Scene};

use super::STEP;

/// Row by row: each unit at the end of the latest fixed step, its side, and its FX.
#[derive(Debug, Default)]
pub(crate) struct Fleet {
    subtype: u16,
    /// Where on a unit its FX is.
    fx_offset: Vec3,
    pub(crate) bodies: Vec<Parent>,
    pub(crate) sides: Vec<u16>,
    pub(crate) fx: Vec<FxId>,
    /// These two are empty if the FX is all there is to see of a unit.
    pub(crate) primitives: Vec<PrimitiveId>,
    transforms: Vec<Transform>,
    /// How many unique ids it has used.
    issued: u64,
}

/// The rotation over `seconds`, approximately. It needs no sine, so it has the same bits on every machine.
pub(crate) fn turn(angular_velocity: Vec3, seconds: f32) -> Quat {
    Quat::from_vec4((angular_velocity * seconds / 2.0).extend(1.0)).normalize()
}

/// Where a unit is `seconds` after the end of the step. Its FX makes the same prediction.
fn transform(body: &Parent, seconds: f32) -> Transform {
    let position = body.position + (body.velocity * seconds).as_dvec3();
    Transform::new(position, turn(body.angular_velocity, seconds) * body.rotation, Vec3::ONE)
}

impl Fleet {
    pub(crate) fn new(subtype: u16, fx_offset: Vec3) -> Self {
        Self { subtype, fx_offset, ..Self::default() }
    }

    pub(crate) fn len(&self) -> usize {
        self.bodies.len()
    }

    fn unique_id(&mut self) -> u64 {
        self.issued += 1;
        u64::from(self.subtype) << 56 | self.issued
    }

    fn attach(&mut self, fx: &mut Fx, body: Parent, side: u16) -> Result<FxId> {
        let state = FxState::on(body, self.fx_offset).style(side);
        Ok(fx.activate(FxDesc::attached(self.unique_id(), self.subtype, state))?)
    }

    pub(crate) fn add(&mut self, fx: &mut Fx, body: Parent, side: u16) -> Result<()> {
        let id = self.attach(fx, body, side)?;
        self.fx.push(id);
        self.bodies.push(body);
        self.sides.push(side);
        Ok(())
    }

    /// Adds a primitive for each unit: a copy of the one for its side.
    pub(crate) fn add_primitives(
        &mut self,
        scene: &mut Scene,
        by_side: [Primitive; 2],
    ) -> Result<()> {
        for (body, &side) in self.bodies.iter().zip(&self.sides) {
            self.transforms.push(transform(body, 0.0));
            self.primitives.push(scene.add(by_side[usize::from(side)], transform(body, 0.0))?);
        }
        Ok(())
    }

    /// Puts a new unit in the row of one that is gone. The old one's particles live on.
    pub(crate) fn replace(
        &mut self,
        fx: &mut Fx,
        scene: &mut Scene,
        row: usize,
        body: Parent,
    ) -> Result<()> {
        fx.release(self.fx[row])?;
        (self.fx[row], self.bodies[row]) = (self.attach(fx, body, self.sides[row])?, body);
        if let Some(&primitive) = self.primitives.get(row) {
            scene.teleport(primitive, transform(&body, 0.0))?;
        }
        Ok(())
    }

    pub(crate) fn burst(&mut self, fx: &mut Fx, state: FxState) -> Result<()> {
        fx.activate(FxDesc::burst(self.unique_id(), self.subtype, state))?;
        Ok(())
    }

    pub(crate) fn update_fx(&self, fx: &mut Fx, scheduler: &Scheduler) -> Result<()> {
        Ok(fx
            .update_many(scheduler, &self.fx, |row, state| state.parent = Some(self.bodies[row]))?)
    }

    /// Sets the primitives' transforms, once a step. The scene then takes a step to get them there, so
    /// they are sent to where the units will be by then, and keep up with their FX.
    pub(crate) fn move_primitives(
        &mut self,
        scene: &mut Scene,
        scheduler: &Scheduler,
    ) -> Result<()> {
        let rows = (&mut self.transforms[..], &self.bodies[..]);
        scheduler.for_each(rows, |(goal, body)| *goal = transform(body, STEP));
        Ok(scene.set_transforms(scheduler, &self.primitives, &self.transforms)?)
    }
}
