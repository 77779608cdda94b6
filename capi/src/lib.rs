//! Framewright's C interface. `include/framewright.h` is generated from these sources, and opens
//! with the contract that every function here relies on.
//!
//! That contract is what "the host promises" in the `SAFETY` comments: a pointer is null or valid for
//! the call, a struct states its true size, a callback takes its `user` pointer and does not unwind,
//! and a destroyed object is not used again.
//!
//! An input that needs only a null check arrives as an `Option` of a reference. Whatever can fail
//! runs inside `status::call`, so no panic reaches the host.

#![allow(unreachable_pub, reason = "cbindgen exports only what is `pub`")]

mod arguments;
mod blend;
mod callback;
mod channels;
mod detached;
mod diagnostics;
mod effect_data;
mod effect_text;
mod effects;
mod event;
mod fx;
mod graph;
mod handle;
mod hooks;
mod ids;
mod inspect;
mod instance_control;
mod instances;
mod loops;
mod math;
mod named_thread;
mod packet;
mod results;
mod scene;
mod scheduler;
mod scope;
mod scope_tasks;
mod spare;
mod status;
mod task;
mod thread_state;
mod ticks;
mod timers;
mod trace;
#[cfg(feature = "vulkan")]
mod vulkan;
mod world;
mod world_settings;
