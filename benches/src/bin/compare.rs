//! Runs one suite of comparisons against its baselines.

use std::error::Error;
use std::process::{Command, ExitCode, Stdio};

use clap::Parser;
use framewright_benches::report::{Report, Row};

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
    /// Run the suite this many times, and print each case's middle run with the range of its ratios
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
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

/// Each run is a new process, since much of the spread comes from where memory and threads land.
fn run_repeatedly(report: &Report, runs: u16) -> Result<(), Box<dyn Error>> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args([&report.suite, "--json", "--filter", &report.filter]);
    command.args(["--threads", &report.threads.to_string()]).stderr(Stdio::inherit());
    let mut rows: Vec<Vec<Row>> = Vec::new();
    for _ in 0..runs {
        let output = command.output()?;
        if !output.status.success() {
            return Err(format!("a run ended with {}", output.status).into());
        }
        let printed = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
        let printed: Vec<Row> = printed.collect::<Result<_, _>>()?;
        rows.resize(printed.len(), Vec::new());
        rows.iter_mut().zip(printed).for_each(|(results, row)| results.push(row));
    }
    rows.into_iter().for_each(|results| Row::middle(results).print(report.json));
    Ok(())
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let Arguments { suite, json, filter, threads, runs } = Arguments::parse();
    let Some((_, run)) = SUITES.iter().find(|(name, _)| *name == suite) else {
        eprintln!("no suite `{suite}` in this build; `./dev compare {suite}` turns its peers on");
        return Ok(ExitCode::from(2));
    };
    let report = Report { suite, json, filter, threads: threads.into() };
    match runs {
        1 => run(&report),
        _ => run_repeatedly(&report, runs)?,
    }
    Ok(ExitCode::SUCCESS)
}
