//! The Rust face of `taskflow.cpp`.

use super::workload::{Body, Shape};
use std::ffi::c_void;
use std::time::Duration;

#[repr(C)]
struct Workload<'a> {
    starts: *const u32,
    prerequisites: *const u32,
    tasks: u32,
    call: Option<extern "C" fn(&Body, u32)>,
    body: &'a Body,
}

unsafe extern "C" {
    safe fn taskflow_new(threads: usize) -> *mut c_void;
    fn taskflow_delete(executor: *mut c_void);
    fn taskflow_time(executor: *mut c_void, workload: *const c_void, way: u32, frames: u32) -> f64;
}

pub(super) struct Taskflow(*mut c_void);

impl Taskflow {
    pub(super) fn new(threads: usize) -> Self {
        Self(taskflow_new(threads))
    }

    /// How long `frames` frames take, after one more to warm up. `way` indexes `WAYS`. A
    /// spawned task can have three prerequisites at most.
    pub(super) fn time(&self, way: usize, shape: &Shape, body: &Body, frames: u32) -> Duration {
        extern "C" fn call(body: &Body, task: u32) {
            body.run(task);
        }
        let workload = Workload {
            starts: shape.starts.as_ptr(),
            prerequisites: shape.prerequisites.as_ptr(),
            tasks: shape.tasks() as u32,
            call: (!body.is_empty()).then_some(call),
            body,
        };
        // SAFETY: the executor is alive, and the call is done with the workload when it returns.
        let seconds =
            unsafe { taskflow_time(self.0, (&raw const workload).cast(), way as u32, frames) };
        Duration::from_secs_f64(seconds)
    }
}

impl Drop for Taskflow {
    fn drop(&mut self) {
        // SAFETY: it came from `taskflow_new`, and is used no more.
        unsafe { taskflow_delete(self.0) };
    }
}
