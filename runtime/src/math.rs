//! Transforms and bounds.
