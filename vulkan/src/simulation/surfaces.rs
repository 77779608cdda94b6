//! One buffer with the surfaces of all effects: their meshes and height fields, and the depth buffer.
//!
//! A surface is uploaded once, and stays while an effect lists it. The buffer starts with zeros, which
//! stand for any surface that is missing.

use std::ops::Range;
use std::sync::Arc;

use framewright::packet::gpu::{GpuEffect, SurfaceData};
use framewright_shaders::internal::MISSING_SURFACE_WORDS;

use crate::base::barrier::Use;
use crate::base::buffer::Buffer;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::staging::Staged;
use crate::particles::overflow::OverflowLog;

const ZEROS: u64 = MISSING_SURFACE_WORDS as u64;

/// A part of the buffer, in words. That of the depth has no data, and is copied anew in each frame.
#[derive(Clone, Debug)]
struct Placed {
    data: Option<Arc<SurfaceData>>,
    words: Range<u64>,
}

impl Placed {
    fn holds(&self, data: Option<&Arc<SurfaceData>>) -> bool {
        self.data.as_ref().map(Arc::as_ptr) == data.map(Arc::as_ptr)
    }
}

#[derive(Debug, Default)]
pub(super) struct Surfaces {
    /// This field and the next are as the recorded commands leave them.
    buffer: Option<Buffer>,
    placed: Vec<Placed>,

    // The other fields belong to the staged frame.
    /// The surfaces that it needs, with their lengths.
    wanted: Vec<(Option<Arc<SurfaceData>>, u64)>,
    /// In the order in which they lie.
    next_placed: Vec<Placed>,
    /// A buffer that replaces `buffer`, if the surfaces no longer suit that.
    next_buffer: Option<Buffer>,
    /// Each with the word that it goes to.
    uploads: Vec<(Staged, u64)>,
    is_needed: bool,
}

impl Surfaces {
    /// The buffer that the staged frame's substeps read.
    pub(super) fn buffer(&self) -> Option<&Buffer> {
        self.next_buffer.as_ref().or(self.buffer.as_ref())
    }

    /// Where each surface of an effect starts in the buffer, with the depth last.
    pub(super) fn starts<'a>(
        &'a self,
        effect: &'a GpuEffect,
    ) -> impl DoubleEndedIterator<Item = u32> {
        let find = |data| self.next_placed.iter().find(|placed| placed.holds(data));
        let own = effect.surfaces.iter().map(move |data| find(Some(data.as_ref()?)));
        let all = own.chain(effect.program.reads_depth.then(|| find(None)));
        all.map(|placed| placed.map_or(0, |it| it.words.start as u32))
    }

    /// Finds a place for every surface, and for a depth of so many words. Returns the bytes to upload.
    pub(super) fn stage(
        &mut self,
        frame: &mut Frame<'_>,
        effects: &[GpuEffect],
        depth_words: Option<u64>,
        overflows: &mut OverflowLog,
    ) -> Result<u64, Error> {
        self.next_buffer = None;
        self.next_placed.clear();
        self.uploads.clear();
        self.is_needed = effects.iter().any(|it| it.program.reads_depth || !it.surfaces.is_empty());
        if !self.is_needed {
            return Ok(0);
        }
        let words = self.list_wanted(frame, effects, depth_words, overflows);
        let room = self.buffer.as_ref().filter(|it| it.suits(4 * words)).map(Buffer::size);
        let is_kept = |placed: &&Placed| {
            placed.data.is_some() && self.wanted.iter().any(|it| placed.holds(it.0.as_ref()))
        };
        self.next_placed.extend(self.placed.iter().filter(is_kept).cloned());
        if !room.is_some_and(|bytes| self.place_the_rest(bytes / 4)) {
            let usage = Default::default();
            self.next_buffer = Some(Buffer::storage(frame.device(), "surfaces", 4 * words, usage)?);
            self.next_placed.clear();
            self.place_the_rest(words);
        }
        for placed in &self.next_placed {
            let Some(data) = &placed.data else { continue };
            if self.next_buffer.is_some() || !self.placed.iter().any(|it| it.holds(Some(data))) {
                let staged = frame.stage(&[bytemuck::cast_slice(data.words())])?;
                self.uploads.push((staged, placed.words.start));
            }
        }
        Ok(self.uploads.iter().map(|upload| upload.0.range).sum())
    }

    /// Lists each surface once, less those that would overflow the buffer. Returns the words in all.
    fn list_wanted(
        &mut self,
        frame: &Frame<'_>,
        effects: &[GpuEffect],
        depth_words: Option<u64>,
        overflows: &mut OverflowLog,
    ) -> u64 {
        let (device, mut total) = (frame.device(), ZEROS + depth_words.unwrap_or(0));
        self.wanted.clear();
        self.wanted.extend(depth_words.map(|words| (None, words)));
        for effect in effects {
            for data in effect.surfaces.iter().flatten() {
                let words = data.words().len() as u64;
                if self.wanted.iter().flat_map(|it| &it.0).any(|other| Arc::ptr_eq(other, data)) {
                    continue;
                }
                if 4 * (total + words) > device.largest_storage() {
                    let what = format_args!(
                        "its GPU emitters lack a mesh or a height field of {} bytes, since all effects' surfaces must fit the device's {}",
                        4 * words,
                        device.storage_limit()
                    );
                    overflows.warn(device, effect.effect, None, what);
                    continue;
                }
                total += words;
                self.wanted.push((Some(data.clone()), words));
            }
        }
        total
    }

    /// Puts each surface that has no place into the first gap that holds it. Returns whether all fit.
    fn place_the_rest(&mut self, room: u64) -> bool {
        for (data, words) in &self.wanted {
            let all = &mut self.next_placed;
            if all.iter().any(|placed| placed.holds(data.as_ref())) {
                continue;
            }
            let starts = [ZEROS].into_iter().chain(all.iter().map(|placed| placed.words.end));
            let ends = all.iter().map(|placed| placed.words.start).chain([room]);
            let gap = starts.zip(ends).enumerate().find(|(_, (start, end))| start + words <= *end);
            let Some((index, (start, _))) = gap else { return false };
            all.insert(index, Placed { data: data.clone(), words: start..start + words });
        }
        true
    }

    /// Records the uploads and the copy of the `depth` that was staged, and makes the staged state the
    /// recorded one.
    pub(super) fn record(&mut self, frame: &Frame<'_>, depth: Option<&Buffer>) {
        let depth = depth.zip(self.next_placed.iter().find(|placed| placed.holds(None)));
        let has_work = self.next_buffer.is_some() || depth.is_some() || !self.uploads.is_empty();
        if let Some(buffer) = self.buffer().filter(|_| has_work) {
            let source = depth.map(|(depth, _)| (depth, Use::COPY_FROM));
            frame.declare([(buffer, Use::COPY_TO)].into_iter().chain(source));
            if self.next_buffer.is_some() {
                frame.fill(buffer, 0..ZEROS, 0);
            }
            self.uploads.iter().for_each(|&(staged, start)| frame.copy(staged, buffer, 4 * start));
            if let Some((depth, Placed { words, .. })) = depth {
                let used = Staged { range: 4 * (words.end - words.start), ..depth.whole() };
                frame.copy(used, buffer, 4 * words.start);
            }
            frame.declare([(buffer, Use::COMPUTE_READ)]);
        }
        self.buffer = self.next_buffer.take().or(self.buffer.take()).filter(|_| self.is_needed);
        std::mem::swap(&mut self.placed, &mut self.next_placed);
        self.next_placed.clear();
        self.wanted.clear();
    }
}
