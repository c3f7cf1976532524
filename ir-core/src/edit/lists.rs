//! Adding to the `appending` arrays that LLVM gives a meaning.

use hashbrown::HashSet;

use crate::ir::{
    AddrSpace, Constant, FunctionId, GlobalId, GlobalKind, GlobalOperand, GlobalProps, Linkage, Module, Type, TypeId,
    Value,
};

impl Module {
    /// Has a function run before `main`. Lower priorities run first, and C's default is 65535.
    ///
    /// Each call rebuilds `@llvm.global_ctors`, which gets a new id.
    ///
    /// # Panics
    /// If the function is in another address space than those that the list has.
    #[track_caller]
    pub fn add_constructor(&mut self, function: FunctionId, priority: u32) {
        self.add_structor("llvm.global_ctors", function, priority);
    }

    /// Like [`add_constructor`](Self::add_constructor), for a function to run at exit. Higher priorities run first.
    #[track_caller]
    pub fn add_destructor(&mut self, function: FunctionId, priority: u32) {
        self.add_structor("llvm.global_dtors", function, priority);
    }

    #[track_caller]
    fn add_structor(&mut self, list: &str, function: FunctionId, priority: u32) {
        let element = self.list_element(list);
        let no_data = self.const_zero(element.and_then(|ty| self.ty(ty).member(2)).unwrap_or(TypeId::PTR));
        let fields = [self.const_int(TypeId::I32, priority), function.into(), no_data];
        let entry = match element {
            Some(ty) => self.const_aggregate(ty, fields),
            None => self.const_struct(fields),
        };
        self.append_to_list(list, &[entry]);
    }

    /// Lists globals in `@llvm.used`, so that neither LLVM nor the linker drops them.
    ///
    /// Each call rebuilds the list, which gets a new id.
    ///
    /// # Panics
    /// If one has no name.
    #[track_caller]
    pub fn mark_used(&mut self, globals: impl IntoIterator<Item = impl Into<GlobalId>>) {
        let element = self.list_element("llvm.used").unwrap_or(TypeId::PTR);
        let mut listed: HashSet<Value> = self.list_entries("llvm.used").iter().copied().collect();
        let mut added = Vec::new();
        for global in globals.into_iter().map(Into::into) {
            assert!(!self.global(global).name().is_empty(), "only a global that has a name can be marked as used");
            let mut entry = Value::from(global);
            if self.type_of(entry) != element {
                let cast = crate::ir::ConstExpr::new(crate::inst::AddrSpaceCast::new(entry, element));
                entry = self.intern_constant(element, Constant::Expr(Box::new(cast)));
            }
            if listed.insert(entry) {
                added.push(entry);
            }
        }
        if !added.is_empty() {
            let list = self.append_to_list("llvm.used", &added);
            self.global_mut(list).section = Some(self.intern_symbol("llvm.metadata"));
        }
    }

    /// The entries of the list of this name, as far as its initialiser spells them out.
    pub(crate) fn list_entries(&self, name: &str) -> &[Value] {
        let array =
            self.find_global(name).and_then(|list| self.constant(self.global(list).operand(GlobalOperand::Target)?));
        if let Some(Constant::Aggregate(entries)) = array { entries } else { &[] }
    }

    fn list_element(&self, name: &str) -> Option<TypeId> {
        self.ty(self.global(self.find_global(name)?).value_type()).children().next()
    }

    /// Grows a list, which it makes if there is none, and puts the new global in the place of the old one.
    pub(crate) fn append_to_list(&mut self, name: &str, added: &[Value]) -> GlobalId {
        let old = self.find_global(name);
        let (props, addr_space) =
            old.map_or_else(Default::default, |old| (self.global(old).props().clone(), self.global(old).addr_space()));
        let props = GlobalProps { linkage: Linkage::Appending, ..props };
        let list = self.grow_list(name, addr_space, props, self.type_of(added[0]), added);
        if let Some(old) = old {
            self.replace_global_uses(old, list);
            self.erase_globals(&[old]).expect("its uses were replaced");
        }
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
        if matches!(name.as_ref(), b"llvm.used" | b"llvm.compiler.used") {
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
