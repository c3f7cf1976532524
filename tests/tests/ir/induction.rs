//! Induction variables and trip counts.
