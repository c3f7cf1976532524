//! Vectors in a new signature. Which registers carry one depends on the features of each function, and not
//! only on the convention.

use hashbrown::HashSet;
use ir_core::{AttrSlot, FunctionId, FunctionRef, Module, Type};

use super::Change;

const LEGAL_WIDTH: &str = "min-legal-vector-width";

/// The width in bits of the widest vector in the new parameters and the new result; 0 if there is none.
pub(super) fn widest(function: FunctionRef<'_>, change: &Change<'_>) -> u64 {
    let module = function.module();
    let (mut pending, mut seen, mut widest) = (change.new_types(function).collect::<Vec<_>>(), HashSet::new(), 0);
    while let Some(ty) = pending.pop() {
        match module.ty(ty) {
            Type::Vector { len, element } => {
                let lane = match module.ty(*element) {
                    Type::Int(bits) => *bits,
                    Type::Float(kind) => kind.bits(),
                    _ => 64,
                };
                widest = widest.max(u64::from(lane) * u64::from(len.min()));
            }
            other => pending.extend(other.children().filter(|&child| seen.insert(child))),
        }
    }
    widest
}

/// Whether two functions have the same vector registers.
pub(super) fn passed_alike(caller: FunctionRef<'_>, callee: FunctionRef<'_>) -> bool {
    let [caller, callee] = [caller, callee].map(|function| function.attrs(AttrSlot::Function));
    ["target-cpu", "target-features"].iter().all(|key| caller.string(key) == callee.string(key))
}

/// x86 splits a vector of over 256 bits in a function that has not asked for such widths, so both ends must ask.
pub(super) fn make_legal(module: &mut Module, functions: impl Iterator<Item = FunctionId>, bits: u64) {
    for function in functions.take_while(|_| bits > 256) {
        let stated = module.function(function).attrs(AttrSlot::Function).string(LEGAL_WIDTH);
        if stated.and_then(|width| width.to_string().parse::<u64>().ok()).is_some_and(|width| width < bits) {
            let (old, width) = (module.global(function).attrs, (LEGAL_WIDTH, bits.to_string()));
            module.global_mut(function).attrs = module.with_attr(old, AttrSlot::Function, width);
        }
    }
}
