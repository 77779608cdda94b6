//! What happens when an effect is too large for the device: it is cut down or left out, with a
//! warning that names it, and the rest of the frame is drawn.

use std::collections::BTreeMap;
use std::fmt::Arguments;

use framewright::packet::{Blend, ParticleRecord, ParticleRenderer, RendererKind, Sort};
use framewright::particles::EffectId;
use framewright_shaders::internal::{LIST_ENTRY_BYTES, MAX_BANDS, SORT_BLOCK};

use super::draw_state::surface_of;
use crate::base::device::Device;

/// An overflow is warned of again only after it has been over for so many frames.
const QUIET_FRAMES: u64 = 600;

/// How many lists as long as its particles a renderer can need. A blended one is sorted if it is split
/// into bands, and a sort needs a second list to merge into.
fn most_lists(kind: &RendererKind) -> u64 {
    match (kind, surface_of(kind)) {
        (RendererKind::Ribbon { .. }, _) => 3,
        (_, Some((it, _))) if it.blend == Blend::Opaque && it.sort == Sort::Unsorted => 1,
        _ => 2,
    }
}

/// The most particles, of all instances together, that the device can hold and sort for an emitter
/// with these renderers.
pub(crate) fn most_particles(device: &Device, renderers: &[ParticleRenderer]) -> u64 {
    let lists = renderers.iter().map(|it| most_lists(&it.kind)).max().unwrap_or(1);
    // The lists of all draws share one buffer, so one emitter must leave some of it to the others.
    let list_bytes = device.largest_storage().min(device.largest_buffer() / 4 * 3);
    let entries = list_bytes / LIST_ENTRY_BYTES - u64::from(MAX_BANDS);
    let groups = u64::from(device.limits.max_compute_work_group_count[0]);
    (device.largest_storage() / size_of::<ParticleRecord>() as u64)
        .min(entries / lists)
        .min(groups * u64::from(SORT_BLOCK))
}

/// Logs each overflow once, and not in every frame that it lasts.
#[derive(Debug, Default)]
pub(crate) struct OverflowLog {
    /// By the bits of an effect's id and an emitter's index: the last frame in which it overflowed.
    recent: BTreeMap<(u64, Option<usize>), u64>,
}

impl OverflowLog {
    /// Warns of one emitter, or of a whole effect. `what` follows the effect's id.
    pub(crate) fn warn(
        &mut self,
        device: &Device,
        effect: u64,
        emitter: Option<usize>,
        what: Arguments<'_>,
    ) {
        let frame = device.frame();
        let is_recent = |last: u64| frame - last <= QUIET_FRAMES;
        if !self.recent.insert((effect, emitter), frame).is_some_and(is_recent) {
            log::warn!("{:?}: {what}", EffectId::from_bits(effect));
            self.recent.retain(|_, last| is_recent(*last));
        }
    }
}
