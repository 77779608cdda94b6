//! Reads instances and their particles, and shows them to the person who is debugging them.

use std::ffi::c_char;

use framewright::effect::Value;
use framewright::particles::GpuEmitterReport;

use crate::arguments::{Growing, Strided, growing, optional_text, text};
use crate::effect_data::FwValue;
use crate::ids::{FwInstanceId, FwViewId};
use crate::math::FwWorldBounds;
use crate::results::{list_values, write_text};
use crate::scene::primitives::FwPrimitiveDesc;
use crate::status::{FwStatus, Out, returning};
use crate::world::{FwWorld, Parts, add, change};

/// Lists every instance that has not been released.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effects_instances(
    world: Option<&FwWorld>,
    instances: *mut FwInstanceId,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    returning(count, || {
        // SAFETY: the host promises room for `capacity` ids.
        FwWorld::parts(world, |it| unsafe {
            list_values(it.effects.instances(), instances, capacity)
        })
    })
}

/// Lists an attribute of the particles of one of an instance's CPU emitters, in the emitter's space. With no attribute it
/// lists their positions in the world. The order is the same for each, and changes from step to step. This and the next
/// three give FW_STATUS_BUSY while the instance is being simulated.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_instance_particles(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    emitter: *const c_char,
    attribute: *const c_char,
    values: *mut FwValue,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    // SAFETY: the host promises that the names are null or strings, and room for `capacity` values.
    let list = |it: &mut Parts<'_>| unsafe {
        let particles = it.effects.particles(instance.into(), text(emitter, "emitter")?)?;
        let most = capacity.min(particles.len());
        match optional_text(attribute, "attribute")? {
            Some(name) => list_values(particles.values(name)?.take(most), values, capacity),
            None => {
                list_values(particles.positions().map(Value::Position).take(most), values, capacity)
            }
        }?;
        Ok(particles.len())
    };
    returning(count, || FwWorld::parts(world, list))
}

/// How many of such an emitter's particles were refused for want of capacity, since the instance last started.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_instance_dropped(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    emitter: *const c_char,
    dropped: Out<u64>,
) -> FwStatus {
    returning(dropped, || {
        // SAFETY: the host promises that `emitter` is null or a string that ends in a zero.
        let emitter = unsafe { text(emitter, "emitter") }?;
        FwWorld::parts(world, |it| Ok(it.effects.particles(instance.into(), emitter)?.dropped()))
    })
}

/// An attribute of an instance's system stage.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_instance_system_value(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    attribute: *const c_char,
    value: Out<FwValue>,
) -> FwStatus {
    returning(value, || {
        // SAFETY: the host promises that `attribute` is null or a string that ends in a zero.
        let attribute = unsafe { text(attribute, "attribute") }?;
        FwWorld::parts(world, |it| Ok(it.effects.system_value(instance.into(), attribute)?.into()))
    })
}

/// Writes an instance's state as text for people, with every attribute of up to `particles` particles in each emitter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_instance_dump(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    particles: usize,
    buffer: *mut c_char,
    capacity: usize,
    length: Out<usize>,
) -> FwStatus {
    add(world, length, |it| {
        // SAFETY: the host promises room for `capacity` bytes.
        unsafe { write_text(&it.effects.dump(instance.into(), particles)?, buffer, capacity) }
    })
}

/// Outlines every instance's bounds in one view, for the next packet alone. Each edge is `cube`, stretched, whose mesh is
/// that of fw_mesh_add_cube.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effects_draw_bounds(
    world: Option<&FwWorld>,
    view: FwViewId,
    cube: *const FwPrimitiveDesc,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises that `cube` is null or has the size that it states.
        let cube = unsafe { FwPrimitiveDesc::read(cube) }?;
        Ok(it.effects.draw_bounds(it.scene, view.into(), cube.into())?)
    })
}

/// One GPU emitter of one instance, as a renderer last saw it.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwGpuEmitterReport {
    pub size: u32,
    pub instance: FwInstanceId,
    /// The emitter's place in its effect.
    pub emitter: u32,
    pub particles: u32,
    /// How many were refused for want of capacity, since the instance last started.
    pub dropped: u32,
    pub has_bounds: bool,
    pub bounds: FwWorldBounds,
}
growing!(FwGpuEmitterReport, fw_init_gpu_emitter_report);

impl From<GpuEmitterReport> for FwGpuEmitterReport {
    fn from(it: GpuEmitterReport) -> Self {
        Self {
            size: 0,
            instance: it.instance.into(),
            emitter: it.emitter as u32,
            particles: it.particles,
            dropped: it.dropped,
            has_bounds: it.bounds.is_some(),
            bounds: it.bounds.unwrap_or_default().into(),
        }
    }
}

/// Replaces what a world knows of its particles on the GPU, with what fw_renderer_gpu_emitters gave. Counts, bounds and
/// dumps then include them. They are some frames old and differ between machines, so a deterministic game must not
/// act on those.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effects_set_gpu_reports(
    world: Option<&FwWorld>,
    reports: *const FwGpuEmitterReport,
    count: usize,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises `count` reports, of the size that the first states.
        let reports = unsafe { Strided::new(reports, count) }?;
        it.effects.set_gpu_reports((0..count).map(|n| reports.get(n)).map(|given| {
            let mut report = GpuEmitterReport::new(given.instance.into(), given.emitter as usize);
            (report.particles, report.dropped) = (given.particles, given.dropped);
            report.bounds = given.has_bounds.then(|| given.bounds.into());
            report
        }));
        Ok(())
    })
}
