//! What the compiler makes, and what else the simulation must agree with it on.
//!
//! Nothing here refers to the syntax tree, and nothing changes once an effect is compiled.

pub(crate) mod definition;
mod findings;
pub(crate) mod fx;
pub(crate) mod longest_life;
pub(crate) mod prediction;
mod settings;
mod value;

pub(crate) use findings::Findings;
pub use findings::{AssetUse, Warning, WarningKind};
pub use settings::{Budget, Cull, ParticleEventKind, Significance, Target};
pub use value::{Type, Value};
