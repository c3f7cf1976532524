//! The sizes of target extension types, which LLVM knows by name.

use super::spec::Spec;
use super::{LayoutError, TypeLayout};
use crate::ir::{AddrSpace, Module, TargetExtType, Type};

impl Spec {
    pub(super) fn target_ext_layout(&self, module: &Module, target: &TargetExtType) -> Result<TypeLayout, LayoutError> {
        match (module.symbol(target.name).as_bytes(), &*target.types, &*target.ints) {
            (b"aarch64.svcount", ..) => Ok(self.vector_layout(16, true)),
            (b"amdgcn.named.barrier", ..) => Ok(self.vector_layout(128, false)),
            (b"riscv.vector.tuple", &[register], &[count]) => {
                let Type::Vector { len, .. } = module.ty(register) else { return Err(LayoutError::Unsized) };
                let bits = (u64::from(len.min().max(8)) * u64::from(count)).checked_mul(8);
                Ok(self.vector_layout(bits.ok_or(LayoutError::TooLarge)?, true))
            }
            // These describe a layout or a parameter, and are not handles.
            (b"spirv.Type" | b"spirv.Padding" | b"spirv.IntegralConstant" | b"spirv.Literal" | b"dx.Padding", ..) => {
                Err(LayoutError::Unsized)
            }
            (name, ..) if name.starts_with(b"spirv.") || name.starts_with(b"dx.") => {
                Ok(self.pointer_layout(AddrSpace::DEFAULT))
            }
            _ => Err(LayoutError::Unsized),
        }
    }
}
