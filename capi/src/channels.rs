//! Data channels: rows that the host appends in one frame, for any effect to read.

use std::ffi::{c_char, c_void};

use framewright::glam::{DVec3, Vec2, Vec3, Vec4};
use framewright::particles::Column;

use crate::arguments::{Choice, array, non_null, text};
use crate::effects::{FwType, TYPES};
use crate::status::{FwStatus, Result};
use crate::world::{FwWorld, change};

/// One column of the rows that go into a data channel.
#[repr(C)]
pub struct FwColumn {
    pub name: *const c_char,
    pub value_type: Choice<FwType>,
    /// One for each row.
    pub values: *const c_void,
}

/// The runtime's `Vec4` is aligned more strictly than the host's, so such columns are first copied
/// to `copies`.
///
/// # Safety
///
/// Each column has a name, and `rows` values of its type, which last for `'a`.
unsafe fn convert<'a>(
    given: &[FwColumn],
    rows: usize,
    copies: &'a mut Vec<Vec4>,
    columns: &mut Vec<Column<'a>>,
) -> Result {
    use FwType::{Bool, Float, Int, Position};
    // SAFETY: the caller vouches for the names and the values. Each type that is cast to has the
    // layout of the header's.
    unsafe {
        for column in given {
            if let FwType::Vec4 = FwType::of(column.value_type, column.values, 0)? {
                let values = array(column.values.cast(), rows, text(column.name, "name")?)?;
                copies.extend(values.iter().copied().map(Vec4::from_array));
            }
        }
        let mut copies = &copies[..];
        for column in given {
            let (name, first) = (text(column.name, "name")?, column.values);
            columns.push(match FwType::of(column.value_type, first, rows)? {
                Float => Column::new::<f32>(name, array(first.cast(), rows, name)?),
                FwType::Vec2 => Column::new::<Vec2>(name, array(first.cast(), rows, name)?),
                FwType::Vec3 => Column::new::<Vec3>(name, array(first.cast(), rows, name)?),
                Bool => Column::new::<bool>(name, array(first.cast(), rows, name)?),
                Int => Column::new::<u32>(name, array(first.cast(), rows, name)?),
                Position => Column::new::<DVec3>(name, array(first.cast(), rows, name)?),
                FwType::Vec4 => Column::new(name, copies.split_off(..rows).unwrap_or_default()),
            });
        }
    }
    Ok(())
}

/// Appends rows to a data channel, for this frame. A column that is left out reads as zeros in them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effects_write_channel(
    world: Option<&FwWorld>,
    channel: *const c_char,
    columns: *const FwColumn,
    column_count: usize,
    rows: usize,
) -> FwStatus {
    // SAFETY: the host promises that the names are strings, that there are `column_count` columns,
    // and that each has `rows` values of its type.
    change(world, |it| unsafe {
        let (given, channel) =
            (array(columns, column_count, "columns")?, text(channel, "channel")?);
        let (copies, columns) = &mut non_null(world, "world")?.kept().channel;
        copies.clear();
        columns.lend(|columns| {
            convert(given, rows, copies, columns)?;
            Ok(it.effects.write_channel(channel, columns)?)
        })
    })
}

/// Declares a data channel, or more of its columns, so that you can write to it before an effect that declares it is
/// added. The columns' values are ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effects_declare_channel(
    world: Option<&FwWorld>,
    channel: *const c_char,
    columns: *const FwColumn,
    column_count: usize,
) -> FwStatus {
    // SAFETY: the host promises that the names are strings, and that there are `column_count` columns.
    change(world, |it| unsafe {
        let typed = |it: &FwColumn| Ok((text(it.name, "name")?, it.value_type.decode(&TYPES)?));
        let columns: Result<Vec<_>> =
            array(columns, column_count, "columns")?.iter().map(typed).collect();
        Ok(it.effects.declare_channel(text(channel, "channel")?, &columns?)?)
    })
}
