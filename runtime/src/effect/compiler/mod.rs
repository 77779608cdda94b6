//! Turns the syntax tree of an effect into its programs and layouts. Start at `effect.rs`.
//!
//! Nodes are evaluated in the order in which they are made, and random numbers are numbered in the
//! order in which they are asked for. So a change to the order of the work here can change the
//! particles of existing effects. The frozen hashes in the `effects` tests catch that.

mod assets;
mod attributes;
mod birth;
mod camera;
mod capacity;
mod child;
mod contacts;
mod declarations;
mod denormals;
mod dependencies;
mod derivation;
mod draw_inputs;
mod effect;
mod emitters;
mod exactness;
mod feedback;
mod findings;
mod forces;
mod motion;
mod old_age;
mod order;
mod parent;
mod particle;
mod previous;
mod recovery;
mod renderer_fields;
mod renderers;
mod row;
mod spawning;
mod strips;
mod system;
mod traced_point;
mod update;
mod velocity_law;

pub(super) use effect::compile;
pub(super) use recovery::{all_errors, explain};
