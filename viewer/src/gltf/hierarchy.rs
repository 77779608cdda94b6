//! A file's tree of nodes, which places its primitives, its lights and its camera, and plays its animations.

use std::f32::consts::PI;
use std::path::Path;

use anyhow::{Context, Result, bail};
use framewright::World;
use framewright::glam::{DAffine3, DMat4, DVec3, Mat3, Quat, Vec3};
use framewright::math::{Bounds, Transform, WorldBounds};
use framewright::scene::{MeshInstance, Primitive, PrimitiveId, Scene, View, ViewId};
use framewright::tick::{Prepared, TickDesc};
use gltf::json;
use gltf::json::animation::Property;

use super::Warnings;
use super::animation::{Track, rotation};
use super::document::{Document, item};
use super::lights::SceneLights;
use super::plan::Plan;
use super::tree::Shown;

/// At how many moments of its animations a model is measured, to frame it.
const REACH_SAMPLES: u32 = 32;
/// In radians. It stands in for an angle of view that no flat picture can have.
const WIDEST_ANGLE: f32 = 3.0;

#[derive(Debug)]
struct Node {
    /// The parent's index in `Hierarchy::nodes`, which is lower than this node's.
    parent: Option<usize>,
    /// If set, it is used in place of the translation, rotation and scale. An animated node has none.
    matrix: Option<Transform>,
    translation: DVec3,
    rotation: Quat,
    scale: Vec3,
    tracks: Vec<Track>,
    /// Each with the box around it and its instances, in the node's space.
    primitives: Vec<(PrimitiveId, Bounds)>,
    /// From the node's space to the world, in the current pose.
    world: Transform,
}

impl Node {
    fn new(source: &json::Node, parent: Option<usize>, tracks: Vec<Track>) -> Self {
        let matrix = |columns: [f32; 16]| {
            DAffine3::from_mat4(DMat4::from_cols_array(&columns.map(f64::from)))
        };
        let matrix = source.matrix.map(matrix);
        let mut node = Self {
            parent,
            matrix: matrix.filter(|_| tracks.is_empty()).map(Transform::from),
            translation: Vec3::from(source.translation.unwrap_or_default()).as_dvec3(),
            rotation: rotation(source.rotation.unwrap_or_default().0.into()),
            scale: source.scale.map_or(Vec3::ONE, Vec3::from),
            tracks,
            primitives: Vec::new(),
            world: Transform::IDENTITY,
        };
        if let Some(matrix) = matrix.filter(|it| it.matrix3.determinant() != 0.0) {
            let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
            (node.scale, node.rotation, node.translation) =
                (scale.as_vec3(), rotation.as_quat(), translation);
        }
        node
    }

    fn add(
        &mut self,
        scene: &mut Scene,
        primitive: Primitive,
        instances: Option<&[MeshInstance]>,
    ) -> Result<()> {
        let id = scene.add(primitive, Transform::IDENTITY)?;
        instances.map(|it| scene.set_instances(id, it)).transpose().context("its instances")?;
        let WorldBounds { center, half_extent } =
            scene.world_bounds(id).expect("it was just added");
        self.primitives
            .push((id, Bounds { center: center.as_vec3(), half_extent: half_extent.as_vec3() }));
        Ok(scene.set_transform(id, self.world)?)
    }

    fn bounds(&self) -> Option<WorldBounds> {
        let each = self.primitives.iter().map(|(_, bounds)| bounds.transformed(&self.world));
        each.reduce(|a, b| a.union(&b))
    }

    fn local(&mut self, time: f64) -> Transform {
        for track in &self.tracks {
            let value = track.sample(time);
            match track.property {
                Property::Translation => self.translation = value.truncate().as_dvec3(),
                Property::Rotation => self.rotation = rotation(value),
                _ => self.scale = value.truncate(),
            }
        }
        self.matrix.unwrap_or_else(|| Transform::new(self.translation, self.rotation, self.scale))
    }
}

#[derive(Debug)]
struct Camera {
    node: usize,
    /// Its projection, before the node places it.
    lens: View,
    /// The view that it drives, if it is the one that the picture is taken with.
    view: Option<ViewId>,
}

#[derive(Debug, Default)]
pub(crate) struct Hierarchy {
    nodes: Vec<Node>,
    /// The nodes that are animated or lie under one that is, parents first.
    moving: Vec<usize>,
    camera: Option<Camera>,
    lights: SceneLights,
    /// Seconds since the animations started.
    time: f64,
}

impl Hierarchy {
    /// Adds the primitives of the file's default scene, as they stand at time zero.
    pub(super) fn new(
        document: &Document,
        plan: &Plan,
        scene: &mut Scene,
        aspect: f32,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let (root, meshes) = (&document.root, plan.assets.load(document, scene)?);
        let mut tracks: Vec<Vec<Track>> = root.nodes.iter().map(|_| Vec::new()).collect();
        plan.animations.load()?.into_iter().for_each(|track| tracks[track.node].push(track));

        let (mut hierarchy, mut lights) = (Self::default(), Vec::new());
        for (place, &Shown { index, parent }) in plan.nodes.iter().enumerate() {
            let source = &root.nodes[index];
            let mut node = Node::new(source, parent, std::mem::take(&mut tracks[index]));
            node.world = hierarchy.parent_of(&node) * node.local(0.0);
            if !node.tracks.is_empty()
                || parent.is_some_and(|it| hierarchy.moving.binary_search(&it).is_ok())
            {
                hierarchy.moving.push(place);
            }
            if source.skin.is_some() {
                warnings
                    .insert("skins are left out, so their meshes stand in the bind pose".into());
            }

            let mut attach = || {
                let instances = plan.instances.get(&index).map(|it| it.load()).transpose()?;
                for &primitive in source.mesh.iter().flat_map(|it| &meshes[it.value()]) {
                    node.add(scene, primitive, instances.as_deref())?;
                }
                source.camera.map(|it| item(&root.cameras, it, "camera")).transpose()
            };
            let camera = attach().with_context(|| format!("node {index}"))?;
            if let Some(camera) = camera.filter(|_| hierarchy.camera.is_none()) {
                match lens(camera, aspect, scene) {
                    Ok(lens) => hierarchy.camera = Some(Camera { node: place, lens, view: None }),
                    Err(error) => _ = warnings.insert(format!("a camera is left out: {error}")),
                }
            }
            lights.extend(document.lights.of_node(index).map(|it| (place, it, node.world)));
            hierarchy.nodes.push(node);
        }
        if !lights.is_empty() {
            hierarchy.lights = SceneLights::add(&lights, hierarchy.bounds(), scene, warnings);
        }
        Ok(hierarchy)
    }

    /// The box around the model in its current pose.
    fn bounds(&self) -> Option<WorldBounds> {
        self.nodes.iter().filter_map(Node::bounds).reduce(|a, b| a.union(&b))
    }

    /// The box that the model stays in, as far as a sample of its poses shows.
    pub(crate) fn animated_bounds(&mut self) -> Option<WorldBounds> {
        let tracks = self.nodes.iter().flat_map(|node| &node.tracks);
        let period = tracks.map(|track| track.period).fold(0.0, f64::max);
        let mut swept = self.bounds()?;
        // The samples run backwards, so that the last one leaves the model in its pose at time zero.
        for sample in (0..=REACH_SAMPLES).rev() {
            self.pose(period * f64::from(sample) / f64::from(REACH_SAMPLES));
            swept = self
                .moving
                .iter()
                .filter_map(|&n| self.nodes[n].bounds())
                .fold(swept, |a, b| a.union(&b));
        }
        Some(swept)
    }

    /// Lets the file's first camera drive `view`, and says whether there is one.
    pub(crate) fn drive_view(&mut self, view: ViewId, scene: &mut Scene) -> Result<bool> {
        self.camera.iter_mut().for_each(|camera| camera.view = Some(view));
        self.publish(scene)?;
        Ok(self.camera.is_some())
    }

    pub(crate) fn animated_primitives(&self) -> impl Iterator<Item = PrimitiveId> {
        self.moving.iter().flat_map(|&n| &self.nodes[n].primitives).map(|&(id, _)| id)
    }

    /// Adds a tick that poses the nodes on a worker, at the time that `clock` gives, and then moves
    /// what has changed. `report` gets the outcome of that.
    pub(crate) fn play<G>(
        self,
        world: &mut World<G>,
        file: &Path,
        clock: fn(&G) -> f64,
        report: fn(&mut G, Result<()>),
    ) -> Result<()> {
        if !self.moving.is_empty() {
            let name = file.display().to_string();
            world.ticks.add_concurrent_tick(
                TickDesc::new(format!("animate {name}")),
                self,
                move |hierarchy, game, _| {
                    hierarchy.time = clock(game);
                    Prepared::Run
                },
                |hierarchy, _| hierarchy.pose(hierarchy.time),
                move |hierarchy, game, tick| {
                    report(game, hierarchy.publish(tick.scene).with_context(|| name.clone()))
                },
            )?;
        }
        Ok(())
    }

    fn parent_of(&self, node: &Node) -> Transform {
        node.parent.map_or(Transform::IDENTITY, |parent| self.nodes[parent].world)
    }

    fn pose(&mut self, time: f64) {
        self.time = time;
        for &n in &self.moving {
            self.nodes[n].world = self.parent_of(&self.nodes[n]) * self.nodes[n].local(time);
        }
    }

    fn publish(&self, scene: &mut Scene) -> Result<()> {
        for node in self.moving.iter().map(|&n| &self.nodes[n]) {
            for &(id, _) in &node.primitives {
                if scene.transform(id) != Some(node.world) {
                    scene.set_transform(id, node.world).context("animation")?;
                }
            }
        }
        self.lights.publish(scene, |node| self.nodes[node].world);
        if let Some(Camera { node, lens, view: Some(view) }) = self.camera {
            let Transform { translation, linear } = self.nodes[node].world;
            let back = linear.z_axis.normalize_or(Vec3::Z);
            let right = linear.y_axis.cross(back).normalize_or(back.any_orthonormal_vector());
            let rotation = Quat::from_mat3(&Mat3::from_cols(right, back.cross(right), back));
            scene.set_view(view, lens.placed(translation, rotation)).context("camera")?;
        }
        Ok(())
    }
}

/// The camera keeps its height, and takes the picture's shape.
fn lens(camera: &json::Camera, aspect: f32, scene: &mut Scene) -> Result<View> {
    let lens = match (&camera.perspective, &camera.orthographic) {
        (Some(it), _) => {
            // glTF allows an angle of half a turn and more, and some exporters write 0 for no far plane.
            let angle = if it.yfov < PI { it.yfov } else { WIDEST_ANGLE };
            let far = it.zfar.filter(|&far| far != 0.0).unwrap_or(f32::INFINITY);
            View::perspective(angle, aspect, it.znear, far)
        }
        (_, Some(it)) => {
            let height = 2.0 * it.ymag.abs();
            View::orthographic(height * aspect, height, it.znear, it.zfar)
        }
        (None, None) => bail!("it has no complete `perspective` or `orthographic`"),
    };
    // Only a scene can say whether it takes a view.
    let trial = scene.add_view(lens)?;
    scene.remove_view(trial)?;
    Ok(lens)
}
