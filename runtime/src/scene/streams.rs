//! The host's own streams: a record of its type for each primitive, with marks of its own.

use std::any::Any;
use std::marker::PhantomData;

use bytemuck::Pod;
use framewright_jobs::Scheduler;
use framewright_shaders::Delta;
use framewright_shaders::internal::PagedStream;

use super::packing::pack;
use super::{PrimitiveId, Scene, SceneError};
use crate::packet::{HostDelta, StreamId};

/// A stream of the host's record type.
pub(super) trait HostStream: Any + Send + Sync {
    fn resize(&mut self, len: usize);
    fn zero(&mut self, slot: usize);
    fn resend(&mut self);
    fn reserve(&mut self, len: usize);
    fn for_each_page(&self, read: &mut dyn FnMut(&[u8]));
    #[cfg(any(test, feature = "validate"))]
    fn len(&self) -> usize;
    /// Moves the changes into `deltas[index]`, which it makes anew if that is missing or of another
    /// type.
    fn write(&mut self, scheduler: &Scheduler, deltas: &mut Vec<Box<dyn HostDelta>>, index: usize);
}

impl<T: Pod + Send + Sync> HostStream for PagedStream<T> {
    fn resize(&mut self, len: usize) {
        PagedStream::resize(self, len);
    }

    fn zero(&mut self, slot: usize) {
        self.set_if_changed(slot, T::zeroed());
    }

    #[cfg(any(test, feature = "validate"))]
    fn len(&self) -> usize {
        PagedStream::len(self)
    }

    fn resend(&mut self) {
        PagedStream::resend(self);
    }

    fn reserve(&mut self, len: usize) {
        PagedStream::reserve(self, len);
    }

    fn for_each_page(&self, read: &mut dyn FnMut(&[u8])) {
        self.pages().for_each(|page| read(bytemuck::cast_slice(page)));
    }

    fn write(&mut self, scheduler: &Scheduler, deltas: &mut Vec<Box<dyn HostDelta>>, index: usize) {
        let reused = deltas.get_mut(index).map(|delta| delta.as_mut() as &mut dyn Any);
        if let Some(delta) = reused.and_then(<dyn Any>::downcast_mut::<Delta<T>>) {
            self.take_outline(delta);
            return pack(scheduler, self, delta);
        }
        deltas.truncate(index);
        deltas.push(Box::new(Delta::<T>::default()));
        self.write(scheduler, deltas, index);
    }
}

const STALE: SceneError = SceneError::Stale("stream");

/// The host's own data for each primitive, such as a distance field's place in an atlas.
impl Scene {
    /// Adds a stream, whose changes [packets carry](crate::packet::FramePacket::stream) beside the
    /// primitives' own. A primitive's record starts as zero. Dynamic primitives have none.
    pub fn add_stream<T: Pod + Send + Sync>(&mut self) -> StreamId<T> {
        let mut stream = PagedStream::<T>::default();
        stream.reserve(self.reserved);
        stream.resize(self.states.len());
        self.streams.push(Box::new(stream));
        StreamId(self.streams.len() - 1, PhantomData)
    }

    /// A primitive's record in a stream, unless the primitive has been removed.
    pub fn record<T: Pod>(&self, stream: StreamId<T>, id: PrimitiveId) -> Option<&T> {
        let stream = self.streams.get(stream.0)?.as_ref() as &dyn Any;
        Some(&stream.downcast_ref::<PagedStream<T>>()?[self.find(id)?])
    }

    /// Marks a primitive's record in a stream as changed, and returns it.
    pub fn record_mut<T: Pod>(
        &mut self,
        stream: StreamId<T>,
        id: PrimitiveId,
    ) -> Result<&mut T, SceneError> {
        let slot = self.slot(id)?;
        let stream = self.streams.get_mut(stream.0).ok_or(STALE)?.as_mut() as &mut dyn Any;
        Ok(&mut stream.downcast_mut::<PagedStream<T>>().ok_or(STALE)?[slot])
    }
}
