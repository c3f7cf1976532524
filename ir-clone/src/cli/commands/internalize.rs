use std::collections::HashSet;
use std::ffi::OsString;

use anyhow::Result;
use ir_core::Module;
use ir_core::passes::internalize;
use wildmatch::WildMatch;

use crate::cli::driver::Driver;
use crate::cli::filter::{counted_by_kind, fits_any, glob};
use crate::cli::names::find;
use crate::cli::step::Step;
use crate::cli::summary::Summary;

/// Make every definition internal, except entry points such as `main` and those that you keep
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone internalize in.ll --keep plugin_init -o out.ll")]
pub struct Args {
    /// A global that other code needs, by its symbol or its demangled name; may be repeated
    #[arg(long, value_name = "NAME")]
    keep: Vec<OsString>,
    /// Keep the globals whose symbol or demangled name fits, with `*` and `?`; may be repeated, and may fit none
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    keep_match: Vec<WildMatch>,
}

impl Step for Args {
    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let kept =
            self.keep.iter().map(|name| find(module, name, "global", |_| true)).collect::<Result<HashSet<_>>>()?;
        let hidden =
            internalize(module, |global| kept.contains(&global.id()) || fits_any(&self.keep_match, &global.name()));
        let mut summary = driver.summary("internalize");
        hidden.iter().for_each(|&id| summary.did(module.global(id).name(), "made internal"));
        Ok(summary.done(format!("internalized {}", counted_by_kind(module, &hidden))))
    }
}
