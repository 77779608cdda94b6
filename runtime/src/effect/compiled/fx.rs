//! The layout of the two tables that the FX processor fills and an effect reads: the array of
//! attached FX, and the channel of bursts.

use super::definition::{Table, TableColumn, TableKind};
use super::value::Type;

/// The columns of an array of `Fx`. A slot is one row, and holds one attached FX.
pub(crate) mod slot {
    /// Slots come in blocks of this many.
    pub(crate) const BLOCK: usize = 32;

    /// The parent's position: three high parts, then three low parts.
    pub(crate) const POSITION: usize = 0;
    /// The words of an `FxSample`.
    pub(crate) const SAMPLE: usize = 6;
    /// The speed at which the FX is shown to move.
    pub(crate) const SPEED: usize =
        SAMPLE + crate::effect::compiled::prediction::FxSample::<f32>::WORDS;
    pub(crate) const STYLE: usize = SPEED + 1;
    pub(crate) const VISIBLE: usize = STYLE + 1;
    /// Tells this FX from earlier ones in the same slot.
    pub(crate) const IDENTITY: usize = VISIBLE + 1;
    pub(crate) const EPOCH: usize = IDENTITY + 1;
    /// A bit for each slot that is visible. This column has one word for each block.
    pub(crate) const VISIBLE_BITS: usize = EPOCH + 1;
    /// A bit for each visible slot that the instance has not yet seen visible. This column has one
    /// word for each block.
    pub(crate) const NEW_BITS: usize = VISIBLE_BITS + 1;
    pub(crate) const WORDS: usize = NEW_BITS + 1;
}

/// The system attribute that holds a [`Clock`](super::prediction::Clock). The dot keeps expressions
/// from naming it.
pub(crate) const CLOCK: &str = "fx.clock";

/// The name of the channel of all bursts.
pub(crate) const BURSTS: &str = "fx_bursts";

pub(crate) const BURST_COLUMNS: [(&str, Type); 6] = [
    ("position", Type::Position),
    ("rotation", Type::Vec4),
    ("scale", Type::Float),
    ("velocity", Type::Vec3),
    ("subtype", Type::Int),
    ("style", Type::Int),
];

/// An array of `Fx`. Its columns have names so that a reload carries them over.
pub(crate) fn slot_table(name: &str) -> Table {
    let column = |word| TableColumn { name: format!("fx.{word}"), ty: Type::Int, word };
    let columns = (0..slot::WORDS).map(column).collect();
    Table { name: name.into(), kind: TableKind::Array, columns, is_fx: true }
}

/// A channel of `Bursts`. An instance gets its rows when the frame in which they are written ends, so
/// they start at the same time wherever in that frame the processor runs.
pub(crate) fn burst_table(name: &str) -> Table {
    let kind = TableKind::Channel { last_frame: true };
    let mut table = Table { name: name.into(), kind, columns: Vec::new(), is_fx: true };
    BURST_COLUMNS.iter().for_each(|&(name, ty)| table.add_column(name, ty));
    table
}
