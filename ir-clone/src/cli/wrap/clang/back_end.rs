//! The job that finishes a compilation from IR.
//!
//! With `-x ir`, clang reads hardly any language option, and yet its back end asks for some. These are the ones that
//! `BackendUtil.cpp` and `CodeGenAction.cpp` use, and what becomes of each:
//!
//! | Option | Under `-x ir` |
//! |---|---|
//! | Sanitizers, Objective-C's ARC, the level of PIC | Still read |
//! | No infinities, no NaNs, approximate and unsafe maths; allocation tokens | Attributes and flags in the IR say the same |
//! | `-ffp-contract=fast` | The flag `contract` says the same, except on the targets of [`FUSES_BY_OPTION`] |
//! | DataFlowSanitizer's lists, `-Wmisexpect`, hotness in remarks, OpenCL's level of optimisation | Given by other flags |
//! | The thread model, AIX's vector ABI and visibility, `--hipstdpar`, the exception model before clang 21 | Refused |

use std::ffi::{OsStr, OsString};

use anyhow::{Result, bail};
use ir_core::bitcode;

use crate::cli::wrap::clang::job::ClangJob;
use crate::cli::wrap::process;

/// The architectures whose instruction selection asks for `-ffp-contract=fast` itself, by the start of their names.
const FUSES_BY_OPTION: [&str; 2] = ["arm", "thumb"];

/// The first release that reads the exception model under `-x ir`.
const KEEPS_EXCEPTION_MODEL: u32 = 21;

/// The rest of `source`, from `bitcode`, which the job is to find under the name of its source file.
pub fn job(source: &ClangJob, bitcode: &[u8]) -> Result<ClangJob> {
    if let Some((flag, remedy)) = lost_option(source, bitcode)? {
        bail!("clang ignores `{flag}` when it compiles IR{remedy}");
    }
    // The front end has done what these ask for.
    let mut job = source.clone().without("-v", 0);
    for flag in ["-serialize-diagnostic-file", "-mlink-bitcode-file", "-mlink-builtin-bitcode"] {
        job = job.without(flag, 1);
    }
    // These are errors without the language's options, and attributes in the IR.
    job = job.without("-mno-amdgpu-ieee", 0).without("-fgpu-allow-device-init", 0);
    job = job.without_prefix("--gpu-max-threads-per-block=");
    // The front end has warned of unknown options, and may have made the triple more exact.
    job = job.with(["-Wno-unknown-warning-option", "-Wno-override-module"]).with(replacements(source));
    let language = job.input_index()? + 1;
    job.args[language] = "ir".into();
    Ok(job)
}

/// The flags that stand in for language options.
fn replacements(source: &ClangJob) -> Vec<OsString> {
    let mut llvm_options: Vec<OsString> = Vec::new();
    let mut sanitizers = source.joined_values("-fsanitize=");
    if sanitizers.any(|list| list.to_string_lossy().split(',').any(|name| name == "dataflow")) {
        let lists = ["-fsanitize-ignorelist=", "-fsanitize-system-ignorelist="].map(|flag| source.joined_values(flag));
        llvm_options.extend(lists.into_iter().flatten().map(|list| process::joined("-dfsan-abilist=", list)));
    }
    if source.has("-Wmisexpect") || source.has("-Werror=misexpect") || source.has("-Weverything") {
        llvm_options.push("-pgo-warn-misexpect".into());
        let tolerance = source.joined_values("-fdiagnostics-misexpect-tolerance=").last();
        llvm_options.extend(tolerance.map(|percent| process::joined("-misexpect-tolerance=", percent)));
    }
    let mut flags: Vec<OsString> = llvm_options.into_iter().flat_map(|option| ["-mllvm".into(), option]).collect();
    if source.has("-opt-record-file") && source.has_prefix("-fprofile-instrument-use") {
        flags.push("-fdiagnostics-show-hotness".into());
    }
    let is_opencl = source.value("-x").is_some_and(|language| language == "cl" || language == "clcpp");
    if is_opencl && !source.has_prefix("-O") && !source.has("-cl-opt-disable") {
        flags.push("-O2".into());
    }
    flags
}

/// An option that no flag can stand in for, and what to say after it.
fn lost_option(source: &ClangJob, bitcode: &[u8]) -> Result<Option<(String, &'static str)>> {
    let triple = source.value("-triple").map(OsStr::to_string_lossy).unwrap_or_default();
    // WebAssembly's back end takes the thread model from the target's features.
    if source.value("-mthread-model").is_some_and(|model| model == "single") && !triple.starts_with("wasm") {
        return Ok(Some(("-mthread-model single".into(), "")));
    }
    let lost = ["-mabi=vec-extabi", "-mignore-xcoff-visibility", "--hipstdpar", "-mlink-builtin-bitcode-postopt"];
    if let Some(flag) = lost.into_iter().find(|flag| source.has(flag)) {
        return Ok(Some((flag.into(), "")));
    }
    let fuses = source.joined_values("-ffp-contract=").last().is_some_and(|mode| mode == "fast");
    if fuses && FUSES_BY_OPTION.iter().any(|start| triple.starts_with(start)) && !triple.starts_with("arm64") {
        return Ok(Some(("-ffp-contract=fast".into(), " for this target; add `-ffp-contract=fast-honor-pragmas`")));
    }
    let model = source.joined_values("-exception-model=").last();
    if let Some(model) = model.filter(|model| model != default_exception_model(&triple)) {
        let oldest = bitcode::member(bitcode, None)?.open()?.module().llvm_releases().start().number();
        if oldest < KEEPS_EXCEPTION_MODEL {
            return Ok(Some((format!("-exception-model={}", model.display()), ", before clang 21")));
        }
    }
    Ok(None)
}

/// The model that LLVM uses when none is named, as `-exception-model=` spells it. Arm's and IBM's have no such names.
fn default_exception_model(triple: &str) -> &'static str {
    let architecture = triple.split('-').next().unwrap_or_default();
    let is_arm32 = architecture.starts_with("thumb") || architecture.starts_with("arm") && !architecture.contains("64");
    let is_x86_32 = architecture.starts_with('i') && architecture.ends_with("86");
    if architecture.starts_with("wasm") {
        // The driver adds `-mllvm -wasm-enable-eh`, which selects it.
        "wasm"
    } else if triple.contains("-windows") || triple.contains("-uefi") {
        if is_x86_32 && !triple.contains("-msvc") { "dwarf" } else { "seh" }
    } else if triple.contains("-ibm-") {
        ""
    } else if !is_arm32 || triple.contains("-netbsd") || architecture.ends_with("v7k") {
        "dwarf"
    } else if triple.contains("-apple-") {
        "sjlj"
    } else {
        ""
    }
}
