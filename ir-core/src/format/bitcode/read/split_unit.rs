//! Merging the two modules of a split LTO unit, so that a pass sees the whole unit.
//!
//! The full-LTO module defines the vtables that the ThinLTO module declares, and is read into it. The rest of the
//! full-LTO module (its copies of functions, its flags and its lists of functions) is dropped, and the writer makes it
//! again.

use hashbrown::{HashMap, HashSet};

use super::Reader;
use crate::format::bitcode::error::{Read, fail};
use crate::format::bitcode::stream::read::{Record, Span};
use crate::ir::{
    AttachmentsId, Constant, FunctionId, GlobalId, GlobalKind, GlobalOperand, Linkage, Module, Symbol, Type, TypeId,
};

/// What the reader of the full-LTO module knows of the ThinLTO module.
#[derive(Clone, Default)]
pub struct ThinModule {
    defined: HashSet<GlobalId>,
    pub structs: HashMap<Type, TypeId>,
    /// The globals that both modules have, and for which the ThinLTO module's version is kept.
    pub kept: HashSet<GlobalId>,
    /// The appending variables that both have: the name, and the unnamed variable with the full-LTO module's entries.
    lists: Vec<(Symbol, GlobalId)>,
}

/// What to do with the record of a global that the ThinLTO module has too.
pub(super) enum DuplicateGlobal {
    /// Skip it.
    Redundant,
    /// Let it define the global that the ThinLTO module declares.
    Definition,
    /// Read it as an unnamed global, whose entries are then appended to the ThinLTO module's list.
    List,
}

impl<'a> Reader<'a> {
    pub(super) fn merge_full_lto_module(&mut self, second: Span, record: &mut Record<'a>) -> Read<()> {
        let module = &self.module;
        let defined = module.globals().filter(|global| !global.is_declaration()).map(|global| global.id());
        let thin = ThinModule {
            defined: defined.chain(self.bodies.keys().map(|function| function.global())).collect(),
            structs: module.identified_structs().iter().map(|&ty| (module.ty(ty).clone(), ty)).collect(),
            ..ThinModule::default()
        };
        let mut reader = Self::new(&self.member, std::mem::take(&mut self.module))?;
        reader.thin_module = Some(Box::new(thin));
        reader.module_block(second, record).map_err(|error| reader.add_context(error, record, None))?;

        let ThinModule { kept, lists, .. } = *reader.thin_module.take().expect("it was set above");
        for function in Vec::from_iter(reader.module.functions().map(|function| function.id())) {
            if !kept.contains(&function.global()) {
                reader.load(function, record)?;
            }
        }
        self.module = reader.module;
        for (name, more) in lists {
            join_lists(&mut self.module, name, more).map_or_else(|| self.refuse_duplicate(name), Ok)?;
        }
        // The bodies that are still to be read would be missing from the index of uses.
        self.module.global_users = Default::default();
        Ok(())
    }

    /// Resolves a global whose name is taken. `linkage` is `None` for a declaration.
    pub(super) fn resolve_duplicate(
        &mut self,
        name: Symbol,
        pointer: TypeId,
        linkage: Option<Linkage>,
    ) -> Read<DuplicateGlobal> {
        let old = self.module.global(self.module.global_names[&name]);
        let id = old.id();
        let is_list = old.linkage == Linkage::Appending && old.kind() == GlobalKind::Variable;
        let can_merge = !old.linkage.is_local() && self.module.type_of(id) == pointer;
        let has_block_address = self.module.block_addresses.contains_key(&FunctionId(id));
        let Some(thin) = self.thin_module.as_mut().filter(|thin| can_merge && !thin.kept.contains(&id)) else {
            return self.refuse_duplicate(name);
        };
        match linkage {
            Some(_) if !has_block_address && thin.defined.insert(id) => {
                self.module.set_global_attachments(id, AttachmentsId::EMPTY);
                Ok(DuplicateGlobal::Definition)
            }
            None | Some(Linkage::AvailableExternally) => {
                thin.kept.insert(id);
                Ok(DuplicateGlobal::Redundant)
            }
            Some(Linkage::Appending) if is_list => {
                thin.lists.push((name, GlobalId::new(self.module.globals.len())));
                Ok(DuplicateGlobal::List)
            }
            Some(_) => self.refuse_duplicate(name),
        }
    }

    fn refuse_duplicate<T>(&self, name: Symbol) -> Read<T> {
        fail(format_args!("two globals are called {:.200?}", self.module.symbol(name)))
    }
}

/// Appends the entries of `more` to the list `name`, which keeps its id since unread bodies may refer to it.
/// `None` if the entries' types differ.
fn join_lists(module: &mut Module, name: Symbol, more: GlobalId) -> Option<()> {
    let list = module.global_names[&name];
    let mut entries = Vec::new();
    let mut listed = HashSet::new();
    for part in [list, more] {
        let array = module.constant(module.global(part).operand(GlobalOperand::Target)?)?;
        let Constant::Aggregate(own) = array else { return None };
        entries.extend(own.iter().filter(|&&entry| listed.insert(entry)));
    }
    let ty = module.type_of(*entries.first()?);
    if entries.iter().any(|&entry| module.type_of(entry) != ty) {
        return None;
    }
    let array = module.const_array(ty, entries);
    module.global_row_mut(list).value_type = module.type_of(array);
    module.set_global_operand(list, GlobalOperand::Target, Some(array));
    module.erase_globals(&[more]).ok()
}
