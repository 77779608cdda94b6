// What the built-in passes' fragment shaders share.

// A mesh without normals is shaded flat, by the side of the triangle that faces the camera.
fn shading_normal(relative: vec3f, normal: vec3f, front: bool, upside_down: bool) -> vec3f {
    let facet = cross(normalize(dpdy(relative)), normalize(dpdx(relative)));
    let toward_camera = select(facet, -facet, upside_down);
    let given = select(-normal, normal, front);
    return normalize(select(toward_camera, given, dot(given, given) > 1e-8));
}

fn encode_srgb(color: vec3f) -> vec3f {
    let curve = 1.055 * pow(max(color, vec3f(1e-6)), vec3f(1.0 / 2.4)) - 0.055;
    return select(curve, color * 12.92, color <= vec3f(0.0031308));
}
