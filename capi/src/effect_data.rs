//! Compiled effects, and how they get into a world.

use std::ffi::{c_char, c_void};

use framewright::effect::{Effect, Target, Value};
use parking_lot::RwLock;

use crate::arguments::{Choice, Growing, array, growing, non_null, text};
use crate::effects::{FwType, TYPES};
use crate::handle::{Handle, handle};
use crate::ids::FwEffectId;
use crate::math::{FwPosition, FwVec4};
use crate::results::FwText;
use crate::status::{FwStatus, Out, Result, call, returning, returning_optional};
use crate::world::{FwWorld, add, change};

/// A compiled effect. Any thread can make one while frames run, and any number of worlds can share it.
pub struct FwEffectData(RwLock<Effect>);
handle!(FwEffectData, Effect, "effect data");

/// # Safety
///
/// `contents` is null, or has `bytes` bytes.
unsafe fn compile(contents: *const c_void, bytes: usize) -> Result<Effect> {
    // SAFETY: the caller vouches for `bytes` bytes.
    Ok(Effect::from_bytes(unsafe { array(contents.cast(), bytes, "contents") }?)?)
}

/// Compiles the contents of an effect file. The message of a fault starts with its line and column.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effect_data_create(
    contents: *const c_void,
    bytes: usize,
    data: Out<*mut FwEffectData>,
) -> FwStatus {
    // SAFETY: the host promises that `contents` is null or has `bytes` bytes.
    returning(data, || unsafe { compile(contents, bytes) }.map(FwEffectData::create))
}

/// Reads and compiles an effect file. The message of a fault starts with its file, line and column.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effect_data_load(
    path: *const c_char,
    data: Out<*mut FwEffectData>,
) -> FwStatus {
    // SAFETY: the host promises that `path` is null or a string that ends in a zero.
    returning(data, || Ok(FwEffectData::create(Effect::load(unsafe { text(path, "path") }?)?)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effect_data_destroy(data: *mut FwEffectData) -> FwStatus {
    // SAFETY: the host promises that `data` is null or live, and does not use it once it is destroyed.
    unsafe { FwEffectData::destroy(data) }
}

/// Where an emitter is simulated.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwTarget {
    Cpu,
    Gpu,
}

pub(crate) const TARGETS: [Target; 2] = [Target::Cpu, Target::Gpu];

/// Compiles an effect again, with its emitters moved to `target`. Those that need the host stay on the CPU.
#[unsafe(no_mangle)]
pub extern "C" fn fw_effect_data_with_target(
    data: Option<&FwEffectData>,
    target: Choice<FwTarget>,
    moved: Out<*mut FwEffectData>,
) -> FwStatus {
    returning(moved, || {
        let effect = FwEffectData::shared(data)?.clone();
        Ok(FwEffectData::create(effect.with_target(target.decode(&TARGETS)?)?))
    })
}

/// The seconds that an instance simulates before its first frame. They count toward the age that it seeks to.
#[unsafe(no_mangle)]
pub extern "C" fn fw_effect_data_warm_up(
    data: Option<&FwEffectData>,
    seconds: Out<f32>,
) -> FwStatus {
    returning(seconds, || Ok(FwEffectData::shared(data)?.warm_up()))
}

/// A value of any FwType. The fields that are not for its type are zero.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwValue {
    pub value_type: Choice<FwType>,
    /// An integer, or 1 for true.
    pub integer: u32,
    /// A float or a vector, from `x` on.
    pub floats: FwVec4,
    pub position: FwPosition,
}

impl From<Value> for FwValue {
    fn from(value: Value) -> Self {
        let mut it = Self { value_type: Choice::encode(value.ty(), &TYPES), ..Self::default() };
        match value {
            Value::Float(x) => it.floats.x = x,
            Value::Vec2(vector) => it.floats = vector.extend(0.0).extend(0.0).into(),
            Value::Vec3(vector) => it.floats = vector.extend(0.0).into(),
            Value::Vec4(vector) => it.floats = vector.into(),
            Value::Bool(flag) => it.integer = flag.into(),
            Value::Int(integer) => it.integer = integer,
            Value::Position(position) => it.position = position.into(),
            _ => unreachable!("`encode` knows no other type"),
        }
        it
    }
}

/// One of an effect's parameters.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwEffectParameter {
    pub size: u32,
    pub name: FwText,
    pub default_value: FwValue,
}
growing!(FwEffectParameter, fw_init_effect_parameter);

/// Lists an effect's parameters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effect_data_parameters(
    data: Option<&FwEffectData>,
    parameters: *mut FwEffectParameter,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    returning(count, || {
        let effect = FwEffectData::shared(data)?;
        let items = effect.parameters().map(|(name, value)| FwEffectParameter {
            size: 0,
            name: name.into(),
            default_value: value.into(),
        });
        // SAFETY: the host promises room for `capacity` structs, of the size that the first states.
        unsafe { FwEffectParameter::fill_array(parameters, capacity, items) }
    })
}

/// One of an effect's emitters.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwEffectEmitter {
    pub size: u32,
    pub target: Choice<FwTarget>,
    pub name: FwText,
}
growing!(FwEffectEmitter, fw_init_effect_emitter);

/// Lists an effect's emitters, in the order of its file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effect_data_emitters(
    data: Option<&FwEffectData>,
    emitters: *mut FwEffectEmitter,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    returning(count, || {
        let effect = FwEffectData::shared(data)?;
        let items = effect.emitters().map(|(name, target)| FwEffectEmitter {
            size: 0,
            target: Choice::encode(target, &TARGETS),
            name: name.into(),
        });
        // SAFETY: the host promises room for `capacity` structs, of the size that the first states.
        unsafe { FwEffectEmitter::fill_array(emitters, capacity, items) }
    })
}

/// Adds an effect that shares `data`, which you may then destroy.
#[unsafe(no_mangle)]
pub extern "C" fn fw_effect_add_data(
    world: Option<&FwWorld>,
    data: Option<&FwEffectData>,
    effect: Out<FwEffectId>,
) -> FwStatus {
    add(world, effect, |it| Ok(it.effects.add(&*FwEffectData::shared(data)?)?))
}

/// Replaces an effect under its live instances.
#[unsafe(no_mangle)]
pub extern "C" fn fw_effect_set_data(
    world: Option<&FwWorld>,
    effect: FwEffectId,
    data: Option<&FwEffectData>,
) -> FwStatus {
    change(world, |it| Ok(it.effects.reload(effect.into(), &*FwEffectData::shared(data)?)?))
}

/// Adds what `compile` makes. The world is not in use until that is done.
fn compile_and_add(
    world: Option<&FwWorld>,
    id: Out<FwEffectId>,
    compile: impl FnOnce() -> Result<Effect>,
) -> FwStatus {
    returning_optional(id, || {
        let effect = non_null(world, "world").and_then(|_| compile())?;
        FwWorld::parts(world, |it| Ok(it.effects.add(&effect)?.into()))
    })
}

/// Short for fw_effect_data_load and fw_effect_add_data.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effect_load(
    world: Option<&FwWorld>,
    path: *const c_char,
    effect: Out<FwEffectId>,
) -> FwStatus {
    // SAFETY: the host promises that `path` is null or a string that ends in a zero.
    compile_and_add(world, effect, || Ok(Effect::load(unsafe { text(path, "path") }?)?))
}

/// Short for fw_effect_data_create and fw_effect_add_data.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effect_add(
    world: Option<&FwWorld>,
    contents: *const c_void,
    bytes: usize,
    effect: Out<FwEffectId>,
) -> FwStatus {
    // SAFETY: the host promises that `contents` is null or has `bytes` bytes.
    compile_and_add(world, effect, || unsafe { compile(contents, bytes) })
}

/// Short for fw_effect_data_create and fw_effect_set_data. Broken contents leave the old effect running.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effect_reload(
    world: Option<&FwWorld>,
    effect: FwEffectId,
    contents: *const c_void,
    bytes: usize,
) -> FwStatus {
    call(|| {
        non_null(world, "world")?;
        // SAFETY: the host promises that `contents` is null or has `bytes` bytes.
        let compiled = unsafe { compile(contents, bytes) }?;
        FwWorld::parts(world, |it| Ok(it.effects.reload(effect.into(), &compiled)?))
    })
}
