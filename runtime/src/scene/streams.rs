//! The host's own streams: a record of its type for each primitive, with marks of its own.

use std::any::Any;
use std::marker::PhantomData;

use bytemuck::Pod;
use framewright_jobs::Scheduler;
use framewright_shaders::{Delta, Stream};

use super::transforms::pack;
use super::{PrimitiveId, Scene, SceneError};
use crate::packet::{HostDelta, StreamId};

/// A [`Stream`] of the host's record type.
pub(super) trait HostStream: Any + Send + Sync {
    fn resize(&mut self, len: usize);
    fn zero(&mut self, slot: usize);
    fn resend(&mut self);
    fn bytes(&self) -> &[u8];
    #[cfg(any(test, feature = "validate"))]
    fn len(&self) -> usize;
    /// Moves the changes into `deltas[index]`, which it makes anew if that is missing or of another
    /// type.
    fn write(&mut self, scheduler: &Scheduler, deltas: &mut Vec<Box<dyn HostDelta>>, index: usize);
}

impl<T: Pod + Send + Sync> HostStream for Stream<T> {
    fn resize(&mut self, len: usize) {
        Stream::resize(self, len);
    }

    fn zero(&mut self, slot: usize) {
        self.set_if_changed(slot, T::zeroed());
    }

    #[cfg(any(test, feature = "validate"))]
    fn len(&self) -> usize {
        <[T]>::len(self)
    }

    fn resend(&mut self) {
        Stream::resend(self);
    }

    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }

    fn write(&mut self, scheduler: &Scheduler, deltas: &mut Vec<Box<dyn HostDelta>>, index: usize) {
        let reused = deltas.get_mut(index).map(|delta| delta.as_mut() as &mut dyn Any);
        if let Some(delta) = reused.and_then(<dyn Any>::downcast_mut::<Delta<T>>) {
            return pack(scheduler, self, delta, |record| *record);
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
        let mut stream = Stream::<T>::new();
        stream.resize(self.states.len());
        self.streams.push(Box::new(stream));
        StreamId(self.streams.len() - 1, PhantomData)
    }

    /// A primitive's record in a stream, unless the primitive has been removed.
    pub fn record<T: Pod>(&self, stream: StreamId<T>, id: PrimitiveId) -> Option<&T> {
        let stream = self.streams.get(stream.0)?.as_ref() as &dyn Any;
        stream.downcast_ref::<Stream<T>>()?.get(self.find(id)?)
    }

    /// Marks a primitive's record in a stream as changed, and returns it.
    pub fn record_mut<T: Pod>(
        &mut self,
        stream: StreamId<T>,
        id: PrimitiveId,
    ) -> Result<&mut T, SceneError> {
        let slot = self.slot(id)?;
        let stream = self.streams.get_mut(stream.0).ok_or(STALE)?.as_mut() as &mut dyn Any;
        Ok(&mut stream.downcast_mut::<Stream<T>>().ok_or(STALE)?[slot])
    }
}
