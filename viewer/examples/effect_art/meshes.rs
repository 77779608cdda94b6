//! The meshes, and the writing of each as a binary glTF file.

use std::borrow::Cow;
use std::f32::consts::{PI, TAU};

use anyhow::Result;
use framewright::glam::{Vec2, Vec3, Vec4};
use gltf::binary::{Glb, Header};
use serde_json::json;

use crate::noise::{fractal, ramp};

pub(crate) fn all() -> [(&'static str, Model); 6] {
    let rock = |uv: Vec2| {
        let point = turned(uv.x, Vec2::new((PI * uv.y).sin(), -(PI * uv.y).cos()));
        point * (0.5 + 0.2 * fractal(point * 1.3 + 4.2, 1)) * Vec3::new(1.0, 0.7, 0.85)
    };
    let casing = [(0.0, -0.5), (0.17, -0.5), (0.16, 0.2), (0.11, 0.3), (0.11, 0.5), (0.0, 0.4)];
    // From the pommel, by way of the grip and the guard, to the tip.
    #[rustfmt::skip]
    let sword = [
        (0.0, -0.2), (0.035, -0.17), (0.018, -0.14), (0.02, 0.02), (0.13, 0.04), (0.13, 0.06),
        (0.04, 0.07), (0.032, 0.88), (0.0, 1.0),
    ];
    let funnel = |uv: Vec2| {
        let sway = Vec3::new(0.07 * (5.0 * uv.y).sin() * uv.y, 0.0, 0.04 * (4.0 * uv.y).sin());
        let foot = 0.05 * ramp(0.15, 0.0, uv.y);
        turned(uv.x, Vec2::new(0.035 + 0.06 * uv.y + 0.3 * uv.y.powi(4) + foot, uv.y)) + sway
    };
    let disc = |uv: Vec2| turned(uv.x, Vec2::new(0.5 * (1.0 - uv.y), 0.0));
    let fade = |uv: Vec2| ramp(0.0, 0.1, uv.y) * ramp(1.0, 0.7, uv.y);
    [
        ("rock", Model::grid([6, 4], rock).faceted()),
        ("casing", Model::lathe(10, &casing, 1.0)),
        ("sword", Model::lathe(4, &sword, 0.35)),
        ("knot", Model::grid([12, 120], knot).mapped(|uv| uv * Vec2::new(1.0, 6.0), |_| 1.0)),
        (
            "funnel",
            Model::grid([24, 24], funnel).mapped(|uv| Vec2::new(uv.x - 0.6 * uv.y, uv.y), fade),
        ),
        (
            "disc",
            Model::grid([48, 12], disc)
                .mapped(|uv| Vec2::new(uv.x + 0.7 * uv.y * uv.y + 0.2 * uv.y, uv.y), fade),
        ),
    ]
}

/// A point of a profile, which is a radius and a height, turned about Y by a share of a turn.
fn turned(share: f32, profile: Vec2) -> Vec3 {
    let (sin, cos) = (TAU * share).sin_cos();
    Vec3::new(profile.x * cos, profile.y, -profile.x * sin)
}

/// A trefoil that stands on the ground, and is about two metres high.
fn knot(uv: Vec2) -> Vec3 {
    let path = |share: f32| {
        let angle = TAU * share;
        let (once, twice) = (angle.sin_cos(), (2.0 * angle).sin_cos());
        0.3 * Vec3::new(once.0 + 2.0 * twice.0, 2.0 * twice.1 - once.1, (3.0 * angle).sin())
    };
    let along = (path(uv.y + 1e-3) - path(uv.y - 1e-3)).normalize();
    let side = along.cross(Vec3::Z).normalize();
    let (sin, cos) = (TAU * uv.x).sin_cos();
    path(uv.y) + 0.17 * (side * cos + along.cross(side) * sin) + Vec3::Y * 0.99
}

/// Triangles with one white material.
pub(crate) struct Model {
    positions: Vec<Vec3>,
    /// It has none if it is shaded flat.
    normals: Vec<Vec3>,
    uvs: Vec<Vec2>,
    colors: Vec<Vec4>,
    indices: Vec<u16>,
}

impl Model {
    /// A surface over the unit square. Seen from outside, its U runs to the right and its V upward.
    fn grid([columns, rows]: [u16; 2], surface: impl Fn(Vec2) -> Vec3) -> Self {
        let uv = |n: u16| {
            let [x, y] = [n % (columns + 1), n / (columns + 1)].map(f32::from);
            Vec2::new(x / f32::from(columns), y / f32::from(rows))
        };
        let uvs = Vec::from_iter((0..(columns + 1) * (rows + 1)).map(uv));
        let normal = |&uv: &Vec2| {
            let slope = |step: Vec2| surface(uv + step) - surface(uv - step);
            slope(Vec2::X * 2e-3).cross(slope(Vec2::Y * 2e-3)).normalize_or(Vec3::Y)
        };
        let quad = |n: u16| {
            let first = n + n / columns;
            [0, 1, columns + 2, 0, columns + 2, columns + 1].map(|corner| first + corner)
        };
        Self {
            positions: uvs.iter().map(|&uv| surface(uv)).collect(),
            normals: uvs.iter().map(normal).collect(),
            colors: vec![Vec4::ONE; uvs.len()],
            uvs,
            indices: (0..columns * rows).flat_map(quad).collect(),
        }
    }

    /// A profile turned about Y, and pressed flat along Z by `thickness`.
    fn lathe(sides: u16, profile: &[(f32, f32)], thickness: f32) -> Self {
        let rows = profile.len() as u16 - 1;
        let surface = |uv: Vec2| {
            let point = profile[(uv.y * f32::from(rows)).round() as usize];
            turned(uv.x, point.into()) * Vec3::new(1.0, 1.0, thickness)
        };
        Self::grid([sides, rows], surface).faceted()
    }

    fn faceted(self) -> Self {
        Self { normals: Vec::new(), ..self }
    }

    /// Gives each vertex new texture coordinates and an alpha, from its place on the unit square.
    fn mapped(mut self, uv: impl Fn(Vec2) -> Vec2, alpha: impl Fn(Vec2) -> f32) -> Self {
        for (own, color) in self.uvs.iter_mut().zip(&mut self.colors) {
            (*own, color.w) = (uv(*own), alpha(*own));
        }
        self
    }

    pub(crate) fn to_glb(&self) -> Result<Vec<u8>> {
        const FLOAT: u32 = 5126;
        const UNSIGNED_SHORT: u32 = 5123;
        let (mut bytes, mut views, mut accessors) = (Vec::new(), Vec::new(), Vec::new());
        let mut add = |data: &[u8], count: usize, kind: &str, component: u32| {
            views.push(json!({"buffer": 0, "byteOffset": bytes.len(), "byteLength": data.len()}));
            bytes.extend_from_slice(data);
            let view = accessors.len();
            accessors.push(json!({"bufferView": view, "count": count, "type": kind, "componentType": component}));
            view
        };
        let count = self.positions.len();
        let mut attributes = json!({
            "POSITION": add(bytemuck::cast_slice(&self.positions), count, "VEC3", FLOAT),
            "TEXCOORD_0": add(bytemuck::cast_slice(&self.uvs), count, "VEC2", FLOAT),
        });
        if !self.normals.is_empty() {
            attributes["NORMAL"] =
                add(bytemuck::cast_slice(&self.normals), count, "VEC3", FLOAT).into();
        }
        if self.colors.iter().any(|&it| it != Vec4::ONE) {
            attributes["COLOR_0"] =
                add(bytemuck::cast_slice(&self.colors), count, "VEC4", FLOAT).into();
        }
        let indices =
            add(bytemuck::cast_slice(&self.indices), self.indices.len(), "SCALAR", UNSIGNED_SHORT);
        let points = self.positions.iter().copied();
        accessors[0]["min"] = json!(points.clone().fold(Vec3::INFINITY, Vec3::min).to_array());
        accessors[0]["max"] = json!(points.fold(Vec3::NEG_INFINITY, Vec3::max).to_array());
        let document = json!({
            "asset": {"version": "2.0"},
            "scene": 0,
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": attributes, "indices": indices, "material": 0}]}],
            "materials": [{"doubleSided": true}],
            "accessors": accessors,
            "bufferViews": views,
            "buffers": [{"byteLength": bytes.len()}],
        });
        let header = Header { magic: *b"glTF", version: 2, length: 0 };
        let json = Cow::Owned(serde_json::to_vec(&document)?);
        Ok(Glb { header, json, bin: Some(Cow::Owned(bytes)) }.to_vec()?)
    }
}
