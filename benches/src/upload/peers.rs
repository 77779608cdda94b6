//! wgpu, given one write for each run of changed records.

use framewright::jobs::Scheduler;
use wgpu::BufferUsages as Usage;
use wgpu::util::StagingBelt;

use super::plain::{Array, Record};
use super::workload::{Moves, runs};

pub(super) struct Wgpu {
    array: Array,
    buffer: wgpu::Buffer,
    belt: StagingBelt,
    device: wgpu::Device,
    queue: wgpu::Queue,
}

fn buffer(device: &wgpu::Device, size: usize, usage: Usage) -> wgpu::Buffer {
    let usage = usage | Usage::COPY_DST;
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: size as u64,
        usage,
        mapped_at_creation: false,
    })
}

impl Wgpu {
    pub(super) fn new(count: usize, scheduler: &Scheduler) -> Self {
        let flags = wgpu::InstanceFlags::empty();
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            flags,
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        });
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options)).unwrap();
        let (device, queue) =
            pollster::block_on(adapter.request_device(&Default::default())).unwrap();
        let array = Array::new(count, scheduler);
        let buffer = buffer(&device, array.bytes().len(), Usage::STORAGE | Usage::COPY_SRC);
        queue.write_buffer(&buffer, 0, array.bytes());
        Self { array, buffer, belt: StagingBelt::new(device.clone(), 16 << 20), device, queue }
    }

    pub(super) fn frame(&mut self, moves: &Moves, with_belt: bool) {
        self.array.write(moves, &mut []);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        for run in runs(&moves.indices) {
            let offset = (run.start * size_of::<Record>()) as u64;
            let bytes: &[u8] = bytemuck::cast_slice(&self.array.records[run]);
            if with_belt {
                let size = wgpu::BufferSize::new(bytes.len() as u64).unwrap();
                self.belt
                    .write_buffer(&mut encoder, &self.buffer, offset, size)
                    .copy_from_slice(bytes);
            } else {
                self.queue.write_buffer(&self.buffer, offset, bytes);
            }
        }
        self.belt.finish();
        self.queue.submit([encoder.finish()]);
        self.belt.recall();
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    }

    pub(super) fn check(&self, moves: &Moves) {
        let copy = buffer(&self.device, self.array.bytes().len(), Usage::MAP_READ);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(&self.buffer, 0, &copy, 0, copy.size());
        self.queue.submit([encoder.finish()]);
        copy.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        self.array.check(moves);
        assert!(*copy.get_mapped_range(..).unwrap() == *self.array.bytes());
    }
}
