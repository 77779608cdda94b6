//! The logic of the demo's battle. It runs at 15 Hz, and each of a step's four frames takes one part of it.

mod fleet;
mod grid;
mod rng;

use anyhow::Result;
use framewright::fx::{Fx, FxState, Parent};
use framewright::glam::{DVec3, Vec3, Vec3Swizzles};
use framewright::jobs::Scheduler;
use framewright::scene::Scene;

pub(crate) use fleet::Fleet;
use fleet::turn;
pub(crate) use grid::{BLOCK, Grid, STREET};
pub(crate) use rng::Rng;

/// The two sides. An FX has its unit's side as its style.
pub(crate) const RED: u16 = 0;
pub(crate) const BLUE: u16 = 1;

pub(crate) const HERTZ: f32 = 15.0;
pub(crate) const STEP: f32 = 1.0 / HERTZ;
/// Rockets fall faster than they should, which gives them higher arcs.
const GRAVITY: Vec3 = Vec3::new(0.0, -45.0, 0.0);
/// The chance that a tank with an enemy in sight fires in a step.
const FIRE_CHANCE: f64 = 0.12;
/// The chance that a rocket destroys a tank.
const KILL_CHANCE: f64 = 0.2;

#[derive(Debug, Default)]
pub(crate) struct Battle {
    /// The blocks that it is fought in.
    pub(crate) field: Grid,
    pub(crate) rng: Rng,
    pub(crate) tanks: Fleet,
    pub(crate) jets: Fleet,
    pub(crate) rockets: Fleet,
    /// For each crossing and side, the row of one tank whose nearest crossing it is.
    pub(crate) crossings: Vec<[Option<usize>; 2]>,
}

impl Battle {
    /// Moves every unit to the end of the step.
    pub(crate) fn advance(&mut self, scheduler: &Scheduler) {
        for (fleet, fall) in
            [(&mut self.tanks, 0.0), (&mut self.jets, 0.0), (&mut self.rockets, STEP)]
        {
            scheduler.for_each(&mut fleet.bodies[..], |body| {
                let turn = turn(body.angular_velocity, STEP);
                let velocity = turn * body.velocity + GRAVITY * fall;
                body.position += ((body.velocity + velocity) * (STEP / 2.0)).as_dvec3();
                (body.velocity, body.rotation) = (velocity, (turn * body.rotation).normalize());
            });
        }
        self.index_crossings();
    }

    pub(crate) fn index_crossings(&mut self) {
        self.crossings.clear();
        self.crossings.resize((2 * self.field.half_blocks as usize + 1).pow(2), [None; 2]);
        for (row, (tank, &side)) in self.tanks.bodies.iter().zip(&self.tanks.sides).enumerate() {
            let crossing = self.crossing(tank.position);
            self.crossings[crossing][usize::from(side)] = Some(row);
        }
    }

    fn crossing(&self, place: DVec3) -> usize {
        let half_blocks = f64::from(self.field.half_blocks);
        let cell =
            ((place.xz() / BLOCK).round() + half_blocks).map(|it| it.clamp(0.0, 2.0 * half_blocks));
        (cell.y * (2.0 * half_blocks + 1.0) + cell.x) as usize
    }

    fn enemy_near(&self, place: DVec3, side: u16) -> Option<usize> {
        self.crossings[self.crossing(place)][usize::from(1 - side)]
    }

    /// Has tanks fire at the enemy ahead of them, and sends those that leave the field back in.
    pub(crate) fn fight(&mut self, fx: &mut Fx, scene: &mut Scene) -> Result<()> {
        for row in 0..self.tanks.len() {
            let (tank, side) = (self.tanks.bodies[row], self.tanks.sides[row]);
            let heading = tank.rotation * Vec3::X;
            if tank.position.dot(heading.as_dvec3()) > self.field.half_width() {
                self.reinforce(fx, scene, row)?;
            } else if self.rng.unit() < FIRE_CHANCE
                && self.enemy_near(tank.position + (heading * 30.0).as_dvec3(), side).is_some()
            {
                self.tanks.burst(fx, FxState::on(tank, Vec3::new(4.6, 1.9, 0.0)).style(side))?;
            }
        }
        Ok(())
    }

    /// The row of the tank of this side that is nearest to a place.
    pub(crate) fn nearest_tank(&self, place: DVec3, side: u16) -> Option<usize> {
        let distance = |row: &usize| self.tanks.bodies[*row].position.distance_squared(place);
        let rows = (0..self.tanks.len()).filter(|&row| self.tanks.sides[row] == side);
        rows.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// Replaces a tank with one at the start of its lane.
    pub(crate) fn reinforce(&mut self, fx: &mut Fx, scene: &mut Scene, row: usize) -> Result<()> {
        let old = self.tanks.bodies[row];
        let heading = old.velocity.as_dvec3().normalize();
        let position =
            old.position - heading * (old.position.dot(heading) + self.field.half_width());
        self.tanks.replace(fx, scene, row, old.position(position))
    }

    /// Blows up the rockets that have landed, and launches as many.
    pub(crate) fn bombard(&mut self, fx: &mut Fx, scene: &mut Scene) -> Result<()> {
        for row in 0..self.rockets.len() {
            let (place, side) = (self.rockets.bodies[row].position, self.rockets.sides[row]);
            if place.y > 0.0 {
                continue;
            }
            let size = self.rng.between(0.7, 1.3) as f32;
            self.rockets.burst(fx, FxState::at(place.with_y(0.0)).scale(size))?;
            let is_hit = |&tank: &usize| self.tanks.bodies[tank].position.distance(place) < 8.0;
            if let Some(tank) = self.enemy_near(place, side).filter(is_hit)
                && self.rng.unit() < KILL_CHANCE
            {
                self.reinforce(fx, scene, tank)?;
            }
            let rocket = self.launch(side, 0.0);
            self.rockets.replace(fx, scene, row, rocket)?;
        }
        Ok(())
    }

    /// A rocket from some tank to an enemy a few blocks away. `progress` is from 0 at launch to 1 at impact.
    pub(crate) fn launch(&mut self, side: u16, progress: f32) -> Parent {
        let from = self.rng.pick(&self.tanks.bodies).position.with_y(2.0);
        let aim = from
            + DVec3::new(self.rng.between(-2.5, 2.5), 0.0, self.rng.between(-2.5, 2.5)) * BLOCK;
        let seconds = self.rng.between(2.4, 3.8) as f32;
        let lead = |tank: &Parent| tank.position + (tank.velocity * seconds).as_dvec3();
        let to = self.enemy_near(aim, side).map_or(aim, |tank| lead(&self.tanks.bodies[tank]));
        let (start, flown) =
            ((to - from).as_vec3() / seconds - GRAVITY * seconds / 2.0, progress * seconds);
        let position = from + ((start + GRAVITY * flown / 2.0) * flown).as_dvec3();
        Parent::at(position).velocity(start + GRAVITY * flown)
    }

    /// Gives the FX their units' new states, for the processor that follows.
    pub(crate) fn update_fx(&self, fx: &mut Fx, scheduler: &Scheduler) -> Result<()> {
        [&self.tanks, &self.jets, &self.rockets]
            .into_iter()
            .try_for_each(|it| it.update_fx(fx, scheduler))
    }

    /// Moves the primitives, once a step. The frames between steps are interpolated on the GPU.
    pub(crate) fn move_primitives(
        &mut self,
        scene: &mut Scene,
        scheduler: &Scheduler,
    ) -> Result<()> {
        self.tanks.move_primitives(scene, scheduler)?;
        self.jets.move_primitives(scene, scheduler)
    }
}
