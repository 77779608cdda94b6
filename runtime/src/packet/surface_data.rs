//! A mesh or a height field, in the words that both the CPU and the GPU read.

use std::hash::Hasher;

use framewright_shaders::internal::{StepSection, mesh_column};

use super::mesh::{Mesh, Vertex};
use crate::hash::StateHasher;

/// A surface that the instances of any number of effects share. It never changes.
/// `records/surfaces.rs` in `framewright-shaders` has the layouts.
#[derive(Debug)]
pub struct SurfaceData {
    words: Vec<u32>,
    /// For each column of a mesh, the least and the greatest of its floats and zero.
    ranges: Vec<(f32, f32)>,
    pub(crate) digest: u64,
}

impl SurfaceData {
    /// The most triangles or vertices of a mesh, and samples of a height field.
    pub(crate) const MOST_ITEMS: usize = 1 << 24;

    pub(crate) fn new(words: Vec<u32>) -> Self {
        let mut hasher = StateHasher::new();
        hasher.write_pod(&words);
        Self { digest: hasher.finish(), words, ranges: Vec::new() }
    }

    /// That of a mesh's finest level, unless it is too large.
    pub(crate) fn of_mesh(mesh: &Mesh) -> Option<Self> {
        let (vertices, triangles) = (mesh.vertices(), mesh.indices().as_chunks::<3>().0);
        if vertices.len().max(triangles.len()) > Self::MOST_ITEMS {
            return None;
        }
        let area = |corners: &[u32; 3]| {
            let [a, b, c] = corners.map(|n| glam::Vec3::from(vertices[n as usize].position));
            (b.as_dvec3() - a.as_dvec3()).cross(c.as_dvec3() - a.as_dvec3()).length()
        };
        let choices = alias_table(triangles.iter().map(area).collect());

        let (mut words, mut ranges) = (vec![0; mesh_column::COUNT * StepSection::WORDS], vec![]);
        let mut add = |column: usize, values: &mut dyn Iterator<Item = u32>| {
            debug_assert_eq!(column, ranges.len());
            let start = words.len();
            words.extend(values);
            let floats = words[start..].iter().map(|&word| f32::from_bits(word));
            ranges.push(floats.fold((0f32, 0f32), |(low, high), it| (low.min(it), high.max(it))));
            let section = StepSection { start: start as u32, len: (words.len() - start) as u32 };
            *StepSection::at_mut(&mut words, column * StepSection::WORDS) = section;
        };
        add(mesh_column::TRIANGLES, &mut [(choices.len() as f32).to_bits()].into_iter());
        add(mesh_column::KEEP, &mut choices.iter().map(|it| it.0.to_bits()));
        add(mesh_column::ALIAS, &mut choices.iter().map(|it| it.1));
        (0..3).for_each(|n| add(mesh_column::CORNERS + n, &mut triangles.iter().map(|it| it[n])));
        let values: [fn(&Vertex) -> &[f32]; 4] =
            [|it| &it.position, |it| &it.normal, |it| &it.uv, |it| &it.color];
        let firsts =
            [mesh_column::POSITION, mesh_column::NORMAL, mesh_column::UV, mesh_column::COLOR];
        for (first, value) in firsts.into_iter().zip(values) {
            for n in 0..value(&bytemuck::Zeroable::zeroed()).len() {
                add(first + n, &mut vertices.iter().map(|it| value(it)[n].to_bits()));
            }
        }
        words.shrink_to_fit();
        Some(Self { ranges, ..Self::new(words) })
    }

    /// All its words.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// A column of a mesh.
    pub(crate) fn column(&self, column: usize) -> &[u32] {
        StepSection::read(&self.words, column * StepSection::WORDS).words(&self.words, 1)
    }

    /// The least and the greatest float that a read of a mesh's column can give.
    pub(crate) fn range(&self, column: usize) -> (f32, f32) {
        self.ranges[column]
    }
}

/// For each item, the probability of keeping it and the item to take otherwise, such that items come in
/// proportion to their weights. It is empty if all those are zero.
fn alias_table(mut weights: Vec<f64>) -> Vec<(f32, u32)> {
    let mean = weights.iter().sum::<f64>() / weights.len().max(1) as f64;
    if mean == 0.0 {
        return Vec::new();
    }
    let mut table: Vec<_> = (0..weights.len() as u32).map(|item| (1.0, item)).collect();
    let (mut light, mut heavy): (Vec<_>, Vec<_>) =
        (0..weights.len()).partition(|&item| weights[item] < mean);
    // Each light item is filled up to the mean from a heavy one, which may become light by that.
    while let (Some(item), Some(&alias)) = (light.pop(), heavy.last()) {
        table[item] = ((weights[item] / mean) as f32, alias as u32);
        weights[alias] -= mean - weights[item];
        if weights[alias] < mean {
            light.extend(heavy.pop());
        }
    }
    table
}
