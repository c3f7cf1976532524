use std::ffi::OsString;
use std::fmt;

use anyhow::Result;
use ir_core::Module;

use crate::cli::driver::Driver;
use crate::cli::filter::FunctionFilter;
use crate::cli::names::{copy_name, new_name, shown};
use crate::cli::step::Step;
use crate::cli::summary::{Summary, counted};
use crate::error::CloneError;
use crate::function::{clone_function, redirect_calls};

/// Copy functions under new names
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone duplicate in.ll -f parse --as parse_fast --redirect -o out.ll")]
pub struct Args {
    #[command(flatten)]
    filter: FunctionFilter,
    /// The name of the copy, for one `-f` [default: NAME.copy]
    #[arg(long = "as", value_name = "NEW", requires = "names", value_parser = new_name())]
    new_name: Option<OsString>,
    /// Send the direct calls of each original to its copy
    #[arg(long)]
    redirect: bool,
}

impl Step for Args {
    fn check(&self) -> Result<()> {
        self.filter.check_new_name(self.new_name.as_ref())
    }

    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let mut summary = driver.summary("duplicate");
        let mut pairs = Vec::new();
        self.filter.each(module, &mut summary, |module, original| {
            let global = module.global(original);
            if self.redirect && global.is_interposable() && !global.is_declaration() {
                return Err(CloneError::Interposable);
            }
            let name = copy_name(module, original, self.new_name.as_ref(), ".copy");
            pairs.push((original, clone_function(module, original, &name)?.function));
            Ok(Some(fmt::from_fn(move |formatter| write!(formatter, "copied to {}", shown(&name)))))
        })?;
        let mut done = format!("duplicated {}", counted(pairs.len(), "function"));
        if self.redirect {
            let calls = pairs.iter().map(|&(original, copy)| redirect_calls(&mut module.keep_attrs(), original, copy));
            done += &format!(" and redirected {}", counted(calls.sum::<Result<_, _>>()?, "call"));
        }
        Ok(summary.done(done))
    }
}
