use std::ffi::OsString;

use anyhow::{Context, Result};
use ir_core::{BlockId, FunctionRef, Module};

use crate::cli::bad_usage;
use crate::cli::driver::Driver;
use crate::cli::filter::FunctionFilter;
use crate::cli::names::{bare_name, escaped, new_name};
use crate::cli::step::Step;
use crate::cli::summary::{Subject, Summary, counted};
use crate::outline::{OutlineOptions, OutlineReport, outline_blocks, outline_loops};

/// Move each outermost loop, or some blocks, to a new function
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("region").required(true),
    after_help = "Examples:\n  ir-clone outline in.ll --loops -o out.ll\n  \
                  ir-clone outline in.ll -f main --blocks if.then,cleanup --as slow_path -o out.ll"
)]
pub struct Args {
    #[command(flatten)]
    filter: FunctionFilter,
    /// Take each outermost loop
    #[arg(long, group = "region")]
    loops: bool,
    /// Take these blocks of one function, by name or number; only one of them may be entered from elsewhere
    #[arg(long, group = "region", value_name = "BLOCK,...", value_delimiter = ',', requires = "names")]
    blocks: Vec<OsString>,
    /// Pass the inputs in one struct, whose address is the only parameter
    #[arg(long = "struct")]
    struct_inputs: bool,
    /// The name of the new function, which gets a number if it is taken [default: FUNCTION.outlined]
    #[arg(long = "as", value_name = "NAME", value_parser = new_name())]
    new_name: Option<OsString>,
}

impl Step for Args {
    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let mut options = OutlineOptions::new().struct_inputs(self.struct_inputs);
        if let Some(name) = &self.new_name {
            options = options.name(bare_name(name, b'@'));
        }
        let summary = driver.summary("outline");
        if self.loops {
            self.take_loops(module, &options, summary)
        } else {
            self.take_blocks(module, &options, summary)
        }
    }
}

impl Args {
    fn take_loops(&self, module: &mut Module, options: &OutlineOptions, mut summary: Summary) -> Result<Summary> {
        let (mut loops, mut taken, mut changed) = (0, 0, 0);
        for id in self.filter.functions(module)? {
            let OutlineReport { outlined, refusals, .. } = outline_loops(module, id, options);
            let function = module.function(id);
            if outlined.is_empty() && self.filter.are_named() {
                let lack = if function.is_declaration() { "it is a declaration" } else { "it has no loop" };
                let reason =
                    refusals.first().map_or(lack.into(), |(_, reason)| format!("its loop must stay: {reason}"));
                self.filter.refuse(&mut summary, function.name(), reason)?;
            }
            let at = |header| Subject::Loop {
                header: (*function.block_name(header)).into(),
                function: (*function.name()).into(),
            };
            for done in &outlined {
                summary.did(
                    at(done.header),
                    format_args!("moved to {}", Subject::from(module.global(done.function).name())),
                );
            }
            refusals.iter().for_each(|(header, reason)| summary.skip(at(*header), reason));
            loops += outlined.len() + refusals.len();
            taken += outlined.len();
            changed += usize::from(!outlined.is_empty());
        }
        let loops = counted(loops, "outermost loop");
        Ok(summary.done(format!("outlined {taken} of {loops}, in {}", counted(changed, "function"))))
    }

    fn take_blocks(&self, module: &mut Module, options: &OutlineOptions, mut summary: Summary) -> Result<Summary> {
        let [id] = self.filter.definitions(module, "outline from")?[..] else {
            return Err(bad_usage("`--blocks` names the blocks of one function, so it takes one `-f`"));
        };
        let blocks = find_blocks(module.function(id), &self.blocks)?;
        let caller = Subject::from(module.global(id).name());
        let done = outline_blocks(module, id, &blocks, options)
            .map_err(|reason| anyhow::anyhow!("cannot outline that region of {caller}: {reason}"))?;
        let callee = Subject::from(module.global(done.function).name());
        let total = format!("outlined {} of {caller} to {callee}", counted(blocks.len(), "block"));
        summary.did(caller, format_args!("moved {} to {callee}", counted(blocks.len(), "block")));
        Ok(summary.done(total))
    }
}

/// The blocks with these labels, each once. One that has no name goes by the number that it is printed with.
fn find_blocks(function: FunctionRef<'_>, labels: &[OsString]) -> Result<Vec<BlockId>> {
    let mut by_label = std::collections::HashMap::new();
    let mut number = function.params().iter().filter(|&&param| function.value_symbol(param).is_none()).count();
    for block in function.blocks() {
        if function.block_symbol(block).is_some() {
            by_label.entry(function.block_name(block).to_vec()).or_insert(block);
        } else {
            by_label.insert(number.to_string().into_bytes(), block);
            number += 1;
        }
        let is_numbered =
            |&inst: &_| function.result_type(inst) != ir_core::TypeId::VOID && function.value_symbol(inst).is_none();
        number += function.block_insts(block).filter(is_numbered).count();
    }
    let find = |label: &OsString| {
        let label = bare_name(label, b'%');
        let missing = || format!("{} has no block %{}", Subject::from(function.name()), escaped(&label));
        by_label.get(&*label).copied().with_context(missing)
    };
    let mut blocks = labels.iter().map(find).collect::<Result<Vec<_>>>()?;
    blocks.sort_unstable();
    blocks.dedup();
    Ok(blocks)
}
