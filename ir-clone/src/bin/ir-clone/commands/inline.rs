use std::collections::HashSet;
use std::ffi::OsString;

use anyhow::{Result, anyhow, bail};
use ir_clone::inline::{Illegal, InlineError, InlineOptions, Policy, inline_call};
use ir_core::{FunctionId, InstId, Module};

use crate::picks::{Picks, Summary, counted, find_function};
use crate::run::Run;

const CALLEE_HELP: &str = "Take only the calls of this function, with or without its `@`; may be repeated";

/// Inline the direct calls that the module has at the start
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone inline in.ll -f helper --into main -o out.ll")]
#[command(mut_arg("names", |arg| arg.value_name("CALLEE").help(CALLEE_HELP)))]
pub struct Args {
    #[command(flatten)]
    picks: Picks,
    /// Take only the calls in this function; may be repeated
    #[arg(long = "into", value_name = "CALLER")]
    callers: Vec<OsString>,
    /// Take a call only if its callee has at most N instructions by then
    #[arg(long, value_name = "N")]
    max_size: Option<usize>,
    /// Inline what is marked `noinline` too
    #[arg(long)]
    ignore_noinline: bool,
    #[command(flatten)]
    run: Run,
}

struct Site {
    caller: FunctionId,
    call: InstId,
    callee: FunctionId,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let options =
            if self.ignore_noinline { InlineOptions::new().ignore(Policy::NoInline) } else { InlineOptions::new() };
        self.run.transform(|module| {
            let (mut summary, mut inlined) = (Summary::new("inline"), 0);
            for site in self.sites(module)? {
                // A function with a `noduplicate` call is erased when its only copy moves.
                if !module.has_global(site.caller) {
                    continue;
                }
                let outcome = match self.max_size.filter(|&most| module.function(site.callee).inst_count() > most) {
                    Some(most) => Err(anyhow!("it has over {}", counted(most, "instruction"))),
                    None => inline_call(module, site.caller, site.call, &options).map_err(Into::into),
                };
                match outcome {
                    Ok(_) => inlined += 1,
                    Err(reason) => {
                        let [callee, caller] =
                            [site.callee, site.caller].map(|function| module.function(function).name());
                        self.picks.refuse(&mut summary, format_args!("{callee} in @{caller}"), reason)?;
                    }
                }
            }
            Ok(summary.done(format!("inlined {}", counted(inlined, "call"))))
        })
    }

    fn sites(&self, module: &Module) -> Result<Vec<Site>> {
        let callees = self.picks.functions(module)?;
        if let Some(&declared) = callees.iter().find(|&&callee| module.function(callee).is_declaration()) {
            bail!("cannot inline @{}: {}", module.function(declared).name(), InlineError::from(Illegal::Declaration));
        }
        let callees: HashSet<FunctionId> = callees.into_iter().collect();
        let callers = self.callers.iter().map(|name| find_function(module, name)).collect::<Result<HashSet<_>>>()?;
        let mut sites = Vec::new();
        for caller in module.functions().filter(|caller| callers.is_empty() || callers.contains(&caller.id())) {
            sites.extend(caller.insts().filter_map(|call| {
                let callee = module.as_function(caller.inst(call).call_site()?.callee)?;
                callees.contains(&callee).then_some(Site { caller: caller.id(), call, callee })
            }));
        }
        Ok(sites)
    }
}
