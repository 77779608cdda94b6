//! Puts a ribbon's particles into strips, and finds the edges of those.
//!
//! Neighbouring quads share their vertices, so no crack opens between them.

use std::ops::Range;

use glam::{Mat3, Vec2, Vec3};

use super::ViewScratch;
use super::reader::{SpanReader, ordered, unit_or};
use super::tiles::Tiles;
use super::vertices::{Point, Triangles};
use crate::packet::{DrawInput, Facing, RendererKind};

/// How many times its width a mitered corner may take.
const MITER_LIMIT: f32 = 2.0;

/// One particle of a ribbon.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    /// What the particles of one strip agree in.
    strip: [u32; 3],
    /// It is lower for an older particle.
    youth: [u32; 2],
    pub(super) record: usize,
    center: Vec3,
    /// For a tiled ribbon, the length of texture up to here.
    pub(super) length: f32,
}

#[derive(Debug, Default)]
pub(super) struct Ribbons {
    links: ViewScratch<Link>,
    /// The most links that have been in use at once in this view.
    most_links: usize,
    tiles: Tiles,
}

impl Ribbons {
    pub(super) fn begin_view(&mut self) {
        // Memory is kept for the longest list of a view, and not for its last.
        let unused =
            Link { strip: [0; 3], youth: [0; 2], record: 0, center: Vec3::ZERO, length: 0.0 };
        self.links.reuse(std::mem::take(&mut self.most_links), unused);
        self.tiles.begin_view();
    }

    /// Adds the strips through these particles, if the renderer is a ribbon.
    pub(super) fn expand(
        &mut self,
        span: &SpanReader<'_>,
        particles: Range<usize>,
        triangles: &mut Triangles,
    ) {
        let &RendererKind::Ribbon { tile, slide, closed, miter, smoothing, .. } = span.kind else {
            return;
        };
        self.most_links = self.most_links.max(particles.len());
        self.links.clear();
        self.links.extend(particles.map(|record| Link {
            strip: span.strip.map(|column| column.word(record)),
            youth: [!ordered(span.age.float(record)), span.age_rank(record)],
            record,
            center: span.center(record),
            length: 0.0,
        }));
        self.links.sort_unstable_by_key(|link| (link.strip, link.youth, link.record));
        for links in self.links.chunk_by_mut(|a, b| a.strip == b.strip) {
            if let Some(tile) = tile {
                self.tiles.measure(span, links, (!slide).then_some(tile));
            }
            if links.len() > 1 {
                Strip { span, links, tile, closed, miter, pieces: smoothing }.expand(triangles);
            }
        }
    }
}

/// At least two links, from the oldest to the newest.
struct Strip<'a> {
    span: &'a SpanReader<'a>,
    links: &'a [Link],
    tile: Option<f32>,
    closed: bool,
    miter: bool,
    /// Into how many quads each segment is cut.
    pieces: u32,
}

/// The middle of a ribbon at a pair of vertices, its direction, and the way to its edge times its width.
struct CrossSection {
    middle: Vec3,
    along: Vec3,
    across: Vec3,
}

impl Strip<'_> {
    fn segments(&self) -> usize {
        self.links.len() - usize::from(!self.closed)
    }

    /// The link that lies `steps` after another. It stops at the ends, unless the strip is closed.
    fn neighbour(&self, link: usize, steps: isize) -> &Link {
        let (place, count) = (link as isize + steps, self.links.len() as isize);
        let place = if self.closed { place.rem_euclid(count) } else { place.clamp(0, count - 1) };
        &self.links[place as usize]
    }

    fn expand(&self, triangles: &mut Triangles) {
        let mut start = self.add_vertices(0, 0.0, triangles);
        for (segment, link) in self.links[..self.segments()].iter().enumerate() {
            let after = self.links.get(segment + 1).unwrap_or(link);
            let key = self.span.sort_key(link.record, 0.5 * (link.center + after.center));
            for piece in 1..=self.pieces {
                let end = self.add_vertices(segment, piece as f32 / self.pieces as f32, triangles);
                triangles.add_quad(key, [start, end, start + 1, end + 1]);
                start = end;
            }
        }
    }

    /// Adds the two vertices that lie `share` of the way along a segment, and returns the first's index.
    fn add_vertices(&self, segment: usize, share: f32, triangles: &mut Triangles) -> u32 {
        let u = self.texture_u(segment, share);
        // A spline has no segment that starts at the last link of an open strip.
        let is_next =
            share == 1.0 && (self.pieces == 1 || self.closed || segment + 1 < self.segments());
        let (link, share) = if is_next { (segment + 1, 0.0) } else { (segment, share) };
        let CrossSection { middle, along, across } =
            if self.pieces == 1 { self.at_link(link) } else { self.on_spline(link, share) };
        let [record, next] = [0, 1].map(|steps| self.neighbour(link, steps).record);
        let pivot = self.span.input(DrawInput::Pivot, record).x;
        let edges = [0.0, 1.0].map(|v| (middle + across * (0.5 - v - pivot), Vec2::new(u, v)));
        let up = unit_or(across, Vec3::ZERO);
        let point = Point { record, next, share, right: unit_or(along, Vec3::ZERO), up };
        triangles.add_vertices(self.span, &point, &edges)
    }

    fn texture_u(&self, segment: usize, share: f32) -> f32 {
        let Some(tile) = self.tile else {
            return (segment as f32 + share) / self.segments() as f32;
        };
        let start = &self.links[segment];
        let closing = || start.length + start.center.distance(self.links[0].center);
        let end = self.links.get(segment + 1).map_or_else(closing, |link| link.length);
        (start.length * (1.0 - share) + end * share) / tile
    }

    /// From the middle to where the edge would be if the ribbon were two units wide.
    fn side(&self, record: usize, middle: Vec3, along: Vec3) -> Vec3 {
        let direction = || self.span.to_world(record, self.span.direction(record));
        let side = match self.span.facing {
            Facing::Velocity | Facing::Axis(_) => direction(),
            Facing::Plane(_) => direction().cross(along),
            Facing::Camera => self.span.camera.to_eye(middle).cross(along),
        };
        unit_or(side, Vec3::ZERO)
    }

    fn width(&self, record: usize) -> f32 {
        self.span.size(record) * self.span.input(DrawInput::Scale, record).x
    }

    fn at_link(&self, link: usize) -> CrossSection {
        let &Link { record, center: middle, .. } = self.neighbour(link, 0);
        let [before, after] = [-1, 1].map(|steps| self.neighbour(link, steps).center);
        let mut side = self.side(record, middle, after - before);
        if self.miter {
            // The edges of the two segments meet on the line halfway between their sides. An end has only one.
            let sides = self.side(record, middle, middle - before)
                + self.side(record, middle, after - middle);
            let is_end = before == middle || after == middle;
            let reach = if is_end { 1.0 } else { (2.0 / sides.length()).min(MITER_LIMIT) };
            side = unit_or(sides, side) * reach;
        }
        CrossSection { middle, along: after - before, across: side * self.width(record) }
    }

    /// On the cubic B-spline, `share` of the way along the segment that begins at a link.
    fn on_spline(&self, link: usize, share: f32) -> CrossSection {
        let [before, start, end, after] = [-1, 0, 1, 2].map(|steps| self.neighbour(link, steps));
        // Points are measured from the segment's start. Beyond an end, the one before it is reflected, so
        // that the curve reaches that end.
        let way = end.center - start.center;
        let points = Mat3::from_cols(
            if before.record == start.record { -way } else { before.center - start.center },
            way,
            if after.record == end.record { 2.0 * way } else { after.center - start.center },
        );
        let rest = 1.0 - share;
        let weights = Vec3::new(
            rest * rest * rest,
            4.0 + rest * rest * (3.0 * rest - 6.0),
            share * share * share,
        );
        let middle = start.center + points * (weights / 6.0);
        let along = points * Vec3::new(-rest * rest, rest * (4.0 - 3.0 * rest), share * share);
        let [first, last] = [start, end].map(|link| self.side(link.record, middle, along));
        let width = self.width(start.record) * rest + self.width(end.record) * share;
        CrossSection { middle, along, across: unit_or(first.lerp(last, share), Vec3::ZERO) * width }
    }
}
