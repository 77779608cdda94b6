//! The scheduler and job graph.
