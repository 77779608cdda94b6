//! A world's settings, which can also be changed while it runs.

use std::num::{NonZeroU32, NonZeroUsize};

use framewright::particles::{GpuEmitters, GpuTicks};
use framewright::tick::{FixedRate, Role, Ticks};

use crate::arguments::{Choice, Growing, growing, non_null};
use crate::status::{FwStatus, Result};
use crate::world::{FwWorld, Parts, change};

/// The part that a world plays in a networked game.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwRole {
    Standalone,
    Client,
    DedicatedServer,
}

pub(crate) const ROLES: [Role; 3] = [Role::Standalone, Role::Client, Role::DedicatedServer];

/// What becomes of emitters whose target is the GPU. The state hash is the same in each case.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwGpuEmitters {
    OnGpu,
    OnCpu,
    /// They have no particles, as suits a server.
    Skipped,
}

/// A world's settings.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FwWorldDesc {
    pub size: u32,
    pub role: Choice<FwRole>,
    pub gpu_emitters: Choice<FwGpuEmitters>,
    /// How many sub-frames a fixed step is spread over: 1 by default.
    pub sub_frames: u8,
    /// Fixed steps in a second. With 0, the default, each frame is one step.
    pub fixed_hertz: f64,
    /// The cap on a frame's step: 0.25 seconds by default.
    pub max_step: f64,
    /// The most fixed steps in a frame: 8 by default. Time beyond them is dropped.
    pub max_catch_up: u32,
    /// Ticks that ticks have added wait for the next frame after so many rounds of those in a row, 100 by default, or
    /// once the frame's rounds have held so many ticks, a million by default.
    pub max_spawn_rounds: u32,
    pub max_spawned_ticks: u32,
    /// The share of the transforms, or of the states, that must have changed for a packet to carry them all.
    pub whole_share: f32,
    /// How many instances of an effect go into a batch, which is the unit of work for a thread: 64 by default.
    pub batch_size: u32,
    /// Effects are simulated with vector registers of at most so many bits. By default there is no limit.
    pub simd_bits: u32,
    /// How many steps of an instance may wait for the GPU before some are joined: 256 by default.
    pub gpu_backlog: u32,
    /// The steps of GPU emitters are written on the game thread, and not by the workers.
    pub gpu_ticks_at_finalize: bool,
    /// New FX are not sorted by unique id. That is quicker, and two worlds may then give them different slots.
    pub unordered_fx: bool,
    /// Leave it zero.
    pub reserved: u16,
}
growing!(FwWorldDesc, fw_init_world_desc);

impl Default for FwWorldDesc {
    fn default() -> Self {
        Self {
            size: 0,
            role: Choice::default(),
            gpu_emitters: Choice::default(),
            sub_frames: 1,
            fixed_hertz: 0.0,
            max_step: 0.25,
            max_catch_up: 8,
            max_spawn_rounds: 100,
            max_spawned_ticks: 1_000_000,
            whole_share: 0.95,
            batch_size: 64,
            simd_bits: u32::MAX,
            gpu_backlog: 256,
            gpu_ticks_at_finalize: false,
            unordered_fx: false,
            reserved: 0,
        }
    }
}

impl FwWorldDesc {
    fn fixed_rate(&self) -> Option<FixedRate> {
        let rate = FixedRate::hertz(self.fixed_hertz).sub_frames(self.sub_frames);
        (self.fixed_hertz != 0.0).then_some(rate.max_catch_up(self.max_catch_up))
    }

    /// Gives a world these settings in place of `old`, or else changes nothing.
    pub(crate) fn apply(&self, old: &Self, it: &mut Parts<'_>) -> Result {
        let mut trial = Ticks::<()>::new();
        trial.set_fixed_rate(self.fixed_rate())?;
        trial.set_max_step(self.max_step)?;
        let role = self.role.decode(&ROLES)?;
        let modes = [GpuEmitters::OnGpu, GpuEmitters::OnCpu, GpuEmitters::Skipped];
        let gpu_emitters = self.gpu_emitters.decode(&modes)?;
        let positive = |number, name| {
            NonZeroU32::new(number)
                .ok_or_else(|| FwStatus::Invalid.because(format_args!("`{name}` is at least 1")))
        };
        let (batch_size, backlog) =
            (positive(self.batch_size, "batch_size")?, positive(self.gpu_backlog, "gpu_backlog")?);
        if self.whole_share.is_nan() {
            return Err(FwStatus::Invalid.because("`whole_share` is not a number"));
        }

        // This starts a new step, even with the same rate.
        if self.fixed_rate() != old.fixed_rate() {
            it.ticks.set_fixed_rate(self.fixed_rate())?;
        }
        it.ticks.set_max_step(self.max_step)?;
        it.ticks.set_role(role);
        it.ticks.set_spawn_limit(self.max_spawn_rounds, self.max_spawned_ticks as usize);
        it.scene.set_whole_share(self.whole_share);
        it.effects.set_batch_size(batch_size.try_into().unwrap_or(NonZeroUsize::MAX));
        it.effects.limit_simd(self.simd_bits);
        it.effects.set_gpu_emitters(gpu_emitters);
        it.effects.set_gpu_backlog(backlog);
        it.effects.set_gpu_ticks(if self.gpu_ticks_at_finalize {
            GpuTicks::AtFinalize
        } else {
            GpuTicks::OnWorkers
        });
        it.fx.set_deterministic(!self.unordered_fx);
        Ok(())
    }
}

/// Replaces a world's settings. Another fixed rate starts a new step. Those for GPU emitters hold for the effects that
/// are added or reloaded from now on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_world_configure(
    world: Option<&FwWorld>,
    desc: *const FwWorldDesc,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises that `desc` is null or has the size that it states.
        let desc = unsafe { FwWorldDesc::read(desc) }?;
        let settings = &mut non_null(world, "world")?.kept().settings;
        desc.apply(settings, it).map(|()| *settings = desc)
    })
}
