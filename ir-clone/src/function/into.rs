//! Copying a function, or a part of one, into a function that exists.

use ir_core::analysis::references::Extent;
use ir_core::{
    AttrListId, BlockId, Body, FunctionId, FunctionRef, IdSet, Location, Mapper, MdId, MdKind, Module, Operands,
    RemapClone, SharedBody, Value, weaken,
};

use crate::abi::entry_point::{self, Derivation};
use crate::abi::params::attributes::{self, RemovedPointers};
use crate::abi::params::{ParamMap, metadata};
use crate::abi::{counters, identity};
use crate::check;
use crate::error::CloneError;
use crate::info::ClonedCode;
use crate::map::{Cloner, Copier, Translator, Unmapped, ValueMap};

impl<'a> Cloner<'a> {
    /// Copies the attributes, metadata and body of the map's source into its destination.
    ///
    /// Seed the map with a value for each parameter that the source uses. The blocks go after any that the
    /// destination has, and its linkage and comdat stay. If it returns another type, mend [`ClonedCode::returns`].
    /// The body may write to a `byval` parameter, so map such a parameter to a private copy.
    /// A destination that has code with debug info already keeps its metadata, and the copy counts as inlined there.
    ///
    /// # Errors
    /// If the source cannot be copied, the map lacks a parameter or has a value of another type for it, or the
    /// two modules do not go together.
    #[doc(alias = "CloneFunctionInto")]
    pub fn clone_function_into(&mut self, module: &mut Module, map: &mut ValueMap) -> Result<ClonedCode, CloneError> {
        self.attempt_into(module, map, |cloner, module, map| {
            let body = cloner.checked_body(module, map)?;
            cloner.with_header(module, map, |cloner, module, map| cloner.copy_body(module, map, &body))
        })
    }

    /// Runs `copy_body`, and copies the function's header around it: attributes, operands and metadata.
    pub(crate) fn with_header(
        &mut self,
        module: &mut Module,
        map: &mut ValueMap,
        copy_body: impl FnOnce(&mut Self, &mut Module, &mut ValueMap) -> ClonedCode,
    ) -> Result<ClonedCode, CloneError> {
        self.with_globals(module, map, Extent::Whole, |cloner, module, map| {
            if cloner.is_within_one_function(map) {
                return copy_body(cloner, module, map);
            }
            let has_debug_info = subprogram_of_definition(module.function(map.destination())).is_some();
            let old_attrs = module.global(map.destination()).attrs;
            let old_insts: Vec<_> = module.function(map.destination()).insts().collect();
            // Attributes go before the body, as they govern float folding. Operands go after, as they may name blocks.
            let param_map = cloner.copy_props(module, map);
            let code = copy_body(cloner, module, map);
            cloner.copy_operands(module, map);
            if !has_debug_info {
                cloner.copy_metadata_but_identity(module, map);
                shift_metadata(module, map.destination(), &param_map);
            }
            cloner.restrict_entry_point(module, map);
            module.edit(map.destination()).locate_calls(code.calls.iter().copied());
            weaken::for_replaced_attrs(module, map.destination(), old_attrs, &old_insts);
            code
        })
    }

    pub(crate) fn is_within_one_function(&self, map: &ValueMap) -> bool {
        self.foreign.is_none() && map.source() == map.destination()
    }

    /// Copies the attributes, calling convention, section, alignment, garbage collector, personality, prefix
    /// and prologue. The attributes of a parameter go to the parameter that the map has for it, if any.
    ///
    /// # Errors
    /// If the two modules do not go together, or a global that is needed cannot be copied.
    #[doc(alias = "CloneFunctionAttributesInto")]
    pub fn clone_attributes_into(&mut self, module: &mut Module, map: &mut ValueMap) -> Result<(), CloneError> {
        self.with_globals(module, map, Extent::Header, |cloner, module, map| {
            cloner.copy_props(module, map);
            cloner.copy_operands(module, map);
            cloner.restrict_entry_point(module, map);
        })
    }

    /// Removes entry-point marks from the destination, unless it has the source's name and so is the same function.
    fn restrict_entry_point(&self, module: &mut Module, map: &ValueMap) {
        let source = self.source(module).function(map.source());
        let copy = module.function(map.destination());
        if source.name() != copy.name() || copy.name().is_empty() && !self.is_within_one_function(map) {
            entry_point::restrict(module, map.destination(), Derivation::of_copy(copy));
        }
    }

    /// Returns where the parameters went.
    fn copy_props(&mut self, module: &mut Module, map: &mut ValueMap) -> ParamMap {
        let source = self.source(module).function(map.source());
        let destination = module.function(map.destination());
        let positions: hashbrown::HashMap<_, _> = destination.params().iter().copied().zip(0usize..).collect();
        let positions = source.params().iter().map(|&old| positions.get(&map.param(old)?).copied()).collect();
        let mut param_map = ParamMap { positions, count: destination.params().len(), same_result: true };
        let old = source.global().props().clone();
        let old_ret = source.signature().ret;
        let new_ret = destination.signature().ret;
        let removed_pointers = RemovedPointers::of(source.module(), old.attrs, &source.signature().params, &param_map);

        let mut translator = Translator::new(module, self, &mut map.memo);
        let old = old.remap_clone(&mut translator);
        param_map.same_result = translator.ty(old_ret) == new_ret;
        let attrs = attributes::shifted(module, &param_map, old.attrs);
        let attrs = removed_pointers.weaken(module, attrs);
        let new = module.global_mut(map.destination());
        (new.attrs, new.calling_conv, new.gc, new.unnamed_addr) = (attrs, old.calling_conv, old.gc, old.unnamed_addr);
        (new.section, new.partition) = (old.section, old.partition);
        (new.align, new.preferred_align) = (old.align, old.preferred_align);
        param_map
    }

    /// Replaces the destination's metadata with a copy of the source's, subprogram included. What says which function
    /// it is, such as `!guid`, stays the destination's.
    ///
    /// # Errors
    /// As for [`clone_attributes_into`](Self::clone_attributes_into).
    #[doc(alias = "CloneFunctionMetadataInto")]
    pub fn clone_metadata_into(&mut self, module: &mut Module, map: &mut ValueMap) -> Result<(), CloneError> {
        self.with_globals(module, map, Extent::Header, Self::copy_metadata_but_identity)
    }

    /// Copies the source's metadata, but for its identity. The destination keeps its own, unless it is the same symbol.
    pub(crate) fn copy_metadata_but_identity(&mut self, module: &mut Module, map: &mut ValueMap) {
        let copy = module.global(map.destination());
        let own = copy.attachments();
        let is_same = self.foreign.is_some_and(|foreign| identity::is_same_symbol(foreign.global(map.source()), copy));
        self.copy_metadata(module, map);
        if !is_same {
            identity::set(module, map.destination().into(), own);
        }
    }

    pub(crate) fn copy_metadata(&mut self, module: &mut Module, map: &mut ValueMap) {
        let source = self.source(module).function(map.source());
        let subprogram = source.subprogram();
        let attachments = source.global().attachments();
        let mut translator = Translator::new(module, self, &mut map.memo);
        translator.renew_subprogram(subprogram);
        let attachments = translator.attachments(attachments);
        module.set_global_attachments(map.destination(), attachments);
    }

    /// Copies only the blocks. Their locations lead to the subprogram that
    /// [`clone_metadata_into`](Self::clone_metadata_into) attaches, given the same map.
    ///
    /// # Errors
    /// As for [`clone_function_into`](Self::clone_function_into).
    #[doc(alias = "CloneFunctionBodyInto")]
    pub fn clone_body_into(&mut self, module: &mut Module, map: &mut ValueMap) -> Result<ClonedCode, CloneError> {
        self.attempt_into(module, map, |cloner, module, map| {
            let body = cloner.checked_body(module, map)?;
            cloner.with_globals(module, map, Extent::Whole, |cloner, module, map| {
                let code = cloner.copy_body(module, map, &body);
                cloner.weaken_destination(module, map, &code.blocks);
                code
            })
        })
    }

    /// Makes the destination's attributes allow what some copied blocks do, unless they are the source's.
    pub(crate) fn weaken_destination(&self, module: &mut Module, map: &ValueMap, blocks: &[BlockId]) {
        let function = module.function(map.destination());
        let attrs = function.global().attrs;
        if attrs != AttrListId::EMPTY && (self.foreign.is_some() || attrs != module.global(map.source()).attrs) {
            let insts: Vec<_> = blocks.iter().flat_map(|&block| function.block_insts(block)).collect();
            weaken::for_insts(module, map.destination(), &insts);
        }
    }

    /// The body of the source, once it is known that all of it can be copied.
    pub(crate) fn checked_body(&mut self, module: &mut Module, map: &mut ValueMap) -> Result<SharedBody, CloneError> {
        self.check_copy(module, map)?;
        let body = self.source(module).shared_body(map.source());
        self.require_mapped(module, map, used_params(&body))?;
        Ok(body)
    }

    pub(crate) fn copy_body(&mut self, module: &mut Module, map: &mut ValueMap, body: &Body) -> ClonedCode {
        let addresses = check::own_block_addresses(self.source(module).function(map.source()));
        let blocks: Vec<BlockId> = body.blocks().collect();
        let last = module.function(map.destination()).last_block();
        let blocks = self.function_copier(module, map, body).copy_blocks(&blocks, last, &addresses);
        let code = ClonedCode::of(module.function(map.destination()), blocks);
        module.edit(map.destination()).hide_authenticated_callees(&code.bundle_calls);
        code
    }

    /// The checks that every copy of a whole body needs.
    pub(crate) fn check_copy(&self, module: &Module, map: &ValueMap) -> Result<(), CloneError> {
        match self.foreign {
            _ if self.unmapped == Unmapped::Keep && !self.is_within_one_function(map) => {
                Err(CloneError::KeepAcrossFunctions)
            }
            None => check::can_duplicate(module.function(map.source())),
            Some(foreign) if foreign.function(map.source()).is_declaration() => Err(CloneError::Declaration),
            Some(_) => Ok(()),
        }
    }

    /// A copier that gives the copy a subprogram of its own, unless it stays in its function.
    pub(crate) fn function_copier<'t>(
        &'t mut self,
        module: &'t mut Module,
        map: &'t mut ValueMap,
        body: &'t Body,
    ) -> Copier<'t, 'a> {
        let (own, host) = match subprogram_of_definition(module.function(map.destination())) {
            _ if self.is_within_one_function(map) => (None, None),
            None => (self.source(module).function(map.source()).subprogram(), None),
            Some(host) => (None, Some(module.distinct_node(MdKind::Location, &Location::new(0, 0, host).fields()))),
        };
        if counters::needs_comdat(self.source(module).function(map.source())) {
            counters::give_comdat(module, map.destination());
        }
        map.reserve(body);
        let mut copier = Copier::new(module, self, map, Some(body));
        copier.translator.renew_subprogram(own);
        copier.translator.inline_at(host);
        copier
    }

    /// Makes sure that the map has a value of the right type for each of these, with the help of the hooks.
    pub(crate) fn require_mapped(
        &mut self,
        module: &mut Module,
        map: &mut ValueMap,
        needed: Vec<Value>,
    ) -> Result<(), CloneError> {
        for old in needed {
            let supplied = map.get(old).or_else(|| self.hooks.as_mut()?.materialize(module, old));
            let kept = (self.unmapped == Unmapped::Keep).then_some(old);
            let new = supplied.or(kept).ok_or(CloneError::UnmappedValue(old))?;
            let wanted = self.source(module).function(map.source()).type_of(old);
            let wanted = Translator::new(module, self, &mut map.memo).ty(wanted);
            let destination = module.function(map.destination());
            let exists = new.as_inst().is_none_or(|inst| destination.has_inst(inst))
                && new.as_param().is_none_or(|param| destination.has_param(param));
            if !exists || destination.type_of(new) != wanted {
                return Err(CloneError::BadBinding(old));
            }
            map.insert(old, new);
        }
        Ok(())
    }
}

fn shift_metadata(module: &mut Module, copy: FunctionId, param_map: &ParamMap) {
    if param_map.shifts_any() {
        let mut origins: Vec<_> = module.function(copy).params().iter().map(|&param| (param, None)).collect();
        for (old, new) in param_map.positions.iter().enumerate() {
            new.iter().for_each(|&new| origins[new].1 = Some(old));
        }
        metadata::shift(module, copy, param_map, &origins);
    }
}

fn subprogram_of_definition(function: FunctionRef<'_>) -> Option<MdId> {
    function.subprogram().filter(|_| !function.is_declaration())
}

/// The parameters that an instruction uses.
fn used_params(body: &Body) -> Vec<Value> {
    let mut used = IdSet::new();
    for inst in body.insts() {
        used.extend(body.inst(inst).operands().filter_map(Value::as_param));
    }
    used.iter().map(Value::from).collect()
}
