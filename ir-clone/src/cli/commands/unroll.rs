use anyhow::{Result, bail};
use ir_core::Module;

use crate::cli::driver::Driver;
use crate::cli::step::Step;
use crate::cli::summary::Summary;

/// Not written yet
#[derive(clap::Args)]
pub struct Args {}

impl Step for Args {
    fn apply(&self, _: &mut Module, _: &Driver) -> Result<Summary> {
        bail!("`unroll` is not written yet")
    }
}
