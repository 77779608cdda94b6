//! Keeps a tiled ribbon's texture where it was laid, as `particle_tiles.wgsl` does.
//!
//! The texture runs by the length along a strip, whose start moves whenever its oldest particle dies.
//! So each expansion stores the length at every particle, and the next starts a strip from the length
//! that its oldest particle had.

use super::ViewScratch;
use super::reader::SpanReader;
use super::ribbons::Link;

/// A particle's instance, the places of its emitter and its renderer, and its id.
type Key = (u64, [u32; 2], u32);

#[derive(Clone, Copy, Debug)]
struct LaidLink {
    key: Key,
    /// Its number in the order of laying, and that of the first link of its strip.
    number: usize,
    strip: usize,
    length: f32,
    /// How much more texture than distance lies between it and the link before.
    slack: f32,
}

#[derive(Debug, Default)]
pub(super) struct Tiles {
    /// What the last expansion laid, by key.
    before: ViewScratch<LaidLink>,
    now: ViewScratch<LaidLink>,
}

impl Tiles {
    pub(super) fn begin_view(&mut self) {
        std::mem::swap(&mut self.before, &mut self.now);
        self.before.sort_unstable_by_key(|it| it.key);
        self.now.reset();
    }

    /// Sets the lengths of a strip's links. `pinned` is the length of a tile, if tiles stay in place.
    pub(super) fn measure(
        &mut self,
        span: &SpanReader<'_>,
        links: &mut [Link],
        pinned: Option<f32>,
    ) {
        let (strip, mut length) = (self.now.len(), 0.0);
        let mut previous: Option<(usize, Option<&LaidLink>)> = None;
        for link in links {
            let key = (span.span.instance.to_bits(), span.place, span.records[link.record].id);
            let laid =
                pinned.and_then(|_| self.before.binary_search_by_key(&key, |it| it.key).ok());
            let (laid, mut slack) = (laid.map(|n| &self.before[n]), 0.0);
            if let Some((record, other)) = previous {
                let distance = span.distance(record, link.record);
                slack = other.zip(laid).map_or(0.0, |(a, b)| slack_between(a, b, distance));
                length += (distance + slack).max(0.0);
            } else if let Some((laid, tile)) = laid.zip(pinned) {
                // Whole periods are taken off to keep precision. A mirrored texture's is two tiles, and
                // one period stays, so that a clamped texture does not come back.
                let period = 2.0 * tile;
                length = laid.length - period * ((laid.length / period).floor() - 1.0).max(0.0);
            }
            link.length = length;
            previous = Some((link.record, laid));
            let number = self.now.len();
            self.now.extend(pinned.map(|_| LaidLink { key, number, strip, length, slack }));
        }
    }
}

/// The slack between two links that are now neighbours. If the particles between them have just died,
/// the two keep the texture that they had, though the strip now cuts the bend.
fn slack_between(first: &LaidLink, second: &LaidLink, distance: f32) -> f32 {
    if first.strip != second.strip || first.number >= second.number {
        0.0
    } else if first.number + 1 == second.number {
        second.slack
    } else {
        second.length - first.length - distance
    }
}
