//! Plans how the lights of GPU emitters join each view's.
//!
//! Every light renderer lists its nearest lights as *candidates*, all at the same time. One dispatch
//! for each view then merges those of many renderers. `particle_lights.wgsl` does both.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use framewright_shaders::records::LightRecord;

use super::draw::Draw;
use super::draw_state::Shape;
use crate::base::buffer::{Buffer, fit_parts};
use crate::base::descriptors::{Binding, DescriptorSet, SetLayout};
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::pipeline::MAX_LOOP_ITERATIONS;

const LIGHT_BYTES: u64 = size_of::<LightRecord>() as u64;
/// The largest alignment that a device may ask of a descriptor's offset.
const ALIGNMENT: u64 = 256;
/// The shader's `@workgroup_size`.
const THREADS: u64 = 128;

/// A dispatch that lists one draw's candidates, or merges those of several.
#[derive(Debug)]
pub(super) struct LightDispatch {
    /// The index of the draw, or of the first of them.
    pub(super) draw: usize,
    /// How many merges into the same view come before it.
    pub(super) round: usize,
    /// Binds the candidates.
    pub(super) set: DescriptorSet,
}

#[derive(Debug, Default)]
pub(super) struct LightCandidates {
    pub(super) buffer: Option<Buffer>,
    /// How many entries each draw has there: a count, and then its lights.
    pub(super) stride: u32,
    pub(super) listings: Vec<LightDispatch>,
    /// Sorted by round.
    pub(super) merges: Vec<LightDispatch>,
}

impl LightCandidates {
    /// Plans the dispatches for draws that are sorted by view, and writes their sets, which are of `layout`.
    pub(super) fn stage(
        &mut self,
        device: &Arc<Device>,
        layout: &Arc<SetLayout>,
        draws: &[Draw],
        max_lights: u32,
    ) -> Result<(), Error> {
        self.listings.clear();
        self.merges.clear();
        let lights = draws.iter().enumerate().filter(|(_, it)| it.state.shape == Shape::Light);
        let count = lights.clone().count() as u64;
        if count == 0 {
            return Ok(());
        }
        let bytes = ((1 + u64::from(max_lights)) * LIGHT_BYTES).next_multiple_of(ALIGNMENT);
        self.stride = (bytes / LIGHT_BYTES) as u32;
        let usage = vk::BufferUsageFlags::empty();
        fit_parts(&mut self.buffer, device, "particle lights", count * bytes, usage)?;
        let whole = self.buffer.as_ref().expect("it has been made").whole();
        let set_of = |listings: Range<usize>| {
            let part =
                whole.offset(listings.start as u64 * bytes).range(listings.len() as u64 * bytes);
            let set = layout.allocate()?;
            // SAFETY: the set is new, and has one storage buffer. The buffer was fitted to all the parts.
            unsafe { set.write(&[Binding::Buffer(part)]) };
            Ok::<_, Error>(set)
        };
        for (n, (draw, _)) in lights.enumerate() {
            self.listings.push(LightDispatch { draw, round: 0, set: set_of(n..n + 1)? });
        }

        // For each draw, a thread holds each of its lights against all the view's and all the draw's.
        let ranked = 2 * u64::from(max_lights);
        let together = MAX_LOOP_ITERATIONS / ((ranked.div_ceil(THREADS) + 1) * (ranked + 4));
        let mut first = 0;
        for view in self.listings.chunk_by(|a, b| draws[a.draw].view == draws[b.draw].view) {
            for (round, some) in view.chunks(together as usize).enumerate() {
                let set = set_of(first..first + some.len())?;
                self.merges.push(LightDispatch { draw: some[0].draw, round, set });
                first += some.len();
            }
        }
        self.merges.sort_unstable_by_key(|merge| merge.round);
        Ok(())
    }
}
