//! The component renderer: an object of the host's for each particle, from a pool.

use std::ffi::c_void;

use framewright::particles::{ComponentHost, ComponentParticle, Components};
use parking_lot::RwLock;

use super::FwPacket;
use super::particles::no_attribute;
use crate::arguments::{Growing, growing, non_null};
use crate::handle::{Handle, handle};
use crate::ids::FwInstanceId;
use crate::math::{FwPosition, FwVec4};
use crate::results::FwText;
use crate::status::{FwStatus, Out, call, returning};

/// Your objects for the particles of Component renderers, such as sounds or decals, and a pool of idle ones for each name.
pub struct FwComponents(RwLock<(Components<Object>, FwComponentsDesc)>);
handle!(FwComponents, (Components<Object>, FwComponentsDesc), "pool of components");

/// The particle that an object stands for, for the length of one callback.
pub struct FwComponent<'a>(&'a ComponentParticle<'a>);

/// Takes one of your objects.
pub type FwObjectFn = Option<unsafe extern "C" fn(object: *mut c_void, user: *mut c_void)>;

/// What makes and drives your objects. Only the thread that makes a call on the pool calls these.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwComponentsDesc {
    pub size: u32,
    /// Makes an object of the kind that a renderer names, when the pool has none.
    pub make: Option<unsafe extern "C" fn(name: FwText, user: *mut c_void) -> *mut c_void>,
    /// Brings an object up to date with its particle.
    pub update: Option<
        unsafe extern "C" fn(
            object: *mut c_void,
            component: *const FwComponent<'_>,
            user: *mut c_void,
        ),
    >,
    /// If set, it is told that an object's particle is gone. The object then waits in the pool.
    pub release: FwObjectFn,
    /// If set, it is called once for each object that was made, when the pool lets go of that.
    pub destroy: FwObjectFn,
    pub user: *mut c_void,
}
growing!(FwComponentsDesc, fw_init_components_desc);

pub struct Object {
    pointer: *mut c_void,
    destroy: FwObjectFn,
    user: *mut c_void,
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: the host gave `destroy` with this pointer, for each object that it makes.
        self.destroy.inspect(|destroy| unsafe { destroy(self.pointer, self.user) });
    }
}

impl ComponentHost for FwComponentsDesc {
    type Object = Object;

    fn make(&mut self, name: &str) -> Object {
        // SAFETY: the host gave `make` with this pointer.
        let pointer = self.make.map(|make| unsafe { make(name.into(), self.user) });
        Object { pointer: pointer.unwrap_or_default(), destroy: self.destroy, user: self.user }
    }

    fn update(&mut self, object: &mut Object, particle: &ComponentParticle<'_>) {
        // SAFETY: the host gave `update` with this pointer, and made the object.
        self.update
            .inspect(|update| unsafe { update(object.pointer, &FwComponent(particle), self.user) });
    }

    fn release(&mut self, object: &mut Object) {
        // SAFETY: the host gave `release` with this pointer, and made the object.
        self.release.inspect(|release| unsafe { release(object.pointer, self.user) });
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_components_create(
    desc: *const FwComponentsDesc,
    components: Out<*mut FwComponents>,
) -> FwStatus {
    returning(components, || {
        // SAFETY: the host promises that `desc` is null or has the size that it states.
        let desc = unsafe { FwComponentsDesc::read(desc) }?;
        non_null(desc.make, "make")?;
        non_null(desc.update, "update")?;
        Ok(FwComponents::create((Components::default(), desc)))
    })
}

/// Destroys all its objects, idle or not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_components_destroy(components: *mut FwComponents) -> FwStatus {
    // SAFETY: the host promises that `components` is null or live, and does not use it once it is destroyed.
    unsafe { FwComponents::destroy(components) }
}

/// Releases the objects whose particles are not in the packet, and then updates one for each that is. The calls come in
/// the same order in every run.
#[unsafe(no_mangle)]
pub extern "C" fn fw_components_sync(
    components: Option<&FwComponents>,
    packet: Option<&FwPacket>,
) -> FwStatus {
    call(|| {
        let (objects, host) = &mut *FwComponents::exclusive(components)?;
        objects.sync(FwPacket::shared(packet)?.particles(), host);
        Ok(())
    })
}

/// Destroys the idle objects.
#[unsafe(no_mangle)]
pub extern "C" fn fw_components_trim(components: Option<&FwComponents>) -> FwStatus {
    call(|| FwComponents::exclusive(components).map(|mut it| it.0.drain_idle().for_each(drop)))
}

/// A component's particle, in the world.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwComponentInfo {
    pub size: u32,
    pub instance: FwInstanceId,
    /// The object has only now been given to this particle.
    pub is_new: bool,
    /// The layers that its renderer and its instance share.
    pub layers: u32,
    pub position: FwPosition,
    pub width: f32,
    /// In radians, from 0 to a full turn.
    pub rotation: f32,
    pub color: FwVec4,
}
growing!(FwComponentInfo, fw_init_component_info);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_component_info(
    component: Option<&FwComponent<'_>>,
    info: *mut FwComponentInfo,
) -> FwStatus {
    let query = || {
        let it = non_null(component, "component")?.0;
        Ok(FwComponentInfo {
            size: 0,
            instance: it.instance.into(),
            is_new: it.is_new,
            layers: it.layers,
            position: it.position.into(),
            width: it.size,
            rotation: it.rotation,
            color: it.color.into(),
        })
    };
    // SAFETY: the host promises that `info` is null or has the size that it states.
    call(|| unsafe { FwComponentInfo::fill_required(info, query) })
}

/// Its word of fw_packet_particle_attribute.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_component_attribute(
    component: Option<&FwComponent<'_>>,
    name: FwText,
    part: usize,
    word: Out<u32>,
) -> FwStatus {
    returning(word, || {
        // SAFETY: the host promises that `name` has as many bytes as it says.
        let (it, name) = (non_null(component, "component")?.0, unsafe { name.read("name") }?);
        it.attribute(name, part).ok_or_else(|| no_attribute(name, part))
    })
}
