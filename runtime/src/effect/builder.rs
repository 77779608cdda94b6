//! Builds effects in code. The builder writes the text of an effect file, so the two cannot differ.

use super::{Effect, LoadError, Type, Value};

/// Anything that can stand as the value of a field: a module's input, or a setting.
///
/// Numbers, bools and glam vectors convert into constants, and strings into expressions or names.
#[derive(Clone, Debug, PartialEq)]
pub struct Input(String);

impl Input {
    /// A random value that is drawn part by part, and kept for life.
    pub fn range(from: impl Into<Input>, to: impl Into<Input>) -> Self {
        Self(format!("Range({}, {})", from.into().0, to.into().0))
    }

    /// A curve or gradient through `(time, value)` keys.
    pub fn curve<T: Into<Input>>(keys: impl IntoIterator<Item = (f32, T)>) -> Self {
        let key = |(time, value): (f32, T)| Self::tuple([time.into(), value.into()]);
        Self(format!("Curve({})", Self::list(keys.into_iter().map(key)).0))
    }

    /// A bare word, such as `Additive` or `Forever`.
    pub fn word(word: &str) -> Self {
        Self(word.into())
    }

    /// `(a, b, ..)`: a vector whose parts are inputs themselves.
    pub fn tuple(parts: impl IntoIterator<Item = Input>) -> Self {
        Self(format!("({})", join(parts.into_iter().map(|part| part.0))))
    }

    /// `[a, b, ..]`.
    pub fn list<T: Into<Input>>(items: impl IntoIterator<Item = T>) -> Self {
        Self(format!("[{}]", join(items.into_iter().map(|item| item.into().0))))
    }
}

fn join(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}

impl From<&str> for Input {
    fn from(text: &str) -> Self {
        Self(format!("{text:?}"))
    }
}

impl From<Module> for Input {
    fn from(module: Module) -> Self {
        Self(module.write(None))
    }
}

macro_rules! constants {
    (scalars: $($scalar:ty),*; vectors: $($vector:ty),*) => {
        $(impl From<$scalar> for Input {
            fn from(value: $scalar) -> Self {
                Self(value.to_string())
            }
        })*
        $(impl From<$vector> for Input {
            fn from(vector: $vector) -> Self {
                Self::tuple(vector.to_array().map(Self::from))
            }
        })*
    };
}
constants!(scalars: f32, f64, i32, u32, bool; vectors: glam::Vec2, glam::Vec3, glam::Vec4);

fn declaration(value: Value) -> Input {
    match value {
        Value::Float(value) => value.into(),
        Value::Vec2(value) => value.into(),
        Value::Vec3(value) => value.into(),
        Value::Vec4(value) => value.into(),
        Value::Bool(value) => value.into(),
        Value::Int(value) => Input(format!("Int({value})")),
        Value::Position(p) => Input(format!("Position({}, {}, {})", p.x, p.y, p.z)),
    }
}

/// A module, a renderer, or anything else that a file writes as `Name(field: value, ..)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    name: String,
    fields: Vec<(String, Field)>,
}

#[derive(Clone, Debug, PartialEq)]
enum Field {
    One(Input),
    List(Vec<Module>),
    Map(Vec<String>),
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
        self.fields.push((field.into(), Field::One(value.into())));
        self
    }

    fn pushing(mut self, field: &str, more: Field) -> Self {
        match (self.fields.iter_mut().find(|(name, _)| name == field), more) {
            (Some((_, Field::List(list))), Field::List(more)) => list.extend(more),
            (Some((_, Field::Map(map))), Field::Map(more)) => map.extend(more),
            (_, more) => self.fields.push((field.into(), more)),
        }
        self
    }

    fn listing(self, field: &str, module: Module) -> Self {
        self.pushing(field, Field::List(vec![module]))
    }

    fn declaring(self, field: &str, name: &str, value: Input) -> Self {
        self.pushing(field, Field::Map(vec![format!("{name:?}: {}", value.0)]))
    }

    /// The text: on one line, or with a line for each field at this depth.
    fn write(&self, depth: Option<usize>) -> String {
        let enclose = |items: Vec<String>, depth: Option<usize>| match depth {
            Some(depth) => {
                let indent = "    ".repeat(depth);
                let lines: String =
                    items.iter().map(|item| format!("\n{indent}    {item},")).collect();
                format!("{lines}\n{indent}")
            }
            None => items.join(", "),
        };
        let depth = depth.filter(|_| self.fields.iter().any(|f| matches!(f.1, Field::List(_))));
        let field = |(name, value): &(String, Field)| match value {
            Field::One(input) => format!("{name}: {}", input.0),
            Field::Map(entries) => format!("{name}: {{{}}}", entries.join(", ")),
            Field::List(modules) => {
                let items = modules.iter().map(|module| module.write(depth.map(|n| n + 2)));
                format!("{name}: [{}]", enclose(items.collect(), depth.map(|n| n + 1)))
            }
        };
        format!("{}({})", self.name, enclose(self.fields.iter().map(field).collect(), depth))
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
        Self(self.0.declaring("attributes", name, declaration(value.into())))
    }

    /// Adds a module to the `spawn` stack.
    pub fn spawn(self, module: Module) -> Self {
        Self(self.0.listing("spawn", module))
    }

    /// Adds a module to the `update` stack.
    pub fn update(self, module: Module) -> Self {
        Self(self.0.listing("update", module))
    }

    /// Adds a renderer.
    pub fn renderer(self, renderer: Module) -> Self {
        Self(self.0.listing("renderers", renderer))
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
        Self(self.0.declaring("parameters", name, declaration(default.into())))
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
        Self(self.0.declaring("arrays", name, Input::word("Fx")))
    }

    /// Declares the channel that holds an instance's burst [FX](crate::fx).
    pub fn fx_channel(self, name: &str) -> Self {
        Self(self.0.declaring("channels", name, Input::word("Bursts")))
    }

    fn table(self, field: &str, name: &str, columns: &[(&str, Type)]) -> Self {
        let columns = join(columns.iter().map(|(name, ty)| format!("{name:?}: {ty}")));
        Self(self.0.declaring(field, name, Input(format!("{{{columns}}}"))))
    }

    /// Sets the system stage, made with [`Stacks::system`].
    pub fn system(self, system: Stacks) -> Self {
        self.with("system", system.0)
    }

    /// Adds an emitter, made with [`Stacks::emitter`].
    pub fn emitter(self, emitter: Stacks) -> Self {
        Self(self.0.listing("emitters", emitter.0))
    }

    /// The effect as the text of a file.
    pub fn to_ron(&self) -> String {
        self.0.write(Some(0)) + "\n"
    }

    /// Compiles the effect. An error's line and column are those of [`to_ron`](Self::to_ron).
    pub fn build(&self) -> Result<Effect, LoadError> {
        Effect::from_ron(&self.to_ron())
    }
}
