//! Effects, and what all their instances share: channels, collisions, viewers and events.

use std::ffi::{c_char, c_void};

use framewright::effect::{Effect, ParticleEventKind};
use framewright::glam::{DVec3, Vec2, Vec3, Vec4};
use framewright::particles::{Column, Hit};

use crate::arguments::{Choice, Growing, array, growing, non_null, text};
use crate::callback::User;
use crate::ids::{FwEffectId, FwInstanceId};
use crate::math::{FwPosition, FwVec3};
use crate::status::{FwStatus, Out, Result, returning};
use crate::world::{FwWorld, Parts, add, change};

/// The type of a parameter or a column, and so of the values that a `const void *` points at.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum FwType {
    /// float
    Float,
    /// FwVec2
    Vec2,
    /// FwVec3, which also serves as a position
    Vec3,
    /// FwVec4
    Vec4,
    /// bool
    Bool,
    /// uint32_t
    Int,
    /// FwPosition
    Position,
}

impl FwType {
    /// The type that the host gives for some values. For `Bool` it checks that each byte is 0 or 1,
    /// since C does not ensure that behind a `void *`, and any other is undefined behaviour in Rust.
    ///
    /// # Safety
    ///
    /// `first` is null, or points at `count` values of that type.
    pub(crate) unsafe fn of(
        stated: Choice<Self>,
        first: *const c_void,
        count: usize,
    ) -> Result<Self> {
        use FwType::{Bool, Float, Int, Position, Vec2, Vec3, Vec4};
        let stated = stated.decode(&[Float, Vec2, Vec3, Vec4, Bool, Int, Position])?;
        let flags = if matches!(stated, Bool) { count } else { 0 };
        // SAFETY: the caller vouches for `count` values, each of one byte if they are bools.
        match unsafe { array(first.cast::<u8>(), flags, "values") }?.iter().find(|&&it| it > 1) {
            Some(byte) => Err(FwStatus::Invalid.because(format_args!("{byte} is not a bool"))),
            None => Ok(stated),
        }
    }
}

/// Evaluates `$body` with `$values` as a slice of the [`FwType`] `$type`. It is unsafe, as [`array`] is.
macro_rules! with_values {
    ($type:expr, $first:expr, $count:expr, |$values:ident| $body:expr) => {
        with_values!(@ $type, $first, $count, $values, $body; Float: f32, Vec2: $crate::math::FwVec2,
            Vec3: $crate::math::FwVec3, Vec4: $crate::math::FwVec4, Bool: bool, Int: u32,
            Position: $crate::math::FwPosition)
    };
    (@ $type:expr, $first:expr, $count:expr, $values:ident, $body:expr; $($name:ident: $item:ty),*) => {
        match $crate::effects::FwType::of($type, $first, $count)? {$(
            $crate::effects::FwType::$name => {
                let $values = $crate::arguments::array($first.cast::<$item>(), $count, "values")?;
                $body
            }
        )*}
    };
}
pub(crate) use with_values;

/// Compiles an effect file. The message of a fault starts with its file, line and column.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effect_load(
    world: Option<&FwWorld>,
    path: *const c_char,
    effect: Out<FwEffectId>,
) -> FwStatus {
    // SAFETY: the host promises that `path` is null or a string that ends in a zero.
    add(world, effect, |it| Ok(it.effects.load(unsafe { text(path, "path") }?)?))
}

/// # Safety
///
/// `contents` is null, or has `bytes` bytes.
unsafe fn compile(contents: *const c_void, bytes: usize) -> Result<Effect> {
    // SAFETY: the caller vouches for `bytes` bytes.
    Ok(Effect::from_bytes(unsafe { array(contents.cast(), bytes, "contents") }?)?)
}

/// Compiles the contents of an effect file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effect_add(
    world: Option<&FwWorld>,
    contents: *const c_void,
    bytes: usize,
    effect: Out<FwEffectId>,
) -> FwStatus {
    // SAFETY: the host promises that `contents` is null or has `bytes` bytes.
    add(world, effect, |it| Ok(it.effects.add(&unsafe { compile(contents, bytes) }?)?))
}

/// Replaces an effect under its live instances. Broken contents leave the old one running.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effect_reload(
    world: Option<&FwWorld>,
    effect: FwEffectId,
    contents: *const c_void,
    bytes: usize,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises that `contents` is null or has `bytes` bytes.
        Ok(it.effects.reload(effect.into(), &unsafe { compile(contents, bytes) }?)?)
    })
}

/// Removes an effect and releases its instances.
#[unsafe(no_mangle)]
pub extern "C" fn fw_effect_remove(world: Option<&FwWorld>, effect: FwEffectId) -> FwStatus {
    change(world, |it| Ok(it.effects.remove(effect.into())?))
}

/// Whether all of an effect runs through the kernels that were built into the library.
#[unsafe(no_mangle)]
pub extern "C" fn fw_effect_uses_kernels(
    world: Option<&FwWorld>,
    effect: FwEffectId,
    uses_kernels: Out<bool>,
) -> FwStatus {
    returning(uses_kernels, || {
        FwWorld::parts(world, |it| Ok(it.effects.uses_kernels(effect.into())?))
    })
}

/// One column of the rows that go into a data channel.
#[repr(C)]
pub struct FwColumn {
    pub name: *const c_char,
    pub value_type: Choice<FwType>,
    /// One for each row.
    pub values: *const c_void,
}

impl FwColumn {
    /// The runtime's `Vec4` is aligned more strictly than the host's, so those are copied to `spare`.
    ///
    /// # Safety
    ///
    /// Its pointers are as the header says, and last for `'a`.
    unsafe fn to_column<'a>(&self, rows: usize, spare: &'a mut Vec<Vec4>) -> Result<Column<'a>> {
        use FwType::{Bool, Float, Int, Position};
        // SAFETY: the caller vouches for `name` and for `rows` values. Each type that is cast to
        // has the layout of the header's.
        unsafe {
            let (name, first) = (text(self.name, "name")?, self.values);
            Ok(match FwType::of(self.value_type, first, rows)? {
                Float => Column::new::<f32>(name, array(first.cast(), rows, name)?),
                FwType::Vec2 => Column::new::<Vec2>(name, array(first.cast(), rows, name)?),
                FwType::Vec3 => Column::new::<Vec3>(name, array(first.cast(), rows, name)?),
                Bool => Column::new::<bool>(name, array(first.cast(), rows, name)?),
                Int => Column::new::<u32>(name, array(first.cast(), rows, name)?),
                Position => Column::new::<DVec3>(name, array(first.cast(), rows, name)?),
                FwType::Vec4 => {
                    spare.extend(
                        array(first.cast(), rows, name)?.iter().copied().map(Vec4::from_array),
                    );
                    Column::new(name, spare)
                }
            })
        }
    }
}

/// Appends rows to a data channel, for this frame. A column that is left out reads as zeros in them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effects_write_channel(
    world: Option<&FwWorld>,
    channel: *const c_char,
    columns: *const FwColumn,
    column_count: usize,
    rows: usize,
) -> FwStatus {
    // SAFETY: the host promises that the names are strings, that there are `column_count` columns,
    // and that each has `rows` values of its type.
    change(world, |it| unsafe {
        let columns = array(columns, column_count, "columns")?;
        let mut spares = vec![Vec::new(); columns.len()];
        let columns =
            columns.iter().zip(&mut spares).map(|(column, spare)| column.to_column(rows, spare));
        Ok(it
            .effects
            .write_channel(text(channel, "channel")?, &columns.collect::<Result<Vec<_>>>()?)?)
    })
}

/// Says where budgets measure distances from.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effects_set_viewers(
    world: Option<&FwWorld>,
    viewers: *const FwPosition,
    count: usize,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises `count` viewers, and both types are three `f64` in the layout
        // of C.
        Ok(it.effects.set_viewers(unsafe { array(viewers.cast::<DVec3>(), count, "viewers") }?)?)
    })
}

/// Where a segment first meets your world.
#[derive(Default)]
#[repr(C)]
pub struct FwHit {
    /// How far along the segment, from 0 to 1.
    pub fraction: f32,
    pub normal: FwVec3,
}

/// Sets what the CollideHost module asks. Any thread may call it. If the segment hits, it fills `hit` and gives true.
/// With null, nothing is hit. A group that is being simulated goes on with the old query until that group ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effects_set_collision_query(
    world: Option<&FwWorld>,
    query: Option<
        unsafe extern "C" fn(
            from: FwPosition,
            to: FwPosition,
            hit: *mut FwHit,
            user: *mut c_void,
        ) -> bool,
    >,
    user: *mut c_void,
) -> FwStatus {
    change(world, |it| {
        let user = User::borrowed(user);
        it.effects.set_collision_query(move |from, to| {
            let (query, mut hit) = (query?, FwHit::default());
            // SAFETY: the host gave `query` with this pointer, and allows it to be called on any
            // thread.
            let hits = unsafe { query(from.into(), to.into(), &mut hit, user.get()) };
            hits.then(|| Hit::new(hit.fraction, hit.normal.into()))
        });
        Ok(())
    })
}

/// What can happen to a particle.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub enum FwParticleEventKind {
    #[default]
    Birth,
    Collision,
    Death,
}

/// Something that happened to a particle of an emitter that reports it.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwParticleEvent {
    pub size: u32,
    pub instance: FwInstanceId,
    /// The emitter's place in its effect.
    pub emitter: u32,
    pub kind: FwParticleEventKind,
    /// The particle's id.
    pub particle: u32,
    /// For a collision, the velocity after the bounce.
    pub velocity: FwVec3,
    /// For a collision, the point of contact.
    pub position: FwPosition,
    /// The unit normal of the surface that it collided with, or zero for any other event.
    pub normal: FwVec3,
    /// Always zero.
    pub reserved: u32,
}
growing!(FwParticleEvent, fw_init_particle_event);

/// Copies up to `capacity` of the events since the last frame began, in a fixed order, and says how many there are.
/// Only the first of `events` needs its size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effects_events(
    world: Option<&FwWorld>,
    events: *mut FwParticleEvent,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    let copy = |it: &mut Parts<'_>| {
        let items = it.effects.events().iter().map(|event| FwParticleEvent {
            size: 0,
            instance: event.instance.into(),
            emitter: event.emitter as u32,
            kind: match event.kind {
                ParticleEventKind::Birth => FwParticleEventKind::Birth,
                ParticleEventKind::Collision => FwParticleEventKind::Collision,
                _ => FwParticleEventKind::Death,
            },
            position: event.position.into(),
            velocity: event.velocity.into(),
            normal: event.normal.into(),
            reserved: 0,
            particle: event.particle,
        });
        // SAFETY: the host promises room for `capacity` events, each of the size that the first
        // states.
        unsafe { FwParticleEvent::fill_array(events, capacity, items) }?;
        Ok(it.effects.events().len())
    };
    returning(count, || FwWorld::parts(world, copy))
}

/// The same for the instances that have finished.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effects_finished(
    world: Option<&FwWorld>,
    instances: *mut FwInstanceId,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    let copy = |it: &mut Parts<'_>| {
        non_null((capacity == 0 || !instances.is_null()).then_some(()), "instances")?;
        for (n, &id) in it.effects.finished().iter().take(capacity).enumerate() {
            // SAFETY: the host promises room for `capacity` ids, and `n` is less than that.
            unsafe { instances.add(n).write(id.into()) };
        }
        Ok(it.effects.finished().len())
    };
    returning(count, || FwWorld::parts(world, copy))
}
