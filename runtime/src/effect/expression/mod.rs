//! Compiles expressions and the inputs of modules into nodes of the intermediate form.
//!
//! A [`Scope`] holds the state: which stack is being compiled, and the value that each attribute has
//! so far. The other files are functions over it, and each gives a [`Term`], a typed value.

pub(crate) mod burst;
mod camera;
mod curves;
pub(crate) mod functions;
pub(crate) mod fx;
pub(crate) mod inputs;
pub(crate) mod mesh;
pub(crate) mod names;
mod operators;
pub(crate) mod parser;
mod scope;
pub(crate) mod spaces;
pub(crate) mod tables;
mod term;

pub(crate) use camera::CameraUse;
pub(crate) use scope::{Declarations, Locals, ModuleScope, Scope, Stage, Timing, Variable};
pub(crate) use term::Term;
