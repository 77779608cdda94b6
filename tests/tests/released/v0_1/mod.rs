//! Written against 0.1.0.

mod jobs;
mod runtime;
mod shaders;
mod vulkan;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn is_send<T: Send>() {}
fn is_send_and_sync<T: Send + Sync>() {}
fn is_error<T: std::error::Error + Send + Sync + 'static>() {}
