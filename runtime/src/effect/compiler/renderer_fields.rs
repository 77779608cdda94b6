//! The fields that each kind of renderer has, and which of them are inputs.

use crate::effect::compiled::Type::{self, Float, Vec2, Vec3, Vec4};
use crate::effect::document::{AstKind, AstNode, Diagnostic, Fields, Result};
use crate::packet::DrawInput;

const KINDS: [&str; 5] = ["Sprite", "Mesh", "Ribbon", "Light", "Component"];
/// The fields of every renderer.
const COMMON: [&str; 3] = ["order", "layers", "attributes"];
/// The fields of the renderers that draw triangles.
const SURFACE: [&str; 4] = ["blend", "texture", "soft", "sort"];
/// More of those. Fields can be given by position, so these come after all the others.
const STYLE: [&str; 13] = [
    "scale",
    "pivot",
    "space",
    "mask",
    "erosion",
    "erosion_softness",
    "edge_width",
    "edge_color",
    "lit",
    "emission",
    "distortion",
    "shading",
    "custom",
];

/// The fields that may hold a `Texture(..)`, each with the inputs of its region, repeat and offset.
const TEXTURES: [(&str, [DrawInput; 3]); 2] = [
    ("texture", [DrawInput::TextureRegion, DrawInput::TextureRepeat, DrawInput::TextureOffset]),
    ("mask", [DrawInput::MaskRegion, DrawInput::MaskRepeat, DrawInput::MaskOffset]),
];

/// One renderer, as it is written.
pub(super) struct RendererFields<'t> {
    pub(super) node: &'t AstNode,
    pub(super) kind: &'t str,
    pub(super) fields: Fields<'t>,
}

/// The fields of a `Texture(..)`.
pub(super) type TextureFields<'t> = Fields<'t>;

/// An input that a renderer is given.
pub(super) struct InputField<'t> {
    pub(super) input: DrawInput,
    pub(super) node: &'t AstNode,
    pub(super) ty: Type,
    pub(super) must_be_constant: bool,
    /// Whether the renderer has a `space`.
    pub(super) is_in_a_frame: bool,
}

/// Whether a node is a number, or a tuple of numbers.
pub(super) fn is_literal(node: &AstNode) -> bool {
    match node.tuple() {
        Some(parts) => parts.into_iter().all(is_literal),
        None => matches!(node.kind, AstKind::Number(_)),
    }
}

pub(super) fn read(node: &AstNode) -> Result<RendererFields<'_>> {
    let (kind, _) = node.group("a renderer")?;
    let names: &[&[&str]] = match kind {
        "Sprite" => &[
            &["facing", "stretch", "flipbook", "blend_frames"],
            &SURFACE,
            &COMMON,
            &["orientation", "spin_axis"],
            &STYLE,
        ],
        "Mesh" => &[
            &["mesh", "material", "facing", "orientation"],
            &SURFACE,
            &COMMON,
            &["tint_emission", "spin_axis"],
            &STYLE,
        ],
        "Ribbon" => &[
            &["facing", "split", "tile"],
            &SURFACE,
            &COMMON,
            &["slide", "closed", "miter", "smoothing"],
            &STYLE,
        ],
        "Light" => &[&["radius", "intensity"], &COMMON],
        "Component" => &[&["name", "limit"], &COMMON],
        _ => return Err(Diagnostic::unknown(node.at, "renderer", kind, KINDS)),
    };
    Ok(RendererFields { node, kind, fields: Fields::of(node, kind, &names.concat())? })
}

impl<'t> RendererFields<'t> {
    /// The `Texture(..)` in a field, unless the field is missing or has only a name.
    pub(super) fn texture(&self, field: &str) -> Result<Option<TextureFields<'t>>> {
        let node = self.fields.get(field).filter(|it| matches!(it.kind, AstKind::Group(..)));
        let names = ["name", "region", "repeat", "offset", "scroll"];
        node.map(|node| Fields::of(node, "Texture", &names)).transpose()
    }

    /// Each `Texture(..)`, with the input of its offset.
    pub(super) fn textures(&self) -> Result<Vec<(TextureFields<'t>, DrawInput)>> {
        let each = TEXTURES
            .iter()
            .map(|(field, inputs)| Ok(self.texture(field)?.map(|texture| (texture, inputs[2]))));
        each.filter_map(Result::transpose).collect()
    }

    /// The direction of an `Axis` or a `Plane` facing.
    pub(super) fn direction(&self) -> Result<Option<&'t AstNode>> {
        let Some(node) = self.fields.get("facing") else { return Ok(None) };
        match node.group_name() {
            Some(form @ ("Axis" | "Plane")) => {
                Fields::of(node, form, &["direction"])?.require("direction").map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The inputs that it is given.
    pub(super) fn inputs(&self) -> Result<Vec<InputField<'t>>> {
        use DrawInput::*;
        let own = |name| self.fields.get(name);
        let shape = match self.kind {
            "Sprite" => Vec2,
            "Mesh" => Vec3,
            _ => Float,
        };
        let is_in_a_frame = own("space").is_some();
        // A facing holds a constant direction itself.
        let varies = |node: &&AstNode| is_in_a_frame || !is_literal(node);
        let mut all = vec![
            (Scale, own("scale"), shape),
            (Pivot, own("pivot"), shape),
            (Direction, self.direction()?.filter(varies), Vec3),
            (Orientation, own("orientation"), Vec4),
            (SpinAxis, own("spin_axis"), Vec3),
            (Erosion, own("erosion"), Float),
            (ErosionSoftness, own("erosion_softness"), Float),
            (EdgeWidth, own("edge_width"), Float),
            (EdgeColor, own("edge_color"), Vec3),
            (Emission, own("emission"), Vec3),
            (Distortion, own("distortion"), Float),
            (Custom, own("custom"), Vec4),
        ];
        for (field, [region, repeat, offset]) in TEXTURES {
            if let Some(it) = self.texture(field)? {
                all.push((region, it.get("region"), Vec4));
                all.push((repeat, it.get("repeat"), Vec2));
                all.push((offset, it.get("offset"), Vec2));
            }
        }
        let given = all.into_iter().filter_map(|(input, node, ty)| {
            let must_be_constant = matches!(input, Pivot | TextureRegion | MaskRegion);
            Some(InputField { input, node: node?, ty, must_be_constant, is_in_a_frame })
        });
        Ok(given.collect())
    }
}
