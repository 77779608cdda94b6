//! Prints a syntax tree as RON, and gives each of its nodes the offset at which it was printed.
//!
//! Parsing the text gives back the same tree, offsets included. If no file can hold the tree, both
//! the printer and the parser report an error at the same offset.

use super::error::Result;
use super::limits;
use super::tree::{AstKind, AstNode, Item, Text};

/// The text of `tree`, and the first reason why the parser will refuse that text, if there is one.
pub(crate) fn print(tree: &mut AstNode) -> (String, Result<()>) {
    let mut printer = Printer { text: String::new(), values: 0, indent: 0, outcome: Ok(()) };
    printer.value(tree, 0);
    (printer.text + "\n", printer.outcome)
}

struct Printer {
    text: String,
    /// How many values have been printed.
    values: usize,
    /// How many of the open brackets have a line for each element.
    indent: usize,
    /// The first error. Printing goes on after it, so that the user can see the whole effect.
    outcome: Result<()>,
}

impl Printer {
    fn note(&mut self, outcome: Result<()>) {
        if self.outcome.is_ok() {
            self.outcome = outcome;
        }
    }

    fn value(&mut self, node: &mut AstNode, depth: usize) {
        node.at = self.text.len();
        self.values += 1;
        self.note(limits::check_value_count(self.values, node.at));
        let multiline = is_multiline(node);
        match &mut node.kind {
            AstKind::Number(number) => self.text += &number.to_string(),
            AstKind::Bool(value) => self.text += &value.to_string(),
            AstKind::Text(text) => self.string(text),
            AstKind::List(nodes) => self.sequence(['[', ']'], nodes, multiline, depth, Self::value),
            AstKind::Map(pairs) => self.sequence(['{', '}'], pairs, multiline, depth, Self::pair),
            AstKind::Group(name, items) => {
                self.text += name;
                if name.is_empty() || !items.is_empty() {
                    self.sequence(['(', ')'], items, multiline, depth, Self::item);
                }
            }
            AstKind::Error(error) => {
                self.note(Err(error.clone().map_offset(|_| node.at)));
                // No value starts with `<`, so the text cannot load as some other effect.
                self.text += &format!("<{:?}>", error.message());
            }
        }
    }

    fn pair(&mut self, (key, value): &mut (AstNode, AstNode), depth: usize) {
        self.value(key, depth);
        self.text += ": ";
        self.value(value, depth);
    }

    fn item(&mut self, item: &mut Item, depth: usize) {
        item.at = self.text.len();
        if !item.label.is_empty() {
            self.text += &item.label;
            self.text += ": ";
        }
        self.value(&mut item.value, depth);
    }

    fn sequence<T>(
        &mut self,
        [open, close]: [char; 2],
        elements: &mut [T],
        multiline: bool,
        depth: usize,
        print: fn(&mut Self, &mut T, usize),
    ) {
        self.note(limits::check_nesting(depth, self.text.len()));
        self.text.push(open);
        self.indent += usize::from(multiline);
        for (index, element) in elements.iter_mut().enumerate() {
            if multiline {
                self.new_line();
            } else if index > 0 {
                self.text += ", ";
            }
            print(self, element, depth + 1);
            if multiline {
                self.text.push(',');
            }
        }
        if multiline {
            self.indent -= 1;
            self.new_line();
        }
        self.text.push(close);
    }

    fn new_line(&mut self) {
        self.text.push('\n');
        self.text += &"    ".repeat(self.indent);
    }

    fn string(&mut self, text: &mut Text) {
        self.text.push('"');
        text.offsets = vec![(0, self.text.len())];
        for (offset, character) in text.value.char_indices() {
            let escape = character.escape_debug();
            if escape.len() == 1 || character == '\'' {
                self.text.push(character);
            } else {
                self.text.extend(escape);
                text.offsets.push((offset + character.len_utf8(), self.text.len()));
            }
        }
        self.text.push('"');
    }
}

/// A list of modules has a line for each, and a group that holds such a list a line for each field.
fn is_multiline(node: &AstNode) -> bool {
    let has_fields = |node: &AstNode| match &node.kind {
        AstKind::Group(_, items) => items.iter().any(|item| !item.label.is_empty()),
        _ => false,
    };
    match &node.kind {
        AstKind::List(nodes) => nodes.iter().any(has_fields),
        AstKind::Group(_, items) => items.iter().any(|item| is_multiline(&item.value)),
        _ => false,
    }
}
