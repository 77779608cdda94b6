//! Effects that are built in code: a tree of values, written as the text of an effect file.
//!
//! The tree has the shape of the file's syntax and knows no module, so it never needs to grow.

use std::ffi::c_char;
use std::fmt::Write;

use crate::arguments::{Choice, array, non_null, optional_text, text};
use crate::results::write_text;
use crate::status::{FwStatus, Out, Result, returning_optional};

/// What a node stands for in an effect file.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub enum FwNodeKind {
    Number,
    /// `text` in quotes: a name or an expression.
    String,
    /// `text(children)`, as in `Range(1, 2)`. With no children it is a word, such as `Additive` or `true`, and with no text
    /// a tuple.
    Group,
    /// `[children]`
    List,
    /// `{"key": child}`
    Map,
}

/// A value of an effect file.
#[repr(C)]
pub struct FwNode {
    /// In a group, the name of its field or null. In a map, its key.
    pub key: *const c_char,
    pub kind: Choice<FwNodeKind>,
    pub number: f64,
    pub text: *const c_char,
    pub children: *const FwNode,
    pub child_count: usize,
}

/// The compiler's own limits, which also end a tree that contains itself.
const MOST_LEVELS: usize = 64;
const MOST_BYTES: usize = 4 << 20;

fn write_word(word: &str, file: &mut String) -> Result {
    let is_word = word.starts_with(|it: char| it == '_' || it.is_alphabetic())
        && word.chars().all(|it| it == '_' || it.is_alphanumeric());
    if !is_word {
        return Err(FwStatus::Invalid.because(format_args!("{word:?} is not a name")));
    }
    file.push_str(word);
    Ok(())
}

fn write_string(string: &str, file: &mut String) {
    _ = write!(file, "\"{}\"", string.replace('\\', r"\\").replace('"', "\\\""));
}

/// # Safety
///
/// The pointers of `node`, and of all its descendants, are as the header says.
unsafe fn write_node(node: &FwNode, level: usize, file: &mut String) -> Result {
    use FwNodeKind::{Group, List, Map, Number};
    if level > MOST_LEVELS || file.len() > MOST_BYTES {
        let limit =
            format_args!("an effect has at most {MOST_LEVELS} levels and {MOST_BYTES} bytes");
        return Err(FwStatus::Invalid.because(limit));
    }
    // SAFETY: the caller vouches for the texts and the children.
    unsafe {
        let kind = node.kind.decode(&[Number, FwNodeKind::String, Group, List, Map])?;
        let [open, close] = match kind {
            Number if !node.number.is_finite() => {
                return Err(FwStatus::Invalid.because("a number must be finite"));
            }
            Number => {
                _ = write!(file, "{}", node.number);
                return Ok(());
            }
            FwNodeKind::String => return text(node.text, "text").map(|it| write_string(it, file)),
            Group => match optional_text(node.text, "text")? {
                Some(word) if node.child_count == 0 => return write_word(word, file),
                name => name.map_or(Ok(()), |it| write_word(it, file)).map(|()| ['(', ')'])?,
            },
            List => ['[', ']'],
            Map => ['{', '}'],
        };
        file.push(open);
        for (n, child) in array(node.children, node.child_count, "children")?.iter().enumerate() {
            // Each module gets a line, so that the compiler's errors are easy to place.
            file.push_str(if kind == List {
                "\n"
            } else if n > 0 {
                " "
            } else {
                ""
            });
            let key = optional_text(child.key, "key")?.filter(|_| kind != List);
            match kind {
                Map => write_string(non_null(key, "key")?, file),
                _ => key.map_or(Ok(()), |it| write_word(it, file))?,
            }
            file.push_str(if key.is_some() { ": " } else { "" });
            write_node(child, level + 1, file)?;
            file.push_str(if n + 1 < node.child_count { "," } else { "" });
        }
        file.push(close);
    }
    Ok(())
}

/// Writes a tree as an effect file, for fw_effect_data_create or to save. Strings stay strings whatever they hold, and
/// numbers lose no digit and ignore the locale.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effect_write(
    root: Option<&FwNode>,
    buffer: *mut c_char,
    capacity: usize,
    length: Out<usize>,
) -> FwStatus {
    // SAFETY: the host promises a valid tree, and room for `capacity` bytes.
    returning_optional(length, || unsafe {
        let mut file = String::new();
        write_node(non_null(root, "root")?, 0, &mut file)?;
        write_text(&file, buffer, capacity)
    })
}
