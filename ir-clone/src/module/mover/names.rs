//! The names of moved globals, and of their comdats.

use ir_core::{GlobalId, Mapper, Module};

use super::MovedGlobal;
use crate::abi::identity;
use crate::map::{Cloner, Translator};
use crate::module::compatible;

/// What a moved global is called.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::module) enum Naming {
    /// It keeps its name. A global of the destination that has it is a local, and gets another.
    Keep,
    /// It gets another name if its own is taken.
    Yield,
    /// It gets this name, which is free.
    As(Vec<u8>),
}

/// Frees the name that a global is to have, and returns it.
pub(super) fn claim(translator: &mut Translator<'_, '_>, moved: &MovedGlobal) -> Vec<u8> {
    if let Naming::As(name) = &moved.naming {
        return name.clone();
    }
    let name = translator.source().global(moved.old).name().to_vec();
    let Some(holder) = translator.module.find_global(&name) else { return name };
    let fresh = fresh_name(translator.module, translator.cloner, &name);
    if moved.naming == Naming::Yield {
        return fresh;
    }
    translator.module.rename_global(holder, fresh).expect("the name is free");
    identity::clear(translator.module, holder);
    name
}

/// A name that neither module has, so that no later move from the source can mean something else by it.
pub(in crate::module) fn fresh_name(module: &mut Module, cloner: &Cloner<'_>, stem: &[u8]) -> Vec<u8> {
    let mut name = module.unused_name(stem);
    while cloner.source(module).find_global(&name).is_some() {
        let is_stem_taken = module.find_global(stem).is_some();
        name = if is_stem_taken { module.unused_name(stem) } else { module.unused_name([&name[..], b".1"].concat()) };
    }
    name
}

/// Puts `new` in a comdat like that of `old`, if that has one.
pub(super) fn join_comdat(translator: &mut Translator<'_, '_>, old: GlobalId, new: GlobalId) {
    let source = translator.source();
    let Some(name) = source.global(old).comdat else { return };
    let kind = source.comdat(name).expect("a comdat in use is defined");
    let leader = compatible::private_leader(source, name).and_then(|leader| translator.cloner.imported(leader));
    let name = match leader.map(|leader| translator.module.global(leader).name().to_vec()) {
        Some(name) => translator.module.intern_symbol(name),
        None => translator.symbol(name),
    };
    translator.module.set_comdat(name, kind);
    translator.module.global_mut(new).comdat = Some(name);
}
