//! Finds the paths that a source file names, in `use` items, in code and in the arguments of macros.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// One path as it is written. A `use` with braces gives one for each leaf.
pub(crate) struct Mention {
    /// The module that it is written in, from the crate's root.
    pub(crate) module: Vec<String>,
    pub(crate) segments: Vec<String>,
    /// The name that it brings into the module, if it is in a `use`.
    pub(crate) binds: Option<String>,
}

/// Appends the paths in `tokens`, which are a part of `module`.
pub(crate) fn find(tokens: TokenStream, module: &[String], found: &mut Vec<Mention>) {
    use TokenTree::{Group, Ident};
    let tokens: Vec<_> = tokens.into_iter().collect();
    let mut rest = &tokens[..];
    while let [first, after @ ..] = rest {
        rest = match rest {
            [Ident(word), Group(_), after @ ..] if word == "pub" => after,
            [Ident(word), Ident(name), Group(body), after @ ..] if word == "mod" => {
                if name != "tests" {
                    find(body.stream(), &[module, &[name.to_string()]].concat(), found);
                }
                after
            }
            [Ident(word), ..] if word == "use" => read_path(after, &[], true, module, found),
            [Ident(_), ..] if after_colons(after).is_some() => {
                read_path(rest, &[], false, module, found)
            }
            _ => {
                if let Group(group) = first {
                    find(group.stream(), module, found);
                }
                after
            }
        };
    }
}

/// Reads the path at the start of `tokens`, which continues `prefix`. Returns the tokens after it.
fn read_path<'a>(
    tokens: &'a [TokenTree],
    prefix: &[String],
    is_use: bool,
    module: &[String],
    found: &mut Vec<Mention>,
) -> &'a [TokenTree] {
    let mut segments = prefix.to_vec();
    let rest = match tokens {
        [TokenTree::Group(group), rest @ ..] if group.delimiter() == Delimiter::Brace => {
            let inner: Vec<_> = group.stream().into_iter().collect();
            for branch in inner.split(|it| is_mark(it, ',')).filter(|it| !it.is_empty()) {
                read_path(branch, prefix, is_use, module, found);
            }
            return rest;
        }
        [TokenTree::Ident(name), rest @ ..] => {
            if name != "self" || prefix.is_empty() {
                segments.push(name.to_string());
            }
            if let Some(more) = after_colons(rest) {
                return read_path(more, &segments, is_use, module, found);
            }
            rest
        }
        // A glob or generic arguments end the path.
        rest => rest,
    };
    let name = match rest {
        [TokenTree::Ident(word), alias, ..] if word == "as" => Some(alias.to_string()),
        _ => segments.last().cloned(),
    };
    found.push(Mention { module: module.to_vec(), segments, binds: name.filter(|_| is_use) });
    rest
}

fn after_colons(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    let (colons, rest) = tokens.split_at_checked(2)?;
    colons.iter().all(|it| is_mark(it, ':')).then_some(rest)
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}
