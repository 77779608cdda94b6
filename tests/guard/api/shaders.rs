//! The surface of a shader include: its `fw_` functions, the structs that they take and return, and
//! its macros. Records and the variables that hold them are free to change.

use crate::declarations::{Declaration, declarations, spell};
use crate::surface::Surface;

pub(crate) fn surface(include: &str) -> Surface {
    let (mut surface, all) = (Surface::default(), declarations(include));
    let (mut taken, mut mentioned) = (Vec::<&str>::new(), Vec::<&str>::new());
    for Declaration { condition, tokens } in &all {
        match &tokens[..] {
            ["#", "define", _, _, ..] => {}
            [_, name, "(", rest @ ..] if name.starts_with("fw_") => {
                taken.extend(rest.iter().take_while(|&&it| it != ")"));
                mentioned.extend(tokens);
            }
            _ => continue,
        }
        surface.declare(format!("{condition}{}", spell(tokens)));
    }

    for declaration @ Declaration { condition, tokens } in &all {
        let ["struct", name, ..] = tokens[..] else { continue };
        if name.ends_with("Record") || !mentioned.contains(&name) {
            continue;
        }
        let fields = declaration.members(&[",", ";"]).into_iter();
        let mut fields: Vec<_> = fields.filter(|it| !it.contains(&"padding")).map(spell).collect();
        // A host constructs a struct that an accessor takes, from all its fields in order.
        if taken.contains(&name) {
            fields = fields.iter().enumerate().map(|(n, it)| format!("field {n}: {it}")).collect();
            surface.close(format!("struct {name}"), fields.clone());
        }
        for field in fields {
            surface.declare(format!("{condition}struct {name}, {field}"));
        }
    }
    surface
}

#[test]
fn include_may_change_its_records_but_not_its_accessors() {
    let wgsl = "
        struct FwStateRecord { flags: u32 }
        struct FwLight { range: f32 }
        struct FwBounds { center: vec3f, half_extent: vec3f }
        @group(0) @binding(3) var<storage> fw_states: array<FwStateRecord>;
        fn fw_light(n: u32) -> FwLight { if n > 0u { return a; } return b; }
        fn fw_sees(bounds: FwBounds) -> bool { return true; }
    ";
    let glsl = "
        #define FRAMEWRIGHT_SET 0
        struct FwStateRecord { uint flags; };
        struct FwLight { float range; };
        struct FwBounds { vec3 center; vec3 half_extent; };
        layout(binding = 3) buffer FwStates { FwStateRecord fw_states[]; };
        FwLight fw_light(uint n) { if (n > 0u) { return a; } return b; }
        bool fw_sees(FwBounds bounds) { return true; }
    ";
    let compatible = [("flags", "bits"), ("fw_states", "fw_all"), ("bounds", "box"), ("true", "x")];
    let breaking = [("fw_light", "fw_lamp"), ("range", "reach"), ("bool", "int")];
    let check = |source, more_compatible: &[_], more_breaking: &[_]| {
        let (compatible, breaking) =
            ([&compatible, more_compatible].concat(), [&breaking, more_breaking].concat());
        crate::surface::assert_verdicts(surface, source, &compatible, &breaking);
    };
    check(
        wgsl,
        &[("range: f32", "kind: u32, range: f32")],
        &[("n: u32", "n: i32"), ("half_extent: vec3f", "half_extent: vec3f, radius: f32")],
    );
    check(
        glsl,
        &[("float range;", "uint kind; float range;")],
        &[("uint n", "int n"), ("half_extent;", "half_extent; float radius;"), ("SET 0", "SET 1")],
    );
}
