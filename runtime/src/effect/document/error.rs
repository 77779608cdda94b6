//! What is wrong with an effect, and where.

use super::place::{Locator, Place};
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
    /// What to try, which is never empty. The message may end in it.
    pub hint: String,
}

impl LoadError {
    /// The [`message`](Self::message) less the [`hint`](Self::hint), for showing the two apart.
    pub fn message_without_hint(&self) -> &str {
        let cause = self.message.strip_suffix(&*self.hint).and_then(|it| it.strip_suffix("; "));
        cause.unwrap_or(&self.message)
    }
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

impl LoadErrorKind {
    /// The hint of an error that has no better one.
    pub(super) fn hint(self) -> &'static str {
        match self {
            Self::Io => "check the path, and that the file can be read",
            Self::Syntax => "look for a missing comma, bracket or quote, here or just before",
            Self::Version => "write `version: 1`, or use a build that reads this version",
            Self::UnknownName => "declare the name, or find a built-in one in the effect reference",
            Self::Type => "the effect reference gives the type of each field and value",
            Self::Invalid => "the effect reference says what each field takes, and where",
            Self::Cycle => {
                "remove one of these uses; an emitter can use only those that do not use it"
            }
            Self::Limit => "make this part smaller, or split the effect in two",
        }
    }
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
    message: Box<str>,
    /// Empty if the message ends in its hint, after a semicolon, or there is none.
    hint: &'static str,
}

pub(crate) type Result<T> = std::result::Result<T, Diagnostic>;

impl Diagnostic {
    pub(crate) fn new(at: usize, kind: LoadErrorKind, message: impl Into<String>) -> Self {
        Self { at, kind, message: message.into().into(), hint: "" }
    }

    pub(crate) fn with_hint(self, hint: &'static str) -> Self {
        Self { hint, ..self }
    }

    pub(crate) fn at(&self) -> usize {
        self.at
    }

    pub(crate) fn kind(&self) -> LoadErrorKind {
        self.kind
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
        self.locate_with(text, || None)
    }

    /// The same, with a hint for the case that the error has none of its own.
    pub(crate) fn locate_with(
        self,
        text: &str,
        hint: impl FnOnce() -> Option<String>,
    ) -> LoadError {
        let Self { at, kind, message, hint: own } = self;
        let Place { line, column } = Locator::new(text).place(at);
        let own = Some(own).filter(|it| !it.is_empty()).or_else(|| hint_in(&message));
        let hint = own.map(String::from).or_else(hint).unwrap_or_else(|| kind.hint().into());
        LoadError { file: None, line, column, kind, message: message.into(), hint }
    }
}

/// What follows the first semicolon of a message that is not within a quoted name.
fn hint_in(message: &str) -> Option<&str> {
    let is_outside = |&(at, _): &(usize, _)| message[..at].matches('`').count().is_multiple_of(2);
    let (at, separator) = message.match_indices("; ").find(is_outside)?;
    Some(&message[at + separator.len()..]).filter(|it| !it.is_empty())
}

/// Edit distance is quadratic, and a name can be as long as its file.
fn clip(name: &str) -> &str {
    name.char_indices().nth(64).map_or(name, |(at, _)| &name[..at])
}

/// The one of the `known` names that `name` is most likely a slip for, if any is near enough: it
/// differs in at most a third of its letters, whatever their case. Of equals it is the first.
///
/// ```
/// use framewright::effect::nearest_name;
///
/// assert_eq!(nearest_name("smoek", ["flame", "smoke"]), Some("smoke"));
/// assert_eq!(nearest_name("water", ["flame", "smoke"]), None);
/// ```
pub fn nearest_name<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (most, name) = (clip(name).chars().count().div_ceil(3), clip(name).to_lowercase());
    let measure = |other| (strsim::osa_distance(&name, &clip(other).to_lowercase()), other);
    let (distance, nearest) = known.into_iter().map(measure).min_by_key(|it| it.0)?;
    (distance <= most).then_some(nearest)
}

/// Offers the nearest known name, or else lists them if they are few.
pub(crate) fn offer_names(name: &str, known: &[&str]) -> Option<String> {
    if let Some(nearest) = nearest_name(name, known.iter().copied()) {
        return Some(format!("did you mean `{}`?", clip(nearest)));
    }
    let list = || known.iter().map(|it| clip(it)).collect::<Vec<_>>().join("`, `");
    (1..=16).contains(&known.len()).then(|| format!("expected `{}`", list()))
}

/// Says that `name` is unknown, and what may have been meant.
pub(crate) fn describe_unknown<'a>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    let hint = offer_names(name, &Vec::from_iter(known)).map(|hint| format!("; {hint}"));
    format!("unknown {what} `{}`{}", clip(name), hint.unwrap_or_default())
}
