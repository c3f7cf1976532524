use ir_core::{AttrKind, AttrSlot, FunctionRef};

use crate::cli::run::Run;
use crate::cli::signatures::Signatures;

/// Pass `byval` parameters as values
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone undo-byval kernels.ll --whole-program -o out.ll")]
pub struct Args {
    #[command(flatten)]
    signatures: Signatures,
    #[command(flatten)]
    run: Run,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        self.run.transform(|module| {
            let mut functions = self.signatures.filter.functions(module)?;
            functions.retain(|&function| self.signatures.filter.are_named() || has_byval(module.function(function)));
            let plan = self.signatures.rewriter(module).plan_undo_byval(module, &functions);
            self.signatures.apply(plan, &functions)
        })
    }
}

fn has_byval(function: FunctionRef<'_>) -> bool {
    (0..function.params().len()).any(|position| function.attrs(AttrSlot::Param(position)).has(AttrKind::ByVal))
}
