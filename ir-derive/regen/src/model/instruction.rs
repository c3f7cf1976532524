//! The `#[inst(...)]` annotation on a struct.

use proc_macro2::Span;
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Expr, Ident, Member, Meta, Token};

use super::{Field, Layout, Mistakes, docs, misspelt, names, string, value};

const KEYS: &[&str] = &[
    "name",
    "class",
    "commutative",
    "pad",
    "pure",
    "effects",
    "effects_by",
    "result",
    "check",
    "fold",
    "syntax",
    "method",
];
const CORE_KEYS: &[&str] = &["boxed", "builtin", "bitcode"];
const EFFECTS: &[&str] = &["reads", "writes", "unwinds", "diverges", "pinned", "convergent", "no_duplicate"];
const UNDECLARED_EFFECTS: &[&str] = &["reads", "writes", "unwinds", "diverges", "pinned"];
const NAMED_TYPES: &[&str] =
    &["void", "i1", "i8", "i16", "i32", "i64", "i128", "half", "float", "double", "ptr", "token"];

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
    /// Lower-case names of `Effects` flags.
    pub effects: Vec<String>,
    pub effects_by: Option<Expr>,
    pub result: ResultRule,
    pub check: Option<Expr>,
    pub fold: Option<Expr>,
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

pub enum ResultRule {
    /// One of the types that every module has.
    Named(String),
    /// The type that a field holds, or the type of the value that it holds.
    TypeOf(Member),
    FirstOperand,
    ComputedBy(Box<Expr>),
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
        let [commutative, pad, pure, boxed, builtin] =
            ["commutative", "pad", "pure", "boxed", "builtin"].map(&mut switch);
        let mut expression = |key| entry(key).and_then(|meta| mistakes.keep(value(meta))).cloned();
        let bitcode = expression("bitcode");
        let [class, result, effects_by, check, fold, syntax] =
            ["class", "result", "effects_by", "check", "fold", "syntax"].map(&mut expression);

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
        if fold.is_some() && (!pure && effects_by.is_none() || class == Class::Terminator || pad) {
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
        let result = result.and_then(|rule| mistakes.keep(read_result(&rule, &fields))).unwrap_or_else(|| {
            if class.is_binary() || class == Class::Unary {
                ResultRule::FirstOperand
            } else {
                ResultRule::Named("void".into())
            }
        });
        Self {
            ident: input.ident.clone(),
            docs: docs(&input.attrs),
            mnemonic: mnemonic.unwrap_or_default(),
            method,
            class,
            class_span,
            commutative,
            pad,
            effects,
            effects_by,
            result,
            check,
            fold,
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

fn read_result(rule: &Expr, fields: &[Field]) -> syn::Result<ResultRule> {
    let text = rule.to_token_stream().to_string();
    if NAMED_TYPES.contains(&text.as_str()) {
        return Ok(ResultRule::Named(text));
    }
    if let Expr::Call(call) = rule
        && let [argument] = call.args.iter().collect::<Vec<_>>()[..]
    {
        match call.func.to_token_stream().to_string().as_str() {
            "computed_by" => return Ok(ResultRule::ComputedBy(Box::new(argument.clone()))),
            "type_of" => {
                let member: Member = syn::parse2(argument.to_token_stream())?;
                if fields.iter().any(|field| field.member == member) {
                    return Ok(ResultRule::TypeOf(member));
                }
                let names = fields.iter().map(|field| field.name.as_str()).collect::<Vec<_>>().join(", ");
                return Err(syn::Error::new_spanned(argument, format!("no such field; use one of: {names}")));
            }
            _ => {}
        }
    }
    let message = format!("write `type_of(FIELD)`, `computed_by(FUNCTION)` or one of: {}", NAMED_TYPES.join(", "));
    Err(syn::Error::new_spanned(rule, message))
}
