//! Reading the second module of a split unit into the first, so that a pass sees the unit whole.
//!
//! The second has the vtables, which the first declares. Its copies of functions, its flags and its lists of the
//! first's functions all follow from the rest, and the writer makes them again.

use hashbrown::{HashMap, HashSet};

use super::Reader;
use crate::format::bitcode::error::{Read, fail};
use crate::format::bitcode::stream::read::{Record, Span};
use crate::ir::{
    AttachmentsId, Constant, FunctionId, GlobalId, GlobalKind, GlobalOperand, Linkage, Module, Symbol, Type, TypeId,
};

/// What the reader of the second module knows of the first.
#[derive(Clone, Default)]
pub struct FirstPart {
    defined: HashSet<GlobalId>,
    structs: HashMap<Type, TypeId>,
    /// The globals of both, which stay as the first has them.
    pub kept: HashSet<GlobalId>,
    /// The lists that both have: the name, and the second's entries under no name.
    lists: Vec<(Symbol, GlobalId)>,
}

impl FirstPart {
    pub fn equal_struct(&self, ty: &Type) -> Option<TypeId> {
        self.structs.get(ty).copied()
    }
}

/// What the record of a global that both modules have is for.
pub(super) enum Twin {
    Redundant,
    /// It defines what the first declares, and the row is ready for it.
    Definition,
    /// It has more entries for a list, and is read as a global with no name.
    List,
}

impl<'a> Reader<'a> {
    pub(super) fn join(&mut self, second: Span, record: &mut Record<'a>) -> Read<()> {
        let module = &self.module;
        let defined = module.globals().filter(|global| !global.is_declaration()).map(|global| global.id());
        let first = FirstPart {
            defined: defined.chain(self.bodies.keys().map(|function| function.global())).collect(),
            structs: module.identified_structs().iter().map(|&ty| (module.ty(ty).clone(), ty)).collect(),
            ..FirstPart::default()
        };
        let mut reader = Self::new(&self.member, std::mem::take(&mut self.module))?;
        reader.first_part = Some(Box::new(first));
        reader.module_block(second, record).map_err(|error| reader.blame(error, record, None))?;

        let FirstPart { kept, lists, .. } = *reader.first_part.take().expect("it was set above");
        for function in Vec::from_iter(reader.module.functions().map(|function| function.id())) {
            if !kept.contains(&function.global()) {
                reader.load(function, record)?;
            }
        }
        self.module = reader.module;
        for (name, more) in lists {
            join_lists(&mut self.module, name, more).map_or_else(|| self.refuse_twins(name), Ok)?;
        }
        // The bodies that are still to be read would be missing from the index of uses.
        self.module.holders = Default::default();
        Ok(())
    }

    /// Decides about a global whose name is taken. `linkage` is `None` for a declaration.
    pub(super) fn twin(&mut self, name: Symbol, pointer: TypeId, linkage: Option<Linkage>) -> Read<Twin> {
        let old = self.module.global(self.module.global_names[&name]);
        let (id, is_list) = (old.id(), old.linkage == Linkage::Appending && old.kind() == GlobalKind::Variable);
        let can_be_one = !old.linkage.is_local() && self.module.type_of(id) == pointer;
        let has_block_address = self.module.block_addresses.contains_key(&FunctionId(id));
        let Some(first) = self.first_part.as_mut().filter(|first| can_be_one && !first.kept.contains(&id)) else {
            return self.refuse_twins(name);
        };
        match linkage {
            Some(_) if !has_block_address && first.defined.insert(id) => {
                self.module.set_global_attachments(id, AttachmentsId::EMPTY);
                Ok(Twin::Definition)
            }
            None | Some(Linkage::AvailableExternally) => {
                first.kept.insert(id);
                Ok(Twin::Redundant)
            }
            Some(Linkage::Appending) if is_list => {
                first.lists.push((name, GlobalId::new(self.module.globals.len())));
                Ok(Twin::List)
            }
            Some(_) => self.refuse_twins(name),
        }
    }

    fn refuse_twins<T>(&self, name: Symbol) -> Read<T> {
        fail(format_args!("two globals are called {:.200?}", self.module.symbol(name)))
    }
}

/// The first module's list keeps its id, which the bodies that are not read yet may name. `None` if they do not fit.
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
