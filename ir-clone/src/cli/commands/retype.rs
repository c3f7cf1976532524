use anyhow::{Result, anyhow, ensure};
use ir_core::{Module, TypeId};

use crate::cli::driver::Driver;
use crate::cli::step::Step;
use crate::cli::summary::{Summary, counted};
use crate::retype::retype;

/// Change a type in the whole module, or refuse where code depends on its size or bits
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ir-clone retype in.ll --from double --to float -o out.ll\n  \
    ir-clone retype in.ll --from 'ptr addrspace(1)' --to ptr -o out.ll")]
pub struct Args {
    /// The type to replace, as LLVM writes it: `double`, `i64`, `ptr addrspace(1)`, `%struct.S`; may be repeated
    #[arg(long, value_name = "TYPE", required = true)]
    from: Vec<String>,
    /// The type that takes its place; one for each `--from`. All pairs are applied at once
    #[arg(long, value_name = "TYPE", required = true)]
    to: Vec<String>,
}

fn value_type(module: &mut Module, flag: &str, text: &str) -> Result<TypeId> {
    let ty = module.parse_type(text).map_err(|error| anyhow!("cannot read {flag} `{text}`: {}", error.message()))?;
    let has_values = ![TypeId::VOID, TypeId::LABEL, TypeId::METADATA, TypeId::TOKEN].contains(&ty);
    ensure!(has_values && module.ty(ty).as_function().is_none(), "{flag} `{text}` is no type of data");
    Ok(ty)
}

impl Step for Args {
    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        ensure!(self.from.len() == self.to.len(), "give one `--to` for each `--from`");
        let mut pairs: Vec<(TypeId, TypeId)> = Vec::new();
        for (from, to) in self.from.iter().zip(&self.to) {
            let pair = (value_type(module, "--from", from)?, value_type(module, "--to", to)?);
            ensure!(pair.0 != pair.1, "`--from` and `--to` are both `{from}`");
            ensure!(pairs.iter().all(|known| known.0 != pair.0), "--from `{from}` is given twice");
            pairs.push(pair);
        }
        let report = retype(module, |_, ty| pairs.iter().find(|pair| pair.0 == ty).map(|pair| pair.1))
            .map_err(|error| anyhow!("cannot retype {error}"))?;

        let mut summary = driver.summary("retype");
        // In a build, most units lack the type.
        if report.functions.is_empty() && report.globals.is_empty() {
            let from: Vec<_> = self.from.iter().map(|from| format!("`{from}`")).collect();
            summary.note(format!("no definition in the module uses {}", from.join(" or ")));
        }
        let changed = report.functions.iter().map(|id| id.global()).chain(report.globals.iter().copied());
        changed.for_each(|id| summary.did(module.global(id).name(), "retyped"));
        let functions = counted(report.functions.len(), "function");
        Ok(summary.done(format!("retyped {functions} and {}", counted(report.globals.len(), "variable"))))
    }
}
