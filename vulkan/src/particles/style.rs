//! Turns a renderer's inputs and settings into the record that styled shaders read.

use bytemuck::Zeroable;
use framewright::packet::{Blend, DrawInput, InputValue, ParticleRenderer, RendererKind};
use framewright_shaders::internal::ParticleStyle;

use super::draw_state::{DrawState, surface_of};
use super::source::ParticleSource;
use crate::assets::{Assets, TextureVariant};

/// Whether a renderer needs more than the plain shaders can do.
pub(super) fn is_styled(renderer: &ParticleRenderer) -> bool {
    let Some((surface, _)) = surface_of(&renderer.kind) else { return false };
    let (is_mesh, has_shape) = match renderer.kind {
        RendererKind::Mesh { .. } => (true, false),
        RendererKind::Ribbon { closed, miter, smoothing, .. } => {
            (false, closed || miter || smoothing > 1)
        }
        _ => (false, false),
    };
    let is_plain = |input: DrawInput| is_mesh && input == DrawInput::Orientation;
    has_shape
        || !renderer.inputs().all(|(input, _)| is_plain(input))
        || matches!(surface.blend, Blend::Multiply | Blend::Subtract)
        || surface.mask.is_some()
        || surface.shading != 0
        || (surface.lit && !is_mesh)
}

/// The style of a renderer that has none, for when the host's shaders draw it.
pub(super) fn plain_style() -> ParticleStyle {
    let mut style = ParticleStyle::zeroed();
    for input in DrawInput::ALL {
        style.values[*input as usize] = input.default_value().into();
    }
    style
}

pub(super) fn style_of(
    source: &ParticleSource<'_>,
    renderer: &ParticleRenderer,
    state: &DrawState,
    assets: &Assets,
) -> ParticleStyle {
    let mut style = plain_style();
    for (input, value) in renderer.inputs() {
        // A copy of a texture has only the region in it.
        let is_in_the_copy = match input {
            DrawInput::TextureRegion => state.texture.region.is_some(),
            DrawInput::MaskRegion => state.mask.is_some_and(|it| it.region.is_some()),
            _ => false,
        };
        if is_in_the_copy {
            continue;
        }
        style.given |= 1 << input as u32;
        match value {
            InputValue::Constant(value) => style.values[input as usize] = value.to_array(),
            InputValue::Attribute { name, parts, .. } => {
                let column = source.column_number(name);
                style.columns[input as usize] = column.map_or(0, |it| it << 3 | *parts as u32);
            }
            _ => {}
        }
    }

    let mut set_if = |flag: u32, condition: bool| style.flags |= flag * u32::from(condition);
    if let RendererKind::Ribbon { closed, miter, smoothing, .. } = renderer.kind {
        set_if(ParticleStyle::CLOSED, closed);
        set_if(ParticleStyle::MITERED, miter);
        set_if(ParticleStyle::SMOOTHED, smoothing > 1);
    }
    set_if(ParticleStyle::MASKED, state.mask.is_some());
    let mut describe = |variant: TextureVariant, is_srgb, wraps| {
        set_if(is_srgb, variant.texture.is_some_and(|index| assets.is_srgb(index)));
        set_if(wraps, variant.wraps[0]);
        set_if(2 * wraps, variant.wraps[1]);
    };
    describe(state.texture, ParticleStyle::TEXTURE_IS_SRGB, ParticleStyle::TEXTURE_WRAPS);
    if let Some(mask) = state.mask {
        describe(mask, ParticleStyle::MASK_IS_SRGB, ParticleStyle::MASK_WRAPS);
    }
    style.shading = surface_of(&renderer.kind).map_or(0, |it| it.0.shading);
    style
}
