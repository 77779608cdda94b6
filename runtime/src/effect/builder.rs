//! Builds effects in code, as the same syntax tree that the parser makes from a file.
//!
//! A string from the user becomes one node, or the name of one, and is never read as RON. So it
//! cannot change the structure of the effect. What no file can hold, such as NaN or a name with a
//! bracket in it, becomes an error node, which [`EffectBuilder::build`] reports.

use super::document::{self, AstKind, AstNode, Diagnostic, Item, Text, encoding, limits};
use super::{Effect, LoadError, Type, Value};

/// Anything that can stand as the value of a field: a module's input, or a setting.
///
/// Numbers, bools and glam vectors convert into constants, and strings into expressions or names.
/// [`EffectBuilder::build`] refuses a number that is not finite as an `f32`.
#[derive(Clone, Debug, PartialEq)]
pub struct Input(AstNode);

impl Input {
    /// A random value that is drawn part by part, and kept for life.
    pub fn range(from: impl Into<Input>, to: impl Into<Input>) -> Self {
        Self::positional("Range", [from.into(), to.into()])
    }

    /// A curve or gradient through `(time, value)` keys.
    pub fn curve<T: Into<Input>>(keys: impl IntoIterator<Item = (f32, T)>) -> Self {
        let key = |(time, value): (f32, T)| Self::tuple([time.into(), value.into()]);
        Self::positional("Curve", [Self::list(keys.into_iter().map(key))])
    }

    /// A bare word, such as `Additive` or `Forever`. [`EffectBuilder::build`] refuses any other
    /// text. For a value with fields, such as `Margin(2)`, use a [`Module`].
    pub fn word(word: &str) -> Self {
        match word.parse::<bool>() {
            Ok(value) => value.into(),
            Err(_) if is_identifier(word) => Self::positional(word, []),
            Err(_) => Self::not_identifier(word, "a word"),
        }
    }

    /// `(a, b, ..)`: a vector whose parts are inputs themselves.
    pub fn tuple(parts: impl IntoIterator<Item = Input>) -> Self {
        Self::positional("", parts)
    }

    /// `[a, b, ..]`.
    pub fn list<T: Into<Input>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::new(AstKind::List(items.into_iter().map(|item| item.into().into_child()).collect()))
    }

    /// The printer gives the node its offset.
    fn new(kind: AstKind) -> Self {
        Self(AstNode { at: 0, kind })
    }

    /// `name(a, b, ..)`.
    fn positional(name: &str, values: impl IntoIterator<Item = Input>) -> Self {
        Self(AstNode::new_group(0, name, values.into_iter().map(|it| it.into_item("")).collect()))
    }

    fn number(number: f64) -> Self {
        if (number as f32).is_finite() {
            return Self::new(AstKind::Number(number));
        }
        let message = format!("expected a number that is finite as an `f32`, found {number:e}");
        Self::new(AstKind::Error(Diagnostic::invalid(0, message)))
    }

    fn not_identifier(text: &str, what: &str) -> Self {
        let shown = format!("{text:.64}");
        let message = format!("{shown:?} cannot be {what}; use letters, digits and `_`");
        Self::new(AstKind::Error(Diagnostic::syntax(0, message)))
    }

    /// The node, to be put inside another. One that is too deep becomes an error here, since
    /// printing, cloning or dropping a tree of any depth could overflow the stack.
    fn into_child(self) -> AstNode {
        match limits::check_nesting(self.0.depth(), 0) {
            Ok(()) => self.0,
            Err(error) => Self::new(AstKind::Error(error)).0,
        }
    }

    fn into_item(self, label: &str) -> Item {
        Item { at: 0, label: label.into(), value: self.into_child() }
    }

    /// A pair of a map that is keyed by names.
    fn into_pair(self, name: &str) -> (AstNode, AstNode) {
        (Self::from(name).0, self.into_child())
    }
}

fn is_identifier(text: &str) -> bool {
    !text.is_empty() && document::leading_identifier(text) == text
}

impl From<&str> for Input {
    fn from(text: &str) -> Self {
        Self::new(AstKind::Text(Text::new(text)))
    }
}

impl From<bool> for Input {
    fn from(value: bool) -> Self {
        Self::new(AstKind::Bool(value))
    }
}

impl From<f32> for Input {
    fn from(value: f32) -> Self {
        // By way of its shortest decimal, so that 0.1 prints as 0.1 and not as 0.10000000149011612.
        Self::number(value.to_string().parse().unwrap_or(value.into()))
    }
}

impl From<Module> for Input {
    fn from(Module { name, fields }: Module) -> Self {
        // A group may have no name, but the parser reads `true` and `false` as bools.
        if !(name.is_empty() || is_identifier(&name)) || name.parse::<bool>().is_ok() {
            return Self::not_identifier(&name, "the name of a module");
        }
        let item = |(label, value): (String, Input)| match is_identifier(&label) {
            true => value.into_item(&label),
            false => Self::not_identifier(&label, "the name of a field").into_item(""),
        };
        Self(AstNode::new_group(0, &name, fields.into_iter().map(item).collect()))
    }
}

macro_rules! constants {
    (numbers: $($number:ty),*; vectors: $($vector:ty),*) => {
        $(impl From<$number> for Input {
            fn from(value: $number) -> Self {
                Self::number(value.into())
            }
        })*
        $(impl From<$vector> for Input {
            fn from(vector: $vector) -> Self {
                Self::tuple(vector.to_array().map(Self::from))
            }
        })*
    };
}
constants!(numbers: f64, i32, u32; vectors: glam::Vec2, glam::Vec3, glam::Vec4);

/// The constant by which a file declares a parameter or an attribute of this value.
fn declaration(value: Value) -> Input {
    match value {
        Value::Float(value) => value.into(),
        Value::Vec2(value) => value.into(),
        Value::Vec3(value) => value.into(),
        Value::Vec4(value) => value.into(),
        Value::Bool(value) => value.into(),
        Value::Int(value) => Input::positional("Int", [value.into()]),
        Value::Position(point) => Input::positional("Position", point.to_array().map(Input::from)),
    }
}

/// A module, a renderer, or anything else that a file writes as `Name(field: value, ..)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    /// The name and the fields' labels are as the user gave them. They are checked when the module
    /// becomes an [`Input`].
    name: String,
    fields: Vec<(String, Input)>,
}

impl Module {
    /// The module or renderer of this name in the reference, with no fields yet.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), fields: Vec::new() }
    }

    /// Sets a field.
    #[must_use]
    pub fn with(mut self, field: &str, value: impl Into<Input>) -> Self {
        self.fields.retain(|(other, _)| other != field);
        self.fields.push((field.into(), value.into()));
        self
    }

    /// Adds the elements of a list or a map to `field`. If the field holds another kind of value, it
    /// is repeated, which the compiler refuses.
    fn extend(mut self, field: &str, more: AstKind) -> Self {
        let existing = self.fields.iter_mut().find(|(name, _)| name == field);
        match (existing.map(|(_, value)| &mut value.0.kind), more) {
            (Some(AstKind::List(list)), AstKind::List(more)) => list.extend(more),
            (Some(AstKind::Map(map)), AstKind::Map(more)) => map.extend(more),
            (_, more) => self.fields.push((field.into(), Input::new(more))),
        }
        self
    }

    fn append(self, field: &str, module: Module) -> Self {
        self.extend(field, AstKind::List(vec![Input::from(module).into_child()]))
    }

    fn declare(self, field: &str, name: &str, value: Input) -> Self {
        self.extend(field, AstKind::Map(vec![value.into_pair(name)]))
    }
}

/// An emitter under construction, or an effect's system stage.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Stacks(Module);

impl Stacks {
    /// An emitter with no modules yet.
    pub fn emitter(name: &str) -> Self {
        Self(Module::new("Emitter").with("name", name))
    }

    /// A system stage with no modules yet.
    pub fn system() -> Self {
        Self(Module::new("System"))
    }

    /// Sets a field such as `capacity`, `space` or `report`.
    pub fn with(self, field: &str, value: impl Into<Input>) -> Self {
        Self(self.0.with(field, value))
    }

    /// Declares an attribute by its first value.
    pub fn attribute(self, name: &str, value: impl Into<Value>) -> Self {
        Self(self.0.declare("attributes", name, declaration(value.into())))
    }

    /// Adds a module to the `spawn` stack.
    pub fn spawn(self, module: Module) -> Self {
        Self(self.0.append("spawn", module))
    }

    /// Adds a module to the `update` stack.
    pub fn update(self, module: Module) -> Self {
        Self(self.0.append("update", module))
    }

    /// Adds a renderer.
    pub fn renderer(self, renderer: Module) -> Self {
        Self(self.0.append("renderers", renderer))
    }
}

/// An effect under construction, from [`Effect::builder`].
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct EffectBuilder(Module);

impl EffectBuilder {
    pub(super) fn new() -> Self {
        Self(Module::new("Effect").with("version", 1))
    }

    /// Sets a field such as `warm_up`, `bounds` or `budget`.
    pub fn with(self, field: &str, value: impl Into<Input>) -> Self {
        Self(self.0.with(field, value))
    }

    /// Declares a parameter by its default.
    pub fn parameter(self, name: &str, default: impl Into<Value>) -> Self {
        Self(self.0.declare("parameters", name, declaration(default.into())))
    }

    /// Declares an array that the host fills for each instance.
    pub fn array(self, name: &str, columns: &[(&str, Type)]) -> Self {
        self.table("arrays", name, columns)
    }

    /// Declares a data channel that the effect reads.
    pub fn channel(self, name: &str, columns: &[(&str, Type)]) -> Self {
        self.table("channels", name, columns)
    }

    /// Declares the array that holds an instance's attached [FX](crate::fx).
    pub fn fx_array(self, name: &str) -> Self {
        Self(self.0.declare("arrays", name, Input::word("Fx")))
    }

    /// Declares the channel that holds an instance's burst [FX](crate::fx).
    pub fn fx_channel(self, name: &str) -> Self {
        Self(self.0.declare("channels", name, Input::word("Bursts")))
    }

    fn table(self, field: &str, name: &str, columns: &[(&str, Type)]) -> Self {
        let columns = columns.iter().map(|(name, ty)| Input::word(ty.name()).into_pair(name));
        Self(self.0.declare(field, name, Input::new(AstKind::Map(columns.collect()))))
    }

    /// Sets the system stage, made with [`Stacks::system`].
    pub fn system(self, system: Stacks) -> Self {
        self.with("system", system.0)
    }

    /// Adds an emitter, made with [`Stacks::emitter`].
    pub fn emitter(self, emitter: Stacks) -> Self {
        Self(self.0.append("emitters", emitter.0))
    }

    /// The effect as the text of a file. A value that no file can hold is written as `<"why">`, and
    /// such a text does not load.
    pub fn to_ron(&self) -> String {
        document::print(&mut self.tree()).0
    }

    /// Compiles the effect. An error's line and column are those of [`to_ron`](Self::to_ron).
    pub fn build(&self) -> Result<Effect, LoadError> {
        let mut tree = self.tree();
        let (text, outcome) = document::print(&mut tree);
        encoding::check_size(text.len())?;
        outcome.map_err(|error| error.locate(&text))?;
        // `Effect::with_target` compiles the text, so the text must stand for the same tree.
        debug_assert_eq!(document::parse(&text).as_ref(), Ok(&tree));
        Effect::from_tree(&tree, text.into(), None)
    }

    pub(super) fn tree(&self) -> AstNode {
        Input::from(self.0.clone()).0
    }
}
