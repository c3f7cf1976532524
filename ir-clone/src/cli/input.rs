//! Turning the bytes of an input into a module, whichever form they have.

use std::ffi::OsString;

use anyhow::{Context, Result, anyhow, ensure};
use ir_core::Module;
use ir_core::bitcode::{self, ReadError};
use ir_core::inst::InstSet;

use crate::cli::names::find;

/// Which part of an input to read.
#[derive(Clone, Default)]
pub struct InputSelection {
    pub member: Option<String>,
    /// Whether `member` may be meant for another input, and so applies only to a file with several modules.
    pub is_member_shared: bool,
    /// Of bitcode, only these globals and what they need are decoded. With none, all are.
    pub globals: Vec<OsString>,
}

/// What the file was that a module came from.
#[derive(Clone, Copy, Default)]
pub struct Origin {
    pub is_bitcode: bool,
    /// Whether the file has machine code or other modules too.
    pub has_other_contents: bool,
    /// Whether the module was in an object file, beside its machine code.
    pub has_machine_code: bool,
}

pub fn parse(
    bytes: &[u8],
    label: &str,
    has_snapshot_name: bool,
    wanted: &InputSelection,
    insts: &InstSet,
) -> Result<(Module, Origin)> {
    if bitcode::is_binary(bytes) {
        return from_bitcode(bytes, wanted).with_context(|| format!("cannot read {label}"));
    }
    ensure!(wanted.member.is_none() || wanted.is_member_shared, "{label} is no bitcode, so it has no members");
    let module = if has_snapshot_name {
        Module::from_json_with(bytes, insts).map_err(ReadError::from)
    } else {
        Module::read_with(bytes, insts)
    };
    let module = module.map_err(|error| match error {
        ReadError::Text(error) => error.in_file(label).into(),
        ReadError::Snapshot(error) => anyhow!(error).context(format!("cannot load the snapshot {label}")),
        error => anyhow!(error).context(format!("cannot read {label}")),
    })?;
    Ok((module, Origin::default()))
}

fn from_bitcode(bytes: &[u8], wanted: &InputSelection) -> Result<(Module, Origin)> {
    let members = bitcode::members(bytes)?;
    let name = wanted.member.as_deref().filter(|_| members.len() > 1 || !wanted.is_member_shared);
    let member = bitcode::member(bytes, name).map_err(|error| anyhow!("{error}\npick one with `--member NAME`"))?;
    let lazy = member.open()?;
    let origin = Origin {
        is_bitcode: true,
        has_other_contents: !member.is_whole_file(),
        has_machine_code: member.has_machine_code(),
    };
    // The command reports a name that is not there.
    let find_root = |name: &OsString| find(lazy.module(), name, "global", |_| true).ok();
    let roots: Vec<_> = wanted.globals.iter().filter_map(find_root).collect();

    let module = if wanted.globals.is_empty() { lazy.into_module() } else { lazy.extract(roots) }?;
    Ok((module, origin))
}
