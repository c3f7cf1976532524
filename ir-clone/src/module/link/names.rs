//! New names for the locals whose names are taken.

use hashbrown::{HashMap, HashSet};
use ir_core::analysis::references::DependencyKind;

use super::LinkError;
use super::input::{InputGlobal, LoadedInput};
use super::needed::Needed;
use crate::module::resolution::is_symbol;
use crate::module::{compatible, lists};

/// How strongly a global claims its name, strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Symbol,
    /// An attribute names the local; or assembly has its name as a word, and `llvm.used` or `llvm.compiler.used` lists it.
    Pinned,
    /// Assembly has the name as a word, perhaps as a mnemonic; or the local's comdat has that name.
    Preferred,
    Local,
    Shadowed,
}

pub(super) fn renamed(units: &[LoadedInput], needed: &Needed) -> Result<HashMap<InputGlobal, Vec<u8>>, LinkError> {
    let mut claims = Vec::new();
    for (input, LoadedInput { module, .. }) in units.iter().enumerate() {
        let listed: HashSet<_> = lists::keyed_entries(module, &lists::USED).map(|(.., global)| global).collect();
        for global in module.globals().filter(|global| !global.name().is_empty()) {
            let origin = InputGlobal { input, global: global.id() };
            let is_key = global.comdat.is_some_and(|comdat| module.symbol(comdat) == global.name());
            let claim = match needed.named_in_text.get(&origin) {
                _ if is_symbol(global) => Claim::Symbol,
                _ if !needed.copied.contains(&origin) => continue,
                Some(DependencyKind::Attribute) => Claim::Pinned,
                Some(_) if listed.contains(&global.id()) => Claim::Pinned,
                Some(_) => Claim::Preferred,
                None if is_key => Claim::Preferred,
                None => Claim::Local,
            };
            if needed.used.contains(&origin) || needed.copied.contains(&origin) {
                claims.push((claim, origin, global.name()));
            }
            if needed.shadowed.contains(&origin) {
                claims.push((Claim::Shadowed, origin, global.name()));
            }
        }
    }
    claims.sort_by_key(|&(claim, ..)| claim);

    let lists = needed.lists.iter().map(|(list, _)| units[list.input].module.global(list.global).name().as_bytes());
    let mut taken: HashSet<&[u8]> = lists.collect();
    // Only the claims that lose remain.
    claims.retain(|&(claim, _, name)| {
        let is_free = taken.insert(name.as_bytes());
        claim == Claim::Shadowed || !is_free && claim != Claim::Symbol
    });
    // No number is used twice, so no two new names are equal.
    let (mut renamed, mut numbers) = (HashMap::new(), 1u64..);
    for (claim, origin, name) in claims {
        if claim == Claim::Pinned {
            let reason = compatible::taken_name(name, needed.named_in_text[&origin]);
            return Err(units[origin.input].refusal(reason));
        }
        let mut fresh = numbers.by_ref().map(|number| name.with_suffix(format!(".{number}")));
        renamed.insert(origin, fresh.find(|name| !taken.contains(&name[..])).expect("some number is free"));
    }
    Ok(renamed)
}
