//! Culls each source's spans for each view, and orders the draws of the renderers that are left.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use bytemuck::{Pod, Zeroable};
use framewright::packet::AssetNames;
use framewright_shaders::records::MAX_LIGHTS;

use super::bands::{Bands, Kind, MOST_BANDS, Part};
use super::order::{BLOCK, CONTROL_BYTES, Ordering, list_bytes};
use super::settings::{Settings, Shape, Style};
use super::source::{Reach, Source, Span};
use super::{Eye, fit};
use crate::barrier::Use;
use crate::buffer::Buffer;
use crate::descriptors::{Binding, DescriptorSet};
use crate::device::Device;
use crate::error::{Error, within};
use crate::frame::Frame;
use crate::renderer::{Assets, RendererDesc};
use crate::staging::Staged;

/// The largest alignment that a device may ask of a descriptor's offset.
const ALIGNMENT: u64 = 256;
const CONTROL_STRIDE: u64 = CONTROL_BYTES.next_multiple_of(ALIGNMENT);

/// A span as one view sees it. It is `Place` in the shaders.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Place {
    x_axis: [f32; 3],
    tie: u32,
    y_axis: [f32; 3],
    seen: u32,
    z_axis: [f32; 3],
    scale: f32,
    origin: [f32; 4],
}

impl Place {
    fn new(Span { instance, transform, .. }: &Span, eye: &Eye, seen: bool) -> Self {
        let [x_axis, y_axis, z_axis] = transform.linear.to_cols_array_2d();
        let origin = (transform.translation - eye.position).as_vec3().extend(0.0).into();
        // The low half of an id is its slot, which no two live instances share.
        let (tie, scale) = (*instance as u32, transform.linear.x_axis.length());
        Self { x_axis, tie, y_axis, seen: seen.into(), z_axis, scale, origin }
    }
}

/// One renderer of one emitter, for all the instances that one view sees.
#[derive(Debug)]
pub(super) struct Draw {
    /// Its place among the packet's views.
    pub(super) view: usize,
    effect: u64,
    /// The renderer's order, its emitter's place in the effect, and its own in the emitter.
    rank: (i32, usize, usize),
    /// The mean depth of the spans that the view sees.
    depth: f64,
    pub(super) style: Style,
    pub(super) set: DescriptorSet,
    pub(super) control_set: DescriptorSet,
    /// For lights, the view's constants.
    pub(super) view_set: Option<DescriptorSet>,
    /// Where its commands are in the buffer of controls.
    pub(super) control: u64,
    source: [vk::DescriptorBufferInfo; 2],
    places: Range<usize>,
    lists: Range<u64>,
}

/// One band of a draw.
#[derive(Clone, Copy, Debug)]
struct Call {
    draw: usize,
    band: u32,
}

#[derive(Debug)]
pub(super) struct Draws {
    pub(super) ordering: Ordering,
    most_lights: u32,
    most_bands: u32,
    /// By view and effect.
    draws: Vec<Draw>,
    /// By view, and then in the order in which they are drawn.
    calls: Vec<Call>,
    bands: Bands,
    places: Vec<Place>,
    staged: Staged,
    /// The places, the controls and the lists of all draws.
    buffers: [Option<Buffer>; 3],
}

impl Draws {
    pub(super) fn new(device: &Arc<Device>, desc: &RendererDesc) -> Result<Self, Error> {
        Ok(Self {
            ordering: Ordering::new(device)?,
            most_lights: desc.max_lights.min(MAX_LIGHTS) as u32,
            most_bands: desc.max_particle_bands.clamp(1, MOST_BANDS as usize) as u32,
            draws: Vec::new(),
            calls: Vec::new(),
            bands: Bands::default(),
            places: Vec::new(),
            staged: Staged::default(),
            buffers: Default::default(),
        })
    }

    /// Returns how many bytes it staged.
    pub(super) fn stage<'a>(
        &mut self,
        frame: &mut Frame<'_>,
        sources: impl Iterator<Item = Source<'a>> + Clone,
        eyes: &[Eye],
        (names, assets): (&AssetNames, &Assets),
    ) -> Result<u64, Error> {
        self.draws.clear();
        self.calls.clear();
        self.places.clear();
        let most_groups = frame.device().limits.max_compute_work_group_count[0];
        for (view, eye) in eyes.iter().enumerate() {
            let first = self.draws.len();
            self.bands.parts.clear();
            for source in sources.clone().filter(|source| source.capacity > 0) {
                let groups = source.capacity.div_ceil(BLOCK).into();
                within("an emitter", groups, "maxComputeWorkGroupCount", most_groups)?;
                self.add(&source, (view, eye), (names, assets))?;
            }
            self.draws[first..].sort_unstable_by_key(|it| (it.effect, it.rank));
            self.split(first, eye);
            self.order(first);
        }
        if self.draws.is_empty() {
            return Ok(0);
        }

        let (mut controls, mut lists) = (0, 0);
        for draw in &mut self.draws {
            (draw.control, draw.lists) =
                (controls, lists..lists + list_bytes(&draw.style.settings));
            (controls, lists) =
                (controls + CONTROL_STRIDE, draw.lists.end.next_multiple_of(ALIGNMENT));
        }
        let sizes = [size_of_val(&self.places[..]) as u64, controls, lists];
        for (buffer, bytes) in self.buffers.iter_mut().zip(sizes) {
            fit(buffer, frame, "particle draws", bytes, vk::BufferUsageFlags::INDIRECT_BUFFER)?;
        }
        self.staged = frame.stage(&[bytemuck::cast_slice(&self.places)])?;
        self.ordering.plan(&self.draws);
        Ok(self.staged.range)
    }

    /// Adds the draws of one source in one view.
    fn add(
        &mut self,
        source: &Source<'_>,
        (view, eye): (usize, &Eye),
        (names, assets): (&AssetNames, &Assets),
    ) -> Result<(), Error> {
        let (first_place, first_draw) = (self.places.len(), self.draws.len());
        let (effect, first_part, mut depth) = (source.emitter.0, self.bands.parts.len(), 0.0);
        for (&span, place) in source.spans.iter().zip(first_place..) {
            let middle = match span.reach {
                Reach::Nowhere => None,
                Reach::Within(it) => eye.frustum.sees(&it, f32::INFINITY).then_some(it.center),
                Reach::Around(it) => Some(it.center),
                Reach::Anywhere => Some(span.transform.translation),
            };
            self.places.push(Place::new(&span, eye, middle.is_some()));
            if let Some(middle) = middle {
                self.bands.parts.push(Part { effect, span, place });
                depth += eye.depth_of(middle);
            }
        }
        let seen = self.bands.parts.len() - first_part;

        let renderers = source.renderers.iter().enumerate();
        for (n, renderer) in renderers.filter(|(_, it)| it.layers & eye.layers != 0) {
            // A light reaches beyond its emitter's bounds, so it is culled by itself.
            let light = Style::of_light(source, &renderer.kind, self.most_lights);
            let drawn = || Style::new(source, &renderer.kind, names, assets).filter(|_| seen > 0);
            let Some(mut style) = light.or_else(drawn) else { continue };
            style.settings.forward = eye.forward.into();
            let single = || self.ordering.control_layout.allocate();
            self.draws.push(Draw {
                view,
                effect,
                rank: (renderer.order, source.emitter.1, n),
                depth: depth / seen.max(1) as f64,
                style,
                set: self.ordering.draw_layout.allocate()?,
                control_set: single()?,
                view_set: light.map(|_| single()).transpose()?,
                control: 0,
                source: source.descriptors(),
                places: first_place..self.places.len(),
                lists: 0..0,
            });
        }
        if !self.draws[first_draw..].iter().any(|draw| draw.style.is_blended()) {
            self.bands.parts.truncate(first_part);
        }
        let kept = if self.draws.len() == first_draw { first_place } else { self.places.len() };
        let aligned = kept.next_multiple_of(ALIGNMENT as usize / size_of::<Place>());
        self.places.resize(aligned, Place::zeroed());
        Ok(())
    }

    /// Gives a band to each place that the view of the draws from `first` on sees.
    fn split(&mut self, first: usize, eye: &Eye) {
        let draws = &self.draws[first..];
        let is_blended = |draw: &&Draw| draw.style.is_blended();
        let is_additive = |draw: &Draw| draw.style.settings.has(Settings::ADDITIVE);
        let mut blended = draws.iter().filter(is_blended);
        if self.most_bands == 1 || blended.clone().count() < 2 || blended.all(is_additive) {
            return;
        }
        let kind_of = |&Part { effect, span, .. }: &Part| {
            let own = draws[draws.partition_point(|it| it.effect < effect)..].iter();
            let own = own.take_while(|it| it.effect == effect).filter(is_blended);
            match own.clone().count() {
                _ if own.clone().all(is_additive) => Kind::Additive,
                1 => Kind::Effect(effect),
                _ => Kind::Instance(span.instance),
            }
        };
        for (place, band) in self.bands.assign(eye, self.most_bands, kind_of) {
            self.places[place].seen = 1 + band;
        }
    }

    /// Lists the calls of the draws from `first` on. What is opaque comes first. Within a band, effects
    /// go from far to near, each with its renderers in order.
    fn order(&mut self, first: usize) {
        for draws in self.draws[first..].chunk_by_mut(|a, b| a.effect == b.effect) {
            let drawn = draws.iter().filter(|it| it.style.shape != Shape::Light);
            let depth = drawn.clone().map(|it| it.depth).sum::<f64>() / drawn.count() as f64;
            draws.iter_mut().for_each(|it| it.depth = depth);
        }
        let first_call = self.calls.len();
        for (index, draw) in self.draws.iter_mut().enumerate().skip(first) {
            let places = self.places[draw.places.clone()].iter();
            let bands: u32 = match draw.style.shape {
                Shape::Light => 0,
                _ if draw.style.is_blended() => places.fold(0, |all, it| all | 1 << it.seen >> 1),
                _ => 1,
            };
            if bands.count_ones() > 1 {
                draw.style.settings.split_into_bands();
            }
            let bands = (0..MOST_BANDS).filter(|band| bands >> band & 1 == 1);
            self.calls.extend(bands.map(|band| Call { draw: index, band }));
        }
        self.calls[first_call..].sort_unstable_by(|a, b| {
            let [this, that] = [a, b].map(|call| &self.draws[call.draw]);
            let by_band = (this.style.is_blended(), a.band).cmp(&(that.style.is_blended(), b.band));
            by_band.then(that.depth.total_cmp(&this.depth)).then(a.draw.cmp(&b.draw))
        });
    }

    pub(super) fn is_empty(&self) -> bool {
        self.draws.is_empty()
    }

    /// Records the ordering of what has just been staged from these sources.
    pub(super) fn record<'a, 'v>(
        &self,
        frame: &Frame<'_>,
        sources: impl Iterator<Item = Source<'a>>,
        views: impl Fn(usize) -> &'v Buffer,
    ) {
        let [Some(places), Some(controls), Some(lists)] = &self.buffers else { return };
        frame.declare([(places, Use::COPY_TO)]);
        frame.copy(self.staged, places, 0);
        let read = sources.flat_map(|source| [source.records, source.words]);
        frame.declare(
            read.chain([places]).flat_map(|it| [(it, Use::COMPUTE_READ), (it, Use::SAMPLED)]),
        );

        let part = |buffer: &Buffer, Range { start, end }| vk::DescriptorBufferInfo {
            offset: start,
            range: end - start,
            ..buffer.whole()
        };
        for draw in &self.draws {
            let [records, words] = draw.source;
            let [start, end] = [draw.places.start, draw.places.end].map(|n| n * size_of::<Place>());
            let own = [part(places, start as u64..end as u64), part(lists, draw.lists.clone())];
            let control = part(controls, draw.control..draw.control + CONTROL_BYTES);
            // SAFETY: the sets were allocated for this frame, and the buffers fitted to these parts.
            unsafe {
                draw.set.write(&[records, words, own[0], own[1]].map(Binding::Buffer));
                draw.control_set.write(&[Binding::Buffer(control)]);
                if let Some(set) = &draw.view_set {
                    set.write(&[Binding::Buffer(views(draw.view).whole())]);
                }
            }
        }
        // SAFETY: staging planned these draws, and the rest has just been done.
        unsafe { self.ordering.record(frame, &self.draws, [controls, lists], views) };
    }

    /// What to draw, in order, each with which of its commands.
    pub(super) fn of_view(&self, view: usize) -> impl Iterator<Item = (&Draw, u32)> + Clone {
        let calls = self.calls.iter().map(|&Call { draw, band }| {
            let draw = &self.draws[draw];
            (draw, if draw.style.settings.has(Settings::BANDED) { band } else { 0 })
        });
        calls.filter(move |(draw, _)| draw.view == view)
    }

    /// The buffer that has the draws' commands. It is null before there has been a draw.
    pub(super) fn controls(&self) -> vk::Buffer {
        self.buffers[1].as_ref().map(Buffer::raw).unwrap_or_default()
    }
}
