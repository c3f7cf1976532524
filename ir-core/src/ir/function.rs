//! Reading a function together with its module.

use std::ops::Deref;
use std::sync::Arc;

use super::global_uses::GlobalUser;
use crate::ir::{
    AddrSpace, AttrKind, AttrSet, AttrSlot, BlockId, Body, BodyMark, EditError, FunctionId, FunctionType, GlobalKind,
    GlobalRef, InstId, Item, Location, MdId, Module, Name, Type, TypeId, Value,
};
use crate::spec::attributes::StringAttr;

/// A function, for reading. It dereferences to its [`Body`].
#[derive(Clone, Copy)]
pub struct FunctionRef<'m> {
    pub(crate) module: &'m Module,
    pub(crate) body: &'m Body,
    pub(crate) id: FunctionId,
}

impl Deref for FunctionRef<'_> {
    type Target = Body;

    #[inline]
    fn deref(&self) -> &Body {
        self.body
    }
}

/// A body as it was when [`Module::shared_body`] gave it. It borrows nothing.
#[derive(Clone, Debug)]
pub struct SharedBody(Arc<Body>);

impl Deref for SharedBody {
    type Target = Body;

    #[inline]
    fn deref(&self) -> &Body {
        &self.0
    }
}

impl<'m> FunctionRef<'m> {
    /// Its id.
    #[inline]
    pub fn id(self) -> FunctionId {
        self.id
    }

    /// Its module.
    #[inline]
    pub fn module(self) -> &'m Module {
        self.module
    }

    /// Its body, borrowed for as long as the module is.
    #[inline]
    pub fn body(self) -> &'m Body {
        self.body
    }

    /// The function as a global, which has its linkage, attachments and personality.
    #[inline]
    pub fn global(self) -> GlobalRef<'m> {
        self.module.global(self.id)
    }

    /// Its name, without the `@`.
    pub fn name(self) -> Name<'m> {
        self.global().name()
    }

    /// What it takes and returns.
    pub fn signature(self) -> &'m FunctionType {
        self.module.ty(self.global().value_type()).as_function().expect("a function has a function type")
    }

    /// Its own attributes, or those of its result or of a parameter.
    pub fn attrs(self, slot: AttrSlot) -> AttrSet<'m> {
        self.module.attrs(self.global().attrs, slot)
    }

    /// Its `DISubprogram`.
    pub fn subprogram(self) -> Option<MdId> {
        self.global().attachment("dbg")
    }

    /// Whether it is a coroutine that is not split yet, as any release marks one.
    #[doc(alias = "isPresplitCoroutine")]
    pub fn is_presplit_coroutine(self) -> bool {
        let attrs = self.attrs(AttrSlot::Function);
        attrs.has(AttrKind::PresplitCoroutine) || attrs.string(StringAttr::CoroutinePresplit).is_some()
    }

    /// The function that an instruction calls, if it is a direct call that assumes that function's own signature.
    #[inline]
    #[track_caller]
    pub fn callee(self, inst: InstId) -> Option<FunctionId> {
        self.body.inst(inst).call_site()?.called_function(self.module)
    }

    /// The type of a value as this function sees it.
    #[inline]
    pub fn type_of(self, value: impl Into<Value>) -> TypeId {
        let value = value.into();
        // Two tests are predicted better than a jump table over all the kinds.
        if value.is_constant() {
            return self.module.type_of(value);
        }
        match value.as_inst() {
            Some(inst) => self.body.result_type(inst),
            None => value.as_param().map_or(TypeId::METADATA, |param| self.body.param_type(param)),
        }
    }

    /// The name of a result, a parameter or a global; empty if it has none.
    #[track_caller]
    pub fn name_of(self, value: impl Into<Value>) -> Name<'m> {
        let value = value.into();
        match value.as_global() {
            Some(global) => self.module.global(global).name(),
            None => self.module.name_or_empty(self.body.value_symbol(value)),
        }
    }

    /// The name of a block; empty if it has none.
    pub fn block_name(self, block: BlockId) -> Name<'m> {
        self.module.name_or_empty(self.body.block_symbol(block))
    }

    /// The first parameter or result that has this name, by a search of the whole body.
    pub fn find_value(self, name: impl AsRef<[u8]>) -> Option<Value> {
        let name = self.module.find_symbol(name)?;
        let params = self.params().iter().map(|&param| param.into());
        params.chain(self.insts().map(Value::from)).find(|&value| self.value_symbol(value) == Some(name))
    }

    /// The first block that has this name, by a search of them all.
    pub fn find_block(self, name: impl AsRef<[u8]>) -> Option<BlockId> {
        let name = self.module.find_symbol(name)?;
        self.blocks().find(|&block| self.block_symbol(block) == Some(name))
    }

    /// The line, column and scope of an instruction or a record.
    pub fn source_location(self, item: impl Into<Item>) -> Option<Location> {
        self.module.node(self.body.location(item)?).as_location()
    }

    /// Where an instruction or a record is in the source, as `file.c:12:5`. Inlined code is followed by each call that
    /// it was inlined at, as in `a.h:3:9 @[ a.c:12:5 ]`. A column of 0 is left out.
    #[doc(alias("DebugLoc", "getDebugLoc"))]
    pub fn location_text(self, item: impl Into<Item>) -> Option<String> {
        Some(self.module.location_text(self.source_location(item)?))
    }

    /// An instruction's attachment of this kind. For `dbg`, see [`Body::location`].
    #[inline]
    pub fn attachment(self, inst: InstId, kind: impl AsRef<str>) -> Option<MdId> {
        self.module.attachment(self.body.attachments(inst), kind)
    }
}

impl Module {
    /// The function behind an id.
    ///
    /// # Panics
    /// If it was erased.
    #[inline]
    #[track_caller]
    pub fn function(&self, id: FunctionId) -> FunctionRef<'_> {
        FunctionRef { module: self, body: self.body_handle(id), id }
    }

    #[inline]
    #[track_caller]
    fn body_handle(&self, id: FunctionId) -> &Arc<Body> {
        self.global(id);
        self.globals[id.0.index()].body.as_ref().expect("this id belongs to another module")
    }

    #[inline]
    #[track_caller]
    pub(crate) fn body_handle_mut(&mut self, id: FunctionId) -> &mut Arc<Body> {
        self.global(id);
        let body = self.globals[id.0.index()].body.as_mut().expect("this id belongs to another module");
        self.undo.before_body_changes(id.0, body);
        self.weakening.before_body_changes(id);
        body
    }

    /// Every function, declarations too, in order.
    pub fn functions(&self) -> impl Iterator<Item = FunctionRef<'_>> + Clone {
        self.globals().filter_map(|global| global.as_function()).map(|id| self.function(id))
    }

    /// The ids of the functions that have a body, in order. The list borrows nothing, so a loop over it can edit.
    pub fn definitions(&self) -> Vec<FunctionId> {
        self.functions().filter(|function| !function.is_declaration()).map(FunctionRef::id).collect()
    }

    /// The function with this name, which has no `@`.
    pub fn find_function(&self, name: impl AsRef<[u8]>) -> Option<FunctionId> {
        self.as_function(self.find_global(name)?)
    }

    /// The function, if the value is the address of one.
    #[inline]
    pub fn as_function(&self, value: impl Into<Value>) -> Option<FunctionId> {
        self.global(value.into().as_global()?).as_function()
    }

    /// Adds an external function at the end. It is a declaration until it has a block. What
    /// [`add_attr`](crate::FunctionMut::add_attr) says of it holds for the code that it is first built with.
    ///
    /// # Errors
    /// If the name is taken.
    ///
    /// # Panics
    /// If `ty` is no function type.
    #[track_caller]
    pub fn add_function(&mut self, name: impl AsRef<[u8]>, ty: TypeId) -> Result<FunctionId, EditError> {
        let id = FunctionId(self.add_global(name, GlobalKind::Function, ty, AddrSpace::DEFAULT)?);
        Arc::make_mut(self.body_handle_mut(id)).draft = Some(Box::default());
        Ok(id)
    }

    /// A function's body as it is now, to read while the module changes. This costs nothing unless the
    /// function itself is edited while the result is held.
    #[track_caller]
    pub fn shared_body(&self, id: FunctionId) -> SharedBody {
        SharedBody(Arc::clone(self.body_handle(id)))
    }

    /// Replaces a function's body with one whose constants, types and nodes are this module's. The function's
    /// parameters become those of the body.
    #[track_caller]
    pub(crate) fn set_body(&mut self, id: FunctionId, body: Body) {
        let body = body.owned_by(id);
        body.custom_opcodes().for_each(|opcode| self.inst_set.register(opcode));
        if let Some(index) = self.global_users.get_mut() {
            body.for_each_operand(|value| index.note(value, GlobalUser::Body(id)));
        }
        self.function(id);
        self.weakening.note_new_body(id, body.insts_since(BodyMark::START));
        let handle = self.globals[id.0.index()].body.as_mut().expect("this id belongs to another module");
        self.undo.before_body_is_replaced(id.0, handle);
        match Arc::get_mut(handle) {
            Some(unshared) => *unshared = body,
            None => *handle = Arc::new(body),
        }
        let &FunctionType { ret, variadic, .. } = self.function(id).signature();
        self.sync_signature(id, ret, variadic);
    }

    /// Makes a function's type follow the parameters of its body.
    pub(crate) fn sync_signature(&mut self, id: FunctionId, ret: TypeId, variadic: bool) {
        let function = self.function(id);
        let params = function.params().iter().map(|&param| function.param_type(param));
        let old = function.signature();
        if (old.ret, old.variadic) != (ret, variadic) || !params.clone().eq(old.params.iter().copied()) {
            let signature = FunctionType { ret, params: params.collect(), variadic };
            self.global_row_mut(id.0).value_type = self.intern_type(Type::Function(signature));
            self.recognize_intrinsic(id.0);
        }
    }
}

impl std::fmt::Debug for FunctionRef<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("FunctionRef").field("id", &self.id).field("name", &self.name()).finish_non_exhaustive()
    }
}
