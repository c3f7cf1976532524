//! The entries that moves add to appending lists. A list that grows is a new global, so each is built only once.

use hashbrown::HashMap;
use ir_core::{AddrSpace, GlobalId, GlobalOperand, GlobalProps, Mapper, Module, RemapClone, TypeId, Value};

use crate::map::Translator;
use crate::module::lists;

/// In the order in which they first came.
#[derive(Default)]
pub(super) struct AppendedLists {
    lists: Vec<AppendedList>,
    positions: HashMap<Vec<u8>, usize>,
}

/// All but `entries` is taken from the first list of this name.
struct AppendedList {
    name: Vec<u8>,
    addr_space: AddrSpace,
    props: GlobalProps,
    element: TypeId,
    entries: Vec<Value>,
}

impl AppendedLists {
    pub fn append(&mut self, translator: &mut Translator<'_, '_>, list: GlobalId, indices: &[u64]) {
        let global = translator.source().global(list);
        let (name, addr_space, props) = (global.name().to_vec(), global.addr_space(), global.props().clone());
        let position = *self.positions.entry_ref(&name[..]).or_insert(self.lists.len());
        if position == self.lists.len() {
            let element = lists::element_type(translator.source(), list).expect("it is an array");
            let element = translator.ty(element);
            let props = props.remap_clone(translator);
            self.lists.push(AppendedList { name, addr_space, props, element, entries: Vec::new() });
        }
        self.lists[position].entries.extend(indices.iter().map(|&index| translate_entry(translator, list, index)));
    }

    /// Adds each old global of a list's name to `replaced`.
    pub fn build(self, module: &mut Module, replaced: &mut Vec<(GlobalId, GlobalId)>) {
        for list in self.lists {
            if let Some(local) = module.find_global(&list.name).filter(|&it| module.global(it).linkage.is_local()) {
                let fresh = module.unused_name(&list.name);
                module.rename_global(local, fresh).expect("the name is free");
            }
            let old = module.find_global(&list.name);
            let defined = old.filter(|&old| !module.global(old).is_declaration());
            let element = defined.and_then(|old| lists::element_type(module, old)).unwrap_or(list.element);
            let entries: Vec<_> = list.entries.iter().map(|&entry| respelled(module, entry, element)).collect();
            let new = module.grow_list(list.name, list.addr_space, list.props, element, &entries);
            replaced.extend(old.map(|old| (old, new)));
        }
    }
}

/// An entry as a value of its list's type, which may be another struct with the same fields.
fn respelled(module: &mut Module, entry: Value, ty: TypeId) -> Value {
    match module.constant(entry).filter(|_| module.type_of(entry) != ty).cloned() {
        Some(constant) => module.intern_constant(ty, constant),
        None => entry,
    }
}

fn translate_entry(translator: &mut Translator<'_, '_>, list: GlobalId, index: u64) -> Value {
    match lists::entries(translator.source(), list).get(index as usize) {
        Some(&entry) => translator.value(entry),
        // It is spelled as a string, as `zeroinitializer` or the like.
        None => {
            let array = translator.source().global(list).operand(GlobalOperand::Target).expect("it has entries");
            let array = translator.value(array);
            translator.module.const_member(array, index).expect("it is an array")
        }
    }
}
