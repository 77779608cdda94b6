//! The reference host and command line.

fn main() {}
