use anyhow::Result;
use ir_core::{FunctionRef, PartPrinter, demangle};
use serde_json::{Value, json};

use crate::cli::filter::FunctionFilter;
use crate::cli::io::IoArgs;
use crate::cli::names::{escaped, symbol};
use crate::cli::tool::Tool;

/// List the functions, each with its count of instructions, its linkage, its symbol and its demangled name
#[derive(clap::Args)]
#[command(
    mut_arg("names", |arg| arg.help("A function to list, by its symbol or its demangled name; may be repeated [default: every definition]")),
    after_help = "Examples:\n  ir-clone list in.ll | sort -n | tail\n  ir-clone list in.bc --match 'regex::*' --json"
)]
pub struct Args {
    #[command(flatten)]
    filter: FunctionFilter,
    /// List the declarations too
    #[arg(long, conflicts_with = "names")]
    declarations: bool,
    /// Write JSON: an array with an object for each function
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    io: IoArgs,
}

impl Args {
    pub fn run(self, tool: &Tool) -> Result<()> {
        let driver = self.io.listing_driver(&tool.insts);
        let (module, _) = self.io.source.read(&driver)?;
        let functions: Vec<_> = match self.declarations {
            true => module.functions().filter(|function| self.filter.matches(&function.name())).collect(),
            false => self.filter.functions(&module)?.into_iter().map(|id| module.function(id)).collect(),
        };
        self.io.write(&driver, |out| {
            if self.json {
                return Ok(writeln!(out, "{:#}", functions.into_iter().map(to_json).collect::<Value>())?);
            }
            let width = functions.iter().map(|function| function.global().linkage.keyword().len()).max().unwrap_or(0);
            let mut printer = PartPrinter::new(&module);
            for function in functions {
                let (name, linkage) = (function.name(), function.global().linkage.keyword());
                let size = if function.is_declaration() { "-".into() } else { function.inst_count().to_string() };
                let source = demangle(name).map_or(String::new(), |source| format!("  {}", escaped(source.as_bytes())));
                let name = if name.is_empty() { printer.value(function, function.id()) } else { symbol(&name) };
                writeln!(out, "{size:>7}  {linkage:width$}  {name}{source}")?;
            }
            Ok(())
        })
    }
}

fn to_json(function: FunctionRef<'_>) -> Value {
    json!({
        "name": function.name().to_string(),
        "demangled": demangle(function.name()),
        "linkage": function.global().linkage.keyword(),
        "defined": !function.is_declaration(),
        "instructions": function.inst_count(),
        "blocks": function.blocks().count(),
    })
}
