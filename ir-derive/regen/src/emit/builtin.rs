//! ir-core's own `Inst` and `Opcode`, their dispatch, the builder methods and the matchers.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::{NOTICE, link_doc, rust_file};
use crate::model::{Class, Exit, Instruction};

pub(crate) fn files(insts: &[Instruction]) -> [(&'static str, String); 5] {
    [
        ("inst/generated/enums.rs", rust_file(enums(insts))),
        ("inst/generated/roles.rs", rust_file(roles(insts))),
        ("inst/generated/match_struct.rs", match_struct(insts)),
        ("edit/generated.rs", rust_file(builder(insts))),
        ("transform/pattern/generated.rs", rust_file(matchers(insts))),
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
            /// Every instruction of LLVM. A later release may add to them, at any position.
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

/// The macro that `inst/dispatch.rs` is written with. It is text, as prettyplease cannot format a macro's body.
fn match_struct(insts: &[Instruction]) -> String {
    let mut arms = String::new();
    for Instruction { ident, boxed, .. } in insts {
        let body = if *boxed { "{ let $inst = $($borrow)+ **$inst; $builtin }" } else { "$builtin," };
        arms += &format!("            Inst::{ident}($inst) => {body}\n");
    }
    format!(
        "// {NOTICE}

/// A `match` on a borrowed `Inst`, with a copy of `$builtin` for the struct of each of LLVM's instructions.
macro_rules! match_struct {{
    ($any:expr, ($($borrow:tt)+) $inst:ident => $builtin:expr, $custom:pat => $otherwise:expr) => {{
        match $any {{
{arms}            Inst::Custom($custom) => $otherwise,
        }}
    }};
}}
"
    )
}

/// The methods that only some instructions answer. Each lists those, so that it needs no jump through a table.
fn roles(insts: &[Instruction]) -> TokenStream {
    let those = |has_role: fn(&Instruction) -> bool| -> Vec<_> {
        insts.iter().filter(|inst| has_role(inst)).map(|inst| &inst.ident).collect()
    };
    let calls = those(|inst| inst.calls);
    let returns = those(|inst| matches!(inst.exit, Exit::Returns(_)));
    let unwinding = those(|inst| inst.unwind.is_some());
    let binary = those(|inst| matches!(inst.class, Class::Arithmetic | Class::Bitwise));
    let terminators = those(|inst| matches!(inst.class, Class::Terminator));
    quote! {
        use crate::inst::*;
        use crate::traits::roles::Roles;
        use crate::traits::OpCode;

        impl Inst {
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
        }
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
