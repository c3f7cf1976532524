//! A user's instruction set: registration, an enum, builder methods and matchers.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::Ident;
use syn::ext::IdentExt;

use crate::model::builtin_mnemonics;
use crate::scan::{Manifest, ScannedInst, Sources};

/// `Builder`'s methods besides one per instruction. They would hide a trait's method of the same name.
fn builder_methods() -> impl Iterator<Item = &'static str> {
    include_str!("builder_methods.txt").lines().skip(1)
}

/// An instruction, with its names in the generated file.
struct Member<'a> {
    found: &'a ScannedInst,
    path: TokenStream,
    variant: Ident,
    method: Ident,
}

/// Puts advice on the lines that fail first when the file is stale, since the compiler quotes a line with its comment.
/// Those are the lines that name each struct, and that import ir-core's hidden traits.
pub(crate) fn with_regen_advice(text: &str) -> String {
    let advise = |line: &str| {
        let fails_first = line.contains("ir::Opcode::of::<") || line.contains("__derive::");
        [line, if fails_first { " // If this fails, run `cargo xtask regen`.\n" } else { "\n" }].concat()
    };
    text.lines().map(advise).collect()
}

/// The generated file. What keeps it from compiling is added to the mistakes.
pub(crate) fn file(name: &str, manifest: &Manifest, sources: &mut Sources) -> TokenStream {
    let Sources { found, exports, mistakes } = sources;
    if found.is_empty() && mistakes.is_empty() {
        let mend = "annotate a struct, outside any function or macro";
        mistakes.push(format!("{}: this crate has no instruction; {mend}", manifest.root.display()));
    }
    let (Ok(any), Ok(builder)) = (syn::parse_str(&format!("{name}Inst")), syn::parse_str(&format!("{name}Builder")))
    else {
        mistakes.push(format!("{name:?} cannot start the name of a type; give `Generator::name` another"));
        return TokenStream::new();
    };
    let mut members: Vec<Member<'_>> = Vec::new();
    for inst in &*found {
        let ident = &inst.model.ident;
        let Some(path) = exports.path_to(&inst.modules, ident) else {
            let mend = "make it and its modules `pub(crate)`, or re-export it";
            mistakes.push(format!("{}: generated code cannot name `{ident}`; {mend}", inst.location()));
            continue;
        };
        let has_namesake =
            |other: &ScannedInst| !std::ptr::eq(inst, other) && other.model.ident == *ident && may_coexist(inst, other);
        let member = Member {
            found: inst,
            path: quote!(crate #(::#path)*),
            variant: if found.iter().any(has_namesake) {
                identifier(&camel_case(&inst.model.mnemonic))
            } else {
                ident.clone()
            },
            method: inst
                .model
                .method
                .clone()
                .unwrap_or_else(|| identifier(&inst.model.mnemonic.replace('.', "_").to_lowercase())),
        };
        mistakes.extend(clash(&member, &members).map(|mistake| format!("{}: {mistake}", inst.location())));
        members.push(member);
    }
    let core = identifier(&manifest.core);
    let parts =
        [registration(&members), any_enum(&any, &members), builder_trait(&builder, &members), matchers(&members)];
    quote! {
        #![cfg_attr(rustfmt, rustfmt::skip)]
        #![allow(dead_code, private_bounds, private_interfaces, clippy::all, clippy::pedantic, rustdoc::all)]

        use ::#core as ir;
        #(#parts)*
    }
}

/// `dsp.dot_product` gives `DspDotProduct`.
pub fn camel_case(name: &str) -> String {
    let capital =
        |word: &str| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>();
    name.split(['.', '_', '-']).map(capital).collect()
}

/// `word`, which may be one of Rust's keywords, as an identifier.
fn identifier(word: &str) -> Ident {
    match word {
        "self" | "Self" | "super" | "crate" => format_ident!("{word}_"),
        _ if word == "gen" || syn::parse_str::<Ident>(word).is_err() => Ident::new_raw(word, Span::call_site()),
        _ => format_ident!("{word}"),
    }
}

/// Instructions under different `cfg`s are taken to exclude each other. If they do not, the compiler reports it.
fn may_coexist(one: &ScannedInst, other: &ScannedInst) -> bool {
    let [one, other] =
        [one, other].map(|found| found.cfgs.iter().map(|cfg| cfg.to_token_stream().to_string()).collect::<Vec<_>>());
    one.starts_with(&other) || other.starts_with(&one)
}

fn clash(member: &Member<'_>, earlier: &[Member<'_>]) -> Option<String> {
    const NAME_THE_METHOD: &str = "name this one with `#[inst(method = \"...\")]`";
    let mnemonic = &member.found.model.mnemonic;
    let method = member.method.unraw();
    let mut rivals = earlier.iter().filter(|other| may_coexist(member.found, other.found));
    let with_rival = rivals.find_map(|other| {
        let (what, mend) = if other.found.model.mnemonic == *mnemonic {
            (format!("the mnemonic `{mnemonic}`"), "change one")
        } else if other.method.unraw() == method {
            (format!("the builder method `{method}`"), NAME_THE_METHOD)
        } else if other.variant == member.variant {
            (format!("the variant `{}`", member.variant), "rename one struct")
        } else {
            return None;
        };
        Some(format!("the instruction at {} has {what} too; {mend}", other.found.location()))
    });
    let hidden = builtin_mnemonics().chain(builder_methods()).any(|own| method == own);
    with_rival.or_else(|| hidden.then(|| format!("`Builder` has a method `{method}` of its own; {NAME_THE_METHOD}")))
}

fn doc(prefix: &str, member: &Member<'_>) -> String {
    format!(
        " {prefix}[`{}`](struct@{}).",
        member.found.model.mnemonic,
        member.path.to_string().replace(' ', "").replace("r#", "")
    )
}

fn registration(members: &[Member<'_>]) -> TokenStream {
    let opcodes = members
        .iter()
        .map(|Member { found: ScannedInst { cfgs, .. }, path, .. }| quote!(#(#cfgs)* ir::Opcode::of::<#path>()));
    quote! {
        /// This crate's instructions.
        pub const OPCODES: &[ir::Opcode] = &[#(#opcodes),*];

        /// Adds this crate's instructions to a set, unless one has the mnemonic of another in it.
        pub fn register(set: &mut ir::inst::InstSet) -> Result<(), ir::inst::MnemonicClash> {
            set.add_all(OPCODES.iter().copied())
        }

        /// The set of this crate's instructions.
        pub fn inst_set() -> ir::inst::InstSet {
            let mut set = ir::inst::InstSet::new();
            register(&mut set).expect("`cargo xtask regen` reports mnemonics that clash");
            set
        }
    }
}

fn any_enum(name: &Ident, members: &[Member<'_>]) -> TokenStream {
    let variants = members.iter().map(|member| {
        let (Member { found: ScannedInst { cfgs, .. }, path, variant, .. }, doc) = (member, doc("", member));
        quote!(#[doc = #doc] #(#cfgs)* #variant(&'a #path),)
    });
    let tries = members.iter().map(|Member { found: ScannedInst { cfgs, .. }, variant, .. }| {
        quote!(#(#cfgs)* if let Some(inst) = inst.get() { return Some(Self::#variant(inst)); })
    });
    // The lifetime needs a use even where every variant is left out. A `match` need not name this one.
    let never = members.iter().all(|member| !member.found.cfgs.is_empty());
    let never = never.then(|| quote!(#[doc(hidden)] __Never(::core::convert::Infallible, &'a ()),));
    quote! {
        /// Any of this crate's instructions, to match on exhaustively.
        #[derive(Clone, Copy)]
        pub enum #name<'a> { #(#variants)* #never }

        impl<'a> #name<'a> {
            /// The instruction, if it is one of this crate's.
            pub fn of(inst: &'a ir::Inst) -> Option<Self> {
                if !matches!(inst, ir::Inst::Custom(_)) {
                    return None;
                }
                #(#tries)*
                None
            }
        }
    }
}

fn builder_trait(name: &Ident, members: &[Member<'_>]) -> TokenStream {
    let methods = members.iter().map(|member| {
        let (Member { found: ScannedInst { cfgs, model, .. }, path, method, .. }, doc) =
            (member, doc("Inserts ", member));
        let names: Vec<_> = model.required_fields().map(|field| field.parameter()).collect();
        let types: Vec<_> = (0..names.len()).map(|index| format_ident!("F{index}")).collect();
        let signature = quote! {
            #(#cfgs)*
            #[track_caller]
            fn #method<#(#types),*>(&mut self, #(#names: #types),*) -> ir::InstId
            where #path: FromRequired<(#(#types,)*)>
        };
        let body = quote! {
            let inst = <#path as FromRequired<_>>::from_required((#(#names,)*), ir::FunctionMut::module_mut(self));
            ir::Builder::insert(self, inst)
        };
        (quote!(#[doc = #doc] #signature;), quote!(#signature { #body }))
    });
    let (declarations, definitions): (Vec<_>, Vec<_>) = methods.unzip();
    quote! {
        use ir::__derive::FromRequired;

        /// A method of `Builder` for each of this crate's instructions. It takes the required fields, or what
        /// stands for them (see `IntoField`), and panics if the instruction breaks a rule of its own.
        pub trait #name { #(#declarations)* }

        impl #name for ir::Builder<'_> { #(#definitions)* }
    }
}

fn matchers(members: &[Member<'_>]) -> TokenStream {
    let functions = members.iter().map(|member| {
        let (Member { found: ScannedInst { cfgs, model, .. }, path, method, .. }, doc) =
            (member, doc("Matches ", member));
        let names: Vec<_> = model.required_fields().map(|field| field.parameter()).collect();
        let types: Vec<_> = (0..names.len()).map(|index| format_ident!("P{index}")).collect();
        quote! {
            #[doc = #doc]
            #(#cfgs)*
            pub fn #method<#(#types),*>(#(#names: #types),*) -> Matcher<#path, (#(#types,)*)>
            where #path: MatchRequired<(#(#types,)*)>
            {
                Matcher::new((#(#names,)*))
            }
        }
    });
    quote! {
        /// A matcher for each of this crate's instructions. It takes a pattern for each required field.
        pub mod matchers {
            #[allow(unused_imports)]
            use super::ir::{__derive::MatchRequired, pattern::Matcher};

            #(#functions)*
        }
    }
}
