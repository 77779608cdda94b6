//! Generates kernels for the demo's effects.

use framewright::effect::Effect;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    const FOLDER: &str = "src/demo/effects";
    println!("cargo::rerun-if-changed={FOLDER}");
    // Without optimisation, kernels would only lengthen the build.
    let is_optimised = !matches!(&*std::env::var("OPT_LEVEL")?, "0" | "1");
    let mut effects = Vec::new();
    for file in std::fs::read_dir(FOLDER)?.filter(|_| is_optimised) {
        effects.push(Effect::load(file?.path())?);
    }
    let kernels = framewright::particles::generate_kernels(&effects);
    Ok(std::fs::write(std::env::var("OUT_DIR")? + "/kernels.rs", kernels)?)
}
