//! Code that goes through every field: traversal and remapping.

use ir_regen::__private::{Field, Layout, Variant};
use proc_macro2::TokenStream as Tokens;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Ident, parse_quote};

pub(crate) fn operands(input: &DeriveInput) -> syn::Result<Tokens> {
    let layout = Layout::ignoring_mistakes(input);
    let impls = [(quote!(Operands), visiting(&layout)), (quote!(Indexed), indexing(&layout))];
    Ok(impls.into_iter().map(|(name, items)| implement(input, name, items)).collect())
}

pub(crate) fn remap_clone(input: &DeriveInput) -> syn::Result<Tokens> {
    Ok(implement(input, quote!(RemapClone), remapping(&Layout::ignoring_mistakes(input), quote!(remap_clone))))
}

pub(crate) fn implement(input: &DeriveInput, name: Tokens, items: Tokens) -> Tokens {
    let mut generics = input.generics.clone();
    generics.type_params_mut().for_each(|parameter| parameter.bounds.push(parse_quote!(__ir::Field)));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let ident = &input.ident;
    // An error about a user's field should not suggest ir-core's inner types.
    let unlisted = crate::is_core().then(|| quote!(#[diagnostic::do_not_recommend]));
    quote! {
        #[automatically_derived]
        #unlisted
        impl #parameters __ir::#name for #ident #arguments #bounds { #items }
    }
}

/// `<T as Field>`, placed so that a type without the trait is reported at its field.
pub(crate) fn as_field(field: &Field) -> Tokens {
    let ty = &field.ty;
    quote_spanned!(ty.span()=> <#ty as __ir::Field>)
}

/// A literal of the variant, or a pattern for it, with `value` in the place of each field.
pub(crate) fn literal(variant: &Variant, mut value: impl FnMut(&Field, Ident) -> Tokens) -> Tokens {
    let path = variant.ident.as_ref().map_or(quote!(Self), |ident| quote!(Self::#ident));
    let members = variant.fields.iter().map(|field| &field.member);
    let values = each_field(variant, &mut value);
    quote!(#path { #(#members: #values),* })
}

pub(crate) fn each_field(variant: &Variant, mut code: impl FnMut(&Field, Ident) -> Tokens) -> Vec<Tokens> {
    variant.fields.iter().enumerate().map(|(index, field)| code(field, format_ident!("__field{index}"))).collect()
}

/// A `match self` whose arms bind every field.
pub(crate) fn match_self(layout: &Layout, arm: impl Fn(usize, &Variant) -> Tokens) -> Tokens {
    if layout.variants.is_empty() {
        return quote!(match *self {});
    }
    let patterns = layout.variants.iter().map(|variant| literal(variant, |_, binding| quote!(#binding)));
    let arms = layout.variants.iter().enumerate().map(|(index, variant)| arm(index, variant));
    quote!(match self { #(#patterns => { #arms })* })
}

/// A `match self` that runs a statement for each field, given as its trait and its binding.
fn for_fields(layout: &Layout, statement: impl Fn(Tokens, Ident) -> Tokens) -> Tokens {
    match_self(layout, |_, variant| {
        each_field(variant, |field, binding| statement(as_field(field), binding)).into_iter().collect()
    })
}

pub(crate) fn visiting(layout: &Layout) -> Tokens {
    let [visit, visit_mut] = [quote!(visit), quote!(visit_mut)]
        .map(|method| for_fields(layout, |field, binding| quote!(#field::#method(#binding, __visitor);)));
    quote! {
        #[inline]
        fn visit(&self, __visitor: &mut impl __ir::FnMut(__ir::Reference)) { #visit }
        #[inline]
        fn visit_mut(&mut self, __visitor: &mut impl __ir::FnMut(__ir::ReferenceMut<'_>)) { #visit_mut }
    }
}

pub(crate) fn indexing(layout: &Layout) -> Tokens {
    let [nth, nth_mut] = [quote!(nth), quote!(nth_mut)].map(|method| {
        for_fields(layout, |field, binding| {
            quote! {
                if let __found @ __ir::Some(_) = #field::#method(#binding, __role, __skip) {
                    return __found;
                }
            }
        })
    });
    quote! {
        #[inline]
        fn nth(&self, __role: __ir::Role, __skip: &mut __ir::usize) -> __ir::Option<__ir::Reference> {
            #nth
            __ir::None
        }
        #[inline]
        fn nth_mut(&mut self, __role: __ir::Role, __skip: &mut __ir::usize) -> __ir::Option<__ir::ReferenceMut<'_>> {
            #nth_mut
            __ir::None
        }
    }
}

pub(crate) fn remapping(layout: &Layout, method: Tokens) -> Tokens {
    let copy = match_self(layout, |_, variant| {
        literal(variant, |field, binding| {
            let field = as_field(field);
            quote!(#field::remap(#binding, __mapper))
        })
    });
    quote! {
        #[inline]
        fn #method<__M: __ir::Mapper + ?__ir::Sized>(&self, __mapper: &mut __M) -> Self { #copy }
    }
}
