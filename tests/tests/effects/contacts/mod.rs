//! Colliders and kill volumes are swept, so contacts are the same at any frame rate.

mod colliders;
mod events;
mod following;
mod height_fields;
mod resting;
mod solids;
mod volumes;

use crate::*;
use framewright::particles::Hit;

const RATES: [usize; 4] = [20, 30, 60, 240];

/// A half-space: the points whose dot product with the unit normal is below the level are solid.
type Wall = (DVec3, f64);

const GROUND: Wall = (DVec3::Y, 0.0);

fn tuple(vector: DVec3) -> String {
    format!("({}, {}, {})", vector.x, vector.y, vector.z)
}

/// The modules that make particles collide with `walls`: a plane for each, or else the host.
fn colliders(walls: &[Wall], by_host: bool, material: &str) -> String {
    let plane = |&(normal, level): &Wall| {
        format!(
            "CollidePlane(point: {}, normal: {}, {material}),",
            tuple(normal * level),
            tuple(normal)
        )
    };
    if by_host { format!("CollideHost({material}),") } else { walls.iter().map(plane).collect() }
}

impl Rig {
    /// Makes the host's world of `walls`, each of which stops only what comes from its front.
    fn among(mut self, walls: &[Wall]) -> Self {
        let walls = walls.to_vec();
        self.effects.set_collision_query(move |from, to| {
            let hits = walls.iter().filter_map(|&(normal, level)| {
                let [first, second] = [from, to].map(|end| end.dot(normal) - level);
                let hit = Hit::new((first / (first - second)) as f32, normal.as_vec3());
                (first >= 0.0 && second < 0.0).then_some(hit)
            });
            hits.min_by(|a, b| a.fraction.total_cmp(&b.fraction))
        });
        self
    }

    /// Runs for `seconds` at `rate` frames a second, and returns the events.
    fn listen(
        &mut self,
        seconds: usize,
        rate: usize,
    ) -> Vec<framewright::particles::ParticleEvent> {
        (0..seconds * rate)
            .flat_map(|_| self.step(1.0 / rate as f32).effects.events().to_vec())
            .collect()
    }
}

/// One particle that lives for long, and reports its collisions.
fn one(spawn: &str, update: &str) -> Rig {
    Rig::new(&format!(
        "report: [Collision], spawn: [Burst(1), Lifetime(100), {spawn}], update: [{update}]"
    ))
}
