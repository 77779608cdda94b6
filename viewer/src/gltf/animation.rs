//! Keyframes of nodes' translation, rotation and scale.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use framewright::glam::{Quat, Vec4};
use gltf::json;
use gltf::json::animation::{Interpolation, Property};
use gltf::json::validation::Checked;

use super::Warnings;
use super::accessor::Accessor;
use super::budget::Budget;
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
    times: Arc<[f32]>,
    /// A cubic track has three for each time: the tangent in, the value, and the tangent out.
    values: Arc<[Vec4]>,
}

/// A track whose keyframes have not been read.
struct Channel {
    /// Its index in its animation.
    index: usize,
    node: usize,
    property: Property,
    interpolation: Interpolation,
    times: Accessor,
    values: Accessor,
}

impl Channel {
    /// A channel gives none if it has no keyframes, or sets no part of a node's transform.
    fn of(
        document: &Document,
        animation: &json::Animation,
        index: usize,
        warnings: &mut Warnings,
    ) -> Result<Option<Self>> {
        let json::animation::Channel { sampler, target, .. } = &animation.channels[index];
        item(&document.root.nodes, target.node, "node")?;
        let sampler = item(&animation.samplers, *sampler, "sampler")?;
        let property = match target.path {
            Checked::Valid(Property::MorphTargetWeights) => return Ok(None),
            Checked::Valid(property) => property,
            Checked::Invalid => {
                warnings
                    .insert("animations of a `path` that glTF does not define are left out".into());
                return Ok(None);
            }
        };
        let interpolation = known(&sampler.interpolation, "interpolation")?;
        let (times, values) =
            (document.accessor(sampler.input, 1)?, document.accessor(sampler.output, 4)?);
        let per_key = if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        let (has, needed) = (values.count, times.count.saturating_mul(per_key));
        ensure!(has == needed, "it has {has} values where {needed} are needed");
        let node = target.node.value();
        Ok((has > 0).then_some(Self { index, node, property, interpolation, times, values }))
    }
}

/// The channels of each animation that plays, with that animation's index.
pub(super) struct Animations(Vec<(usize, Vec<Channel>)>);

impl Animations {
    /// All of a file's animations play together, except one that sets a property which an earlier one sets.
    pub(super) fn plan(
        document: &Document,
        budget: &mut Budget,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let (mut all, mut left_out, mut driven) = (Vec::new(), Vec::new(), HashSet::new());
        for (n, animation) in document.root.animations.iter().enumerate() {
            let mut channels = Vec::new();
            for m in 0..animation.channels.len() {
                let channel = Channel::of(document, animation, m, warnings);
                channels.extend(channel.with_context(|| format!("animation {n}, channel {m}"))?);
            }
            let target = |channel: &Channel| (channel.node, channel.property as u8);
            if channels.iter().any(|channel| driven.contains(&target(channel))) {
                left_out.push(n);
                continue;
            }
            driven.extend(channels.iter().map(target));
            all.push((n, channels));
        }
        if let [first, more @ ..] = &left_out[..] {
            let more = if more.is_empty() {
                String::new()
            } else {
                format!(", and so are {} more", more.len())
            };
            warnings.insert(format!(
                "animation {first} is left out, since an earlier one moves the same nodes{more}"
            ));
        }
        let mut entered = HashSet::new();
        for Channel { times, values, .. } in all.iter().flat_map(|it| &it.1) {
            for (accessor, size) in [(times, size_of::<f32>()), (values, size_of::<Vec4>())] {
                // While they are read, keyframes take twice their size.
                if entered.insert(accessor) {
                    budget.add_read(
                        (accessor.count as u64).saturating_mul(2 * size as u64),
                        [accessor],
                    );
                }
            }
        }
        Ok(Self(all))
    }

    /// Tracks with the same keyframes share them.
    pub(super) fn load(&self) -> Result<Vec<Track>> {
        let (mut all, mut all_times, mut all_values) = (Vec::new(), HashMap::new(), HashMap::new());
        for (n, channels) in &self.0 {
            let mut tracks = Vec::new();
            for channel in channels {
                let Channel { index, node, property, interpolation, .. } = *channel;
                let place = || format!("animation {n}, channel {index}");
                let times =
                    shared(&mut all_times, &channel.times, read_times).with_context(place)?;
                let values =
                    shared(&mut all_values, &channel.values, read_values).with_context(place)?;
                let period = times[times.len() - 1].into();
                tracks.push(Track { node, property, period, interpolation, times, values });
            }
            let period = tracks.iter().map(|track| track.period).fold(0.0, f64::max);
            all.extend(tracks.into_iter().map(|track| Track { period, ..track }));
        }
        Ok(all)
    }
}

fn shared<'a, T>(
    known: &mut HashMap<&'a Accessor, Arc<[T]>>,
    accessor: &'a Accessor,
    read: fn(&Accessor) -> Result<Arc<[T]>>,
) -> Result<Arc<[T]>> {
    if !known.contains_key(accessor) {
        known.insert(accessor, read(accessor)?);
    }
    Ok(known[accessor].clone())
}

fn read_times(accessor: &Accessor) -> Result<Arc<[f32]>> {
    let times = accessor.floats::<1>()?.into_flattened();
    let ordered = times.is_sorted() && times.iter().all(|time| time.is_finite());
    ensure!(ordered, "its times are not finite and in order");
    Ok(times.into())
}

fn read_values(accessor: &Accessor) -> Result<Arc<[Vec4]>> {
    let values: Arc<[_]> = accessor.floats()?.into_iter().map(Vec4::from_array).collect();
    ensure!(values.iter().all(|value| value.is_finite()), "its values are not finite");
    Ok(values)
}

impl Track {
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
