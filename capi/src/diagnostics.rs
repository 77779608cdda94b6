//! What an effect needs, what is wrong with it, and what each of its emitters costs.

use std::ffi::{CString, c_char, c_void};

use framewright::effect::{AssetKind, AssetUse, Effect, LoadErrorKind, Warning, WarningKind};

use crate::arguments::{Choice, Growing, array, growing, non_null};
use crate::effect_data::{FwEffectData, FwTarget, TARGETS};
use crate::handle::Handle;
use crate::ids::FwEffectId;
use crate::results::FwText;
use crate::status::{FwStatus, Out, call, returning};
use crate::world::{FwWorld, Parts, change};

/// A name in an effect may hold a zero, which would end a C string early.
fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).expect("the zeros have been replaced")
}

/// What is wrong with an effect.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum FwDiagnosticKind {
    /// It does not compile. The other kinds are warnings.
    Error,
    /// The scene has no asset of a name that it asks for.
    UnknownAsset,
    /// With the default parameters, an emitter is sure to have more births than it has room for.
    OverCapacity,
    /// A running emitter has dropped births for want of room.
    DroppedBirths,
    /// An emitter that was to run on the GPU runs on the CPU.
    CpuFallback,
}

/// Why an effect does not compile.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum FwLoadErrorKind {
    /// It is a warning.
    None,
    /// The text is not RON, or an expression is malformed.
    Syntax,
    /// The file is for another version of the format.
    Version,
    /// No field, module, value or function has this name.
    UnknownName,
    /// A value has the wrong type.
    Type,
    /// A value is out of range, missing, repeated or out of place.
    Invalid,
    /// Emitters depend on each other in a circle.
    Cycle,
    /// The effect is larger than the format allows.
    Limit,
}

impl From<LoadErrorKind> for FwLoadErrorKind {
    fn from(kind: LoadErrorKind) -> Self {
        match kind {
            LoadErrorKind::Syntax => Self::Syntax,
            LoadErrorKind::Version => Self::Version,
            LoadErrorKind::UnknownName => Self::UnknownName,
            LoadErrorKind::Type => Self::Type,
            LoadErrorKind::Cycle => Self::Cycle,
            LoadErrorKind::Limit => Self::Limit,
            _ => Self::Invalid,
        }
    }
}

/// An error or a warning. It and its strings last for the callback. Later releases may add fields at its end.
#[repr(C)]
pub struct FwDiagnostic {
    /// The library sets it.
    pub size: u32,
    pub kind: FwDiagnosticKind,
    pub error_kind: FwLoadErrorKind,
    /// For a warning, the emitter's place in its effect.
    pub emitter: u32,
    /// Counted from 1.
    pub line: u32,
    /// In characters, counted from 1.
    pub column: u32,
    pub message: *const c_char,
    /// What to try.
    pub hint: *const c_char,
}

pub type FwDiagnosticCallback =
    Option<unsafe extern "C" fn(diagnostic: *const FwDiagnostic, user: *mut c_void)>;

/// Lends `visit` a diagnostic, from its emitter, line and column, and its message and hint.
fn lend(
    (kind, error_kind): (FwDiagnosticKind, FwLoadErrorKind),
    place: [usize; 3],
    words: [&str; 2],
    visit: impl Fn(&FwDiagnostic),
) {
    let ([emitter, line, column], words) = (place.map(|it| it as u32), words.map(c_string));
    let [message, hint] = words.each_ref().map(|it| it.as_ptr());
    let size = size_of::<FwDiagnostic>() as u32;
    visit(&FwDiagnostic { size, kind, error_kind, emitter, line, column, message, hint });
}

fn lend_warning(it: &Warning, visit: impl Fn(&FwDiagnostic)) {
    let kind = match it.kind {
        WarningKind::UnknownAsset => FwDiagnosticKind::UnknownAsset,
        WarningKind::OverCapacity => FwDiagnosticKind::OverCapacity,
        WarningKind::DroppedBirths => FwDiagnosticKind::DroppedBirths,
        _ => FwDiagnosticKind::CpuFallback,
    };
    lend(
        (kind, FwLoadErrorKind::None),
        [it.emitter, it.line, it.column],
        [&it.message, &it.hint],
        visit,
    );
}

/// Compiles the contents of an effect file, and calls `visit` for up to 20 errors, or else for each warning. If there
/// are errors it gives FW_STATUS_FILE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effect_check(
    contents: *const c_void,
    bytes: usize,
    visit: FwDiagnosticCallback,
    user: *mut c_void,
) -> FwStatus {
    call(|| {
        let visit = non_null(visit, "visit")?;
        // SAFETY: the host gave `visit` with this pointer.
        let visit = |it: &FwDiagnostic| unsafe { visit(it, user) };
        // SAFETY: the host promises that `contents` is null or has `bytes` bytes.
        match Effect::check_bytes(unsafe { array(contents.cast(), bytes, "contents") }?) {
            Ok(effect) => effect.warnings().iter().for_each(|it| lend_warning(it, visit)),
            Err(mut errors) => {
                for it in &errors {
                    lend(
                        (FwDiagnosticKind::Error, it.kind.into()),
                        [0, it.line, it.column],
                        [it.message_without_hint(), &it.hint],
                        visit,
                    );
                }
                return Err(errors.swap_remove(0).into());
            }
        }
        Ok(())
    })
}

/// Calls `visit` for each warning from compiling an effect. After fw_effect_data_with_target they say why an emitter
/// stays on the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effect_data_warnings(
    data: Option<&FwEffectData>,
    visit: FwDiagnosticCallback,
    user: *mut c_void,
) -> FwStatus {
    call(|| {
        let (effect, visit) = (FwEffectData::shared(data)?.clone(), non_null(visit, "visit")?);
        // SAFETY: the host gave `visit` with this pointer.
        effect.warnings().iter().for_each(|it| lend_warning(it, |it| unsafe { visit(it, user) }));
        Ok(())
    })
}

/// Calls `visit` for each texture, mesh, material and height field that the world lacks for an effect, and for each of its other
/// warnings as of now. `visit` may use the world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effect_warnings(
    world: Option<&FwWorld>,
    effect: FwEffectId,
    visit: FwDiagnosticCallback,
    user: *mut c_void,
) -> FwStatus {
    call(|| {
        let visit = non_null(visit, "visit")?;
        let warnings = FwWorld::parts(world, |it| {
            let unknown = it.effects.asset_warnings(effect.into(), it.scene)?;
            Ok([unknown, it.effects.warnings(effect.into())?].concat())
        })?;
        // SAFETY: the host gave `visit` with this pointer.
        warnings.iter().for_each(|it| lend_warning(it, |it| unsafe { visit(it, user) }));
        Ok(())
    })
}

/// What a name in an effect stands for.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwAssetKind {
    Texture,
    Mesh,
    Material,
    Component,
    HeightField,
}

const ASSET_KINDS: [AssetKind; 5] = [
    AssetKind::Texture,
    AssetKind::Mesh,
    AssetKind::Material,
    AssetKind::Component,
    AssetKind::HeightField,
];

/// An asset that an emitter asks for by name.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwAssetUse {
    pub size: u32,
    pub kind: Choice<FwAssetKind>,
    /// The emitter's place in its effect.
    pub emitter: u32,
    /// Where the emitter first has the name.
    pub line: u32,
    pub column: u32,
    pub name: FwText,
}
growing!(FwAssetUse, fw_init_asset_use);

impl From<&AssetUse> for FwAssetUse {
    fn from(it: &AssetUse) -> Self {
        let [emitter, line, column] = [it.emitter, it.line, it.column].map(|it| it as u32);
        let (kind, name) = (Choice::encode(it.kind, &ASSET_KINDS), it.name.as_str().into());
        Self { size: 0, kind, emitter, line, column, name }
    }
}

/// Lists the assets that an effect asks for by name, in the order of its file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effect_data_assets(
    data: Option<&FwEffectData>,
    assets: *mut FwAssetUse,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    returning(count, || {
        let effect = FwEffectData::shared(data)?;
        // SAFETY: the host promises room for `capacity` structs, of the size that the first states.
        unsafe { FwAssetUse::fill_array(assets, capacity, effect.assets().iter().map(Into::into)) }
    })
}

/// One emitter, over all the instances of its effect.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwEmitterStats {
    pub size: u32,
    /// Where it runs.
    pub target: Choice<FwTarget>,
    /// It lasts until the effect is reloaded or removed.
    pub name: FwText,
    /// The most particles that one instance can have.
    pub capacity: u32,
    pub particles: u64,
    /// The births that it has refused for want of capacity, since each instance last started.
    pub dropped: u64,
    /// What simulating it took on the CPU in the last frame, if emitters are timed.
    pub cpu_seconds: f64,
}
growing!(FwEmitterStats, fw_init_emitter_stats);

/// Lists the figures of an effect's emitters, in the order of its file. Those on the GPU count as far as they have been
/// reported.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effect_emitter_stats(
    world: Option<&FwWorld>,
    effect: FwEffectId,
    stats: *mut FwEmitterStats,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    let list = |it: &mut Parts<'_>| {
        let items = it.effects.emitter_stats(effect.into())?.into_iter().map(|it| FwEmitterStats {
            size: 0,
            target: Choice::encode(it.target, &TARGETS),
            name: it.name.into(),
            capacity: it.capacity,
            particles: it.particles as u64,
            dropped: it.dropped,
            cpu_seconds: it.cpu_time.as_secs_f64(),
        });
        // SAFETY: the host promises room for `capacity` structs, of the size that the first states.
        unsafe { FwEmitterStats::fill_array(stats, capacity, items) }
    };
    returning(count, || FwWorld::parts(world, list))
}

/// Sets whether emitters are timed, for fw_effect_emitter_stats. It is off by default.
#[unsafe(no_mangle)]
pub extern "C" fn fw_effects_set_emitter_timing(world: Option<&FwWorld>, is_on: bool) -> FwStatus {
    change(world, |it| {
        it.effects.set_emitter_timing(is_on);
        Ok(())
    })
}
