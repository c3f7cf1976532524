//! Globals: adding, naming, ordering and erasing them.

use std::ops::Deref;
use std::sync::Arc;

use super::global_uses::GlobalUser;
use super::intrinsic::Recognized;
use crate::ir::{
    AddrSpace, AttachmentsId, Body, EditError, FunctionId, GlobalId, GlobalProps, MdId, MdValue, Module, Name, Symbol,
    Type, TypeId, Value, Visibility,
};
use crate::spec::attributes::StringAttr;
use crate::storage::order::Slot;

keyword_enum! {
    /// The four kinds of global, in the order in which they are printed.
    pub enum GlobalKind {
        Variable = "variable",
        Alias = "alias",
        IFunc = "ifunc",
        Function = "function",
    }
}

keyword_enum! {
    /// The constants that a global can hold. `target` is the initialiser of a variable, the aliasee of an
    /// alias or the resolver of an ifunc; the others are a function's.
    pub enum GlobalOperand {
        Target = "target",
        Prefix = "prefix",
        Prologue = "prologue",
        Personality = "personality",
    }
}

#[derive(Clone)]
pub(crate) struct GlobalRow {
    pub name: Option<Symbol>,
    pub kind: GlobalKind,
    pub value_type: TypeId,
    pub pointer_type: TypeId,
    pub props: GlobalProps,
    pub operands: [Option<Value>; GlobalOperand::ALL.len()],
    pub attachments: AttachmentsId,
    /// Set for a function whose name starts with `llvm.`.
    pub intrinsic: Option<Recognized>,
    /// Every function has one, for its parameters.
    pub body: Option<Arc<Body>>,
    /// Whether it is in the module's order: not before it is placed, nor once it is erased.
    pub placed: bool,
    pub erased: bool,
}

/// A global, for reading. It dereferences to its [`GlobalProps`].
#[derive(Clone, Copy)]
pub struct GlobalRef<'m> {
    module: &'m Module,
    row: &'m GlobalRow,
    id: GlobalId,
}

impl Deref for GlobalRef<'_> {
    type Target = GlobalProps;

    #[inline]
    fn deref(&self) -> &GlobalProps {
        &self.row.props
    }
}

impl<'m> GlobalRef<'m> {
    /// Its id.
    #[inline]
    pub fn id(self) -> GlobalId {
        self.id
    }

    /// Its name, without the `@`; empty for a numbered global.
    #[inline]
    pub fn name(self) -> Name<'m> {
        self.module.name_or_empty(self.row.name)
    }

    /// Its kind.
    #[inline]
    pub fn kind(self) -> GlobalKind {
        self.row.kind
    }

    /// Its id as a function, if it is one.
    #[inline]
    pub fn as_function(self) -> Option<FunctionId> {
        (self.kind() == GlobalKind::Function).then_some(FunctionId(self.id))
    }

    /// Its linkage, attributes and so on.
    #[inline]
    pub fn props(self) -> &'m GlobalProps {
        &self.row.props
    }

    /// The type of what it holds; for a function, its signature.
    #[inline]
    pub fn value_type(self) -> TypeId {
        self.row.value_type
    }

    /// The address space that it is in.
    pub fn addr_space(self) -> AddrSpace {
        if let Type::Ptr(space) = self.module.ty(self.row.pointer_type) { *space } else { AddrSpace::DEFAULT }
    }

    /// One of the constants that it holds.
    #[inline]
    pub fn operand(self, which: GlobalOperand) -> Option<Value> {
        self.row.operands[which as usize]
    }

    /// All the constants that it holds.
    pub fn operands(self) -> impl Iterator<Item = (GlobalOperand, Value)> + use<> {
        GlobalOperand::ALL.iter().zip(self.row.operands).filter_map(|(which, value)| Some((*which, value?)))
    }

    /// Its metadata, `!dbg` included.
    #[inline]
    pub fn attachments(self) -> AttachmentsId {
        self.row.attachments
    }

    /// Its first attachment of this kind.
    pub fn attachment(self, kind: impl AsRef<str>) -> Option<MdId> {
        self.module.attachment(self.row.attachments, kind)
    }

    #[inline]
    pub(crate) fn recognized(self) -> Option<Recognized> {
        self.row.intrinsic
    }

    /// Whether it has no body, initialiser or other target.
    #[inline]
    pub fn is_declaration(self) -> bool {
        self.row.body.as_ref().map_or(self.operand(GlobalOperand::Target).is_none(), |body| body.is_declaration())
    }

    /// Whether a definition that behaves differently may take its place at link or load time.
    pub fn is_interposable(self) -> bool {
        let preemptible = !(self.dso_local || self.linkage.is_local() || self.visibility != Visibility::Default);
        let is_set = |flag: MdValue| {
            flag.as_constant().and_then(|value| self.module.integer(value)).is_some_and(|flag| !flag.is_zero())
        };
        self.linkage.is_interposable()
            || self
                .module
                .attrs(self.attrs, crate::ir::AttrSlot::Function)
                .string(StringAttr::LoaderReplaceable)
                .is_some()
            || preemptible && self.module.module_flag("SemanticInterposition").is_some_and(is_set)
    }
}

fn slot(global: GlobalId) -> Slot {
    Slot::new(global.index())
}

impl Module {
    /// The global behind an id.
    ///
    /// # Panics
    /// If it was erased.
    #[inline]
    #[track_caller]
    pub fn global(&self, id: impl Into<GlobalId>) -> GlobalRef<'_> {
        let id = id.into();
        assert!(self.has_global(id), "{id:?} was erased, or belongs to another module");
        GlobalRef { module: self, row: &self.globals[id.index()], id }
    }

    /// The linkage, attributes and so on of a global, for changing.
    #[track_caller]
    pub fn global_mut(&mut self, id: impl Into<GlobalId>) -> &mut GlobalProps {
        &mut self.global_row_mut(id.into()).props
    }

    #[inline]
    #[track_caller]
    pub(crate) fn global_row_mut(&mut self, id: GlobalId) -> &mut GlobalRow {
        self.global(id);
        self.comdats.before_row_changes(&self.globals, id);
        self.undo.before_row_changes(id, &self.globals[id.index()]);
        self.weakening.before_row_changes(id);
        &mut self.globals[id.index()]
    }

    /// Whether the id names a global that has not been erased.
    #[inline]
    pub fn has_global(&self, id: impl Into<GlobalId>) -> bool {
        self.globals.get(id.into().index()).is_some_and(|row| row.placed)
    }

    /// Unlike [`global`](Self::global), this accepts a global that is only reserved so far.
    #[inline]
    #[track_caller]
    pub(crate) fn assert_not_erased(&self, value: Value) {
        let is_gone = |id: GlobalId| self.globals.get(id.index()).is_none_or(|row| row.erased);
        assert!(!value.as_global().is_some_and(is_gone), "{value:?} was erased, or belongs to another module");
    }

    /// Every global, in order. The printer keeps this order within each [`GlobalKind`].
    pub fn globals(&self) -> impl Iterator<Item = GlobalRef<'_>> + Clone {
        self.global_order.iter_from(self.global_ends.first).map(|slot| self.global(GlobalId::new(slot.index())))
    }

    /// The globals that have no name, in the order of their numbers in text: the first is `@0`.
    pub fn numbered_globals(&self) -> impl Iterator<Item = GlobalId> + '_ {
        let of_kind = |&kind| self.globals().filter(move |global| global.kind() == kind && global.name().is_empty());
        GlobalKind::ALL.iter().flat_map(of_kind).map(GlobalRef::id)
    }

    /// The global with this name, which has no `@`.
    pub fn find_global(&self, name: impl AsRef<[u8]>) -> Option<GlobalId> {
        self.global_names.get(&self.find_symbol(name)?).copied()
    }

    /// `stem` if no global has that name, else `stem.N` for some `N` that is free.
    pub fn unused_name(&mut self, stem: impl AsRef<[u8]>) -> Vec<u8> {
        let stem = stem.as_ref();
        let mut name = Vec::with_capacity(stem.len() + 4);
        name.extend_from_slice(stem);
        let Some(taken) = self.find_symbol(stem).filter(|stem| self.global_names.contains_key(stem)) else {
            return name;
        };
        loop {
            let suffix = self.name_suffixes.entry(taken).or_default();
            *suffix += 1;
            name.truncate(stem.len());
            name.push(b'.');
            name.extend_from_slice(itoa::Buffer::new().format(*suffix).as_bytes());
            if self.find_global(&name).is_none() {
                return name;
            }
        }
    }

    /// Adds an external global at the end, with nothing in it yet. An empty name gives a numbered one.
    ///
    /// # Errors
    /// If the name is taken.
    ///
    /// # Panics
    /// If it is a function and `value_type` is no function type.
    #[track_caller]
    pub fn add_global(
        &mut self,
        name: impl AsRef<[u8]>,
        kind: GlobalKind,
        value_type: TypeId,
        addr_space: AddrSpace,
    ) -> Result<GlobalId, EditError> {
        let name = self.free_name(name.as_ref())?;
        let pointer_type = self.ptr_type(addr_space);
        let id = self.reserve_global(name, pointer_type);
        let body = (kind == GlobalKind::Function).then(|| {
            let signature = self.ty(value_type).as_function().expect("a function needs a function type");
            Body::with_params(&signature.params)
        });
        self.place_global(id, kind, value_type, body);
        Ok(id)
    }

    /// Adds an external variable; with no initialiser, it is a declaration.
    ///
    /// # Errors
    /// If the name is taken.
    ///
    /// # Panics
    /// If the initialiser is no constant of type `ty`.
    pub fn add_variable(
        &mut self,
        name: impl AsRef<[u8]>,
        ty: TypeId,
        initializer: Option<Value>,
    ) -> Result<GlobalId, EditError> {
        let id = self.add_global(name, GlobalKind::Variable, ty, AddrSpace::DEFAULT)?;
        self.set_global_operand(id, GlobalOperand::Target, initializer);
        Ok(id)
    }

    /// An id and a name for a global that is referred to before it is defined.
    pub(crate) fn reserve_global(&mut self, name: Option<Symbol>, pointer_type: TypeId) -> GlobalId {
        let id = GlobalId::new(self.globals.len());
        self.globals.push(GlobalRow {
            name,
            kind: GlobalKind::Variable,
            value_type: TypeId::VOID,
            pointer_type,
            props: GlobalProps::default(),
            operands: Default::default(),
            attachments: AttachmentsId::EMPTY,
            intrinsic: None,
            body: None,
            placed: false,
            erased: false,
        });
        self.global_order.grow();
        self.global_names.extend(name.map(|name| (name, id)));
        id
    }

    /// Puts a reserved global at the end of the module.
    pub(crate) fn place_global(&mut self, id: GlobalId, kind: GlobalKind, value_type: TypeId, body: Option<Body>) {
        let row = &mut self.globals[id.index()];
        debug_assert!(!row.placed && !row.erased, "{id:?} is not a reserved global");
        row.kind = kind;
        row.value_type = value_type;
        row.body = body.map(|body| Arc::new(body.owned_by(FunctionId(id))));
        row.placed = true;
        let last = self.global_ends.last;
        self.global_order.link(&mut self.global_ends, last, slot(id), slot(id));
        self.recognize_intrinsic(id);
    }

    fn free_name(&mut self, name: &[u8]) -> Result<Option<Symbol>, EditError> {
        match self.intern_name(name) {
            Some(taken) if self.global_names.contains_key(&taken) => {
                Err(EditError::NameTaken(String::from_utf8_lossy(name).into()))
            }
            free => Ok(free),
        }
    }

    /// Gives a global another name; an empty one makes it numbered. Its comdat keeps its name.
    ///
    /// # Errors
    /// If the name is taken.
    #[track_caller]
    pub fn rename_global(&mut self, id: impl Into<GlobalId>, name: impl AsRef<[u8]>) -> Result<(), EditError> {
        let id = id.into();
        if *self.global(id).name() == *name.as_ref() {
            return Ok(());
        }
        let name = self.free_name(name.as_ref())?;
        if let Some(old) = std::mem::replace(&mut self.global_row_mut(id).name, name) {
            self.global_names.remove(&old);
        }
        self.global_names.extend(name.map(|name| (name, id)));
        self.recognize_intrinsic(id);
        Ok(())
    }

    /// Moves a global to just after another, or with `None` to the start.
    #[track_caller]
    pub fn move_global_after(&mut self, id: impl Into<GlobalId>, after: Option<GlobalId>) {
        let id = self.global(id).id();
        if after != Some(id) {
            let after = after.map(|after| slot(self.global(after).id()));
            self.unlink_global(id);
            self.global_order.link(&mut self.global_ends, after, slot(id), slot(id));
        }
    }

    fn unlink_global(&mut self, id: GlobalId) {
        self.undo.before_move(slot(id), self.global_order.prev(slot(id)));
        self.global_order.unlink(&mut self.global_ends, slot(id), slot(id));
    }

    /// Sets or removes a global's initialiser, aliasee, resolver, prefix, prologue or personality.
    ///
    /// # Panics
    /// If the value is not constant, or this kind of global has no such operand, or an initialiser has
    /// another type than its variable.
    #[track_caller]
    pub fn set_global_operand(&mut self, id: impl Into<GlobalId>, which: GlobalOperand, value: Option<Value>) {
        let global = self.global(id);
        let (id, kind) = (global.id(), global.kind());
        if let Some(value) = value {
            assert!((kind == GlobalKind::Function) != (which == GlobalOperand::Target), "a {kind} has no {which}");
            self.assert_not_erased(value);
            let ty = self.type_of(value);
            assert!(
                kind != GlobalKind::Variable || ty == global.value_type(),
                "the initialiser of @{} has the wrong type",
                global.name()
            );
            self.note_global_user(value, GlobalUser::Global(id));
        }
        self.global_row_mut(id).operands[which as usize] = value;
    }

    /// Gives a variable an initialiser of any type, which becomes the variable's type. Its address and its uses stay.
    ///
    /// # Panics
    /// If it is no variable, or the value is not constant.
    #[track_caller]
    #[doc(alias = "replaceInitializer")]
    pub fn replace_initializer(&mut self, id: GlobalId, value: Value) {
        assert!(self.global(id).kind() == GlobalKind::Variable, "@{} is no variable", self.global(id).name());
        self.global_row_mut(id).value_type = self.type_of(value);
        self.set_global_operand(id, GlobalOperand::Target, Some(value));
    }

    /// Replaces all of a global's metadata.
    #[track_caller]
    pub fn set_global_attachments(&mut self, id: impl Into<GlobalId>, attachments: AttachmentsId) {
        self.global_row_mut(id.into()).attachments = attachments;
    }

    /// Sets or removes a global's attachment of one kind.
    #[track_caller]
    pub fn set_global_attachment(&mut self, id: impl Into<GlobalId>, kind: impl AsRef<str>, node: Option<MdId>) {
        let id = id.into();
        let attachments = self.with_attachment(self.global(id).attachments(), kind, node);
        self.set_global_attachments(id, attachments);
    }

    /// Erases globals that nothing uses but each other. Their uses in debug records and `metadata` arguments become
    /// `poison`, and those in nodes `null`. A node with a single operand gets `ptr null`, as `!associated` requires.
    ///
    /// # Errors
    /// If a global that stays uses one of them. None is erased then.
    #[track_caller]
    pub fn erase_globals(&mut self, ids: &[GlobalId]) -> Result<(), EditError> {
        let mut doomed = hashbrown::HashSet::with_capacity(ids.len());
        for &id in ids {
            // Looked up outside any closure, so that a stale id panics at the caller's line.
            doomed.insert(self.global(id).id());
        }
        let addresses_of = |id: GlobalId| {
            let blocks = self.global(id).as_function().into_iter().flat_map(|function| self.block_addresses(function));
            blocks.map(|(address, _)| address).chain([id.into()])
        };
        let outside_user = |addresses: Vec<Value>| {
            let uses = self.uses_and_wrappers(addresses).0.into_iter().filter(|site| !site.is_metadata());
            uses.filter_map(|site| site.owner()).find(|owner| !doomed.contains(owner))
        };
        let addresses: Vec<Value> = ids.iter().flat_map(|&id| addresses_of(id)).collect();
        // One search for all, as a table that holds many of them would be searched for each.
        if outside_user(addresses.clone()).is_some() {
            let in_use = ids.iter().find_map(|&id| Some([id, outside_user(addresses_of(id).collect())?]));
            let [global, user] = in_use.expect("one has that user").map(|id| self.global(id).name().to_string());
            return Err(EditError::GlobalInUse { global, user });
        }
        for &id in ids {
            self.global_row_mut(id).operands = Default::default();
            if let Some(body) = &mut self.globals[id.index()].body {
                self.undo.before_body_is_replaced(id, body);
                *body = Arc::default();
            }
        }
        self.clear_in_nodes(&addresses);
        let poisoned: Vec<_> = addresses.into_iter().map(|old| (old, self.const_poison(self.type_of(old)))).collect();
        self.replace_global_uses_where(&poisoned, |_, _| true);
        for &id in ids {
            let row = &mut self.globals[id.index()];
            if std::mem::take(&mut row.placed) {
                row.erased = true;
                if let Some(name) = row.name {
                    self.global_names.remove(&name);
                }
                self.unlink_global(id);
            }
        }
        Ok(())
    }
}

impl std::fmt::Debug for GlobalRef<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("GlobalRef").field("id", &self.id).field("name", &self.name()).finish_non_exhaustive()
    }
}
