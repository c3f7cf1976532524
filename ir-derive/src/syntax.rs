//! An instruction's parser and printer, both from its `syntax = "..."` format.

use ir_regen::__private::{Field, Instruction};
use proc_macro2::TokenStream as Tokens;
use quote::{format_ident, quote, quote_spanned};
use syn::{Expr, ExprLit, Lit, LitStr};

use crate::walk::as_field;

/// The marks that a format may hold, each before any that it starts with.
const MARKS: &[&str] = &["->", "{{", "}}", ",", "(", ")", "[", "]", "<", ">", "=", ":"];

enum Piece {
    /// A word or a mark.
    Text(String),
    /// `{field}`, by the field's position.
    Field(usize),
    /// `{field:type_source}`.
    Untyped { field: usize, type_source: usize },
}

pub(crate) fn implement(inst: &Instruction) -> syn::Result<Tokens> {
    let (parse, print, assertions) = match &inst.syntax {
        None => (quote!(__parser.default_form()), quote!(__printer.default_form(self);), Tokens::new()),
        Some(Expr::Lit(ExprLit { lit: Lit::Str(format), .. })) => {
            let pieces = read_format(format, &inst.fields)?;
            (parser(&inst.fields, &pieces), printer(&inst.fields, &pieces), assertions(format, &inst.fields, &pieces))
        }
        Some(Expr::Path(path)) if inst.builtin && path.path.is_ident("custom") => return Ok(Tokens::new()),
        Some(other) => {
            let message =
                "write a format such as `syntax = \"{lhs}, {rhs}\"`, or leave `syntax` out for the default form";
            return Err(syn::Error::new_spanned(other, message));
        }
    };
    let ident = &inst.ident;
    Ok(quote! {
        #[automatically_derived]
        impl __ir::Syntax for #ident {
            #[inline]
            fn parse(__parser: &mut __ir::Parser<'_>) -> __ir::Parsed<Self> { #parse }
            #[inline]
            fn print(&self, __printer: &mut __ir::Printer<'_>) { #print }
        }
        #assertions
    })
}

/// The positions of the fields in each `{field:type_source}` of its format.
pub(crate) fn shared_types(inst: &Instruction) -> Vec<(usize, usize)> {
    let Some(Expr::Lit(ExprLit { lit: Lit::Str(format), .. })) = &inst.syntax else { return Vec::new() };
    let pair = |(_, piece)| match piece {
        Piece::Untyped { field, type_source } => Some((field, type_source)),
        Piece::Text(_) | Piece::Field(_) => None,
    };
    read_format(format, &inst.fields).into_iter().flatten().filter_map(pair).collect()
}

/// The pieces, each with whether a space goes before it.
fn read_format(format: &LitStr, fields: &[Field]) -> syn::Result<Vec<(bool, Piece)>> {
    let (text, mut mistakes) = (format.value(), Vec::new());
    let mut rest = text.trim_end();
    let mut pieces = Vec::new();
    let mut placed = Vec::new();
    let mut after_word = true;
    while !rest.is_empty() {
        let spaced = pieces.is_empty() || rest.starts_with(char::is_whitespace);
        rest = rest.trim_start();
        let mark = MARKS.iter().find(|mark| rest.starts_with(**mark));
        let (piece, len) = if let Some(mark) = mark {
            (Ok(Piece::Text(mark.replace("{{", "{").replace("}}", "}"))), mark.len())
        } else if let Some(inside) = rest.strip_prefix('{') {
            match inside.split_once('}') {
                Some((inside, _)) => (placeholder(inside, fields, &mut placed), inside.len() + 2),
                None => (Err("a `{` is never closed; write `{{` for the brace itself".to_owned()), rest.len()),
            }
        } else {
            word(rest)
        };
        // Without a space, two words would be one, and so would a name and a `:` or a `-` after it.
        let would_join = after_word && mark.is_none_or(|mark| matches!(*mark, ":" | "->"));
        match piece {
            Ok(piece) => pieces.push((spaced || would_join, piece)),
            Err(mistake) => mistakes.push(mistake),
        }
        rest = &rest[len..];
        after_word = mark.is_none();
    }
    for (_, Field { name, .. }) in fields.iter().enumerate().filter(|(index, _)| !placed.contains(index)) {
        mistakes.push(format!("the text would lose the field `{name}`; add `{{{name}}}` to this format"));
    }
    let errors = mistakes.into_iter().map(|mistake| syn::Error::new_spanned(format, mistake));
    let combined = errors.reduce(|mut all, next| {
        all.combine(next);
        all
    });
    combined.map_or(Ok(pieces), Err)
}

fn word(text: &str) -> (Result<Piece, String>, usize) {
    let len = text.find(|next: char| !next.is_ascii_alphanumeric() && !"._".contains(next)).unwrap_or(text.len());
    match text.chars().next().filter(|first| !first.is_ascii_alphabetic() && *first != '_') {
        None => (Ok(Piece::Text(text[..len].to_owned())), len),
        Some(first) => {
            let mistake =
                format!("a format cannot hold `{first}` here; use fields, words and these: {}", MARKS.join(" "));
            (Err(mistake), len.max(first.len_utf8()))
        }
    }
}

/// Reads `field` or `field:type_source`. `placed` has the fields that came before.
fn placeholder(inside: &str, fields: &[Field], placed: &mut Vec<usize>) -> Result<Piece, String> {
    let position = |name: &str| {
        fields.iter().position(|field| field.name == name.trim()).ok_or_else(|| {
            let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
            format!("there is no field `{name}`; use one of: {}", names.join(", "))
        })
    };
    let (name, type_source) =
        inside.split_once(':').map_or((inside, None), |(name, type_source)| (name, Some(type_source)));
    let field = position(name)?;
    if placed.contains(&field) {
        return Err(format!("`{name}` is in the format twice; remove one"));
    }
    placed.push(field);
    match type_source.map(position).transpose()? {
        None => Ok(Piece::Field(field)),
        Some(type_source) if type_source != field && placed.contains(&type_source) => {
            Ok(Piece::Untyped { field, type_source })
        }
        Some(type_source) => {
            Err(format!("`{}` gives `{name}` its type, so it must come before it", fields[type_source].name))
        }
    }
}

fn parser(fields: &[Field], pieces: &[(bool, Piece)]) -> Tokens {
    let binding = |index: usize| format_ident!("__field{index}");
    let steps = pieces.iter().map(|(_, piece)| match *piece {
        Piece::Text(ref text) => quote!(__parser.literal_text(#text)?;),
        Piece::Field(index) => {
            let (binding, Field { name, ty, .. }) = (binding(index), &fields[index]);
            quote!(let #binding = __parser.field::<#ty>(#name)?;)
        }
        Piece::Untyped { field, type_source } => {
            let [binding, type_source] = [field, type_source].map(binding);
            let Field { name, ty, .. } = &fields[field];
            quote!(let #binding = __parser.untyped_field::<#ty>(#name, &#type_source)?;)
        }
    });
    let members = fields.iter().map(|field| &field.member);
    let bindings = (0..fields.len()).map(binding);
    quote! {
        #(#steps)*
        __ir::Ok(Self { #(#members: #bindings),* })
    }
}

fn printer(fields: &[Field], pieces: &[(bool, Piece)]) -> Tokens {
    let step = |(spaced, piece): &(bool, Piece)| match *piece {
        Piece::Text(ref text) => {
            let text = if *spaced { format!(" {text}") } else { text.clone() };
            quote!(__printer.literal_text(#text);)
        }
        Piece::Field(index) => {
            let Field { name, member, .. } = &fields[index];
            quote!(__printer.field(#spaced, #name, &self.#member);)
        }
        Piece::Untyped { field, type_source } => {
            let field = &fields[field].member;
            let type_source = &fields[type_source].member;
            quote!(__printer.untyped_field(#spaced, &self.#field, &self.#type_source);)
        }
    };
    pieces.iter().map(step).collect()
}

/// Mistakes that depend on the fields' types, which only the compiler can resolve.
fn assertions(format: &LitStr, fields: &[Field], pieces: &[(bool, Piece)]) -> Tokens {
    let shape = |index: usize| {
        let field = as_field(&fields[index]);
        quote!(&#field::SHAPE)
    };
    let mut rules = Vec::new();
    for (index, (_, piece)) in pieces.iter().enumerate() {
        // A call ends in any number of attributes and bundles, which would take in what follows.
        if let (&Piece::Field(field), Some((_, next))) = (piece, pieces.get(index + 1))
            && !matches!(next, Piece::Text(next) if matches!(next.as_str(), "," | "to" | "unwind"))
        {
            let (field, name) = (shape(field), &fields[field].name);
            let message =
                format!("what follows `{name}` could be read as part of the call; put `,`, `to` or `unwind` there");
            rules.push((quote!(!__ir::is_call(#field)), message));
        }
        match (piece, pieces.get(index + 1)) {
            (&Piece::Field(field), Some((_, Piece::Text(next)))) if next == "(" => {
                let (field, name) = (shape(field), &fields[field].name);
                let message = format!(
                    "`{name}` and the `(` would be read as a function type; put a word or a comma between them"
                );
                rules.push((quote!(!__ir::is_type(#field)), message));
            }
            (&Piece::Untyped { field, type_source }, _) => {
                let [(field, name), (type_source, source_name)] =
                    [field, type_source].map(|index| (shape(index), &fields[index].name));
                let message = format!("`{name}` is written without its type, so it must be a `Value`");
                rules.push((quote!(__ir::is_value(#field)), message));
                let message = format!("`{source_name}` gives `{name}` its type, so it must be a `Value` or a `TypeId`");
                rules.push((quote!(__ir::is_value(#type_source) || __ir::is_type(#type_source)), message));
            }
            _ => {}
        }
    }
    let assertion = |(holds, message)| quote_spanned!(format.span()=> const _: () = __ir::assert!(#holds, #message););
    rules.into_iter().map(assertion).collect()
}
