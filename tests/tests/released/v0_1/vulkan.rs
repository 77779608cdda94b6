use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering::SeqCst};

use framewright::effect::{Effect, Target};
use framewright::particles::InstanceDesc;
use framewright::scene::{Material, Mesh, Primitive, View};
use framewright::{World, jobs::Scheduler, math::Transform, packet::FramePacket};
use framewright_vulkan::ash::vk;
use framewright_vulkan::headless::{Headless, HeadlessDesc, Offscreen, OffscreenDesc};
use framewright_vulkan::{
    Allocator, BufferDesc, Delta, DrawDesc, Error, Gpu, GpuAllocator, Memory, MemoryRequest,
    MeshPass, ParticlePass, PersistentBuffer, Readback, Renderer, RendererDesc, Stream,
};

use super::{Outcome, is_error, is_send, is_send_and_sync};

#[test]
fn types_cross_threads() {
    is_send::<(Gpu, Renderer, MeshPass, ParticlePass, PersistentBuffer<u32>, Readback)>();
    is_send_and_sync::<(Stream<u32>, Delta<u32>, Memory)>();
    is_error::<Error>();
}

/// Counts the pieces of memory that are out.
struct Counting(GpuAllocator, Arc<AtomicIsize>);

// SAFETY: it returns what the inner allocator does.
unsafe impl Allocator for Counting {
    fn allocate(&mut self, request: &MemoryRequest<'_>) -> Result<Memory, vk::Result> {
        let Memory { block, offset, mapped, key, .. } = self.0.allocate(request)?;
        self.1.fetch_add(1, SeqCst);
        Ok(Memory::new(block, offset, mapped, key))
    }

    fn free(&mut self, memory: Memory) {
        self.1.fetch_sub(1, SeqCst);
        self.0.free(memory);
    }
}

#[test]
fn buffer_uploads_its_changes_in_the_hosts_memory() -> Outcome {
    let pieces = Arc::new(AtomicIsize::new(0));
    // SAFETY: the allocator is for the description's own device, and is dropped before it.
    let mut host = unsafe {
        Headless::with_gpu(HeadlessDesc::default().validate(true), |gpu| {
            let inner = GpuAllocator::new(gpu.instance, gpu.physical_device, gpu.device).unwrap();
            gpu.allocator = Some(Box::new(Counting(inner, pieces.clone())));
        })
    }?;
    let (mut scores, mut delta) = (Stream::from(vec![0u32; 5000]), Delta::default());
    let mut buffer = PersistentBuffer::new(host.gpu(), BufferDesc::new("scores"))?;
    assert_eq!(host.frame(|frame| buffer.upload(frame, &mut scores))?.records, 5000);
    scores[4000] = 9;
    scores.take_changes(&mut delta);
    assert_eq!(host.frame(|frame| buffer.apply(frame, &delta))?.records, 1);

    let copy = host.frame(|frame| frame.read(buffer.buffer()))?;
    host.wait()?;
    assert!(copy.to_vec().as_deref() == Some(&scores[..]) && pieces.load(SeqCst) > 0);
    let validation = host.validation();
    drop((copy, buffer, host));
    assert_eq!((pieces.load(SeqCst), validation.take()), (0, Vec::new()));
    Ok(())
}

#[test]
fn renderer_draws_a_primitive_and_a_particle_of_each_target() -> Outcome {
    let (mut world, scheduler) = (World::new(), Scheduler::new(0)?);
    let view = world.scene.add_view(View::orthographic(8.0, 2.0, 0.0, 10.0))?;
    let red = world.scene.add_material(Material::new([1.0, 0.0, 0.0, 1.0]).unlit(true))?;
    let cube = Primitive::new(world.scene.add_mesh(Mesh::cube())?, red);
    world.scene.add(cube, Transform::from_xyz(-3.0, 0.0, -5.0))?;
    let dot = Effect::from_ron(
        r#"Effect(version: 1, bounds: Fixed((-1, -1, -1), (1, 1, 1)), emitters: [Emitter(name: "a",
            spawn: [Burst(1), Lifetime(9), Size(1), Color((0, 1, 0, 1))],
            renderers: [Sprite(blend: Opaque)])])"#,
    )?;
    for (x, target) in [(-1.0, Target::Cpu), (1.0, Target::Gpu)] {
        let id = world.effects.add(&dot.with_target(target)?)?;
        world.effects.spawn(id, InstanceDesc::at(Transform::from_xyz(x, 0.0, -5.0)))?;
    }

    let mut host = Headless::new(HeadlessDesc::default().validate(true))?;
    let mut renderer = Renderer::new(host.gpu(), RendererDesc::default().wait_for_pipelines(true))?;
    let screen = Offscreen::new(&host, &renderer, OffscreenDesc::new(64, 16))?;
    // SAFETY: the target is the screen's own.
    let particles = unsafe { ParticlePass::new(&renderer, screen.target()) }?;
    let mut packet = FramePacket::default();
    world.run_frame(&scheduler, &mut (), 0.125)?;
    world.write_packet(&scheduler, &mut packet);
    let picture = host.frame(|frame| {
        assert!(renderer.prepare(frame, &packet)?.scene_bytes > 0);
        let desc = DrawDesc::new(view, screen.extent());
        // SAFETY: both passes were made for the screen's target, and the area is the screen's.
        unsafe {
            screen.in_pass(frame, |frame| {
                renderer.draw(frame, screen.mesh_pass(), &desc)?;
                renderer.draw_particles(frame, &particles, &desc)
            })
        }?;
        screen.read(frame)
    })?;
    host.wait()?;
    let pixels = picture.to_vec::<[u8; 4]>().ok_or("the frame is unfinished")?;
    let lit =
        [8, 24, 40, 56].map(|x| pixels[8 * 64 + x].map(|it| it > 200)).map(|it| [it[0], it[1]]);
    assert_eq!(lit, [[true, false], [false, true], [false, true], [false, false]]);

    // The second of these two packets is not the one that the renderer expects.
    world.write_packet(&scheduler, &mut packet);
    world.write_packet(&scheduler, &mut packet);
    assert!(matches!(
        host.frame(|frame| renderer.prepare(frame, &packet)),
        Err(Error::Sequence(_))
    ));
    host.wait()?;
    assert_eq!(host.validation().take(), [""; 0]);
    Ok(())
}
