//! An effect as its author wrote it: the syntax tree, and the ways between it and text.
//!
//! The parser and the builder both make the tree, and the compiler reads nothing else. Nothing here
//! knows what a module or an emitter is.

mod cursor;
pub(crate) mod encoding;
mod error;
mod fields;
pub(crate) mod limits;
mod parser;
mod place;
mod printer;
mod quoted;
mod tree;

pub(crate) use cursor::{Cursor, leading_identifier};
pub(crate) use error::{Diagnostic, Result, describe_unknown, offer_names};
pub use error::{LoadError, LoadErrorKind, nearest_name};
pub(crate) use fields::Fields;
pub(crate) use parser::parse;
pub(crate) use place::{Locator, Place};
pub(crate) use printer::print;
pub(crate) use tree::{AstKind, AstNode, Item, MapEntry, Text};
