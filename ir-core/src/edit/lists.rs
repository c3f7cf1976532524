//! Adding to the `appending` arrays that LLVM gives a meaning.
//!
//! A longer list has another type and another initialiser, so building it anew for each entry would be quadratic. The
//! first addition gives the list an initialiser of its own, which no other constant is equal to. Later ones grow that in
//! place, for as long as nothing else uses it.

use hashbrown::HashSet;

use crate::inst::AddrSpaceCast;
use crate::ir::global_uses::GlobalUser;
use crate::ir::{
    AddrSpace, ConstExpr, Constant, FunctionId, GlobalId, GlobalKind, GlobalOperand, GlobalProps, GrowingList, Linkage,
    Module, Type, TypeId, Value,
};
use crate::spec::instrumentation::METADATA_SECTION;

const CONSTRUCTORS: &str = "llvm.global_ctors";
const DESTRUCTORS: &str = "llvm.global_dtors";
const USED: &str = "llvm.used";
const COMPILER_USED: &str = "llvm.compiler.used";

/// Whether the list takes no entry twice.
fn is_set(name: &[u8]) -> bool {
    name == USED.as_bytes() || name == COMPILER_USED.as_bytes()
}

impl Module {
    /// Has a function run before `main`. Lower priorities run first, and C's default is 65535.
    ///
    /// A call takes amortised constant time. `@llvm.global_ctors` may get a new id, and its initialiser may grow in place.
    ///
    /// # Panics
    /// If the function is in another address space than those that the list has.
    #[track_caller]
    #[doc(alias = "appendToGlobalCtors")]
    pub fn add_constructor(&mut self, function: FunctionId, priority: u32) {
        self.add_structor(CONSTRUCTORS, function, priority, None);
    }

    /// Like [`add_constructor`](Self::add_constructor), for a function that sets up `data`. It runs only if the linker
    /// keeps this module's definition of `data`, so once for a variable in a comdat.
    #[track_caller]
    #[doc(alias = "appendToGlobalCtors")]
    pub fn add_constructor_for(&mut self, data: impl Into<GlobalId>, function: FunctionId, priority: u32) {
        self.add_structor(CONSTRUCTORS, function, priority, Some(data.into()));
    }

    /// Like [`add_constructor`](Self::add_constructor), for a function to run at exit. Higher priorities run first.
    #[track_caller]
    #[doc(alias = "appendToGlobalDtors")]
    pub fn add_destructor(&mut self, function: FunctionId, priority: u32) {
        self.add_structor(DESTRUCTORS, function, priority, None);
    }

    /// Like [`add_constructor_for`](Self::add_constructor_for), for a function to run at exit.
    #[track_caller]
    #[doc(alias = "appendToGlobalDtors")]
    pub fn add_destructor_for(&mut self, data: impl Into<GlobalId>, function: FunctionId, priority: u32) {
        self.add_structor(DESTRUCTORS, function, priority, Some(data.into()));
    }

    #[track_caller]
    fn add_structor(&mut self, list: &str, function: FunctionId, priority: u32, data: Option<GlobalId>) {
        let element = self.list_element(list);
        let data_type = element.and_then(|ty| self.ty(ty).member(2)).unwrap_or(TypeId::PTR);
        let data = match data {
            Some(data) => self.address_as(data, data_type),
            None => self.const_zero(data_type),
        };
        let fields = [self.const_int(TypeId::I32, priority), function.into(), data];
        let entry = match element {
            Some(ty) => self.const_aggregate(ty, fields),
            None => self.const_struct(fields),
        };
        self.append_to_list(list, &[entry]);
    }

    /// Lists globals in `@llvm.used`, so that neither LLVM nor the linker drops them.
    ///
    /// Each takes amortised constant time. The list may get a new id, and its initialiser may grow in place.
    ///
    /// # Panics
    /// If one has no name.
    #[track_caller]
    #[doc(alias = "appendToUsed")]
    pub fn mark_used(&mut self, globals: impl IntoIterator<Item = impl Into<GlobalId>>) {
        self.add_to_used(USED, globals);
    }

    /// Like [`mark_used`](Self::mark_used), for `@llvm.compiler.used`: LLVM keeps them, and the linker may drop them.
    #[track_caller]
    #[doc(alias = "appendToCompilerUsed")]
    pub fn mark_compiler_used(&mut self, globals: impl IntoIterator<Item = impl Into<GlobalId>>) {
        self.add_to_used(COMPILER_USED, globals);
    }

    #[track_caller]
    fn add_to_used(&mut self, list: &str, globals: impl IntoIterator<Item = impl Into<GlobalId>>) {
        let element = self.list_element(list).unwrap_or(TypeId::PTR);
        let mut added = Vec::new();
        for global in globals.into_iter().map(Into::into) {
            assert!(!self.global(global).name().is_empty(), "only a global that has a name can be marked as used");
            added.push(self.address_as(global, element));
        }
        if !added.is_empty() {
            let list = self.append_to_list(list, &added);
            self.global_mut(list).section = Some(self.intern_symbol(METADATA_SECTION));
        }
    }

    fn address_as(&mut self, global: GlobalId, ty: TypeId) -> Value {
        if self.type_of(global) == ty {
            return global.into();
        }
        self.intern_constant(ty, Constant::Expr(Box::new(ConstExpr::new(AddrSpaceCast::new(global.into(), ty)))))
    }

    fn list_element(&self, name: &str) -> Option<TypeId> {
        self.ty(self.global(self.find_global(name)?).value_type()).children().next()
    }

    /// Grows a list, which it makes if there is none. Returns the global that the list then is.
    pub(crate) fn append_to_list(&mut self, name: &str, added: &[Value]) -> GlobalId {
        let old = self.find_global(name);
        let list = old
            .filter(|&list| self.can_grow_in_place(list))
            .unwrap_or_else(|| self.renew_list(name, self.type_of(added[0])));
        let growing = self.growing_lists.get_mut(&list).expect("the list can grow");
        let array = growing.array;
        let added: Vec<Value> =
            added.iter().copied().filter(|&entry| growing.members.insert(entry) || !is_set(name.as_bytes())).collect();
        added.iter().for_each(|&entry| self.note_global_user(entry, GlobalUser::Constant(array)));

        let &Type::Array { len, element } = self.ty(self.type_of(array)) else { unreachable!("a list is an array") };
        let ty = self.array_type(len + added.len() as u64, element);
        let (own_type, Constant::Aggregate(entries)) = self.constants.pushed_mut(array.index()) else {
            unreachable!("a growing list spells out its entries")
        };
        let mut grown = std::mem::take(entries).into_vec();
        grown.reserve_exact(added.len());
        grown.extend(added);
        *entries = grown.into();
        *own_type = ty;
        self.global_row_mut(list).value_type = ty;
        list
    }

    /// No undo log follows a constant, so a list that is older than the running transaction cannot.
    fn can_grow_in_place(&self, list: GlobalId) -> bool {
        let Some(&GrowingList { array, .. }) = self.growing_lists.get(&list) else { return false };
        self.global(list).operand(GlobalOperand::Target) == Some(array)
            && !self.undo.would_restore(list)
            && self.global_uses(array).len() == 1
    }

    /// Puts a list that can grow in place, with the same entries, in the place of the one with this name.
    fn renew_list(&mut self, name: &str, element: TypeId) -> GlobalId {
        let old = self.find_global(name);
        let (props, addr_space) =
            old.map_or_else(Default::default, |old| (self.global(old).props().clone(), self.global(old).addr_space()));
        let list = self.grow_list(name, addr_space, GlobalProps { linkage: Linkage::Appending, ..props }, element, &[]);
        if let Some(old) = old {
            self.replace_global_uses(old, list);
            self.erase_globals(&[old]).expect("its uses were replaced");
            self.growing_lists.remove(&old);
        }
        let entries = self.list_entries(name).to_vec();
        let members = entries.iter().copied().collect();
        let array = self.constants.push((self.global(list).value_type(), Constant::Aggregate(entries.into())));
        let array = Value::constant(array, true);
        self.note_constant(array);
        self.set_global_operand(list, GlobalOperand::Target, Some(array));
        self.growing_lists.insert(list, GrowingList { array, members });
        list
    }

    /// Makes the `appending` list of this name, with `added` after its old entries. All have the type `element`.
    /// `props` are used if the module does not define the list yet. `@llvm.used` and `@llvm.compiler.used` are sets,
    /// and take no entry twice.
    ///
    /// A list that grows has another type, and so is another global. The old one is left without a name, for the
    /// caller to replace and erase.
    pub fn grow_list(
        &mut self,
        name: impl AsRef<[u8]>,
        addr_space: AddrSpace,
        props: GlobalProps,
        element: TypeId,
        added: &[Value],
    ) -> GlobalId {
        let old = self.find_global(&name);
        let defined = old.and_then(|old| Some((old, self.global(old).operand(GlobalOperand::Target)?)));
        let mut all = Vec::new();
        if let Some((_, array)) = defined
            && let Type::Array { len, .. } = *self.ty(self.type_of(array))
        {
            all.extend((0..len).map(|index| self.const_member(array, index).expect("it is an array")));
        }
        if is_set(name.as_ref()) {
            let mut present: HashSet<Value> = all.iter().copied().collect();
            all.extend(added.iter().filter(|&&entry| present.insert(entry)));
        } else {
            all.extend(added);
        }
        let ty = self.array_type(all.len() as u64, element);
        let array =
            self.intern_constant(ty, if all.is_empty() { Constant::Zero } else { Constant::Aggregate(all.into()) });
        let list = self.add_global("", GlobalKind::Variable, ty, addr_space).expect("it has no name");
        *self.global_mut(list) = defined.map_or(props, |(old, _)| self.global(old).props().clone());
        self.set_global_operand(list, GlobalOperand::Target, Some(array));
        if let Some(old) = old {
            self.move_global_after(list, Some(old));
            self.set_global_attachments(list, self.global(old).attachments());
            self.rename_global(old, "").expect("no name is always free");
        }
        self.rename_global(list, name).expect("the name is free");
        list
    }
}
