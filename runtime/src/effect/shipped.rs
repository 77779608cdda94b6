//! The files in this crate's `effects` folder, for the viewer: its package cannot hold them too.

macro_rules! files {
    ($($name:literal)*) => {
        &[$(($name, include_bytes!(concat!("../../effects/", $name)))),*]
    };
}

/// The name and the contents of each. As a constant, it adds nothing to a program that does not use it.
pub const SHIPPED_FILES: &[(&str, &[u8])] = files! {
    "billow.png" "burning_mesh.ron" "casing.glb" "clouds.png" "disc.glb" "dissolve.ron"
    "exhaust.ron" "explosion.ron" "fire.ron" "fireworks.ron" "flashes.png" "fountain.ron"
    "funnel.glb" "hail.ron" "heat_haze.ron" "impacts.ron" "knot.glb" "lightning.ron"
    "muzzle_flash.ron" "portal.ron" "rain.ron" "ring.png" "ripples.png" "rock.glb" "scorch.png"
    "shockwave.ron" "slash.png" "smoke.ron" "sparks.ron" "spot.png" "streaks.png" "sword.glb"
    "sword_trail.ron" "tongue.png" "tornado.ron" "trail.ron"
};
