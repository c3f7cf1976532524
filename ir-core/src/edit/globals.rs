//! Common changes to globals that take several steps.

use crate::ir::{
    AddrSpace, Align, EditError, FunctionId, GlobalId, GlobalKind, GlobalOperand, GlobalUse, Linkage, Module, TypeId,
    UnnamedAddr,
};

impl Module {
    /// The function with this name and signature, which is declared if there is none.
    ///
    /// # Errors
    /// If another kind of global, or a function with another signature, has the name.
    ///
    /// # Panics
    /// If `ty` is no function type.
    #[track_caller]
    #[doc(alias = "getOrInsertFunction")]
    pub fn get_or_declare_function(&mut self, name: impl AsRef<[u8]>, ty: TypeId) -> Result<FunctionId, EditError> {
        match self.find_function(&name) {
            Some(known) if self.global(known).value_type() == ty => Ok(known),
            Some(_) => Err(EditError::OtherType(String::from_utf8_lossy(name.as_ref()).into())),
            None => self.add_function(name, ty),
        }
    }

    /// The variable with this name and type, which is declared if there is none.
    ///
    /// # Errors
    /// If another kind of global, or a variable of another type, has the name.
    #[doc(alias = "getOrInsertGlobal")]
    pub fn get_or_declare_variable(&mut self, name: impl AsRef<[u8]>, ty: TypeId) -> Result<GlobalId, EditError> {
        match self
            .find_global(&name)
            .map(|known| self.global(known))
            .filter(|known| known.kind() == GlobalKind::Variable)
        {
            Some(known) if known.value_type() == ty => Ok(known.id()),
            Some(_) => Err(EditError::OtherType(String::from_utf8_lossy(name.as_ref()).into())),
            None => self.add_variable(name, ty, None),
        }
    }

    /// Adds a private constant that holds `text` and a zero, as a string literal of C does.
    pub fn add_c_string(&mut self, text: impl AsRef<[u8]>) -> GlobalId {
        let name = self.unused_name(".str");
        let bytes = self.const_bytes([text.as_ref(), &[0]].concat());
        let id = self.add_variable(name, self.type_of(bytes), Some(bytes)).expect("the name is unused");
        let props = self.global_mut(id);
        props.linkage = Linkage::Private;
        props.unnamed_addr = Some(UnnamedAddr::Global);
        props.constant = true;
        props.align = Some(Align::ONE);
        id
    }

    /// Adds an external alias of a global, with the aliasee's type and address space.
    ///
    /// # Errors
    /// If the name is taken.
    #[track_caller]
    pub fn add_alias(&mut self, name: impl AsRef<[u8]>, aliasee: impl Into<GlobalId>) -> Result<GlobalId, EditError> {
        let aliasee = self.global(aliasee);
        let target = aliasee.id();
        let thread_local = aliasee.thread_local;
        let id = self.add_global(name, GlobalKind::Alias, aliasee.value_type(), aliasee.addr_space())?;
        self.global_mut(id).thread_local = thread_local;
        self.set_global_operand(id, GlobalOperand::Target, Some(target.into()));
        Ok(id)
    }

    /// Gives a variable, an alias or an ifunc another value type and address space. Its id stays. Its initialiser or
    /// target, and the instructions and constants that use it, are left for the caller to mend.
    ///
    /// # Panics
    /// If it is a function, for which there is [`set_signature`](crate::FunctionMut::set_signature).
    #[track_caller]
    #[doc(alias = "mutateType")]
    pub fn set_global_type(&mut self, id: GlobalId, value_type: TypeId, addr_space: AddrSpace) {
        assert!(self.global(id).kind() != GlobalKind::Function, "@{} is a function", self.global(id).name());
        let pointer_type = self.ptr_type(addr_space);
        let row = self.global_row_mut(id);
        row.value_type = value_type;
        row.pointer_type = pointer_type;
    }

    /// Turns a function or a variable into an external declaration. It loses its body or initialiser, and what only
    /// a definition may have: comdat, personality, prefix, prologue, `!dbg` and `!prof`. Addresses of its blocks
    /// become `inttoptr (i32 1 to ptr)`.
    ///
    /// # Errors
    /// If an alias or an ifunc needs the definition.
    ///
    /// # Panics
    /// If it is an alias or an ifunc itself.
    #[track_caller]
    pub fn make_declaration(&mut self, id: impl Into<GlobalId>) -> Result<(), EditError> {
        let global = self.global(id);
        let (id, function) = (global.id(), global.as_function());
        let is_indirect = |id| matches!(self.global(id).kind(), GlobalKind::Alias | GlobalKind::IFunc);
        assert!(!is_indirect(id), "an alias or an ifunc cannot be a declaration");
        if global.is_declaration() {
            return Ok(());
        }
        if let Some(user) = self.global_uses(id).iter().filter_map(GlobalUse::owner).find(|&user| is_indirect(user)) {
            let [global, user] = [id, user].map(|id| self.global(id).name().to_string());
            return Err(EditError::GlobalInUse { global, user });
        }
        if let Some(function) = function {
            self.edit(function).clear_body();
        }
        GlobalOperand::ALL.iter().for_each(|&which| self.set_global_operand(id, which, None));
        ["dbg", "prof"].into_iter().for_each(|kind| self.set_global_attachment(id, kind, None));
        let props = self.global_mut(id);
        props.linkage = Linkage::External;
        props.comdat = None;
        Ok(())
    }
}
