//! Sorts each view's blended primitives and instances from back to front.
//!
//! This is done here and not on the GPU, because neighbours in the order may need different
//! pipelines, or particles between them. A view is sorted again only when it has changed, or
//! something that it saw or now sees has.

use framewright_shaders::Stream;
use framewright_shaders::internal::{Marks, Scratch};

use crate::packet::{BlendedDetail, BlendedPrimitive, FramePacket, LodView};
use crate::scene::View;

/// A blended primitive or instance that a view sees.
#[derive(Clone, Copy, Debug)]
pub(super) struct Blended {
    pub(super) depth: f64,
    pub(super) primitive: BlendedPrimitive,
    pub(super) detail: BlendedDetail,
}

/// One view's order, as of its last sort.
#[derive(Debug, Default)]
pub(super) struct ViewOrder {
    sorted: Scratch<Blended>,
    /// The slots of the persistent primitives among them.
    seen: Marks,
    /// The view that they were sorted for. It is `None` if some of them lasted for one packet.
    sorted_for: Option<(View, LodView)>,
    /// Where they are in the order of all views.
    start: usize,
}

#[derive(Debug, Default)]
pub(super) struct Blending {
    /// The slots of the primitives whose material is blended.
    slots: Marks,
    /// The slots that are or were blended, and have changed since the last packet.
    changed: Marks,
    /// The sorted primitives of one view after another.
    order: Stream<BlendedPrimitive>,
    details: Stream<BlendedDetail>,
    /// How much of those two has been written for the next packet.
    written: usize,
    #[cfg(test)]
    sorts: usize,
}

impl Blending {
    pub(super) fn set_blended(&mut self, slot: usize, blended: bool) {
        if blended {
            self.slots.insert(slot);
            self.changed.insert(slot);
        } else if self.slots.contains(slot) {
            self.slots.remove(slot);
            self.changed.insert(slot);
        }
    }

    /// Notes a change to a primitive that the marks of its transform and its state do not show.
    pub(super) fn note_change(&mut self, slot: usize) {
        if self.slots.contains(slot) {
            self.changed.insert(slot);
        }
    }

    /// The slots of the blended primitives.
    pub(super) fn slots(&self) -> impl Iterator<Item = usize> {
        self.slots.iter()
    }

    /// Starts a packet, given sets of primitives that have changed. The caller then
    /// appends each view in turn.
    pub(super) fn begin(&mut self, changed: [&Marks; 4]) {
        self.changed.extend(changed.into_iter().flat_map(|it| self.slots.intersection(it)));
        self.written = 0;
    }

    /// Appends a view's primitives to the order, and returns their range in it. `locate` gives what
    /// the view sees of a persistent primitive. `dynamic` is read to its end.
    pub(super) fn append_view<I: Iterator<Item = Blended>>(
        &mut self,
        (own, view): (&mut ViewOrder, (View, LodView)),
        locate: impl Fn(usize) -> I,
        dynamic: impl Iterator<Item = Blended>,
    ) -> std::ops::Range<usize> {
        let mut dynamic = dynamic.peekable();
        let has_dynamic = dynamic.peek().is_some();
        let is_seen = |slot| self.slots.contains(slot) && locate(slot).next().is_some();
        let must_sort = has_dynamic
            || own.sorted_for != Some(view)
            || self.changed.iter().any(|slot| own.seen.contains(slot) || is_seen(slot));
        if must_sort {
            own.sorted.reset();
            own.sorted.extend(self.slots.iter().flat_map(locate));
            own.seen.clear();
            own.seen.extend(own.sorted.iter().map(|it| it.primitive.index() as usize));
            own.sorted.extend(dynamic);
            // Ties go by index, so that equal depths do not flicker.
            let index = |it: &Blended| (it.primitive.index(), it.detail.instance());
            own.sorted.sort_unstable_by(|a, b| {
                b.depth.total_cmp(&a.depth).then_with(|| index(a).cmp(&index(b)))
            });
            own.sorted_for = Some(view).filter(|_| !has_dynamic);
            #[cfg(test)]
            (self.sorts += 1);
        } else {
            own.sorted.keep();
        }

        let range = self.written..self.written + own.sorted.len();
        if std::mem::replace(&mut own.start, range.start) != range.start || must_sort {
            self.order.resize(self.order.len().max(range.end));
            self.details.resize(self.order.len());
            for (place, it) in range.clone().zip(own.sorted.iter()) {
                self.order.set_if_changed(place, it.primitive);
                self.details.set_if_changed(place, it.detail);
            }
        }
        self.written = range.end;
        range
    }

    pub(super) fn resend(&mut self) {
        self.order.resend();
        self.details.resend();
    }

    pub(super) fn take_changes(&mut self, packet: &mut FramePacket) {
        self.changed.clear();
        self.order.resize(self.written);
        self.details.resize(self.written);
        self.order.take_changes(&mut packet.blend_order);
        self.details.take_changes(&mut packet.blend_details);
    }
}

#[cfg(test)]
mod tests {
    use framewright_jobs::Scheduler;
    use glam::{DVec3, Quat};

    use crate::math::Transform;
    use crate::packet::FramePacket;
    use crate::scene::{Alpha, Material, Mesh, Primitive, Scene, View};

    #[test]
    fn view_sorts_again_only_when_it_or_something_that_it_sees_has_changed() {
        let (mut scene, scheduler) = (Scene::default(), Scheduler::new(0).unwrap());
        let glass = scene.add_material(Material::default().alpha(Alpha::Blended)).unwrap();
        let pane = Primitive::new(scene.add_mesh(Mesh::quad()).unwrap(), glass);
        let lens = |x| View::orthographic(4.0, 4.0, 0.0, 9.0).placed(DVec3::X * x, Quat::IDENTITY);
        let at = |x| Transform::from_xyz(x, 0.0, -1.0);
        let [left, _] = [0.0, 100.0].map(|x| scene.add_view(lens(x)).unwrap());
        let [seen, _, unseen] = [0.0, 100.0, 50.0].map(|x| scene.add(pane, at(x)).unwrap());
        let mut sorts_after = |change: &dyn Fn(&mut Scene)| {
            change(&mut scene);
            scene.write_packet(&scheduler, &mut FramePacket::default());
            std::mem::take(&mut scene.blending.sorts)
        };

        assert_eq!(sorts_after(&|_| ()), 2);
        assert_eq!(sorts_after(&|it| it.set_view(left, lens(0.0)).unwrap()), 0);
        assert_eq!(sorts_after(&|it| it.set_view(left, lens(0.5)).unwrap()), 1);
        assert_eq!(sorts_after(&|it| it.set_transform(unseen, at(51.0)).unwrap()), 0);
        assert_eq!(sorts_after(&|it| _ = it.add(pane, at(60.0)).unwrap()), 0);
        assert_eq!(sorts_after(&|it| it.set_transform(seen, at(1.0)).unwrap()), 1);
        assert_eq!(sorts_after(&|it| it.set_transform(seen, at(100.0)).unwrap()), 2);
        assert_eq!(sorts_after(&|it| it.add_dynamic(left, pane, at(0.0)).unwrap()), 1);
        assert_eq!(sorts_after(&|_| ()), 1);
        assert_eq!(sorts_after(&|it| it.remove(unseen).unwrap()), 0);
        assert_eq!(sorts_after(&|it| it.remove(seen).unwrap()), 1);
    }
}
