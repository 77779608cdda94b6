//! Culls each source's spans for each view, and orders the draws of the renderers that are left.

use std::sync::{Arc, OnceLock};

use ash::vk;
use bytemuck::Zeroable;
use framewright::packet::{AssetNames, Blend, BlendedDetail};
use framewright_shaders::internal::{
    DrawControl, InstanceRecord, MAX_BANDS, MAX_CUTS, ParticleConstants, ParticleStyle,
};
use framewright_shaders::records::MAX_LIGHTS;

use super::bands::{BandAssigner, BlendGroup, NO_CUTS, VisibleSpan, bands_in};
use super::cull::InstanceCuller;
use super::draw::{Draw, ParticleCall, part};
use super::draw_state::{DrawState, Shape};
use super::lights::LightCandidates;
use super::overflow::{OverflowLog, most_particles};
use super::quads::QuadIndices;
use super::sort::{SortBuffers, Sorter, list_bytes};
use super::source::{InstanceSpan, ParticleSource, SpanBounds};
use super::style::{plain_style, style_of};
use super::tiles::TileTables;
use super::{ParticleLimits, ParticleView};
use crate::assets::{Assets, TextureVariant};
use crate::base::barrier::Use;
use crate::base::buffer::{Buffer, fit_parts};
use crate::base::descriptors::{Binding, STORAGE, SetLayout, UNIFORM};
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::staging::Staged;
use crate::graphics::DRAW_STAGES;

/// The largest alignment that a device may ask of a descriptor's offset.
const ALIGNMENT: u64 = 256;
const CONTROL_BYTES: u64 = size_of::<DrawControl>() as u64;
const CONTROL_STRIDE: u64 = CONTROL_BYTES.next_multiple_of(ALIGNMENT);
const STYLE_BYTES: u64 = size_of::<ParticleStyle>() as u64;
const STYLE_STRIDE: u64 = STYLE_BYTES.next_multiple_of(ALIGNMENT);

/// A span as one view sees it.
fn instance_record(span: &InstanceSpan, view: &ParticleView, is_seen: bool) -> InstanceRecord {
    let InstanceSpan { instance, transform, margin, .. } = span;
    let [x_axis, y_axis, z_axis] = transform.linear.to_cols_array_2d();
    InstanceRecord {
        x_axis,
        // The low half of an id is its slot, which no two live instances share.
        tie_break: *instance as u32,
        y_axis,
        seen: is_seen.into(),
        z_axis,
        scale: transform.linear.x_axis.length(),
        origin: (transform.translation - view.position).as_vec3().into(),
        margin: *margin,
        tint: span.tint,
    }
}

/// One band of a draw.
#[derive(Clone, Copy, Debug)]
struct DrawCall {
    draw: usize,
    band: u32,
}

#[derive(Debug)]
pub(super) struct ParticleDraws {
    pub(super) sorter: Sorter,
    pub(super) culler: InstanceCuller,
    pub(super) tiles: TileTables,
    pub(super) quads: QuadIndices,
    /// The layout of a draw's styled set.
    pub(super) styled_layout: Arc<SetLayout>,
    /// The plain style, and that of each styled draw. They follow the controls in their buffer.
    styles: Vec<ParticleStyle>,
    lights: LightCandidates,
    overflows: OverflowLog,
    max_lights: u32,
    max_bands: u32,
    /// Sorted by view, then by effect, then by rank.
    draws: Vec<Draw>,
    /// By view, and then in the order in which they are drawn.
    calls: Vec<DrawCall>,
    bands: BandAssigner,
    /// The cuts of each view.
    cuts: Vec<[f32; MAX_CUTS]>,
    /// For each entry of the blend order, the band that it is drawn before.
    pub(super) primitive_bands: Vec<u8>,
    /// A record for each span of each source in each view.
    instances: Vec<InstanceRecord>,
    /// For the view that is being planned: the record of each span that only the GPU can tell to be
    /// out of view, with that of a span of the same source that is expected to be in view.
    unexpected: Vec<(usize, usize)>,
    /// The most that the draws so far can take of the buffer of lists.
    list_bytes: u64,
    /// The instance records and the controls, in staging memory.
    staged: [Staged; 2],
    /// The instance records, the controls and the lists of all draws.
    buffers: [Option<Buffer>; 3],
}

impl ParticleDraws {
    pub(super) fn new(device: &Arc<Device>, limits: ParticleLimits) -> Result<Self, Error> {
        let (image, sampler) = (vk::DescriptorType::SAMPLED_IMAGE, vk::DescriptorType::SAMPLER);
        let styled = [STORAGE, STORAGE, STORAGE, STORAGE, UNIFORM, image, sampler, image, sampler];
        Ok(Self {
            styled_layout: SetLayout::new(device, "styled particles", DRAW_STAGES, &styled)?,
            styles: vec![plain_style()],
            sorter: Sorter::new(device)?,
            culler: InstanceCuller::new(device)?,
            tiles: TileTables::default(),
            quads: QuadIndices::default(),
            lights: LightCandidates::default(),
            overflows: OverflowLog::default(),
            unexpected: Vec::new(),
            list_bytes: 0,
            max_lights: limits.lights.min(MAX_LIGHTS) as u32,
            max_bands: limits.bands.clamp(1, MAX_BANDS as usize) as u32,
            draws: Vec::new(),
            calls: Vec::new(),
            bands: BandAssigner::default(),
            cuts: Vec::new(),
            primitive_bands: Vec::new(),
            instances: Vec::new(),
            staged: Default::default(),
            buffers: Default::default(),
        })
    }

    /// Plans the draws of every view, and stages their instance records. Returns how many bytes it
    /// staged.
    pub(super) fn stage<'a>(
        &mut self,
        frame: &mut Frame<'_>,
        sources: impl Iterator<Item = ParticleSource<'a>> + Clone,
        (views, blended): (&[ParticleView], &[BlendedDetail]),
        (names, assets): (&AssetNames, &Assets),
    ) -> Result<u64, Error> {
        self.draws.clear();
        self.styles.truncate(1);
        self.calls.clear();
        self.instances.clear();
        self.culler.clear();
        self.list_bytes = 0;
        self.cuts.clear();
        self.primitive_bands.clear();
        self.primitive_bands.resize(blended.len(), 0);
        for (view_index, view) in views.iter().enumerate() {
            let first = self.draws.len();
            self.bands.spans.clear();
            self.unexpected.clear();
            for source in sources.clone().filter(|source| source.capacity > 0) {
                for layers in source.layers_in(view.layers) {
                    self.add(frame.device(), &source, (view_index, view, layers), (names, assets))?;
                }
            }
            self.draws[first..].sort_unstable_by_key(|it| (it.effect, it.rank));
            let cuts = self.assign_bands(first, view, &blended[view.blended.clone()]);
            self.cuts.push(cuts);
            // These join a band that their draw has anyway, so that they cost no draw call.
            for (record, expected) in self.unexpected.drain(..) {
                self.instances[record].seen = self.instances[expected].seen;
            }
            self.list_calls(first);
        }
        self.quads.stage(frame, !self.draws.is_empty())?;
        if self.draws.is_empty() {
            return Ok(0);
        }

        let controls = self.style_offset(self.styles.len());
        let mut lists = 0;
        for draw in &mut self.draws {
            draw.lists = lists..lists + list_bytes(&draw.state.constants);
            lists = draw.lists.end.next_multiple_of(ALIGNMENT);
        }
        let sizes = [size_of_val(&self.instances[..]) as u64, controls, lists];
        let usage = vk::BufferUsageFlags::INDIRECT_BUFFER | vk::BufferUsageFlags::UNIFORM_BUFFER;
        for (buffer, bytes) in self.buffers.iter_mut().zip(sizes) {
            fit_parts(buffer, frame.device(), "particle draws", bytes, usage)?;
        }
        let instances = frame.stage(&[bytemuck::cast_slice(&self.instances)])?;
        let (controls, memory) = frame.stage_with(controls as usize)?;
        for (draw, memory) in self.draws.iter().zip(memory.chunks_mut(CONTROL_STRIDE as usize)) {
            let control = DrawControl::new(self.cuts[draw.view]);
            memory[..CONTROL_BYTES as usize].copy_from_slice(bytemuck::bytes_of(&control));
        }
        for (index, style) in self.styles.iter().enumerate() {
            let memory = &mut memory[self.style_offset(index) as usize..][..STYLE_BYTES as usize];
            memory.copy_from_slice(bytemuck::bytes_of(style));
        }
        self.staged = [instances, controls];
        let boxes = self.culler.stage(frame)?;
        self.tiles.stage(frame.device(), &self.sorter.tiles_layout)?;
        self.lights.stage(
            frame.device(),
            &self.sorter.control_layout,
            &self.draws,
            self.max_lights,
        )?;
        self.sorter.plan(&self.draws);
        Ok(instances.range + boxes)
    }

    /// Where a style is in the buffer of controls.
    fn style_offset(&self, index: usize) -> u64 {
        self.draws.len() as u64 * CONTROL_STRIDE + index as u64 * STYLE_STRIDE
    }

    /// Adds the draws of those renderers of a source that share just these `layers` with a view.
    fn add(
        &mut self,
        device: &Arc<Device>,
        source: &ParticleSource<'_>,
        (view_index, view, layers): (usize, &ParticleView, u32),
        (names, assets): (&AssetNames, &Assets),
    ) -> Result<(), Error> {
        let (first_record, first_draw) = (self.instances.len(), self.draws.len());
        let (effect, first_span, mut depth) = (source.emitter.0, self.bands.spans.len(), 0.0);
        let (first_unexpected, mut seen) = (self.unexpected.len(), 0);
        for (span, record) in source.spans.iter().map(|it| it.in_layers(layers)).zip(first_record..)
        {
            let middle = match span.bounds {
                SpanBounds::Nowhere => None,
                SpanBounds::Within(it) | SpanBounds::Around(it) => {
                    view.frustum.sees(&it, f32::INFINITY).then_some(it.center)
                }
                SpanBounds::Anywhere => Some(span.transform.translation),
            };
            let may_be_seen = middle.is_some() || matches!(span.bounds, SpanBounds::Around(_));
            self.instances.push(instance_record(&span, view, may_be_seen));
            seen += usize::from(may_be_seen);
            if let Some(middle) = middle {
                self.bands.spans.push(VisibleSpan { effect, span, record });
                depth += view.depth_of(middle);
            } else if may_be_seen {
                self.unexpected.push((record, record));
            }
        }
        let expected = &self.bands.spans[first_span..];
        let depth = expected.first().map(|_| depth / expected.len() as f64);
        for (record, other) in &mut self.unexpected[first_unexpected..] {
            *other = expected.first().map_or(*record, |it| it.record);
        }

        let renderers = source.renderers.iter().enumerate();
        for (n, renderer) in renderers.filter(|(_, it)| it.layers & view.layers == layers) {
            // A light reaches beyond its emitter's bounds, so the shader culls each light by itself.
            let light = DrawState::of_light(source, &renderer.kind, self.max_lights);
            let layers = device.limits.max_image_array_layers;
            let drawn =
                || DrawState::new(source, renderer, (names, assets), layers).filter(|_| seen > 0);
            let Some(mut state) = light.or_else(drawn) else { continue };
            if !self.has_room_for(device, source, &state) {
                continue;
            }
            state.constants.forward = view.forward.into();
            // Lights are needed before anything is drawn, and shine out from behind walls.
            let is_late = view.has_occlusion && light.is_none();
            state.constants.set_if(ParticleConstants::CULLED, is_late);
            let is_pinned = state.constants.has(ParticleConstants::PINNED);
            let tiles = is_pinned
                .then(|| self.tiles.add(device, (source.emitter, n), source.capacity))
                .flatten();
            let style = if state.is_styled { self.styles.len() } else { 0 };
            self.styles.extend(state.is_styled.then(|| style_of(source, renderer, &state, assets)));
            let single = || self.sorter.control_layout.allocate();
            self.draws.push(Draw {
                view: view_index,
                is_late,
                effect,
                rank: (renderer.order, source.emitter.1, n),
                depth,
                state,
                set: self.sorter.draw_layout.allocate()?,
                styled_set: OnceLock::new(),
                style,
                control_set: single()?,
                view_set: light.map(|_| single()).transpose()?,
                control: self.draws.len() as u64 * CONTROL_STRIDE,
                source: source.descriptors(),
                instances: first_record..self.instances.len(),
                lists: 0..0,
                tiles,
            });
        }
        let is_drawn = self.draws[first_draw..].iter().any(|draw| draw.state.shape != Shape::Light);
        if is_drawn {
            self.culler.add(
                device,
                source,
                (view_index, view),
                first_record..self.instances.len(),
            )?;
        }
        if !self.draws[first_draw..].iter().any(|draw| draw.state.is_banded()) {
            self.bands.spans.truncate(first_span);
            self.unexpected.truncate(first_unexpected);
        }
        // A descriptor binds each source's records, so the next source's must start aligned.
        let kept = if self.draws.len() == first_draw { first_record } else { self.instances.len() };
        let aligned = kept
            .next_multiple_of(ALIGNMENT as usize >> size_of::<InstanceRecord>().trailing_zeros());
        self.instances.resize(aligned, InstanceRecord::zeroed());
        Ok(())
    }

    /// Counts the lists of a draw as taken, or warns that the draw is too large and is left out.
    fn has_room_for(
        &mut self,
        device: &Device,
        source: &ParticleSource<'_>,
        state: &DrawState,
    ) -> bool {
        // Whether a blended draw is split into bands, and so sorted, is decided later.
        let mut worst = *state;
        if worst.is_banded() {
            worst.split_into_bands();
        }
        let total = self.list_bytes + list_bytes(&worst.constants).next_multiple_of(ALIGNMENT);
        let fits = total <= device.largest_buffer()
            && u64::from(source.capacity) <= most_particles(device, source.renderers);
        if fits {
            self.list_bytes = total;
        } else {
            let (name, count) = (source.name, source.capacity);
            let what = format_args!(
                "the emitter `{name}` is not drawn, because the device's buffers have no room to sort {count} more particles"
            );
            self.overflows.warn(device, source.emitter.0, Some(source.emitter.1), what);
        }
        fits
    }

    /// The textures that the planned draws sample.
    pub(super) fn textures(&self) -> impl Iterator<Item = TextureVariant> {
        let drawn = self.draws.iter().filter(|draw| draw.state.shape != Shape::Light);
        drawn.flat_map(|draw| [draw.state.texture].into_iter().chain(draw.state.mask))
    }

    /// Gives bands to the blended instances and primitives of one view, whose draws are those from
    /// `first` on. Returns the view's cuts.
    fn assign_bands(
        &mut self,
        first: usize,
        view: &ParticleView,
        primitives: &[BlendedDetail],
    ) -> [f32; MAX_CUTS] {
        let draws = &self.draws[first..];
        let is_blended = |draw: &&Draw| draw.state.is_banded();
        let is_additive = |draw: &Draw| draw.state.blend == Blend::Additive;
        let mut blended = draws.iter().filter(is_blended);
        let count = blended.clone().count();
        let is_one_band = self.max_bands == 1 || count < 2 || blended.all(is_additive);
        if count == 0 || (is_one_band && primitives.is_empty()) {
            return NO_CUTS;
        }
        let group_of = |&VisibleSpan { effect, span, .. }: &VisibleSpan| {
            let own = draws[draws.partition_point(|it| it.effect < effect)..].iter();
            let own = own.take_while(|it| it.effect == effect).filter(is_blended);
            match own.clone().count() {
                _ if own.clone().all(is_additive) => BlendGroup::Additive,
                1 => BlendGroup::Effect(effect),
                _ => BlendGroup::Instance(span.instance),
            }
        };
        let cuts = self.bands.assign(
            view,
            self.max_bands,
            primitives.iter().map(BlendedDetail::bounds),
            group_of,
        );
        self.bands.of_spans().for_each(|(record, seen)| self.instances[record].seen = seen);
        let own = self.primitive_bands[view.blended.clone()].iter_mut();
        own.zip(self.bands.of_primitives()).for_each(|(own, band)| *own = band as u8);
        cuts
    }

    /// Lists the calls of the draws from `first` on. What is opaque comes first. Within a band, effects
    /// go from far to near, each with its renderers in order.
    fn list_calls(&mut self, first: usize) {
        for draws in self.draws[first..].chunk_by_mut(|a, b| a.effect == b.effect) {
            let drawn = draws.iter().filter(|it| it.state.shape != Shape::Light);
            let (sum, count) = drawn
                .filter_map(|it| it.depth)
                .fold((0.0, 0.0), |(sum, n), it| (sum + it, n + 1.0));
            let depth = (count > 0.0).then(|| sum / count);
            draws.iter_mut().for_each(|it| it.depth = depth);
        }
        let first_call = self.calls.len();
        for (index, draw) in self.draws.iter_mut().enumerate().skip(first) {
            let instances = self.instances[draw.instances.clone()].iter();
            // A bit for each band that the draw has instances in.
            let bands: u32 = match draw.state.shape {
                Shape::Light => 0,
                _ if draw.state.is_banded() => instances.fold(0, |all, it| all | bands_in(it.seen)),
                _ => 1,
            };
            if bands.count_ones() > 1 {
                draw.state.split_into_bands();
            }
            let bands = (0..MAX_BANDS).filter(|band| bands >> band & 1 == 1);
            self.calls.extend(bands.map(|band| DrawCall { draw: index, band }));
        }
        self.calls[first_call..].sort_unstable_by(|a, b| {
            let [this, that] = [a, b].map(|call| &self.draws[call.draw]);
            let by_band = (this.state.is_blended(), a.band).cmp(&(that.state.is_blended(), b.band));
            let [this, that] = [this, that].map(|draw| draw.depth.unwrap_or(f64::INFINITY));
            by_band.then(that.total_cmp(&this)).then(a.draw.cmp(&b.draw))
        });
    }

    pub(super) fn is_empty(&self) -> bool {
        self.draws.is_empty()
    }

    /// Records the uploads, among them the packet's `particles`, and the sorting, for the sources that
    /// were staged.
    pub(super) fn record<'a, 'v>(
        &'a self,
        frame: &Frame<'_>,
        particles: impl Iterator<Item = (&'a Buffer, Staged)> + Clone,
        sources: impl Iterator<Item = ParticleSource<'a>> + Clone,
        view_constants: impl Fn(usize) -> &'v Buffer,
    ) {
        let [Some(instances), Some(controls), Some(lists)] = &self.buffers else { return };
        let copies = particles.chain([instances, controls].into_iter().zip(self.staged));
        let (copies, cleared) = (copies.chain(self.quads.copy()), self.tiles.stale());
        let written = copies.clone().map(|(buffer, _)| buffer).chain(cleared.clone());
        frame.declare(written.map(|buffer| (buffer, Use::COPY_TO)));
        copies.for_each(|(buffer, staged)| frame.copy(staged, buffer, 0));
        cleared.for_each(|buffer| frame.clear(buffer));

        let reports = sources.clone().filter_map(|source| Some(source.measured?.buffer));
        // SAFETY: `stage` planned the culling from these sources, and fitted the buffer to their
        // records. Each staged frame is recorded once.
        unsafe { self.culler.record(frame, reports, instances) };

        for draw in &self.draws {
            let control = part(controls, draw.control..draw.control + CONTROL_BYTES);
            // SAFETY: the sets were allocated for this frame, and the buffers fitted to these parts.
            unsafe {
                draw.set.write(&draw.buffers(instances, lists));
                draw.control_set.write(&[Binding::Buffer(control)]);
                if let Some(set) = &draw.view_set {
                    set.write(&[Binding::Buffer(view_constants(draw.view).whole())]);
                }
            }
        }
        let read = sources.flat_map(|source| [source.records, source.words]).chain([instances]);
        let read = read.flat_map(|it| [(it, Use::COMPUTE_READ), (it, Use::SAMPLED)]);
        let read = read.chain(self.quads.copy().map(|(buffer, _)| (buffer, Use::INDICES)));
        let buffers = SortBuffers { controls, lists, tiles: &self.tiles, lights: &self.lights };
        // SAFETY: `stage` planned these draws, and staged the tiles and the lights for them. Their sets
        // have just been written, with the sources and the instance records.
        unsafe { self.sorter.record(frame, &self.draws, buffers, read, view_constants) };
    }

    /// Records the test of a view's instances against a pyramid, and the sorting of its late draws.
    pub(super) fn record_late(
        &self,
        frame: &Frame<'_>,
        view: usize,
        pyramid: (&Buffer, vk::DescriptorSet),
    ) {
        let [Some(instances), Some(controls), Some(lists)] = &self.buffers else { return };
        if !self.draws.iter().any(|draw| draw.view == view && draw.is_late) {
            return;
        }
        let buffers = SortBuffers { controls, lists, tiles: &self.tiles, lights: &self.lights };
        let read = [(instances, Use::COMPUTE_READ), (instances, Use::SAMPLED)];
        // SAFETY: `record` has written the sets of these draws in this frame, and declared their sources.
        unsafe {
            self.culler.record_late(frame, view, instances, pyramid);
            self.sorter.record_late(frame, &self.draws, view, buffers, read.into_iter());
        }
    }

    /// The set through which styled shaders, and the host's, read a draw of the recorded frame.
    pub(super) fn styled_set(
        &self,
        draw: &Draw,
        assets: &Assets,
    ) -> Result<vk::DescriptorSet, Error> {
        if let Some(set) = draw.styled_set.get() {
            return Ok(set.raw);
        }
        let [Some(instances), Some(controls), Some(lists)] = &self.buffers else {
            return Err(Error::NotPrepared);
        };
        // A shader that finds no mask in its style does not read one.
        let [texture, mask] = [draw.state.texture, draw.state.mask.unwrap_or(draw.state.texture)]
            .map(|variant| assets.variant(variant).map(|it| Binding::Image(it.1)));
        let (texture, mask) = texture.zip(mask).ok_or(Error::NotPrepared)?;
        let [records, words, instances, lists] = draw.buffers(instances, lists);
        let style = self.style_offset(draw.style);
        let style = Binding::Buffer(part(controls, style..style + STYLE_BYTES));
        let set = self.styled_layout.allocate()?;
        // SAFETY: the set is new, and these are the kinds of its layout.
        unsafe {
            set.write(&[records, words, instances, lists, style, texture, texture, mask, mask])
        };
        Ok(draw.styled_set.get_or_init(|| set).raw)
    }

    /// A view's draw calls in order.
    pub(super) fn of_view(&self, view: usize) -> impl Iterator<Item = ParticleCall<'_>> {
        let calls =
            self.calls.iter().map(|it| ParticleCall { draw: &self.draws[it.draw], band: it.band });
        calls.filter(move |call| call.draw.view == view)
    }

    /// The buffer that has the draws' commands. It is null before there has been a draw.
    pub(super) fn controls(&self) -> vk::Buffer {
        self.buffers[1].as_ref().map(Buffer::raw).unwrap_or_default()
    }
}
