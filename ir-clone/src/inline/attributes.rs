//! The attributes in which a caller and its callee differ: which forbid inlining, and what the caller takes on.

use ir_core::spec::attributes::{Inline, StringAttr};
use ir_core::spec::libcalls::is_libcall;
use ir_core::{AttrKey, AttrSet, AttrSlot, Attribute, FunctionId, GlobalOperand, Module};

use super::Policy;

/// An attribute with a rule, and its value in each function. A keyword has the value `true`.
pub(super) struct AttrMismatch<'m> {
    rule: Inline,
    key: AttrKey<'m>,
    caller: Option<&'m [u8]>,
    callee: Option<&'m [u8]>,
}

fn value_in<'m>(attrs: AttrSet<'m>, key: AttrKey<'_>) -> Option<&'m [u8]> {
    match key {
        AttrKey::Keyword(kind) => attrs.has(kind).then_some(b"true"),
        AttrKey::String(key) => attrs.string(key).map(|value| value.as_bytes()),
    }
}

fn is_true(value: Option<&[u8]>) -> bool {
    value == Some(b"true")
}

fn number(value: Option<&[u8]>) -> Option<u64> {
    str::from_utf8(value?).ok()?.parse().ok()
}

pub(super) fn differences<'m>(module: &'m Module, caller: AttrSet<'m>, callee: AttrSet<'m>) -> Vec<AttrMismatch<'m>> {
    let mut found = Vec::new();
    if caller.id() == callee.id() {
        return found;
    }
    // Functions of one compilation nearly always have the same strings, which then need no look-up.
    let strings = |attrs: AttrSet<'m>| attrs.known().iter().filter(|attribute| attribute.kind().is_none());
    let strings_differ = !strings(caller).eq(strings(callee));
    for (attrs, is_callee) in [(caller, false), (callee, true)] {
        for attribute in attrs.known().iter().filter(|attribute| strings_differ || attribute.kind().is_some()) {
            let rule = module.attr_rules(attribute).inline;
            let key = match *attribute {
                _ if rule == Inline::Vanishes => continue,
                Attribute::String(key, _) => AttrKey::String(module.symbol(key).as_bytes()),
                _ => AttrKey::Keyword(attribute.kind().expect("it is no string")),
            };
            let [outer, inner] = [caller, callee].map(|attrs| value_in(attrs, key));
            if outer != inner && !(is_callee && outer.is_some()) {
                found.push(AttrMismatch { rule, key, caller: outer, callee: inner });
            }
        }
    }
    found
}

impl AttrMismatch<'_> {
    /// Whether it is a string attribute that a dedicated check decides, such as `"target-features"`.
    pub fn needs_own_check(&self) -> bool {
        matches!((self.key, self.rule), (AttrKey::String(_), Inline::Own | Inline::Feature(_)))
    }

    /// The policy that it breaks. `merges` says whether the caller's attributes are to change.
    pub fn objection(&self, caller: AttrSet<'_>, merges: bool) -> Option<Policy> {
        match self.rule {
            Inline::Same => Some(Policy::Instrumentation),
            Inline::CallerToo => {
                // `"no-builtin-NAME"` has no effect unless NAME is a library routine.
                let routine = if let AttrKey::String(key) = self.key { key.strip_prefix(b"no-builtin-") } else { None };
                let matters = routine.is_none_or(is_libcall) && caller.string(StringAttr::NoBuiltins).is_none();
                (self.caller.is_none() && matters).then_some(Policy::Builtins)
            }
            Inline::Assumes => (!merges && is_true(self.caller)).then_some(Policy::AttributeAssumptions),
            Inline::Permits => (!merges && is_true(self.callee)).then_some(Policy::AttributeAssumptions),
            Inline::Vanishes | Inline::And | Inline::Or | Inline::Adopt | Inline::Least | Inline::VectorWidth => None,
            Inline::Protector(_) | Inline::Feature(_) | Inline::Hook | Inline::Own => None,
        }
    }
}

/// An [`AttrKey`] that borrows nothing.
enum OwnedKey {
    Keyword(ir_core::AttrKind),
    String(Vec<u8>),
}

/// Gives the caller the callee's personality and garbage collector, where it has none.
pub(super) fn adopt_runtime(module: &mut Module, caller: FunctionId, callee: FunctionId) {
    let [outer, inner] = [caller, callee].map(|function| module.global(function).operand(GlobalOperand::Personality));
    if outer.is_none() && inner.is_some() {
        module.set_global_operand(caller, GlobalOperand::Personality, inner);
    }
    module.global_mut(caller).gc = module.global(caller).gc.or(module.global(callee).gc);
}

/// Makes the caller's attributes hold for the callee's code too.
pub(super) fn merge(module: &mut Module, caller: FunctionId, callee: FunctionId, has_vector_calls: bool) {
    let [outer, inner] = [caller, callee].map(|function| module.function(function).attrs(AttrSlot::Function));
    let protector = |attrs: AttrSet<'_>| {
        let levels = attrs.known().iter().filter_map(|attribute| match attribute {
            Attribute::Flag(_) if let Inline::Protector(level) = module.attr_rules(attribute).inline => Some(level),
            _ => None,
        });
        levels.max()
    };
    // Each key, with its new value or with none.
    let mut changes: Vec<(OwnedKey, Option<Vec<u8>>)> = Vec::new();
    for AttrMismatch { rule, key, caller: own, callee: other } in differences(module, outer, inner) {
        let value = match rule {
            Inline::And | Inline::Assumes if is_true(own) => matches!(key, AttrKey::String(_)).then_some(&b"false"[..]),
            Inline::Or | Inline::Permits if is_true(other) => other,
            Inline::Adopt if own.is_none() => other,
            Inline::Least if number(other).is_some_and(|other| number(own).is_none_or(|own| other < own)) => other,
            // No width stands for any width, which only matters to calls with vectors.
            Inline::VectorWidth if other.is_none() && has_vector_calls => None,
            Inline::VectorWidth if number(own).is_some_and(|own| number(other) > Some(own)) => other,
            // A caller with no protector may have turned it off on purpose, as code that sets the canary up must.
            Inline::Protector(_) if protector(outer).is_some_and(|own| protector(inner) > Some(own)) => other,
            _ => continue,
        };
        let key = match key {
            AttrKey::Keyword(kind) => OwnedKey::Keyword(kind),
            AttrKey::String(key) => OwnedKey::String(key.to_vec()),
        };
        changes.push((key, value.map(<[u8]>::to_vec)));
    }
    for change in changes {
        let (attrs, slot) = (module.global(caller).attrs, AttrSlot::Function);
        module.global_mut(caller).attrs = match change {
            (OwnedKey::Keyword(kind), Some(_)) => module.with_attr(attrs, slot, kind),
            (OwnedKey::Keyword(kind), None) => module.without_attr(attrs, slot, kind),
            (OwnedKey::String(key), Some(value)) => module.with_attr(attrs, slot, (key, value)),
            (OwnedKey::String(key), None) => module.without_attr(attrs, slot, &key),
        };
    }
}
