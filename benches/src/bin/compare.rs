//! Runs one suite of comparisons against its baselines.

use clap::Parser;
use framewright_benches::report::Report;

#[derive(Parser)]
#[command(about = "Measures one part of Framewright against its baselines")]
struct Arguments {
    /// jobs, ticks, upload, draw, particles, gpu-particles or fx
    suite: String,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    /// Run only the cases whose names contain this
    #[arg(long, default_value = "")]
    filter: String,
    /// Working threads on every side, the calling one included
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u16).range(1..))]
    threads: u16,
}

type Suite = (&'static str, fn(&Report));

const SUITES: &[Suite] = &[
    ("ticks", framewright_benches::ticks::run),
    ("upload", framewright_benches::upload::run),
    ("draw", framewright_benches::draw::run),
    #[cfg(feature = "jobs-peers")]
    ("jobs", framewright_benches::jobs::run),
    ("particles", framewright_benches::particles::run),
    ("gpu-particles", framewright_benches::gpu_particles::run),
    ("fx", framewright_benches::fx::run),
];

fn main() -> std::process::ExitCode {
    let Arguments { suite, json, filter, threads } = Arguments::parse();
    let Some((_, run)) = SUITES.iter().find(|(name, _)| *name == suite) else {
        eprintln!("no suite `{suite}` in this build; `./dev compare {suite}` turns its peers on");
        return std::process::ExitCode::from(2);
    };
    run(&Report { suite, json, filter, threads: threads.into() });
    std::process::ExitCode::SUCCESS
}
