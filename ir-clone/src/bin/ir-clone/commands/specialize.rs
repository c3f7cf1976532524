use std::collections::{HashMap, HashSet};
use std::ffi::OsString;

use anyhow::{Context, Result, anyhow};
use ir_clone::{CloneError, SpecializeOptions, can_bind, specialize};
use ir_core::inst::{Call, TailKind};
use ir_core::{Constant, FunctionId, FunctionRef, InstId, Module, ParamId, Value};

use crate::bad_usage;
use crate::picks::{Picks, Summary, bare_name, counted};
use crate::run::Run;

/// Copy a function with constants for some parameters, and fold it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ir-clone specialize in.ll -f power --bind exponent=3 --as cube --redirect\n  \
                        ir-clone specialize in.ll --auto --max-size 200")]
pub struct Args {
    #[command(flatten)]
    picks: Picks,
    /// A parameter, by its name or its position from 0, and its constant in LLVM's text, with no type; may be repeated
    #[arg(long = "bind", value_name = "PARAM=CONSTANT", value_parser = split_binding, requires = "names", required_unless_present = "auto")]
    bindings: Vec<(String, String)>,
    /// The name of the copy, for one `-f` [default: NAME.specialized]
    #[arg(long = "as", value_name = "NEW", requires = "bindings")]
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
    run: Run,
}

type Bindings = Vec<(ParamId, Value)>;
/// A call, by its function and instruction.
type Site = (FunctionId, InstId);

fn split_binding(text: &str) -> Result<(String, String)> {
    let (param, constant) = text.split_once('=').context("expected PARAM=CONSTANT, such as `n=3` or `0=null`")?;
    Ok((param.trim().into(), constant.into()))
}

impl Args {
    pub fn run(self) -> Result<()> {
        if self.new_name.is_some() && self.picks.names.len() > 1 {
            return Err(bad_usage("`--as` names one copy, so it takes one `-f`"));
        }
        self.run.transform(|module| {
            let mut summary = Summary::new("specialise");
            let (copies, calls) =
                if self.auto { self.each_call(module, &mut summary)? } else { self.as_bound(module, &mut summary)? };
            Ok(summary.done(format!(
                "made {} and redirected {}",
                counted(copies, "specialised function"),
                counted(calls, "call")
            )))
        })
    }

    fn as_bound(&self, module: &mut Module, summary: &mut Summary) -> Result<(usize, usize)> {
        let mut calls = 0;
        let copies = self.picks.each(module, summary, |module, function| -> Result<()> {
            let bind = |(param, constant): &(String, String)| {
                let id = find_param(module.function(function), param)?;
                let ty = module.function(function).param_type(id);
                let value = module.parse_constant(ty, constant);
                Ok((
                    id,
                    value.map_err(|error| {
                        anyhow!("`{constant}` is no constant of type {}: {error}", module.display_type(ty))
                    })?,
                ))
            };
            let bindings = self.bindings.iter().map(bind).collect::<Result<Bindings>>()?;
            let name = self
                .new_name
                .as_ref()
                .map_or_else(|| default_name(module, function), |name| bare_name(name, b'@').to_vec());
            let copy = specialize(module, function, &bindings, name, &SpecializeOptions::new())?;
            calls += if self.redirect { copy.redirect_calls(module) } else { 0 };
            Ok(())
        })?;
        Ok((copies, calls))
    }

    fn each_call(&self, module: &mut Module, summary: &mut Summary) -> Result<(usize, usize)> {
        // All calls are found first, so that a copy's own calls make no further copies.
        let mut calls: HashMap<FunctionId, Vec<(Bindings, Site)>> = HashMap::new();
        for caller in module.functions() {
            for call in caller.insts() {
                if let Some((callee, bindings)) = constant_arguments(caller, call) {
                    calls.entry(callee).or_default().push((bindings, (caller.id(), call)));
                }
            }
        }
        let (mut made, mut redirected) = (0, 0);
        self.picks.each(module, summary, |module, callee| -> Result<()> {
            let Some(calls) = calls.remove(&callee) else {
                return if module.function(callee).is_declaration() {
                    Err(CloneError::Declaration.into())
                } else {
                    Ok(())
                };
            };
            if let Some(most) = self.max_size.filter(|&most| module.function(callee).inst_count() > most) {
                return Err(anyhow!("it has over {}", counted(most, "instruction")));
            }
            for (bindings, sites) in by_bindings(calls) {
                let name = default_name(module, callee);
                let copy = specialize(module, callee, &bindings, name, &SpecializeOptions::new())?;
                module.global_mut(copy.function).make_internal();
                made += 1;
                redirected +=
                    sites.into_iter().filter(|&(caller, call)| copy.redirect_call(module, caller, call)).count();
            }
            Ok(())
        })?;
        Ok((made, redirected))
    }
}

/// The calls that share each set of bindings, in the order in which the sets first occur.
fn by_bindings(calls: Vec<(Bindings, Site)>) -> Vec<(Bindings, Vec<Site>)> {
    let (mut groups, mut places) = (Vec::new(), HashMap::new());
    for (bindings, site) in calls {
        let place = *places.entry(bindings).or_insert_with_key(|bindings| {
            groups.push((bindings.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(site);
    }
    groups
}

fn default_name(module: &mut Module, function: FunctionId) -> Vec<u8> {
    module.unused_name(module.global(function).name().with_suffix(".specialized"))
}

fn find_param(function: FunctionRef<'_>, typed: &str) -> Result<ParamId> {
    let (name, params) = (bare_name(typed.as_ref(), b'%'), function.params());
    let named = params.iter().find(|&&param| !name.is_empty() && *function.name_of(param) == *name);
    // `%1` is the second of those that have no name, and `1` the second of all.
    let numbered = |number| {
        params.iter().filter(|&&param| !typed.starts_with('%') || function.name_of(param).is_empty()).nth(number)
    };
    named.or_else(|| numbered(typed.trim_start_matches('%').parse().ok()?)).copied().ok_or_else(|| {
        let describe = |(position, &param)| format!("{position} {}", function.name_of(param)).trim_end().to_owned();
        let known: Vec<String> = params.iter().enumerate().map(describe).collect();
        anyhow!("it has no parameter `{typed}`; it has [{}]", known.join(", "))
    })
}

/// The definition that an instruction calls, and those of its arguments that can be bound in a copy.
fn constant_arguments(caller: FunctionRef<'_>, call: InstId) -> Option<(FunctionId, Bindings)> {
    let (module, inst) = (caller.module(), caller.inst(call));
    let site =
        inst.call_site().filter(|_| inst.get::<Call>().is_none_or(|call| call.tail != Some(TailKind::MustTail)))?;
    let callee = module.function(site.called_function(module)?);
    let bindable = |&(param, arg): &(ParamId, Value)| {
        arg.is_constant()
            && !callee.is_declaration()
            && means_the_same_anywhere(module, arg)
            && can_bind(callee, param).is_ok()
    };
    let bindings: Bindings = callee.params().iter().copied().zip(site.args.iter().copied()).filter(bindable).collect();
    (!bindings.is_empty()).then_some((callee.id(), bindings))
}

/// Whether a constant can move from the caller to another function. A thread's variable, a block's address and a
/// local symbol of a comdat cannot.
fn means_the_same_anywhere(module: &Module, constant: Value) -> bool {
    let (mut pending, mut seen) = (vec![constant], HashSet::new());
    while let Some(value) = pending.pop() {
        match (value.as_global().map(|global| module.global(global)), module.constant(value)) {
            (Some(global), _)
                if global.thread_local.is_some() || global.comdat.is_some() && global.linkage.is_local() =>
            {
                return false;
            }
            (_, Some(Constant::BlockAddress { .. })) => return false,
            (_, Some(constant)) if value.names_global() && seen.insert(value) => {
                constant.for_each_operand(|part| pending.push(part))
            }
            _ => {}
        }
    }
    true
}
