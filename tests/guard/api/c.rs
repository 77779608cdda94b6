//! The surface of the C header.
//!
//! A field is declared with its place in the struct, so equal declarations mean equal layouts.

use crate::declarations::{Declaration, declarations, spell};
use crate::surface::Surface;

pub(crate) fn surface(header: &str) -> Surface {
    let (mut surface, all) = (Surface::default(), declarations(header));
    let mut pragmas = Vec::new();
    for declaration @ Declaration { condition, tokens } in &all {
        match tokens[..] {
            ["#", "define", "FW_VERSION", _] => surface.declare("#define FW_VERSION".into()),
            ["#", "pragma", ..] => pragmas.push(spell(tokens)),
            ["typedef", "enum", name, "{", ..] => {
                let mut next = 0;
                for member in declaration.members(&[","]) {
                    let value =
                        if let [_, "=", value @ ..] = member { number(value) } else { next };
                    surface.declare(format!("{condition}enum {name}: {} = {value}", member[0]));
                    next = value + 1;
                }
            }
            ["typedef", "struct", name, "{", .., "}", _] => {
                let fields: Vec<_> = declaration.members(&[";"]).into_iter().map(spell).collect();
                for (n, field) in fields.iter().enumerate() {
                    surface.declare(format!("{condition}struct {name}, field {n}: {field}"));
                }
                if fields[0] != "uint32_t size" || all.iter().any(|it| uses_by_value(it, name)) {
                    surface.close(format!("struct {name}"), fields);
                }
            }
            _ => surface.declare(format!("{condition}{}", spell(tokens))),
        }
    }
    // `#pragma pack` would move fields without changing their declarations.
    surface.close("the list of pragmas".into(), pragmas);
    surface
}

/// Whether a struct holds `name`, or the library takes or returns it, other than through a pointer.
/// Its size is then compiled into the host, so it cannot grow even though it states that size.
fn uses_by_value(declaration: &Declaration, name: &str) -> bool {
    let tokens = match &declaration.tokens[..] {
        ["static", "inline", ..] => return false,
        ["typedef", "struct", _, rest @ ..] => rest,
        all => all,
    };
    tokens.windows(2).any(|pair| pair[0] == name && pair[1] != "*")
}

fn number(tokens: &[&str]) -> i64 {
    let text = tokens.concat();
    let parsed = text.strip_prefix("0x").map_or(text.parse(), |hex| i64::from_str_radix(hex, 16));
    parsed.unwrap_or_else(|_| panic!("this check cannot read the value `{text}`"))
}

#[test]
fn header_may_gain_declarations_and_grow_sized_structs_at_their_ends() {
    let header = "
        #pragma once
        #define FW_VERSION 1000
        #define FW_LIMIT 8
        typedef enum FwKind { FW_A, FW_B, FW_MAX_ENUM = 0x7FFFFFFF, } FwKind;
        typedef struct FwId { uint32_t index; } FwId;
        typedef struct FwInner { uint32_t size; float inner; } FwInner;
        typedef struct FwDesc {
            uint32_t size; // Its own.
            FwInner held;
            float axes[3];
            void (*run)(float dt, void *user);
        } FwDesc;
        FwKind fw_add(const FwDesc *desc, FwId id);
        static inline FwDesc fw_default_desc(void) { FwDesc value; return value; }
    ";
    let compatible = [
        ("1000", "1001"),
        ("FW_B,", "FW_B = 1, FW_C,"),
        ("} FwDesc;", "double more; } FwDesc; void fw_more(void);"),
        ("*desc, FwId id", "*settings,\nFwId which"),
        ("float dt", "float step"),
        ("Its own.", "In bytes; {"),
    ];
    let breaking = [
        ("FW_LIMIT 8", "FW_LIMIT 9"),
        ("FW_A,", "FW_A, FW_C,"),
        ("FW_B,", ""),
        ("index;", "index; uint32_t more;"),
        ("inner;", "inner; float more;"),
        ("FwInner held;", "bool early; FwInner held;"),
        ("axes[3]", "axes[4]"),
        ("(*run)", "(*call)"),
        ("float dt", "double dt"),
        ("const FwDesc", "FwDesc"),
        ("fw_default_desc", "fw_desc"),
        ("#pragma once", "#pragma once\n#pragma pack(1)"),
        (
            "FwKind fw_add(const FwDesc *desc, FwId id);",
            "#ifdef VK\nFwKind fw_add(const FwDesc *desc, FwId id);\n#endif",
        ),
    ];
    crate::surface::assert_verdicts(surface, header, &compatible, &breaking);
}
