//! A file's images, and the textures that its samplers make of them.
//!
//! An image is known by where its bytes lie, so it is decoded once however often the file names it.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use framewright::scene::{Filter, Scene, Texture, TextureId, Wrap};
use gltf::json::texture::{MagFilter, WrappingMode};
use gltf::json::validation::Checked;
use gltf::json::{self, Index};
use image::{ImageDecoder, ImageFormat, ImageReader};

use super::Warnings;
use super::budget::Budget;
use super::document::{Document, item, known_or};
use super::storage::{self, Reader, Span};

/// A small file can hold many images that are each huge once decoded.
const MAX_TEXTURE_BYTES: u64 = 4 << 30;
/// The limit for one image, both in its own channels and as a texture.
const MAX_IMAGE_BYTES: u64 = 512 << 20;

struct Image {
    /// The first index that the file has for it.
    index: usize,
    /// What messages call it.
    name: String,
    span: Span,
    format: ImageFormat,
    /// Whether its bytes are no other image's.
    is_new: bool,
}

impl Image {
    fn reader(&self) -> Result<ImageReader<Box<dyn Reader + '_>>> {
        Ok(ImageReader::with_format(self.span.reader()?, self.format))
    }

    /// The size of its texture, from its header.
    fn decoded_bytes(&self) -> Result<u64> {
        let decoder = self.reader()?.into_decoder()?;
        let (width, height) = decoder.dimensions();
        let bytes = (u64::from(width) * u64::from(height)).saturating_mul(4);
        ensure!(
            bytes.max(decoder.total_bytes()) <= MAX_IMAGE_BYTES,
            "it has {width} by {height} texels, and the limit for one image is 512 MiB"
        );
        Ok(bytes)
    }

    fn decode(&self) -> Result<Texture> {
        let decoded = self.reader()?.decode()?;
        Ok(Texture::new(decoded.width(), decoded.height(), decoded.into_rgba8().into_raw())?)
    }

    fn cannot_decode(&self) -> String {
        format!("cannot decode image {} ({})", self.index, self.name)
    }
}

/// An image with the settings of a sampler.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Sampled {
    /// An index into `Textures::images`.
    image: usize,
    wrap: [Wrap; 2],
    filter: Filter,
}

/// The textures that materials have asked for. None has been decoded.
#[derive(Default)]
pub(super) struct Textures {
    images: Vec<Image>,
    /// The place in `images` for each index in the file, unless that image is left out.
    places_by_index: HashMap<usize, Option<usize>>,
    places_by_span: HashMap<Span, usize>,
    /// Each with its place in what `load` gives.
    textures: HashMap<Sampled, usize>,
}

impl Textures {
    /// A texture's place in what [`load`](Self::load) gives. It has none if only an extension gives it
    /// an image, or if that is of a format that is not supported.
    pub(super) fn add(
        &mut self,
        document: &Document,
        index: Index<json::Texture>,
        warnings: &mut Warnings,
    ) -> Result<Option<usize>> {
        let root = &document.root;
        let json::Texture { source, sampler, .. } = *item(&root.textures, index, "texture")?;
        if source.value() == u32::MAX as usize {
            return Ok(None);
        }
        if !self.places_by_index.contains_key(&source.value()) {
            let image = item(&root.images, source, "image")?;
            let place = self.add_image(document, image, source.value(), warnings);
            self.places_by_index
                .insert(source.value(), place.with_context(|| format!("image {source}"))?);
        }
        let Some(image) = self.places_by_index[&source.value()] else { return Ok(None) };

        let mut sampled = Sampled { image, wrap: [Wrap::Repeat; 2], filter: Filter::Linear };
        if let Some(sampler) = sampler {
            let sampler = item(&root.samplers, sampler, "sampler")?;
            sampled.wrap =
                [(&sampler.wrap_s, "wrapS"), (&sampler.wrap_t, "wrapT")].map(|(mode, field)| {
                    match known_or(mode, field, WrappingMode::Repeat, warnings) {
                        WrappingMode::ClampToEdge => Wrap::Clamp,
                        WrappingMode::MirroredRepeat => Wrap::Mirror,
                        WrappingMode::Repeat => Wrap::Repeat,
                    }
                });
            if sampler.mag_filter == Some(Checked::Valid(MagFilter::Nearest)) {
                sampled.filter = Filter::Nearest;
            }
        }
        let next = self.textures.len();
        Ok(Some(*self.textures.entry(sampled).or_insert(next)))
    }

    fn add_image(
        &mut self,
        document: &Document,
        image: &json::Image,
        index: usize,
        warnings: &mut Warnings,
    ) -> Result<Option<usize>> {
        let span = match (&image.uri, image.buffer_view) {
            (Some(uri), _) => document.storage.resolve(uri)?,
            (None, Some(view)) => document.view(view)?.0,
            (None, None) => bail!("it has neither `uri` nor `bufferView`"),
        };
        if let Some(&place) = self.places_by_span.get(&span) {
            return Ok(Some(place));
        }
        let name = storage::name_of(image.uri.as_deref()).to_owned();
        let is_read = |format| matches!(format, ImageFormat::Png | ImageFormat::Jpeg);
        let mut leave_out = |kind: &str| {
            warnings.insert(format!("images of the type {kind} are left out"));
            Ok(None)
        };
        let guess = image::guess_format(span.reader()?.fill_buf()?);
        let format = match (guess, Path::new(&name).extension()) {
            (Ok(format), _) if is_read(format) => format,
            (Ok(format), _) => return leave_out(format.to_mime_type()),
            // Some formats have no signature, or one that the decoder does not know.
            (Err(_), Some(suffix)) if !ImageFormat::from_extension(suffix).is_some_and(is_read) => {
                return leave_out(&suffix.to_string_lossy());
            }
            (Err(error), _) => Err(error).with_context(|| format!("cannot decode it ({name})"))?,
        };
        self.places_by_span.insert(span.clone(), self.images.len());
        self.images.push(Image { index, name, span, format, is_new: false });
        Ok(Some(self.images.len() - 1))
    }

    /// Enters the reading of the images. A header can be as long as its image.
    pub(super) fn enter(&mut self, budget: &mut Budget) {
        for image in &mut self.images {
            image.is_new = budget.claim(&image.span);
            if !image.is_new {
                budget.add_copy(image.span.len() as u64);
            }
        }
    }

    /// Reads the images' headers, and enters the decoding.
    pub(super) fn measure(&self, budget: &mut Budget) -> Result<()> {
        let mut sizes = Vec::new();
        for image in &self.images {
            let bytes = image.decoded_bytes().with_context(|| image.cannot_decode())?;
            if !image.is_new {
                budget.add_copy(bytes);
            }
            sizes.push(bytes);
        }
        // A device holds an image once for each of its textures.
        let total: u64 = self.textures.keys().map(|texture| sizes[texture.image]).sum();
        ensure!(total <= MAX_TEXTURE_BYTES, "its textures come to over 4 GiB");
        Ok(())
    }

    /// `file` is the model's, which names the textures.
    pub(super) fn load(&self, file: &Path, scene: &mut Scene) -> Result<Vec<TextureId>> {
        let mut decoded = Vec::new();
        for image in &self.images {
            let texture = image.decode().with_context(|| image.cannot_decode())?;
            decoded.push(texture.with_name(format!("{}: image {}", file.display(), image.index)));
        }
        let mut textures = Vec::from_iter(&self.textures);
        textures.sort_unstable_by_key(|(_, place)| **place);
        let add = |(&Sampled { image, wrap: [u, v], filter }, _)| {
            let texture: &Texture = &decoded[image];
            Ok(scene.add_texture(texture.clone().with_wrap(u, v).with_filter(filter))?)
        };
        textures.into_iter().map(add).collect()
    }
}
