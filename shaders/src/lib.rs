//! What the CPU and the GPU agree on.
