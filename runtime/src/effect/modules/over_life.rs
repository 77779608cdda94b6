//! The modules that animate a particle's appearance as it ages.

use super::schema::Phase::Update;
use super::schema::{BuiltInModule, field, module};
use crate::effect::compiled::Type::{Bool, Float, Vec4};

#[rustfmt::skip]
pub(super) const MODULES: &[BuiltInModule] = &[
    module("ColorOverLife", Update, None, &[field("factor", Vec4, "")],
        &["color = initial.color * factor;"]),
    module("SizeOverLife", Update, None, &[field("factor", Float, "")],
        &["size = initial.size * factor;"]),
    module("RotationOverLife", Update, None, &[field("angle", Float, "")],
        &["rotation = initial.rotation + radians(angle);"]),
    module("Spin", Update, None, &[field("speed", Float, "")],
        &["rotation += radians(speed) * dt;"]),
    module("Flipbook", Update, None,
        &[field("frames", Float, ""), field("fps", Float, "0"), field("start", Float, "0"),
          field("wrap", Bool, "false")],
        // Past the start of the last frame, a renderer would blend it into the first. The age stays
        // outside the `if`, which would lose its precision.
        &["let played = start + life * frames;
           let final_frame = floor(start) + max(ceil(frames) - 1, 0);
           let once = if(wrap, played, min(played, final_frame));
           frame = (if(fps == 0, once, start) + age * fps) % frames;"]),
];
