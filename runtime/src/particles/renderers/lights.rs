//! The light renderer: a point light for each particle.

use crate::packet::light::PointLight;
use crate::packet::{ParticleFrame, RendererKind};

impl ParticleFrame {
    /// The lights of every light renderer, less those that give no light. A world adds them to its
    /// packet's [`lights`](crate::packet::FramePacket::lights).
    pub fn lights(&self) -> impl Iterator<Item = PointLight> {
        let renderers = self.groups().iter().flat_map(|group| {
            group.renderers().iter().filter_map(move |renderer| match renderer.kind {
                RendererKind::Light { radius, intensity } => {
                    Some((group, radius, intensity, renderer.layers))
                }
                _ => None,
            })
        });
        let lights = renderers.flat_map(|(group, radius, intensity, layers)| {
            group.spans().iter().flat_map(move |span| {
                let radius = radius * span.transform.linear.x_axis.length();
                group.records()[span.particles.clone()].iter().map(move |record| {
                    let color = record.unpack_color() * span.tint;
                    let position = span.transform.transform_point(record.position);
                    let color = color.truncate() * (color.w * intensity);
                    PointLight::new(position, color, radius * record.size)
                        .layers(layers & span.layers)
                })
            })
        });
        lights.filter(|light| light.color.max_element() > 0.0 && light.check().is_ok())
    }
}
