//! The shader sources, and their compiler. The text is in the crate's `wgsl/` and `include/` folders.

#[cfg(feature = "compile")]
pub(crate) mod compile;
pub mod include;
#[cfg(test)]
mod layout_tests;
pub(crate) mod sources;
