//! Holds the Rust records and their constants against the shaders, as naga lays those out.
//!
//! A WGSL struct is *shared* if a buffer or the push constants hold it, or if a function whose name
//! starts with `load_` reads it from an array of words. Every shared struct must have a twin here.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::offset_of;

use naga::{AddressSpace, Expression, Handle, Literal, Module, Type, TypeInner};

use super::include::{
    cull_test_wgsl, indexed_pass_wgsl, mesh_pass_wgsl, particle_shading_wgsl, scene_wgsl,
};
use crate::internal::*;
use crate::records::{
    InterpolationRecord, MAX_LIGHTS, MeshInstanceRecord, StateRecord, TransformRecord,
};

/// Stands in for what the runtime appends to `EMITTER_WGSL` and `ISLAND_WGSL`.
const GENERATED: &str = "
    fn real(a: u32) -> f32 { return bitcast<f32>(a); }
    fn bits(x: f32) -> u32 { return bitcast<u32>(x); }
    fn mask(is_true: bool) -> u32 { return 0u; }
    fn is_finite(a: u32) -> bool { return true; }
    fn size_factor(scale: f32) -> f32 { return scale; }
    fn shows_short_bursts() -> bool { return false; }
    const TIME_LEFT = 0u;
    const BEGINS_FRAME = 0u;
    const MAY_HAVE_SOURCE = false;
    const MAY_HAVE_PARENTS = false;
    fn blends() -> bool { return false; }
    fn column_position(slot: u32) -> vec3u { return vec3u(); }
    fn blended(instance: u32, slot: u32) -> Outcome { return Outcome(); }
    fn stretching_velocity(slot: u32) -> vec3f { return vec3f(); }
    fn scaled_size(slot: u32, size: u32) -> u32 { return size; }
    fn find_birth(step: u32, instance: u32, nth: u32) -> Birth { return Birth(); }
    fn run_update(step: u32, instance: u32, slot: u32, old: vec4u) -> Outcome { return Outcome(); }
    fn run_birth(step: u32, instance: u32, slot: u32, born: Birth, preview: u32) -> Outcome { return Outcome(); }";

/// Every shader, with what the backend puts around it.
fn sources() -> [String; 15] {
    let srgb = "const ENCODE_SRGB = false; const INDEXED = false;";
    [
        ["alias Unit = u32; const UNITS = 1u; const SENT = 1u;", SCATTER_WGSL].concat(),
        scene_wgsl(0) + CULL_WGSL,
        mesh_pass_wgsl() + srgb + MESH_WGSL,
        scene_wgsl(3) + PARTICLE_ORDER_WGSL,
        scene_wgsl(0) + srgb + PARTICLE_DRAW_WGSL,
        [PARTICLE_LAYOUT_WGSL, PARTICLE_SCANS_WGSL].concat(),
        [PARTICLE_LAYOUT_WGSL, EMITTER_WGSL, SURFACES_WGSL, GENERATED].concat(),
        [PARTICLE_LAYOUT_WGSL, ISLAND_WGSL, GENERATED].concat(),
        PARTICLE_CULL_WGSL.into(),
        PYRAMID_WGSL.into(),
        scene_wgsl(1) + INTERPOLATE_WGSL,
        indexed_pass_wgsl() + srgb + MESH_WGSL,
        cull_test_wgsl() + "fn fw_keep(id: u32) -> bool { return true; }",
        DEPTH_COPY_WGSL.into(),
        particle_shading_wgsl() + PARTICLE_STYLED_WGSL,
    ]
}

fn parse(source: &str) -> Module {
    naga::front::wgsl::parse_str(source)
        .unwrap_or_else(|it| panic!("{}", it.emit_to_string(source)))
}

/// A struct's size, and its fields' names and offsets.
#[derive(Clone, Debug, PartialEq)]
struct Layout(usize, Vec<(String, usize)>);

/// The layouts of Rust structs, by the names of their WGSL twins. Every field must be listed. Those
/// after a semicolon have no name in WGSL: they are padding, or share a word with the field before.
macro_rules! twins {
    ($($wgsl:ident = $rust:ident { $($field:ident),* $(; $($unnamed:ident),*)? })*) => {
        BTreeMap::from([$({
            let _lists_every_field = |$rust { $($field: _,)* $($($unnamed: _,)*)? }: $rust| ();
            let fields = vec![$((stringify!($field).into(), offset_of!($rust, $field))),*];
            (stringify!($wgsl), Layout(size_of::<$rust>(), fields))
        }),*])
    };
}

fn twins() -> BTreeMap<&'static str, Layout> {
    let mut twins = twins! {
        FwTransformRecord = TransformRecord { x_axis, tile_x, y_axis, tile_y, z_axis, tile_z, offset, stamp }
        FwStateRecord = StateRecord {
            center, draw_distance, half_extent, layers, batch, flags, mesh, material,
            lightmap_scale_bias, custom; lightmap_index
        }
        FwViewRecord = ViewFields {
            clip_from_relative, view_from_relative, planes, tile, layers, offset, draw_distance,
            to_sun, light_count, sun_color, persistent_count, ambient, padding, motion,
            first_dynamic, dynamic_count
        }
        FwLight = LightFields { position, range, color; padding }
        FwDraw = MeshConstants { base_color, emissive, alpha_cutoff, first, stride, flags, list, constants }
        FwMaterialRecord = MaterialRecord { base_color, emissive, alpha_cutoff, flags, image, images, constants; padding }
        InterpolationRecord = InterpolationRecord {
            from_x, tile_x, from_y, tile_y, from_z, tile_z, to_x, primitive, to_y, span, to_z, padding,
            from_offset, to_offset
        }
        InterpolationConstants = InterpolationConstants { uploaded, uploaded_below, now, count; padding }
        FwMeshInstanceRecord = MeshInstanceRecord { position, custom, rotation, scale }
        ViewConstants = ViewConstants { view, lights; padding }

        InstanceGroup = InstanceGroup { center, primitive, half_extent, max_scale, first, count, before; padding }
        BatchRecord = BatchRecord { first_bit, ranks, first_entry, end_entry, lods, may_mirror, lod_sizes }
        IndexRange = IndexRange { index_count, first_index, vertex_offset }
        DrawSlot = DrawSlot { indices, batch, bin }
        BlendedRun = BlendedRun { indices, first, count }
        Candidate = Candidate { primitive, instance, bit }
        VisibleGroup = VisibleGroup { primitive, first, count, rank }
        ListHeader = ListHeader { dispatch, count }
        CullConstants = CullConstants {
            lod_origin, lod_scale, items, flags, phase, phases, phase_words, blended_bits,
            blended_entry, slots, commands, first_run, list_start, counted_draws
        }
        PyramidHeader = PyramidHeader {
            screen_from_relative, corner, size, sign, margin, relative_margin, samples, levels, starts
        }

        DispatchCommand = DispatchCommand { x, y, z }
        DrawCommand = DrawCommand { index_count, instance_count, first_index, vertex_offset, first_instance }

        GpuParticle = GpuParticle { position, size, color, rotation_frame, id }
        InstanceRecord = InstanceRecord { x_axis, tie_break, y_axis, seen, z_axis, scale, origin, margin, tint }
        InstanceCullConstants = InstanceCullConstants {
            sides, ends, draw_distance, first_report, reports, radius_per_size, radius_per_speed; padding
        }
        LaidLink = LaidLink { head, next, instance, id, before_id, strip, length, slack }
        NewLaidLink = LaidLink { head, next, instance, id, before_id, strip, length, slack }
        SortPass = SortPass { list, other, round }
        ParticleConstants = ParticleConstants {
            base_color, emissive, soft, axis, extent, forward, flags, flipbook, capacity, index_count,
            direction, key, age, row, identity, split, living, max_lights, sort,
            layer_grid, first_index
        }
        FwParticleStyleRecord = ParticleStyle { values, columns, given, flags, shading; padding }
        DrawControl = DrawControl { listed, dispatch, draws, in_band, cuts }
        InstanceBox = InstanceBox { center, is_known, half_extent; padding }

        EmitterLayout = EmitterLayout { tags, lists, control, slots, block_sums, group_sums, birth_sums, tallies }
        IslandConstants = IslandConstants { first_emitter, end_emitter, first_substep, end_substep, substeps }
        KernelConstants = KernelConstants {
            own, source, emitter, first_record, step_table, scales, lags, instances, entry, capacity,
            spawn_source, births_column, first_dispatch, first_report, list_copy, is_first, is_last
        }
        InstanceReport = InstanceReport { particles, dropped, maxima }
        HeightFieldHeader = HeightFieldHeader { corner_high, top, corner_low, spacing, size; padding }
        DepthHeader = DepthHeader {
            screen_from_relative, camera_high, sign, camera_low, far, size, first_pixel, stride; padding
        }
        StepSection = StepSection { start, len }
        StepEmitter = StepEmitter { spawns, payload }
        GpuSpawn = GpuSpawn { end, first_id, moment, spacing, element, elements }
    };
    // The includes have names of their own for these, which cannot clash with a host's.
    for (included, own) in [
        ("FwParticleRecord", "GpuParticle"),
        ("FwEffectInstanceRecord", "InstanceRecord"),
        ("FwParticleSortRecord", "SortPass"),
        ("FwParticleDrawRecord", "ParticleConstants"),
    ] {
        twins.insert(included, twins[own].clone());
    }
    twins
}

/// The name and the layout of each shared struct of a shader, nested ones too.
fn shared_structs(module: &Module) -> Vec<(String, Layout)> {
    let is_shared = |space| {
        matches!(
            space,
            AddressSpace::Storage { .. } | AddressSpace::Uniform | AddressSpace::Immediate
        )
    };
    let bound = module.global_variables.iter().filter(|(_, it)| is_shared(it.space));
    let loaded = module.functions.iter().filter_map(|(_, function)| {
        function.result.as_ref().filter(|_| function.name.as_ref().unwrap().starts_with("load_"))
    });
    let mut open: Vec<Handle<Type>> =
        bound.map(|(_, it)| it.ty).chain(loaded.map(|it| it.ty)).collect();
    let mut found = Vec::new();
    while let Some(ty) = open.pop() {
        match &module.types[ty].inner {
            TypeInner::Array { base, .. } => open.push(*base),
            TypeInner::Struct { members, span } => {
                open.extend(members.iter().map(|member| member.ty));
                if let [header, list] = &members[..]
                    && module.types[list.ty].inner.is_dynamically_sized(&module.types)
                {
                    // Rust has the header's twin, and takes the list to follow it without a gap.
                    assert_eq!(list.offset, module.types[header.ty].inner.size(module.to_ctx()));
                    continue;
                }
                let fields =
                    members.iter().map(|it| (it.name.clone().unwrap(), it.offset as usize));
                let name = module.types[ty].name.clone().unwrap();
                found.push((name, Layout(*span as usize, fields.collect())));
            }
            _ => {}
        }
    }
    found
}

/// What is wrong with a shader's shared structs.
fn faults(source: &str) -> Vec<String> {
    let twins = twins();
    let fault = |(name, theirs): (String, Layout)| match twins.get(&*name) {
        None => Some(format!("`{name}` has no Rust twin")),
        Some(ours) if *ours != theirs => {
            Some(format!("`{name}` is {theirs:?}, but its twin is {ours:?}"))
        }
        Some(_) => None,
    };
    shared_structs(&parse(source)).into_iter().filter_map(fault).collect()
}

#[test]
fn every_shared_struct_has_a_rust_twin_with_the_same_layout() {
    let mut seen = BTreeSet::new();
    for source in sources() {
        assert_eq!(faults(&source), [""; 0]);
        seen.extend(shared_structs(&parse(&source)).into_iter().map(|(name, _)| name));
    }
    assert_eq!(Vec::from_iter(seen), Vec::from_iter(twins().into_keys()), "a twin has no shader");
}

#[test]
fn struct_without_a_twin_or_with_another_layout_is_reported() {
    let nested =
        "struct New { a: u32 } @group(0) @binding(0) var<storage> all: array<array<New, 2>>;";
    assert_eq!(faults(nested), ["`New` has no Rust twin"]);
    let loaded = "struct New { a: u32 } fn load_new() -> New { return New(); }";
    assert_eq!(faults(loaded), ["`New` has no Rust twin"]);
    assert_eq!(faults("struct Local { a: u32 } var<workgroup> local: Local;"), [""; 0]);

    let range = |fields| {
        faults(&format!("struct StepSection {{ {fields} }} var<immediate> it: StepSection;"))
    };
    assert_eq!(range("start: u32, len: u32"), [""; 0]);
    for wrong in
        ["len: u32, start: u32", "start: u32, @align(8) len: u32", "start: u32, len: vec2u"]
    {
        assert_eq!(range(wrong).len(), 1, "{wrong}");
    }
}

#[test]
fn every_shader_file_is_among_the_checked_sources() {
    let sources = sources();
    for folder in ["wgsl", "include"] {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
        let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
        for path in files.filter(|path| path.extension().is_some_and(|it| it == "wgsl")) {
            let text = std::fs::read_to_string(&path).unwrap();
            assert!(sources.iter().any(|source| source.contains(&text)), "{}", path.display());
        }
    }
}

/// Asserts that a shader declares each of these constants, with the value that Rust has.
fn assert_constants(source: &str, expected: &[(&str, u32)]) {
    let module = parse(source);
    for &(name, value) in expected {
        let found = module.constants.iter().find(|(_, it)| it.name.as_deref() == Some(name));
        let found = found.map(|(_, constant)| &module.global_expressions[constant.init]);
        assert_eq!(found, Some(&Expression::Literal(Literal::U32(value))), "{name}");
    }
}

/// Pairs constants of a type with the WGSL constants of the same names.
macro_rules! same {
    ($owner:ident: $($name:ident),*) => { &[$((stringify!($name), $owner::$name as u32)),*] };
}

#[test]
fn shaders_and_rust_agree_on_flags_sizes_and_offsets() {
    let [_, cull, mesh, order, _, scans, emitter, _, instance_cull, ..] = &sources();
    assert_constants(cull, &[("NONE", StateRecord::NONE), ("GROUP_SIZE", InstanceGroup::SIZE)]);
    assert_constants(cull, same!(CullConstants: PERSPECTIVE, FIRST_INSTANCE, SCAN_BLOCK));
    assert_constants(cull, same!(DispatchCommand: THREADS, ROW));
    assert_constants(order, &[("MAX_CUTS", MAX_CUTS as u32)]);
    assert_constants(mesh, same!(MeshConstants: TEXTURED, UPSIDE_DOWN));
    assert_constants(
        order,
        same!(ParticleConstants: FACE_VELOCITY, FACE_AXIS, FACE_PLANE, ORIENTED, BY_DEPTH, BY_DISTANCE,
            BY_KEY, SORTED, RIBBON, ADDITIVE, PREMULTIPLIED, OPAQUE, TEXTURED, BLEND_FRAMES, UNLIT,
            UPSIDE_DOWN, BANDED, ALPHA_WEIGHTED, TINT_EMISSION, CULLED, PINNED, PIECES_SHIFT),
    );
    assert_constants(
        order,
        &[("MAX_BANDS", MAX_BANDS), ("SORT_BLOCK", SORT_BLOCK), ("MAX_LIGHTS", MAX_LIGHTS as u32)],
    );
    assert_constants(order, &[("SORT_ROUNDS", SORT_ROUNDS), ("INDEXED_QUADS", INDEXED_QUADS)]);
    let tags =
        [("SOURCE_HEADER_WORDS", SOURCE_HEADER_WORDS), ("TAG_INSTANCE_MASK", TAG_INSTANCE_MASK)];
    assert_constants(order, &tags);
    assert_constants(scans, &tags);
    assert_constants(
        scans,
        same!(KernelConstants: GROUP, RUN, GROUPS_IN_A_ROW, IDLE, EXPIRE, CLEAR, FROM_STEP, FROM_PARTICLES, FROM_PARENTS),
    );
    assert_constants(scans, same!(EmitterLayout: BLOCK, EMITTER_VECTORS, INSTANCE_VECTORS));
    assert_constants(
        scans,
        &[
            ("UPDATE", IndirectKernel::Update as u32),
            ("COUNT_OLD", IndirectKernel::CountOld as u32),
            ("TALLY_PARENTS", IndirectKernel::TallyParents as u32),
            ("BIRTH", IndirectKernel::Birth as u32),
            ("COUNT_NEWBORN", IndirectKernel::CountNewborn as u32),
            ("COMPACT", IndirectKernel::Compact as u32),
            ("MEASURE", IndirectKernel::Measure as u32),
            ("SPAWN_WORDS", GpuSpawn::WORDS as u32),
            ("STEP_ORIGIN_SHIFT", offset_of!(StepHeader, origin_shift) as u32 / 4),
            ("STEP_ROW", StepHeader::WORDS as u32),
            ("IN_MIRROR", StepSection::IN_MIRROR),
        ],
    );
    assert_constants(scans, same!(InstanceReport: MAXIMA));
    assert_constants(emitter, same!(HeightFieldHeader: MOST_TRIANGLES));
    assert_constants(emitter, same!(DepthHeader: MOST_PIXELS));
    let headers =
        [("HEIGHTS", HeightFieldHeader::WORDS as u32), ("DEPTHS", DepthHeader::WORDS as u32)];
    assert_constants(emitter, &headers);
    for source in [emitter, instance_cull] {
        assert_constants(
            source,
            same!(InstanceReport: MAX_SIZE, MAX_POSITION, MAX_NEGATED_POSITION, MAX_SPEED_SQUARED),
        );
    }
}

#[test]
fn the_particle_includes_agree_with_rust_on_their_flags() {
    let [.., styled] = &sources();
    assert_constants(styled, same!(ParticleStyle: CLOSED, MITERED, SMOOTHED, TEXTURE_IS_SRGB));
    let constants = same!(ParticleConstants: FACE_PLANE, SORTED, RIBBON, ADDITIVE, PREMULTIPLIED, OPAQUE,
        TEXTURED, BLEND_FRAMES, UNLIT, UPSIDE_DOWN, ALPHA_WEIGHTED, ENCODES_SRGB, HAS_DEPTH);
    let style = same!(ParticleStyle: CLOSED, MASKED, MASK_IS_SRGB, TEXTURE_WRAPS, MASK_WRAPS);
    for &(name, value) in constants.iter().chain(style) {
        assert_constants(styled, &[(&format!("FRAMEWRIGHT_{name}"), value)]);
    }
}
