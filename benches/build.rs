//! Generates the kernels of the `particles` suite, and compiles the Taskflow baseline when the `jobs`
//! suite's peers are wanted.

#[path = "src/particles/effects.rs"]
mod effects;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let effects = [effects::fountain(100, 50.0, false), effects::fire()];
    let kernels = framewright::particles::generate_kernels(&effects);
    std::fs::write(std::env::var("OUT_DIR")? + "/kernels.rs", kernels)?;

    println!("cargo::rerun-if-changed=src/jobs/taskflow.cpp");
    println!("cargo::rerun-if-env-changed=TASKFLOW_INCLUDE");
    #[cfg(feature = "jobs-peers")]
    cc::Build::new()
        .cpp(true)
        .std("c++20")
        .opt_level(3)
        .define("NDEBUG", None)
        .flags(std::env::var("TASKFLOW_INCLUDE").map(|path| format!("-isystem{path}")))
        .warnings_into_errors(true)
        .file("src/jobs/taskflow.cpp")
        .compile("taskflow_baseline");
    Ok(())
}
