//! What there is to draw.

mod materials;
mod mesh_instances;
mod meshes;
mod moves;
pub(crate) mod primitives;
pub(crate) mod textures;
mod views;

use crate::arguments::non_null;
use crate::status::Result;

/// Gives the host up to `capacity` of `ids`, and returns the number of all.
///
/// # Safety
///
/// `target` is null, or has room for `capacity` ids.
unsafe fn list_ids<T>(
    ids: impl Iterator<Item: Into<T>>,
    target: *mut T,
    capacity: usize,
) -> Result<usize> {
    non_null((capacity == 0 || !target.is_null()).then_some(()), "ids")?;
    // SAFETY: the place is below `capacity`, so it is one of the host's.
    let write =
        |(n, id): (usize, T)| (n < capacity).then(|| unsafe { target.add(n).write_unaligned(id) });
    Ok(ids.map(Into::into).enumerate().map(write).fold(0, |count, _| count + 1))
}
