
// For a host's own culling test. It goes after framewright.wgsl, and has the entry point `cull`.
//
// Define `fn fw_keep(id: u32) -> bool`. It is called for each primitive and each instance in the
// frustum, and `fw_transform(id)` gives the instance's transform.

@group(0) @binding(8) var<storage, read_write> fw_candidate_words: array<u32>;
@group(0) @binding(9) var<storage, read_write> fw_visibility_bits: array<atomic<u32>>;

@compute @workgroup_size(128)
fn cull(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let n = thread.y * groups.x * 128u + thread.x;
    let at = 4u + 3u * n;
    // An earlier test marks what it has rejected with all ones.
    if n < fw_candidate_words[3] && fw_candidate_words[at + 2u] != 0xffffffffu {
        let id = fw_candidate_words[at];
        framewright_select(id, fw_candidate_words[at + 1u]);
        if !fw_keep(id) {
            let bit = fw_candidate_words[at + 2u];
            atomicAnd(&fw_visibility_bits[bit / 32u], ~(1u << (bit % 32u)));
            fw_candidate_words[at + 2u] = 0xffffffffu;
        }
    }
}
