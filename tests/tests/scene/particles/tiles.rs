//! A tiled ribbon's texture stays where it was laid while the ribbon's old end dies.

use framewright::glam::DVec3;
use framewright::particles::InstanceId;
use framewright::scene::{Filter, Texture, Wrap};

use super::{Set, flat_view};
use crate::support::{Picture, at};

const DT: f32 = 1.0 / 30.0;

/// Its red rises along it, so that a slide of any size changes most pixels.
fn name_tread(set: &mut Set) {
    let texels: Vec<u8> = (0..64).flat_map(|n| [64 + 3 * n, 255, 0, 255]).collect();
    let texture = Texture::new(64, 1, texels).unwrap().with_filter(Filter::Linear);
    set.name_texture("tread", texture.with_wrap(Wrap::Mirror, Wrap::Clamp));
}

fn track(settings: &str, spawn: &str, ribbon: &str) -> String {
    format!(
        r#"{settings} emitters: [Emitter(name: "e", spawn: [Size(0.5), {spawn}],
            renderers: [Ribbon(texture: "tread", tile: 0.7, {ribbon})])]"#
    )
}

/// The most that the red at any of these points varies, among the pictures that have ribbon there.
/// Each point must have it in at least eight.
fn drift(pictures: &[Picture], points: &[[f32; 2]]) -> u8 {
    let of_point = |&[x, y]: &[f32; 2]| {
        let colors = pictures.iter().map(|picture| picture.color(x, y));
        let reds: Vec<_> = colors.filter(|color| color[1] == 255).map(|color| color[0]).collect();
        assert!(reds.len() >= 8, "({x}, {y}) is covered in {} pictures", reds.len());
        reds.iter().max().unwrap() - reds.iter().min().unwrap()
    };
    points.iter().map(of_point).max().unwrap()
}

/// Where a vehicle that speeds up along X is in a frame.
fn ahead(frame: u32) -> f64 {
    f64::from(frame) * (0.1 + f64::from(frame) / 600.0) - 4.0
}

fn drive(set: &mut Set, mut place: impl FnMut(&mut Set, f64)) -> Vec<Picture> {
    let frame = |frame| {
        place(set, ahead(frame));
        set.shoot_after(DT, set.view)
    };
    let pictures = (0..50).map(frame).collect();
    set.release_all();
    pictures
}

fn move_to(set: &mut Set, instance: InstanceId, x: f64, y: f64) {
    set.world.effects.set_transform(instance, at(x, y, 0.0)).unwrap();
}

#[test]
fn tiles_stay_however_the_ribbon_is_spawned_unless_they_are_told_to_slide() {
    for mut set in Set::both() {
        name_tread(&mut set);
        for (spawn, ribbon) in [
            ("Distance(0.1)", ""),
            ("Rate(47)", ""),
            ("Rate(47), Distance(0.13)", "sort: Unsorted"),
            ("Distance(0.1)", "slide: true"),
        ] {
            let effect = set.add(&track("", &format!("{spawn}, Lifetime(0.5)"), ribbon));
            let [upper, lower] = [2.0, -2.0].map(|y| set.spawn(effect, at(-4.0, y, 0.0)));
            let pictures = drive(&mut set, |set, x| {
                move_to(set, upper, x, 2.0);
                move_to(set, lower, 0.8 * x - 0.8, -2.0);
            });
            let drift =
                drift(&pictures, &[[-1.0, 2.0], [0.3, 2.0], [2.0, 2.0], [-0.5, -2.0], [1.0, -2.0]]);
            assert_eq!(drift > 2, ribbon == "slide: true", "{spawn}, {ribbon}: {drift}");
        }
    }
}

#[test]
fn tiles_stay_behind_each_row_of_an_array_and_behind_a_point_that_moves() {
    for mut set in Set::both() {
        name_tread(&mut set);
        let arrays = r#"arrays: {"wheels": {"position": Position}},"#;
        let wheels = track(arrays, r#"ForEach("wheels"), Rate(40), Lifetime(0.5)"#, "");
        let wheels = set.play(&wheels, at(0.0, 0.0, 0.0));
        let pen = track("", r#"Rate(40), Lifetime(0.5), Point("(5 * system.age - 4, 0, 0)")"#, "");
        set.play(&pen, at(0.0, 0.0, 0.0));
        let pictures = drive(&mut set, |set, x| {
            let rows = [DVec3::new(x, 2.0, 0.0), DVec3::new(-x, -2.0, 0.0)];
            set.world.effects.set_array(wheels, "wheels", "position", &rows).unwrap();
        });
        assert!(drift(&pictures, &[[0.3, 2.0], [-1.0, -2.0], [0.3, 0.0]]) <= 2);
    }
}

#[test]
fn tiles_stay_when_particles_die_in_a_bend_behind_them() {
    for mut set in Set::both() {
        name_tread(&mut set);
        // The ribbon starts with a zigzag, whose peaks die one after the other.
        let spawn = r#"Burst(30), Point("(id / 4 - 4, if(id < 12, id % 2, 0), 0)"),
            Lifetime("if(id < 12 && id % 2 == 1, 0.05 * id, 9)")"#;
        set.play(&track("", spawn, ""), at(0.0, 0.0, 0.0));
        let pictures: Vec<_> = (0..20).map(|_| set.shoot_after(DT, set.view)).collect();
        assert!(pictures[0] != pictures[19]);
        assert!(drift(&pictures, &[[0.3, 0.0], [1.0, 0.0], [2.1, 0.0]]) <= 2);
    }
}

#[test]
fn tiles_are_the_same_in_a_view_that_comes_later_and_after_all_have_looked_away() {
    for mut set in Set::both() {
        name_tread(&mut set);
        let instance = set.play(&track("", "Distance(0.1), Lifetime(0.6)", ""), at(-4.0, 0.0, 0.0));
        let (mut pictures, mut later) = (Vec::new(), None);
        for frame in 0..45 {
            move_to(&mut set, instance, ahead(frame), 0.0);
            if frame == 28 {
                later = Some(set.world.scene.add_view(flat_view([0.0, 0.0, 4.0])).unwrap());
            }
            let y = if (33..38).contains(&frame) { 100.0 } else { 0.0 };
            for view in later.into_iter().chain([set.view]) {
                set.world.scene.set_view(view, flat_view([0.0, y, 5.0])).unwrap();
            }
            let view = later.filter(|_| frame % 2 == 0).unwrap_or(set.view);
            pictures.push(set.shoot_after(DT, view));
        }
        assert!(drift(&pictures, &[[0.3, 0.0], [0.8, 0.0]]) <= 2, "on the {:?}", set.target);
    }
}

/// Each pass of the sort and of the sum of lengths has work to do in the longest. The tiles are long,
/// because a tiny segment may get another level of a texture that is shrunk.
#[test]
fn tiles_lie_alike_however_many_particles_a_strip_has() {
    let mut set = Set::new();
    name_tread(&mut set);
    let [wanted, rest @ ..] = [2, 500, 1500, 40_000].map(|count| {
        let spawn = format!(r#"Size(0.5), Point("(id / {} * 7 - 3.5, 0, 0)")"#, count - 1);
        set.burst([0.0, 0.0], count, &spawn, r#"Ribbon(texture: "tread", tile: 9.0)"#);
        let picture = set.shoot();
        set.release_all();
        picture
    });
    for x in (-27..27).map(|n| n as f32 / 8.0) {
        assert_eq!(wanted.color(x, 0.0)[1], 255);
        rest.iter().for_each(|picture| picture.assert_near(x, 0.0, wanted.color(x, 0.0)));
    }
}
