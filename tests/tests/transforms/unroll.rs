//! Unrolling.
