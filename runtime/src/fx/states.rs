//! The states of the FX, by row, stored so that a step reads and writes as little as it can.
//!
//! What changes in every step is the parent, which fills one cache line. The rest is the FX's *own*
//! part. It seldom changes, so batches keep a copy by slot, and read it here only after a change.

use super::{FxState, Parent};
use crate::prefetch;
use glam::{DVec3, Quat, Vec3};

/// A parent. An FX with none counts as its own, at rest and unturned.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(super) struct ParentLine {
    pub(super) position: DVec3,
    /// The velocity, the angular velocity and the rotation.
    pub(super) floats: [f32; 10],
}

impl ParentLine {
    pub(super) const UNUSED: Self = Self { position: DVec3::ZERO, floats: [0.0; 10] };

    #[inline(always)]
    fn new(parent: Parent) -> Self {
        let (velocity, spin) = (parent.velocity, parent.angular_velocity);
        let [i, j, k, w] = parent.rotation.to_array();
        let floats = [velocity.x, velocity.y, velocity.z, spin.x, spin.y, spin.z, i, j, k, w];
        Self { position: parent.position, floats }
    }

    #[inline(always)]
    fn parent(&self) -> Parent {
        Parent::at(self.position)
            .velocity(Vec3::from_slice(&self.floats))
            .angular_velocity(Vec3::from_slice(&self.floats[3..]))
            .rotation(Quat::from_slice(&self.floats[6..]))
    }
}

/// All of a state but its parent.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Own {
    /// From the parent, so it is zero if there is none.
    offset: DVec3,
    rotation: [f32; 4],
    scale: f32,
    pub(super) style: u16,
    pub(super) hidden: bool,
}

impl Own {
    /// The words of its pose in the parent's frame.
    #[inline(always)]
    pub(super) fn pose(&self) -> [f32; 8] {
        let (Vec3 { x, y, z }, [i, j, k, w]) = (self.offset.as_vec3(), self.rotation);
        [x, y, z, i, j, k, w, self.scale]
    }

    /// It compares bits, so that the compiler can tell that a value is the same as itself.
    #[inline(always)]
    fn is(&self, other: &Self) -> bool {
        let wide = |a: f64, b: f64| a.to_bits() == b.to_bits();
        let same = |a: f32, b: f32| a.to_bits() == b.to_bits();
        let (a, b, [i, j, k, w], [p, q, r, s]) =
            (self.offset, other.offset, self.rotation, other.rotation);
        (wide(a.x, b.x) & wide(a.y, b.y) & wide(a.z, b.z))
            & (same(i, p) & same(j, q) & same(k, r) & same(w, s) & same(self.scale, other.scale))
            & (self.style == other.style)
            & (self.hidden == other.hidden)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Flags {
    has_parent: bool,
    /// The [`States::pass`] in which the own part last changed. It wraps, which only costs a copy.
    pub(super) changed_in: u8,
}

/// One row's state, for changing.
pub(super) struct StateMut<'a>(
    pub(super) &'a mut ParentLine,
    pub(super) &'a mut Own,
    pub(super) &'a mut Flags,
);

/// What a change has done to a state.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Changed {
    /// The new state is not valid, so the old one stays.
    Refused,
    ParentOnly,
    Own,
}

#[inline(always)]
fn join(line: &ParentLine, own: &Own, has_parent: bool) -> FxState {
    let (parent, position) =
        if has_parent { (Some(line.parent()), own.offset) } else { (None, line.position) };
    let Own { scale, style, hidden, .. } = *own;
    FxState { parent, position, rotation: Quat::from_array(own.rotation), scale, style, hidden }
}

#[inline(always)]
pub(super) fn split(state: &FxState) -> (ParentLine, Own) {
    let FxState { parent, position, rotation, scale, style, hidden } = *state;
    let offset = if parent.is_some() { position } else { DVec3::ZERO };
    let own = Own { offset, rotation: rotation.to_array(), scale, style, hidden };
    (ParentLine::new(state.carrier()), own)
}

impl StateMut<'_> {
    /// Applies `change` if it leaves the state valid. Where that only sets a new parent in place of an
    /// old one, the compiled code reads neither the old parent nor the own part.
    #[inline(always)]
    pub(super) fn change(self, pass: u8, change: impl FnOnce(&mut FxState)) -> Changed {
        if self.2.has_parent {
            self.apply(true, pass, change)
        } else {
            self.apply(false, pass, change)
        }
    }

    #[inline(always)]
    fn apply(self, has_parent: bool, pass: u8, change: impl FnOnce(&mut FxState)) -> Changed {
        let Self(line, own, flags) = self;
        let old = *own;
        let mut state = join(line, &old, has_parent);
        change(&mut state);
        let (new_line, new) = split(&state);
        let is_same = new.is(&old) & (state.parent.is_some() == has_parent);
        if !(state.carrier().is_valid() && (is_same || state.is_valid())) {
            return Changed::Refused;
        }
        *line = new_line;
        if is_same {
            return Changed::ParentOnly;
        }
        (*own, *flags) = (new, Flags { has_parent: state.parent.is_some(), changed_in: pass });
        Changed::Own
    }
}

/// Three lists of one length, which is at least that of the rows in use.
#[derive(Default)]
pub(super) struct States {
    pub(super) parents: Vec<ParentLine>,
    pub(super) own: Vec<Own>,
    pub(super) flags: Vec<Flags>,
    /// The number of the next pass of the processor. It wraps.
    pub(super) pass: u8,
    /// Whether any FX with a slot may have a new own part since the last pass.
    pub(super) has_own_changes: bool,
}

impl States {
    /// What a row takes.
    pub(super) const BYTES: usize = size_of::<ParentLine>() + size_of::<Own>() + size_of::<Flags>();

    pub(super) fn get(&self, row: usize) -> FxState {
        join(&self.parents[row], &self.own[row], self.flags[row].has_parent)
    }

    pub(super) fn prefetch(&self, row: u32) {
        prefetch::line(self.parents.as_ptr().wrapping_add(row as usize));
        prefetch::line(self.flags.as_ptr().wrapping_add(row as usize));
        prefetch::record(&self.own, row);
    }

    pub(super) fn set(&mut self, row: usize, state: &FxState) {
        if row >= self.parents.len() {
            // Doubling would leave up to half of the pool's memory unused.
            let room = if row < self.parents.capacity() { 0 } else { row + row / 8 + 64 };
            self.resize(row + 1, room);
        }
        (self.parents[row], self.own[row]) = split(state);
        self.flags[row] = Flags { has_parent: state.parent.is_some(), changed_in: self.pass };
    }

    /// Applies `change` if it leaves the state valid. Returns false if it does not.
    #[inline]
    pub(super) fn change(&mut self, row: usize, change: impl FnOnce(&mut FxState)) -> bool {
        let state = StateMut(&mut self.parents[row], &mut self.own[row], &mut self.flags[row]);
        let changed = state.change(self.pass, change);
        self.has_own_changes |= changed == Changed::Own;
        changed != Changed::Refused
    }

    fn resize(&mut self, rows: usize, room: usize) {
        fn resize<T: Clone>(list: &mut Vec<T>, rows: usize, room: usize, filler: T) {
            list.reserve_exact(room.saturating_sub(list.len()));
            list.resize(rows, filler);
        }
        resize(&mut self.parents, rows, room, ParentLine::UNUSED);
        resize(&mut self.own, rows, room, Own::default());
        resize(&mut self.flags, rows, room, Flags::default());
    }

    /// Gives back the memory of the rows from `rows` on.
    pub(super) fn shrink_to(&mut self, rows: usize) {
        self.resize(rows, 0);
        self.parents.shrink_to_fit();
        self.own.shrink_to_fit();
        self.flags.shrink_to_fit();
    }

    /// Notes that the batches have copied every change.
    pub(super) fn end_pass(&mut self) {
        (self.pass, self.has_own_changes) = (self.pass.wrapping_add(1), false);
    }
}
