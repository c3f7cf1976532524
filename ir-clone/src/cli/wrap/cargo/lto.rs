//! Link-time optimisation of a program whose own crate the steps have changed.
//!
//! rustc's LTO takes changed libraries as they are, but has the program's own modules only in memory. So such a crate
//! is first compiled to bitcode, with no LTO. If the steps change it, lld does what rustc would have done: it optimises
//! that bitcode together with that of every Rust library, the standard library included.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ir_core::{Module, bitcode};
use rayon::prelude::*;

use crate::cli::wrap::cargo::archive::{self, Member};
use crate::cli::wrap::cargo::flags::Lto;
use crate::cli::wrap::cargo::objects::{Crate, OBJECT_ENDING};

/// Takes out of some members those that LTO replaces.
pub fn take_modules(members: &mut Vec<Member>) -> Vec<Member> {
    // LLVM may call these routines after LTO has dropped what is unused.
    let is_for_lto = |member: &mut Member| {
        member.name.ends_with(OBJECT_ENDING)
            && !member.name.starts_with("compiler_builtins-")
            && bitcode::members(&member.bytes).is_ok()
    };
    members.extract_if(.., is_for_lto).collect()
}

/// The objects that LTO makes of `modules`. `machine_code` has the other objects and archives of the program.
pub fn optimize(krate: &Crate, modules: &[Member], machine_code: &[PathBuf]) -> Result<Vec<Member>> {
    // lld chooses the kind of LTO by whether a module has a summary.
    let is_thin = krate.flags.lto() == Lto::Thin;
    let bitcode_of = |member: &Member| {
        if is_thin && archive::is_bitcode(&member.bytes) {
            return Ok(member.bytes.clone());
        }
        let mut module = Module::from_bitcode(&member.bytes).with_context(|| format!("cannot read {}", member.name))?;
        module.set_lto_summary(is_thin);
        anyhow::Ok(module.to_bitcode()?)
    };
    let modules: Vec<_> = modules.par_iter().map(bitcode_of).collect::<Result<_>>()?;
    let modules: Vec<_> = modules.iter().map(Vec::as_slice).collect();
    let objects = krate.lld()?.optimize_together(&modules, machine_code)?;
    let stem = krate.flags.file_stem();
    let member = |(index, bytes)| Member { name: format!("{stem}.lto.{index}{OBJECT_ENDING}"), bytes };
    Ok(objects.into_iter().enumerate().map(member).collect())
}

/// Does the LTO of a static library, which holds all that it depends on.
pub fn optimize_archive(krate: &Crate, path: &Path) -> Result<()> {
    let mut members = archive::read(path)?;
    let modules = take_modules(&mut members);
    let rest = krate.scratch.join("machine-code.a");
    archive::write(&rest, &members)?;
    members.splice(0..0, optimize(krate, &modules, &[rest])?);
    archive::write(path, &members)
}
