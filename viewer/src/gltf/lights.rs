//! `KHR_lights_punctual`, by which nodes carry lights.
//!
//! A scene has one sun and any number of point lights. A light is only a matter of looks, so one that
//! cannot be shown gives a warning, and never an error.

use std::collections::BTreeMap;
use std::f32::consts::PI;

use framewright::glam::Vec3;
use framewright::math::{Transform, WorldBounds};
use framewright::scene::{LightId, Lighting, PointLight, Scene};
use serde::Deserialize;
use serde_json::Value;

use super::Warnings;

pub(super) const EXTENSION: &str = "KHR_lights_punctual";

/// How many point lights the renderer takes for a view.
const MOST_POINT_LIGHTS: usize = 32;
/// A light with no range ends where it has fallen to this, which is under one step of an 8-bit colour.
const FAINTEST: f32 = 1.0 / 4096.0;
/// The light on what a file's own lights do not reach.
const AMBIENT: f32 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Directional,
    Point,
    Spot,
}

/// A light as the file has it.
#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Light {
    #[serde(rename = "type")]
    kind: Kind,
    color: Option<[f32; 3]>,
    /// In lux if it is directional, and else in candela.
    intensity: Option<f32>,
    range: Option<f32>,
}

impl Light {
    /// The colour of a white, matt surface that faces it from a distance of 1.
    fn color(&self) -> Vec3 {
        (self.color.map_or(Vec3::ONE, Vec3::from) * self.intensity.unwrap_or(1.0) / PI)
            .max(Vec3::ZERO)
    }
}

/// The light of each node that has one, by the node's index.
pub(super) struct Lights(BTreeMap<usize, Light>);

impl Lights {
    pub(super) fn find(file: &Value, warnings: &mut Warnings) -> Self {
        let all = file["extensions"][EXTENSION]["lights"].as_array();
        let read = |it| Light::deserialize(it).ok().filter(|it| it.color().is_finite());
        let all: Vec<Option<Light>> = all.into_iter().flatten().map(read).collect();
        let mut found = BTreeMap::new();
        for (node, source) in file["nodes"].as_array().into_iter().flatten().enumerate() {
            let Some(index) = source["extensions"][EXTENSION].get("light") else { continue };
            match usize::deserialize(index).ok().and_then(|index| *all.get(index)?) {
                Some(light) if light.color() == Vec3::ZERO => {}
                Some(light) => _ = found.insert(node, light),
                None => {
                    _ = warnings.insert("lights that are missing or malformed are left out".into())
                }
            }
        }
        Self(found)
    }

    pub(super) fn of_node(&self, node: usize) -> Option<Light> {
        self.0.get(&node).copied()
    }
}

/// A light, between the place of its node in the hierarchy and that node's transform.
type PlacedLight = (usize, Light, Transform);

/// The lights that a file has added to a scene, each with the place of its node in the hierarchy.
#[derive(Debug, Default)]
pub(super) struct SceneLights {
    sun: Option<usize>,
    points: Vec<(usize, LightId)>,
}

impl SceneLights {
    /// They take the place of the scene's default lighting. `model` is the box around what they shine on.
    pub(super) fn add(
        lights: &[PlacedLight],
        model: Option<WorldBounds>,
        scene: &mut Scene,
        warnings: &mut Warnings,
    ) -> Self {
        let mut warn = |text: &str| _ = warnings.insert(text.into());
        let (mut suns, points): (Vec<&PlacedLight>, Vec<_>) =
            lights.iter().partition(|(_, light, _)| light.kind == Kind::Directional);
        if suns.len() > 1 {
            warn("directional lights other than the brightest are left out");
            suns.sort_by(|a, b| b.1.color().max_element().total_cmp(&a.1.color().max_element()));
            suns.truncate(1);
        }
        if points.len() > MOST_POINT_LIGHTS {
            warn(&format!("point lights other than the nearest {MOST_POINT_LIGHTS} are left out"));
        }
        let exposure = exposure(suns.iter().chain(&points).copied(), model);
        let color = |light: &Light| (light.color().as_dvec3() * exposure).as_vec3();

        let mut added = Self { sun: suns.first().map(|it| it.0), points: Vec::new() };
        for (node, light, transform) in points {
            if light.kind == Kind::Spot {
                warn("the cones of spot lights are left out, so they shine in all directions");
            }
            let unlimited = (color(light).max_element() / FAINTEST).sqrt();
            let range = light.range.filter(|&range| range > 0.0).unwrap_or(unlimited);
            match scene.add_light(PointLight::new(transform.translation, color(light), range)) {
                Ok(id) => added.points.push((*node, id)),
                Err(error) => warn(&format!("a light is left out: {error}")),
            }
        }

        // The sun of a file that was loaded earlier stays, unless this one has its own.
        let mut lighting = *scene.lighting();
        if lighting == Lighting::default() {
            (lighting.sun_color, lighting.ambient) = (Vec3::ZERO, Vec3::splat(AMBIENT));
        }
        if let Some((_, light, transform)) = suns.first() {
            (lighting.sun_color, lighting.to_sun) = (color(light), to_sun(transform));
        }
        scene
            .set_lighting(lighting)
            .expect("the colours are finite, and the direction is a unit vector");
        added
    }

    /// Moves them to their nodes. A light whose node has left the world stays where it last was.
    pub(super) fn publish(&self, scene: &mut Scene, transform_of: impl Fn(usize) -> Transform) {
        if let Some(node) = self.sun {
            let mut lighting = *scene.lighting();
            lighting.to_sun = to_sun(&transform_of(node));
            _ = scene.set_lighting(lighting);
        }
        for &(node, id) in &self.points {
            if let Some(mut light) = scene.light(id).copied() {
                light.position = transform_of(node).translation;
                _ = scene.set_light(id, light);
            }
        }
    }
}

/// A light shines down its node's -Z axis.
fn to_sun(transform: &Transform) -> Vec3 {
    transform.linear.z_axis.normalize_or(Vec3::Z)
}

/// The factor that keeps the light on a model from going past white. Lights come in physical units, in
/// which a lamp has thousands, and a file says nothing of its camera's exposure. Only lights
/// that can shine on the model together count.
fn exposure<'a>(lights: impl Iterator<Item = &'a PlacedLight>, model: Option<WorldBounds>) -> f64 {
    let center = model.map(|it| it.center).unwrap_or_default();
    // A light inside the model counts as standing at half its radius.
    let least = model.map(|it| it.half_extent.length() / 2.0).filter(|&it| it > 0.0).unwrap_or(1.0);
    let (mut sun, mut points) = (0.0, Vec::new());
    for (_, light, Transform { translation, .. }) in lights {
        let brightness = f64::from(light.color().max_element());
        let gap = model.map_or(0.0, |it| it.distance_to(*translation));
        if light.kind == Kind::Directional {
            sun += brightness;
        } else if light.range.is_none_or(|range| range <= 0.0 || f64::from(range) > gap) {
            points.push(brightness / translation.distance(center).max(least).powi(2));
        }
    }
    points.sort_by(|a, b| b.total_cmp(a));
    1.0 / (sun + points.iter().take(MOST_POINT_LIGHTS).sum::<f64>()).max(1.0)
}
