//! Split slots, as LLVM reads and runs them.
