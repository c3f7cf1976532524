use std::collections::BTreeSet;
use std::ffi::OsString;

use anyhow::{Context, Result, ensure};
use ir_core::{GlobalUse, Module};

use crate::cli::driver::Driver;
use crate::cli::names::{bare_name, find_function, shown};
use crate::cli::signatures::Signatures;
use crate::cli::step::Step;
use crate::cli::summary::{Summary, abridged_list};
use crate::signature::Reason;

/// Add a parameter to functions, and an argument to their calls
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ir-clone add-arg in.ll -f run --name ctx --type ptr --value null --thread -o out.ll\n  ir-clone add-arg in.ll --name lane --type i32 --value 0 --thread --replace-calls get_lane -o out.ll"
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
    /// Replace with the parameter each call of this function, which takes nothing and returns TYPE
    #[arg(long, value_name = "GETTER")]
    replace_calls: Option<OsString>,
}

impl Step for Args {
    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let ty = module.parse_type(&self.ty).with_context(|| format!("`--type {}` is no type", self.ty))?;
        let value = module
            .parse_constant(ty, &self.value)
            .with_context(|| format!("`--value {}` is no constant of type {}", self.value, self.ty))?;
        let functions = self.signatures.filter.functions(module)?;
        let name = bare_name(&self.name, b'%');
        let getter = self.replace_calls.as_ref().map(|getter| find_function(module, getter)).transpose()?;
        let rewriter = self.signatures.rewriter(module)?;
        let plan = match self.thread {
            true => rewriter.plan_thread_param(module, &functions, &*name, ty, move |_, _| value),
            false => rewriter.plan_add_param(module, &functions, &*name, ty, move |_, _| value),
        };
        let fits = plan.refusals().iter().all(|refusal| refusal.reason != Reason::BadType);
        ensure!(fits, "a function cannot take a parameter of type {}", self.ty);
        let Some(getter) = getter else { return self.signatures.apply(plan, &functions, driver) };
        let plan = plan.replace_calls(getter);
        let fits = plan.refusals().iter().all(|refusal| refusal.reason != Reason::Getter);
        ensure!(fits, "the function of `--replace-calls` must take no arguments and return {}", self.ty);
        let mut summary = self.signatures.apply(plan, &functions, driver)?;
        let users: BTreeSet<_> = module.global_uses(getter).iter().filter_map(GlobalUse::owner).collect();
        if !users.is_empty() {
            let users: Vec<_> = users.into_iter().map(|user| shown(module.global(user).name())).collect();
            summary.note(format_args!(
                "{} is still used in {}",
                shown(module.global(getter).name()),
                abridged_list(&users)
            ));
        }
        Ok(summary)
    }
}
