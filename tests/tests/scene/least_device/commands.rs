//! How many barriers and dispatches a frame has, as the driver counts them. A barrier drains a real
//! GPU, though it costs a software one nothing.

use framewright::effect::Target;
use framewright_vulkan::RendererDesc;

use super::driver::{self, Commands, driver};
use super::{GIB, assert_no_offence};
use crate::particles::Set;
use crate::support::{BLUE, at, paint};

/// A set that simulates on the GPU, with a wall to cull and draw. Its textures have been uploaded.
fn set_with(desc: RendererDesc) -> Set {
    let mut set = Set::with(driver::host(GIB), desc, |it| it);
    set.target = Target::Gpu;
    set.wall(paint(BLUE), 8.0, at(0.0, 0.0, -4.0));
    set.shoot();
    set
}

/// The commands that prepare and draw the next frame.
fn next_frame(set: &mut Set) -> Commands {
    set.advance(1.0 / 60.0);
    let (studio, packet, view) = (&mut set.studio, &set.packet, set.view);
    driver(|it| it.commands = Commands::default());
    studio.draw_calls = studio.host.finish(|frame| {
        studio.stats = studio.renderer.prepare(frame, packet)?;
        studio.screen.draw(frame, &studio.renderer, view)
    });
    assert_no_offence();
    driver(|it| it.commands)
}

/// Emitters that differ only in their renderers.
fn emitters(spawn: &str, renderers: &[&str]) -> String {
    let emitter = |(renderer, name)| {
        format!(
            r#"Emitter(name: "{name}", spawn: [{spawn}, Box(2), Size(0.1)], renderers: [{renderer}]),"#
        )
    };
    format!("emitters: [{}]", renderers.iter().zip('a'..).map(emitter).collect::<String>())
}

/// The barriers of a frame with one effect, and of a frame with 20.
fn barriers_of_one_and_twenty(set: &mut Set, effect: &str) -> [u32; 2] {
    [1, 19].map(|more| {
        (0..more).for_each(|n| _ = set.play(effect, at(0.0, 0.0, f64::from(n) / 10.0)));
        next_frame(set);
        next_frame(set).barriers
    })
}

#[test]
fn twenty_effects_of_four_emitters_take_the_barriers_of_one_and_at_most_thirty() {
    let effect = emitters("Burst(12), Lifetime(9)", &["Sprite"; 4]);
    for (small, most, dispatches) in [(4096usize, 17, 80), (0, 28, 80 * 12)] {
        let mut set = set_with(RendererDesc::default().small_emitter_particles(small));
        let [one, twenty] = barriers_of_one_and_twenty(&mut set, &effect);
        assert!(one == twenty && twenty <= most, "{one} and {twenty} barriers");
        assert_eq!(set.studio.stats.simulation.dispatches, dispatches);
    }
}

#[test]
fn lights_and_tiled_ribbons_share_their_barriers_too_in_two_views() {
    let mut set = set_with(RendererDesc::default());
    set.world.scene.add_view(*set.world.scene.view(set.view).unwrap()).unwrap();
    let renderers = ["Light(radius: 1)", "Ribbon(tile: 1)", "Sprite", "Sprite(blend: Additive)"];
    let [one, twenty] =
        barriers_of_one_and_twenty(&mut set, &emitters("Burst(12), Lifetime(9)", &renderers));
    assert!(one == twenty && twenty <= 26, "{one} and {twenty} barriers");
}

#[test]
fn warm_up_takes_no_more_barriers_or_dispatches_than_a_step() {
    let mut set = set_with(RendererDesc::default());
    let emitters = emitters("Burst(1), Rate(15), Lifetime(4)", &["Sprite"; 4]);
    // The first frame with particles has new buffers, which need one barrier less.
    let [_, cold, warm] = [0, 0, 4].map(|seconds| {
        let effect = set.add(&format!("warm_up: {seconds}, {emitters}"));
        set.spawn(effect, at(0.0, 0.0, 0.0));
        let commands = next_frame(&mut set);
        set.world.effects.remove(effect).unwrap();
        commands
    });
    assert!(set.studio.stats.simulation.steps >= 240);
    assert_eq!(set.studio.stats.simulation.dispatches, 4);
    assert!(
        warm.barriers <= cold.barriers && warm.dispatches == cold.dispatches,
        "{warm:?}, {cold:?}"
    );
}

#[test]
fn sort_has_as_many_passes_for_any_capacity_and_every_draw_is_indexed() {
    let mut set = set_with(RendererDesc::default());
    let [least, most] = [3000, 200_000].map(|capacity| {
        let effect = set.add(&format!(
            r#"emitters: [
                Emitter(name: "shell", spawn: [Burst(4), Lifetime(9)]),
                Emitter(name: "trail", capacity: {capacity}, spawn: [OnBirth("shell", 3), Lifetime(9), Box(2)],
                    renderers: [Ribbon(tile: 1), Sprite])]"#
        ));
        set.spawn(effect, at(0.0, 0.0, 0.0));
        next_frame(&mut set);
        let commands = next_frame(&mut set);
        set.world.effects.remove(effect).unwrap();
        commands
    });
    assert!(least == most && most.barriers <= 46, "{least:?}, {most:?}");
    assert_eq!((most.indexed_draws, set.studio.draw_calls), (3, 3));
}

#[test]
fn textures_share_their_barriers_and_streamed_ones_take_two() {
    let mut set = set_with(RendererDesc::default());
    let quiet = [(); 2].map(|()| next_frame(&mut set).barriers)[1];
    let texture = framewright::scene::Texture::new(256, 256, vec![9; 4 << 16]).unwrap();
    for (texture, more) in [(texture.clone().into(), 2 + 8), (texture.into_streamed(), 2)] {
        for count in [1, 20] {
            (0..count).for_each(|_| {
                _ = set.world.scene.add_texture(std::sync::Arc::clone(&texture)).unwrap()
            });
            assert_eq!(next_frame(&mut set).barriers, quiet + more);
        }
    }
}
