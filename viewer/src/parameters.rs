//! Values that the user gives to effects' parameters.

use anyhow::{Context, Result, ensure};
use framewright::effect::{Effect, Type, Value, nearest_name};
use framewright::glam::{DVec4, Vec4Swizzles};

/// One `--set NAME=VALUE`. The value is read once the parameter's type is known.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    name: String,
    value: String,
}

impl Setting {
    pub(crate) fn parse(text: &str) -> Result<Self, &'static str> {
        let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE, such as power=2")?;
        let name = name.trim().strip_prefix("user.").unwrap_or(name.trim());
        Ok(Self { name: name.into(), value: value.trim().into() })
    }

    /// The name and the value, if the effect has this parameter.
    pub(crate) fn for_effect(&self, effect: &Effect) -> Result<Option<(String, Value)>> {
        let Self { name, value } = self;
        let default = effect.parameters().find(|it| it.0 == name);
        let Some(ty) = default.map(|it| it.1.ty()) else { return Ok(None) };
        let read = read(value, ty).with_context(|| {
            format!("--set {name}={value}: expected a value of type {ty}, such as {}", example(ty))
        })?;
        Ok(Some((name.clone(), read)))
    }

    /// Fails unless one of the effects has this parameter.
    pub(crate) fn check_is_used<'a>(
        &self,
        effects: impl Iterator<Item = &'a Effect>,
    ) -> Result<()> {
        let known: Vec<_> = effects.flat_map(Effect::parameters).map(|it| it.0).collect();
        let hint = match nearest_name(&self.name, known.iter().copied()) {
            Some(nearest) => format!("; did you mean `{nearest}`?"),
            None if known.is_empty() => String::new(),
            None => format!("; expected `{}`", known.join("`, `")),
        };
        ensure!(known.contains(&&*self.name), "no effect has a parameter `{}`{hint}", self.name);
        Ok(())
    }
}

/// As in an effect file, one number fills a vector, and a colour without an alpha is opaque.
fn read(text: &str, ty: Type) -> Option<Value> {
    match ty {
        Type::Bool => return text.parse().ok().map(Value::Bool),
        Type::Int => return text.parse().ok().map(Value::Int),
        _ => {}
    }
    let list = text.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or(text);
    let all = match (ty, &numbers(list)?[..]) {
        (_, &[x]) => DVec4::splat(x),
        (Type::Vec2, &[x, y]) => DVec4::new(x, y, 0.0, 0.0),
        (Type::Vec3 | Type::Position | Type::Vec4, &[x, y, z]) => DVec4::new(x, y, z, 1.0),
        (Type::Vec4, &[x, y, z, w]) => DVec4::new(x, y, z, w),
        _ => return None,
    };
    match ty {
        Type::Float => Some(Value::Float(all.x as f32)),
        Type::Vec2 => Some(Value::Vec2(all.xy().as_vec2())),
        Type::Vec3 => Some(Value::Vec3(all.xyz().as_vec3())),
        Type::Vec4 => Some(Value::Vec4(all.as_vec4())),
        Type::Position => Some(Value::Position(all.xyz())),
        _ => None,
    }
}

/// Numbers with commas between them. Each must be finite as an `f32`.
pub(crate) fn numbers(text: &str) -> Option<Vec<f64>> {
    let number = |it: &str| it.trim().parse().ok().filter(|&it: &f64| (it as f32).is_finite());
    text.split(',').map(number).collect()
}

fn example(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "true",
        Type::Int => "3",
        Type::Vec2 => "1,0.5",
        Type::Vec3 | Type::Position => "0,1.5,0",
        Type::Vec4 => "1,0.5,0,1",
        _ => "1.5",
    }
}
