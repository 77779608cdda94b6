//! Frame packets, which carry a world's changes to a renderer.
//!
//! The other files here read a packet, for a renderer of the host's. What they point at lasts until
//! the packet is next written, merged or destroyed.

mod assets;
mod components;
mod geometry;
pub(crate) mod particles;
pub(crate) mod records;
mod renderers;
pub(crate) mod streams;
pub(crate) mod views;

use std::ops::{Deref, DerefMut};

use framewright::packet::{FramePacket, LightRecord, ViewRecord};
use parking_lot::{Mutex, RwLock};

use crate::arguments::{Growing, growing};
use crate::handle::{Handle, handle};
use crate::math::FwVec3;
use crate::status::{FwStatus, Out, call, returning};
use crate::world::{FwWorld, change};

/// All that a renderer needs for one frame. Keep it and write it again: it reuses its memory. With two, a render
/// thread can draw one while the game thread writes the other. Any number of threads may read one at once. The pointers
/// that they are given last until it is next written, merged or destroyed.
pub struct FwPacket(RwLock<Packet>);
handle!(FwPacket, Packet, "packet");

#[derive(Default)]
pub(crate) struct Packet {
    frame: FramePacket,
    /// The working memory of `fw_packet_view_records`.
    spare_lights: Mutex<Vec<LightRecord>>,
}

impl Deref for Packet {
    type Target = FramePacket;

    fn deref(&self) -> &FramePacket {
        &self.frame
    }
}

impl DerefMut for Packet {
    fn deref_mut(&mut self) -> &mut FramePacket {
        &mut self.frame
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn fw_packet_create(packet: Out<*mut FwPacket>) -> FwStatus {
    returning(packet, || Ok(FwPacket::create(Packet::default())))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_packet_destroy(packet: *mut FwPacket) -> FwStatus {
    // SAFETY: the host promises that `packet` is null or live, and does not use it once it is
    // destroyed.
    unsafe { FwPacket::destroy(packet) }
}

/// Overwrites `packet` with the changes since the last one. Each must reach the renderer, by itself or merged.
#[unsafe(no_mangle)]
pub extern "C" fn fw_world_write_packet(
    world: Option<&FwWorld>,
    packet: Option<&FwPacket>,
) -> FwStatus {
    call(|| {
        FwWorld::whole(world, |world, scheduler| {
            world.write_packet(scheduler, &mut *FwPacket::exclusive(packet)?);
            Ok(())
        })
    })
}

/// Sets whether packets leave out the CPU particles that no view sees, which saves packing them. It is off by default.
#[unsafe(no_mangle)]
pub extern "C" fn fw_world_set_particle_culling(world: Option<&FwWorld>, culls: bool) -> FwStatus {
    call(|| {
        FwWorld::whole(world, |world, _| {
            world.set_particle_culling(culls);
            Ok(())
        })
    })
}

/// Makes the next packet carry everything: for a new renderer, or after a lost packet or device.
#[unsafe(no_mangle)]
pub extern "C" fn fw_world_resend(world: Option<&FwWorld>) -> FwStatus {
    change(world, |it| {
        it.scene.resend();
        Ok(())
    })
}

/// Moves the changes of the packet that followed `earlier` into it, so that the two are drawn as one frame.
#[unsafe(no_mangle)]
pub extern "C" fn fw_packet_merge(
    earlier: Option<&FwPacket>,
    later: Option<&FwPacket>,
) -> FwStatus {
    call(|| Ok(FwPacket::exclusive(earlier)?.merge(&mut *FwPacket::exclusive(later)?)?))
}

/// The size of the primitives' records in a packet.
#[unsafe(no_mangle)]
pub extern "C" fn fw_packet_primitive_bytes(
    packet: Option<&FwPacket>,
    bytes: Out<usize>,
) -> FwStatus {
    returning(bytes, || Ok(FwPacket::shared(packet)?.primitive_bytes()))
}

/// What there is one of in a packet.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwPacketInfo {
    pub size: u32,
    /// It carries everything, so a renderer first drops every mesh, texture and material that it holds.
    pub is_complete: bool,
    /// The numbers of the first and the last packet that were merged into it, or zero if it has not been written. Unless
    /// it is complete, `first` must be one more than the `last` of the packet before.
    pub first: u64,
    pub last: u64,
    /// As fw_world_set_lighting set them.
    pub to_sun: FwVec3,
    pub sun_color: FwVec3,
    pub ambient: FwVec3,
    /// The sizes of what fw_packet_view_records writes.
    pub view_record_bytes: u32,
    pub light_record_bytes: u32,
    /// Always zero.
    pub reserved: u32,
}
growing!(FwPacketInfo, fw_init_packet_info);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_packet_info(
    packet: Option<&FwPacket>,
    info: *mut FwPacketInfo,
) -> FwStatus {
    let query = || {
        let packet = FwPacket::shared(packet)?;
        let (sequence, lighting) = (packet.sequence(), packet.lighting());
        Ok(FwPacketInfo {
            size: 0,
            is_complete: sequence.is_complete(),
            first: sequence.first(),
            last: sequence.last(),
            to_sun: lighting.to_sun.into(),
            sun_color: lighting.sun_color.into(),
            ambient: lighting.ambient.into(),
            view_record_bytes: size_of::<ViewRecord>() as u32,
            light_record_bytes: size_of::<LightRecord>() as u32,
            reserved: 0,
        })
    };
    // SAFETY: the host promises that `info` is null or has the size that it states.
    call(|| unsafe { FwPacketInfo::fill_required(info, query) })
}
