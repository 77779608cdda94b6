//! Finds what a host's vertex shader reads of each vertex.

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct VertexInputs {
    /// A bit for each location at which it has an input. To feed one that it does not read would cost
    /// bandwidth, and a warning from the validation layer.
    pub(super) locations: u32,
    pub(super) has_vertex_index: bool,
}

impl VertexInputs {
    pub(super) fn of(spirv: &[u32]) -> Self {
        const HEADER_WORDS: usize = 5;
        const OP_VARIABLE: u32 = 59;
        const OP_DECORATE: u32 = 71;
        const BUILT_IN: u32 = 11;
        const VERTEX_INDEX: u32 = 42;
        const LOCATION: u32 = 30;
        const INPUT: u32 = 1;

        // Decorations come before variables.
        let (mut located, mut inputs) = (Vec::new(), Self::default());
        let mut rest = spirv.get(HEADER_WORDS..).unwrap_or_default();
        while let Some((instruction, later)) =
            rest.first().and_then(|first| rest.split_at_checked((first >> 16).max(1) as usize))
        {
            match (instruction[0] & 0xffff, &instruction[1..]) {
                (OP_DECORATE, &[_, BUILT_IN, VERTEX_INDEX]) => inputs.has_vertex_index = true,
                (OP_DECORATE, &[id, LOCATION, location @ ..32]) => {
                    located.push((id, 1 << location))
                }
                (OP_VARIABLE, &[_, id, INPUT, ..]) => {
                    inputs.locations |= located.iter().find(|it| it.0 == id).map_or(0, |it| it.1);
                }
                _ => {}
            }
            rest = later;
        }
        inputs
    }
}
