//! The forms of a module, text, bitcode and snapshots, and the verifier.

mod bitcode;
mod chunks;
mod llvm_debug_info;
mod llvm_tables;
mod llvm_text;
mod llvm_verify;
mod releases;
mod robustness;
mod snapshot;
mod text;
mod verify;
mod verify_ids;
