//! The WGSL of Framewright's own passes. Each constant says what must be put around it.

macro_rules! files {
    ($($name:literal),*) => {
        concat!($(include_str!(concat!("../../wgsl/", $name, ".wgsl"))),*)
    };
}

/// Writes packed records to their places. It needs the type `Unit` and the constants `UNITS` and `SENT`.
pub const SCATTER_WGSL: &str = files!("scatter");

/// Writes the transforms of interpolated primitives. It needs the scene's includes in group 1.
pub const INTERPOLATE_WGSL: &str = files!("interpolate");

/// Culls primitives, and lists their draws. It needs the scene's includes in group 0.
pub const CULL_WGSL: &str = files!("cull_layout", "pyramid", "cull", "draw_lists");

/// Builds a depth pyramid. It needs nothing.
pub const PYRAMID_WGSL: &str = files!("pyramid", "pyramid_build");

/// Draws primitives. It needs either kind of mesh pass's includes, and the constants `ENCODE_SRGB`
/// and `INDEXED`.
pub const MESH_WGSL: &str = files!("shading", "mesh");

/// Lists and sorts particles, and adds their lights to a view. It needs the scene's includes in group 3.
pub const PARTICLE_ORDER_WGSL: &str =
    files!("particles", "particle_order", "particle_tiles", "particle_lights");

/// Culls the instances of an emitter. It needs nothing.
pub const PARTICLE_CULL_WGSL: &str = files!("pyramid", "particle_cull");

/// Draws plain particles. It needs the scene's includes in group 0 and the constant `ENCODE_SRGB`.
pub const PARTICLE_DRAW_WGSL: &str =
    files!("shading", "particles", "particle_geometry", "particle_draw");

/// Draws styled particles. It needs the includes for shading particles.
pub const PARTICLE_STYLED_WGSL: &str =
    files!("particles", "particle_geometry", "particle_styled", "particle_distortion");

/// The buffers of GPU emitters, with their accessors. It has no entry point.
pub const PARTICLE_LAYOUT_WGSL: &str = files!("particle_layout", "particle_parents");

/// The simulation kernels that are the same for every emitter. It needs [`PARTICLE_LAYOUT_WGSL`].
pub const PARTICLE_SCANS_WGSL: &str = files!("particle_scans", "particle_kernels");

/// The kernels that depend on the emitter. It needs [`PARTICLE_LAYOUT_WGSL`], and the functions
/// that the runtime generates for the emitter.
pub const EMITTER_WGSL: &str = files!("emitter", "particle_bounds", "emitter_kernels");

/// The kernel that takes small emitters through whole substeps. It needs [`PARTICLE_LAYOUT_WGSL`],
/// and the functions and constants that the runtime generates for their island.
pub const ISLAND_WGSL: &str =
    files!("particle_scans", "emitter", "particle_bounds", "particle_island");

/// Reads the surfaces that an effect's instances share. It goes after [`EMITTER_WGSL`] or [`ISLAND_WGSL`].
pub const SURFACES_WGSL: &str = files!("depth_header", "particle_surfaces");

/// Copies the host's depth buffer for particles to collide with. It needs nothing.
pub const DEPTH_COPY_WGSL: &str = files!("depth_header", "depth_copy");
