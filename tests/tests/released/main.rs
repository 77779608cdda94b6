//! Programs that were written against a release, and must go on building and passing.
//!
//! A release's folder is never edited: if one fails, a user's program has broken too. Each stands
//! alone, so that no change to a shared test helper can hide a break. They assert only what the
//! manual promises, and so no state hashes, wording of messages or paths of moving particles.

#![allow(deprecated, reason = "a later release may deprecate what these use")]

mod v0_1;
