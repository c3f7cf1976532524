//! Building, editing and analysing a module, and the passes of ir-core.

mod analysis;
mod building;
mod call_graph;
mod cse;
mod data_layout;
mod debug_info;
mod editing;
mod editing_examples;
mod equality;
mod fold;
mod footprint;
mod instructions;
mod intrinsics;
mod llvm_analysis;
mod llvm_data_layout;
mod llvm_debug_info;
mod llvm_fold;
mod passes;
mod patterns;
mod public_types;
mod rewrite;
mod small_tools;
mod ssa_updater;
mod use_index;
