//! Reads particles as one renderer shows them to one camera. Attributes are looked up by name once for
//! each group, and never for a particle.

use std::ops::Deref;

use glam::{DVec3, Mat3, Vec3, Vec4, Vec4Swizzles};

use crate::packet::view::View;
use crate::packet::{
    DrawInput, Facing, InputValue, ParticleGroup, ParticleRecord, ParticleRenderer, ParticleSpan,
    RendererKind, Sort, Surface,
};

/// What sprites and ribbons have in common. It is `None` for other renderers.
pub(super) fn surface_of(renderer: &ParticleRenderer) -> Option<(&Surface, Facing)> {
    match &renderer.kind {
        RendererKind::Sprite { surface, facing, .. }
        | RendererKind::Ribbon { surface, facing, .. } => Some((surface, *facing)),
        _ => None,
    }
}

pub(super) fn unit_or(vector: Vec3, fallback: Vec3) -> Vec3 {
    let squared = vector.length_squared();
    if squared > 1e-20 { vector / squared.sqrt() } else { fallback }
}

/// Turns a vector by a quaternion of any length.
pub(super) fn rotate(quaternion: Vec4, vector: Vec3) -> Vec3 {
    let across = quaternion.xyz().cross(vector) + quaternion.w * vector;
    vector + 2.0 * quaternion.xyz().cross(across) / quaternion.length_squared().max(1e-30)
}

/// A number that orders as the float does. Both zeros give the same.
pub(super) fn ordered(value: f32) -> u32 {
    let bits = value.to_bits();
    if bits > 1 << 31 { !bits } else { bits | 1 << 31 }
}

pub(super) struct Camera {
    position: DVec3,
    /// Its right, its up and its back.
    pub(super) axes: Mat3,
    is_perspective: bool,
}

impl Camera {
    pub(super) fn new(view: &View) -> Self {
        Self {
            position: view.position,
            axes: Mat3::from_quat(view.orientation().as_quat()),
            is_perspective: view.projection.row(3).xyz() != DVec3::ZERO,
        }
    }

    /// The way from which a point is seen.
    pub(super) fn to_eye(&self, relative: Vec3) -> Vec3 {
        let back = self.axes.z_axis;
        if self.is_perspective { unit_or(-relative, back) } else { back }
    }
}

/// One word of an attribute. It is empty if the group has none such, and then reads as zero.
#[derive(Clone, Copy, Default)]
pub(super) struct Column<'a>(&'a [u32]);

impl<'a> Column<'a> {
    fn of(group: &'a ParticleGroup, name: Option<&str>, part: usize) -> Self {
        Self(name.and_then(|name| group.attribute(name, part)).unwrap_or_default())
    }

    pub(super) fn word(self, record: usize) -> u32 {
        self.0.get(record).copied().unwrap_or(0)
    }

    pub(super) fn float(self, record: usize) -> f32 {
        f32::from_bits(self.word(record))
    }
}

#[derive(Clone, Copy, Default)]
struct Input<'a> {
    is_given: bool,
    constant: Vec4,
    /// How many of its first parts come from `columns`, and not from the constant.
    parts: usize,
    columns: [Column<'a>; 4],
}

/// One renderer of one group.
pub(super) struct RendererReader<'a> {
    group: &'a ParticleGroup,
    pub(super) camera: &'a Camera,
    pub(super) kind: &'a RendererKind,
    /// The emitter's index in its effect, and the renderer's in the emitter.
    pub(super) place: [u32; 2],
    pub(super) facing: Facing,
    pub(super) records: &'a [ParticleRecord],
    /// For a ribbon, the attributes in which the particles of a strip agree, and their ages.
    pub(super) strip: [Column<'a>; 3],
    pub(super) age: Column<'a>,
    sort: &'a Sort,
    sort_key: Column<'a>,
    velocity: [Column<'a>; 3],
    inputs: [Input<'a>; DrawInput::ALL.len()],
    /// An id that is in use. Ids wrap, so they are measured from this.
    some_id: u32,
}

impl<'a> RendererReader<'a> {
    pub(super) fn new(
        group: &'a ParticleGroup,
        index: usize,
        camera: &'a Camera,
        some_id: u32,
    ) -> Self {
        let renderer = &group.renderers()[index];
        let (sort, facing) = surface_of(renderer)
            .map_or((&Sort::Unsorted, Facing::Camera), |(surface, facing)| (&surface.sort, facing));
        let mut inputs = std::array::from_fn(|n| Input {
            constant: DrawInput::ALL[n].default_value(),
            ..Input::default()
        });
        for (input, value) in renderer.inputs() {
            let input: &mut Input<'_> = &mut inputs[input as usize];
            input.is_given = true;
            match value {
                InputValue::Constant(value) => input.constant = *value,
                InputValue::Attribute { name, parts } => {
                    input.parts = *parts;
                    input.columns = [0, 1, 2, 3].map(|part| Column::of(group, Some(name), part));
                }
            }
        }
        let strip_names = match &renderer.kind {
            RendererKind::Ribbon { split, .. } => {
                [Some("index"), Some("identity"), split.as_deref(), Some("age")]
            }
            _ => [None; 4],
        };
        let [strip @ .., age] = strip_names.map(|name| Column::of(group, name, 0));
        let key = if let Sort::Key(name) = sort { Some(name.as_str()) } else { None };
        let velocity = (facing == Facing::Velocity).then_some("velocity");
        Self {
            group,
            camera,
            kind: &renderer.kind,
            place: [group.emitter as u32, index as u32],
            facing,
            records: group.records(),
            strip,
            age,
            sort,
            sort_key: Column::of(group, key, 0),
            velocity: [0, 1, 2].map(|part| Column::of(group, velocity, part)),
            inputs,
            some_id,
        }
    }

    pub(super) fn is_given(&self, input: DrawInput) -> bool {
        self.inputs[input as usize].is_given
    }

    pub(super) fn input(&self, input: DrawInput, record: usize) -> Vec4 {
        let Input { constant, parts, columns, .. } = &self.inputs[input as usize];
        let mut value = *constant;
        (0..*parts).for_each(|part| value[part] = columns[part].float(record));
        value
    }

    pub(super) fn given(&self, input: DrawInput, record: usize) -> Option<Vec4> {
        self.is_given(input).then(|| self.input(input, record))
    }

    /// A number that is lower for the older of an instance's particles.
    pub(super) fn age_rank(&self, record: usize) -> u32 {
        self.records[record].id.wrapping_sub(self.some_id) ^ 1 << 31
    }

    /// The velocity, or the axis of the facing, in the renderer's frame.
    pub(super) fn direction(&self, record: usize) -> Vec3 {
        match self.facing {
            Facing::Camera => Vec3::ZERO,
            Facing::Velocity => {
                let velocity = Vec3::from(self.velocity.map(|column| column.float(record)));
                let frame = self.given(DrawInput::Frame, record);
                frame.map_or(velocity, |frame| rotate(frame.with_w(-frame.w), velocity))
            }
            Facing::Axis(axis) | Facing::Plane(axis) => self
                .given(DrawInput::Direction, record)
                .map_or(axis, |it| unit_or(it.xyz(), Vec3::Y)),
        }
    }
}

/// One span, as a renderer shows it. Positions are relative to the camera.
pub(super) struct SpanReader<'a> {
    renderer: &'a RendererReader<'a>,
    pub(super) span: &'a ParticleSpan,
    origin: Vec3,
    scale: f32,
}

impl<'a> Deref for SpanReader<'a> {
    type Target = RendererReader<'a>;

    fn deref(&self) -> &RendererReader<'a> {
        self.renderer
    }
}

impl<'a> SpanReader<'a> {
    pub(super) fn new(renderer: &'a RendererReader<'a>, span: usize) -> Self {
        let span = &renderer.group.spans()[span];
        let origin = (span.transform.translation - renderer.camera.position).as_vec3();
        Self { renderer, span, origin, scale: span.transform.linear.x_axis.length() }
    }

    pub(super) fn center(&self, record: usize) -> Vec3 {
        self.span.transform.linear * self.records[record].position + self.origin
    }

    /// It is the same for every view, wherever that is.
    pub(super) fn distance(&self, a: usize, b: usize) -> f32 {
        (self.span.transform.linear * (self.records[a].position - self.records[b].position))
            .length()
    }

    pub(super) fn size(&self, record: usize) -> f32 {
        self.records[record].size.abs() * self.scale
    }

    pub(super) fn color(&self, record: usize) -> Vec4 {
        self.records[record].unpack_color() * self.span.tint
    }

    /// A direction that is given in the renderer's frame, in the world's axes.
    pub(super) fn to_world(&self, record: usize, direction: Vec3) -> Vec3 {
        let frame = self.given(DrawInput::Frame, record);
        self.span.transform.linear * frame.map_or(direction, |frame| rotate(frame, direction))
    }

    /// What the quads of a particle are sorted by, if `middle` is where they are. Ties go by instance,
    /// and then oldest first.
    pub(super) fn sort_key(&self, record: usize, middle: Vec3) -> [u32; 3] {
        let key = match self.sort {
            Sort::Depth => middle.dot(self.camera.axes.z_axis),
            Sort::Distance => -middle.length_squared(),
            _ => self.sort_key.float(record),
        };
        // The low half of an id is its slot, which no two live instances share.
        [ordered(key), self.span.instance.to_bits() as u32, self.age_rank(record)]
    }
}
