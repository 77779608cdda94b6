//! Splits C, GLSL, HLSL or WGSL into top-level declarations.
//!
//! It knows only comments, directives and brackets, which is enough for a generated header and for
//! our own includes. Compilers check the same files, through the frozen programs.

/// A directive, or everything up to a top-level `;` or the end of a function.
pub(crate) struct Declaration<'a> {
    /// The `#if`s and `#ifdef`s around it, as a prefix for its lines.
    pub(crate) condition: String,
    /// Its words and symbols, without a function's body or the last `;`.
    pub(crate) tokens: Vec<&'a str>,
}

impl<'a> Declaration<'a> {
    /// The members between its braces, which `separators` part.
    pub(crate) fn members(&self, separators: &[&str]) -> Vec<&[&'a str]> {
        let Some(open) = self.tokens.iter().position(|&it| it == "{") else { return Vec::new() };
        let close = self.tokens.iter().rposition(|&it| it == "}").expect("braces are paired");
        let members = self.tokens[open + 1..close].split(|it| separators.contains(it));
        members.filter(|it| !it.is_empty()).collect()
    }
}

pub(crate) fn declarations(source: &str) -> Vec<Declaration<'_>> {
    let (mut found, mut conditions) = (Vec::new(), Vec::<String>::new());
    let (mut open, mut depth) = (Vec::new(), 0);
    for line in source.lines() {
        let tokens = tokens(line.split("//").next().unwrap_or_default());
        let condition = conditions.concat();
        match tokens[..] {
            // These are include guards and defaults, which hold unless the host says otherwise.
            ["#", "ifndef", ..] => conditions.push(String::new()),
            ["#", "ifdef", name] | ["#", "if", "defined", "(", name, ")"] => {
                conditions.push(format!("[{name}] "));
            }
            ["#", "if" | "elif" | "else", ..] => panic!("this check cannot read `{line}`"),
            ["#", "endif"] => _ = conditions.pop(),
            // `extern "C" {` and its closing brace.
            _ if condition.contains("__cplusplus") => {}
            ["#", ..] => found.push(Declaration { condition, tokens }),
            _ => {
                for token in tokens {
                    open.push(token);
                    depth += i32::from(token == "{") - i32::from(token == "}");
                    if depth == 0 && ends(&mut open) {
                        let (condition, tokens) = (condition.clone(), std::mem::take(&mut open));
                        found.push(Declaration { condition, tokens });
                    }
                }
            }
        }
    }
    assert!(open.is_empty(), "`{}` has no end", spell(&open));
    found
}

/// Whether the last token ends a declaration. If so, this drops its `;` or its function body.
fn ends(open: &mut Vec<&str>) -> bool {
    let brace = open.iter().position(|&it| it == "{").unwrap_or(0);
    match open[..] {
        [.., ";"] => _ = open.pop(),
        ["struct", .., "}"] => {}
        [.., "}"] if open[0] == "fn" || open[..brace].ends_with(&[")"]) => open.truncate(brace),
        _ => return false,
    }
    true
}

fn tokens(mut line: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = line.trim_start().chars().next() {
        line = line.trim_start();
        let word = line.find(|it| !in_word(it)).unwrap_or(line.len());
        let token;
        (token, line) = line.split_at(word.max(first.len_utf8()));
        tokens.push(token);
    }
    tokens
}

fn in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Writes tokens as one line, without the names of parameters, which no caller depends on.
pub(crate) fn spell(tokens: &[&str]) -> String {
    let (mut line, mut depth) = (String::new(), 0);
    for (n, &token) in tokens.iter().enumerate() {
        depth += i32::from(token == "(") - i32::from(token == ")");
        let next = tokens.get(n + 1).copied();
        let follows_type = match tokens[..n] {
            // `(*name)` names a pointer to a function.
            [.., "(", "*"] | [.., "const" | "unsigned" | "signed" | "struct" | "enum"] => false,
            [.., last] => last == "*" || last.starts_with(in_word),
            [] => false,
        };
        let is_c_name = follows_type && matches!(next, Some("," | ")" | "["));
        let is_wgsl_name = token == ":" || next == Some(":");
        if depth > 0 && (is_wgsl_name || is_c_name && token.starts_with(in_word)) {
            continue;
        }
        let is_tight = line.is_empty()
            || line.ends_with(['(', '[', '<', '*', '#', '-'])
            || ["(", ")", "[", "]", "<", ">", ",", ":"].contains(&token);
        line += if is_tight { "" } else { " " };
        line += token;
    }
    line
}
