//! The globals and the metadata that LLVM's later passes look for by name.
//!
//! Their intrinsics are in `intrinsics/properties.rs`, and their attributes in `attributes`.

use md5::{Digest, Md5};

use super::targets::Triple;

/// The names of the functions that have a coverage record and no code. Lowering reads the initialiser of each entry.
pub const COVERAGE_NAMES: &str = "__llvm_coverage_names";

/// The header of a unit's coverage records, which `llvm.used` keeps whether or not their functions stay.
pub const COVERAGE_MAPPING: &str = "__llvm_coverage_mapping";

/// The table of names that lowering makes of all the counters' names and [`COVERAGE_NAMES`].
pub const LOWERED_NAMES: &str = "__llvm_prf_nm";

/// What starts the name of the variable that holds a function's name, until its counters are lowered.
pub const NAME_PREFIX: &[u8] = b"__profn_";

/// What starts the name of a function's lowered counters.
pub const COUNTERS_PREFIX: &[u8] = b"__profc_";

/// What starts the name of the record of those counters. Its first field is the [`name_hash`] of the function.
pub const DATA_PREFIX: &[u8] = b"__profd_";

/// The variables that tell the run-time library what kind of profile to write, and where.
pub const PROFILE_SETTINGS: [&str; 2] = ["__llvm_profile_raw_version", "__llvm_profile_filename"];

/// What stands for a name in profiles and summaries: the first eight bytes of its MD5.
pub fn name_hash(name: &[u8]) -> u64 {
    u64::from_le_bytes(*Md5::digest(name).first_chunk().expect("an MD5 has 16 bytes"))
}

/// The name of the coverage record of the function with this [`name_hash`].
pub fn coverage_record(name_hash: u64) -> String {
    format!("__covrec_{name_hash:X}u")
}

/// Whether a variable holds counts of instrumentation. The tools add up those of several copies.
pub fn is_counter(name: &[u8]) -> bool {
    let prefixes = [COUNTERS_PREFIX, DATA_PREFIX, b"__profbm_", b"__profvp_", b"__llvm_gcov_ctr", b"__sancov_gen_"];
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

/// The module flag that makes the profile record of each function hold its address.
pub const VALUE_PROFILING: &str = "EnableValueProfiling";

/// The named metadata of `--coverage`. Each entry has the paths of the notes and of the counts, then a compile unit.
pub const GCOV_FILES: &str = "llvm.gcov";

/// A function that gcov's pass adds. The pass leaves [`GCOV_FILES`] in place, so this shows that it has run.
pub const GCOV_WRITEOUT: &str = "__llvm_gcov_writeout";

/// The section of the variables that only LLVM reads. They have no symbol in any object.
pub const METADATA_SECTION: &str = "llvm.metadata";

/// The list that `__attribute__((annotate))` makes. Each entry starts with the global that it is about.
pub const ANNOTATIONS: &str = "llvm.global.annotations";

/// The module flag that lists callers, callees and counts, by which a linker orders functions.
pub const CALL_GRAPH_PROFILE: &str = "CG Profile";

/// The named metadata whose entries are data for the object file, which a linker joins without dropping repeats.
pub const WASM_CUSTOM_SECTIONS: &str = "wasm.custom_sections";

/// The attachment that says where the virtual calls through a vtable can be: 0 anywhere, 1 in the linked program or
/// library, 2 in this module.
pub const VCALL_VISIBILITY: &str = "vcall_visibility";

/// The starts of the names that a pass or a back end reads, or adds uses of. It takes the module's definition if there
/// is one, whatever its linkage.
#[rustfmt::skip]
const LOOKED_UP: &[&str] = &[
    // Profiles and coverage
    COVERAGE_NAMES, "__llvm_profile_", "__llvm_ctx_profile_", "__llvm_fs_discriminator__", "__memprof_",
    "__gcov_", "llvm_gcda_", "llvm_gcov_", "llvm_reset_counters", "llvm_writeout_files",
    // Entry hooks that no attribute spells out
    "__fentry__", "__xray_", "__morestack",
    // Sanitizers
    "__sanitizer_", "__sancov_lowest_stack", "__sancov_should_track", "__asan_", "__hwasan_", "__msan_", "__tsan_",
    "__dfsan_", "__dfsw_", "__dfso_", "__nsan_", "__rtsan_", "__tysan_", "__alloc_token_",
    // Protection of the stack and of control flow
    "__safestack_", "__stack_chk_", "__stack_smash_handler", "__guard_", "__security_", "__cfi_",
    // Offloading
    "__kmpc_", "__tgt_", "__omp_rtl_", "__llvm_rpc_client", "__hipstdpar_",
    // Other run-time support
    "__llvm_deoptimize", "llvm_gc_root_chain", "gc.safepoint_poll", "__emutls_", "__wasm_lpad_context",
];

/// Whether a later pass may come to need the definition of this name, though nothing uses it yet.
pub fn is_looked_up(name: &[u8]) -> bool {
    // Most names of a C++ or Rust program are mangled, and none of these is.
    !name.starts_with(b"_Z") && LOOKED_UP.iter().any(|start| name.starts_with(start.as_bytes()))
}

/// Which comdats an object format has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comdats {
    /// None, as in Mach-O and XCOFF.
    None,
    /// No `nodeduplicate`, so a local function cannot have one to itself.
    OnlyAny,
    /// `nodeduplicate` too, as in ELF and COFF.
    WithNoDeduplicate,
}

impl Comdats {
    /// Those of a target's object format.
    pub fn of(triple: Triple<'_>) -> Self {
        if ["apple", "darwin", "macho", "aix", "xcoff"].iter().any(|word| triple.has(word)) {
            Self::None
        } else if triple.arch().starts_with("wasm") {
            Self::OnlyAny
        } else {
            Self::WithNoDeduplicate
        }
    }
}
