use std::ffi::OsString;

use anyhow::{Context, Result, anyhow};
use ir_core::inst::Store;
use ir_core::passes::promotable_allocas;
use ir_core::{FunctionId, FunctionRef, Module, Operands, ParamId, PartPrinter, Value};

use crate::cli::driver::Driver;
use crate::cli::filter::FunctionFilter;
use crate::cli::growth::Growth;
use crate::cli::names::{bare_name, copy_name, escaped, new_name, shown};
use crate::cli::step::Step;
use crate::cli::summary::{Summary, abridged_list, counted};
use crate::function::specialize::{SpecializeOptions, specialize, specialize_calls};

/// Copy a function with constants for some parameters, and fold it
#[derive(clap::Args)]
#[command(mut_arg("max_growth", |arg| arg.conflicts_with("bindings")))]
#[command(after_help = "Examples:\n  ir-clone specialize in.ll -f power --bind exponent=3 --as cube --redirect\n  \
                        ir-clone specialize in.ll --auto")]
pub struct Args {
    #[command(flatten)]
    filter: FunctionFilter,
    /// A parameter, by its name or its position from 0, and its constant in LLVM's text, with no type; may be repeated
    #[arg(long = "bind", value_name = "PARAM=CONSTANT", value_parser = split_binding, requires = "names", required_unless_present = "auto")]
    bindings: Vec<(String, String)>,
    /// The name of the copy, for one `-f` [default: NAME.specialized]
    #[arg(long = "as", value_name = "NEW", requires = "bindings", value_parser = new_name())]
    new_name: Option<OsString>,
    /// Send the calls that pass those constants to the copy
    #[arg(long)]
    redirect: bool,
    /// Make a copy for each distinct set of constant arguments that a direct call passes, and send those calls to it
    #[arg(long, conflicts_with_all = ["bindings", "new_name"])]
    auto: bool,
    /// With --auto, take only functions of at most N instructions
    #[arg(long, value_name = "N", conflicts_with = "bindings")]
    max_size: Option<usize>,
    #[command(flatten)]
    growth: Growth,
}

fn split_binding(text: &str) -> Result<(String, String)> {
    let (param, constant) = text.split_once('=').context("expected PARAM=CONSTANT, such as `n=3` or `0=null`")?;
    Ok((param.trim().into(), constant.into()))
}

impl Step for Args {
    fn check(&self) -> Result<()> {
        self.filter.check_new_name(self.new_name.as_ref())
    }

    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let mut summary = driver.summary("specialise");
        let run = if self.auto { Self::specialize_auto } else { Self::specialize_bound };
        let (copies, calls) = run(self, module, &mut summary)?;
        let copies = counted(copies, "specialised function");
        Ok(summary.done(format!("made {copies} and redirected {}", counted(calls, "call"))))
    }
}

impl Args {
    fn specialize_bound(&self, module: &mut Module, summary: &mut Summary) -> Result<(usize, usize)> {
        let (mut calls, mut spilling) = (0, Vec::new());
        let copies = self.filter.each(module, summary, |module, function| -> Result<_> {
            let bind = |(param, constant): &(String, String)| {
                let id = find_param(module.function(function), param)?;
                let ty = module.function(function).param_type(id);
                let value = module.parse_constant(ty, constant);
                let unfit = |error| anyhow!("`{constant}` is no constant of type {}: {error}", module.display_type(ty));
                Ok((id, value.map_err(unfit)?))
            };
            let bindings = self.bindings.iter().map(bind).collect::<Result<Vec<_>>>()?;
            let name = copy_name(module, function, self.new_name.as_ref(), ".specialized");
            let copy = specialize(module, function, &bindings, name, &SpecializeOptions::new())?;
            spilling.extend(only_spills(module.function(function), &bindings).then_some(function));
            calls += if self.redirect { copy.redirect_calls(module) } else { 0 };
            Ok(Some(describe(&mut PartPrinter::new(module), module.function(function), &bindings, copy.function)))
        })?;
        suggest_mem2reg(module, spilling, summary);
        Ok((copies, calls))
    }

    fn specialize_auto(&self, module: &mut Module, summary: &mut Summary) -> Result<(usize, usize)> {
        let functions = self.filter.functions(module)?;
        let mut budget = self.growth.budget(module);
        let report = specialize_calls(module, &functions, &SpecializeOptions::new(), self.max_size, &mut budget);
        let mut printer = PartPrinter::new(module);
        for (&copy, (original, bindings)) in report.copies.iter().zip(&report.origins) {
            let original = module.function(*original);
            summary.did(original.name(), describe(&mut printer, original, bindings, copy));
        }
        for (function, reason) in &report.skipped {
            self.filter.refuse(summary, module.function(*function).name(), self.growth.explain(reason))?;
        }
        let spilling = report.origins.iter().filter(|(original, bound)| only_spills(module.function(*original), bound));
        suggest_mem2reg(module, spilling.map(|(original, _)| *original).collect(), summary);
        Ok((report.copies.len(), report.redirected_calls))
    }
}

/// Whether all that a function does with these parameters is to store them in slots that could be promoted.
fn only_spills(function: FunctionRef<'_>, bindings: &[(ParamId, Value)]) -> bool {
    let is_bound = |operand: Value| bindings.iter().any(|&(param, _)| operand == param);
    let users = function.insts().filter(|&inst| function.inst(inst).operands().any(is_bound));
    let slots: Option<Vec<_>> = users.map(|user| function.get::<Store>(user)?.ptr.as_inst()).collect();
    slots.filter(|slots| !slots.is_empty()).is_some_and(|slots| {
        let promotable = promotable_allocas(function);
        slots.iter().any(|slot| promotable.contains(slot))
    })
}

fn suggest_mem2reg(module: &Module, mut functions: Vec<FunctionId>, summary: &mut Summary) {
    functions.sort_unstable();
    functions.dedup();
    let names: Vec<_> = functions.iter().map(|&function| shown(module.global(function).name())).collect();
    if !names.is_empty() {
        summary.note(format_args!(
            "nothing could be folded in the copies of {}, whose parameters sit in allocas; run `mem2reg` first",
            abridged_list(&names)
        ));
    }
}

/// Which constants a copy got, in the words of `--bind`.
fn describe<'m>(
    printer: &mut PartPrinter<'m>,
    original: FunctionRef<'m>,
    bindings: &[(ParamId, Value)],
    copy: FunctionId,
) -> String {
    let binding = |&(param, constant): &(ParamId, Value)| {
        let position = original.params().iter().take_while(|&&other| other != param).count();
        let name = original.name_of(param);
        let param = if name.is_empty() { position.to_string() } else { escaped(&name) };
        format!("{param}={}", printer.value(original, constant))
    };
    let bindings: Vec<_> = bindings.iter().map(binding).collect();
    format!("copied to {} with {}", shown(original.module().global(copy).name()), bindings.join(", "))
}

fn find_param(function: FunctionRef<'_>, typed: &str) -> Result<ParamId> {
    let (name, params) = (bare_name(typed.as_ref(), b'%'), function.params());
    let named = params.iter().find(|&&param| !name.is_empty() && *function.name_of(param) == *name);
    // `%1` is the second unnamed parameter, and `1` the second of all.
    let numbered = |number| {
        params.iter().filter(|&&param| !typed.starts_with('%') || function.name_of(param).is_empty()).nth(number)
    };
    named.or_else(|| numbered(typed.trim_start_matches('%').parse().ok()?)).copied().ok_or_else(|| {
        let describe = |(position, &param)| format!("{position} {}", function.name_of(param)).trim_end().to_owned();
        let known: Vec<String> = params.iter().enumerate().map(describe).collect();
        anyhow!("it has no parameter `{typed}`; it has [{}]", known.join(", "))
    })
}
