//! Decides in which order the modules of an `update` stack are compiled, and where the particle
//! moves.
//!
//! It moves just before the first module that needs its new position. A force that is written after
//! that module is brought forward, so that it takes part in the move, unless that would change what
//! the force reads.

use super::attributes;
use crate::effect::modules::{Role, Usage};

/// The modules of a stack, in the order in which they are compiled.
pub(super) struct Order<'u, 't> {
    pub(super) before_move: Vec<&'u Usage<'t>>,
    pub(super) after_move: Vec<&'u Usage<'t>>,
}

impl<'u, 't> Order<'u, 't> {
    /// With `joins_forces` false, the order is that of the file.
    pub(super) fn new(stack: &'u [Usage<'t>], joins_forces: bool) -> Self {
        let first = stack.iter().position(|module| module.role == Role::AfterMove);
        let (before, after) = stack.split_at(first.unwrap_or(stack.len()));
        let mut order = Self { before_move: before.iter().collect(), after_move: Vec::new() };
        for module in after {
            if joins_forces && module.role.is_force() && can_pass(module, &order.after_move) {
                order.before_move.push(module);
            } else {
                order.after_move.push(module);
            }
        }
        order
    }

    /// For each module before the move, whether it sets a declared attribute that a later one of the
    /// `chosen` reads, directly or through other such attributes.
    pub(super) fn feeds(&self, chosen: &[bool]) -> Vec<bool> {
        let mut feeds = vec![false; self.before_move.len()];
        for (index, module) in self.before_move.iter().enumerate().rev() {
            let [attribute] = module.assigns[..] else { continue };
            let mut later = index + 1..feeds.len();
            feeds[index] = !attributes::is_built_in(attribute)
                && later
                    .any(|it| (feeds[it] || chosen[it]) && self.before_move[it].reads(attribute));
        }
        feeds
    }
}

/// Whether `module` can be compiled before all of `earlier`. It can pass a collider, whose changes
/// to the motion it is meant to take part in, but nothing else that sets the motion.
pub(super) fn can_pass(module: &Usage, earlier: &[&Usage]) -> bool {
    earlier.iter().all(|other| {
        let is_collider = other.role == Role::AfterMove && other.assigns.contains(&"collided");
        other.assigns.iter().all(|&name| match name {
            "position" | "velocity" => is_collider,
            _ => !module.reads(name),
        })
    })
}
