//! Keeping the pointee type of a typed pointer where it still matters once the pointer is read as `ptr`.

use hashbrown::HashMap;

use crate::ir::{AttrKind, AttrSlot, Attribute, FunctionId, Module};
use crate::spec::intrinsics::SIZED_BY_POINTEE;

/// The width of an access, from the end of a name such as `llvm.arm.ldrex.p0i16`.
fn pointee_bits(name: &[u8]) -> Option<u32> {
    let (stem, pointer) = str::from_utf8(name).ok()?.rsplit_once(".p")?;
    let bits = pointer.split_once('i')?.1.parse().ok()?;
    (SIZED_BY_POINTEE.contains(&stem) && matches!(bits, 8 | 16 | 32 | 64)).then_some(bits)
}

impl Module {
    /// Gives `elementtype` to each call that took its width from a typed pointer.
    pub(crate) fn state_pointee_types(&mut self) {
        let intrinsics = self.functions().filter(|function| function.is_intrinsic());
        let widths: HashMap<FunctionId, u32> =
            intrinsics.filter_map(|function| Some((function.id(), pointee_bits(&function.name())?))).collect();
        if widths.is_empty() {
            return;
        }
        for id in self.definitions() {
            let function = self.function(id);
            let lacking = function.calls().filter_map(|(inst, call)| {
                let bits = *widths.get(&function.callee(inst)?)?;
                let pointer = AttrSlot::Param(call.args.len().checked_sub(1)?);
                call.attr(self, pointer, AttrKind::ElementType).is_none().then_some((inst, pointer, bits))
            });
            for (inst, pointer, bits) in Vec::from_iter(lacking) {
                let pointee = self.int_type(bits);
                self.edit(id).add_call_attr(inst, pointer, Attribute::Type(AttrKind::ElementType, pointee));
            }
        }
    }
}
