//! Culls each source's spans for each view, and makes one draw of every renderer that is left.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use bytemuck::{Pod, Zeroable};
use framewright::packet::AssetNames;

use super::order::{BLOCK, CONTROL_BYTES, Ordering, list_bytes};
use super::settings::{Settings, Style};
use super::source::{Source, Span};
use super::{Eye, fit};
use crate::barrier::Use;
use crate::buffer::Buffer;
use crate::descriptors::{Binding, DescriptorSet};
use crate::device::Device;
use crate::error::{Error, within};
use crate::frame::Frame;
use crate::renderer::Assets;
use crate::staging::Staged;

/// The largest alignment that a device may ask of a descriptor's offset.
const ALIGNMENT: u64 = 256;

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
    view: usize,
    effect: u64,
    /// The renderer's order, its emitter's place in the effect, and its own in the emitter.
    rank: (i32, usize, usize),
    /// The mean depth of the spans that the view sees.
    depth: f64,
    pub(super) style: Style,
    pub(super) set: DescriptorSet,
    pub(super) control_set: DescriptorSet,
    /// Where its commands are in the buffer of controls.
    pub(super) control: u64,
    source: [vk::DescriptorBufferInfo; 2],
    places: Range<u64>,
    lists: Range<u64>,
}

/// The frame's draws, by view and then in the order in which they are drawn.
#[derive(Debug)]
pub(super) struct Draws {
    pub(super) ordering: Ordering,
    draws: Vec<Draw>,
    places: Vec<Place>,
    staged: Staged,
    /// The places, the controls and the lists of all draws.
    buffers: [Option<Buffer>; 3],
}

impl Draws {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self, Error> {
        Ok(Self {
            ordering: Ordering::new(device)?,
            draws: Vec::new(),
            places: Vec::new(),
            staged: Staged::default(),
            buffers: Default::default(),
        })
    }

    /// Returns how many bytes it staged.
    pub(super) fn stage<'a>(
        &mut self,
        frame: &mut Frame<'_>,
        sources: impl Iterator<Item = Source<'a>>,
        eyes: &[Eye],
        (names, assets): (&AssetNames, &Assets),
    ) -> Result<u64, Error> {
        self.draws.clear();
        self.places.clear();
        let most_groups = frame.device().limits.max_compute_work_group_count[0];
        for source in sources.filter(|source| source.capacity > 0) {
            let groups = source.capacity.div_ceil(BLOCK).into();
            within("an emitter", groups, "maxComputeWorkGroupCount", most_groups)?;
            for (view, eye) in eyes.iter().enumerate() {
                self.add(&source, (view, eye), (names, assets))?;
            }
        }
        let Some(last) = self.draws.last() else { return Ok(0) };

        let sizes =
            [size_of_val(&self.places[..]) as u64, last.control + ALIGNMENT, last.lists.end];
        for (buffer, bytes) in self.buffers.iter_mut().zip(sizes) {
            fit(buffer, frame, "particle draws", bytes, vk::BufferUsageFlags::INDIRECT_BUFFER)?;
        }
        self.staged = frame.stage(&[bytemuck::cast_slice(&self.places)])?;
        self.sort();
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
        let (mut seen, mut depth) = (0.0, 0.0);
        for span in source.spans {
            let is_seen = span.bounds.is_none_or(|it| eye.frustum.sees(&it, f32::INFINITY));
            self.places.push(Place::new(span, eye, is_seen));
            if is_seen {
                seen += 1.0;
                let middle = span.bounds.map_or(span.transform.translation, |it| it.center);
                depth += (middle - eye.position).dot(eye.forward.as_dvec3());
            }
        }
        let places = [first_place, self.places.len()].map(|n| (n * size_of::<Place>()) as u64);

        let renderers = source.renderers.iter().enumerate();
        for (n, renderer) in renderers.filter(|(_, it)| seen > 0.0 && it.layers & eye.layers != 0) {
            let Some(mut style) = Style::new(source, &renderer.kind, names, assets) else {
                continue;
            };
            style.settings.forward = eye.forward.into();
            let lists = self.draws.last().map_or(0, |it| it.lists.end.next_multiple_of(ALIGNMENT));
            self.draws.push(Draw {
                view,
                effect: source.emitter.0,
                rank: (renderer.order, source.emitter.1, n),
                depth: depth / seen,
                style,
                set: self.ordering.draw_layout.allocate()?,
                control_set: self.ordering.control_layout.allocate()?,
                control: self.draws.len() as u64 * ALIGNMENT,
                source: source.descriptors(),
                places: places[0]..places[1],
                lists: lists..lists + list_bytes(&style.settings),
            });
        }
        let kept = if self.draws.len() == first_draw { first_place } else { self.places.len() };
        let aligned = kept.next_multiple_of(ALIGNMENT as usize / size_of::<Place>());
        self.places.resize(aligned, Place::zeroed());
        Ok(())
    }

    /// What is opaque comes first. Then effects go from far to near, each with its renderers in order.
    fn sort(&mut self) {
        self.draws.sort_unstable_by_key(|it| (it.view, it.effect, it.rank));
        for draws in self.draws.chunk_by_mut(|a, b| (a.view, a.effect) == (b.view, b.effect)) {
            let depth = draws.iter().map(|it| it.depth).sum::<f64>() / draws.len() as f64;
            draws.iter_mut().for_each(|it| it.depth = depth);
        }
        let phase = |it: &Draw| (it.view, !it.style.settings.has(Settings::OPAQUE));
        self.draws.sort_unstable_by(|a, b| {
            let by_depth = phase(a).cmp(&phase(b)).then(b.depth.total_cmp(&a.depth));
            by_depth.then((a.effect, a.rank).cmp(&(b.effect, b.rank)))
        });
    }

    pub(super) fn is_empty(&self) -> bool {
        self.draws.is_empty()
    }

    /// Records the ordering of what has just been staged from these sources.
    pub(super) fn record<'a>(&self, frame: &Frame<'_>, sources: impl Iterator<Item = Source<'a>>) {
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
            let own = [part(places, draw.places.clone()), part(lists, draw.lists.clone())];
            let control = part(controls, draw.control..draw.control + CONTROL_BYTES);
            // SAFETY: the sets were allocated for this frame, and the buffers fitted to these parts.
            unsafe {
                draw.set.write(&[records, words, own[0], own[1]].map(Binding::Buffer));
                draw.control_set.write(&[Binding::Buffer(control)]);
            }
        }
        // SAFETY: staging planned these draws, and the rest has just been done.
        unsafe { self.ordering.record(frame, &self.draws, controls, lists) };
    }

    pub(super) fn of_view(&self, view: usize) -> impl Iterator<Item = &Draw> + Clone {
        self.draws.iter().filter(move |draw| draw.view == view)
    }

    /// The buffer that has the draws' commands. It is null before there has been a draw.
    pub(super) fn controls(&self) -> vk::Buffer {
        self.buffers[1].as_ref().map(Buffer::raw).unwrap_or_default()
    }
}
