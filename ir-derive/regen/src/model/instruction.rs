//! The `#[inst(...)]` annotation on a struct.

use proc_macro2::Span;
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Expr, Ident, LitStr, Member, Meta, Token};

use super::{Field, Layout, Mistakes, docs, string, value};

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
    "syntax",
    "boxed",
    "builtin",
];
const EFFECTS: &[&str] = &["reads", "writes", "unwinds", "diverges", "pinned", "convergent", "no_duplicate"];
const UNDECLARED_EFFECTS: &[&str] = &["reads", "writes", "unwinds", "diverges", "pinned"];
const NAMED_TYPES: &[&str] =
    &["void", "i1", "i8", "i16", "i32", "i64", "i128", "half", "float", "double", "ptr", "token"];

pub struct Instruction {
    pub ident: Ident,
    pub docs: Vec<String>,
    pub mnemonic: String,
    pub class: Class,
    pub class_span: Span,
    pub commutative: bool,
    pub pad: bool,
    /// Lower-case names of `Effects` flags.
    pub effects: Vec<String>,
    pub effects_by: Option<Expr>,
    pub result: ResultRule,
    pub check: Option<Expr>,
    /// A format string, or the path `custom` for an `impl Syntax` written by hand.
    pub syntax: Option<Expr>,
    /// Stored behind a `Box` in `Inst`: for large, rare built-in instructions.
    pub boxed: bool,
    pub builtin: bool,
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
    pub fn parse(input: &DeriveInput) -> syn::Result<Self> {
        if let Data::Enum(data) = &input.data {
            let message =
                "an instruction has one opcode: make this a struct, with a field of an enum that derives `Field`";
            return Err(syn::Error::new_spanned(data.enum_token, message));
        }
        let mut mistakes = Mistakes::default();
        if !input.generics.params.is_empty() {
            mistakes.add(&input.generics, "an instruction cannot be generic; define one struct per mnemonic");
        }
        let entries = mistakes.entries(&input.attrs, KEYS);
        let entry = |key: &str| entries.iter().find(|(name, _)| name == key).map(|(_, meta)| meta);
        let fields = Layout::read(input, &mut mistakes).variants.pop().map_or_else(Vec::new, |only| only.fields);

        let mut switch = |key| entry(key).and_then(|meta| mistakes.keep(meta.require_path_only())).is_some();
        let [commutative, pad, pure, boxed, builtin] =
            ["commutative", "pad", "pure", "boxed", "builtin"].map(&mut switch);
        let mut expression = |key| entry(key).and_then(|meta| mistakes.keep(value(meta))).cloned();
        let [class, result, effects_by, check, syntax] =
            ["class", "result", "effects_by", "check", "syntax"].map(&mut expression);

        if entry("name").is_none() {
            mistakes.add(&input.ident, "this instruction has no mnemonic; add `#[inst(name = \"...\")]`");
        }
        let mnemonic = entry("name").and_then(|meta| mistakes.keep(string(meta).and_then(check_mnemonic)));
        let class_span = class.as_ref().map_or(input.ident.span(), Spanned::span);
        let class = class.map_or(Some(Class::Other), |class| mistakes.keep(Class::parse(&class)));
        if commutative && class.is_some_and(|class| !class.is_binary()) {
            mistakes.add(entry("commutative"), "only two operands can be swapped; add `class = binary`");
        }
        let class = class.unwrap_or(Class::Other);
        if pure && entry("effects").is_some() {
            mistakes.add(entry("pure"), "`pure` means no effects; remove it or `effects(...)`");
        }
        let effects = match entry("effects") {
            Some(meta) => read_effects(meta, &mut mistakes),
            None if pure => Vec::new(),
            None => UNDECLARED_EFFECTS.iter().map(ToString::to_string).collect(),
        };
        let result = result.and_then(|rule| mistakes.keep(read_result(&rule, &fields))).unwrap_or_else(|| {
            if class.is_binary() || class == Class::Unary {
                ResultRule::FirstOperand
            } else {
                ResultRule::Named("void".into())
            }
        });
        mistakes.finish(Self {
            ident: input.ident.clone(),
            docs: docs(&input.attrs),
            mnemonic: mnemonic.unwrap_or_default(),
            class,
            class_span,
            commutative,
            pad,
            effects,
            effects_by,
            result,
            check,
            syntax,
            boxed,
            builtin,
            fields,
        })
    }

    pub fn required_fields(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.is_required())
    }
}

fn check_mnemonic(name: LitStr) -> syn::Result<String> {
    let text = name.value();
    let well_formed = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|next| next.is_ascii_alphanumeric() || "._".contains(next));
    let message = "a mnemonic is a letter followed by letters, digits, `.` and `_`";
    if well_formed { Ok(text) } else { Err(syn::Error::new_spanned(name, message)) }
}

fn read_effects(meta: &Meta, mistakes: &mut Mistakes) -> Vec<String> {
    let names =
        meta.require_list().and_then(|list| list.parse_args_with(Punctuated::<Ident, Token![,]>::parse_terminated));
    let mut effects = Vec::new();
    for name in mistakes.keep(names).into_iter().flatten() {
        if EFFECTS.iter().any(|effect| name == effect) {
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
