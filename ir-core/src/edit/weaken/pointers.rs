//! Where a pointer may come from, and where it goes.

use smallvec::{SmallVec, smallvec};

use crate::inst::Inst;
use crate::ir::{
    AttrKind, AttrSlot, Attribute, CaptureInfo, Constant, FunctionRef, InstId, ParamId, Type, TypeId, Value, ValueKind,
};
use crate::traits::Operands;

/// A bound that keeps each query cheap. Past it, the answer is the most conservative one.
const MAX_VALUES: usize = 64;

/// Whether a value is a pointer, or a vector of them.
#[inline]
pub(crate) fn is_pointer(function: FunctionRef<'_>, value: Value) -> bool {
    let module = function.module();
    let ty = function.type_of(value);
    ty == TypeId::PTR || matches!(module.ty(module.scalar_type(ty)), Type::Ptr(_))
}

/// What a pointer may point into, besides the function's own frame: what some parameters point to, or other memory.
#[derive(Default)]
pub(super) struct PointerBases {
    pub params: SmallVec<[ParamId; 4]>,
    pub elsewhere: bool,
}

impl PointerBases {
    pub fn of(function: FunctionRef<'_>, pointer: Value) -> Self {
        let mut bases = Self::default();
        let mut values: SmallVec<[Value; 8]> = smallvec![pointer];
        let mut next = 0;
        let mut is_opaque = false;
        while let Some(&value) = values.get(next) {
            next += 1;
            match value.kind() {
                ValueKind::Param(param) => bases.params.push(param),
                ValueKind::Inst(inst) if !function.has_inst(inst) => is_opaque = true,
                ValueKind::Inst(inst) if function.inst(inst).passes_pointer_on() => {
                    for (count, operand) in function.inst(inst).operands().enumerate() {
                        if values.len().max(count) >= MAX_VALUES {
                            return Self::anywhere(function);
                        }
                        if is_pointer(function, operand) && !values.contains(&operand) {
                            values.push(operand);
                        }
                    }
                }
                ValueKind::Inst(inst) => is_opaque |= !matches!(function.inst(inst), Inst::Alloca(_)),
                _ if matches!(function.module().constant(value), Some(Constant::Poison | Constant::Undef)) => {}
                _ => bases.elsewhere = true,
            }
        }
        if is_opaque {
            bases.add_captured_params(function);
        }
        bases
    }

    fn anywhere(function: FunctionRef<'_>) -> Self {
        let params = function.params().iter().copied().filter(|&param| is_pointer(function, param.into()));
        Self { params: params.collect(), elsewhere: true }
    }

    /// A pointer that was loaded, returned or made of an integer may be any parameter that is captured.
    fn add_captured_params(&mut self, function: FunctionRef<'_>) {
        self.elsewhere = true;
        for (position, &param) in function.params().iter().enumerate() {
            let attrs = function.attrs(AttrSlot::Param(position));
            let is_private = attrs.has(AttrKind::NoCapture)
                || attrs.get(AttrKind::Captures) == Some(&Attribute::Captures(CaptureInfo::default()));
            if !is_private && is_pointer(function, param.into()) {
                self.params.push(param);
            }
        }
    }

    /// Whether attributes that allow an access through `other` are sure to allow it through this.
    pub fn is_within(&self, other: &Self) -> bool {
        let is_known = !other.elsewhere || self.params.is_empty();
        !self.elsewhere && is_known && self.params.iter().all(|param| other.params.contains(param))
    }
}

/// The instructions that use a result or a pointer derived from it, each with the value that it uses.
/// `None` if they are too many.
pub(super) fn final_users(function: FunctionRef<'_>, result: InstId) -> Option<Vec<(InstId, Value)>> {
    let mut derived = vec![result];
    let mut found = Vec::new();
    let mut next = 0;
    let mut steps = 0;
    while let Some(&pointer) = derived.get(next) {
        next += 1;
        for site in function.uses(pointer) {
            steps += 1;
            if steps > MAX_VALUES {
                return None;
            }
            let Some(user) = site.user.as_inst() else { continue };
            if !function.inst(user).passes_pointer_on() {
                found.push((user, pointer.into()));
            } else if !derived.contains(&user) {
                derived.push(user);
            }
        }
    }
    Some(found)
}
