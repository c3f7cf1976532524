//! Our side of each row. It mirrors `llvm_side.cpp`.

use std::collections::HashSet;
use std::fs;
use std::hint::black_box;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use ir_clone::inline::{InlineOptions, Policy, inline_call};
use ir_clone::outline::{OutlineOptions, outline_loops};
use ir_clone::region::{UnrollOptions, unroll_loops};
use ir_clone::{Budget, CloneError, ClonedFunction, clone_function, clone_module};
use ir_core::Reference;
use ir_core::analysis::{Cfg, PostDomTree};
use ir_core::passes::{
    demote_to_stack, internalize, lower_switches, promote_allocas, scalar_replace_aggregates, strip_debug_info,
    strip_to_line_tables,
};
use ir_core::prelude::*;

use crate::gauges::{heap_bytes, timed};
use crate::row::{DEBUG_INFO, Row, Sample};

const MAX_CALLEE_SIZE: usize = 200;
const UNROLL_COUNT: usize = 3;

pub fn measure(row: Row, file: &Path) -> Result<Sample> {
    let text = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    let heap_before = heap_bytes()?;
    let (module, parse_time) = timed(|| Module::read(&text));
    let mut module = module.with_context(|| format!("cannot parse {}", file.display()))?;
    Ok(match row {
        Row::Heap => whole(&module, heap_bytes()? - heap_before),
        Row::Parse | Row::ReadBitcode => whole(&module, parse_time),
        Row::Clone => clone_functions(&mut module),
        Row::CloneReplace => clone_and_replace(&mut module, first_result),
        Row::CloneIndex => clone_and_replace(&mut module, first_param),
        Row::CloneModule => {
            let (copy, time) = timed(|| clone_module(&module));
            whole(&copy, time)
        }
        Row::Inline => inline_leaves(&mut module),
        Row::Outline => outline(&mut module),
        Row::Unroll => each_function(&mut module, |function| {
            unroll_loops(function, &UnrollOptions::count(UNROLL_COUNT), &mut Budget::of_size(u64::MAX))
        }),
        Row::Sroa => each_function(&mut module, scalar_replace_aggregates),
        Row::Mem2reg => each_function(&mut module, promote_allocas),
        Row::Reg2mem => each_function(&mut module, demote_to_stack),
        Row::LowerSwitch => each_function(&mut module, lower_switches),
        Row::PostDominators => each_function(&mut module, |function| PostDomTree::new(&Cfg::new(function))),
        Row::StripDebug => whole_module(&mut module, strip_debug_info),
        Row::StripToLines => whole_module(&mut module, strip_to_line_tables),
        Row::Internalize => whole_module(&mut module, |module| internalize(module, |_| false)),
        Row::Verify => {
            let (verdict, time) = timed(|| ir_core::verify(&module));
            verdict?;
            whole(&module, time)
        }
        Row::Print => {
            let mut printed = Vec::new();
            let (result, time) = timed(|| module.write_to(&mut printed));
            result?;
            black_box(&printed);
            whole(&module, time)
        }
        Row::WriteBitcode => {
            let (written, time) = timed(|| module.to_bitcode());
            black_box(written?);
            whole(&module, time)
        }
        Row::Operands => operands(&module),
        Row::Process | Row::ThinLto | Row::Threads | Row::Split | Row::Each => bail!("this row is a run of `ir-clone`"),
    })
}

fn describe(module: &Module, functions: &[FunctionId]) -> String {
    let mut bodies = functions.iter().map(|&id| module.function(id));
    let instructions: usize = bodies.clone().map(|function| function.insts().count()).sum();
    let debug_info = if bodies.any(|function| function.subprogram().is_some()) { DEBUG_INFO } else { "" };
    format!("{} functions, {instructions} instructions{debug_info}", functions.len())
}

/// A sample of work that covers the whole module.
fn whole(module: &Module, amount: u64) -> Sample {
    Sample { amount, work: describe(module, &module.definitions()), refused: Vec::new() }
}

/// A pass, whose work is the module as it was before.
fn whole_module<R>(module: &mut Module, pass: impl FnOnce(&mut Module) -> R) -> Sample {
    let before = whole(module, 0);
    Sample { amount: timed(|| black_box(pass(module))).1, ..before }
}

fn each_function<R>(module: &mut Module, pass: impl Fn(&mut FunctionMut<'_>) -> R) -> Sample {
    let functions = module.definitions();
    whole_module(module, |module| functions.iter().for_each(|&id| _ = black_box(pass(&mut module.edit(id)))))
}

fn outline(module: &mut Module) -> Sample {
    let (functions, options) = (module.definitions(), OutlineOptions::new());
    whole_module(module, |module| functions.iter().for_each(|&id| _ = black_box(outline_loops(module, id, &options))))
}

fn refused<T>(outcomes: &[Option<T>]) -> Vec<usize> {
    (0..outcomes.len()).filter(|&position| outcomes[position].is_none()).collect()
}

/// Like LLVM's `CloneFunction`, this has to find the copy a name.
fn copy(module: &mut Module, source: FunctionId) -> Result<ClonedFunction, CloneError> {
    let stem = module.function(source).name().to_vec();
    let name = module.unused_name(stem);
    clone_function(module, source, name)
}

fn copied(module: &Module, copies: &[Option<FunctionId>], amount: u64) -> Sample {
    let made: Vec<FunctionId> = copies.iter().flatten().copied().collect();
    Sample { amount, work: describe(module, &made), refused: refused(copies) }
}

fn clone_functions(module: &mut Module) -> Sample {
    let sources = module.definitions();
    let (copies, time): (Vec<_>, _) =
        timed(|| sources.iter().map(|&source| Some(copy(module, source).ok()?.function)).collect());
    copied(module, &copies, time)
}

fn first_result(function: FunctionRef<'_>) -> Option<Value> {
    function.insts().find(|&inst| ![TypeId::VOID, TypeId::TOKEN].contains(&function.result_type(inst))).map(Value::from)
}

fn first_param(function: FunctionRef<'_>) -> Option<Value> {
    function.params().first().map(|&param| param.into())
}

fn clone_and_replace(module: &mut Module, pick: fn(FunctionRef<'_>) -> Option<Value>) -> Sample {
    let sources: Vec<_> = module.definitions().into_iter().map(|id| (id, pick(module.function(id)))).collect();
    let mut copy_and_replace = |&(source, old): &(FunctionId, Option<Value>)| {
        let ClonedFunction { function, map, .. } = copy(module, source).ok()?;
        if let Some(old) = old.and_then(|old| map.get(old)) {
            let poison = module.const_poison(module.function(function).type_of(old));
            module.edit(function).replace_all_uses(old, poison);
        }
        Some(function)
    };
    let (copies, time): (Vec<_>, _) = timed(|| sources.iter().map(&mut copy_and_replace).collect());
    let replaced = sources.iter().zip(&copies).filter_map(|(&(source, old), copy)| Some((source, old?, (*copy)?)));
    let uses: usize = replaced.map(|(source, old, _)| module.function(source).users(old).count()).sum();
    let sample = copied(module, &copies, time);
    Sample { work: format!("{}, {uses} uses", sample.work), ..sample }
}

fn defined_callee(function: FunctionRef<'_>, inst: InstId) -> Option<FunctionId> {
    let module = function.module();
    function.inst(inst).call_site()?.called_function(module).filter(|&callee| !module.function(callee).is_declaration())
}

fn inline_leaves(module: &mut Module) -> Sample {
    let is_leaf = |function: &FunctionRef<'_>| {
        function.inst_count() <= MAX_CALLEE_SIZE && function.insts().all(|it| defined_callee(*function, it).is_none())
    };
    let leaves: HashSet<FunctionId> = module.functions().filter(is_leaf).map(FunctionRef::id).collect();
    let mut sites = Vec::new();
    for caller in module.functions() {
        for call in caller.insts() {
            if let Some(callee) = defined_callee(caller, call).filter(|callee| leaves.contains(callee)) {
                sites.push((caller.id(), call, module.function(callee).inst_count()));
            }
        }
    }
    // As `InlineFunction` does by default: it merges no attributes, and leaves policy to its caller.
    let policies = [Policy::NoInline, Policy::Interposable, Policy::TargetFeatures, Policy::AttributeAssumptions];
    let options = policies.into_iter().fold(InlineOptions::new().merge_attributes(false), InlineOptions::ignore);
    let mut inline = |&(caller, call, size)| inline_call(module, caller, call, &options).ok().map(|_| size);
    let (sizes, amount): (Vec<Option<usize>>, _) = timed(|| sites.iter().map(&mut inline).collect());
    let (inlined, instructions) = (sizes.iter().flatten().count(), sizes.iter().flatten().sum::<usize>());
    let work = format!("{inlined} sites, {instructions} instructions in their callees");
    Sample { amount, work, refused: refused(&sizes) }
}

/// In layout order, and with successors, which LLVM counts as operands.
fn visit_operands(module: &Module, mut on_value: impl FnMut(Value), mut on_successor: impl FnMut(BlockId)) {
    for function in module.functions() {
        for block in function.blocks() {
            for inst in function.block_insts(block) {
                function.inst(inst).visit(&mut |reference| match reference {
                    Reference::Value(value) => on_value(value),
                    Reference::Successor(block) => on_successor(block),
                    _ => {}
                });
            }
        }
    }
}

fn operands(module: &Module) -> Sample {
    let ((), time) = timed(|| visit_operands(module, |value| _ = black_box(value), |block| _ = black_box(block)));
    // The sides differ in which constants are operands, such as a shuffle's mask.
    let is_local = |value: Value| matches!(value.kind(), ValueKind::Inst(_) | ValueKind::Param(_));
    let (mut values, mut successors) = (0, 0);
    visit_operands(module, |value| values += usize::from(is_local(value)), |_| successors += 1);
    let sample = whole(module, time);
    Sample { work: format!("{}, {} local operands", sample.work, values + successors), ..sample }
}

/// Makes this many calls of `replace_all_uses` in one function, each for a value that has two uses.
pub fn replace_uses(calls: usize) -> Result<Sample> {
    let mut module = Module::new();
    let signature = module.function_type(TypeId::VOID, &[TypeId::I32]);
    let id = module.add_function("f", signature)?;
    let mut function = module.edit(id);
    let (param, block) = (function.params()[0], function.append_block("entry"));
    let mut builder = function.at(Position::End(block));
    let mut add_used_value = || {
        let value = builder.add(param, param);
        builder.mul(value, value);
        value
    };
    let values: Vec<InstId> = (0..calls).map(|_| add_used_value()).collect();
    builder.ret(None);
    let ((), amount) = timed(|| values.iter().for_each(|&value| function.replace_all_uses(value, param)));
    ensure!(function.uses(param).count() == 4 * calls, "not every use was replaced");
    Ok(Sample { amount, work: format!("{calls} calls, {} uses", 2 * calls), refused: Vec::new() })
}
