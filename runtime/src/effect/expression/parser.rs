//! Parses an expression, checks its types and emits its code, all in one pass.
//!
//! No tree is built, so a long chain of operators needs no stack.

use super::scope::{Locals, ModuleScope, Scope};
use super::term::Term;
use super::{camera, functions, names, operators, tables};
use crate::effect::compiled::Type;
use crate::effect::document::{Cursor, Diagnostic, Result, Text, limits};

/// Binary operators, loosest first. A token stands before any that it starts with.
const PRECEDENCE: [&[&str]; 5] =
    [&["||"], &["&&"], &["<=", ">=", "==", "!=", "<", ">"], &["+", "-"], &["*", "/", "%"]];

/// The value of an expression in the file.
pub(crate) fn expression(scope: &mut Scope, text: &Text) -> Result<Term> {
    parse(scope, text, |parser| parser.binary(0))
}

/// Assigns to the attribute, or the parts of one, that `target` names.
pub(crate) fn assign(scope: &mut Scope, target: &Text, value: Term, value_at: usize) -> Result<()> {
    let target = parse(scope, target, |parser| parser.target())?;
    store(scope, target, value, value_at)
}

/// Compiles the statements of a built-in module, and returns the names that they end with. Errors
/// point at `at`, where the file uses the module.
pub(crate) fn module_code(
    scope: &mut Scope,
    module: ModuleScope,
    code: &str,
    at: usize,
) -> Result<Locals> {
    debug_assert!(scope.module.is_none(), "modules do not nest");
    scope.module = Some(module);
    let mut parser =
        ExpressionParser { scope, cursor: Cursor::new(code), text: None, depth: 0, nodes: 0 };
    let result = parser.statements();
    let module = scope.module.take().expect("it was set above");
    result.map(|()| module.locals).map_err(|error| error.map_offset(|_| at))
}

/// Parses all of `text` by `rule`, and gives errors their offset in the file.
fn parse<T>(
    scope: &mut Scope,
    text: &Text,
    rule: fn(&mut ExpressionParser) -> Result<T>,
) -> Result<T> {
    let cursor = Cursor::new(&text.value);
    let mut parser = ExpressionParser { scope, cursor, text: Some(text), depth: 0, nodes: 0 };
    let parsed = rule(&mut parser).and_then(|value| parser.cursor.expect_end().map(|()| value));
    parsed.map_err(|error| error.map_offset(|at| text.file_offset(at)))
}

fn store(
    scope: &mut Scope,
    Assignee { variable, parts }: Assignee,
    value: Term,
    at: usize,
) -> Result<()> {
    let variable = &mut scope.variables[variable];
    let ty = match parts.len() {
        width if width == variable.value.ty.width() => variable.value.ty,
        width => Term::real(&value.ids[..width]).ty,
    };
    for (part, id) in parts.into_iter().zip(value.convert(scope.graph, ty, at)?.ids) {
        variable.value.ids[part] = id;
    }
    variable.assigned = true;
    Ok(())
}

/// The left side of an assignment.
struct Assignee {
    /// An index into the scope's variables.
    variable: usize,
    /// The components that are assigned.
    parts: Vec<usize>,
}

struct ExpressionParser<'p, 'a> {
    scope: &'p mut Scope<'a>,
    cursor: Cursor<'p>,
    /// The string of the file that is being read, unless this is the code of a module.
    text: Option<&'p Text>,
    /// How deeply the current subexpression is nested.
    depth: usize,
    /// How many operators and operands have been read.
    nodes: usize,
}

impl<'p> ExpressionParser<'p, '_> {
    /// `let name = value;`, `attribute = value;` and `attribute += value;`, up to the end.
    fn statements(&mut self) -> Result<()> {
        while !self.cursor.is_at_end()? {
            if self.cursor.eat("let ")? {
                let (name, _) = self.name()?;
                self.cursor.expect("=")?;
                let value = self.binary(0)?;
                let module = self.scope.module.as_mut().expect("only modules have statements");
                module.locals.set(name, value);
            } else {
                let target = self.target()?;
                let adds = self.cursor.eat("+")?;
                self.cursor.expect("=")?;
                let mut value = self.binary(0)?;
                if adds {
                    let old = self.scope.variables[target.variable].value;
                    value = operators::binary(self.scope.graph, "+", old, value, 0)?;
                }
                store(self.scope, target, value, 0)?;
            }
            self.cursor.expect(";")?;
        }
        Ok(())
    }

    fn target(&mut self) -> Result<Assignee> {
        let (name, at) = self.name()?;
        let variables = &self.scope.variables;
        let variable = variables.iter().position(|variable| variable.name == name);
        let variable = variable.ok_or_else(|| self.scope.unknown_attribute(name, at))?;
        if !variables[variable].writable {
            return Err(Diagnostic::invalid(at, format!("`{name}` can only be read"))
                .with_hint("declare an attribute of your own in `attributes`, and set that"));
        }
        let value = variables[variable].value;
        let mut parts = (0..value.ty.width()).collect();
        if self.cursor.eat(".")? {
            let (letters, at) = self.name()?;
            parts = value.swizzle(letters, at)?;
        }
        Ok(Assignee { variable, parts })
    }

    fn name(&mut self) -> Result<(&'p str, usize)> {
        let at = self.cursor.skip_space()?;
        match self.cursor.identifier()? {
            "" => Err(self.cursor.expected("a name")),
            name => Ok((name, at)),
        }
    }

    fn member(&mut self) -> Result<(&'p str, usize)> {
        self.cursor.expect(".")?;
        self.name()
    }

    fn count_node(&mut self, at: usize) -> Result<()> {
        self.nodes += 1;
        if self.nodes > limits::EXPRESSION_NODES {
            return Err(Diagnostic::limit(at, limits::EXPRESSION_NODES, "nodes in an expression"));
        }
        self.scope.check_work(at)
    }

    fn nested<T>(&mut self, at: usize, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        limits::check_nesting(self.depth, at)?;
        self.depth += 1;
        let parsed = rule(self);
        self.depth -= 1;
        parsed
    }

    /// An expression whose operators bind at least as tightly as those of `level`.
    fn binary(&mut self, level: usize) -> Result<Term> {
        let mut left = self.unary()?;
        'chain: loop {
            let at = self.cursor.skip_space()?;
            for (level, tokens) in PRECEDENCE.iter().enumerate().skip(level) {
                for token in *tokens {
                    if self.cursor.eat(token)? {
                        self.count_node(at)?;
                        let right = self.binary(level + 1)?;
                        left = operators::binary(self.scope.graph, token, left, right, at)?;
                        // A built-in module compares only to find contacts, which may come a step
                        // earlier or later on another target.
                        if *token == "%" || (left.ty == Type::Bool && self.scope.module.is_none()) {
                            left.mark_threshold(self.scope.graph);
                        }
                        continue 'chain;
                    }
                }
            }
            return Ok(left);
        }
    }

    fn unary(&mut self) -> Result<Term> {
        let at = self.cursor.skip_space()?;
        self.count_node(at)?;
        if self.cursor.eat("-")? {
            let term = self.nested(at, Self::unary)?;
            return Term::combine(self.scope.graph, [term], at, |graph, [x]| graph.negate(x));
        }
        if self.cursor.eat("+")? {
            return self.nested(at, Self::unary)?.numeric(self.scope.graph, at);
        }
        if self.cursor.eat("!")? {
            let term = self.nested(at, Self::unary)?.convert(self.scope.graph, Type::Bool, at)?;
            return Ok(Term::bool(self.scope.graph.not(term.id())));
        }
        let mut term = self.primary(at)?;
        while self.cursor.eat(".")? {
            let (letters, at) = self.name()?;
            self.count_node(at)?;
            let parts: Vec<_> = term.swizzle(letters, at)?.iter().map(|&n| term.ids[n]).collect();
            term = Term::real(&parts);
        }
        Ok(term)
    }

    fn primary(&mut self, at: usize) -> Result<Term> {
        if let Some(number) = self.cursor.number()? {
            return Ok(Term::float(self.scope.graph.constant(number as f32)));
        }
        if self.cursor.eat("(")? {
            return match self.nested(at, Self::arguments)?[..] {
                [term] => Ok(term),
                ref terms => Term::join(self.scope.graph, terms, at),
            };
        }
        let name = self.cursor.identifier()?;
        if name.is_empty() {
            return Err(self.cursor.expected("a value"));
        }
        if self.cursor.eat("(")? {
            if name == "sample" {
                return self.nested(at, Self::sample);
            }
            let arguments = self.nested(at, Self::arguments)?;
            return functions::call(self.scope, name, &arguments, at);
        }
        if let Some(table) = self.table(name, at)? {
            return self.cell(table);
        }
        if names::is_namespace(self.scope, name) {
            let (member, member_at) = self.member()?;
            if let ("camera", Some(text)) = (name, self.text) {
                return camera::member(self.scope, member, member_at, text.file_offset(at));
            }
            return names::member(self.scope, name, member, member_at);
        }
        names::value(self.scope, name, at)
    }

    fn arguments(&mut self) -> Result<Vec<Term>> {
        let mut terms = Vec::new();
        while !self.cursor.eat(")")? {
            terms.push(self.binary(0)?);
            if !self.cursor.eat(",")? {
                self.cursor.expect(")")?;
                break;
            }
        }
        Ok(terms)
    }

    /// The table that `name` stands for, if any. After `emitters` and `last` it reads the rest of
    /// the name. A built-in module sees none of the effect's arrays, so they cannot hide its
    /// locals.
    fn table(&mut self, name: &str, at: usize) -> Result<Option<usize>> {
        if matches!(name, "emitters" | "last") {
            let (member, _) = self.member()?;
            return tables::find(self.scope, &format!("{name}.{member}"), at).map(Some);
        }
        let mut tables = self.scope.effect.tables.iter();
        Ok(tables.position(|table| table.name == name).filter(|_| self.scope.module.is_none()))
    }

    /// `.count` or `.column[row]`.
    fn cell(&mut self, table: usize) -> Result<Term> {
        let (column, at) = self.member()?;
        if column == "count" {
            return tables::row_count(self.scope, table, at);
        }
        self.cursor.expect("[")?;
        let row_at = self.cursor.skip_space()?;
        let row = self.nested(at, |parser| parser.binary(0))?;
        self.cursor.expect("]")?;
        let row = row.convert(self.scope.graph, Type::Int, row_at)?;
        tables::cell(self.scope, table, column, row.id(), at)
    }

    /// The rest of `sample(table.column, fraction)`, after the opening bracket.
    fn sample(&mut self) -> Result<Term> {
        let (name, at) = self.name()?;
        let table = self.table(name, at)?.map_or_else(|| tables::find(self.scope, name, at), Ok)?;
        let (column, at) = self.member()?;
        self.cursor.expect(",")?;
        let fraction = self.binary(0)?.convert(self.scope.graph, Type::Float, at)?.id();
        self.cursor.expect(")")?;
        tables::sample(self.scope, table, column, fraction, at)
    }
}
