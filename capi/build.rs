//! Names the shared library, so that a program looks for it by name and not where it was linked,
//! and generates the kernels of the host's effects.

fn main() {
    let setting = |name| std::env::var(name).unwrap_or_default();
    if setting("CARGO_CFG_TARGET_VENDOR") == "apple" {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libframewright_c.dylib");
    } else if setting("CARGO_CFG_TARGET_FAMILY") == "unix" {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libframewright_c.so");
    }
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "kernels")]
    if let Err(error) = generate_kernels() {
        println!("cargo::error=the effects in the folder FRAMEWRIGHT_KERNELS: {error}");
    }
}

#[cfg(feature = "kernels")]
fn generate_kernels() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-env-changed=FRAMEWRIGHT_KERNELS");
    let folder = std::env::var("FRAMEWRIGHT_KERNELS")?;
    println!("cargo::rerun-if-changed={folder}");
    let mut effects = Vec::new();
    for file in std::fs::read_dir(folder)? {
        let path = file?.path();
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron")) {
            effects.push(framewright::effect::Effect::load(path)?);
        }
    }
    let kernels = framewright::particles::generate_kernels(&effects);
    Ok(std::fs::write(std::env::var("OUT_DIR")? + "/kernels.rs", kernels)?)
}
