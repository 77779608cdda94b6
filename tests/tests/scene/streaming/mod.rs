//! Cheap moves, interpolation, growth, assets that stream, and the host's own materials.

mod assets;
mod growth;
mod interpolation;
mod materials;
mod moves;

use framewright::packet::TransformRecord;
use framewright_vulkan::{Error, Frame, Readback, Renderer};

/// Copies of the current and the previous transforms.
fn read_transforms(frame: &mut Frame<'_>, renderer: &Renderer) -> Result<[Readback; 2], Error> {
    let buffers = renderer.buffers();
    Ok([frame.read(buffers.transforms)?, frame.read(buffers.previous_transforms)?])
}

fn records(copies: [Readback; 2]) -> [Vec<TransformRecord>; 2] {
    copies.map(|it| it.to_vec().unwrap())
}
