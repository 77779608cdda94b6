//! What is wrong with an effect, and where.

use std::fmt;
use std::path::PathBuf;

/// Why an effect could not be loaded. It prints as `file:line:column: cause`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadError {
    /// The file, if the effect came from one.
    pub file: Option<PathBuf>,
    /// The line, counted from 1. It is 0 if the file could not be read at all.
    pub line: usize,
    /// The column in characters, counted from 1.
    pub column: usize,
    /// The kind of error.
    pub kind: LoadErrorKind,
    /// The cause, in words for the effect's author.
    pub message: String,
}

/// The sort of a [`LoadError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoadErrorKind {
    /// The file could not be read.
    Io,
    /// The text is not RON, or an expression is malformed.
    Syntax,
    /// The file is for another version of the format.
    Version,
    /// No field, module, value or function has this name.
    UnknownName,
    /// A value has the wrong type.
    Type,
    /// A value is out of range, missing, repeated or out of place.
    Invalid,
    /// Emitters depend on each other in a circle.
    Cycle,
    /// The effect is larger than the format allows.
    Limit,
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), 0) => write!(f, "{}: ", file.display())?,
            (Some(file), line) => write!(f, "{}:{line}:{}: ", file.display(), self.column)?,
            (None, line) => write!(f, "{line}:{}: ", self.column)?,
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for LoadError {}

/// An error inside the compiler. It has a byte offset in place of a line and a column.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Diagnostic {
    at: usize,
    kind: LoadErrorKind,
    message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Diagnostic>;

impl Diagnostic {
    pub(crate) fn new(at: usize, kind: LoadErrorKind, message: impl Into<String>) -> Self {
        Self { at, kind, message: message.into() }
    }

    pub(crate) fn syntax(at: usize, message: impl Into<String>) -> Self {
        Self::new(at, LoadErrorKind::Syntax, message)
    }

    pub(crate) fn invalid(at: usize, message: impl Into<String>) -> Self {
        Self::new(at, LoadErrorKind::Invalid, message)
    }

    pub(crate) fn mistyped(at: usize, message: impl Into<String>) -> Self {
        Self::new(at, LoadErrorKind::Type, message)
    }

    pub(crate) fn limit(at: usize, most: usize, what: &str) -> Self {
        Self::new(at, LoadErrorKind::Limit, format!("more than {most} {what}"))
    }

    pub(crate) fn unknown<'a>(
        at: usize,
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        Self::new(at, LoadErrorKind::UnknownName, describe_unknown(what, name, known))
    }

    pub(crate) fn is_limit(&self) -> bool {
        self.kind == LoadErrorKind::Limit
    }

    pub(crate) fn message(&self) -> &str {
        &self.message
    }

    /// Converts the offset, as from one in an expression to one in the file.
    pub(crate) fn map_offset(self, map: impl FnOnce(usize) -> usize) -> Self {
        Self { at: map(self.at), ..self }
    }

    /// The public error, with the line and column that the offset has in `text`.
    pub(crate) fn locate(self, text: &str) -> LoadError {
        let before = &text[..text.floor_char_boundary(self.at)];
        let breaks = before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        let line_start = before.rfind(['\n', '\r']).map_or(0, |at| at + 1);
        let column = before[line_start..].chars().count() + 1;
        LoadError { file: None, line: breaks + 1, column, kind: self.kind, message: self.message }
    }
}

/// Says that `name` is unknown, and offers the nearest known name or else lists a few.
pub(crate) fn describe_unknown<'a>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    // Edit distance is quadratic, and a name can be as long as its file.
    let clip = |name: &str| name.chars().take(64).collect::<String>();
    let name = clip(name);
    let known: Vec<String> = known.into_iter().map(clip).collect();
    let distance = |other: &str| strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase());
    let nearest = known.iter().min_by_key(|other| distance(other));
    let hint = match nearest {
        Some(other) if distance(other) <= name.chars().count().div_ceil(3) => {
            format!("; did you mean `{other}`?")
        }
        Some(_) if known.len() <= 16 => format!("; expected `{}`", known.join("`, `")),
        _ => String::new(),
    };
    format!("unknown {what} `{name}`{hint}")
}
