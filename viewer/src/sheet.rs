//! A contact sheet: frames from all over a run in one picture, each labelled with its time.

use anyhow::{Result, ensure};
use image::{Rgba, RgbaImage, imageops};
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster};

const LINE_COLOR: Rgba<u8> = Rgba([70, 70, 76, 255]);
/// The pixels between a frame's corner and its label.
const MARGIN: u32 = 4;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Sheet {
    /// The columns and the rows.
    grid: [u32; 2],
    size: [u32; 2],
}

impl Sheet {
    pub(crate) fn new(grid: [u32; 2], size: [u32; 2]) -> Result<Self> {
        let sheet = Self { grid, size };
        ensure!(size.iter().all(|&it| it <= 16_384), "a sheet is at most 16384 pixels each way");
        ensure!(
            sheet.frame_size().iter().all(|&it| it > 0),
            "a sheet of {} by {} frames needs a larger --size",
            grid[0],
            grid[1]
        );
        Ok(sheet)
    }

    pub(crate) fn cells(&self) -> u64 {
        self.grid.map(u64::from).iter().product()
    }

    /// The size of each frame. A line of one pixel parts it from the next.
    pub(crate) fn frame_size(&self) -> [u32; 2] {
        [0, 1].map(|axis| ((self.size[axis] + 1) / self.grid[axis]).saturating_sub(1))
    }

    /// The frames to show, counted from 1: the first, the last, and others evenly between them.
    pub(crate) fn choose(&self, frames: u64) -> Vec<u64> {
        let gaps = u128::from(self.cells().min(frames) - 1);
        let before_last = |gap| (u128::from(frames - 1) * gap + gaps / 2) / gaps.max(1);
        (0..=gaps).rev().map(|gap| frames - before_last(gap) as u64).collect()
    }

    /// Lays out pictures in reading order. Each comes with its time in seconds.
    pub(crate) fn compose(&self, frames: impl Iterator<Item = (RgbaImage, f64)>) -> RgbaImage {
        let mut sheet = RgbaImage::from_pixel(self.size[0], self.size[1], LINE_COLOR);
        let [width, height] = self.frame_size();
        for (cell, (mut picture, time)) in (0..).zip(frames) {
            label(&mut picture, &format!("{time:.3} s"));
            let (x, y) = (cell % self.grid[0] * (width + 1), cell / self.grid[0] * (height + 1));
            imageops::replace(&mut sheet, &picture, x.into(), y.into());
        }
        sheet
    }
}

/// Writes in the top left corner, over a shadow that keeps the text legible on a bright picture.
fn label(picture: &mut RgbaImage, text: &str) {
    for (offset, ink) in [(MARGIN + 1, 0), (MARGIN, 235)] {
        let mut left = offset;
        let glyph = |letter| get_raster(letter, FontWeight::Regular, RasterHeight::Size16);
        for glyph in text.chars().filter_map(glyph) {
            for (y, row) in (offset..).zip(glyph.raster()) {
                for (x, &cover) in (left..).zip(*row) {
                    let Some(pixel) = picture.get_pixel_mut_checked(x, y) else { continue };
                    for level in &mut pixel.0[..3] {
                        let change = (ink - i32::from(*level)) * i32::from(cover) / 255;
                        *level = (i32::from(*level) + change) as u8;
                    }
                }
            }
            left += glyph.width() as u32;
        }
    }
}
