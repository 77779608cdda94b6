//! The name `camera.position`. `compiler/camera.rs` keeps it away from all that is simulated.

use super::scope::Scope;
use super::spaces;
use super::term::Term;
use crate::effect::compiled::Type;
use crate::effect::compiled::definition::column;
use crate::effect::document::{Diagnostic, Result};

/// What an earlier compilation of the same effect has found out about the camera.
#[derive(Default)]
pub(crate) struct CameraUse {
    /// For each emitter and each of its attributes, the components that depend on the camera.
    pub(crate) dependents: Vec<Vec<[bool; 4]>>,
    /// Uses past this offset in the file read the world's origin, so that the one at fault can be found.
    pub(crate) last: Option<usize>,
}

/// The value of `camera.name`, in an expression that has the word `camera` at `file_offset`.
pub(super) fn member(scope: &mut Scope, name: &str, at: usize, file_offset: usize) -> Result<Term> {
    if name != "position" {
        return Err(Diagnostic::unknown(at, "camera value", name, ["position"]));
    }
    let is_read = scope.effect.camera.last.is_none_or(|last| file_offset <= last);
    let [high, low] = [0, 3].map(|first| match is_read {
        true => scope.graph.instance_vector(column::CAMERA + first),
        false => [scope.graph.constant(0.0); 3],
    });
    Ok(Term::new(Type::Position, &spaces::world_point(scope, high, low)))
}
