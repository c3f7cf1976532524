//! The checks of operands' types, from `ty = ...` on fields and from `{field:type_source}` in formats.

use ir_regen::__private::{Field, Instruction, TypeRule};
use proc_macro2::TokenStream as Tokens;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use crate::walk::as_field;

/// A statement for each rule, which leaves with the error if that is broken.
pub(crate) fn checks(fields: &[Field], rules: &[(usize, TypeRule)]) -> Tokens {
    let check = |(index, rule): &(usize, TypeRule)| {
        let Field { member, name, .. } = &fields[*index];
        let rule = expression(fields, rule);
        quote!(__ir::check_field_types(&self.#member, #name, #rule, __function)?;)
    };
    rules.iter().map(check).collect()
}

/// The same for each `{field:type_source}` of a format. The format's own assertions report a source that has no type.
pub(crate) fn shared_type_checks(fields: &[Field], pairs: &[(usize, usize)]) -> Tokens {
    let check = |&(field, type_source): &(usize, usize)| {
        let (Field { member, name, .. }, Field { member: type_source, name: source_name, .. }) =
            (&fields[field], &fields[type_source]);
        quote!(__ir::check_shared_type((&self.#member, #name), (&self.#type_source, #source_name), __function)?;)
    };
    pairs.iter().map(check).collect()
}

fn expression(fields: &[Field], rule: &TypeRule) -> Tokens {
    match rule {
        TypeRule::Named(name) => {
            let name = format_ident!("{}", name.to_uppercase());
            quote!(__ir::TypeRule::Is(__ir::TypeId::#name))
        }
        TypeRule::Class(class) => {
            let class = format_ident!("{}{}", class[..1].to_uppercase(), class[1..]);
            quote!(__ir::TypeRule::#class)
        }
        TypeRule::Lanes(lane) => {
            let lane = expression(fields, lane);
            quote!(__ir::TypeRule::Lanes(&#lane))
        }
        TypeRule::TypeOf(type_source) => {
            let Field { member, name, ty, .. } = &fields[*type_source];
            let source = quote_spanned!(ty.span()=> <#ty as __ir::TypeSource>);
            quote!(__ir::TypeRule::SameAs(#name, #source::given_type(&self.#member, __function)))
        }
    }
}

/// A rule on a field that holds nothing with a type would check nothing.
pub(crate) fn assertions(inst: &Instruction) -> Tokens {
    let assertion = |&(index, _): &(usize, TypeRule)| {
        let (field, message) = (&inst.fields[index], "`ty` needs a field that holds operands or types; remove it");
        let shape = as_field(field);
        quote_spanned!(field.ty.span()=> const _: () = __ir::assert!(__ir::holds_typed(&#shape::SHAPE), #message);)
    };
    inst.type_rules.iter().map(assertion).collect()
}
