//! Frames in flight, growth, and the device's limits.

use framewright::scene::Texture;
use framewright_vulkan::ash::{self, vk};
use framewright_vulkan::headless::{Headless, HeadlessDesc};
use framewright_vulkan::{BufferDesc, Error, Gpu, GpuDesc, PersistentBuffer, Requirements, Stream};

use crate::model::{Capture, Model, Step};
use crate::support::{BLACK, Host, RED, SIDE, Stage, Studio, at, paint};

/// Keeps a queue from starting anything that is submitted while this lives.
struct Hold {
    device: ash::Device,
    queue: vk::Queue,
    semaphore: vk::Semaphore,
    gates: u64,
}

impl Hold {
    fn new(host: &Host) -> Self {
        let (device, queue) = host.raw();
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: the host has Vulkan 1.3.
        let semaphore = unsafe { device.create_semaphore(&info, None) }.unwrap();
        let mut hold = Self { device: device.clone(), queue, semaphore, gates: 0 };
        hold.add_gate();
        hold
    }

    /// Has what is submitted from now on wait for one more gate. They count from 1.
    fn add_gate(&mut self) {
        self.gates += 1;
        let (waits, gate) = ([self.semaphore], [self.gates]);
        let mut values = vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&gate);
        let wait = vk::SubmitInfo::default()
            .wait_semaphores(&waits)
            .wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS])
            .push_next(&mut values);
        // SAFETY: the host is not using its queue.
        unsafe { self.device.queue_submit(self.queue, &[wait], vk::Fence::null()) }.unwrap();
    }

    fn open(&self, gate: u64) {
        let signal = vk::SemaphoreSignalInfo::default().semaphore(self.semaphore).value(gate);
        // SAFETY: the host is still alive, and gates are opened in order.
        unsafe { self.device.signal_semaphore(&signal) }.unwrap();
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.open(self.gates);
        // SAFETY: the host is still alive, and the semaphore is unused once its queue is idle.
        unsafe {
            self.device.queue_wait_idle(self.queue).unwrap();
            self.device.destroy_semaphore(self.semaphore, None);
        }
    }
}

#[test]
fn frames_that_wait_in_the_queue_each_see_their_own_data() {
    let mut host = Host::with(HeadlessDesc::default().vulkan_1_3(true).frames_in_flight(64));
    let (mut renderer, mut model) = (host.renderer(), Model::new());
    // The first round outgrows the buffers and the ring again and again. The second stays within them.
    for added in [700, 0] {
        let hold = Hold::new(&host);
        let mut frame = |_| {
            [Step::Add(added), Step::MoveAll, Step::Frame]
                .into_iter()
                .for_each(|step| model.apply(step));
            host.frame(|frame| model.render(frame, &mut renderer)).unwrap()
        };
        let captures: Vec<_> = (0..if added > 0 { 12 } else { 4 }).map(&mut frame).collect();
        assert!(!captures.iter().any(Capture::is_ready));
        drop(hold);
        host.wait().unwrap();
        captures.iter().for_each(Capture::check);
    }
}

#[test]
fn assets_and_renderer_that_are_dropped_outlive_the_frames_that_draw_them() {
    let host = Host::with(HeadlessDesc::default().vulkan_1_3(true).frames_in_flight(8));
    let Studio { mut host, mut renderer, screen, .. } =
        Studio::with(host, Default::default(), |it| it);
    let mut stage = Stage::new();
    let view = stage.flat_view();
    let hold = Hold::new(&host);
    let pictures = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]].map(|texel| {
        let texture = stage.add_texture(Texture::new(1, 1, texel).unwrap()).unwrap();
        let id = stage.square(paint([255; 3]).texture(texture), at(-3.0, 3.0, -1.0));
        let picture = host.frame(|frame| {
            renderer.prepare(frame, &stage.packet())?;
            screen.draw(frame, &renderer, view)?;
            screen.read(frame)
        });
        let material = stage.primitive(id).unwrap().material.unwrap();
        stage
            .remove(id)
            .and(stage.remove_material(material))
            .and(stage.remove_texture(texture))
            .unwrap();
        (picture.unwrap(), texel)
    });
    drop((renderer, screen, hold));
    host.wait().unwrap();
    pictures.iter().for_each(|(picture, texel)| assert_eq!(picture.bytes().unwrap()[..4], *texel));
}

#[test]
fn ring_wraps_without_overwriting_what_pending_frames_need() {
    let mut host = Host::with(HeadlessDesc::default().vulkan_1_3(true).frames_in_flight(3));
    let mut buffer = PersistentBuffer::new(host.gpu(), BufferDesc::new("numbers")).unwrap();
    let (mut stream, mut copies, mut sizes) = (Stream::new(), Vec::new(), Vec::new());
    // The ring first goes round at one size, and then is only just too small, again and again.
    let length = |n: u32| 14_000 + 1000 * n.saturating_sub(24) as usize;
    let mut hold = Hold::new(&host);
    for n in 0..64 {
        // The two frames before this one have not started while it is staged.
        (n >= 3).then(|| hold.open(u64::from(n) - 2));
        stream.resize(length(n));
        stream[0..length(n)].fill(n);
        let copy = host.frame(|frame| {
            buffer.upload(frame, &mut stream).and_then(|_| frame.read(buffer.buffer()))
        });
        copies.push(copy.unwrap());
        sizes.push(host.gpu().staging_bytes());
        hold.add_gate();
    }
    drop(hold);
    host.wait().unwrap();
    assert!(copies.iter().zip(0..).all(|(copy, n)| copy.to_vec() == Some(vec![n; length(n)])));
    assert!(sizes[24] == sizes[2] && sizes[24] < 24 * 56_000 / 2, "{sizes:?}");
}

#[test]
fn free_slots_never_draw_as_the_population_grows_and_shrinks() {
    let (mut studio, mut stage) = (Studio::new(), Stage::new());
    let (view, square) = (stage.flat_view(), stage.square_of(paint(RED)));
    let mut live = Vec::new();
    for (added, keep_every) in
        [(0, 1), (1, 1), (0, 0), (64, 1), (0, 5), (40, 3), (0, 0), (64, 7), (0, 0)]
    {
        for _ in 0..added {
            let cell = (0..64).find(|cell| live.iter().all(|(_, taken)| taken != cell)).unwrap();
            let place = at(f64::from(cell % 8) - 3.5, f64::from(cell / 8) - 3.5, -1.0);
            live.push((stage.add(square, place).unwrap(), cell));
        }
        live.retain(|&(id, _)| {
            id.index().checked_rem(keep_every) == Some(0) || stage.remove(id).is_err()
        });
        let picture = studio.shoot(&mut stage, view);
        assert_eq!(
            (picture.count(RED), picture.count(BLACK)),
            (64 * live.len(), (SIDE * SIDE) as usize - 64 * live.len())
        );
    }
}

#[test]
fn buffer_fills_the_binding_limit_and_past_it_the_error_names_the_limit() {
    let mut host = Host::new();
    let mut buffer =
        PersistentBuffer::<[u32; 1024]>::new(host.gpu(), BufferDesc::new("pages")).unwrap();
    let mut stream = Stream::new();
    let mut resize = |pages: u64| {
        stream.resize(pages as usize);
        stream[pages as usize - 1] = [1; 1024];
        host.frame(|frame| buffer.upload(frame, &mut stream))
            .map(|_| buffer.buffer().descriptor().range)
    };
    // This is the least limit that a device may have, and lavapipe's.
    let pages = (128 << 20) / 4096;
    let size = resize(pages).unwrap();
    match resize(pages + 1) {
        Err(error @ Error::Limit { allowed, .. }) => {
            assert!(
                size == allowed
                    && error
                        .to_string()
                        .contains("pages needs 134221824, but the device's maxStorageBufferRange")
            );
        }
        outcome => assert!(outcome.unwrap() > 128 << 20),
    }
    assert!(resize(10).unwrap() < 1 << 20);
}

#[test]
fn texture_past_the_limit_is_named_and_the_frame_goes_on_without_it() {
    let (mut host, mut stage) = (Host::new(), Stage::new());
    let mut renderer = host.renderer();
    let texture = stage.add_texture(Texture::new(1 << 17, 1, vec![0; 4 << 17]).unwrap()).unwrap();
    let (view, mut packet) = (stage.flat_view(), stage.packet());
    let failed = host.finish(|frame| {
        Ok([renderer.prepare(frame, &packet).err(), renderer.read_visible(frame, view).err()])
    });
    assert!(matches!(
        failed,
        [Some(Error::Limit { limit: "maxImageDimension2D", .. }), Some(Error::NotPrepared)]
    ));

    stage.remove_texture(texture).unwrap();
    packet.merge(&mut stage.packet()).unwrap();
    host.finish(|frame| renderer.prepare(frame, &packet));
}

#[test]
fn host_with_its_own_loop_spreads_a_frame_over_two_command_buffers() {
    let mut made = None;
    // SAFETY: the description is only read, and `gpu` is dropped before the device, once idle.
    let headless = unsafe {
        Headless::with_gpu(HeadlessDesc::default().validate(true), |it| {
            let desc = GpuDesc::new(it.instance, it.physical_device, it.device).timestamps(true);
            let families =
                it.instance.get_physical_device_queue_family_properties(it.physical_device);
            let needed = Requirements::default().queue_flags;
            let family = families.iter().position(|it| it.queue_flags.contains(needed));
            made = Gpu::new(desc).ok().zip(family);
        })
    };
    let host = Host::around(headless.unwrap());
    let ((mut gpu, family), (device, queue)) = (made.unwrap(), host.raw());
    let mut buffer = PersistentBuffer::new(&gpu, BufferDesc::new("numbers")).unwrap();
    // SAFETY: both command buffers are begun, recorded and submitted in order, and waited for.
    unsafe {
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(family as u32);
        let pool = device.create_command_pool(&info, None).unwrap();
        let info =
            vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(2);
        let commands = device.allocate_command_buffers(&info).unwrap();
        commands
            .iter()
            .for_each(|&it| device.begin_command_buffer(it, &Default::default()).unwrap());

        let mut stream = Stream::from(vec![1u32; 3]);
        buffer.upload(&mut gpu.begin_frame(commands[0]).unwrap(), &mut stream).unwrap();
        stream[1] = 2;
        let mut frame = gpu.continue_frame(commands[1]);
        buffer.upload(&mut frame, &mut stream).unwrap();
        let (copy, number) = (frame.read(buffer.buffer()).unwrap(), frame.number());

        commands.iter().for_each(|&it| device.end_command_buffer(it).unwrap());
        let submit = vk::SubmitInfo::default().command_buffers(&commands);
        device.queue_submit(queue, &[submit], vk::Fence::null()).unwrap();
        device.queue_wait_idle(queue).unwrap();
        device.destroy_command_pool(pool, None);
        assert_eq!((number, copy.bytes()), (1, None));
        gpu.frame_finished(number);
        assert_eq!((copy.to_vec(), gpu.timings().len()), (Some(vec![1u32, 2, 1]), 2));
    }
}
