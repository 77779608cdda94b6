//! Runs egui on the window's events, and turns what it paints into an overlay.

use std::sync::Arc;

use egui::epaint::{ImageData, ImageDelta, Primitive};
use egui::{ClippedPrimitive, Context, ViewportId};
use image::{RgbaImage, imageops};
use winit::event::WindowEvent;
use winit::window::Window;

use crate::compositor::{Overlay, Vertex};

/// Every device takes a texture of this size.
const LARGEST_ATLAS: usize = 2048;

pub(super) struct Gui {
    pub(super) window: Arc<Window>,
    state: egui_winit::State,
    /// The letters. The workbench has no other texture.
    atlas: Arc<RgbaImage>,
}

impl Gui {
    pub(super) fn new(window: Arc<Window>) -> Self {
        let (scale, largest) = (Some(window.scale_factor() as f32), Some(LARGEST_ATLAS));
        let context = Context::default();
        // A frame can stall between a press and its release, as when a pipeline is built.
        context.options_mut(|options| options.input_options.max_click_duration = f64::INFINITY);
        let state =
            egui_winit::State::new(context, ViewportId::ROOT, &window, scale, None, largest);
        Self { window, state, atlas: Arc::default() }
    }

    pub(super) fn context(&self) -> &Context {
        self.state.egui_ctx()
    }

    pub(super) fn handle(&mut self, event: &WindowEvent) {
        // Its answer goes by the last frame's pointer, so the window decides itself whose event it is.
        _ = self.state.on_window_event(&self.window, event);
    }

    /// Lets `build` lay out one frame, for a picture of `size` pixels. It may be called twice.
    pub(super) fn run(&mut self, size: [u32; 2], build: impl FnMut(&Context)) -> Overlay {
        let (input, context) = (self.state.take_egui_input(&self.window), self.context().clone());
        let output = context.run(input, build);
        self.state.handle_platform_output(&self.window, output.platform_output);
        output.textures_delta.set.iter().for_each(|(_, delta)| self.update_atlas(delta));

        let (scale, picture) =
            (output.pixels_per_point, egui::vec2(size[0] as f32, size[1] as f32));
        let mut overlay = Overlay { atlas: self.atlas.clone(), ..Overlay::default() };
        for ClippedPrimitive { clip_rect, primitive } in context.tessellate(output.shapes, scale) {
            let Primitive::Mesh(mesh) = primitive else { continue };
            let (first_vertex, first) =
                (overlay.vertices.len() as u32, overlay.indices.len() as u32);
            overlay.indices.extend(mesh.indices.iter().map(|index| first_vertex + index));
            overlay.vertices.extend(mesh.vertices.iter().map(|vertex| Vertex {
                position: (vertex.pos.to_vec2() * scale / picture).into(),
                uv: vertex.uv.into(),
                color: vertex.color.to_array(),
            }));
            let egui::Rect { min, max } = clip_rect;
            let clip = [min.x, min.y, max.x, max.y].map(|it| (it * scale).round() as u32);
            overlay.draws.push((first..overlay.indices.len() as u32, clip));
        }
        overlay
    }

    fn update_atlas(&mut self, delta: &ImageDelta) {
        let ImageData::Color(image) = &delta.image;
        let [width, height] = image.size.map(|side| side as u32);
        let patch = RgbaImage::from_fn(width, height, |x, y| {
            image[(x as usize, y as usize)].to_array().into()
        });
        self.atlas = Arc::new(match delta.pos {
            None => patch,
            Some([x, y]) => {
                let mut whole = RgbaImage::clone(&self.atlas);
                imageops::replace(&mut whole, &patch, x as i64, y as i64);
                whole
            }
        });
    }
}
