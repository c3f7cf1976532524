//! The annotation grammar, read once for the derives and the generator alike.
#![allow(missing_docs)]

mod access;
mod fields;
mod instruction;
mod names;
mod roles;
mod types;

pub use access::{Access, AccessSize, Given};
pub use fields::{Field, FieldRole, Layout, Variant};
pub use instruction::{Class, Instruction, Origin};
#[cfg(feature = "generator")]
pub(crate) use names::builtin_mnemonics;
use quote::ToTokens;
pub use roles::Exit;
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprLit, Lit, LitStr, Meta, Token};
pub use types::{ResultRule, TypeRule};

/// Collects every mistake, so that one build reports them all.
#[derive(Default)]
struct Mistakes(Option<syn::Error>);

impl Mistakes {
    fn add(&mut self, at: impl ToTokens, message: impl std::fmt::Display) {
        self.keep::<()>(Err(syn::Error::new_spanned(at, message)));
    }

    fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result
            .map_err(|error| match &mut self.0 {
                Some(all) => all.combine(error),
                None => self.0 = Some(error),
            })
            .ok()
    }

    fn finish<T>(self, value: T) -> syn::Result<T> {
        self.0.map_or(Ok(value), Err)
    }

    /// The entries of every `#[inst(...)]`, less unknown and repeated keys, which are reported.
    fn entries(&mut self, attrs: &[Attribute], known: &[&str]) -> Vec<(String, Meta)> {
        let mut all = Vec::new();
        for attr in attrs.iter().filter(|attr| attr.path().is_ident("inst")) {
            let list = attr.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated);
            all.extend(self.keep(list).into_iter().flatten());
        }
        self.known_entries(all, known)
    }

    fn known_entries(&mut self, list: impl IntoIterator<Item = Meta>, known: &[&str]) -> Vec<(String, Meta)> {
        let mut entries: Vec<(String, Meta)> = Vec::new();
        for meta in list {
            let key = meta.path().get_ident().map(ToString::to_string).unwrap_or_default();
            if known.is_empty() {
                self.add(meta.path(), "`derive(Field)` takes no annotation on the type itself; remove this");
            } else if !known.contains(&key.as_str()) {
                let key = meta.path().to_token_stream();
                self.add(meta.path(), format!("unknown key `{key}`; use one of: {}", known.join(", ")));
            } else if entries.iter().any(|(seen, _)| *seen == key) {
                self.add(meta.path(), format!("`{key}` is given twice; remove one"));
            } else {
                entries.push((key, meta));
            }
        }
        entries
    }
}

fn value(meta: &Meta) -> syn::Result<&Expr> {
    match meta {
        Meta::NameValue(given) => Ok(&given.value),
        _ => Err(misspelt(meta, "needs a value", " = ...")),
    }
}

/// The error for a known key in the wrong form, which shows the right one.
fn misspelt(meta: &Meta, fault: &str, after_key: &str) -> syn::Error {
    let key = meta.path().to_token_stream();
    syn::Error::new_spanned(meta, format!("`{key}` {fault}; write `{key}{after_key}`"))
}

fn string(meta: &Meta) -> syn::Result<LitStr> {
    match value(meta)? {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Ok(text.clone()),
        other => Err(syn::Error::new_spanned(other, "expected a string; put this in double quotes")),
    }
}

fn docs(attrs: &[Attribute]) -> Vec<String> {
    let lines = attrs.iter().filter(|attr| attr.path().is_ident("doc"));
    lines.filter_map(|attr| string(&attr.meta).ok()).map(|line| line.value()).collect()
}
