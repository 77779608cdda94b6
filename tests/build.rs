//! Joins the steps of `docs/tutorial.md` into one doc test, as a reader joins them into one program.
//!
//! Rustdoc would compile each block by itself, and a step makes sense only after those before it.

use std::{env, fs, path::Path};

const TUTORIAL: &str = "../docs/tutorial.md";
/// The comment in the first block, in whose place the other blocks go.
const MARK: &str = "// Each step adds its code here";

fn main() {
    println!("cargo::rerun-if-changed={TUTORIAL}");
    let page = fs::read_to_string(TUTORIAL).expect("the tutorial can be read");
    let mut blocks = page.split("```").filter_map(|block| block.strip_prefix("rust"));
    let first = blocks.next().and_then(|block| block.split_once(MARK));
    let (head, tail) = first.expect("the tutorial's first block has the mark");
    let steps: String = blocks.collect();
    let test = format!(
        "```{head}let folder = framewright_tests::tutorial::Folder::enter();\
         {steps}folder.check_pictures();\n{MARK}{tail}```\n"
    );
    let out = env::var_os("OUT_DIR").expect("Cargo sets it");
    fs::write(Path::new(&out).join("tutorial.md"), test).expect("the test can be written");
}
