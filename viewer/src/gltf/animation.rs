//! Keyframes of nodes' translation, rotation and scale.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use framewright::glam::{Quat, Vec4};
use gltf::json;
use gltf::json::animation::{Interpolation, Property};

use super::Warnings;
use super::document::{Document, item, known};

/// One property of one node over time.
#[derive(Debug)]
pub(super) struct Track {
    /// The node's index in the file.
    pub(super) node: usize,
    pub(super) property: Property,
    /// The length of its animation, after which it starts again.
    pub(super) period: f64,
    interpolation: Interpolation,
    times: Vec<f32>,
    /// A cubic track has three for each time: the tangent in, the value, and the tangent out.
    values: Vec<Vec4>,
}

/// All of a file's animations play together, except one that sets a property which an earlier one sets.
pub(super) fn load(document: &Document, warnings: &mut Warnings) -> Result<Vec<Track>> {
    let (mut all, mut driven) = (Vec::new(), HashSet::new());
    for (n, animation) in document.root.animations.iter().enumerate() {
        let mut tracks = Vec::new();
        for (m, channel) in animation.channels.iter().enumerate() {
            let track = Track::load(document, animation, channel);
            tracks.extend(track.with_context(|| format!("animation {n}, channel {m}"))?);
        }
        let target = |track: &Track| (track.node, track.property as u8);
        if tracks.iter().any(|track| driven.contains(&target(track))) {
            warnings.insert(format!(
                "animation {n} is left out, since an earlier one moves the same nodes"
            ));
            continue;
        }
        driven.extend(tracks.iter().map(target));
        let period = tracks.iter().map(|track| track.period).fold(0.0, f64::max);
        all.extend(tracks.into_iter().map(|track| Track { period, ..track }));
    }
    Ok(all)
}

impl Track {
    /// A channel of morph weights gives no track.
    fn load(
        document: &Document,
        animation: &json::Animation,
        channel: &json::animation::Channel,
    ) -> Result<Option<Self>> {
        item(&document.root.nodes, channel.target.node, "node")?;
        let sampler = item(&animation.samplers, channel.sampler, "sampler")?;
        let property = known(&channel.target.path, "path")?;
        if property == Property::MorphTargetWeights {
            return Ok(None);
        }
        let interpolation = known(&sampler.interpolation, "interpolation")?;
        let times = document.floats::<1>(sampler.input)?.into_flattened();
        let values: Vec<_> =
            document.floats(sampler.output)?.into_iter().map(Vec4::from_array).collect();

        let last = *times.last().context("it has no keyframes")?;
        let ordered = times.is_sorted() && times.iter().all(|time| time.is_finite());
        ensure!(ordered, "its times are not finite and in order");
        let needed = times.len() * if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        ensure!(values.len() == needed, "it has {} values where {needed} are needed", values.len());
        ensure!(values.iter().all(|value| value.is_finite()), "its values are not finite");
        let node = channel.target.node.value();
        Ok(Some(Self { node, property, period: last.into(), interpolation, times, values }))
    }

    /// The value at `time`, which has not been wrapped to the period yet.
    pub(super) fn sample(&self, time: f64) -> Vec4 {
        // Rounding in a sum of steps must not carry the end of a loop over to its start.
        let loops =
            if self.period > 0.0 { (time / self.period - 1e-6).floor().max(0.0) } else { 0.0 };
        let time = (time - loops * self.period) as f32;
        let cubic = self.interpolation == Interpolation::CubicSpline;
        let value = |key: usize| self.values[if cubic { 3 * key + 1 } else { key }];

        let next = self.times.partition_point(|&key| key <= time);
        if next == 0 || next == self.times.len() {
            return value(next.saturating_sub(1));
        }
        let (key, span) = (next - 1, self.times[next] - self.times[next - 1]);
        let (from, to, t) = (value(key), value(next), (time - self.times[key]) / span);
        match self.interpolation {
            Interpolation::Step => from,
            Interpolation::Linear if self.property == Property::Rotation => {
                rotation(from).slerp(rotation(to), t).into()
            }
            Interpolation::Linear => from + (to - from) * t,
            Interpolation::CubicSpline => {
                let (leaving, arriving) =
                    (self.values[3 * key + 2] * span, self.values[3 * next] * span);
                let eased = from + (to - from) * (t * t * (3.0 - 2.0 * t));
                eased + (leaving * (1.0 - t) - arriving * t) * (t * (1.0 - t))
            }
        }
    }
}

/// Files' quaternions are seldom quite of unit length, and a cubic one between keys never is.
pub(super) fn rotation(value: Vec4) -> Quat {
    Quat::from_vec4(value.normalize_or(Vec4::W))
}
