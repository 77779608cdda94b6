//! Makes [`Source`]s of the particles that a packet brings. What no view sees is not uploaded.

use std::collections::BTreeMap;
use std::ops::Range;

use ash::vk;
use framewright::packet::{ParticleGroup, ParticleRecord, ParticleRenderer};

use super::settings::{attributes_of, surface_of};
use super::source::{HEADER_WORDS, Reach, Source, Span};
use super::{Eye, fit};
use crate::barrier::Use;
use crate::buffer::Buffer;
use crate::error::Error;
use crate::frame::Frame;
use crate::staging::Staged;

/// One emitter's particles, from all the groups that it has in the packet.
#[derive(Debug, Default)]
struct Feed {
    in_packet: bool,
    renderers: Vec<ParticleRenderer>,
    exports: Vec<(String, Range<usize>)>,
    spans: Vec<Span>,
    /// For each span, its group and its particles there.
    runs: Vec<(usize, Range<usize>)>,
    count: usize,
    /// The records, and the words.
    buffers: [Option<Buffer>; 2],
    staged: [Staged; 2],
}

impl Feed {
    fn set_renderers(&mut self, renderers: &[ParticleRenderer]) {
        self.renderers = renderers.to_vec();
        self.exports.clear();
        for (name, words) in renderers.iter().flat_map(|it| attributes_of(&it.kind)) {
            if self.exports.iter().all(|export| export.0 != name) {
                let first = self.columns();
                self.exports.push((name.into(), first..first + words));
            }
        }
    }

    fn columns(&self) -> usize {
        self.exports.last().map_or(0, |export| export.1.end)
    }

    fn add(&mut self, index: usize, group: &ParticleGroup, eyes: &[Eye]) {
        if !std::mem::replace(&mut self.in_packet, true) && self.renderers != group.renderers() {
            self.set_renderers(group.renderers());
        }
        let drawn = self.renderers.iter().filter(|it| surface_of(&it.kind).is_some());
        let layers = drawn.fold(0, |layers, it| layers | it.layers);
        let frusta = eyes.iter().filter(|eye| eye.layers & layers != 0).map(|eye| &eye.frustum);
        for span in group.spans() {
            if frusta.clone().any(|frustum| frustum.sees(&span.bounds, f32::INFINITY)) {
                let (instance, transform) = (span.instance.to_bits(), span.transform);
                self.spans.push(Span { instance, transform, reach: Reach::Within(span.bounds) });
                self.runs.push((index, span.particles.clone()));
                self.count += span.particles.len();
            }
        }
    }

    fn stage(&mut self, frame: &mut Frame<'_>, groups: &[ParticleGroup]) -> Result<(), Error> {
        let words = HEADER_WORDS as usize + (1 + self.columns()) * self.count;
        let bytes = [size_of::<ParticleRecord>() * self.count, 4 * words];
        for (buffer, bytes) in self.buffers.iter_mut().zip(bytes) {
            fit(buffer, frame, "particles", bytes as u64, vk::BufferUsageFlags::empty())?;
        }

        let (records, mut memory) = frame.stage_with(bytes[0])?;
        for (group, run) in &self.runs {
            put(&mut memory, &groups[*group].records()[run.clone()]);
        }

        let (words, mut memory) = frame.stage_with(bytes[1])?;
        put(&mut memory, &[self.count as u32; HEADER_WORDS as usize]);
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
    feeds: BTreeMap<(u64, usize), Feed>,
}

impl Uploads {
    /// Returns how many bytes it staged.
    pub(super) fn stage(
        &mut self,
        frame: &mut Frame<'_>,
        groups: &[ParticleGroup],
        eyes: &[Eye],
    ) -> Result<u64, Error> {
        for feed in self.feeds.values_mut() {
            feed.spans.clear();
            feed.runs.clear();
            (feed.in_packet, feed.count, feed.staged) = Default::default();
        }
        for (index, group) in groups.iter().enumerate() {
            let (effect, emitter) = group.emitter();
            self.feeds.entry((effect.to_bits(), emitter)).or_default().add(index, group, eyes);
        }
        self.feeds.retain(|_, feed| feed.in_packet);
        for feed in self.feeds.values_mut().filter(|feed| feed.count > 0) {
            feed.stage(frame, groups)?;
        }
        Ok(self.feeds.values().flat_map(|feed| feed.staged).map(|staged| staged.range).sum())
    }

    pub(super) fn record(&self, frame: &Frame<'_>) {
        let copies = || {
            let feeds = self.feeds.values();
            feeds.flat_map(|feed| feed.buffers().into_iter().flatten().zip(feed.staged))
        };
        frame.declare(copies().map(|(buffer, _)| (buffer, Use::COPY_TO)));
        copies().for_each(|(buffer, staged)| frame.copy(staged, buffer, 0));
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = Source<'_>> + Clone {
        self.feeds.iter().filter_map(|(&emitter, feed)| {
            let ([records, words], capacity) = (feed.buffers()?, feed.count as u32);
            let Feed { renderers, exports, spans, .. } = feed;
            let (living, offset) = (0, 0);
            Some(Source {
                emitter,
                renderers,
                exports,
                spans,
                capacity,
                living,
                records,
                words,
                offset,
            })
        })
    }
}
