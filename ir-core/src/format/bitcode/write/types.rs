//! The type table, in post-order: each type comes after its members.

use super::Writer;
use super::numbering::ValueEnumerator;
use super::table::{Table, UNNUMBERED};
use crate::format::bitcode::codes::types as code;
use crate::format::bitcode::encoding::Encoded;
use crate::format::bitcode::stream::write::Block;
use crate::ir::{Module, StructBody, Type, TypeId, VectorLen};

/// The entry of a type that is on the stack of the post-order walk.
const OPEN: u32 = UNNUMBERED - 1;

pub struct TypeNumbers {
    order: Vec<TypeId>,
    /// By id.
    numbers: Vec<u32>,
    /// The lengths of the scalable vectors of `i32` that follow the module's own types.
    pub masks: Table<u32>,
}

impl TypeNumbers {
    pub fn new(module: &Module) -> Self {
        Self { order: Vec::new(), numbers: vec![UNNUMBERED; module.types.items().len()], masks: Table::default() }
    }

    #[inline(always)]
    pub fn number(&self, ty: TypeId) -> u64 {
        self.numbers[ty.index()].into()
    }

    pub fn mask_number(&self, len: u32) -> u64 {
        self.order.len() as u64 + self.masks.number(len)
    }

    pub fn len(&self) -> usize {
        self.order.len() + self.masks.items().len()
    }
}

impl ValueEnumerator<'_> {
    /// These types get the smallest IDs. The constants that the writer synthesises need some of them.
    pub fn reach_common_types(&mut self) {
        let common =
            [TypeId::PTR, TypeId::I32, TypeId::I64, TypeId::I8, TypeId::I1, TypeId::I16, TypeId::FLOAT, TypeId::DOUBLE];
        common.into_iter().chain([TypeId::METADATA]).for_each(|ty| self.reach_type(ty));
    }

    #[inline(always)]
    pub fn reach_type(&mut self, ty: TypeId) {
        if self.types.numbers[ty.index()] == UNNUMBERED {
            self.reach_new_type(ty);
        }
    }

    #[inline(never)]
    fn reach_new_type(&mut self, root: TypeId) {
        let mut stack = vec![(root, false)];
        while let Some((ty, has_members)) = stack.pop() {
            let TypeNumbers { order, numbers, .. } = &mut self.types;
            match numbers[ty.index()] {
                OPEN if has_members => {
                    numbers[ty.index()] = order.len() as u32;
                    order.push(ty);
                }
                OPEN => self.refuse("a type holds itself"),
                UNNUMBERED => {
                    numbers[ty.index()] = OPEN;
                    stack.push((ty, true));
                    stack.extend(self.module.ty(ty).children().rev().map(|member| (member, false)));
                }
                _ => {}
            }
        }
    }
}

impl Writer<'_> {
    pub(super) fn types(&self, out: &mut Block<'_>) {
        let (types, operands) = (&self.numbers.types, &mut Vec::new());
        out.record(code::COUNT, &[types.len() as u64]);
        for ty in types.order.iter().map(|&ty| self.module.ty(ty)) {
            match ty {
                Type::Identified { name: Some(name), .. } => {
                    out.text_record(code::NAME, operands, &self.module.symbol(*name))
                }
                Type::TargetExt(target) => out.text_record(code::NAME, operands, &self.module.symbol(target.name)),
                _ => {}
            }
            let code = self.type_record(ty, operands);
            out.record(code, operands);
            operands.clear();
        }
        for &len in types.masks.items() {
            let mask = Type::Vector { len: VectorLen::Scalable(len), element: TypeId::I32 };
            let code = self.type_record(&mask, operands);
            out.record(code, operands);
            operands.clear();
        }
    }

    fn type_record(&self, ty: &Type, operands: &mut Vec<u64>) -> u32 {
        let (code, before, after): (_, Option<u64>, &[u32]) = match ty {
            Type::Void => (code::VOID, None, &[]),
            Type::Label => (code::LABEL, None, &[]),
            Type::Metadata => (code::METADATA, None, &[]),
            Type::Token => (code::TOKEN, None, &[]),
            Type::X86Amx => (code::X86_AMX, None, &[]),
            Type::X86Mmx => (code::X86_MMX, None, &[]),
            Type::Float(kind) => (kind.encode() as u32, None, &[]),
            Type::Int(bits) => (code::INTEGER, Some((*bits).into()), &[]),
            Type::Byte(bits) => (code::BYTE, Some((*bits).into()), &[]),
            Type::Ptr(space) => (code::POINTER, Some(space.0.into()), &[]),
            Type::Array { len, .. } => (code::ARRAY, Some(*len), &[]),
            Type::Vector { len: VectorLen::Fixed(len), .. } => (code::VECTOR, Some((*len).into()), &[]),
            Type::Vector { len: VectorLen::Scalable(len), .. } => (code::VECTOR, Some((*len).into()), &[1]),
            Type::Struct(StructBody { packed, .. }) => (code::LITERAL_STRUCT, Some(packed.encode()), &[]),
            Type::Identified { body: Some(body), .. } => (code::IDENTIFIED_STRUCT, Some(body.packed.encode()), &[]),
            Type::Identified { body: None, .. } => (code::OPAQUE, Some(0), &[]),
            Type::Function(signature) => (code::FUNCTION, Some(signature.variadic.encode()), &[]),
            Type::TargetExt(target) => (code::TARGET, Some(target.types.len() as u64), &target.ints),
        };
        let members = ty.children().map(|member| self.numbers.types.number(member));
        operands.extend(before.into_iter().chain(members).chain(after.iter().map(|&number| u64::from(number))));
        code
    }
}
