//! The scene and the particles on the least device that Framewright takes, and on one that fails.

mod commands;
mod driver;
mod overflow;

use std::collections::BTreeSet;

use framewright::effect::Target;
use framewright::glam::Vec3;
use framewright::scene::{MeshInstance, Texture, View};
use framewright_vulkan::ash::vk;
use framewright_vulkan::headless::{Offscreen, OffscreenDesc};
use framewright_vulkan::{
    BufferDesc, Error, PersistentBuffer, Renderer, RendererDesc, Stream, UploadMethod, UploadPolicy,
};

use crate::model::{Model, Span, Step};
use crate::particles::Set;
use crate::particles::targets::add_every_renderer;
use crate::support::{Host, Picture, SIDE, Stage, Studio, at};
use driver::driver;

const GIB: u64 = 1 << 30;

fn assert_no_offence() {
    assert_eq!(driver(|it| std::mem::take(&mut it.offences)), [""; 0]);
}

fn add_particles_of_both_targets(set: &mut Set) {
    for (target, z) in [(Target::Cpu, -1.0), (Target::Gpu, 1.0)] {
        set.target = target;
        add_every_renderer(set, z);
    }
}

#[test]
fn scene_follows_the_model_on_the_least_device() {
    let mut host = driver::host(GIB);
    let (mut renderer, mut model) = (host.renderer(), Model::new());
    let some = Span { first: 0.1, count: 500, step: 3 };
    for step in [Step::Add(7), Step::Add(3000), Step::Remove(some), Step::MoveAll, Step::Add(900)] {
        [step, Step::Frame].into_iter().for_each(|step| model.apply(step));
        host.finish(|frame| model.render(frame, &mut renderer)).check();
    }
    assert_no_offence();
}

#[test]
fn particles_of_both_targets_look_the_same_on_the_least_device() {
    let [wanted, found] = [Host::new(), driver::host(GIB)].map(|host| {
        let mut set = Set::with(host, RendererDesc::default(), |it| it);
        add_particles_of_both_targets(&mut set);
        [set.shoot(), set.shoot()]
    });
    assert!(wanted == found);
    assert_no_offence();
}

#[test]
fn what_is_too_large_for_the_least_device_is_split_or_refused_by_the_limit_s_name() {
    let mut host = driver::host(48 << 20);
    let scatter = UploadPolicy::default().method(UploadMethod::Scatter);
    let mut buffer =
        PersistentBuffer::new(host.gpu(), BufferDesc::new("x").policy(scatter)).unwrap();
    // It takes two dispatches, and more staging memory than one allocation has.
    let mut stream = Stream::from((0..65_535 * 128 + 1000).collect::<Vec<u32>>());
    let copy = host.finish(|frame| {
        buffer.upload(frame, &mut stream)?;
        frame.read(buffer.buffer())
    });
    assert!(copy.to_vec::<u32>().unwrap() == *stream);

    stream.resize(13 << 20);
    let error = host.frame(|frame| buffer.upload(frame, &mut stream)).unwrap_err();
    assert!(matches!(error, Error::Limit { limit: "maxMemoryAllocationSize", .. }), "{error}");

    let (mut renderer, mut stage) = (host.renderer(), Stage::new());
    let texture = Texture::new(4097, 1, vec![0; 4 * 4097]).unwrap().with_name("banner.png");
    stage.add_texture(texture).unwrap();
    let error = host.frame(|frame| renderer.prepare(frame, &stage.packet())).unwrap_err();
    assert_eq!(
        error.to_string(),
        "banner.png needs 4097, but the device's maxImageDimension2D is 4096"
    );
    assert_no_offence();
}

#[test]
fn four_million_instances_fit_the_least_device_and_more_are_refused_by_the_limit_s_name() {
    let mut studio = Studio::with(driver::host(GIB), RendererDesc::default(), |it| it);
    let (mut stage, place) =
        (Stage::new(), |n: u32| Vec3::new((n % 40) as f32, (n / 40) as f32, 0.0));
    let (patch, grass) =
        (Vec::from_iter((0..1000).map(|n| MeshInstance::at(place(n)))), stage.cube);
    let plant = |stage: &mut Stage, numbers: std::ops::Range<u32>| {
        let plant = |n: u32| {
            let id = stage.add(grass, at(f64::from(n) * 100.0, 0.0, -5.0)).unwrap();
            stage.set_instances(id, &patch).map(|()| id).unwrap()
        };
        Vec::from_iter(numbers.map(plant))
    };
    plant(&mut stage, 0..4000);
    let lens = View::orthographic(2.5, 2.5, 0.0, 10.0).occlusion(true);
    let view =
        stage.add_view(lens.placed([399_939.0, 24.0, 0.0].into(), Default::default())).unwrap();
    let seen = |studio: &mut Studio, stage: &mut Stage| {
        let mut seen = None;
        studio.shoot_with(stage, |frame, screen, renderer| {
            let calls = screen.draw(frame, renderer, view);
            seen = Some(renderer.read_visible(frame, view)?);
            calls
        });
        Vec::from_iter(
            seen.unwrap().drawn().unwrap().iter().map(|it| (it.primitive, it.instance.unwrap())),
        )
    };
    assert_eq!(seen(&mut studio, &mut stage), [958, 959, 998, 999].map(|it| (3999, it)));
    assert_eq!(studio.stats.instances.bytes, 128_000_000);

    let more = plant(&mut stage, 4000..4200);
    let mut packet = stage.packet();
    let error = studio.host.frame(|frame| studio.renderer.prepare(frame, &packet)).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the buffer of instances needs 134400000, but the device's maxStorageBufferRange is 134217728"
    );
    more.into_iter().for_each(|id| stage.remove(id).unwrap());
    packet.merge(&mut stage.packet()).unwrap();
    studio.host.finish(|frame| studio.renderer.prepare(frame, &packet));
    assert_eq!(seen(&mut studio, &mut stage).len(), 4);
    assert_no_offence();
}

#[test]
fn flipbook_with_more_frames_than_the_least_device_has_layers_shows_each_of_them() {
    let mut set = Set::with(driver::host(GIB), RendererDesc::default(), |it| it);
    // Each frame is two texels square, and has the bits of its number for a colour.
    let color = |frame: u32| [frame & 1, frame >> 1 & 1, frame >> 5 & 1].map(|bit| 255 * bit as u8);
    let texel = |n: u32| color(n % 64 / 2 + n / 128 * 32).into_iter().chain([255]);
    set.name_texture(
        "book",
        Texture::new(64, 64, Vec::from_iter((0..64 * 64).flat_map(texel))).unwrap(),
    );
    let spawn = r#"Point("(id - 3, 0, 0)"), Set("frame", "id * 169 + 1")"#;
    set.burst([0.0, 0.0], 7, spawn, r#"Sprite(texture: "book", flipbook: (32, 32))"#);
    let picture = set.shoot();
    for (n, edge) in (0..7).flat_map(|n| [(n, -0.45), (n, 0.45)]) {
        assert_eq!(picture.color(n as f32 - 3.0 + edge, edge), color(n * 169 + 1), "particle {n}");
    }
    assert_no_offence();
}

/// Tries `work` with each of its calls failing in turn, until it has none left to fail.
fn through_failures<R>(
    failed: &mut BTreeSet<&'static str>,
    mut work: impl FnMut() -> Result<R, Error>,
) -> R {
    let (mut calls, mut most_objects) = (0, driver(|it| it.objects));
    loop {
        driver(|it| it.fails_after = Some(calls));
        let outcome = work();
        let (call, objects) = driver(|it| {
            it.fails_after = None;
            (it.failed.take(), it.objects)
        });
        match (outcome, call) {
            (Ok(result), None) => return result,
            (Err(Error::Vulkan { result: vk::Result::ERROR_OUT_OF_HOST_MEMORY, .. }), Some(_)) => {}
            (outcome, _) => panic!("{call:?} failed, and the error was {:?}", outcome.err()),
        }
        failed.extend(call);
        // What an attempt has kept is not made again, so the later calls move up.
        calls = if objects > most_objects { 0 } else { calls + 1 };
        most_objects = most_objects.max(objects);
    }
}

#[test]
fn failure_of_each_call_that_makes_an_object_gives_an_error_leaks_nothing_and_loses_no_step() {
    let sets =
        [Host::new(), driver::host(GIB)].map(|it| Set::with(it, Default::default(), |it| it));
    let [mut sound, mut set] = sets;
    [&mut sound, &mut set].into_iter().for_each(add_particles_of_both_targets);
    let (failed, objects) = (&mut BTreeSet::new(), driver(|it| it.objects));
    let mut renderer =
        through_failures(failed, || Renderer::new(set.studio.host.gpu(), Default::default()));
    let desc = OffscreenDesc::new(SIDE, SIDE).color_format(vk::Format::R8G8B8A8_UNORM);
    let screen = through_failures(failed, || Offscreen::new(&set.studio.host, &renderer, desc));

    for grows in [true, false] {
        set.advance(1e-4);
        let mut is_prepared = false;
        let picture = through_failures(failed, || {
            if is_prepared {
                // It is the drawing that has failed, so the next packet has no step.
                set.advance(0.0);
            }
            let host = &mut set.studio.host;
            let picture = host.frame(|frame| {
                is_prepared = false;
                renderer.prepare(frame, &set.packet)?;
                is_prepared = true;
                screen.draw(frame, &renderer, set.view)?;
                screen.read(frame)
            });
            host.wait().and(picture)
        });
        assert!(Picture(picture.bytes().unwrap().into()) == sound.shoot());
        for set in [&mut sound, &mut set].into_iter().filter(|_| grows) {
            let effects = &mut set.world.effects;
            let last = effects.instances().last().and_then(|it| effects.effect_of(it)).unwrap();
            (0..20).for_each(|_| _ = effects.spawn(last, Default::default()).unwrap());
        }
    }
    drop((renderer, screen));
    // The staging ring belongs to the `Gpu`.
    assert_eq!((driver(|it| it.objects), failed.len()), (objects + 1, 15), "{failed:?}");
    assert_no_offence();
}
