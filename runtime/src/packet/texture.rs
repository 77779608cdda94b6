//! Textures, checked as they are built so that no renderer has to.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock};

use super::error::{SceneError, require, require_length};
use super::texture_format::TextureFormat;
use crate::hash::StateHasher;

/// How a texture is read between its texels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// Blends texels and mipmaps.
    #[default]
    Linear,
    /// Shows texels as squares when magnified.
    Nearest,
}

/// How a texture is read beyond its edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// It repeats.
    #[default]
    Repeat,
    /// It repeats, mirrored every other time.
    Mirror,
    /// Its edge goes on.
    Clamp,
}

/// A picture, with or without its own mipmaps. Clones share their texels.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Texture {
    size: [u32; 2],
    format: TextureFormat,
    /// From the largest on. There are none once a scene has dropped the data.
    levels: Arc<Vec<Vec<u8>>>,
    needs_mipmaps: bool,
    filter: Filter,
    wrap: [Wrap; 2],
    name: String,
    /// A hash of the data, if it is streamed.
    streamed: Option<u64>,
}

/// The linear value of each sRGB byte, out of 65,535, and the sRGB byte of each linear value.
static SRGB: LazyLock<([u16; 256], Vec<u8>)> = LazyLock::new(|| {
    // The power of 2.4 is a fifth root by Newton's method, which gives the same bits on every platform.
    let decode = |byte: f64| {
        let base = (byte / 255.0 + 0.055) / 1.055;
        let step = |it: f64, _| (4.0 * it + base * base / (it * it * it * it)) / 5.0;
        let power = base * base * (0..32).fold(1.0, step);
        65_535.0 * if byte <= 10.0 { byte / 255.0 / 12.92 } else { power }
    };
    let halves = Vec::from_iter((0..255).map(|byte| decode(f64::from(byte) + 0.5)));
    let encode = |value: u16| halves.partition_point(|&half| half < value.into()) as u8;
    (
        std::array::from_fn(|byte| (decode(byte as f64) + 0.5) as u16),
        (0..=u16::MAX).map(encode).collect(),
    )
});

impl Texture {
    /// A picture with sRGB colour and linear alpha, a byte to a channel. Renderers make its mipmaps.
    /// `rgba` holds the rows from the top down, with no padding.
    pub fn new(width: u32, height: u32, rgba: impl Into<Vec<u8>>) -> Result<Self, SceneError> {
        let texture = Self::from_levels(TextureFormat::Rgba8Srgb, width, height, [rgba])?;
        Ok(Self { needs_mipmaps: true, ..texture })
    }

    /// A picture with exactly these levels, from the largest on. Each is half as wide and high as the
    /// one before, rounded down, and holds its rows of blocks from the top down, with no padding. The
    /// chain may end early.
    pub fn from_levels(
        format: TextureFormat,
        width: u32,
        height: u32,
        levels: impl IntoIterator<Item = impl Into<Vec<u8>>>,
    ) -> Result<Self, SceneError> {
        require(width > 0 && height > 0, "a texture's width and height", "positive")?;
        require(format.exists(), "the size of an ASTC block", "one that the standard has")?;
        let most = width.max(height).ilog2() as usize + 1;
        let texture = Self {
            size: [width, height],
            format,
            levels: Arc::new(levels.into_iter().take(most + 1).map(Into::into).collect()),
            needs_mipmaps: false,
            filter: Filter::Linear,
            wrap: [Wrap::Repeat; 2],
            name: "a texture".into(),
            streamed: None,
        };
        let fits = (1..=most).contains(&texture.levels.len());
        require(fits, "a texture's levels", "at least one, and none after that of one texel")?;
        for (level, bytes) in texture.levels.iter().enumerate() {
            let what = if level == 0 { "bytes of texels" } else { "bytes of texels in a mipmap" };
            require_length(what, format.level_bytes(texture.level_size(level)), bytes.len())?;
        }
        Ok(texture)
    }

    /// Completes the chain of mipmaps now, by averaging. The format must have a byte to a channel.
    pub fn with_mipmaps(mut self) -> Result<Self, SceneError> {
        use TextureFormat::{R8, Rg8, Rgba8, Rgba8Srgb};
        let is_plain =
            matches!(self.format, R8 | Rg8 | Rgba8 | Rgba8Srgb) && !self.levels.is_empty();
        require(is_plain, "a texture that gets mipmaps", "of a byte to a channel")?;
        self.add_mipmaps();
        Ok(self)
    }

    fn add_mipmaps(&mut self) {
        let (channels, (linear, encoded)) = (self.format.block().1, &*SRGB);
        let colors = if self.format == TextureFormat::Rgba8Srgb { 3 } else { 0 };
        for level in self.levels.len()..=self.size[0].max(self.size[1]).ilog2() as usize {
            let [from, to] = [level - 1, level].map(|it| self.level_size(it).map(|it| it as usize));
            // Along an odd side, the last texel of the smaller level covers three.
            let covered = |n: usize, axis: usize| {
                2 * n..if n + 1 == to[axis] { from[axis] } else { 2 * n + 2 }
            };
            let (source, mut texels) =
                (&self.levels[level - 1], Vec::with_capacity(to[0] * to[1] * channels));
            for (x, y) in (0..to[1]).flat_map(|y| (0..to[0]).map(move |x| (x, y))) {
                let (mut sums, count) = ([0; 4], covered(x, 0).len() * covered(y, 1).len());
                for at in
                    covered(y, 1).flat_map(|row| covered(x, 0).map(move |it| row * from[0] + it))
                {
                    for (channel, &byte) in source[at * channels..][..channels].iter().enumerate() {
                        let value =
                            if channel < colors { linear[usize::from(byte)] } else { byte.into() };
                        sums[channel] += usize::from(value);
                    }
                }
                texels.extend(sums[..channels].iter().enumerate().map(|(channel, sum)| {
                    let mean = (sum + count / 2) / count;
                    if channel < colors { encoded[mean] } else { mean as u8 }
                }));
            }
            Arc::make_mut(&mut self.levels).push(texels);
        }
        (self.needs_mipmaps, self.streamed) = (false, None);
    }

    /// Readies it for a scene that drops its data once a packet has carried that. This reads all of
    /// it and makes any mipmaps that it needs, so call it on the thread that loads it.
    pub fn into_streamed(mut self) -> Arc<Self> {
        if self.needs_mipmaps {
            self.add_mipmaps();
        }
        Arc::new(Self { streamed: Some(self.digest()), ..self })
    }

    /// Whether a scene drops its data once a packet has carried that.
    pub fn is_streamed(&self) -> bool {
        self.streamed.is_some()
    }

    pub(crate) fn digest(&self) -> u64 {
        self.streamed.unwrap_or_else(|| {
            let mut hasher = StateHasher::new();
            (self.size, self.format, &self.levels, self.needs_mipmaps).hash(&mut hasher);
            hasher.finish()
        })
    }

    pub(crate) fn without_data(&self) -> Self {
        Self { levels: Arc::default(), name: self.name.clone(), ..*self }
    }

    /// Sets how it is read between texels.
    #[must_use]
    pub fn with_filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// Sets how it is read beyond its edges, across and down.
    #[must_use]
    pub fn with_wrap(self, u: Wrap, v: Wrap) -> Self {
        Self { wrap: [u, v], ..self }
    }

    /// Sets what errors and debuggers call it.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// What errors and debuggers call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The width and height of a level.
    pub fn level_size(&self, level: usize) -> [u32; 2] {
        self.size.map(|it| (it >> level.min(31)).max(1))
    }

    /// How its texels are stored.
    pub fn format(&self) -> TextureFormat {
        self.format
    }

    /// The texels of each level, from the largest on.
    pub fn levels(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        self.levels.iter().map(Vec::as_slice)
    }

    /// Whether renderers are to make its mipmaps. It then has one level, of `Rgba8Srgb`.
    pub fn needs_mipmaps(&self) -> bool {
        self.needs_mipmaps
    }

    /// The texels of the first level, if the format has a byte for each of four channels.
    pub fn rgba(&self) -> &[u8] {
        let is_rgba = matches!(self.format, TextureFormat::Rgba8 | TextureFormat::Rgba8Srgb);
        self.levels().next().filter(|_| is_rgba).unwrap_or_default()
    }

    /// How it is read between texels.
    pub fn filter(&self) -> Filter {
        self.filter
    }

    /// How it is read beyond its edges, across and down.
    pub fn wrap(&self) -> [Wrap; 2] {
        self.wrap
    }
}
