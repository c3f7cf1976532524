//! The key `access(...)`, on a field that is the address of memory which the instruction reads or writes.

use syn::punctuated::Punctuated;
use syn::{Expr, ExprLit, Lit, Meta, Token};

use super::types::position_of;
use super::{Field, Mistakes, misspelt, value};

const KEYS: &[&str] = &["read", "write", "type_of", "bytes", "align", "volatile", "atomic"];

/// Each field is named by its position.
pub struct Access {
    pub address: usize,
    pub reads: bool,
    pub writes: bool,
    pub size: AccessSize,
    pub align: Given<u64>,
    pub volatile: Given<bool>,
    pub atomic: Given<bool>,
}

pub enum AccessSize {
    TypeOf(usize),
    Bytes(Given<u64>),
}

/// What is the same for every instance, or else what a field holds.
pub enum Given<T> {
    Constant(T),
    Field(usize),
}

impl Access {
    /// `effects` are those of the instruction, unless a function computes them.
    pub(super) fn read_all(fields: &[Field], effects: Option<&Vec<String>>, mistakes: &mut Mistakes) -> Vec<Self> {
        let mut all = Vec::new();
        for (address, key) in
            fields.iter().enumerate().filter_map(|(index, field)| Some((index, field.access.as_ref()?)))
        {
            let Some(access) = Self::read(address, key, fields, mistakes) else { continue };
            for (does, effect) in [(access.reads, "reads"), (access.writes, "writes")] {
                if does && effects.is_some_and(|effects| !effects.iter().any(|stated| stated == effect)) {
                    mistakes
                        .add(key, format!("this {effect} memory; add `{effect}` to the instruction's `effects(...)`"));
                }
            }
            all.push(access);
        }
        all
    }

    fn read(address: usize, key: &Meta, fields: &[Field], mistakes: &mut Mistakes) -> Option<Self> {
        let list = key.require_list().map_err(|_| misspelt(key, "takes a list", "(read, type_of = FIELD)"));
        let list = list.and_then(|list| list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated));
        let list = mistakes.keep(list)?;
        let entries = mistakes.known_entries(list, KEYS);
        let entry = |key: &str| entries.iter().find(|(name, _)| name == key).map(|(_, meta)| meta);

        let field = |meta| position_of(value(meta)?, fields);
        let number = |meta| match value(meta)? {
            Expr::Lit(ExprLit { lit: Lit::Int(number), .. }) => number.base10_parse().map(Given::Constant),
            _ => field(meta).map(Given::Field),
        };
        let switch = |meta| match meta {
            None => Ok(Given::Constant(false)),
            Some(&Meta::Path(_)) => Ok(Given::Constant(true)),
            Some(meta) => field(meta).map(Given::Field),
        };
        let [reads, writes] = ["read", "write"].map(|key| {
            if let Some(meta @ (Meta::List(_) | Meta::NameValue(_))) = entry(key) {
                mistakes.keep::<()>(Err(misspelt(meta, "takes no value", "")));
            }
            entry(key).is_some()
        });
        if !reads && !writes {
            mistakes.add(key, "say what it does to the memory: add `read`, `write` or both");
        }
        let size = mistakes.keep(match (entry("type_of"), entry("bytes")) {
            (Some(typed), None) => field(typed).map(AccessSize::TypeOf),
            (None, Some(bytes)) => number(bytes).map(AccessSize::Bytes),
            _ => Err(syn::Error::new_spanned(
                key,
                "give its size once: `type_of = FIELD`, `bytes = FIELD` or `bytes = NUMBER`",
            )),
        });
        let align = mistakes.keep(entry("align").map_or(Ok(Given::Constant(1)), number));
        if matches!(align, Some(Given::Constant(bytes)) if !u64::is_power_of_two(bytes) || bytes > 1 << 32) {
            mistakes.add(entry("align"), "an alignment is a power of two, up to 2^32");
        }
        let volatile = mistakes.keep(switch(entry("volatile")));
        let atomic = mistakes.keep(switch(entry("atomic")));
        Some(Self { address, reads, writes, size: size?, align: align?, volatile: volatile?, atomic: atomic? })
    }
}
