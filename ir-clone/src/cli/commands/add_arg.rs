use std::ffi::OsString;

use anyhow::{Context, Result, ensure};
use ir_core::Module;

use crate::cli::driver::Driver;
use crate::cli::names::bare_name;
use crate::cli::signatures::Signatures;
use crate::cli::step::Step;
use crate::cli::summary::Summary;
use crate::signature::Reason;

/// Add a parameter to functions, and an argument to their calls
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ir-clone add-arg in.ll -f run --name ctx --type ptr --value null --thread -o out.ll"
)]
pub struct Args {
    #[command(flatten)]
    signatures: Signatures,
    /// The name of the parameter
    #[arg(long, value_name = "NAME")]
    name: OsString,
    /// Its type, as LLVM writes it
    #[arg(long = "type", value_name = "TYPE")]
    ty: String,
    /// What calls pass, as LLVM writes a constant, without its type
    #[arg(long, value_name = "CONSTANT", allow_hyphen_values = true)]
    value: String,
    /// Also take all that these functions call, and have each caller that has the parameter pass it on
    #[arg(long)]
    thread: bool,
}

impl Step for Args {
    fn apply(&self, module: &mut Module, _: &Driver) -> Result<Summary> {
        let ty = module.parse_type(&self.ty).with_context(|| format!("`--type {}` is no type", self.ty))?;
        let value = module
            .parse_constant(ty, &self.value)
            .with_context(|| format!("`--value {}` is no constant of type {}", self.value, self.ty))?;
        let (functions, name) = (self.signatures.filter.functions(module)?, bare_name(&self.name, b'%'));
        let rewriter = self.signatures.rewriter(module);
        let plan = match self.thread {
            true => rewriter.plan_thread_param(module, &functions, &*name, ty, move |_, _| value),
            false => rewriter.plan_add_param(module, &functions, &*name, ty, move |_, _| value),
        };
        let fits = plan.refusals().iter().all(|refusal| refusal.reason != Reason::BadType);
        ensure!(fits, "a function cannot take a parameter of type {}", self.ty);
        self.signatures.apply(plan, &functions)
    }
}
