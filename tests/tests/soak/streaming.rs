//! A world that streams in and out, and ends with the memory that it began with.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use framewright::glam::{DVec3, Vec3, Vec4};
use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::packet::FramePacket;
use framewright::scene::*;
use framewright_tests::allocations::Meter;
use framewright_vulkan::ash::vk;
use framewright_vulkan::headless::{Headless, HeadlessDesc, Offscreen, OffscreenDesc};
use framewright_vulkan::{Allocator, GpuAllocator, Memory, MemoryRequest, Renderer, RendererDesc};

struct Counting(GpuAllocator, Arc<AtomicI64>, Vec<(u64, i64)>);

// SAFETY: all memory is the inner allocator's.
unsafe impl Allocator for Counting {
    fn allocate(&mut self, request: &MemoryRequest<'_>) -> Result<Memory, vk::Result> {
        let (memory, size) = (self.0.allocate(request)?, request.requirements.size as i64);
        self.2.push((memory.key, size));
        self.1.fetch_add(size, Relaxed);
        Ok(memory)
    }

    fn free(&mut self, memory: Memory) {
        let at = self.2.iter().position(|it| it.0 == memory.key).unwrap();
        self.1.fetch_sub(self.2.swap_remove(at).1, Relaxed);
        self.0.free(memory);
    }
}

struct Cell(Vec<PrimitiveId>, MaterialId, MeshId, TextureId);

fn load(scene: &mut Scene, random: &mut fastrand::Rng) -> Result<Cell, SceneError> {
    let side = random.u32(1..200);
    let texture = Texture::new(side, side, vec![random.u8(..); (4 * side * side) as usize])?;
    let mesh = Mesh::cube().with_tangents(&[Vec4::X; 24])?.with_lod(Mesh::quad(), 0.1)?;
    let (mesh, texture) =
        (scene.add_mesh(mesh.into_streamed())?, scene.add_texture(texture.into_streamed())?);
    scene.name_mesh(&format!("cell {}", random.u64(..)), mesh)?;
    let alpha = if random.u8(..4) == 0 { Alpha::Blended } else { Alpha::Opaque };
    let material = scene
        .add_material(Material::default().texture(texture).textures([texture]).alpha(alpha))?;
    let place = |n| Transform::from_xyz(f64::from(n), 0.0, -30.0);
    let ids = (0..100)
        .map(|n| scene.add(Primitive::new(mesh, material), place(n)))
        .collect::<Result<Vec<_>, _>>()?;
    scene.set_instances(ids[0], &[MeshInstance::at(Vec3::X); 200])?;
    Ok(Cell(ids, material, mesh, texture))
}

fn unload(scene: &mut Scene, Cell(ids, material, mesh, texture): Cell) -> Result<(), SceneError> {
    ids.into_iter().try_for_each(|id| scene.remove(id))?;
    scene.remove_material(material)?;
    scene.remove_mesh(mesh).and(scene.remove_texture(texture))
}

#[test]
fn world_that_streams_in_and_out_ends_with_the_memory_that_it_began_with() {
    let (meter, on_gpu) = (Meter::new(), Arc::new(AtomicI64::new(0)));
    // SAFETY: the allocator is for the description's own device, and is dropped before it.
    let host = unsafe {
        Headless::with_gpu(HeadlessDesc::default().validate(true).frames_in_flight(3), |gpu| {
            let inner = GpuAllocator::new(gpu.instance, gpu.physical_device, gpu.device).unwrap();
            gpu.allocator = Some(Box::new(Counting(inner, on_gpu.clone(), Vec::new())));
        })
    };
    let mut host = host.unwrap();
    let mut renderer =
        Renderer::new(host.gpu(), RendererDesc::default().asset_budget(100_000u64)).unwrap();
    let screen = Offscreen::new(&host, &renderer, OffscreenDesc::new(32, 32)).unwrap();
    let (mut scene, mut packet, scheduler) =
        (Scene::default(), FramePacket::default(), Scheduler::new(0).unwrap());
    let view = scene.add_view(View::perspective(1.0, 1.0, 0.1, 100.0)).unwrap();
    let (mut cells, mut memory) = (VecDeque::with_capacity(32), Vec::with_capacity(8));

    let loads = super::setting("SOAK_GPU_FRAMES", 1920) / 40;
    for tour in 0..5 {
        // The first two tours fill the pools.
        let mut random = fastrand::Rng::with_seed(tour);
        for frame in 0..loads + 160 {
            if frame < loads {
                cells.push_back(load(&mut scene, &mut random).unwrap());
                scene.interpolate_moves(Some(frame as f64..frame as f64 + 3.0)).unwrap();
                scene.set_position(cells[0].0[1], DVec3::Y * random.f64()).unwrap();
            }
            if cells.len() > 20 || frame >= loads {
                cells.pop_front().into_iter().for_each(|cell| unload(&mut scene, cell).unwrap());
            }
            scene.set_display_time(frame as f64).unwrap();
            host.frame(|frame| {
                renderer.prepare_lent(frame, scene.lend_packet(&scheduler, &mut packet))?;
                screen.draw(frame, &renderer, view)
            })
            .unwrap();
            scene.validate();
        }
        host.wait().unwrap();
        memory.push((meter.live_bytes() as i64, on_gpu.load(Relaxed)));
    }
    assert_eq!(host.validation().take(), [""; 0]);
    let (first, last) = (memory[1], memory[4]);
    assert!(
        last.0 < first.0 + (64 << 10) && last.1 < first.1 + (64 << 10) && last.1 < 2 << 20,
        "{memory:?}"
    );
}
