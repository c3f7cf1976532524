//! ir-core's own `Inst` and `Opcode`, their dispatch, the builder methods and the matchers.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::link_doc;
use crate::model::{Class, Exit, Instruction};

pub(crate) fn files(insts: &[Instruction]) -> [(&'static str, TokenStream); 5] {
    [
        ("inst/generated/enums.rs", enums(insts)),
        ("inst/generated/dispatch.rs", dispatch(insts)),
        ("inst/generated/conversions.rs", conversions(insts)),
        ("edit/generated.rs", builder(insts)),
        ("transform/pattern/generated.rs", matchers(insts)),
    ]
}

fn enums(insts: &[Instruction]) -> TokenStream {
    let idents: Vec<_> = insts.iter().map(|inst| &inst.ident).collect();
    let docs: Vec<_> = insts.iter().map(|inst| link_doc("", inst)).collect();
    let mnemonics = insts.iter().map(|inst| Literal::byte_string(inst.mnemonic.as_bytes()));
    let payloads =
        insts.iter().map(|Instruction { ident, boxed, .. }| if *boxed { quote!(Box<#ident>) } else { quote!(#ident) });
    quote! {
        use crate::traits::derived::{Described, InstInfo};
        use crate::inst::*;

        /// Any instruction.
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Inst {
            #(#[doc = #docs] #idents(#payloads),)*
            /// An instruction defined outside this crate. [`Inst::get`] reaches its struct.
            Custom(CustomInst),
        }

        /// Which instruction an [`Inst`] is.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Opcode {
            #(#[doc = #docs] #idents,)*
            /// An instruction defined outside this crate.
            Custom(CustomOpcode),
        }

        impl Opcode {
            /// Every instruction of LLVM. A later release may add to them, at any place.
            pub const BUILTIN: &'static [Opcode] = &[#(Opcode::#idents),*];

            /// The instruction of LLVM that has this mnemonic.
            pub fn from_mnemonic(mnemonic: impl AsRef<[u8]>) -> Option<Self> {
                match mnemonic.as_ref() {
                    #(#mnemonics => Some(Self::#idents),)*
                    _ => None,
                }
            }

            #[inline]
            pub(crate) fn builtin_info(self) -> Option<&'static InstInfo> {
                match self {
                    #(Self::#idents => Some(#idents::INFO),)*
                    Self::Custom(_) => None,
                }
            }
        }
    }
}

/// A jump through a table is mostly mispredicted, so the hot methods take one at most. A `match` whose arms are all
/// constants becomes a load.
fn dispatch(insts: &[Instruction]) -> TokenStream {
    let idents: Vec<_> = insts.iter().map(|inst| &inst.ident).collect();
    let rebuilt = insts.iter().map(|inst| {
        if inst.boxed { quote!(Box::new(inst.remap_clone(mapper))) } else { quote!(inst.remap_clone(mapper)) }
    });
    let those = |has_role: fn(&Instruction) -> bool| -> Vec<_> {
        insts.iter().filter(|inst| has_role(inst)).map(|inst| &inst.ident).collect()
    };
    let calls = those(|inst| inst.calls);
    let returns = those(|inst| matches!(inst.exit, Exit::Returns(_)));
    let unwinding = those(|inst| inst.unwind.is_some());
    let binary = those(|inst| matches!(inst.class, Class::Arithmetic | Class::Bitwise));
    let terminators = those(|inst| matches!(inst.class, Class::Terminator));
    quote! {
        use crate::traits::derived::Indexed;
        use crate::inst::*;
        use crate::traits::roles::Roles;
        use crate::ir::{FunctionRef, TypeId};
        use crate::traits::{ErasedInst, Mapper, OpCode, Operands, Reference, ReferenceMut, RemapClone, ResultType, Role, TypeError};

        impl Inst {
            #[inline]
            pub(crate) fn builtin_opcode(&self) -> Option<Opcode> {
                match self {
                    #(Self::#idents(_) => Some(Opcode::#idents),)*
                    Self::Custom(_) => None,
                }
            }

            #[inline]
            pub(crate) fn is_terminator(&self) -> bool {
                match self {
                    #(Self::#terminators(_))|* => true,
                    Self::Custom(inst) => inst.opcode().is_terminator(),
                    _ => false,
                }
            }

            /// Opcode, left and right, if its class is binary.
            pub fn binary(&self) -> Option<BinaryOp> {
                match self {
                    #(Self::#binary(inst) => inst.binary(),)*
                    Self::Custom(inst) => BinaryOp::of(inst.opcode(), self),
                    _ => None,
                }
            }

            /// See [`OpCode::result_type`].
            ///
            /// # Errors
            /// If its operands and fields give it no type.
            pub fn result_type(&self, function: FunctionRef<'_>) -> Result<ResultType, TypeError> {
                match self {
                    #(Self::#idents(inst) => inst.result_type(function),)*
                    Self::Custom(inst) => inst.0.result_type_erased(function),
                }
            }

            pub(crate) fn check_with_type(&self, function: FunctionRef<'_>, ty: TypeId) -> Result<(), TypeError> {
                match self {
                    #(Self::#idents(inst) => inst.check_with_type_erased(function, ty),)*
                    Self::Custom(inst) => inst.0.check_with_type_erased(function, ty),
                }
            }

            /// Whether it returns to the caller, as `ret` does.
            #[inline]
            pub fn is_return(&self) -> bool {
                match self {
                    #(Self::#returns(_) => true,)*
                    Self::Custom(inst) => inst.opcode().is_return(),
                    _ => false,
                }
            }

            /// What it has as a call, if it is a `call`, an `invoke`, a `callbr`, or a user's with a [`CallBase`].
            #[inline]
            pub fn call_site(&self) -> Option<CallSite<'_>> {
                match self {
                    #(Self::#calls(_))|* | Self::Custom(_) => self.call_site_by_kind(),
                    _ => None,
                }
            }

            #[inline(never)]
            fn call_site_by_kind(&self) -> Option<CallSite<'_>> {
                match self {
                    #(Self::#calls(inst) => inst.call_site(),)*
                    Self::Custom(inst) => inst.0.call_base_erased().map(CallBase::site),
                    _ => None,
                }
            }

            /// Like [`call_site`](Self::call_site), for changing.
            #[inline]
            pub fn call_site_mut(&mut self) -> Option<CallSiteMut<'_>> {
                match self {
                    #(Self::#calls(inst) => inst.call_site_mut(),)*
                    Self::Custom(inst) => inst.0.call_base_mut_erased().map(CallBase::site_mut),
                    _ => None,
                }
            }

            /// The position among its successors of the edge that it takes on an exception.
            #[inline]
            pub fn unwind_index(&self) -> Option<usize> {
                match self {
                    #(Self::#unwinding(inst) => inst.unwind_index(),)*
                    Self::Custom(inst) => inst.0.unwind_index_erased(),
                    _ => None,
                }
            }

            #[inline]
            pub(crate) fn erased(&self) -> &dyn ErasedInst {
                match self {
                    #(Self::#idents(inst) => borrow::<#idents>(inst),)*
                    Self::Custom(inst) => &*inst.0,
                }
            }

            #[inline]
            pub(crate) fn erased_mut(&mut self) -> &mut dyn ErasedInst {
                match self {
                    #(Self::#idents(inst) => borrow_mut::<#idents>(inst),)*
                    Self::Custom(inst) => &mut *inst.0,
                }
            }
        }

        fn borrow<T>(inst: &T) -> &T { inst }
        fn borrow_mut<T>(inst: &mut T) -> &mut T { inst }

        impl Operands for Inst {
            #[inline]
            fn visit(&self, visitor: &mut impl FnMut(Reference)) {
                match self {
                    #(Self::#idents(inst) => inst.visit(visitor),)*
                    Self::Custom(inst) => inst.0.visit_erased(visitor),
                }
            }

            fn visit_mut(&mut self, visitor: &mut impl FnMut(ReferenceMut<'_>)) {
                self.erased_mut().visit_mut_erased(visitor);
            }
        }

        impl Indexed for Inst {
            #[inline]
            fn nth(&self, role: Role, skip: &mut usize) -> Option<Reference> {
                self.erased().nth_erased(role, skip)
            }

            fn nth_mut(&mut self, role: Role, skip: &mut usize) -> Option<ReferenceMut<'_>> {
                self.erased_mut().nth_mut_erased(role, skip)
            }
        }

        impl Inst {
            /// `visit_mut` with one jump instead of two, at the price of code for each variant.
            #[inline(always)]
            pub(crate) fn visit_mut_inline(&mut self, visitor: &mut impl FnMut(ReferenceMut<'_>)) {
                match self {
                    #(Self::#idents(inst) => inst.visit_mut(visitor),)*
                    Self::Custom(inst) => inst.0.visit_mut_erased(visitor),
                }
            }

            /// Hands `place` the copy, in a call of its own for each variant.
            #[inline(always)]
            pub(crate) fn remap_into<M: Mapper + ?Sized, R>(&self, mut mapper: &mut M, place: impl FnOnce(Self) -> R) -> R {
                match self {
                    #(Self::#idents(inst) => place(Self::#idents(#rebuilt)),)*
                    Self::Custom(inst) => place(inst.0.remap_erased(&mut mapper)),
                }
            }
        }

        impl RemapClone for Inst {
            #[inline]
            fn remap_clone<M: Mapper + ?Sized>(&self, mapper: &mut M) -> Self {
                self.remap_into(mapper, |copy| copy)
            }
        }
    }
}

fn conversions(insts: &[Instruction]) -> TokenStream {
    let each = insts.iter().map(|Instruction { ident, boxed, .. }| {
        let stored = if *boxed { quote!(Box::new(self)) } else { quote!(self) };
        quote! {
            impl Variant for #ident {
                const OPCODE: Opcode = Opcode::#ident;
                #[inline]
                fn wrap(self) -> Inst { Inst::#ident(#stored) }
                #[inline]
                fn peek(inst: &Inst) -> Option<&Self> {
                    if let Inst::#ident(inst) = inst { Some(inst) } else { None }
                }
            }
        }
    });
    quote! {
        use crate::traits::derived::Variant;
        use crate::inst::*;
        #(#each)*
    }
}

fn builder(insts: &[Instruction]) -> TokenStream {
    let methods = insts.iter().map(|inst| {
        let ident = &inst.ident;
        let method = format_ident!("{}", inst.mnemonic);
        let doc = link_doc("Inserts ", inst);
        let (names, types): (Vec<_>, Vec<_>) =
            inst.required_fields().map(|field| (field.parameter(), &field.ty)).unzip();
        quote! {
            #[doc = #doc]
            #[track_caller]
            pub fn #method(&mut self, #(#names: impl IntoField<#types>),*) -> InstId {
                #(let #names = #names.into_field(self.module_mut());)*
                self.insert(#ident::new(#(#names),*))
            }
        }
    });
    quote! {
        use super::Builder;
        use crate::inst::*;
        use crate::ir::*;
        use crate::storage::list::*;
        use crate::traits::*;

        impl Builder<'_> {
            #(#methods)*
        }
    }
}

fn matchers(insts: &[Instruction]) -> TokenStream {
    let functions = insts.iter().map(|inst| {
        let ident = &inst.ident;
        let function = format_ident!("{}", inst.mnemonic);
        let doc = link_doc("Matches ", inst);
        let (names, types): (Vec<_>, Vec<_>) =
            inst.required_fields().map(|field| (field.parameter(), &field.ty)).unzip();
        let patterns: Vec<_> = (0..names.len()).map(|index| format_ident!("P{index}")).collect();
        quote! {
            #[doc = #doc]
            pub fn #function<#(#patterns: Pattern<#types>),*>(#(#names: #patterns),*) -> Matcher<#ident, (#(#patterns,)*)> {
                Matcher::new((#(#names,)*))
            }
        }
    });
    quote! {
        use super::{Matcher, Pattern};
        use crate::inst::*;
        use crate::ir::*;
        use crate::storage::list::*;
        use crate::traits::*;

        #(#functions)*
    }
}
