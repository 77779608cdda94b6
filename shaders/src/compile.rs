//! WGSL to SPIR-V, so that nobody has to install a shader compiler.

use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};

/// Why a shader did not compile, with the line at fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct CompileError(String);

/// Compiles one entry point to SPIR-V for Vulkan 1.1, in which it is named `main`.
///
/// Clip space is left as the shader writes it, and no bounds checks are added.
pub fn compile_wgsl(source: &str, entry_point: &str) -> Result<Vec<u32>, CompileError> {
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
        Capabilities::IMMEDIATES | Capabilities::SHADER_INT64,
    )
    .validate(&module)
    .map_err(|error| CompileError(error.emit_to_string(source)))?;
    let options = spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::empty(),
        force_loop_bounding: false,
        ..Default::default()
    };
    spv::write_vec(&module, &info, &options, Some(&pipeline))
        .map_err(|error| CompileError(error.to_string()))
}
