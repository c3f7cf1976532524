//! The derive macros of ir-core, which re-exports them. The traits of the same names have the examples.

mod field;
mod opcode;
mod roles;
mod rules;
mod syntax;
mod walk;

use proc_macro::TokenStream;
use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::TokenStream as Tokens;
use quote::{format_ident, quote};
use syn::DeriveInput;

/// Derives `Operands`: traversal of the values and blocks in the fields, in the order of the fields.
#[proc_macro_derive(Operands, attributes(inst))]
pub fn derive_operands(input: TokenStream) -> TokenStream {
    expand(input, walk::operands)
}

/// Derives `OpCode` from the `#[inst(...)]` annotation: mnemonic, class, effects, result type and text.
///
/// | On the struct | Says |
/// |---|---|
/// | `name = "crate.op"` | The mnemonic. It is the one key that is required |
/// | `class = ...` | `unary`, `binary`, `binary(bitwise)`, `cast`, `compare`, `memory`, `vector`, `aggregate`, `terminator` or `other` |
/// | `commutative`, `pad` | Its two operands can be swapped; it is an exception pad |
/// | `returns`, `returns(FIELD)`, `no_return` | This terminator returns nothing, returns an operand, or never returns |
/// | `pure`, `effects(...)` | It has no effects, or some of `reads`, `writes`, `unwinds`, `diverges`, `pinned`, `convergent` and `no_duplicate` |
/// | `effects_by = FUNCTION` | `fn(&Self, &Module) -> Effects` |
/// | `result = ...` | A type such as `i32` or `ptr`, `type_of(FIELD)` or `computed_by(FUNCTION)` |
/// | `check = FUNCTION` | `fn(&Self, FunctionRef) -> Result<(), TypeError>` |
/// | `fold = FUNCTION` | `fn(&Self, &mut Module) -> Option<Value>`; for a terminator, `Option<Successor>` |
/// | `expand = FUNCTION` | `fn(&Self, &mut Builder) -> RESULT` writes it with other instructions |
/// | `glue = FUNCTION` | The same for a call or a return, around a plain one, which lets it be inlined |
/// | `syntax = "{lhs}, {rhs}"` | The text after the mnemonic |
/// | `method = "..."` | The name of the generated builder method |
///
/// On a field, `default` or `default = EXPRESSION` makes it optional, and `flags` marks promises that can be dropped.
/// `ty = ...` gives its operands a type, a class such as `integer`, or the `type_of(FIELD)`. `unwind` marks the edge
/// that an exception takes. A field of the type `CallBase` makes the instruction a call.
/// The manual's page on annotations has the details.
#[proc_macro_derive(OpCode, attributes(inst))]
pub fn derive_opcode(input: TokenStream) -> TokenStream {
    expand(input, opcode::derive)
}

/// Derives `RemapClone`: a deep copy that sends every id in the fields through a mapper.
#[proc_macro_derive(RemapClone, attributes(inst))]
pub fn derive_remap_clone(input: TokenStream) -> TokenStream {
    expand(input, walk::remap_clone)
}

/// Derives `Field`, so that a struct or an enum can be a field of an instruction.
#[proc_macro_derive(Field, attributes(inst))]
pub fn derive_field(input: TokenStream) -> TokenStream {
    expand(input, field::derive)
}

fn is_core() -> bool {
    std::env::var("CARGO_PKG_NAME").is_ok_and(|name| name == "ir-core")
}

/// Wraps the derived items in a scope where `__ir` is what they need of ir-core, under any name.
fn expand(input: TokenStream, derive: fn(&DeriveInput) -> syn::Result<Tokens>) -> TokenStream {
    let items = match syn::parse(input).and_then(|input| derive(&input)) {
        Ok(items) => items,
        Err(error) => return error.into_compile_error().into(),
    };
    let core = match crate_name("ir-core") {
        Ok(FoundCrate::Name(name)) => format_ident!("r#{name}"),
        Ok(FoundCrate::Itself) | Err(_) => format_ident!("ir_core"),
    };
    quote! {
        const _: () = {
            use ::#core::__derive as __ir;
            #items
        };
    }
    .into()
}
