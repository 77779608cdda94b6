//! The middle of a game engine: it orders the frame's work, and tells a renderer what changed.
//!
//! Your engine keeps its window, its graphics device, its game state and, if it likes, its threads.
//! Each frame, a [`World`] runs your ticks, which change the scene, and then writes the changes into
//! a packet for a renderer.
//!
//! ```
//! use framewright::World;
//! use framewright::jobs::Scheduler;
//! use framewright::math::Transform;
//! use framewright::packet::FramePacket;
//! use framewright::scene::{Material, Mesh, Primitive};
//! use framewright::tick::TickDesc;
//!
//! struct Game {
//!     height: f32,
//! }
//!
//! let mut world = World::<Game>::new();
//! let mesh = world.scene.add_mesh(Mesh::cube())?;
//! let material = world.scene.add_material(Material::default())?;
//! let cube = world.scene.add(Primitive::new(mesh, material), Transform::IDENTITY)?;
//! world.add_tick(TickDesc::new("rise"), move |game, tick| {
//!     game.height += tick.dt;
//!     tick.scene.set_transform(cube, Transform::from_xyz(0.0, game.height.into(), 0.0)).unwrap();
//! })?;
//!
//! let scheduler = Scheduler::new(1)?;
//! let (mut game, mut packet) = (Game { height: 0.0 }, FramePacket::default());
//! for _ in 0..8 {
//!     world.run_frame(&scheduler, &mut game, 0.125)?;
//!     world.write_packet(&scheduler, &mut packet); // for `framewright-vulkan`, or your own renderer
//! }
//! assert_eq!(world.scene.transform(cube), Some(Transform::from_xyz(0.0, 1.0, 0.0)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Each part works without the others, and none needs a GPU:
//!
//! | Module | Its job |
//! |---|---|
//! | [`jobs`] | The scheduler: task graphs, scopes and parallel loops |
//! | [`tick`] | Tick groups, prerequisites, timers and fixed steps, over any game state |
//! | [`scene`] | Primitives, meshes, materials, views and lights, with their changes marked |
//! | [`effect`], [`particles`] | Effect files, and the simulation of their instances |
//! | [`fx`] | Effects for a whole crowd, through a handful of instances |
//! | [`packet`] | What crosses to a renderer, on this thread or another |
//!
//! The cargo feature `validate` adds `validate` methods to the world and its parts. They check whole
//! structures, slowly, and are meant for tests.

#![forbid(unsafe_code)]

#[cfg(test)]
mod damage;
pub mod effect;
pub mod fx;
mod hash;
mod id;
pub mod math;
pub mod packet;
pub mod particles;
mod peak;
mod prefetch;
pub mod scene;
mod slots;
pub mod tick;
mod world;

pub use bytemuck;
pub use framewright_jobs as jobs;
pub use glam;
pub use hash::StateHasher;
pub use world::{InWorld, World, WorldTick};
