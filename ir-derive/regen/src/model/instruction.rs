//! The `#[inst(...)]` annotation on a struct.

use proc_macro2::Span;
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Expr, Ident, Meta, Token};

use super::roles::unwinding_field;
use super::{Access, Exit, Field, Layout, Mistakes, ResultRule, TypeRule, docs, misspelt, names, string, value};

const KEYS: &[&str] = &[
    "name",
    "class",
    "commutative",
    "pad",
    "returns",
    "no_return",
    "pure",
    "effects",
    "effects_by",
    "result",
    "check",
    "fold",
    "expand",
    "glue",
    "syntax",
    "method",
];
const CORE_KEYS: &[&str] = &["boxed", "builtin", "bitcode", "calls"];
const EFFECTS: &[&str] = &["reads", "writes", "unwinds", "diverges", "pinned", "convergent", "no_duplicate"];
const UNDECLARED_EFFECTS: &[&str] = &["reads", "writes", "unwinds", "diverges", "pinned"];

/// The crate that an annotation is in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// ir-core, which has keys of its own.
    Core,
    User,
}

pub struct Instruction {
    pub ident: Ident,
    pub docs: Vec<String>,
    pub mnemonic: String,
    /// The name of its builder method, where the annotation gives one.
    pub method: Option<Ident>,
    pub class: Class,
    pub class_span: Span,
    pub commutative: bool,
    pub pad: bool,
    pub exit: Exit,
    /// The position of the field whose edge unwinds.
    pub unwind: Option<usize>,
    /// Each `access(...)`.
    pub accesses: Vec<Access>,
    /// A built-in call, which has the fields of `CallBase` as its own.
    pub calls: bool,
    /// Lower-case names of `Effects` flags.
    pub effects: Vec<String>,
    pub effects_by: Option<Expr>,
    pub result: ResultRule,
    /// Each `ty = ...`, with the position of its field.
    pub type_rules: Vec<(usize, TypeRule)>,
    pub check: Option<Expr>,
    pub fold: Option<Expr>,
    pub expand: Option<Expr>,
    pub glue: Option<Expr>,
    /// A format string, or the path `custom` for an `impl Syntax` written by hand.
    pub syntax: Option<Expr>,
    /// Stored behind a `Box` in `Inst`: for large, rare built-in instructions.
    pub boxed: bool,
    pub builtin: bool,
    /// The record of a built-in instruction that has a regular one, such as `cast(3)`.
    pub bitcode: Option<Expr>,
    pub fields: Vec<Field>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Unary,
    Arithmetic,
    Bitwise,
    Cast,
    Compare,
    Memory,
    Vector,
    Aggregate,
    Terminator,
    Other,
}

impl Class {
    const ALL: [(Class, &str); 10] = [
        (Class::Unary, "unary"),
        (Class::Arithmetic, "binary"),
        (Class::Bitwise, "binary(bitwise)"),
        (Class::Cast, "cast"),
        (Class::Compare, "compare"),
        (Class::Memory, "memory"),
        (Class::Vector, "vector"),
        (Class::Aggregate, "aggregate"),
        (Class::Terminator, "terminator"),
        (Class::Other, "other"),
    ];

    fn parse(expr: &Expr) -> syn::Result<Self> {
        let text = expr.to_token_stream().to_string().replace(' ', "").replace("(arithmetic)", "");
        Self::ALL.iter().find(|(_, name)| *name == text).map(|(class, _)| *class).ok_or_else(|| {
            let names = Self::ALL.map(|(_, name)| name).join(", ");
            syn::Error::new_spanned(expr, format!("unknown class; use one of: {names}"))
        })
    }

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub fn is_binary(self) -> bool {
        matches!(self, Class::Arithmetic | Class::Bitwise)
    }
}

impl Instruction {
    /// The instruction, unless nothing can be made of it, and the mistakes. An instruction with mistakes
    /// has stand-ins for what is wrong, so that the compiler goes on to find the others, and no false ones.
    pub fn parse(input: &DeriveInput, origin: Origin) -> (Option<Self>, Option<syn::Error>) {
        let mut mistakes = Mistakes::default();
        if !matches!(input.data, Data::Struct(_)) {
            let message =
                "an instruction has one opcode: make this a struct, with a field of an enum that derives `Field`";
            mistakes.add(&input.ident, message);
            return (None, mistakes.0);
        }
        let inst = Self::read(input, origin, &mut mistakes);
        if !input.generics.params.is_empty() {
            mistakes.add(&input.generics, "an instruction cannot be generic; define one struct per mnemonic");
            return (None, mistakes.0);
        }
        (Some(inst), mistakes.0)
    }

    fn read(input: &DeriveInput, origin: Origin, mistakes: &mut Mistakes) -> Self {
        let keys = [KEYS, if origin == Origin::Core { CORE_KEYS } else { &[] }].concat();
        let entries = mistakes.entries(&input.attrs, &keys);
        let entry = |key: &str| entries.iter().find(|(name, _)| name == key).map(|(_, meta)| meta);
        let fields = Layout::read(input, mistakes).variants.pop().map_or_else(Vec::new, |only| only.fields);

        let alone =
            |meta: &Meta| meta.require_path_only().map(|_| ()).map_err(|_| misspelt(meta, "takes no value", ""));
        let mut switch = |key| entry(key).and_then(|meta| mistakes.keep(alone(meta))).is_some();
        let [commutative, pad, pure, boxed, builtin, calls] =
            ["commutative", "pad", "pure", "boxed", "builtin", "calls"].map(&mut switch);
        let mut expression = |key| entry(key).and_then(|meta| mistakes.keep(value(meta))).cloned();
        let bitcode = expression("bitcode");
        let [class, result, effects_by, check, fold, expand, glue, syntax] =
            ["class", "result", "effects_by", "check", "fold", "expand", "glue", "syntax"].map(&mut expression);

        if entry("name").is_none() {
            mistakes.add(&input.ident, "this instruction has no mnemonic; add `#[inst(name = \"...\")]`");
        }
        let mnemonic = entry("name").map(|meta| string(meta).and_then(|name| names::mnemonic(&name, builtin)));
        let mnemonic = mnemonic.and_then(|mnemonic| mistakes.keep(mnemonic));
        let method = entry("method").and_then(|meta| mistakes.keep(string(meta).and_then(|name| names::method(&name))));
        let syntax = syntax.and_then(|syntax| match entry("syntax").map(string) {
            Some(Err(error)) if !builtin => mistakes.keep(Err(error)),
            _ => Some(syntax),
        });
        let class_span = class.as_ref().map_or(input.ident.span(), Spanned::span);
        let class = class.map_or(Some(Class::Other), |class| mistakes.keep(Class::parse(&class)));
        if commutative && class.is_some_and(|class| !class.is_binary()) {
            mistakes.add(entry("commutative"), "only two operands can be swapped; add `class = binary`");
        }
        let class = class.unwrap_or(Class::Other);
        if pure && entry("effects").is_some() {
            mistakes.add(entry("pure"), "`pure` means no effects; remove it or `effects(...)`");
        }
        if pure && effects_by.is_some() {
            mistakes.add(entry("pure"), "`pure` means no effects; remove it or `effects_by`");
        }
        if effects_by.is_some() && entry("effects").is_some() {
            mistakes.add(entry("effects"), "`effects_by` gives all the effects; remove this, and return them from it");
        }
        let exit = Exit::read(["returns", "no_return"].map(entry), class == Class::Terminator, &fields, mistakes);
        if exit != Exit::Unstated && entry("result").is_some() {
            mistakes.add(entry("result"), "no code runs after this instruction, so it has no result; remove this");
        }
        if fold.is_some() && class == Class::Terminator && (entry("result").is_some() || exit != Exit::Unstated) {
            let rule = "a terminator's `fold` makes it a `br`, so it needs successors and no result";
            mistakes.add(entry("fold"), format!("{rule}; remove this"));
        }
        if fold.is_some() && (!pure && effects_by.is_none() || pad) {
            mistakes.add(
                entry("fold"),
                "only an instruction with no effects can be folded away; add `pure`, or remove this",
            );
        }
        if matches!(class, Class::Cast | Class::Compare) && entry("result").is_none() {
            mistakes.add(entry("class"), "this class has a result: add its type, as in `result = type_of(FIELD)`");
        }
        let mut effects = match entry("effects") {
            Some(meta) => read_effects(meta, mistakes),
            None if pure => Vec::new(),
            None => UNDECLARED_EFFECTS.iter().map(ToString::to_string).collect(),
        };
        // Passes move, merge and erase what is not pinned.
        if (class == Class::Terminator || pad) && !effects.iter().any(|effect| effect == "pinned") {
            effects.push("pinned".into());
        }
        let result = result.and_then(|rule| mistakes.keep(ResultRule::parse(&rule, &fields))).unwrap_or_else(|| {
            if class.is_binary() || class == Class::Unary { ResultRule::FirstOperand } else { ResultRule::Unstated }
        });
        let stated = fields.iter().enumerate().filter_map(|(index, field)| Some((index, field.stated_type.as_ref()?)));
        let type_rules =
            stated.filter_map(|(index, rule)| Some((index, mistakes.keep(TypeRule::parse(rule, index, &fields))?)));
        let type_rules = type_rules.collect();
        Self {
            ident: input.ident.clone(),
            docs: docs(&input.attrs),
            mnemonic: mnemonic.unwrap_or_default(),
            method,
            class,
            class_span,
            commutative,
            pad,
            exit,
            unwind: unwinding_field(&fields, mistakes),
            accesses: Access::read_all(&fields, effects_by.is_none().then_some(&effects), mistakes),
            calls,
            effects,
            effects_by,
            result,
            type_rules,
            check,
            fold,
            expand,
            glue,
            syntax,
            boxed,
            builtin,
            bitcode,
            fields,
        }
    }

    pub fn required_fields(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.is_required())
    }
}

fn read_effects(meta: &Meta, mistakes: &mut Mistakes) -> Vec<String> {
    let names = meta.require_list().map_err(|_| misspelt(meta, "takes a list", "(reads, writes)"));
    let names = names.and_then(|list| list.parse_args_with(Punctuated::<Ident, Token![,]>::parse_terminated));
    let mut effects = Vec::new();
    for name in mistakes.keep(names).into_iter().flatten() {
        if effects.iter().any(|effect| name == effect) {
            mistakes.add(&name, format!("`{name}` is given twice; remove one"));
        } else if EFFECTS.iter().any(|effect| name == effect) {
            effects.push(name.to_string());
        } else {
            mistakes.add(&name, format!("unknown effect `{name}`; use one of: {}", EFFECTS.join(", ")));
        }
    }
    effects
}
