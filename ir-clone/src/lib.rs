//! Cloning.
