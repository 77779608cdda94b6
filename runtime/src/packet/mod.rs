//! The frame packet.
