//! Edge coverage and comparison tracing, with the hooks of clang's `-fsanitize-coverage=trace-pc-guard,trace-cmp`.
//!
//! ```sh
//! cargo run --example coverage -- coverage in.ll -o out.ll
//! clang out.ll ir-clone/samples/hooks.c -o program
//! ```
//!
//! The program then prints to standard error how many edges it has taken. A fuzzer such as libFuzzer has these hooks too.

use std::error::Error;

use ir_clone::cli::{Job, Pass, Tool};
use ir_core::analysis::{Cfg, DomTree, PostDomTree};
use ir_core::attachments::NoSanitize;
use ir_core::prelude::*;

/// The blocks whose having run does not follow from the guards of the others.
fn blocks_to_guard(function: FunctionRef<'_>) -> Vec<BlockId> {
    let cfg = Cfg::new(&function);
    let (dominators, post_dominators) = (DomTree::new(&cfg), PostDomTree::new(&cfg));
    let needs_guard = |&block: &BlockId| {
        let (before, after) = (cfg.predecessors(block), cfg.successors(block));
        let shows_in_successors = !after.is_empty() && after.iter().all(|&next| dominators.dominates(block, next));
        let follows_from_predecessors =
            before.len() > 1 && before.iter().all(|&from| post_dominators.post_dominates(block, from));
        let first = function.first_non_phi(block).map(|first| function.inst(first).opcode());
        let has_code = !matches!(first, Some(Opcode::CatchSwitch | Opcode::Unreachable));
        block == function.entry() || has_code && !shows_in_successors && !follows_from_predecessors
    };
    cfg.reverse_post_order().iter().copied().filter(needs_guard).collect()
}

fn declare_hook(module: &mut Module, name: &str, params: &[TypeId]) -> Result<FunctionId, EditError> {
    let signature = module.function_type(TypeId::VOID, params);
    let hook = module.get_or_declare_function(format!("__sanitizer_cov_{name}"), signature)?;
    let mut declaration = module.edit(hook);
    declaration.add_attr(AttrSlot::Function, AttrKind::NoUnwind);
    for position in (0..params.len()).filter(|&position| params[position] != TypeId::PTR) {
        declaration.add_attr(AttrSlot::Param(position), AttrKind::ZExt);
    }
    Ok(hook)
}

fn trace_comparisons(cursor: &mut Builder<'_>) -> Result<(), EditError> {
    while let Some(inst) = cursor.advance() {
        let Some(&ICmp { lhs, rhs, .. }) = cursor.get(inst) else { continue };
        let &Type::Int(bits @ 2..=64) = cursor.module().ty(cursor.type_of(lhs)) else { continue };
        if cursor.attached::<NoSanitize>(inst).is_some() || lhs.is_constant() && rhs.is_constant() {
            continue;
        }
        // A constant goes first, to a hook of its own.
        let operands = if rhs.is_constant() { [rhs, lhs] } else { [lhs, rhs] };
        let kind = if operands[0].is_constant() { "const_cmp" } else { "cmp" };
        let bytes = bits.div_ceil(8).next_power_of_two();
        let ty = cursor.module_mut().int_type(8 * bytes);
        let hook = declare_hook(cursor.module_mut(), &format!("trace_{kind}{bytes}"), &[ty, ty])?;
        let args = operands.map(|operand| cursor.sext_or_trunc(operand, ty));
        cursor.call_function(hook, args);
    }
    Ok(())
}

fn cover(module: &mut Module, job: &mut Job) -> Result<(), Box<dyn Error>> {
    let trace = declare_hook(module, "trace_pc_guard", &[TypeId::PTR])?;
    let name = module.unused_name("coverage.guards");
    let guards = module.add_variable(name, TypeId::I32, None)?;
    let mut count = 0u64;
    for id in job.functions() {
        let mut function = module.edit(id);
        if function.attrs(AttrSlot::Function).has(AttrKind::Naked) {
            job.skip(function.global(), "it is naked");
            continue;
        }
        function.split_critical_edges();
        let blocks = blocks_to_guard(function.view());
        for &block in &blocks {
            let guard = function.module_mut().const_gep(TypeId::I32, guards, [count]);
            let call = function.at(function.first_insertion_point(block)).call_function(trace, [guard]);
            // LLVM must not merge two calls, which would join their edges.
            function.add_call_attr(call, AttrSlot::Function, AttrKind::NoMerge);
            count += 1;
        }
        trace_comparisons(&mut function.cursor())?;
        job.did(function.global(), format!("guarded {} blocks", blocks.len()));
    }
    let array = module.array_type(count, TypeId::I32);
    let zeros = module.const_zero(array);
    module.replace_initializer(guards, zeros);
    module.global_mut(guards).make_internal();

    let init = declare_hook(module, "trace_pc_guard_init", &[TypeId::PTR, TypeId::PTR])?;
    let (name, signature) = (module.unused_name("coverage.init"), module.function_type(TypeId::VOID, &[]));
    let constructor = module.add_function(name, signature)?;
    module.global_mut(constructor).make_internal();
    module.add_constructor(constructor, 2);
    let entry = module.edit(constructor).append_block("");
    let mut builder = module.edit(constructor).into_builder(Position::End(entry));
    builder.call_function(init, (guards, Const::with(|module| module.const_gep(array, guards, [1]))));
    builder.ret(None);
    Ok(())
}

/// The pass, for a tool or a test.
pub fn pass() -> Pass {
    Pass::new("coverage", "Guard the edges of functions, and trace their comparisons", cover)
}

fn main() -> std::process::ExitCode {
    Tool::new("coverage").pass(pass()).main()
}
