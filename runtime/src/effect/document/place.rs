//! Turns offsets in an effect's text into lines and columns.

/// A line, and a column in characters. Both are counted from 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub(crate) line: usize,
    pub(crate) column: usize,
}

/// It goes on from the last offset, so offsets in rising order take one pass over the text.
pub(crate) struct Locator<'t> {
    text: &'t str,
    at: usize,
    place: Place,
}

impl<'t> Locator<'t> {
    pub(crate) fn new(text: &'t str) -> Self {
        Self { text, at: 0, place: Place { line: 1, column: 1 } }
    }

    pub(crate) fn place(&mut self, at: usize) -> Place {
        let (text, at) = (self.text, self.text.floor_char_boundary(at));
        if at < self.at {
            *self = Self::new(text);
        }
        let Place { line, column } = &mut self.place;
        for (offset, character) in text[self.at..at].char_indices() {
            match character {
                '\n' if text[..self.at + offset].ends_with('\r') => {}
                '\n' | '\r' => (*line, *column) = (*line + 1, 1),
                _ => *column += 1,
            }
        }
        self.at = at;
        self.place
    }
}
