//! Reads an emitter's renderers into the settings that the frame packet carries.
//!
//! A new setting of a renderer needs its name in `renderer_fields.rs`, and its value in
//! `RendererReader::kind`. A new input needs only the first.

use super::draw_inputs::{
    BURST, DrawInputs, FRAME, attribute_name, has_frame, is_drawn, splits_by_burst,
};
use super::renderer_fields::{RendererFields, is_literal};
use crate::effect::compiled::Type;
use crate::effect::compiled::definition::{Attribute, DRAWN_SCALE, Space, Word, find_attribute};
use crate::effect::document::{AstNode, Diagnostic, Fields, Result};
use crate::packet::{
    Blend, DrawInput, Facing, InputValue, ParticleRenderer, RenderSettings, RendererKind, Sort,
    Surface,
};
use framewright_shaders::internal::MAX_SMOOTHING;
use std::ops::{Range, RangeInclusive};

const BLENDS: [(&str, Blend); 6] = [
    ("Alpha", Blend::Alpha),
    ("Additive", Blend::Additive),
    ("Premultiplied", Blend::Premultiplied),
    ("Opaque", Blend::Opaque),
    ("Multiply", Blend::Multiply),
    ("Subtract", Blend::Subtract),
];
const POSITIVE: RangeInclusive<f32> = 0.0..=f32::MAX;

pub(super) fn read(
    name: &str,
    emitter: &Fields,
    DrawInputs(written): &DrawInputs,
    (space, attributes): (Space, &[Attribute]),
) -> Result<RenderSettings> {
    let played_frames = played_frames(emitter.list("update")?);
    let mut reader = RendererReader { space, attributes, played_frames, exports: Vec::new() };
    let renderers = written.iter().enumerate().map(|(index, it)| reader.renderer(index, it));
    let mut renderers = renderers.collect::<Result<Vec<_>>>()?;
    // The GPU measures bounds from a particle's record and its exported words.
    reader.export_by_name(DRAWN_SCALE);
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
    space: Space,
    attributes: &'a [Attribute],
    played_frames: Option<u32>,
    /// The attributes that the renderers need beyond the standard ones, each with its words among
    /// the exported words of a particle.
    exports: Vec<(String, Range<usize>)>,
}

impl RendererReader<'_> {
    fn renderer(&mut self, index: usize, written: &RendererFields) -> Result<ParticleRenderer> {
        let fields = &written.fields;
        for attribute in fields.list("attributes")? {
            self.export(attribute, &[])?;
        }
        let whole = |name, range| fields.optional(name, |node| node.integer(range));
        let inputs = self.inputs(index, written)?;
        let mut kind = self.kind(written, &inputs)?;
        wrap_with_shape(&mut kind);
        Ok(ParticleRenderer {
            kind,
            inputs,
            order: whole("order", i32::MIN.into()..=i32::MAX.into())?.unwrap_or(0) as i32,
            layers: whole("layers", 0..=u32::MAX.into())?.map_or(u32::MAX, |mask| mask as u32),
        })
    }

    /// Where each input's value is found, in the order of the inputs.
    fn inputs(
        &mut self,
        index: usize,
        written: &RendererFields,
    ) -> Result<Vec<(DrawInput, InputValue)>> {
        let mut names = Vec::new();
        for field in written.inputs()? {
            if matches!(field.input, DrawInput::TextureRegion | DrawInput::MaskRegion) {
                check_region(field.node)?;
            }
            // An orientation that only names an attribute has none of its own.
            let own = attribute_name(index, field.input);
            let has_own = find_attribute(self.attributes, &own).is_some();
            names.push((field.input, if has_own { own } else { field.node.text()?.into() }));
        }
        let scrolled = written.textures()?.into_iter().filter(|it| it.0.get("scroll").is_some());
        names.extend(scrolled.map(|(_, offset)| (offset, attribute_name(index, offset))));
        if has_frame(&written.fields, self.space)? {
            names.push((DrawInput::Frame, FRAME.into()));
        }
        names.sort_unstable();
        names.dedup();
        let value = |(input, name): (DrawInput, String)| {
            let words = &find_attribute(self.attributes, &name)?.words;
            let mut constant = input.default_value();
            for (part, word) in words.iter().enumerate() {
                // A mesh's settings name the attribute of its orientation, so that is always exported.
                let is_named = input == DrawInput::Orientation && written.kind == "Mesh";
                let (&Word::Constant(bits), false) = (word, is_named) else {
                    self.export_by_name(&name);
                    return Some((input, InputValue::Attribute { name, parts: words.len() }));
                };
                constant[part] = f32::from_bits(bits);
            }
            Some((input, InputValue::Constant(constant)))
        };
        Ok(names.into_iter().filter_map(value).collect())
    }

    fn kind(
        &mut self,
        written: &RendererFields,
        inputs: &[(DrawInput, InputValue)],
    ) -> Result<RendererKind> {
        let fields = &written.fields;
        Ok(match written.kind {
            "Sprite" => {
                let flipbook = fields.optional("flipbook", flipbook_cells)?.unwrap_or([1, 1]);
                RendererKind::Sprite {
                    surface: self.surface(written, Blend::Alpha)?,
                    facing: self.facing(written, Facing::Camera)?,
                    stretch: fields.number("stretch", POSITIVE, 0.0)?,
                    flipbook,
                    blend_frames: fields.flag("blend_frames")?,
                    frames: self.played_frames.unwrap_or(u32::MAX).min(flipbook[0] * flipbook[1]),
                }
            }
            "Mesh" => RendererKind::Mesh {
                surface: self.surface(written, Blend::Opaque)?,
                mesh: fields.require("mesh")?.name()?.into(),
                material: fields.text("material")?,
                facing: self.facing(written, Facing::Axis(glam::Vec3::Y))?,
                orientation: inputs.iter().find_map(|input| match input {
                    (DrawInput::Orientation, InputValue::Attribute { name, .. }) => {
                        Some(name.clone())
                    }
                    _ => None,
                }),
                tint_emission: fields.optional("tint_emission", AstNode::flag)?.unwrap_or(true),
            },
            "Ribbon" => {
                ["age", "index", "identity"].into_iter().for_each(|name| self.export_by_name(name));
                RendererKind::Ribbon {
                    surface: self.surface(written, Blend::Alpha)?,
                    facing: self.facing(written, Facing::Camera)?,
                    split: if splits_by_burst(fields) {
                        self.export_by_name(BURST);
                        Some(BURST.into())
                    } else {
                        fields.optional("split", |n| self.export(n, &[Type::Int, Type::Float]))?
                    },
                    tile: fields.optional("tile", |node| node.number(1e-4..=f32::MAX))?,
                    slide: fields.flag("slide")?,
                    closed: fields.flag("closed")?,
                    miter: fields.flag("miter")?,
                    smoothing: fields
                        .optional("smoothing", |node| node.integer(1..=MAX_SMOOTHING.into()))?
                        .unwrap_or(1) as u32,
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

    fn surface(&mut self, written: &RendererFields, blend: Blend) -> Result<Surface> {
        let fields = &written.fields;
        let blend = if fields.get("distortion").is_some() { Blend::Alpha } else { blend };
        let blend =
            fields.optional("blend", |node| node.choice("blend", &BLENDS))?.unwrap_or(blend);
        if let Some(node) = fields.get("distortion").filter(|_| blend != Blend::Alpha) {
            let message = "a renderer with `distortion` shows what is behind it, so its `blend` must be `Alpha`";
            return Err(Diagnostic::invalid(node.at, message));
        }
        check_all_have_an_effect(written)?;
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
        let (texture, texture_wraps) = texture_of(written, "texture")?;
        let (mask, mask_wraps) = texture_of(written, "mask")?;
        let shading = fields.optional("shading", |node| node.integer(0..=u32::MAX.into()))?;
        Ok(Surface {
            blend,
            texture,
            texture_wraps,
            mask,
            mask_wraps,
            lit: fields.flag_or("lit", written.kind == "Mesh")?,
            shading: shading.unwrap_or(0) as u32,
            soft: fields.number("soft", POSITIVE, 0.0)?,
            sort: sort.unwrap_or(if order_matters { Sort::Depth } else { Sort::Unsorted }),
        })
    }

    fn facing(&mut self, written: &RendererFields, default: Facing) -> Result<Facing> {
        let Some(node) = written.fields.get("facing") else { return Ok(default) };
        let direction = || {
            let Some(direction) = written.direction()?.filter(|it| is_literal(it)) else {
                return Ok(glam::Vec3::Y);
            };
            let unit = direction.vector()?.try_normalize().map(|unit| unit.as_vec3());
            unit.ok_or_else(|| Diagnostic::invalid(direction.at, "a direction cannot be zero"))
        };
        match node.group("a facing")?.0 {
            "Camera" => Ok(Facing::Camera),
            "Velocity" => {
                self.export_by_name("velocity");
                Ok(Facing::Velocity)
            }
            "Axis" => direction().map(Facing::Axis),
            "Plane" => direction().map(Facing::Plane),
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
        let known = known.filter(|name| !is_drawn(name));
        let attribute = find_attribute(self.attributes, name).filter(|_| !is_drawn(name));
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

/// Refuses a field that the others would leave without any effect.
fn check_all_have_an_effect(RendererFields { kind, fields, .. }: &RendererFields) -> Result<()> {
    let has = |name| fields.get(name).is_some();
    let rules: [(&[&str], bool, &str); 3] = [
        (&["erosion_softness", "edge_width", "edge_color"], !has("erosion"), "needs an `erosion`"),
        (&["lit", "emission", "edge_color"], has("distortion"), "does nothing beside `distortion`"),
        // Released files may give a mesh both.
        (
            &["facing", "stretch"],
            has("orientation") && *kind == "Sprite",
            "does nothing beside `orientation`",
        ),
    ];
    for (names, _, fault) in rules.into_iter().filter(|rule| rule.1) {
        if let Some((name, node)) = names.iter().find_map(|name| Some((name, fields.get(name)?))) {
            return Err(Diagnostic::invalid(node.at, format!("`{name}` {fault}")));
        }
    }
    Ok(())
}

/// The name of the texture in a field, and whether its coordinates can pass its edges along each axis.
fn texture_of(written: &RendererFields, field: &str) -> Result<(Option<String>, [bool; 2])> {
    let Some(texture) = written.texture(field)? else {
        return Ok((written.fields.text(field)?, [false; 2]));
    };
    let moves = |axis: usize, name: &str, at_rest: f64| {
        let part = |node: &AstNode| match node.tuple().as_deref() {
            Some(parts @ [_, _]) => parts[axis].double().ok(),
            _ => node.double().ok(),
        };
        texture.get(name).is_some_and(|node| part(node) != Some(at_rest))
    };
    let wraps = |axis| {
        moves(axis, "repeat", 1.0) || moves(axis, "offset", 0.0) || moves(axis, "scroll", 0.0)
    };
    Ok((Some(texture.require("name")?.name()?.into()), [0, 1].map(wraps)))
}

/// Has the textures wrap along the axes on which the shape's own coordinates can pass their edges.
fn wrap_with_shape(kind: &mut RendererKind) {
    let (surface, axes) = match kind {
        RendererKind::Mesh { surface, .. } => (surface, 0..2),
        RendererKind::Ribbon { surface, tile: Some(_), .. } => (surface, 0..1),
        _ => return,
    };
    surface.texture_wraps[axes.clone()].fill(true);
    surface.mask_wraps[axes].fill(true);
}

fn check_region(node: &AstNode) -> Result<()> {
    let Some(&[left, top, width, height]) = node.tuple().as_deref() else {
        return Err(node.expected("`(left, top, width, height)`"));
    };
    for (start, length) in [(left, width), (top, height)] {
        // The margin allows for thirds that have been written out.
        if start.number(0.0..=1.0)? + length.number(1e-6..=1.0)? > 1.001 {
            let message = "this region ends outside its texture, which reaches from 0 to 1";
            return Err(Diagnostic::invalid(length.at, message));
        }
    }
    Ok(())
}

fn flipbook_cells(node: &AstNode) -> Result<[u32; 2]> {
    match node.tuple().as_deref() {
        Some([columns, rows]) => {
            Ok([columns.integer(1..=32)? as u32, rows.integer(1..=32)? as u32])
        }
        _ => Err(node.expected("`(columns, rows)`")),
    }
}
