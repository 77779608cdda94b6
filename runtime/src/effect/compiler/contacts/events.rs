//! Keeps where and when in the step a particle has collided or died, for those who hear of it.
//!
//! An event is a copy of the particle, so what it needs is in hidden attributes. A particle that has
//! died is simply moved back to the place of its death. An emitter whose events nobody hears pays
//! for none of this.

use super::declare_hidden;
use super::path::Path;
use crate::effect::compiled::definition::event;
use crate::effect::compiled::{ParticleEventKind, Value};
use crate::effect::document::Result;
use crate::effect::expression::{Scope, Term};
use crate::effect::modules::{self, Role, Usage};
use glam::{DVec3, Vec3};

/// Whether an attribute is one that the compiler has added for contacts.
pub(crate) fn is_hidden(attribute: &str) -> bool {
    attribute.starts_with("contact.") || attribute == event::DEATH_AGO
}

/// Which events have more to them than the particle at the end of the step.
#[derive(Clone, Copy)]
pub(crate) struct EventDetail {
    collisions: bool,
    deaths: bool,
}

impl EventDetail {
    pub(crate) fn new(stack: &[Usage], recorded: &[ParticleEventKind]) -> Self {
        let assigns =
            |name| stack.iter().any(|it| it.role == Role::AfterMove && it.assigns.contains(&name));
        let is_swept = stack.iter().any(|module| module.shape.is_some());
        Self {
            collisions: assigns("collided") && recorded.contains(&ParticleEventKind::Collision),
            deaths: is_swept && recorded.contains(&ParticleEventKind::Death),
        }
    }

    pub(crate) fn declare(self, scope: &mut Scope) {
        if self.collisions {
            declare_hidden(scope, event::CONTACT_POSITION, Value::Position(DVec3::ZERO));
            declare_hidden(scope, event::CONTACT_NORMAL, Vec3::ZERO.into());
            declare_hidden(scope, event::CONTACT_VELOCITY, Vec3::ZERO.into());
            declare_hidden(scope, event::CONTACT_AGO, Value::Float(0.0));
        }
        if self.deaths {
            declare_hidden(scope, event::DEATH_AGO, Value::Float(0.0));
        }
    }

    /// A contact after the particle's death is no collision. One that a module has made up by
    /// setting `collided` is at the end of the step, and has no normal.
    pub(super) fn record(self, scope: &mut Scope, path: &mut Path) -> Result<()> {
        const CODE: &str = "
            let death_time = min(death_time, saturate(1 - (age - lifetime) / step));
            let has_died = is_dead && death_time < 1;
            let death_ago = if(has_died, (1 - death_time) * step, 0);
            let is_late = has_contact && contact_time > death_time;
            let contact_ago = (1 - contact_time) * step;
            let contact_position = if(has_contact, contact_position, position);
            let contact_velocity = if(has_contact, contact_velocity, velocity);";
        if !(self.collisions || self.deaths) {
            return Ok(());
        }
        let is_dead = "let is_dead = !(alive && age < lifetime);";
        let mut state = modules::run(scope, path.state.clone(), is_dead, 0)?;
        state.set("death_time", Term::float(path.death_time(scope)?));
        let results = modules::run(scope, state, CODE, 0)?;
        let keep = |scope: &mut Scope, attribute: &str| {
            scope.built_in(attribute).ids = results.get(&attribute.replace('.', "_")).ids;
        };
        if self.collisions {
            let in_time = scope.graph.not(results.get("is_late").id());
            let collided = scope.built_in("collided").id();
            *scope.built_in("collided") = Term::bool(scope.graph.and(collided, in_time));
            event::CONTACT.into_iter().for_each(|attribute| keep(scope, attribute));
        }
        if self.deaths {
            let at_death = path.at(scope, results.get("death_time").id())?;
            for (name, then) in ["position", "velocity"].into_iter().zip(at_death) {
                let now = *scope.built_in(name);
                scope.built_in(name).ids =
                    then.or_else(scope.graph, results.get("has_died").id(), now).ids;
            }
            keep(scope, event::DEATH_AGO);
        }
        Ok(())
    }
}
