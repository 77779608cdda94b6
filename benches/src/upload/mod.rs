//! The `upload` suite: a million primitives, of which a share moves in each frame.

mod ours;
#[cfg(feature = "upload-peers")]
mod peers;
mod plain;
pub(crate) mod raw;
mod record;
mod streaming;
pub mod workload;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use bytemuck::Zeroable;
use framewright_vulkan::UploadMethod;

use crate::report::{Report, Round, alternate, median, time};
use ours::Ours;
use plain::{Array, Full, Record};
use raw::Context;
use workload::{Cycle, Moves, Pattern};

const PRIMITIVES: usize = 1_000_000;
const ROUNDS: usize = 9;
/// The most frames of different moves.
const LONGEST_CYCLE: u64 = 16;

const CASES: [(&str, Pattern, f64); 6] = [
    ("random/0.1%", Pattern::Random, 0.001),
    ("random/1%", Pattern::Random, 0.01),
    ("random/10%", Pattern::Random, 0.1),
    ("clustered/1%", Pattern::Clustered, 0.01),
    ("clustered/10%", Pattern::Clustered, 0.1),
    ("all", Pattern::Clustered, 1.0),
];

/// The method, and the share at which the whole stream is sent: first the defaults, then each way
/// of forcing them.
const SETTINGS: [(UploadMethod, f32); 4] = [
    (UploadMethod::Auto, framewright_vulkan::Stream::<u8>::DEFAULT_WHOLE_SHARE),
    (UploadMethod::Regions, 2.0),
    (UploadMethod::Scatter, 2.0),
    (UploadMethod::Regions, 0.0),
];

type Case = (&'static str, fn(&Report, &str, &Rc<Context>));

/// Runs the suite.
pub fn run(report: &Report) {
    let context = Context::new(report.threads);
    let mut ours = Ours::new(&context, PRIMITIVES);
    for (case, pattern, share) in CASES {
        let cpu_case = format!("cpu/{case}");
        if !report.wants(&cpu_case) {
            continue;
        }
        let cycle = ((1.0 / share) as u64).clamp(2, LONGEST_CYCLE);
        let frames: Vec<_> = (0..cycle)
            .map(|frame| Moves::new(pattern.pick(PRIMITIVES, share, frame), frame))
            .collect();
        if report.wants(case) {
            to_the_fence(report, case, &context, &mut ours, &frames);
        }
        to_the_submit(report, &cpu_case, &context, &mut ours, &frames);
    }
    if report.wants("quiet/1M") {
        let mut small = Ours::new(&context, 10_000);
        let nanoseconds = |ours: &mut Ours| ours.quiet_step().as_nanos() as f64;
        let baseline: Round<'_> = &mut || nanoseconds(&mut small);
        report.compare(
            "quiet/1M",
            "ns",
            31,
            &mut || nanoseconds(&mut ours),
            vec![("10k", baseline)],
        );
    }
    drop(ours);
    let others: [Case; 6] = [
        ("record/100k", record::compare),
        ("positions/random/10%", streaming::positions),
        ("interpolated/100k", streaming::interpolated),
        ("cpu/interpolated/100k", streaming::interpolated),
        ("growth/worst", |report, case, context| {
            streaming::growth(report, case, &context.scheduler)
        }),
        ("growth/to-fence", streaming::growth_on_gpu),
    ];
    others
        .into_iter()
        .filter(|it| report.wants(it.0))
        .for_each(|(case, run)| run(report, case, &context));
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// Runs frames for a while and gives their median. Untimed frames go first, up to a whole cycle of
/// them, so that no side pays or gains by what the side before left in the caches.
fn steady(mut frame: impl FnMut() -> Duration) -> f64 {
    let start = Instant::now();
    let is_short = |_: &u64| start.elapsed() < Duration::from_millis(100);
    (0..LONGEST_CYCLE).take_while(is_short).for_each(|_| _ = frame());
    let start = Instant::now();
    let mut times = vec![milliseconds(frame())];
    while start.elapsed() < Duration::from_millis(60) {
        times.push(milliseconds(frame()));
    }
    median(&mut times)
}

fn to_the_fence(
    report: &Report,
    case: &str,
    context: &Rc<Context>,
    ours: &mut Ours,
    frames: &[Moves],
) {
    let ids: Vec<_> = frames.iter().map(|moves| ours.ids_of(moves)).collect();
    let ours = RefCell::new((ours, Cycle::new(frames)));
    let mut our_sides = SETTINGS.map(|(method, whole_share)| {
        let (ours, ids, mut checked) = (&ours, &ids, false);
        move || {
            let (ours, cycle) = &mut *ours.borrow_mut();
            ours.force(method, whole_share);
            let cost = steady(|| {
                let (n, moves) = cycle.advance();
                ours.frame(&ids[n], &moves.transforms)[1]
            });
            if !std::mem::replace(&mut checked, true) {
                ours.check(cycle.latest());
            }
            cost
        }
    });
    let (mut full, mut cycle) = (Full::new(context, PRIMITIVES), Cycle::new(frames));
    let mut full_side = || steady(|| time(|| full.frame(cycle.advance().1)));

    let mut sides: Vec<Round<'_>> = our_sides.iter_mut().map(|side| side as Round<'_>).collect();
    sides.push(&mut full_side);
    #[cfg(feature = "upload-peers")]
    let wgpu = RefCell::new((peers::Wgpu::new(PRIMITIVES, &context.scheduler), Cycle::new(frames)));
    #[cfg(feature = "upload-peers")]
    let mut wgpu_sides = [false, true].map(|with_belt| {
        let (wgpu, mut checked) = (&wgpu, false);
        move || {
            let (wgpu, cycle) = &mut *wgpu.borrow_mut();
            let cost = steady(|| time(|| wgpu.frame(cycle.advance().1, with_belt)));
            if !std::mem::replace(&mut checked, true) {
                wgpu.check(cycle.latest());
            }
            cost
        }
    });
    // With more runs than this, wgpu alone would take most of the suite's time.
    #[cfg(feature = "upload-peers")]
    if workload::runs(&frames[0].indices).count() <= 20_000 {
        sides.extend(wgpu_sides.iter_mut().map(|side| side as Round<'_>));
    }

    let medians = alternate(ROUNDS, &mut sides);
    full.check(cycle.latest());
    let (forced, baselines) = medians[1..].split_at(SETTINGS.len() - 1);
    report.row(
        case,
        "best-fixed",
        medians[0],
        forced.iter().copied().fold(f64::MAX, f64::min),
        "ms",
    );
    let names =
        ["forced-regions", "forced-scatter", "forced-whole", "full", "wgpu-runs", "wgpu-belt"];
    for (name, &theirs) in names.into_iter().zip(forced.iter().chain(baselines)) {
        report.row(case, name, medians[0], theirs, "ms");
    }
}

fn to_the_submit(
    report: &Report,
    case: &str,
    context: &Context,
    ours: &mut Ours,
    frames: &[Moves],
) {
    let ids: Vec<_> = frames.iter().map(|moves| ours.ids_of(moves)).collect();
    let (mut array, mut packed) =
        (Array::new(PRIMITIVES, &context.scheduler), vec![Record::zeroed(); ids[0].len()]);
    let (mut our_cycle, mut their_cycle) = (Cycle::new(frames), Cycle::new(frames));
    // So that the array's pages are not first touched while it is timed.
    frames.iter().for_each(|moves| array.write(moves, &mut packed));
    ours.force(SETTINGS[0].0, SETTINGS[0].1);

    let mut our_side = || {
        steady(|| {
            let (n, moves) = our_cycle.advance();
            ours.frame(&ids[n], &moves.transforms)[0]
        })
    };
    let mut memcpy = || steady(|| time(|| array.write(their_cycle.advance().1, &mut packed)));
    report.compare(case, "ms", ROUNDS, &mut our_side, vec![("memcpy", &mut memcpy)]);

    ours.check(our_cycle.latest());
    array.check(their_cycle.latest());
    assert!(their_cycle.latest().indices.iter().map(|&index| &array.records[index]).eq(&packed));
}
