//! Counts what culling has kept in a frame, and what occlusion has left out.

use framewright::scene::ViewId;
use framewright_vulkan::{Error, Frame, Renderer, VisibleReadback};
use serde::Serialize;

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Visibility {
    pub(crate) visible_primitives: usize,
    pub(crate) visible_instances: usize,
    /// Those instances by their level of detail, from the finest to the coarsest that is drawn.
    pub(crate) visible_instances_by_lod: Vec<usize>,
    /// What is in the frustum but hidden.
    pub(crate) occluded_primitives: usize,
    pub(crate) occluded_instances: usize,
}

impl Visibility {
    fn of(view: &VisibleReadback) -> Option<Self> {
        let mut by_lod = Vec::new();
        for instance in view.drawn()?.iter().filter(|it| it.instance.is_some()) {
            let lod = instance.lod as usize;
            by_lod.resize(by_lod.len().max(lod + 1), 0);
            by_lod[lod] += 1;
        }
        Some(Self {
            visible_primitives: view.indices()?.len(),
            visible_instances: by_lod.iter().sum(),
            visible_instances_by_lod: by_lod,
            ..Self::default()
        })
    }
}

/// The results of culling, on their way back from the GPU.
pub(crate) struct VisibilityReadback {
    drawn: VisibleReadback,
    unoccluded: Option<VisibleReadback>,
}

impl VisibilityReadback {
    /// Call this once `view` has been drawn. If it has occlusion, `unoccluded` is a copy without.
    pub(crate) fn record(
        frame: &mut Frame<'_>,
        renderer: &Renderer,
        view: ViewId,
        unoccluded: Option<ViewId>,
    ) -> Result<Self, Error> {
        Ok(Self {
            drawn: renderer.read_visible(frame, view)?,
            unoccluded: unoccluded.map(|view| renderer.read_visible(frame, view)).transpose()?,
        })
    }

    /// It is `None` until the frame has finished.
    pub(crate) fn count(&self) -> Option<Visibility> {
        let drawn = Visibility::of(&self.drawn)?;
        let Some(unoccluded) = &self.unoccluded else { return Some(drawn) };
        let all = Visibility::of(unoccluded)?;
        Some(Visibility {
            occluded_primitives: all.visible_primitives.saturating_sub(drawn.visible_primitives),
            occluded_instances: all.visible_instances.saturating_sub(drawn.visible_instances),
            ..drawn
        })
    }
}
