//! Names the shared library, so that a program looks for it by name and not where it was linked.

fn main() {
    let setting = |name| std::env::var(name).unwrap_or_default();
    if setting("CARGO_CFG_TARGET_VENDOR") == "apple" {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libframewright_c.dylib");
    } else if setting("CARGO_CFG_TARGET_FAMILY") == "unix" {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libframewright_c.so");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
