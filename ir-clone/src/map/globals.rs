//! Globals: what stands for one, and making one like it in the destination.

use ir_core::analysis::DataLayout;
use ir_core::spec::attachments::{About, AttachmentInfo, OnDeclaration};
use ir_core::{
    Attachment, BlockId, Constant, DllStorage, FunctionId, GlobalId, GlobalKind, GlobalOperand, GlobalProps, Linkage,
    Mapper, Module, RemapClone, TypeId, Value,
};

use super::fitter::raised_alignment;
use super::{Cloner, Memo, Translator, ValueMap};

impl Translator<'_, '_> {
    /// What stands for a global that the import did not plan for. Across modules only metadata can name such a
    /// global, and a declaration for that alone might not link, so there may be nothing.
    pub(super) fn translate_global(&mut self, global: GlobalId) -> Option<Value> {
        if self.cloner.known.declared_if_named.remove(&global) {
            let name = self.source().global(global).name().to_vec();
            let new = self.add_declaration(global, &name);
            self.cloner.known.imported.constants.insert(global.into(), new.into());
            return Some(new.into());
        }
        let supplied = self.cloner.hooks.as_mut().and_then(|hooks| hooks.materialize(self.module, global.into()));
        let is_variable = self.source().global(global).kind() == GlobalKind::Variable;
        if supplied.is_none() && is_variable && self.cloner.foreign.is_none() && self.cloner.hooks.is_some() {
            let ty = self.source().global(global).value_type();
            self.ty(ty);
            if self.is_reshaped(ty) {
                self.cloner.known.retyped.shared_variables.insert(global);
            }
        }
        supplied.or(self.cloner.foreign.is_none().then_some(global.into()))
    }

    /// The aliasee of an alias that is not copied itself.
    pub(super) fn forwarded(&self, value: Value) -> Option<Value> {
        let alias = value.as_global().filter(|alias| self.cloner.known.forwarded.contains(alias))?;
        self.source().global(alias).operand(GlobalOperand::Target)
    }

    /// The address of a block of a foreign function, if that is copied whole and so keeps its ids.
    pub(super) fn import_block_address(&mut self, ty: TypeId, function: FunctionId, block: BlockId) -> Option<Value> {
        let copy = self.cloner.imported(function).filter(|_| self.cloner.known.defined.contains(&function.global()))?;
        let function = self.module.as_function(copy)?;
        Some(self.module.intern_constant(ty, Constant::BlockAddress { function, block }))
    }

    /// Adds a global of the kind and type of `old`, with nothing in it yet. The name is free.
    pub fn add_like(&mut self, old: GlobalId, name: &[u8]) -> GlobalId {
        self.add_of_kind(old, name, self.source().global(old).kind())
    }

    fn add_of_kind(&mut self, old: GlobalId, name: &[u8], kind: GlobalKind) -> GlobalId {
        let global = self.source().global(old);
        let (ty, addr_space) = (global.value_type(), global.addr_space());
        let ty = self.ty(ty);
        self.module.add_global(name, kind, ty, addr_space).expect("the name is free")
    }

    /// Adds a plain function or variable that declares `old`. The name is free.
    pub fn add_declaration(&mut self, old: GlobalId, name: &[u8]) -> GlobalId {
        let (source, global) = (self.source(), self.source().global(old));
        let is_code = source.ty(global.value_type()).as_function().is_some();
        let mut props = global.props().clone();
        props.comdat = None;
        if !global.is_declaration() {
            props.linkage = Linkage::External;
            props.dll_storage = props.dll_storage.filter(|&storage| storage != DllStorage::Export);
            props.dso_local &= !global.linkage.is_local();
        }
        if is_code && global.kind() == GlobalKind::Alias {
            props.calling_conv = source.aliasee_object(old).map(|object| object.calling_conv).unwrap_or_default();
            props.thread_local = None;
        }
        let props = props.remap_clone(self);
        let new = self.add_of_kind(old, name, if is_code { GlobalKind::Function } else { GlobalKind::Variable });
        *self.module.global_mut(new) = props;
        new
    }

    /// Gives a declaration the metadata that it may have, and what a declaration in the source held.
    pub fn describe_declaration(&mut self, old: GlobalId, new: GlobalId) {
        let (source, global) = (self.source(), self.source().global(old));
        let is_kept = |attachment: &&Attachment| {
            let info = AttachmentInfo::of(source.symbol(attachment.kind));
            if global.is_declaration() {
                info.about != About::Binding
            } else {
                info.declaration == OnDeclaration::Keeps
            }
        };
        let kept: Vec<_> = source.attachments(global.attachments()).iter().filter(is_kept).copied().collect();
        let attachments = self.import_attachments(&kept);
        self.module.set_global_attachments(new, attachments);
    }

    fn copy_props(&mut self, old: GlobalId, new: GlobalId) {
        let mut props: GlobalProps = self.source().global(old).props().clone();
        props.comdat = None;
        *self.module.global_mut(new) = props.remap_clone(self);
    }

    /// Copies all of a variable, an alias or an ifunc but its comdat.
    pub fn define_data(&mut self, old: GlobalId, new: GlobalId) {
        self.copy_props(old, new);
        if self.is_reshaped(self.source().global(old).value_type()) {
            let copy = self.module.global(new);
            let layout = DataLayout::of(self.module).ok();
            let align =
                copy.align.map(|align| raised_alignment(self.module, layout.as_ref(), copy.value_type(), align));
            self.module.global_mut(new).align = align;
        }
        let global = self.source().global(old);
        let attachments = global.attachments();
        let target = global.operand(GlobalOperand::Target).map(|target| self.value(target));
        let attachments = self.attachments(attachments);
        self.module.set_global_operand(new, GlobalOperand::Target, target);
        self.module.set_global_attachments(new, attachments);
        if self.cloner.foreign.is_none() {
            // The source variable that `!dbg` describes lives in the original.
            self.module.set_global_attachment(new, "dbg", None);
        }
    }
}

impl Cloner<'_> {
    /// Copies all of a definition but its comdat. `memo` has what the copies of many definitions share.
    pub(crate) fn define_global(&mut self, module: &mut Module, old: GlobalId, new: GlobalId, memo: &mut Memo) {
        let Some((source, destination)) = self.source(module).as_function(old).zip(module.as_function(new)) else {
            return Translator::new(module, self, memo).define_data(old, new);
        };
        let mut map = ValueMap::new(source, destination);
        std::mem::swap(&mut map.memo.constants, &mut memo.constants);
        let mut translator = Translator::new(module, self, &mut map.memo);
        translator.copy_props(old, new);
        translator.begin_copy(source, destination);
        self.copy_whole_body(module, &mut map);
        self.attempt.iter_mut().for_each(|attempt| attempt.bodies.push(destination));
        self.copy_operands(module, &mut map);
        self.copy_metadata(module, &mut map);
        memo.constants = map.memo.constants;
    }
}
