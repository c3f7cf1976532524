//! Vectors in a new signature. Which registers carry one depends on the features of each function, and not
//! only on the convention.

use hashbrown::HashMap;
use ir_core::{AttrSlot, FunctionId, FunctionRef, Module, Type, TypeId};

use super::Change;

const LEGAL_WIDTH: &str = "min-legal-vector-width";

/// The width in bits of the widest vector in each type that has been asked about; 0 if there is none.
#[derive(Default)]
pub(super) struct Widths(HashMap<TypeId, u64>);

impl Widths {
    /// That of the new parameters and the new result.
    pub fn widest(&mut self, function: FunctionRef<'_>, change: &Change<'_>) -> u64 {
        change.new_types(function).map(|ty| self.of(function.module(), ty)).max().unwrap_or(0)
    }

    fn of(&mut self, module: &Module, root: TypeId) -> u64 {
        // A type comes off the stack twice, before and after its members.
        let mut pending = vec![(root, false)];
        while let Some((id, has_members)) = pending.pop() {
            let ty = module.ty(id);
            if has_members {
                let widest = match *ty {
                    Type::Vector { len, element } => lane_bits(module.ty(element)) * u64::from(len.min()),
                    _ => ty.children().map(|member| self.0[&member]).max().unwrap_or(0),
                };
                self.0.insert(id, widest);
            } else if self.0.try_insert(id, 0).is_ok() {
                pending.push((id, true));
                pending.extend(ty.children().map(|member| (member, false)));
            }
        }
        self.0[&root]
    }
}

fn lane_bits(element: &Type) -> u64 {
    match element {
        Type::Int(bits) => (*bits).into(),
        Type::Float(kind) => kind.bits().into(),
        _ => 64,
    }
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
