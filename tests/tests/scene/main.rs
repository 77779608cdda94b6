//! The scene, its packets and the Vulkan backend. Every test that makes a device runs under
//! synchronization validation, and fails on any message.

mod attachments;
mod buffers;
mod canvas;
mod culling;
mod drawing;
mod frames;
mod includes;
mod least_device;
mod memory;
mod model;
mod packets;
mod particles;
mod pictures;
mod primitives;
mod settings;
mod streaming;
mod streams;
mod support;
