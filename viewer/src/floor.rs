//! A floor with a grid, which gives an effect a scale and something to light.

use framewright::glam::{Vec2, Vec3, Vec4};
use framewright::math::{Transform, WorldBounds};
use framewright::scene::{Material, Mesh, Primitive, PrimitiveId, Scene, SceneError, Texture};

/// The texels across one square of the grid.
const SQUARE: u32 = 128;
const RINGS: u32 = 12;
const SECTORS: u32 = 48;

/// Adds a disc that reaches well past `bounds`. Its squares are a metre wide, or ten or a hundred
/// times that under a large scene.
pub(crate) fn add(
    scene: &mut Scene,
    bounds: WorldBounds,
    background: Vec3,
) -> Result<PrimitiveId, SceneError> {
    let radius = radius(bounds);
    let square = 10f32.powf((radius / 20.0).log10().floor().max(0.0));

    // The rim is black and glows in the background's colour, so it has no edge, and is still opaque.
    let (mut positions, mut colors, mut indices) = (vec![], vec![], vec![]);
    for (ring, sector) in (0..=RINGS).flat_map(|ring| (0..SECTORS).map(move |it| (ring, it))) {
        let share = ring as f32 / RINGS as f32;
        let angle = std::f32::consts::TAU * sector as f32 / SECTORS as f32;
        positions.push(radius * share * Vec3::new(angle.cos(), 0.0, -angle.sin()));
        colors.push(Vec3::splat((1.0 - share * share).powi(4)).extend(1.0));
        if ring < RINGS {
            let [here, next] = [sector, (sector + 1) % SECTORS].map(|it| ring * SECTORS + it);
            indices.extend([here, here + SECTORS, next + SECTORS, here, next + SECTORS, next]);
        }
    }
    let uvs: Vec<_> = positions.iter().map(|it| Vec2::new(it.x, it.z) / square).collect();
    let mesh = Mesh::new(&positions, indices)?.with_normals(&vec![Vec3::Y; positions.len()])?;
    let mesh = scene.add_mesh(mesh.with_uvs(&uvs)?.with_colors(&colors)?)?;

    let texels = (0..SQUARE * SQUARE).flat_map(|n| {
        let is_line = [n % SQUARE, n / SQUARE].iter().any(|&it| it == 0 || it == SQUARE - 1);
        if is_line { [255; 4] } else { [185, 185, 185, 255] }
    });
    let grid = scene.add_texture(Texture::new(SQUARE, SQUARE, texels.collect::<Vec<_>>())?)?;
    let material = Material::new(Vec4::new(0.09, 0.095, 0.105, 1.0)).texture(grid);
    let material = scene.add_material(material.emissive(background))?;
    scene.add(Primitive::new(mesh, material), Transform::IDENTITY)
}

/// Shows the floor at a height, or hides it. `bounds` are those that it was added with.
pub(crate) fn place(
    scene: &mut Scene,
    floor: PrimitiveId,
    bounds: WorldBounds,
    height: Option<f64>,
) -> Result<(), SceneError> {
    // It is drawn a little low, so that a sprite which lies on it does not flicker.
    let low = height.unwrap_or(0.0) - f64::from(radius(bounds)) * 1e-4;
    scene.teleport(floor, Transform::from_xyz(0.0, low, 0.0))?;
    scene.edit(floor, |it| it.visible = height.is_some())
}

fn radius(bounds: WorldBounds) -> f32 {
    let extent = bounds.center.with_y(0.0).abs() + bounds.half_extent;
    (4.0 * extent.max_element()).clamp(4.0, 1e6) as f32
}
