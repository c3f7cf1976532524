//! `derive(Field)`, and the description of fields as data that `derive(OpCode)` shares with it.

use ir_regen::__private::{Field, FieldRole, Layout, Variant};
use proc_macro2::TokenStream as Tokens;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput};

use crate::walk::{as_field, each_field, implement, indexing, literal, match_self, remapping, visiting};

pub(crate) fn derive(input: &DeriveInput) -> syn::Result<Tokens> {
    let layout = Layout::parse(input)?;
    let traversal = if layout.variants.is_empty() { Vec::new() } else { vec![visiting(&layout), indexing(&layout)] };
    let remapping = remapping(&layout, quote!(remap));
    let (shape, to_data, from_data) = match &input.data {
        Data::Enum(_) => {
            let names = layout.variants.iter().map(|variant| &variant.name);
            let shapes = layout.variants.iter().map(shapes);
            let indices = 0..layout.variants.len();
            let built = layout.variants.iter().map(from_data);
            (
                quote!(__ir::Shape::Enum(&[#((#names, #shapes)),*])),
                match_self(&layout, |index, variant| {
                    let fields = to_data(variant);
                    quote!(__ir::Data::Variant(#index, #fields))
                }),
                quote!(match __data { #(__ir::Data::Variant(#indices, __fields) => { #built })* _ => __ir::None }),
            )
        }
        _ => {
            let shapes = shapes(&layout.variants[0]);
            let built = from_data(&layout.variants[0]);
            let fields = match_self(&layout, |_, variant| to_data(variant));
            (
                quote!(__ir::Shape::Struct(#shapes)),
                quote!(__ir::Data::Struct(#fields)),
                quote!(match __data { __ir::Data::Struct(__fields) => { #built } _ => __ir::None }),
            )
        }
    };
    let items = quote! {
        const SHAPE: __ir::Shape = #shape;
        #(#traversal)*
        #remapping
        fn to_data(&self) -> __ir::Data { #to_data }
        fn from_data(__data: __ir::Data) -> __ir::Option<Self> { #from_data }
    };
    Ok(implement(input, quote!(Field), items))
}

/// `<T as PoisonFlags>`, placed so that a type without the trait is reported at its field.
pub(crate) fn as_flags(field: &Field) -> Tokens {
    let ty = &field.ty;
    quote_spanned!(ty.span()=> <#ty as __ir::PoisonFlags>)
}

/// What a field is where it is not given, unless it is required.
pub(crate) fn default(field: &Field) -> Option<Tokens> {
    let (ty, flags) = (&field.ty, as_flags(field));
    match &field.role {
        FieldRole::Required => None,
        FieldRole::Defaulted(Some(value)) => Some(quote!(#value)),
        FieldRole::Defaulted(None) => Some(quote_spanned!(ty.span()=> <#ty as __ir::HasDefault>::default())),
        FieldRole::Flags => Some(quote!(#flags::NONE)),
    }
}

/// The name and shape of each field.
pub(crate) fn shapes(variant: &Variant) -> Tokens {
    let names = variant.fields.iter().map(|field| &field.name);
    let fields = variant.fields.iter().map(as_field);
    quote!(&[#((#names, #fields::SHAPE)),*])
}

/// A `Vec<Data>` of the fields that `match_self` bound.
pub(crate) fn to_data(variant: &Variant) -> Tokens {
    let items = each_field(variant, |field, binding| {
        let field = as_field(field);
        quote!(#field::to_data(#binding))
    });
    quote!(__ir::vec![#(#items),*])
}

/// Statements that build the variant from `__fields`, a `Vec<Data>`.
pub(crate) fn from_data(variant: &Variant) -> Tokens {
    let bindings = each_field(variant, |_, binding| quote!(#binding));
    let built = literal(variant, |field, binding| {
        let omitted = default(field).into_iter();
        let field = as_field(field);
        quote!(match #binding { #(__ir::Data::Omitted => #omitted,)* __data => #field::from_data(__data)? })
    });
    quote! {
        let [#(#bindings),*] = __ir::exactly(__fields)?;
        __ir::Some(#built)
    }
}
