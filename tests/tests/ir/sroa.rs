//! Splitting stack slots.
