//! The arrays of which a renderer keeps a copy, and how a packet changes them.

use std::ffi::c_void;
use std::ops::Range;

use framewright::bytemuck::{self, Pod};
use framewright::packet::{Delta, FramePacket, StreamId};
use framewright::scene::SceneError;

use super::FwPacket;
use crate::arguments::{Choice, Growing, array, growing, non_null};
use crate::handle::Handle;
use crate::ids::FwPrimitiveId;
use crate::results::{FwRange, list_values};
use crate::status::{FwStatus, Out, Result, call, returning};
use crate::world::{FwWorld, change};

/// An array of records, of which a renderer keeps a copy. Their layouts may change in any release: read them through
/// the fw_unpack_ functions, or in shaders through the includes.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum FwStream {
    /// By primitive index. Those of free slots mean nothing.
    Transforms,
    /// All of a primitive but its transform, by primitive index.
    States,
    /// The primitives that last for this frame alone. Their indices follow those of the others.
    DynamicTransforms,
    DynamicStates,
    /// The instances of all primitives.
    Instances,
    /// Which of those each primitive has, by primitive index. It ends with the last that has instances.
    InstanceRanges,
    /// The primitives that are on their way to their transforms. If you ignore it, their moves show at once.
    Interpolations,
    /// The pairs of a mesh and a material that are in use.
    Batches,
    /// For each view, its blended primitives from back to front.
    BlendOrder,
    /// More about each of those.
    BlendDetails,
    /// fw_stream_add gives values from this one on.
    FirstOwn = 0x100,
}

/// How many sizes the records of the host's streams can have: 4 bytes, and each double up to 128.
const SIZES: usize = 6;

/// The index of one of the host's streams, and the number of its size.
fn own(stream: Choice<FwStream>) -> Option<(usize, usize)> {
    let number = stream.number().checked_sub(FwStream::FirstOwn as u32)? as usize;
    Some((number / SIZES, number % SIZES))
}

/// Evaluates `$body` with `$Record` as the type of the records of this size.
macro_rules! with_record {
    ($size:expr, $Record:ident => $body:expr) => {
        with_record!(@ $size, $Record, $body; 0 1 2 3 4 5)
    };
    (@ $size:expr, $Record:ident, $body:expr; $($n:literal)*) => {
        match $size {
            $($n => {
                type $Record = [u32; 1 << $n];
                $body
            })*
            _ => unreachable!("there are only so many sizes"),
        }
    };
}

const STALE_STREAM: SceneError = SceneError::Stale("stream");

/// Adds a stream with a record of yours for each primitive, whose changes packets carry. A record has 4, 8, 16, 32, 64
/// or 128 bytes, and starts as zero.
#[unsafe(no_mangle)]
pub extern "C" fn fw_stream_add(
    world: Option<&FwWorld>,
    record_bytes: usize,
    stream: Out<Choice<FwStream>>,
) -> FwStatus {
    returning(stream, || {
        FwWorld::parts(world, |it| {
            let size = (0..SIZES).find(|size| 4 << size == record_bytes).ok_or_else(|| {
                FwStatus::Invalid.because("a record has 4, 8, 16, 32, 64 or 128 bytes")
            })?;
            let index = with_record!(size, Record => it.scene.add_stream::<Record>().index());
            Ok(Choice::new(FwStream::FirstOwn as u32 + (index * SIZES + size) as u32))
        })
    })
}

/// Sets a primitive's record in a stream of your own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_primitive_set_record(
    world: Option<&FwWorld>,
    primitive: FwPrimitiveId,
    stream: Choice<FwStream>,
    record: *const c_void,
) -> FwStatus {
    change(world, |it| {
        let (index, size) = own(stream).ok_or(STALE_STREAM)?;
        // SAFETY: the host promises that `record` is null or is one of this stream's.
        let bytes = unsafe { array(record.cast::<u8>(), 4 << size, "record") }?;
        with_record!(size, Record => {
            let place = it.scene.record_mut::<Record>(StreamId::from_index(index), primitive.into())?;
            *place = bytemuck::pod_read_unaligned(bytes);
        });
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_primitive_get_record(
    world: Option<&FwWorld>,
    primitive: FwPrimitiveId,
    stream: Choice<FwStream>,
    record: *mut c_void,
) -> FwStatus {
    change(world, |it| {
        let (index, size) = own(stream).ok_or(STALE_STREAM)?;
        let bytes = with_record!(size, Record => {
            it.scene.record::<Record>(StreamId::from_index(index), primitive.into()).map(bytemuck::bytes_of)
        });
        let bytes = bytes.ok_or(SceneError::Stale("primitive or stream"))?;
        // SAFETY: the host promises that `record` is null or has room for one of this stream's.
        unsafe { list_values(bytes.iter().copied(), record.cast::<u8>(), bytes.len()) }.map(drop)
    })
}

/// How a packet changes a stream. Cut your copy to `kept` records, extend it with zeros to `length`, and write `records`
/// to the indices that fw_packet_ranges gives. fw_packet_apply does all that.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwDelta {
    pub size: u32,
    pub record_bytes: u32,
    pub kept: usize,
    pub length: usize,
    /// The changed records, end to end, in order of index.
    pub records: *const c_void,
    pub record_count: usize,
}
growing!(FwDelta, fw_init_delta);

/// The indices of a delta's records.
type Ranges<'a> = &'a mut dyn Iterator<Item = Range<usize>>;

fn describe<T: Pod>(records: &[T], kept: usize, length: usize) -> FwDelta {
    let (record_bytes, record_count) = (size_of::<T>() as u32, records.len());
    FwDelta { size: 0, record_bytes, kept, length, records: records.as_ptr().cast(), record_count }
}

/// Calls `work` with a stream's delta, whose pointer is into `packet`.
fn with_delta<R>(
    packet: &FramePacket,
    stream: Choice<FwStream>,
    work: impl FnOnce(FwDelta, Ranges<'_>) -> Result<R>,
) -> Result<R> {
    fn changed<T: Pod, R>(delta: &Delta<T>, work: impl FnOnce(FwDelta, Ranges<'_>) -> R) -> R {
        work(describe(delta.records(), delta.kept(), delta.stream_len()), &mut delta.ranges())
    }
    fn whole<T: Pod, R>(records: &[T], work: impl FnOnce(FwDelta, Ranges<'_>) -> R) -> R {
        let all = (!records.is_empty()).then_some(0..records.len());
        work(describe(records, 0, records.len()), &mut all.into_iter())
    }
    if let Some((index, size)) = own(stream) {
        return with_record!(size, Record => {
            changed(packet.stream::<Record>(StreamId::from_index(index)).ok_or(STALE_STREAM)?, work)
        });
    }
    use FwStream::*;
    #[rustfmt::skip]
    let built_in = [
        Transforms, States, DynamicTransforms, DynamicStates, Instances, InstanceRanges,
        Interpolations, Batches, BlendOrder, BlendDetails,
    ];
    match stream.decode(&built_in)? {
        Transforms => changed(packet.transforms(), work),
        States => changed(packet.states(), work),
        DynamicTransforms => whole(packet.dynamic_primitives().0, work),
        DynamicStates => whole(packet.dynamic_primitives().1, work),
        Instances => changed(packet.instances(), work),
        InstanceRanges => changed(packet.instance_ranges(), work),
        Interpolations => changed(packet.interpolations(), work),
        Batches => changed(packet.batches(), work),
        BlendOrder => changed(packet.blend_order(), work),
        BlendDetails => changed(packet.blend_details(), work),
        FirstOwn => unreachable!("it is not built in"),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_packet_delta(
    packet: Option<&FwPacket>,
    stream: Choice<FwStream>,
    delta: *mut FwDelta,
) -> FwStatus {
    let query = || with_delta(&*FwPacket::shared(packet)?, stream, |delta, _| Ok(delta));
    // SAFETY: the host promises that `delta` is null or has the size that it states.
    call(|| unsafe { FwDelta::fill_required(delta, query) })
}

/// Lists the indices of a stream's changed records, as sorted ranges that do not touch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_packet_ranges(
    packet: Option<&FwPacket>,
    stream: Choice<FwStream>,
    ranges: *mut FwRange,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    returning(count, || {
        // SAFETY: the host promises room for `capacity` ranges.
        with_delta(&*FwPacket::shared(packet)?, stream, |_, all| unsafe {
            list_values(all, ranges, capacity)
        })
    })
}

/// Brings your copy of a stream up to date. It has room for `capacity` records, which must be at least the delta's
/// `length`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_packet_apply(
    packet: Option<&FwPacket>,
    stream: Choice<FwStream>,
    copy: *mut c_void,
    capacity: usize,
) -> FwStatus {
    let apply = |delta: FwDelta, ranges: Ranges<'_>| {
        let (FwDelta { length, kept, .. }, size) = (delta, delta.record_bytes as usize);
        if capacity < length {
            let fault =
                format_args!("the stream has {length} records, and the copy room for {capacity}");
            return Err(FwStatus::Invalid.because(fault));
        }
        if length == 0 {
            return Ok(());
        }
        let copy = non_null((!copy.is_null()).then_some(copy.cast::<u8>()), "copy")?;
        let (mut source, kept) = (delta.records.cast::<u8>(), kept.min(length));
        // SAFETY: the host promises room for `capacity` records, and every range ends within
        // `length`. The delta has a record for each index of its ranges.
        unsafe {
            copy.add(kept * size).write_bytes(0, (length - kept) * size);
            for range in ranges {
                copy.add(range.start * size).copy_from_nonoverlapping(source, range.len() * size);
                source = source.add(range.len() * size);
            }
        }
        Ok(())
    };
    call(|| with_delta(&*FwPacket::shared(packet)?, stream, apply))
}
