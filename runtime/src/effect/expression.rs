//! Parses an expression, checks its types and emits its code, all in one pass.
//!
//! No tree is built, so a long chain of operators needs no stack.

use super::error::{Fault, Result};
use super::graph::Graph;
use super::limits;
use super::scope::{NAMESPACES, Scope};
use super::syntax::{Cursor, Text};
use super::term::Term;
use super::value::Type;

/// Binary operators, loosest first. A token stands before any that it starts with.
const LEVELS: [&[&str]; 5] =
    [&["||"], &["&&"], &["<=", ">=", "==", "!=", "<", ">"], &["+", "-"], &["*", "/", "%"]];

impl Scope<'_> {
    /// The value of an expression in the file.
    pub(super) fn expression(&mut self, text: &Text) -> Result<Term> {
        self.parse(text, |parser| parser.binary(0))
    }

    /// Assigns to the attribute, or the parts of one, that `target` names.
    pub(super) fn assign(&mut self, target: &Text, value: Term, value_at: usize) -> Result<()> {
        let target = self.parse(target, |parser| parser.target())?;
        self.store(target, value, value_at)
    }

    /// Runs the statements of a built-in module, which stands at `at`.
    pub(super) fn statements(&mut self, code: &str, at: usize) -> Result<()> {
        let mut parser = Parser { scope: self, cursor: Cursor::new(code), depth: 0, nodes: 0 };
        parser.statements().map_err(|fault| fault.moved(|_| at))
    }

    fn parse<T>(&mut self, text: &Text, rule: fn(&mut Parser) -> Result<T>) -> Result<T> {
        let cursor = Cursor::new(&text.value);
        let mut parser = Parser { scope: self, cursor, depth: 0, nodes: 0 };
        let parsed = rule(&mut parser).and_then(|value| parser.cursor.expect_end().map(|()| value));
        parsed.map_err(|fault| fault.moved(|at| text.place(at)))
    }

    pub(super) fn check_work(&self, at: usize) -> Result<()> {
        if self.graph.work > limits::WORK {
            return Err(Fault::limit(at, limits::WORK, "operations in one effect"));
        }
        Ok(())
    }

    fn store(&mut self, Target { variable, parts }: Target, value: Term, at: usize) -> Result<()> {
        let variable = &mut self.variables[variable];
        let ty = match parts.len() {
            width if width == variable.value.ty.width() => variable.value.ty,
            width => Term::real(&value.ids[..width]).ty,
        };
        for (part, id) in parts.into_iter().zip(value.convert(self.graph, ty, at)?.ids) {
            variable.value.ids[part] = id;
        }
        variable.assigned = true;
        Ok(())
    }
}

struct Target {
    variable: usize,
    parts: Vec<usize>,
}

struct Parser<'p, 'a> {
    scope: &'p mut Scope<'a>,
    cursor: Cursor<'p>,
    depth: usize,
    nodes: usize,
}

impl<'p> Parser<'p, '_> {
    fn statements(&mut self) -> Result<()> {
        while !self.cursor.is_at_end()? {
            if self.cursor.eat("let ")? {
                let (name, _) = self.name()?;
                self.cursor.expect("=")?;
                let value = self.binary(0)?;
                self.scope.locals.push((name.into(), value));
            } else {
                let target = self.target()?;
                let adds = self.cursor.eat("+")?;
                self.cursor.expect("=")?;
                let mut value = self.binary(0)?;
                if adds {
                    let old = self.scope.variables[target.variable].value;
                    value = operate(self.scope.graph, "+", old, value, 0)?;
                }
                self.scope.store(target, value, 0)?;
            }
            self.cursor.expect(";")?;
        }
        Ok(())
    }

    fn target(&mut self) -> Result<Target> {
        let (name, at) = self.name()?;
        let variables = &self.scope.variables;
        let variable = variables.iter().position(|variable| variable.name == name);
        let variable = variable.ok_or_else(|| self.scope.unknown_attribute(name, at))?;
        if !variables[variable].writable {
            return Err(Fault::invalid(at, format!("`{name}` can only be read")));
        }
        let value = variables[variable].value;
        let mut parts = (0..value.ty.width()).collect();
        if self.cursor.eat(".")? {
            let (letters, at) = self.name()?;
            parts = value.picked(letters, at)?;
        }
        Ok(Target { variable, parts })
    }

    fn name(&mut self) -> Result<(&'p str, usize)> {
        let at = self.cursor.place()?;
        match self.cursor.word()? {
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
            return Err(Fault::limit(at, limits::EXPRESSION_NODES, "nodes in an expression"));
        }
        self.scope.check_work(at)
    }

    fn nested<T>(&mut self, at: usize, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == limits::NESTING {
            return Err(Fault::limit(at, limits::NESTING, "levels of nesting"));
        }
        self.depth += 1;
        let parsed = rule(self);
        self.depth -= 1;
        parsed
    }

    /// An expression whose operators bind at least as tightly as those of `level`.
    fn binary(&mut self, level: usize) -> Result<Term> {
        let mut left = self.unary()?;
        'chain: loop {
            let at = self.cursor.place()?;
            for (level, tokens) in LEVELS.iter().enumerate().skip(level) {
                for token in *tokens {
                    if self.cursor.eat(token)? {
                        self.count_node(at)?;
                        let right = self.binary(level + 1)?;
                        left = operate(self.scope.graph, token, left, right, at)?;
                        continue 'chain;
                    }
                }
            }
            return Ok(left);
        }
    }

    fn unary(&mut self) -> Result<Term> {
        let at = self.cursor.place()?;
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
            let parts: Vec<_> = term.picked(letters, at)?.iter().map(|&n| term.ids[n]).collect();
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
        let name = self.cursor.word()?;
        if name.is_empty() {
            return Err(self.cursor.expected("a value"));
        }
        if self.cursor.eat("(")? {
            if name == "sample" {
                return self.nested(at, Self::sample);
            }
            let arguments = self.nested(at, Self::arguments)?;
            return self.scope.call(name, &arguments, at);
        }
        if let Some(table) = self.table(name, at)? {
            return self.cell(table);
        }
        if NAMESPACES.contains(&name) {
            let (member, at) = self.member()?;
            return self.scope.member(name, member, at);
        }
        self.scope.plain(name, at)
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

    /// The table whose name starts with `word`, if any does.
    fn table(&mut self, word: &str, at: usize) -> Result<Option<usize>> {
        if matches!(word, "emitters" | "last") {
            let (name, _) = self.member()?;
            return self.scope.table(&format!("{word}.{name}"), at).map(Some);
        }
        let mut tables = self.scope.effect.tables.iter();
        Ok(tables.position(|table| table.name == word).filter(|_| self.scope.frame.is_none()))
    }

    /// `.count` or `.column[row]`.
    fn cell(&mut self, table: usize) -> Result<Term> {
        let (column, at) = self.member()?;
        if column == "count" {
            return self.scope.rows(table, at);
        }
        self.cursor.expect("[")?;
        let row_at = self.cursor.place()?;
        let row = self.nested(at, |parser| parser.binary(0))?;
        self.cursor.expect("]")?;
        let row = row.convert(self.scope.graph, Type::Int, row_at)?;
        self.scope.cell(table, column, row.id(), at)
    }

    /// `table.column, share)`: the column as a curve, with its rows spread evenly from 0 to 1.
    fn sample(&mut self) -> Result<Term> {
        let (word, at) = self.name()?;
        let table = self.table(word, at)?.map_or_else(|| self.scope.table(word, at), Ok)?;
        let (column, at) = self.member()?;
        self.cursor.expect(",")?;
        let share = self.binary(0)?.convert(self.scope.graph, Type::Float, at)?.id();
        self.cursor.expect(")")?;

        let rows = self.scope.rows(table, at)?.id();
        let graph = &mut *self.scope.graph;
        let rows = graph.float_of(rows);
        let (last, share) = (graph.sub(rows, 1.0), graph.saturate(share));
        let place = graph.mul(share, last);
        let low = graph.floor(place);
        let (high, weight) = (graph.add(low, 1.0), graph.sub(place, low));
        let rows = [low, graph.min(high, last)].map(|row| graph.int_of(row));
        let [low, high] = rows.map(|row| self.scope.cell(table, column, row, at));
        self.scope.call("mix", &[low?, high?, Term::float(weight)], at)
    }
}

fn operate(graph: &mut Graph, token: &str, a: Term, b: Term, at: usize) -> Result<Term> {
    let arithmetic: fn(&mut Graph, _, _) -> _ = match token {
        "+" => |graph, a, b| graph.add(a, b),
        "-" => |graph, a, b| graph.sub(a, b),
        "*" => |graph, a, b| graph.mul(a, b),
        "/" => |graph, a, b| graph.div(a, b),
        "%" => Graph::modulo,
        _ => return decide(graph, token, a, b, at),
    };
    let mut term = Term::combine(graph, [a, b], at, |graph, [a, b]| arithmetic(graph, a, b))?;
    // A position that is moved by a vector is still a position.
    let positions = [a, b].map(|term| term.ty == Type::Position);
    if matches!((token, positions), ("+" | "-", [true, false]) | ("+", [false, true])) {
        term.ty = Type::Position;
    }
    Ok(term)
}

fn decide(graph: &mut Graph, token: &str, a: Term, b: Term, at: usize) -> Result<Term> {
    let ty = match token {
        "&&" | "||" => Type::Bool,
        "==" | "!=" if a.ty == b.ty && !a.ty.is_real() => a.ty,
        _ => Type::Float,
    };
    let (a, b) = (a.convert(graph, ty, at)?.id(), b.convert(graph, ty, at)?.id());
    let answer = match token {
        "&&" => graph.and(a, b),
        "||" => graph.or(a, b),
        "<" => graph.less(a, b),
        ">" => graph.less(b, a),
        "<=" => graph.less_equal(a, b),
        ">=" => graph.less_equal(b, a),
        _ if ty == Type::Float => graph.equal(a, b),
        _ => graph.int_equal(a, b),
    };
    Ok(Term::bool(if token == "!=" { graph.not(answer) } else { answer }))
}
