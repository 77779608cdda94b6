//! Makes the textures and meshes of the shipped effects, and writes them into a folder:
//!
//! ```text
//! cargo run --release -p framewright-viewer --example effect_art -- runtime/effects
//! ```

mod meshes;
mod noise;
mod textures;

use std::path::PathBuf;

use anyhow::{Context, Result};

fn main() -> Result<()> {
    let folder =
        PathBuf::from(std::env::args_os().nth(1).context("name the folder to write into")?);
    for (name, picture) in textures::all() {
        picture.save(folder.join(name).with_extension("png"))?;
    }
    for (name, mesh) in meshes::all() {
        std::fs::write(folder.join(name).with_extension("glb"), mesh.to_glb()?)?;
    }
    Ok(())
}
