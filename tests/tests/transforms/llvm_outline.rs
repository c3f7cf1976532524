//! Outlined code, as LLVM reads and runs it.
