//! Moves of the position alone, moves on many threads, and interpolation.

use std::ffi::c_void;

use framewright::glam::DVec3;
use framewright::math::Transform;
use framewright::scene::{PrimitiveId, TransformChunk};
use parking_lot::RwLock;

use super::primitives::STALE_PRIMITIVE;
use crate::arguments::{array, non_null};
use crate::callback::User;
use crate::handle::{Handle, handle};
use crate::ids::FwPrimitiveId;
use crate::math::{FwPosition, FwTransform};
use crate::status::{FwStatus, Out, Result, call, returning};
use crate::thread_state::as_worker;
use crate::world::{FwWorld, change};

const _: () = assert!(size_of::<FwPosition>() == size_of::<DVec3>());

/// The host's ids and values, as the runtime's.
///
/// # Safety
///
/// There are `count` of each. `T` has the layout of the host's type, and any bits are valid in it.
unsafe fn lists<'a, T>(
    ids: *const FwPrimitiveId,
    values: *const T,
    count: usize,
) -> Result<(&'a [PrimitiveId], &'a [T])> {
    // SAFETY: the caller vouches for both arrays, and an id has the runtime's layout.
    unsafe { Ok((array(ids.cast(), count, "primitives")?, array(values, count, "values")?)) }
}

/// Moves a primitive, and leaves its rotation and scale alone. The renderer then uploads less.
#[unsafe(no_mangle)]
pub extern "C" fn fw_primitive_set_position(
    world: Option<&FwWorld>,
    primitive: FwPrimitiveId,
    position: FwPosition,
) -> FwStatus {
    change(world, |it| Ok(it.scene.set_position(primitive.into(), position.into())?))
}

/// Like fw_primitive_set_transforms, for positions alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_primitive_set_positions(
    world: Option<&FwWorld>,
    primitives: *const FwPrimitiveId,
    positions: *const FwPosition,
    count: usize,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises `count` of each, and a position is three doubles.
        let (ids, positions) = unsafe { lists(primitives, positions.cast::<DVec3>(), count) }?;
        Ok(it.scene.set_positions(it.scheduler, ids, positions)?)
    })
}

/// Sets the custom float with this index in many primitives: all of them, or none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_primitive_set_custom(
    world: Option<&FwWorld>,
    index: u32,
    primitives: *const FwPrimitiveId,
    values: *const f32,
    count: usize,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises `count` of each.
        let (ids, values) = unsafe { lists(primitives, values, count) }?;
        Ok(it.scene.set_custom(index as usize, ids, values)?)
    })
}

/// The primitives with some consecutive indices, which one callback may move. It lasts for that callback.
pub struct FwChunk(RwLock<&'static mut TransformChunk<'static>>);
handle!(FwChunk, &'static mut TransformChunk<'static>, "chunk");

/// Calls `update` for each chunk of the primitives, on the scheduler's threads, with the indices from `first` up to `end`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_primitive_for_each_chunk(
    world: Option<&FwWorld>,
    update: Option<
        unsafe extern "C" fn(chunk: *mut FwChunk, first: u32, end: u32, user: *mut c_void),
    >,
    user: *mut c_void,
) -> FwStatus {
    change(world, |it| {
        let (update, user) = (non_null(update, "update")?, User::borrowed(user));
        it.scene.for_each_chunk(it.scheduler, |chunk| {
            let indices = chunk.indices();
            // SAFETY: the lifetimes are erased only while the callback runs, and the host promises to
            // use the chunk no longer. It gave the callback with this pointer.
            as_worker(|| unsafe {
                let mut chunk = FwChunk(RwLock::new(&mut *std::ptr::from_mut(chunk).cast()));
                update(&mut chunk, indices.start, indices.end, user.get());
            });
        });
        Ok(())
    })
}

/// The transform of one of a chunk's primitives.
#[unsafe(no_mangle)]
pub extern "C" fn fw_chunk_get_transform(
    chunk: Option<&FwChunk>,
    primitive: FwPrimitiveId,
    transform: Out<FwTransform>,
) -> FwStatus {
    returning(transform, || {
        Ok(FwChunk::shared(chunk)?.transform(primitive.into()).ok_or(STALE_PRIMITIVE)?.into())
    })
}

/// Moves some of a chunk's primitives: all of them, or none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_chunk_set_transforms(
    chunk: Option<&FwChunk>,
    primitives: *const FwPrimitiveId,
    transforms: *const FwTransform,
    count: usize,
) -> FwStatus {
    call(|| {
        // SAFETY: the host promises `count` of each, and a transform has the runtime's layout.
        let (ids, transforms) =
            unsafe { lists(primitives, transforms.cast::<Transform>(), count) }?;
        Ok(FwChunk::exclusive(chunk)?.set_transforms(ids, transforms)?)
    })
}

/// The same for positions alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_chunk_set_positions(
    chunk: Option<&FwChunk>,
    primitives: *const FwPrimitiveId,
    positions: *const FwPosition,
    count: usize,
) -> FwStatus {
    call(|| {
        // SAFETY: the host promises `count` of each, and a position is three doubles.
        let (ids, positions) = unsafe { lists(primitives, positions.cast::<DVec3>(), count) }?;
        Ok(FwChunk::exclusive(chunk)?.set_positions(ids, positions)?)
    })
}

/// Sets whether the moves that fixed steps make are shown gradually, each over the length of a step.
#[unsafe(no_mangle)]
pub extern "C" fn fw_world_set_move_interpolation(
    world: Option<&FwWorld>,
    interpolates: bool,
) -> FwStatus {
    call(|| {
        FwWorld::whole(world, |world, _| {
            world.set_move_interpolation(interpolates);
            Ok(())
        })
    })
}

/// For your own fixed steps: has the moves from now on shown gradually, while the display time goes from `start` to
/// `end`. If the two are equal, moves are shown at once again.
#[unsafe(no_mangle)]
pub extern "C" fn fw_world_interpolate_moves(
    world: Option<&FwWorld>,
    start: f64,
    end: f64,
) -> FwStatus {
    change(world, |it| Ok(it.scene.interpolate_moves((start != end).then_some(start..end))?))
}

/// Sets the time that the next packet shows. It runs on from step to step, and cannot go back while a move is under way.
#[unsafe(no_mangle)]
pub extern "C" fn fw_world_set_display_time(world: Option<&FwWorld>, time: f64) -> FwStatus {
    change(world, |it| Ok(it.scene.set_display_time(time)?))
}

/// Where a primitive is shown at the display time, such as for a camera that follows it.
#[unsafe(no_mangle)]
pub extern "C" fn fw_primitive_get_shown_transform(
    world: Option<&FwWorld>,
    primitive: FwPrimitiveId,
    transform: Out<FwTransform>,
) -> FwStatus {
    returning(transform, || {
        FwWorld::parts(world, |it| {
            Ok(it.scene.shown_transform(primitive.into()).ok_or(STALE_PRIMITIVE)?.into())
        })
    })
}
