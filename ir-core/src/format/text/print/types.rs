//! Types.

use super::Printer;
use super::cache::TextKind;
use crate::ir::{AddrSpace, StructBody, Type, TypeId, VectorLen};

impl<'m> Printer<'m> {
    /// `None` for an id of another module that is out of range in this one.
    #[inline]
    pub(super) fn find_type(&self, ty: TypeId) -> Option<&'m Type> {
        self.module.types.items().get(ty.index())
    }

    #[inline(always)]
    pub(crate) fn ty(&mut self, ty: TypeId) {
        self.cached(TextKind::Type, ty.index(), move |printer| printer.spell_type(ty));
    }

    fn spell_type(&mut self, ty: TypeId) {
        match self.find_type(ty) {
            None => self.put("<unknown>"),
            Some(Type::Void) => self.put("void"),
            Some(Type::Label) => self.put("label"),
            Some(Type::Metadata) => self.put("metadata"),
            Some(Type::Token) => self.put("token"),
            Some(Type::X86Amx) => self.put("x86_amx"),
            Some(Type::X86Mmx) => self.put("x86_mmx"),
            Some(Type::Float(kind)) => self.put(kind.keyword()),
            Some(Type::Identified { .. }) => self.struct_name(ty),
            Some(Type::Int(bits)) => {
                self.put("i");
                self.number(*bits);
            }
            Some(Type::Byte(bits)) => {
                self.put("b");
                self.number(*bits);
            }
            Some(Type::Ptr(space)) => {
                self.put("ptr");
                if *space != AddrSpace::DEFAULT {
                    self.addr_space(*space);
                }
            }
            Some(Type::Array { len, element }) => self.sequence("[", *len, *element, "]"),
            Some(Type::Vector { len, element }) => {
                let open = if let VectorLen::Scalable(_) = len { "<vscale x " } else { "<" };
                self.sequence(open, len.min().into(), *element, ">");
            }
            Some(Type::Struct(body)) => self.struct_body(body),
            Some(Type::Function(signature)) => self.nested(|printer| {
                printer.ty(signature.ret);
                printer.put(" (");
                printer.list(&signature.params, |printer, param| printer.ty(*param));
                printer.close_parameters(signature.params.len(), signature.variadic);
            }),
            Some(Type::TargetExt(target)) => self.nested(|printer| {
                printer.put("target(");
                printer.string_symbol(target.name);
                for &ty in &target.types {
                    printer.put(", ");
                    printer.ty(ty);
                }
                printer.trailing_numbers(&target.ints);
                printer.put(")");
            }),
        }
    }

    fn sequence(&mut self, open: &str, len: u64, element: TypeId, close: &str) {
        self.put(open);
        self.number(len);
        self.put(" x ");
        self.nested(|printer| printer.ty(element));
        self.put(close);
    }

    pub(super) fn struct_body(&mut self, body: &StructBody) {
        self.braces(body.packed, &body.fields, Self::ty);
    }

    /// Writes the members of a struct type or constant.
    pub(super) fn braces<T: Copy>(&mut self, packed: bool, members: &[T], write: fn(&mut Self, T)) {
        self.put(if packed { "<{" } else { "{" });
        if !members.is_empty() {
            self.put(" ");
            self.nested(|printer| printer.list(members.iter().copied(), write));
            self.put(" ");
        }
        self.put(if packed { "}>" } else { "}" });
    }

    pub(super) fn close_parameters(&mut self, count: usize, variadic: bool) {
        self.put_if(variadic && count > 0, ", ");
        self.put_if(variadic, "...");
        self.put(")");
    }

    /// Writes ` addrspace(N)`.
    pub(crate) fn addr_space(&mut self, space: AddrSpace) {
        self.put(" addrspace(");
        self.number(space.0);
        self.put(")");
    }

    /// Writes the address space of a function or a callee, unless both it and the default are 0.
    #[inline]
    pub(super) fn code_addr_space(&mut self, pointer: TypeId) {
        if (pointer != TypeId::PTR || self.program_space() != AddrSpace::DEFAULT)
            && let Some(Type::Ptr(space)) = self.find_type(pointer)
        {
            self.addr_space(*space);
        }
    }
}
