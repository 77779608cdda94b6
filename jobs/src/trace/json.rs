//! Writes a trace in the Trace Event format, which Perfetto and Chrome open.

use super::{Outcome, TaskSpan, Trace, Zone};
use std::cmp::Reverse;
use std::fmt::{self, Display, Write as _};
use std::io::{self, BufWriter, Write};
use std::time::Duration;

impl Trace {
    /// Writes a file that <https://ui.perfetto.dev> opens: a track for each thread and counter, and
    /// an arrow for each prerequisite and each spawn from a task.
    pub fn write_json(&self, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        let process = r#"{"ph":"M","pid":1,"name":"process_name","args":{"name":"Framewright"}}"#;
        write!(out, "{{\"traceEvents\":[\n{process}")?;
        let mut event = |phase: char, name: &str, rest: fmt::Arguments<'_>| {
            write!(out, ",\n{{\"ph\":\"{phase}\",\"pid\":1,\"name\":{},{rest}}}", Quoted(name))
        };

        for (thread, name) in self.threads.iter().enumerate() {
            let (tid, name) = (tid(thread), Quoted(name));
            event('M', "thread_name", format_args!(r#""tid":{tid},"args":{{"name":{name}}}"#))?;
        }
        for Slice { name, category, thread, start, end, task } in self.slices() {
            let (tid, ts, dur) = (tid(thread), Micros(start), Micros(end.saturating_sub(start)));
            event(
                'X',
                name,
                format_args!(
                    r#""cat":"{category}","tid":{tid},"ts":{ts},"dur":{dur}{}"#,
                    TaskArguments(task)
                ),
            )?;
        }
        for (id, (name, from, to)) in self.all_arrows().enumerate() {
            for (phase, slice) in [('s', from), ('f', to)] {
                // An end belongs to the innermost slice that is open at its time.
                let inside = (slice.start + Duration::from_nanos(1)).min(slice.end);
                let (tid, ts) = (tid(slice.thread), Micros(inside));
                event(
                    phase,
                    name,
                    format_args!(r#""cat":"arrow","id":{id},"bp":"e","tid":{tid},"ts":{ts}"#),
                )?;
            }
        }
        for sample in self.samples.iter().filter(|sample| sample.value.is_finite()) {
            let (ts, value) = (Micros(sample.time), sample.value);
            event('C', &sample.name, format_args!(r#""ts":{ts},"args":{{"value":{value}}}"#))?;
        }
        writeln!(out, "\n]}}")?;
        out.flush()
    }

    /// Every task and zone, each before those that it contains.
    fn slices(&self) -> Vec<Slice<'_>> {
        let tasks = self.runs.iter().flat_map(|run| &run.tasks).map(Slice::from);
        let mut slices: Vec<_> = tasks.chain(self.zones.iter().map(Slice::from)).collect();
        slices.sort_by_key(|slice| (slice.start, Reverse(slice.end)));
        slices
    }

    fn all_arrows(&self) -> impl Iterator<Item = (&str, Slice<'_>, Slice<'_>)> {
        let of_tasks = self.runs.iter().flat_map(|run| {
            run.tasks.iter().flat_map(|task| {
                let causes = task.prerequisites.iter().map(|&from| ("prerequisite", from));
                let causes = causes.chain(task.spawned.map(|(from, _)| ("spawn", from)));
                causes.filter_map(|(name, from)| {
                    Some((name, run.tasks.get(from)?.into(), Slice::from(&*task)))
                })
            })
        });
        let zone = |index: usize| self.zones.get(index).map(Slice::from);
        of_tasks.chain(
            self.arrows
                .iter()
                .filter_map(move |&(from, to)| Some(("prerequisite", zone(from)?, zone(to)?))),
        )
    }
}

/// Perfetto takes thread 0 for the idle one, and thread 1 for the process's main one.
fn tid(thread: usize) -> usize {
    thread + 2
}

struct Slice<'a> {
    name: &'a str,
    category: &'static str,
    thread: usize,
    start: Duration,
    end: Duration,
    /// `None` for a zone.
    task: Option<&'a TaskSpan>,
}

impl<'a> From<&'a TaskSpan> for Slice<'a> {
    fn from(task: &'a TaskSpan) -> Self {
        let &TaskSpan { ref name, outcome, thread, start, end, .. } = task;
        let category = match outcome {
            Outcome::Ran => "task",
            Outcome::Panicked => "panicked task",
            Outcome::Skipped => "skipped task",
        };
        Self { name, category, thread, start, end, task: Some(task) }
    }
}

impl<'a> From<&'a Zone> for Slice<'a> {
    fn from(&Zone { ref name, thread, start, end }: &'a Zone) -> Self {
        Self { name, category: "zone", thread, start, end, task: None }
    }
}

/// The `args` of a task that is ranked or bound, with the comma before them.
struct TaskArguments<'a>(Option<&'a TaskSpan>);

impl Display for TaskArguments<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(task) = self.0 else { return Ok(()) };
        let arguments = [
            task.rank.map(|rank| format!(r#""rank":{rank}"#)),
            task.expected.map(|time| format!(r#""expected_us":{}"#, Micros(time))),
            task.bound_to.as_deref().map(|name| format!(r#""bound_to":{}"#, Quoted(name))),
        ];
        match arguments.into_iter().flatten().collect::<Vec<_>>().join(",") {
            list if list.is_empty() => Ok(()),
            list => write!(f, r#","args":{{{list}}}"#),
        }
    }
}

/// Exact, so that rounding never makes a slice stick out of the one around it.
struct Micros(Duration);

impl Display for Micros {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:03}", self.0.as_micros(), self.0.subsec_nanos() % 1000)
    }
}

struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        self.0.chars().try_for_each(|letter| match letter {
            '"' | '\\' | ..' ' => write!(f, "\\u{:04x}", u32::from(letter)),
            _ => f.write_char(letter),
        })?;
        f.write_char('"')
    }
}
