//! The host's side of every case: units that drive in circles, of which some die and some fire.

use framewright::fx::{FxState, Parent};
use framewright::glam::{DVec3, Quat, Vec3};

pub(super) const STEP: f32 = 1.0 / 15.0;
/// Where on a unit its FX is.
pub(super) const OFFSET: Vec3 = Vec3::new(0.0, 1.0, 2.0);

/// Units in arrays, as an ECS would keep them.
pub(super) struct Army {
    pub(super) positions: Vec<DVec3>,
    rotations: Vec<Quat>,
    velocities: Vec<Vec3>,
    angular_velocities: Vec<Vec3>,
    /// In this step: the hundredth of the units that is replaced, and the hundredth that fires.
    pub(super) replaced: Vec<usize>,
    pub(super) firing: Vec<usize>,
    pub(super) steps: u64,
    rng: fastrand::Rng,
}

impl Army {
    pub(super) fn new(units: usize) -> Self {
        let mut rng = fastrand::Rng::with_seed(8);
        let place = |n| DVec3::new((n % 1000) as f64, 0.0, (n / 1000) as f64) * 2.0;
        let rotations: Vec<_> =
            (0..units).map(|_| Quat::from_rotation_y(rng.f32() * 6.0)).collect();
        Self {
            positions: (0..units).map(place).collect(),
            velocities: rotations.iter().map(|&turn| turn * Vec3::NEG_Z * 10.0).collect(),
            rotations,
            angular_velocities: (0..units).map(|_| Vec3::Y * (rng.f32() - 0.5)).collect(),
            replaced: Vec::new(),
            firing: Vec::new(),
            steps: 0,
            rng,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.positions.len()
    }

    /// Takes a fixed step. No side counts its time.
    pub(super) fn march(&mut self) {
        self.steps += 1;
        for unit in 0..self.len() {
            let turn = Quat::from_vec4((self.angular_velocities[unit] * STEP / 2.0).extend(1.0));
            self.positions[unit] += (self.velocities[unit] * STEP).as_dvec3();
            self.rotations[unit] = (turn * self.rotations[unit]).normalize();
            self.velocities[unit] = self.rotations[unit] * Vec3::NEG_Z * 10.0;
        }
        for chosen in [&mut self.replaced, &mut self.firing] {
            chosen.clear();
            let hundreds = (0..self.positions.len()).step_by(100);
            chosen.extend(hundreds.map(|first| first + self.rng.usize(..100)));
        }
    }

    #[inline]
    pub(super) fn body(&self, unit: usize) -> Parent {
        Parent::at(self.positions[unit])
            .rotation(self.rotations[unit])
            .velocity(self.velocities[unit])
            .angular_velocity(self.angular_velocities[unit])
    }

    #[inline]
    pub(super) fn state(&self, unit: usize) -> FxState {
        FxState::on(self.body(unit), OFFSET)
    }

    /// Where a unit's FX is, `seconds` after the step.
    #[inline]
    pub(super) fn pose(&self, unit: usize, seconds: f32) -> (DVec3, Quat) {
        let turn = Quat::from_vec4((self.angular_velocities[unit] * seconds / 2.0).extend(1.0));
        let rotation = (turn * self.rotations[unit]).normalize();
        let offset = self.velocities[unit] * seconds + rotation * OFFSET;
        (self.positions[unit] + offset.as_dvec3(), rotation)
    }
}
