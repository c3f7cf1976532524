//! Control-flow flattening: each branch stores the number of its target and goes to one `switch`, which takes it there.
//!
//! ```sh
//! cargo run --example flatten -- flatten in.ll -o out.ll
//! ```
//!
//! The edges of exceptions stay, and so do the branches inside the funclets of Windows.

use std::error::Error;

use ir_clone::cli::{Job, Pass, Tool};
use ir_core::SideTable;
use ir_core::attachments::BranchWeights;
use ir_core::passes::{demote_to_stack, lower_switches};
use ir_core::prelude::*;

/// Returns how many branches it has redirected.
fn flatten_function(function: &mut FunctionMut<'_>) -> Result<usize, Box<dyn Error>> {
    if function.attrs(AttrSlot::Function).has(AttrKind::Convergent) {
        return Err("its threads must go the same way together".into());
    }
    lower_switches(function);
    // The dispatcher leads everywhere, so no block but the entry will dominate another.
    if demote_to_stack(function)?.crossing > 0 {
        return Err("it has values that no stack slot can hold".into());
    }
    let mut branches: Vec<(InstId, Branch)> = function.insts_of::<Br>().map(|(id, br)| (id, br.branch)).collect();
    branches.retain(|&(id, _)| !function.is_in_funclet(function.block_of(id)));
    if branches.is_empty() {
        return Ok(0);
    }

    let state = function.at(Position::Start(function.entry())).alloca(TypeId::I32);
    let dispatcher = function.insert_block_after(function.entry(), "dispatch");
    let mut numbers = SideTable::new();
    let mut cases = Vec::new();
    for &(id, branch) in &branches {
        let mut number_of = |Successor(target)| {
            *numbers.get_or_insert_with(target, || {
                let number = (cases.len() as u32).wrapping_mul(0x9e37_79b1);
                cases.push((number, target));
                number
            })
        };
        let mut builder = function.at(Position::before(id));
        let next = match branch {
            Branch::Always(target) => builder.zext_or_trunc(number_of(target), TypeId::I32),
            Branch::If { condition, if_true, if_false } => {
                let choice = builder.select(condition, number_of(if_true), number_of(if_false));
                builder.attached::<BranchWeights>(id).into_iter().for_each(|weights| builder.attach(choice, weights));
                choice.into()
            }
            _ => return Err("it has an unknown kind of branch".into()),
        };
        // As it is volatile, the optimiser cannot follow the state to restore the old edges.
        builder.insert(Store::new(next, state.into()).with_volatile(true));
        builder.br(dispatcher);
        builder.erase(id)?;
    }
    let mut builder = function.at(Position::End(dispatcher));
    let number = builder.insert(Load::new(TypeId::I32, state.into()).with_volatile(true));
    builder.switch(number, cases[0].1, &cases[1..]);
    Ok(branches.len())
}

fn flatten(module: &mut Module, job: &mut Job) -> Result<(), Box<dyn Error>> {
    for id in job.functions() {
        // A function that is refused half way is put back as it was.
        match module.transaction(|module| flatten_function(&mut module.edit(id))) {
            Ok(count) => job.did(module.global(id), format!("redirected {count} branches")),
            Err(reason) => job.skip(module.global(id), reason),
        }
    }
    Ok(())
}

/// The pass, for a tool or a test.
pub fn pass() -> Pass {
    Pass::new("flatten", "Send the branches of functions through one dispatcher", flatten)
}

fn main() -> std::process::ExitCode {
    Tool::new("flatten").pass(pass()).main()
}
