//! The private copy that a `byval` parameter stands for.

use ir_core::analysis::DataLayout;
use ir_core::inst::{Alloca, PtrToInt};
use ir_core::{
    AddrSpace, Align, AttrKind, AttrSlot, Attribute, Builder, InstId, Intrinsic, Module, Type, TypeId, Value,
};

use crate::abi::target::triple;

pub(crate) struct ByValCopy {
    ty: TypeId,
    /// `None` if it depends on a target that the module does not name yet.
    size: Option<u64>,
    align: Align,
    addr_space: AddrSpace,
}

/// A module with no target may be compiled for any host. These two cover the hosts' pointer widths and alignments.
const HOSTS: [&[u8]; 2] = [b"x86_64-linux", b"i686-linux"];

impl ByValCopy {
    /// `None` if no stack slot can stand in for the parameter: its type has no fixed size, or its pointer is not
    /// in the stack's address space.
    pub fn plan(
        module: &Module,
        layout: &DataLayout,
        pointer: TypeId,
        ty: TypeId,
        align: Option<Align>,
    ) -> Option<Self> {
        let addr_space = layout.alloca_addr_space();
        let facts = layout.type_layout(module, ty).ok().filter(|facts| !facts.is_scalable())?;
        let align = align.unwrap_or(Align::ONE).max(facts.preferred_align());
        let mut copy = Self { ty, size: Some(facts.alloc_size()), align, addr_space };
        if module.data_layout.is_empty() && triple(module).is_unset() {
            for host in HOSTS {
                let facts = DataLayout::on_target(module, host).ok()?.type_layout(module, ty).ok()?;
                copy.size = copy.size.filter(|&size| size == facts.alloc_size());
                copy.align = copy.align.max(facts.abi_align());
            }
        }
        (*module.ty(pointer) == Type::Ptr(addr_space)).then_some(copy)
    }

    pub fn slot(&self) -> Alloca {
        Alloca::new(self.ty).with_align(self.align).with_addr_space(self.addr_space)
    }

    /// The size as a constant, or as `ptrtoint (getelementptr T, ptr null, i32 1)` if it depends on the target.
    fn size(&self, module: &mut Module) -> Value {
        if let Some(size) = self.size {
            return module.const_int(TypeId::I64, size);
        }
        let null = module.const_zero(TypeId::PTR);
        let second = module.const_gep(self.ty, null, [1]);
        module.const_expr(PtrToInt::new(second, TypeId::I64)).expect("every release has this cast")
    }

    /// Copies every byte, padding too.
    pub fn fill(&self, builder: &mut Builder<'_>, slot: InstId, source: Value) {
        let (pointer, module) = (builder.type_of(slot), builder.module_mut());
        let (size, volatile) = (self.size(module), module.const_int(TypeId::I1, 0));
        let call =
            module.intrinsic_call(Intrinsic::Memcpy, &[pointer, pointer, TypeId::I64], (slot, source, size, volatile));
        let aligned = Attribute::Int(AttrKind::Align, self.align.bytes());
        let attrs = module.with_attr(Default::default(), AttrSlot::Param(0), aligned);
        builder.insert(call.expect("these types suit it").with_attrs(attrs));
    }
}
