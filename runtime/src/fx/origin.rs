//! Keeps a batch's instance near most of its FX, since particles are `f32` offsets from it.
//!
//! A few strays, such as units that are parked far outside the map, must not decide where that is.

use glam::DVec3;

/// Instances stand on a grid of this spacing, so that they seldom move, and in a small world never.
const SPACING: f64 = 4096.0;
/// Each full pass looks at this many FX of a batch, and at the rest only if these are far away.
const SAMPLE: usize = 15;

/// The nearest point of the grid.
pub(super) fn snap(place: DVec3) -> DVec3 {
    (place / SPACING).round() * SPACING
}

/// Another origin, if most of `places` would be less than half as far from it.
pub(super) fn closer_to_most(
    origin: DVec3,
    places: impl Iterator<Item = DVec3> + Clone,
) -> Option<DVec3> {
    let distance = |a: DVec3, b: DVec3| (a - b).abs().max_element();
    let other = snap(median(places.clone()).filter(|&it| distance(it, origin) > SPACING)?);
    let vote = |place| if 2.0 * distance(place, other) < distance(place, origin) { 1 } else { -1 };
    (places.map(vote).sum::<i64>() > 0).then_some(other)
}

/// The median of the first few places, along each axis.
fn median(places: impl Iterator<Item = DVec3>) -> Option<DVec3> {
    let (mut sample, mut count) = ([DVec3::ZERO; SAMPLE], 0);
    for place in places.take(SAMPLE) {
        sample[count] = place;
        count += 1;
    }
    let along = |axis: usize| {
        sample[..count].sort_unstable_by(|a, b| a[axis].total_cmp(&b[axis]));
        sample[count / 2][axis]
    };
    (count > 0).then(|| DVec3::from_array(std::array::from_fn(along)))
}
