//! The state hash, by which two runs or two machines tell whether they simulated the same bits.

use xxhash_rust::xxh3::Xxh3Default;

/// Hashes simulated state (XXH3, 64 bits), with the same result on every little-endian platform.
///
/// It is a [`std::hash::Hasher`], so `value.hash(&mut hasher)` works. Floats have no `Hash`, and go
/// in by their bits through [`write_pod`](Self::write_pod).
#[derive(Clone, Default)]
pub struct StateHasher(Xxh3Default);

impl StateHasher {
    /// A hasher that has seen nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the bytes of plain values: numbers, glam vectors, or the host's own `Pod` records.
    pub fn write_pod<T: bytemuck::NoUninit>(&mut self, values: &[T]) {
        self.0.update(bytemuck::cast_slice(values));
    }
}

impl std::hash::Hasher for StateHasher {
    fn finish(&self) -> u64 {
        self.0.digest()
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    // Lengths and discriminants must hash alike on 32-bit and 64-bit machines.
    fn write_usize(&mut self, value: usize) {
        self.write_u64(value as u64);
    }
}

impl std::fmt::Debug for StateHasher {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "StateHasher({:016x})", self.0.digest())
    }
}
