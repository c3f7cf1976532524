//! The transforms of ir-clone.

mod added_code;
mod clone_equality;
mod clone_into;
mod copied_attrs;
mod identity;
mod inline;
mod instrumented;
mod llvm_inline;
mod llvm_inline_decisions;
mod llvm_link;
mod llvm_link_decisions;
mod llvm_modules;
mod llvm_multiversion;
mod llvm_regions;
mod llvm_signature;
mod llvm_signature_generated;
mod llvm_targets;
mod many_copies;
mod modules;
mod multiversion;
mod prune;
mod regions;
mod regions_random;
mod releases;
mod remap_type;
mod signature;
