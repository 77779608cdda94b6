//! Frame packets, which carry a world's changes to a renderer.

use framewright::packet::FramePacket;
use parking_lot::RwLock;

use crate::handle::{Handle, handle};
use crate::status::{FwStatus, Out, call, returning};
use crate::world::{FwWorld, change};

/// All that a renderer needs for one frame. Keep it and write it again: it reuses its memory. With two, a render
/// thread can draw one while the game thread writes the other.
pub struct FwPacket(RwLock<FramePacket>);
handle!(FwPacket, FramePacket, "packet");

#[unsafe(no_mangle)]
pub extern "C" fn fw_packet_create(packet: Out<*mut FwPacket>) -> FwStatus {
    returning(packet, || Ok(FwPacket::create(FramePacket::default())))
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

/// A packet's place among those of its world, from 1 on. After a merge it is that of the later.
#[unsafe(no_mangle)]
pub extern "C" fn fw_packet_number(packet: Option<&FwPacket>, number: Out<u64>) -> FwStatus {
    returning(number, || Ok(FwPacket::shared(packet)?.sequence().last()))
}
