//! Changes a file as JSON. Most changes of its bytes break its syntax, and never reach the loader.

use fastrand::Rng;
use serde_json::Value;

const NUMBERS: [f64; 10] = [-1.0, 1e-40, 0.5, 5120.0, 5122.0, 5125.0, 65_536.0, 4e9, 1e19, -3e38];

libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], len: usize, most: usize, seed: u32| {
    let mut rng = Rng::with_seed(seed.into());
    if let Some(mut file) = serde_json::from_slice(&bytes[..len]).ok().filter(|_| rng.bool()) {
        change(&mut file, &mut rng);
        let text = file.to_string();
        if text.len() <= most {
            bytes[..text.len()].copy_from_slice(text.as_bytes());
            return text.len();
        }
    }
    libfuzzer_sys::fuzzer_mutate(bytes, len, most)
});

/// Changes the value, or more often one inside it.
fn change(value: &mut Value, rng: &mut Rng) {
    match value {
        Value::Array(items) if !items.is_empty() => {
            let [place, other] = [(); 2].map(|()| rng.usize(..items.len()));
            match rng.u8(..12) {
                0 => _ = items.remove(place),
                1 => items.push(items[place].clone()),
                2 => items.swap(place, other),
                _ => change(&mut items[place], rng),
            }
        }
        Value::Object(properties) if !properties.is_empty() => {
            let key = rng.choice(properties.keys()).expect("it is not empty").clone();
            match rng.u8(..12) {
                0 => _ = properties.remove(&key),
                _ => change(&mut properties[&key], rng),
            }
        }
        Value::Bool(flag) => *flag ^= true,
        _ if rng.bool() => *value = rng.u8(..9).into(),
        _ => *value = NUMBERS[rng.usize(..NUMBERS.len())].into(),
    }
}
