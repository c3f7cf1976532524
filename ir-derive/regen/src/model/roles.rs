//! What annotations say of control flow: how a terminator leaves its function, and which of its edges unwinds.

use syn::Meta;

use super::types::position_of;
use super::{Field, Mistakes, misspelt};

/// What a terminator with no successor does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Unstated,
    /// It returns what the field at this position holds, or else nothing.
    Returns(Option<usize>),
    NoReturn,
}

impl Exit {
    pub(super) fn read(
        [returns, no_return]: [Option<&Meta>; 2],
        is_terminator: bool,
        fields: &[Field],
        mistakes: &mut Mistakes,
    ) -> Self {
        let (exit, key) = match (returns, no_return) {
            (None, None) => return Self::Unstated,
            (Some(_), Some(key)) => (Err(syn::Error::new_spanned(key, "it `returns` too; remove one")), key),
            (None, Some(key @ Meta::Path(_))) => (Ok(Self::NoReturn), key),
            (None, Some(key)) => (Err(misspelt(key, "takes no value", "")), key),
            (Some(key @ Meta::Path(_)), None) => (Ok(Self::Returns(None)), key),
            (Some(key @ Meta::List(list)), None) if !list.tokens.is_empty() => {
                (position_of(&list.tokens, fields).map(|field| Self::Returns(Some(field))), key)
            }
            (Some(key), None) => (Err(misspelt(key, "stands alone or takes a field", "(FIELD)")), key),
        };
        if !is_terminator {
            mistakes.add(key, "only a terminator leaves its function; add `class = terminator`");
        }
        if let Ok(Self::Returns(Some(field))) = exit
            && let Some(rule) = &fields[field].stated_type
        {
            mistakes.add(rule, "what is returned has the function's return type; remove this");
        }
        mistakes.keep(exit).unwrap_or(Self::Unstated)
    }
}

/// The position of the field that is marked `unwind`.
pub(super) fn unwinding_field(fields: &[Field], mistakes: &mut Mistakes) -> Option<usize> {
    let mut marked = fields.iter().enumerate().filter_map(|(index, field)| Some((index, field.unwind.as_ref()?)));
    let (first, _) = marked.next()?;
    marked.for_each(|(_, key)| mistakes.add(key, "an instruction has one edge that unwinds; remove this"));
    Some(first)
}
