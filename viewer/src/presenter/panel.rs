//! Text for a corner of the window, as grey pixels, which suit any order of channels.

use framewright_vulkan::Stream;
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

const LINE: usize = RasterHeight::Size16.val();
const LETTER: usize = get_raster_width(FontWeight::Regular, RasterHeight::Size16);
const COLUMNS: usize = 100;
const ROWS: usize = 12;
const MARGIN: usize = 4;
const BACKGROUND: u8 = 24;
/// The pixels from one row to the next.
pub(super) const STRIDE: usize = COLUMNS * LETTER + 2 * MARGIN;

pub(super) struct Panel {
    pub(super) pixels: Stream<[u8; 4]>,
    /// The part that the text covers.
    pub(super) size: [u32; 2],
}

impl Panel {
    pub(super) fn new() -> Self {
        Self { pixels: vec![[0; 4]; STRIDE * (ROWS * LINE + 2 * MARGIN)].into(), size: [0; 2] }
    }

    /// Long lines wrap, and lines that do not fit are left out.
    pub(super) fn write(&mut self, text: &str) {
        let lines: Vec<Vec<char>> = text.lines().map(|line| line.chars().collect()).collect();
        let rows: Vec<_> = lines.iter().flat_map(|line| line.chunks(COLUMNS)).take(ROWS).collect();
        let columns = rows.iter().map(|row| row.len()).max();
        let size =
            columns.map(|columns| [columns * LETTER, rows.len() * LINE].map(|it| it + 2 * MARGIN));
        let [width, height] = size.unwrap_or_default();
        self.size = [width as u32, height as u32];

        let grey = |level: u8| [level, level, level, 255];
        let pixels = &mut self.pixels[0..STRIDE * height];
        pixels.fill(grey(BACKGROUND));
        let raster = |letter| get_raster(letter, FontWeight::Regular, RasterHeight::Size16);
        for (row, letters) in rows.iter().enumerate() {
            for (column, &letter) in letters.iter().enumerate() {
                let Some(glyph) = raster(letter).or_else(|| raster('?')) else { continue };
                for (y, levels) in glyph.raster().iter().enumerate() {
                    let start = (MARGIN + row * LINE + y) * STRIDE + MARGIN + column * LETTER;
                    for (pixel, &level) in pixels[start..].iter_mut().zip(*levels) {
                        *pixel = grey(level.max(BACKGROUND));
                    }
                }
            }
        }
    }
}
