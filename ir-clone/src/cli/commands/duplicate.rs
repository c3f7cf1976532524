use std::ffi::OsString;
use std::fmt;

use anyhow::Result;
use ir_core::Module;

use crate::cli::bad_usage;
use crate::cli::driver::Driver;
use crate::cli::filter::FunctionFilter;
use crate::cli::names::{bare_name, new_name, shown};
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
        if self.new_name.is_some() && self.filter.names.len() > 1 {
            return Err(bad_usage("`--as` names one copy, so it takes one `-f`"));
        }
        Ok(())
    }

    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let (mut summary, mut pairs) = (driver.summary("duplicate"), Vec::new());
        self.filter.each(module, &mut summary, |module, original| {
            let global = module.global(original);
            if self.redirect && global.is_interposable() && !global.is_declaration() {
                return Err(CloneError::Interposable);
            }
            let name = match &self.new_name {
                Some(name) => bare_name(name, b'@').to_vec(),
                None => module.unused_name(global.name().with_suffix(".copy")),
            };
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
