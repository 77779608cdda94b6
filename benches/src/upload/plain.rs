//! The baselines that keep one array of 112-byte records. They use every thread that ours does.

use std::rc::Rc;

use bytemuck::{Pod, Zeroable};
use framewright::jobs::{Scheduler, chunks, chunks_mut};
use framewright::math::Transform;
use framewright_vulkan::ash::vk;
use framewright_vulkan::gpu_allocator::MemoryLocation;

use super::raw::{Context, RawBuffer};
use super::workload::Moves;

#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Record {
    pub(super) transform: [[f32; 3]; 4],
    previous: [[f32; 3]; 4],
    state: [u32; 4],
}

impl Record {
    #[inline]
    pub(super) fn move_to(&mut self, transform: &Transform) {
        let [x, y, z] = transform.linear.to_cols_array_2d();
        self.previous = self.transform;
        self.transform = [x, y, z, transform.translation.as_vec3().to_array()];
    }
}

pub(super) struct Array {
    pub(super) records: Vec<Record>,
    scheduler: Scheduler,
}

impl Array {
    pub(super) fn new(count: usize, scheduler: &Scheduler) -> Self {
        Self { records: vec![Record::zeroed(); count], scheduler: scheduler.clone() }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.records)
    }

    /// Writes the moves. Unless `packed` is empty, each record is copied there while it is in cache.
    pub(super) fn write(&mut self, moves: &Moves, packed: &mut [Record]) {
        const PIECE: usize = 2048;
        let (mut records, mut first, mut packed) =
            (&mut self.records[..], 0, packed.chunks_mut(PIECE));
        let mut pieces = Vec::new();
        for (indices, transforms) in moves.indices.chunks(PIECE).zip(moves.transforms.chunks(PIECE))
        {
            let end = indices[indices.len() - 1] + 1;
            let own = records.split_off_mut(..end - first).unwrap();
            pieces.push((
                own,
                std::mem::replace(&mut first, end),
                indices,
                transforms,
                packed.next(),
            ));
        }
        self.scheduler.for_each(
            &mut pieces[..],
            |(records, first, indices, transforms, packed)| {
                for (n, (&index, transform)) in indices.iter().zip(*transforms).enumerate() {
                    let record = &mut records[index - *first];
                    record.move_to(transform);
                    if let Some(packed) = packed {
                        packed[n] = *record;
                    }
                }
            },
        );
    }

    pub(super) fn check(&self, moves: &Moves) {
        let arrived = |(&index, to): (&usize, &Transform)| {
            self.records[index].transform[3] == to.translation.as_vec3().to_array()
        };
        assert!(moves.indices.iter().zip(&moves.transforms).all(arrived));
    }
}

/// Uploads the whole array in every frame.
pub(super) struct Full {
    array: Array,
    staging: RawBuffer,
    on_gpu: RawBuffer,
    context: Rc<Context>,
}

impl Full {
    pub(super) fn new(context: &Rc<Context>, count: usize) -> Self {
        let buffer = |location| {
            RawBuffer::new(
                context,
                count * size_of::<Record>(),
                vk::BufferUsageFlags::STORAGE_BUFFER,
                location,
            )
        };
        let (staging, on_gpu) = (buffer(MemoryLocation::CpuToGpu), buffer(MemoryLocation::GpuOnly));
        Self {
            array: Array::new(count, &context.scheduler),
            staging,
            on_gpu,
            context: context.clone(),
        }
    }

    pub(super) fn frame(&mut self, moves: &Moves) {
        const PIECE: usize = 8 << 20;
        self.array.write(moves, &mut []);
        let pieces = (chunks_mut(self.staging.bytes(), PIECE), chunks(self.array.bytes(), PIECE));
        self.context.scheduler.for_each(pieces, |(to, from)| to.copy_from_slice(from));
        self.context.frame(|frame| {
            self.staging.copy_to(frame, &self.on_gpu);
            Ok(())
        });
    }

    pub(super) fn check(&self, moves: &Moves) {
        let mut copy = RawBuffer::new(
            &self.context,
            self.array.bytes().len(),
            Default::default(),
            MemoryLocation::GpuToCpu,
        );
        self.context.frame(|frame| {
            self.on_gpu.copy_to(frame, &copy);
            Ok(())
        });
        self.array.check(moves);
        assert!(copy.bytes() == self.array.bytes());
    }
}
