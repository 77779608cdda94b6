//! Makes `check` a fuzz target. Outside the fuzzer, the program checks the files that it is given.

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| crate::check(bytes));

#[cfg(not(fuzzing))]
pub(crate) fn check_files() {
    for path in std::env::args_os().skip(1) {
        crate::check(&std::fs::read(path).expect("the file can be read"));
    }
}
