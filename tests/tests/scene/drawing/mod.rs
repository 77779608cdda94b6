//! Pooled geometry, instances, levels of detail and occlusion, on devices with and without the
//! features that make draws few.

mod blending;
mod calls;
mod host_passes;
mod host_shaders;
mod instances;
mod lods;
mod model;
mod occlusion;

use framewright::scene::ViewId;
use framewright_vulkan::headless::{Headless, HeadlessDesc, OffscreenDesc};
use framewright_vulkan::{RendererDesc, Visible};

use crate::support::{Host, Picture, Stage, Studio};

/// A device without the features, and one with all that the driver has.
pub(crate) fn both_hosts(desc: HeadlessDesc) -> [Host; 2] {
    let hosts = [false, true].map(|it| Host::with(desc.clone().optional_features(it)));
    assert_eq!(hosts.each_ref().map(|it| it.gpu().draw_features().multi_draw), [false, true]);
    hosts
}

/// Those two, and one with multi-draw alone.
fn every_host() -> [Host; 3] {
    // SAFETY: the `Gpu` is told of fewer features than the device has.
    let headless = unsafe {
        Headless::with_gpu(HeadlessDesc::default().validate(true), |it| {
            (it.draw_indirect_count, it.descriptor_indexing) = (false, false);
        })
    };
    let [least, most] = both_hosts(HeadlessDesc::default());
    [least, Host::around(headless.unwrap()), most]
}

pub(crate) fn studio(host: Host) -> Studio {
    Studio::with(host, RendererDesc::default(), |it: OffscreenDesc| it)
}

impl Studio {
    /// Takes a picture, and lists what was drawn in it.
    fn shoot_and_list(&mut self, stage: &mut Stage, view: ViewId) -> (Picture, Vec<Visible>) {
        let mut listed = None;
        let picture = self.shoot_with(stage, |frame, screen, renderer| {
            let calls = screen.draw(frame, renderer, view)?;
            listed = Some(renderer.read_visible(frame, view)?);
            Ok(calls)
        });
        (picture, listed.unwrap().drawn().unwrap())
    }
}
