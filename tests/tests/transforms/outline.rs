//! Outlining.
