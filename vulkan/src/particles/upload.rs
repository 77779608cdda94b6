//! Makes [`ParticleSource`]s of the particles that a packet brings. What no view sees is not uploaded.

use std::collections::BTreeMap;
use std::ops::Range;

use ash::vk;
use framewright::packet::gpu::emitter_name;
use framewright::packet::{ParticleGroup, ParticlePart, ParticleRecord, ParticleRenderer};
use framewright_shaders::internal::SOURCE_HEADER_WORDS;

use super::ParticleView;
use super::draw_state::{attributes_of, surface_of};
use super::overflow::{OverflowLog, most_particles};
use super::source::{InstanceSpan, ParticleSource, SpanBounds};
use crate::base::buffer::{Buffer, fit};
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::staging::Staged;

/// One emitter's particles, from all the groups that it has in the packet.
#[derive(Debug, Default)]
struct EmitterUpload {
    /// Whether this frame's packet has the emitter. If not, its buffers are dropped.
    in_packet: bool,
    name: String,
    renderers: Vec<ParticleRenderer>,
    /// The attributes that the renderers read, each with its columns.
    exports: Vec<(String, Range<usize>)>,
    /// The instances that some view sees. A crowd has one for each of its parts that is seen.
    spans: Vec<InstanceSpan>,
    /// For each span, its group and its particles there.
    runs: Vec<(usize, Range<usize>)>,
    /// How many particles those instances have.
    count: usize,
    /// The buffers of the [`ParticleSource`]: its records, and its words.
    buffers: [Option<Buffer>; 2],
    staged: [Staged; 2],
}

impl EmitterUpload {
    fn set_renderers(&mut self, renderers: &[ParticleRenderer]) {
        self.renderers = renderers.to_vec();
        self.exports.clear();
        for (name, words) in renderers.iter().flat_map(attributes_of) {
            if self.exports.iter().all(|export| export.0 != name) {
                let first = self.columns();
                self.exports.push((name.into(), first..first + words));
            }
        }
    }

    fn columns(&self) -> usize {
        self.exports.last().map_or(0, |export| export.1.end)
    }

    fn add(&mut self, index: usize, group: &ParticleGroup, views: &[ParticleView]) {
        if !std::mem::replace(&mut self.in_packet, true) {
            emitter_name(group).clone_into(&mut self.name);
            if self.renderers != group.renderers() {
                self.set_renderers(group.renderers());
            }
        }
        let drawn = self.renderers.iter().filter(|it| surface_of(&it.kind).is_some());
        let layers = drawn.fold(0, |layers, it| layers | it.layers);
        for span in group.spans() {
            let views = views.iter().filter(|view| view.layers & layers & span.layers != 0);
            let sees = |bounds: &_| views.clone().any(|it| it.frustum.sees(bounds, f32::INFINITY));
            if !sees(&span.bounds) {
                continue;
            }
            let is_hosts = span.occlusion_bounds != span.bounds;
            let is_whole = |part: &ParticlePart| part.particles == span.particles;
            for part in group.parts(span).filter(|part| is_whole(part) || sees(&part.bounds)) {
                let (instance, transform) = (span.instance.to_bits(), span.transform);
                self.spans.push(InstanceSpan {
                    instance,
                    transform,
                    bounds: SpanBounds::Within(part.bounds),
                    occlusion_bounds: Some(if is_hosts {
                        span.occlusion_bounds
                    } else {
                        part.bounds
                    }),
                    margin: 0.0,
                    tint: span.tint.into(),
                    layers: span.layers,
                });
                self.count += part.particles.len();
                self.runs.push((index, part.particles));
            }
        }
    }

    /// The most particles that the buffers can hold.
    fn most(&self, device: &Device) -> usize {
        let words = device.largest_storage() / 4 - u64::from(SOURCE_HEADER_WORDS);
        most_particles(device, &self.renderers).min(words / (1 + self.columns() as u64)) as usize
    }

    /// Leaves out the last particles, so that `most` remain.
    fn truncate(&mut self, most: usize) {
        let mut room = most;
        for (_, run) in &mut self.runs {
            run.end = run.start + run.len().min(room);
            room -= run.len();
        }
        self.count = most - room;
    }

    fn stage(&mut self, frame: &mut Frame<'_>, groups: &[ParticleGroup]) -> Result<(), Error> {
        let words = SOURCE_HEADER_WORDS as usize + (1 + self.columns()) * self.count;
        let bytes = [size_of::<ParticleRecord>() * self.count, 4 * words];
        for (buffer, bytes) in self.buffers.iter_mut().zip(bytes) {
            fit(buffer, frame.device(), "particles", bytes as u64, vk::BufferUsageFlags::empty())?;
        }

        let (records, mut memory) = frame.stage_with(bytes[0])?;
        for (group, run) in &self.runs {
            put(&mut memory, &groups[*group].records()[run.clone()]);
        }

        let (words, mut memory) = frame.stage_with(bytes[1])?;
        put(&mut memory, &[self.count as u32; SOURCE_HEADER_WORDS as usize]);
        for (span, (_, run)) in self.runs.iter().enumerate() {
            repeat(&mut memory, span as u32, run.len());
        }
        for (name, columns) in &self.exports {
            for part in 0..columns.len() {
                for runs in self.runs.chunk_by(|a, b| a.0 == b.0) {
                    let column = groups[runs[0].0].attribute(name, part);
                    runs.iter().for_each(|(_, run)| match column {
                        Some(column) => put(&mut memory, &column[run.clone()]),
                        None => repeat(&mut memory, 0, run.len()),
                    });
                }
            }
        }
        debug_assert!(memory.is_empty(), "every staged word has been written");
        self.staged = [records, words];
        Ok(())
    }

    fn buffers(&self) -> Option<[&Buffer; 2]> {
        let [records, words] = &self.buffers;
        Some([records.as_ref()?, words.as_ref()?]).filter(|_| self.count > 0)
    }
}

fn take<'a>(memory: &mut &'a mut [u8], bytes: usize) -> &'a mut [u8] {
    memory.split_off_mut(..bytes).expect("the memory was sized for these runs")
}

fn put<T: bytemuck::Pod>(memory: &mut &mut [u8], items: &[T]) {
    take(memory, size_of_val(items)).copy_from_slice(bytemuck::cast_slice(items));
}

fn repeat(memory: &mut &mut [u8], word: u32, count: usize) {
    take(memory, 4 * count).as_chunks_mut().0.fill(word.to_ne_bytes());
}

#[derive(Debug, Default)]
pub(super) struct Uploads {
    /// By the bits of the effect's id, and the emitter's index in the effect.
    emitters: BTreeMap<(u64, usize), EmitterUpload>,
    overflows: OverflowLog,
}

impl Uploads {
    /// Stages the particles that some view sees, and returns their size in bytes.
    pub(super) fn stage(
        &mut self,
        frame: &mut Frame<'_>,
        groups: &[ParticleGroup],
        views: &[ParticleView],
    ) -> Result<u64, Error> {
        for upload in self.emitters.values_mut() {
            upload.spans.clear();
            upload.runs.clear();
            (upload.in_packet, upload.count, upload.staged) = Default::default();
        }
        for (index, group) in groups.iter().enumerate() {
            let (effect, emitter) = group.emitter();
            self.emitters.entry((effect.to_bits(), emitter)).or_default().add(index, group, views);
        }
        self.emitters.retain(|_, upload| upload.in_packet);
        for (&(effect, emitter), upload) in self.emitters.iter_mut().filter(|it| it.1.count > 0) {
            let (name, count, most) = (&upload.name, upload.count, upload.most(frame.device()));
            if count > most {
                let what = format_args!(
                    "the emitter `{name}` has {count} particles in view, but the device's {} allows only {most}; the others are not drawn",
                    frame.device().storage_limit()
                );
                self.overflows.warn(frame.device(), effect, Some(emitter), what);
                upload.truncate(most);
            }
            upload.stage(frame, groups)?;
        }
        Ok(self.emitters.values().flat_map(|upload| upload.staged).map(|staged| staged.range).sum())
    }

    /// Whether the last packet had this emitter, in view or not.
    pub(super) fn has(&self, emitter: (u64, usize)) -> bool {
        self.emitters.contains_key(&emitter)
    }

    /// Each buffer that the staged frame fills, with its new contents.
    pub(super) fn copies(&self) -> impl Iterator<Item = (&Buffer, Staged)> + Clone {
        let emitters = self.emitters.values();
        emitters.flat_map(|upload| upload.buffers().into_iter().flatten().zip(upload.staged))
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = ParticleSource<'_>> + Clone {
        self.emitters.iter().filter_map(|(&emitter, upload)| {
            let ([records, words], capacity) = (upload.buffers()?, upload.count as u32);
            let EmitterUpload { name, renderers, exports, spans, .. } = upload;
            let (living, offset) = (0, 0);
            Some(ParticleSource {
                emitter,
                name,
                renderers,
                exports,
                spans,
                capacity,
                living,
                records,
                first_record: 0,
                words,
                offset,
                measured: None,
            })
        })
    }
}
