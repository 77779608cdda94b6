//! WGSL to SPIR-V, so that nobody has to install a shader compiler.

use naga::back::spv::{self, ZeroInitializeWorkgroupMemoryMode as Zeroing};
use naga::valid::{Capabilities, ValidationFlags, Validator};

/// Why a shader did not compile, with the line at fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct CompileError(String);

/// Compiles one entry point to SPIR-V for Vulkan 1.1, in which it is named `main`.
///
/// Clip space is left as the shader writes it, and no bounds checks are added.
pub fn compile_wgsl(source: &str, entry_point: &str) -> Result<Vec<u32>, CompileError> {
    compile(source, entry_point, Zeroing::Polyfill)
}

/// Like [`compile_wgsl`], for a shader that writes its workgroup memory before it reads it. This
/// leaves out the zeroing of that memory, which a single thread would do while the others wait.
pub fn compile_wgsl_unzeroed(source: &str, entry_point: &str) -> Result<Vec<u32>, CompileError> {
    compile(source, entry_point, Zeroing::None)
}

fn compile(source: &str, entry_point: &str, zeroing: Zeroing) -> Result<Vec<u32>, CompileError> {
    let mut module = naga::front::wgsl::parse_str(source)
        .map_err(|error| CompileError(error.emit_to_string(source)))?;
    module.entry_points.retain(|entry| entry.name == entry_point);
    let Some(entry) = module.entry_points.first_mut() else {
        return Err(CompileError(format!("the shader has no entry point `{entry_point}`")));
    };
    entry.name = "main".into();
    let pipeline = spv::PipelineOptions { shader_stage: entry.stage, entry_point: "main".into() };

    let info = Validator::new(
        ValidationFlags::all(),
        Capabilities::IMMEDIATES
            | Capabilities::SHADER_INT64
            | Capabilities::TEXTURE_AND_SAMPLER_BINDING_ARRAY
            | Capabilities::TEXTURE_AND_SAMPLER_BINDING_ARRAY_NON_UNIFORM_INDEXING
            | Capabilities::MEMORY_DECORATION_COHERENT,
    )
    .validate(&module)
    .map_err(|error| CompileError(error.emit_to_string(source)))?;
    let options = spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::empty(),
        force_loop_bounding: false,
        zero_initialize_workgroup_memory: zeroing,
        ..Default::default()
    };
    spv::write_vec(&module, &info, &options, Some(&pipeline))
        .map(without_workgroup_strides)
        .map_err(|error| CompileError(error.to_string()))
}

/// naga gives every array type a stride, which Vulkan forbids in workgroup memory. This takes it off
/// the types of workgroup variables, unless a buffer or another array has the same type.
fn without_workgroup_strides(spirv: Vec<u32>) -> Vec<u32> {
    const HEADER_WORDS: usize = 5;
    const OP_TYPE_ARRAY: u32 = 28;
    const OP_TYPE_RUNTIME_ARRAY: u32 = 29;
    const OP_TYPE_STRUCT: u32 = 30;
    const OP_TYPE_POINTER: u32 = 32;
    const OP_DECORATE: u32 = 71;
    const WORKGROUP: u32 = 4;
    const ARRAY_STRIDE: u32 = 6;

    let (header, mut rest) = spirv.split_at(HEADER_WORDS);
    let mut instructions = Vec::new();
    let (mut in_workgroup, mut nested) = (Vec::new(), Vec::new());
    while let Some(&first) = rest.first() {
        let (instruction, later) = rest.split_at((first >> 16) as usize);
        match (first & 0xffff, &instruction[1..]) {
            (OP_TYPE_POINTER, &[_, WORKGROUP, pointee]) => in_workgroup.push(pointee),
            (OP_TYPE_ARRAY | OP_TYPE_RUNTIME_ARRAY | OP_TYPE_STRUCT, [_, parts @ ..]) => {
                nested.extend_from_slice(parts);
            }
            _ => {}
        }
        instructions.push(instruction);
        rest = later;
    }
    instructions.retain(|instruction| match (instruction[0] & 0xffff, &instruction[1..]) {
        (OP_DECORATE, [ty, ARRAY_STRIDE, _]) => !in_workgroup.contains(ty) || nested.contains(ty),
        _ => true,
    });
    [header, &instructions.concat()].concat()
}
