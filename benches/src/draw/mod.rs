//! What it costs to draw a view, against the same scene without the feature that is measured.

mod scenes;

use std::time::Instant;

use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::packet::{ClipSpace, FramePacket};
use framewright::scene::{Scene, View, ViewId};
use framewright_vulkan::headless::{Headless, HeadlessDesc, Offscreen, OffscreenDesc};
use framewright_vulkan::{Error, Renderer, RendererDesc, Visible};

use crate::report::Report;

/// A scene with one view, on a device of its own.
struct Side {
    scene: Scene,
    view: ViewId,
    packet: FramePacket,
    scheduler: Scheduler,
    screen: Offscreen,
    renderer: Renderer,
    host: Headless,
}

/// The parts of one frame, in milliseconds.
struct Times {
    prepare: f64,
    record: f64,
    to_fence: f64,
}

impl Side {
    fn new(optional_features: bool) -> Self {
        let host =
            Headless::new(HeadlessDesc::default().optional_features(optional_features)).unwrap();
        let desc = RendererDesc::default().clip_space(ClipSpace::default().reversed_depth(true));
        let renderer = Renderer::new(host.gpu(), desc).unwrap();
        let screen = Offscreen::new(&host, &renderer, OffscreenDesc::new(256, 256)).unwrap();
        let (mut scene, scheduler) = (Scene::default(), Scheduler::new(0).unwrap());
        let view = scene.add_view(scenes::lens()).unwrap();
        Self { scene, view, packet: FramePacket::default(), scheduler, screen, renderer, host }
    }

    /// A side whose scene and view `fill` gives.
    fn with(fill: impl FnOnce(&mut Scene) -> View) -> Self {
        let mut side = Self::new(true);
        let view = fill(&mut side.scene);
        side.look(view);
        side
    }

    fn look(&mut self, view: View) {
        self.scene.set_view(self.view, view).unwrap();
    }

    /// Runs a frame, which only culls unless `draws` is set.
    fn frame(&mut self, draws: bool) -> Times {
        let Self { scene, view, packet, scheduler, screen, renderer, host } = self;
        scene.write_packet(scheduler, packet);
        let (start, milliseconds) =
            (Instant::now(), |since: Instant| since.elapsed().as_secs_f64() * 1e3);
        let (prepare, record) = host
            .frame(|frame| {
                let start = Instant::now();
                renderer.prepare(frame, packet)?;
                let (prepare, start) = (milliseconds(start), Instant::now());
                draws.then(|| screen.draw(frame, renderer, *view)).transpose()?;
                Ok::<_, Error>((prepare, milliseconds(start)))
            })
            .unwrap();
        host.wait().unwrap();
        Times { prepare, record, to_fence: milliseconds(start) }
    }

    /// Draws a frame, and returns its picture and what is in it.
    fn outcome(&mut self) -> (Vec<u8>, Vec<Visible>) {
        let Self { scene, view, packet, scheduler, screen, renderer, host } = self;
        scene.write_packet(scheduler, packet);
        let (picture, visible) = host
            .frame(|frame| {
                renderer.prepare(frame, packet)?;
                screen.draw(frame, renderer, *view)?;
                Ok::<_, Error>((screen.read(frame)?, renderer.read_visible(frame, *view)?))
            })
            .unwrap();
        host.wait().unwrap();
        (picture.bytes().unwrap().into(), visible.drawn().unwrap())
    }
}

/// Measures two sides by `round`, which also gets the number of the round.
fn compare(
    report: &Report,
    (case, baseline, rounds): (&str, &str, usize),
    [ours, theirs]: &mut [Side; 2],
    round: impl Fn(&mut Side, u32) -> f64,
) {
    let (mut our_rounds, mut their_rounds) = (0.., 0..);
    let mut ours = || round(ours, our_rounds.next().unwrap());
    let mut theirs = || round(theirs, their_rounds.next().unwrap());
    report.compare(case, "ms", rounds, &mut ours, vec![(baseline, &mut theirs)]);
}

fn record(report: &Report, case: &str) {
    let mut sides = [true, false].map(Side::new);
    sides.iter_mut().for_each(|side| _ = scenes::pairs(&mut side.scene, 2000));
    let [ours, theirs] = sides.each_mut().map(Side::outcome);
    assert!(ours.0 == theirs.0 && !ours.1.is_empty());
    compare(report, (case, "per-pair", 15), &mut sides, |side, _| side.frame(true).record);
}

fn spawn(report: &Report, case: &str) {
    let mut pair = None;
    let mut sides = [2000, 2].map(|meshes| {
        Side::with(|scene| {
            pair = Some(scenes::pairs(scene, meshes));
            scenes::lens()
        })
    });
    let before = sides.each_mut().map(|side| side.outcome().1.len());
    compare(report, (case, "20-pairs", 201), &mut sides, |side, _| {
        side.scene.add(pair.unwrap(), Transform::from_xyz(0.0, 0.0, -9.0)).unwrap();
        side.frame(false).prepare
    });
    assert_eq!(sides.each_mut().map(|side| side.outcome().1.len()), before.map(|it| it + 202));
}

fn forest(report: &Report, case: &str) {
    let mut sides = [true, false].map(|it| Side::with(|scene| scenes::million_trees(scene, it)));
    let [ours, theirs] = sides.each_mut().map(|side| side.outcome().1.len());
    assert!(ours.abs_diff(theirs) < 5 && (19_000..21_000).contains(&ours), "{ours} and {theirs}");
    compare(report, (case, "primitives", 15), &mut sides, |side, _| side.frame(false).to_fence);
}

fn survivor(report: &Report, case: &str) {
    let mut sides = [999_999, 0].map(|others| {
        let mut side = Side::new(true);
        let remove = scenes::survivor(&mut side.scene, others);
        side.frame(false);
        remove(&mut side.scene);
        assert_eq!(side.outcome().1.len(), 1);
        side
    });
    compare(report, (case, "alone", 101), &mut sides, |side, _| side.frame(false).to_fence);
}

fn lod(report: &Report, case: &str) {
    let mut sides = [true, false].map(|it| Side::with(|scene| scenes::visible_trees(scene, it)));
    let drawn = sides[0].outcome().1;
    let levels = [0, 1, 2].map(|lod| drawn.iter().filter(|it| it.lod == lod).count());
    assert!(drawn.len() == 20_000 && levels[0] > 0 && levels.is_sorted(), "{levels:?}");
    compare(report, (case, "full-detail", 3), &mut sides, |side, _| side.frame(true).to_fence);
}

fn occlusion(report: &Report, case: &str) {
    let (is_city, mut path) = (case.ends_with("city"), None);
    let mut sides = [true, false].map(|occlusion| {
        Side::with(|scene| path.insert(scenes::boxes(scene, is_city))(0).occlusion(occlusion))
    });
    let path = path.unwrap();
    compare(report, (case, "frustum-only", 11), &mut sides, |side, round| {
        side.look(path(round).occlusion(side.scene.view(side.view).unwrap().occlusion));
        side.frame(true).to_fence
    });
    let [ours, theirs] = sides.each_mut().map(Side::outcome);
    let (share, expected) =
        (ours.1.len() as f64 / theirs.1.len() as f64, if is_city { 0.04..0.07 } else { 1.0..1.1 });
    assert!(ours.0 == theirs.0 && theirs.1.len() > 120_000, "{} in the frustum", theirs.1.len());
    assert!(expected.contains(&share), "{share} of the frustum is drawn");
}

type Case = (&'static str, fn(&Report, &str));

/// Runs the suite.
pub fn run(report: &Report) {
    let cases: [Case; 7] = [
        ("record/20k-pairs", record),
        ("spawn/20k-pairs", spawn),
        ("cull/forest", forest),
        ("cull/survivor", survivor),
        ("lod/forest", lod),
        ("occlusion/city", occlusion),
        ("occlusion/open", occlusion),
    ];
    cases
        .into_iter()
        .filter(|(case, _)| report.wants(case))
        .for_each(|(case, run)| run(report, case));
}
