//! The fields of an annotated struct or enum.

use quote::{ToTokens, format_ident};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Expr, Ident, Member, Meta, Type};

use super::{Mistakes, docs, misspelt, names, string, value};

/// A struct, as one variant with no name, or an enum.
pub struct Layout {
    pub variants: Vec<Variant>,
}

pub struct Variant {
    pub ident: Option<Ident>,
    /// The name in text and snapshots.
    pub name: String,
    pub fields: Vec<Field>,
}

pub struct Field {
    pub member: Member,
    /// The name in text and snapshots.
    pub name: String,
    pub ty: Type,
    pub docs: Vec<String>,
    pub role: FieldRole,
    /// What follows `ty =`.
    pub stated_type: Option<Expr>,
    /// The key `unwind`.
    pub unwind: Option<Meta>,
    /// The key `access`.
    pub access: Option<Meta>,
}

pub enum FieldRole {
    /// Constructors take it.
    Required,
    /// Constructors fill it with this expression, or with `Default::default()`.
    Defaulted(Option<Box<Expr>>),
    /// Poison flags: clear by default, and no part of the instruction's identity.
    Flags,
}

impl Field {
    /// The name of a parameter that stands for this field.
    pub fn parameter(&self) -> Ident {
        match &self.member {
            Member::Named(ident) => ident.clone(),
            Member::Unnamed(index) => format_ident!("field{}", index.index),
        }
    }

    pub fn is_required(&self) -> bool {
        matches!(self.role, FieldRole::Required)
    }
}

impl Layout {
    /// For `derive(Field)`.
    pub fn parse(input: &DeriveInput) -> syn::Result<Self> {
        let mut mistakes = Mistakes::default();
        mistakes.entries(&input.attrs, &[]);
        let layout = Self::read(input, &mut mistakes);
        let fields = layout.variants.iter().flat_map(|variant| &variant.fields);
        for field in fields.clone() {
            if let Some(rule) = &field.stated_type {
                mistakes
                    .add(rule, "`ty` counts only on a field of the instruction itself; move it there, or use `check`");
            }
            for key in [&field.unwind, &field.access].into_iter().flatten() {
                let name = key.path().to_token_stream();
                mistakes.add(
                    key,
                    format!("`{name}` counts only on a field of the instruction itself; move the field there"),
                );
            }
        }
        for field in fields.filter(|field| matches!(field.role, FieldRole::Flags)) {
            let mend = "implement `PoisonFlags` for this whole type, or move the field to the instruction";
            mistakes.add(&field.ty, format!("`flags` count only on a field of the instruction itself; {mend}"));
        }
        mistakes.finish(layout)
    }

    /// For derives that need no annotation, and leave reporting to the one that does.
    pub fn ignoring_mistakes(input: &DeriveInput) -> Self {
        Self::read(input, &mut Mistakes::default())
    }

    pub(super) fn read(input: &DeriveInput, mistakes: &mut Mistakes) -> Self {
        let variants = match &input.data {
            Data::Struct(data) => {
                vec![Variant { ident: None, name: String::new(), fields: read_fields(&data.fields, mistakes) }]
            }
            Data::Enum(data) => {
                let mut variants: Vec<Variant> = Vec::new();
                for source in &data.variants {
                    let variant = read_variant(source, mistakes);
                    if variants.iter().any(|earlier| earlier.name == variant.name) {
                        let mend = "give this one another with `#[inst(name = \"...\")]`";
                        mistakes.add(&source.ident, format!("two variants have the name `{}`; {mend}", variant.name));
                    }
                    variants.push(variant);
                }
                variants
            }
            Data::Union(data) => {
                mistakes.add(data.union_token, "a union cannot be traversed; use a struct or an enum");
                Vec::new()
            }
        };
        Self { variants }
    }
}

fn read_variant(variant: &syn::Variant, mistakes: &mut Mistakes) -> Variant {
    let given = mistakes.entries(&variant.attrs, &["name"]).pop();
    let given = given.and_then(|(_, meta)| mistakes.keep(string(&meta).and_then(|name| names::word(&name))));
    Variant {
        ident: Some(variant.ident.clone()),
        name: given.unwrap_or_else(|| variant.ident.unraw().to_string().to_lowercase()),
        fields: read_fields(&variant.fields, mistakes),
    }
}

fn read_fields(fields: &syn::Fields, mistakes: &mut Mistakes) -> Vec<Field> {
    let read = |(member, field): (Member, &syn::Field)| {
        let mut role = FieldRole::Required;
        let mut entries = mistakes.entries(&field.attrs, &["default", "flags", "ty", "unwind", "access"]);
        let [stated_type, unwind, access] = ["ty", "unwind", "access"]
            .map(|wanted| entries.extract_if(.., |(key, _)| key == wanted).next().map(|(_, meta)| meta));
        let stated_type = stated_type.and_then(|meta| mistakes.keep(value(&meta).cloned()));
        if let Some(key @ (Meta::List(_) | Meta::NameValue(_))) = &unwind {
            mistakes.keep::<()>(Err(misspelt(key, "takes no value", "")));
        }
        for (key, meta) in entries {
            if !matches!(role, FieldRole::Required) {
                mistakes.add(&meta, "`flags` are clear by default; remove `default`");
            }
            role = match (key.as_str(), &meta) {
                ("default", Meta::NameValue(given)) => FieldRole::Defaulted(Some(Box::new(given.value.clone()))),
                ("default", Meta::Path(_)) => FieldRole::Defaulted(None),
                ("flags", Meta::Path(_)) => FieldRole::Flags,
                _ => {
                    mistakes.add(&meta, "write `flags`, `default` or `default = EXPRESSION`");
                    FieldRole::Required
                }
            };
        }
        let name = match &member {
            Member::Named(ident) => ident.unraw().to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        };
        Field { member, name, ty: field.ty.clone(), docs: docs(&field.attrs), role, stated_type, unwind, access }
    };
    fields.members().zip(fields).map(read).collect()
}
