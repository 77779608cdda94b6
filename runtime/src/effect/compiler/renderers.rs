//! Reads an emitter's renderers into the settings that the frame packet carries.
//!
//! A new setting of a renderer needs its name in `RendererReader::renderer`, and its value in
//! `RendererReader::kind`.

use crate::effect::compiled::Type;
use crate::effect::compiled::definition::{Attribute, find_attribute};
use crate::effect::document::{AstNode, Diagnostic, Fields, Result};
use crate::packet::{Blend, Facing, ParticleRenderer, RenderSettings, RendererKind, Sort, Surface};
use std::ops::{Range, RangeInclusive};

const KINDS: [&str; 5] = ["Sprite", "Mesh", "Ribbon", "Light", "Component"];
/// The fields of every renderer.
const COMMON: [&str; 3] = ["order", "layers", "attributes"];
/// The fields of the renderers that draw triangles.
const SURFACE: [&str; 4] = ["blend", "texture", "soft", "sort"];
const BLENDS: [(&str, Blend); 4] = [
    ("Alpha", Blend::Alpha),
    ("Additive", Blend::Additive),
    ("Premultiplied", Blend::Premultiplied),
    ("Opaque", Blend::Opaque),
];
const POSITIVE: RangeInclusive<f32> = 0.0..=f32::MAX;

pub(super) fn read(
    name: &str,
    emitter: &Fields,
    attributes: &[Attribute],
) -> Result<RenderSettings> {
    let (nodes, played_frames) =
        (emitter.list("renderers")?, played_frames(emitter.list("update")?));
    let mut reader = RendererReader { attributes, played_frames, exports: Vec::new() };
    let mut renderers =
        nodes.iter().map(|node| reader.renderer(node)).collect::<Result<Vec<_>>>()?;
    renderers.sort_by_key(|renderer| renderer.order);
    Ok(RenderSettings { name: name.into(), renderers, exports: reader.exports })
}

/// The `frames` of a `Flipbook`, if that is a whole number and no later module sets `frame`.
fn played_frames(update: &[AstNode]) -> Option<u32> {
    fn field<'t>(module: &'t AstNode, first: &str) -> Option<&'t AstNode> {
        let (_, items) = module.group("a module").ok()?;
        Some(&items.iter().find(|it| it.label.is_empty() || it.label == first)?.value)
    }
    let last = update.iter().rfind(|module| match module.group_name() {
        Some("Set") => field(module, "attribute")
            .and_then(|it| it.text().ok())
            .is_some_and(|target| target.split('.').next().map(str::trim) == Some("frame")),
        name => name == Some("Flipbook"),
    })?;
    let frames = field(last, "frames")?.number(1.0..=f32::MAX).ok()?;
    (frames.fract() == 0.0).then_some(frames as u32)
}

struct RendererReader<'a> {
    attributes: &'a [Attribute],
    played_frames: Option<u32>,
    /// The attributes that the renderers need beyond the standard ones, each with its words among
    /// the exported words of a particle.
    exports: Vec<(String, Range<usize>)>,
}

impl RendererReader<'_> {
    fn renderer(&mut self, node: &AstNode) -> Result<ParticleRenderer> {
        let (name, _) = node.group("a renderer")?;
        let (own, surface): (&[&str], &[&str]) = match name {
            "Sprite" => (&["facing", "stretch", "flipbook", "blend_frames"], &SURFACE),
            "Mesh" => (&["mesh", "material", "facing", "orientation"], &SURFACE),
            "Ribbon" => (&["facing", "split", "tile"], &SURFACE),
            "Light" => (&["radius", "intensity"], &[]),
            "Component" => (&["name", "limit"], &[]),
            _ => return Err(Diagnostic::unknown(node.at, "renderer", name, KINDS)),
        };
        // Fields can be given by position, so newer ones go last.
        let newer: &[&str] = match name {
            "Mesh" => &["tint_emission"],
            "Ribbon" => &["slide"],
            _ => &[],
        };
        let fields = Fields::of(node, name, &[own, surface, &COMMON, newer].concat())?;
        for attribute in fields.list("attributes")? {
            self.export(attribute, &[])?;
        }
        let whole = |name, range| fields.optional(name, |node| node.integer(range));
        Ok(ParticleRenderer {
            kind: self.kind(name, &fields)?,
            order: whole("order", i32::MIN.into()..=i32::MAX.into())?.unwrap_or(0) as i32,
            layers: whole("layers", 0..=u32::MAX.into())?.map_or(u32::MAX, |mask| mask as u32),
        })
    }

    fn kind(&mut self, name: &str, fields: &Fields) -> Result<RendererKind> {
        Ok(match name {
            "Sprite" => {
                let flipbook = fields.optional("flipbook", flipbook_cells)?.unwrap_or([1, 1]);
                RendererKind::Sprite {
                    surface: self.surface(fields, Blend::Alpha)?,
                    facing: self.facing(fields, Facing::Camera)?,
                    stretch: fields.number("stretch", POSITIVE, 0.0)?,
                    flipbook,
                    blend_frames: fields.flag("blend_frames")?,
                    frames: self.played_frames.unwrap_or(u32::MAX).min(flipbook[0] * flipbook[1]),
                }
            }
            "Mesh" => RendererKind::Mesh {
                surface: self.surface(fields, Blend::Opaque)?,
                mesh: fields.require("mesh")?.name()?.into(),
                material: fields.text("material")?,
                facing: self.facing(fields, Facing::Axis(glam::Vec3::Y))?,
                orientation: fields.optional("orientation", |n| self.export(n, &[Type::Vec4]))?,
                tint_emission: fields.optional("tint_emission", AstNode::flag)?.unwrap_or(true),
            },
            "Ribbon" => {
                ["age", "index", "identity"].into_iter().for_each(|name| self.export_by_name(name));
                RendererKind::Ribbon {
                    surface: self.surface(fields, Blend::Alpha)?,
                    facing: self.facing(fields, Facing::Camera)?,
                    split: fields
                        .optional("split", |n| self.export(n, &[Type::Int, Type::Float]))?,
                    tile: fields.optional("tile", |node| node.number(1e-4..=f32::MAX))?,
                    slide: fields.flag("slide")?,
                }
            }
            "Light" => RendererKind::Light {
                radius: fields.number("radius", POSITIVE, 10.0)?,
                intensity: fields.number("intensity", POSITIVE, 1.0)?,
            },
            _ => RendererKind::Component {
                name: fields.require("name")?.name()?.into(),
                limit: fields.optional("limit", |node| node.integer(1..=1 << 24))?.unwrap_or(64)
                    as u32,
            },
        })
    }

    fn surface(&mut self, fields: &Fields, blend: Blend) -> Result<Surface> {
        let blend =
            fields.optional("blend", |node| node.choice("blend", &BLENDS))?.unwrap_or(blend);
        let order_matters = matches!(blend, Blend::Alpha | Blend::Premultiplied);
        let sort = fields.optional("sort", |node| match node.group("a way to sort")?.0 {
            "Key" => {
                let key = Fields::of(node, "Key", &["attribute"])?.require("attribute")?;
                Ok(Sort::Key(self.export(key, &[Type::Float])?))
            }
            "Unsorted" => Ok(Sort::Unsorted),
            "Depth" => Ok(Sort::Depth),
            "Distance" => Ok(Sort::Distance),
            other => Err(Diagnostic::unknown(
                node.at,
                "sort",
                other,
                ["Unsorted", "Depth", "Distance", "Key"],
            )),
        })?;
        Ok(Surface {
            blend,
            texture: fields.text("texture")?,
            soft: fields.number("soft", POSITIVE, 0.0)?,
            sort: sort.unwrap_or(if order_matters { Sort::Depth } else { Sort::Unsorted }),
        })
    }

    fn facing(&mut self, fields: &Fields, default: Facing) -> Result<Facing> {
        let Some(node) = fields.get("facing") else { return Ok(default) };
        let direction = |form| {
            let direction = Fields::of(node, form, &["direction"])?.require("direction")?;
            let unit = direction.vector()?.try_normalize().map(|unit| unit.as_vec3());
            unit.ok_or_else(|| Diagnostic::invalid(direction.at, "a direction cannot be zero"))
        };
        match node.group("a facing")?.0 {
            "Camera" => Ok(Facing::Camera),
            "Velocity" => {
                self.export_by_name("velocity");
                Ok(Facing::Velocity)
            }
            "Axis" => direction("Axis").map(Facing::Axis),
            "Plane" => direction("Plane").map(Facing::Plane),
            other => Err(Diagnostic::unknown(
                node.at,
                "facing",
                other,
                ["Camera", "Velocity", "Axis", "Plane"],
            )),
        }
    }

    /// Exports an attribute, unless it is exported already.
    fn export_by_name(&mut self, name: &str) {
        let is_new = self.exports.iter().all(|export| export.0 != name);
        if let Some(attribute) = find_attribute(self.attributes, name).filter(|_| is_new) {
            let first = self.exports.last().map_or(0, |export| export.1.end);
            self.exports.push((name.into(), first..first + attribute.words.len()));
        }
    }

    /// Exports the attribute that `node` names, which must have one of `types` if any is given.
    fn export(&mut self, node: &AstNode, types: &[Type]) -> Result<String> {
        let name = node.text()?;
        let known = self.attributes.iter().map(|attribute| attribute.name.as_str());
        let attribute = find_attribute(self.attributes, name);
        let ty =
            attribute.ok_or_else(|| Diagnostic::unknown(node.at, "attribute", name, known))?.ty;
        if let Some(wanted) = types.first().filter(|_| !types.contains(&ty)) {
            return Err(Diagnostic::mistyped(
                node.at,
                format!("`{name}` has the type {ty}, not {wanted}"),
            ));
        }
        self.export_by_name(name);
        Ok(name.into())
    }
}

fn flipbook_cells(node: &AstNode) -> Result<[u32; 2]> {
    match node.tuple().as_deref() {
        Some([columns, rows]) => {
            Ok([columns.integer(1..=32)? as u32, rows.integer(1..=32)? as u32])
        }
        _ => Err(node.expected("`(columns, rows)`")),
    }
}
