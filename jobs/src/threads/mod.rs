//! How threads find work, and sleep when there is none. Nothing here knows what a task is.

pub(crate) mod active_jobs;
pub(crate) mod context;
pub(crate) mod event_count;
