//! Dirty-range uploads for an engine's own instance record, with nothing else of Framewright.
//!
//! `Headless` stands in for the engine's device and frame loop. In an engine, the `Gpu` comes from
//! `Gpu::new`, and each `frame` from `Gpu::begin_frame`.

use bytemuck::{Pod, Zeroable};
use framewright_vulkan::headless::{Headless, HeadlessDesc};
use framewright_vulkan::{BufferDesc, Error, PersistentBuffer, Stream};

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Instance {
    position: [f32; 3],
    health: f32,
}

fn main() -> Result<(), Error> {
    let mut host = Headless::new(HeadlessDesc::default())?;
    let mut instances = Stream::from(vec![Instance::zeroed(); 100_000]);
    let mut buffer = PersistentBuffer::new(host.gpu(), BufferDesc::new("instances"))?;

    for number in 0..4 {
        instances[number * 1000].health = 50.0;
        instances[500..600].iter_mut().for_each(|instance| instance.position[1] += 1.0);
        // The engine would go on to bind `buffer.buffer().descriptor()` and draw.
        let stats = host.frame(|frame| buffer.upload(frame, &mut instances))?;
        println!("frame {number}: {} records, {} bytes", stats.records, stats.bytes);
    }

    let copy = host.frame(|frame| frame.read(buffer.buffer()))?;
    host.wait()?;
    assert_eq!(copy.to_vec().as_deref(), Some(&instances[..]));
    Ok(())
}

#[test]
fn gpu_ends_with_the_same_records() {
    main().unwrap();
}
