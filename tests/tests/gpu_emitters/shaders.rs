//! What the generated shaders hold, which decides what a driver takes to build and run them.

use std::sync::Arc;

use framewright::packet::gpu::GpuProgram;
use framewright_vulkan::shaders::compile_wgsl;

use crate::*;

fn program(update: &str) -> Arc<GpuProgram> {
    let (mut world, scheduler) = (World::new(), Scheduler::new(0).unwrap());
    let emitter = format!("spawn: [Burst(10), Box(1)], update: [{update}]");
    let id = world.effects.add(&effect("", &[&emitter])).unwrap();
    world.effects.spawn(id, InstanceDesc::default()).unwrap();
    world.run_frame(&scheduler, &mut (), DT).unwrap();
    let mut packet = FramePacket::default();
    world.write_packet(&scheduler, &mut packet);
    packet.gpu_effects()[0].program.clone()
}

/// The opcode and the operands of each instruction that an entry point runs, once every call is inlined.
fn inlined(source: &str, entry: &str) -> Vec<(u32, Vec<u32>)> {
    const ENTRY_POINT: u32 = 15;
    const FUNCTION: u32 = 54;
    const CALL: u32 = 57;
    let spirv = compile_wgsl(source, entry).unwrap();
    let (mut rest, mut function, mut open) = (&spirv[5..], 0, Vec::new());
    let mut bodies = BTreeMap::<_, Vec<_>>::new();
    while let Some(&first) = rest.first() {
        let (instruction, later) = rest.split_at((first >> 16) as usize);
        match first & 0xffff {
            ENTRY_POINT => open.push(instruction[2]),
            FUNCTION => function = instruction[2],
            opcode => bodies.entry(function).or_default().push((opcode, instruction[1..].to_vec())),
        }
        rest = later;
    }
    let mut all = Vec::new();
    while let Some(function) = open.pop() {
        open.extend(bodies[&function].iter().filter(|it| it.0 == CALL).map(|it| it.1[2]));
        all.extend_from_slice(&bodies[&function]);
    }
    all
}

#[test]
fn each_noise_adds_one_call_to_a_shader_and_the_same_work_for_the_driver() {
    let sizes = |modules: u32| {
        let update: String = (1..=modules).map(|n| format!("CurlNoise(1, {n}.5),")).collect();
        let program = program(&update);
        let sources = [
            (&program.emitters[0].source, "update_kernel"),
            (&program.islands[0].source, "island_kernel"),
        ];
        sources.map(|(source, entry)| {
            [compile_wgsl(source, entry).unwrap().len(), inlined(source, entry).len()]
        })
    };
    let [one, eight, fifteen] = [1, 8, 15].map(sizes);
    for ((one, eight), fifteen) in one.into_iter().zip(eight).zip(fifteen) {
        let [words, instructions] =
            [0, 1].map(|n| [eight[n] - one[n], fifteen[n] - eight[n]].map(|it| it / 7));
        assert!(words.iter().all(|&it| it < 700), "each adds {words:?} words");
        assert!(
            instructions[1] <= instructions[0] * 21 / 20,
            "each adds {instructions:?} instructions"
        );
    }
}

#[test]
fn particles_take_no_atomic_operation_and_bounds_are_reduced_in_the_work_group() {
    const ATOMICS: std::ops::RangeInclusive<u32> = 227..=242;
    const ATOMIC_MAX: u32 = 239;
    let program = program("Gravity");
    let atomics = |entry| {
        let all = inlined(&program.emitters[0].source, entry).into_iter();
        Vec::from_iter(all.filter(|it| ATOMICS.contains(&it.0)))
    };
    assert_eq!([atomics("update_kernel").len(), atomics("birth_kernel").len()], [0, 0]);
    // One raises maxima within the work group, and the other those of the device's report.
    let raising = atomics("measure_kernel").into_iter().filter(|it| it.0 == ATOMIC_MAX);
    let scopes: Vec<_> = raising.map(|(_, operands)| operands[3]).collect();
    assert!(matches!(scopes[..], [group, device] if group != device), "{scopes:?}");
}
