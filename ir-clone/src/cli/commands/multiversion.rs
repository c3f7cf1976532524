use anyhow::Result;
use ir_core::Module;

use crate::cli::bad_usage;
use crate::cli::driver::Driver;
use crate::cli::filter::FunctionFilter;
use crate::cli::names::shown;
use crate::cli::step::Step;
use crate::cli::summary::{Summary, counted};
use crate::function::multiversion::Multiversion;

/// Copy functions for sets of x86-64 features, behind a dispatcher that picks the best at run time
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ir-clone multiversion in.ll -f dot --features +avx2,+fma --features +avx512f -o out.ll"
)]
pub struct Args {
    #[command(flatten)]
    filter: FunctionFilter,
    /// The features of one copy, such as `+avx2,+fma`; may be repeated
    #[arg(long, value_name = "LIST", required = true, allow_hyphen_values = true)]
    features: Vec<String>,
    /// Let the loader pick, through an ifunc, where a function can be one. A static program then needs the C library,
    /// and no shared library may call such a function of the program
    #[arg(long)]
    ifunc: bool,
}

impl Step for Args {
    fn check(&self) -> Result<()> {
        Multiversion::new(&self.features).map(drop).map_err(|error| bad_usage(&error.to_string()))
    }

    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let functions = self.filter.functions(module)?;
        let mut summary = driver.summary("multiversion");
        let report = Multiversion::new(&self.features)?.ifunc(self.ifunc).apply_accepted(module, &functions)?;
        for refusal in &report.refusals {
            self.filter.refuse(&mut summary, module.global(refusal.function).name(), &refusal.obstacle)?;
        }
        for done in &report.functions {
            let versions: Vec<_> =
                done.versions.iter().chain([&done.default]).map(|&id| shown(module.global(id).name())).collect();
            let dispatcher = module.global(done.dispatcher);
            let action = format!("is the {} that picks among {}", dispatcher.kind(), versions.join(", "));
            summary.did(dispatcher.name(), action);
        }
        for &callee in &report.local_callees {
            summary.did(module.global(callee).name(), "copied for each set");
        }
        let functions = counted(report.functions.len(), "function");
        let callees = counted(report.local_callees.len(), "local callee");
        let sets = counted(self.features.len(), "set");
        Ok(summary.done(format!("multiversioned {functions} with {callees}, for {sets} of features")))
    }
}
