//! Finds what a global leads to, and checks that every id on the way is valid.

use smallvec::{SmallVec, smallvec};

use super::attachments::Shape;
use super::attributes::{AttrKinds, check_argument};
use super::debug_fields::check_field_form;
use super::types::TypeState;
use super::{Extent, Site, Verifier};
use crate::inst::Inst;
use crate::ir::body::Row;
use crate::ir::{
    AttachmentsId, AttrListId, Constant, FunctionRef, GlobalId, InstId, Item, MdId, MdKind, MdValue, Module, Symbol,
    TypeId, Value, ValueKind,
};
use crate::storage::order::Slot;
use crate::traits::{Field, Operands, Reference};

/// Something in the module's shared tables that holds more ids. Types have a walk of their own.
#[derive(Clone, Copy, Debug)]
pub(super) enum Entity {
    Constant(Value),
    Attrs(AttrListId),
    Attachments(AttachmentsId),
    Node(MdId),
    /// What a user of the global sees: neither its operands nor its body.
    Global(GlobalId),
}

/// For each id, whether it has been reached.
#[derive(Default)]
pub(super) struct Reached {
    pub types: Vec<TypeState>,
    constants: Vec<bool>,
    attr_lists: Vec<bool>,
    attachments: Vec<bool>,
    nodes: Vec<bool>,
    globals: Vec<bool>,
    /// The symbols that are known to be good names.
    names: Vec<bool>,
    /// For each node, the first role in which its shape was found good or was reported.
    pub shapes: Vec<Option<Shape>>,
    /// For each attribute list, the last signature that it was found to suit.
    pub attr_signatures: Vec<Option<TypeId>>,
    /// The keywords anywhere in each attribute list.
    pub attr_kinds: Vec<AttrKinds>,
    /// Reached, and not yet visited.
    worklist: Vec<(Entity, Site)>,
}

/// What the walk of a body records for its rules.
#[derive(Default)]
pub(super) struct BodyUses {
    pub has_swift_error_slot: bool,
    /// Each use of a result: its user and its definition.
    pub result_uses: Vec<(Slot, InstId)>,
    /// By row, whether an operand may break a rule. The operands of the other rows need no second look.
    pub needs_operand_check: Vec<bool>,
}

impl Reached {
    pub fn new(module: &Module) -> Self {
        Self {
            types: vec![TypeState::New; module.types.items().len()],
            constants: vec![false; module.constants.items().len()],
            attr_lists: vec![false; module.attr_lists.len()],
            attachments: vec![false; module.attachment_lists.len()],
            nodes: vec![false; module.node_capacity()],
            globals: vec![false; module.globals.len()],
            names: vec![false; module.symbols.len()],
            shapes: vec![None; module.node_capacity()],
            attr_signatures: vec![None; module.attr_lists.len()],
            attr_kinds: vec![AttrKinds::NONE; module.attr_lists.len()],
            worklist: Vec::new(),
        }
    }
}

impl<'m> Verifier<'m> {
    #[cold]
    pub(super) fn dangles(&mut self, id: impl std::fmt::Debug) {
        self.ids_valid = false;
        self.fault(format!("{id:?} was erased, or belongs to another module"));
    }

    #[inline]
    pub(super) fn reach(&mut self, entity: Entity) {
        let reached = &mut self.reached;
        let seen = match entity {
            Entity::Constant(value) => reached.constants.get_mut(value.index()),
            Entity::Attrs(list) => reached.attr_lists.get_mut(list.index()),
            Entity::Attachments(list) => reached.attachments.get_mut(list.index()),
            Entity::Node(node) => reached.nodes.get_mut(node.index()),
            Entity::Global(global) => {
                reached.globals.get_mut(global.index()).filter(|_| self.module.has_global(global))
            }
        };
        match seen {
            Some(true) => {}
            Some(seen) => {
                *seen = true;
                reached.worklist.push((entity, self.site));
            }
            None => self.dangles(entity),
        }
    }

    #[inline]
    pub(super) fn reach_constant(&mut self, value: Value) {
        match value.kind() {
            ValueKind::Constant => self.reach(Entity::Constant(value)),
            ValueKind::Global(global) => self.reach(Entity::Global(global)),
            _ => self.dangles(value),
        }
    }

    #[inline]
    pub(super) fn reach_symbol(&mut self, symbol: Symbol) {
        if symbol.index() >= self.module.symbols.len() {
            self.dangles(symbol);
        }
    }

    /// The name of a value, a block, a struct or a comdat.
    #[inline]
    pub(super) fn reach_name(&mut self, name: Option<Symbol>) {
        if let Some(name) = name.filter(|name| self.reached.names.get(name.index()) != Some(&true)) {
            self.check_name(name);
        }
    }

    #[inline(never)]
    fn check_name(&mut self, name: Symbol) {
        if name.index() >= self.module.symbols.len() {
            return self.dangles(name);
        }
        let is_good = memchr::memchr(0, &self.module.symbol(name)).is_none();
        self.reached.names[name.index()] = is_good;
        self.expect(is_good, "a name cannot have a zero byte");
    }

    /// Follows a reference that is outside any body, or means the same there.
    #[inline]
    fn reach_shared(&mut self, reference: Reference) {
        match reference {
            Reference::Value(value) => self.reach_constant(value),
            Reference::Successor(block) | Reference::Incoming(block) => self.dangles(block),
            Reference::Type(ty) => self.reach_type(ty),
            Reference::Attrs(list) => self.reach(Entity::Attrs(list)),
            Reference::Node(node) => self.reach(Entity::Node(node)),
            Reference::Symbol(symbol) => self.reach_symbol(symbol),
        }
    }

    /// Follows all that was reached to its end, and runs its rules. Returns whether every id so far is valid.
    pub(super) fn settle(&mut self) -> bool {
        let mut next = 0;
        while let Some(&(entity, site)) = self.reached.worklist.get(next) {
            self.site = site;
            self.visit_entity(entity);
            next += 1;
        }
        let checkable = if self.ids_valid { next } else { 0 };
        for index in 0..checkable {
            match self.reached.worklist[index] {
                (Entity::Constant(value), site) => {
                    self.site = site;
                    self.report(self.check_constant(value));
                }
                (Entity::Node(node), _) => {
                    self.site = Site::node(node);
                    self.check_node(self.module.node(node));
                }
                _ => {}
            }
        }
        self.reached.worklist.clear();
        self.ids_valid
    }

    /// Reaches something that a rule reads and its global does not lead to. Returns whether every id so far is valid.
    pub(super) fn reach_now(&mut self, entity: Entity) -> bool {
        let site = self.site;
        self.reach(entity);
        let is_valid = self.settle();
        self.site = site;
        is_valid
    }

    fn visit_entity(&mut self, entity: Entity) {
        let module = self.module;
        match entity {
            Entity::Constant(value) => {
                let (ty, constant) = &module.constants.items()[value.index()];
                self.reach_type(*ty);
                match constant {
                    Constant::Expr(expr) => expr.inst.visit(&mut |reference| self.reach_shared(reference)),
                    Constant::BlockAddress { function, .. } => self.reach(Entity::Global(function.global())),
                    _ => constant.for_each_operand(|value| self.reach_constant(value)),
                }
            }
            Entity::Attrs(list) => {
                for (_, set) in module.attr_slots(list) {
                    if set.index() >= module.attr_sets.len() {
                        return self.dangles(set);
                    }
                    let set = module.attr_set(set);
                    self.reached.attr_kinds[list.index()] |= AttrKinds::of(set);
                    for attribute in set.as_slice() {
                        self.report(check_argument(attribute));
                        attribute.visit(&mut |reference| self.reach_shared(reference));
                    }
                }
            }
            Entity::Attachments(list) => {
                for attachment in module.attachments(list) {
                    attachment.visit(&mut |reference| self.reach_shared(reference));
                }
            }
            Entity::Node(id) => self.visit_node(id),
            Entity::Global(id) => {
                self.site = Site::global(id);
                self.reach_name(module.globals[id.index()].name);
                self.reach_type(module.global(id).value_type());
                self.reach_type(module.type_of(id));
                self.reach(Entity::Attachments(module.global(id).attachments()));
                module.global(id).props().visit(&mut |reference| self.reach_shared(reference));
            }
        }
    }

    fn visit_node(&mut self, id: MdId) {
        let node = self.module.node(id);
        self.site = Site::node(id);
        // A compile unit leads to the debug info of the whole module.
        let stops = self.extent == Extent::Function && node.kind() == MdKind::CompileUnit;
        let kind = node.kind();
        node.fields().for_each(|field| {
            self.report(check_field_form(kind, field));
            match field.value {
                MdValue::Node(child) if stops && child.index() < self.module.node_capacity() => {}
                MdValue::Node(child) => self.reach(Entity::Node(child)),
                MdValue::Int(_) => {}
                value => self.reach_leaf(value),
            }
        });
    }

    #[inline(never)]
    fn reach_leaf(&mut self, value: MdValue) {
        match value {
            MdValue::Constant(value) => self.reach_constant(value),
            MdValue::String(text) | MdValue::WideInt(text) | MdValue::Keyword(text) => self.reach_symbol(text),
            MdValue::Node(_) | MdValue::Null | MdValue::Int(_) | MdValue::Bool(_) => {}
        }
    }

    /// Reaches all that a body refers to, and returns whether its own ids are valid.
    pub(super) fn reach_body(&mut self, function: FunctionRef<'m>) -> bool {
        let mut walk = BodyWalk {
            function,
            row: Slot::new(0),
            in_signature: smallvec![false; function.param_capacity()],
            is_intact: true,
        };
        self.body_uses.has_swift_error_slot = false;
        self.body_uses.result_uses.clear();
        self.body_uses.needs_operand_check.clear();
        self.body_uses.needs_operand_check.resize(function.inst_capacity(), false);
        for &param in function.params() {
            walk.in_signature[param.index()] = true;
            self.reach_type(function.param_type(param));
            self.reach_name(function.value_symbol(param));
        }
        for block in function.blocks() {
            self.site.enter(block, None);
            self.reach_name(function.block_symbol(block));
            for item in function.block_items(block) {
                self.site.item = Some(item);
                walk.row = item.slot();
                let row = function.row(item.slot());
                self.body_uses.has_swift_error_slot |=
                    matches!(row, Row::Inst(Inst::Alloca(alloca)) if alloca.swifterror);
                row.visit(&mut |reference| self.reach_local(&mut walk, reference));
                function.location(item).into_iter().for_each(|location| self.reach(Entity::Node(location)));
                if let Item::Inst(inst) = item {
                    self.reach_type(function.result_type(inst));
                    self.reach(Entity::Attachments(function.attachments(inst)));
                    self.reach_name(function.value_symbol(inst));
                }
            }
        }
        walk.is_intact
    }

    #[inline(always)]
    fn reach_local(&mut self, walk: &mut BodyWalk<'m>, reference: Reference) {
        match reference {
            Reference::Successor(block) | Reference::Incoming(block) if walk.function.has_block(block) => {}
            Reference::Successor(_) | Reference::Incoming(_) => {
                self.break_walk(walk, "it names a block that is not in the function");
            }
            Reference::Value(value) => self.reach_operand(walk, value),
            _ => self.reach_shared(reference),
        }
    }

    #[inline(always)]
    fn reach_operand(&mut self, walk: &mut BodyWalk<'m>, value: Value) {
        match value.as_inst() {
            Some(inst) if walk.function.has_inst(inst) => self.body_uses.result_uses.push((walk.row, inst)),
            _ if value.is_constant() => self.reach_constant_operand(walk, value),
            _ => self.reach_other_operand(walk, value),
        }
    }

    #[inline(never)]
    fn reach_constant_operand(&mut self, walk: &mut BodyWalk<'m>, value: Value) {
        if value.as_global().is_some_and(|global| !self.module.has_global(global)) {
            return self.break_walk(walk, "it uses a global that is not in the module");
        }
        self.reach(value.as_global().map_or(Entity::Constant(value), Entity::Global));
        self.body_uses.needs_operand_check[walk.row.index()] |= self.ids_valid && !self.has_address(value);
    }

    #[inline(never)]
    fn reach_other_operand(&mut self, walk: &mut BodyWalk<'m>, value: Value) {
        match value.kind() {
            ValueKind::Param(param) if walk.in_signature.get(param.index()) == Some(&true) => {}
            ValueKind::Param(_) => self.break_walk(walk, "it uses a parameter that is not in the function's signature"),
            ValueKind::Metadata(_) => {
                self.body_uses.needs_operand_check[walk.row.index()] = true;
                self.reach_md_operand(walk, value);
            }
            _ => self
                .break_walk(walk, "it uses an instruction that was erased, was never defined or is another function's"),
        }
    }

    #[cold]
    fn break_walk(&mut self, walk: &mut BodyWalk<'m>, fault: &'static str) {
        walk.is_intact = false;
        self.fault(fault);
    }

    #[inline(never)]
    fn reach_md_operand(&mut self, walk: &mut BodyWalk<'m>, value: Value) {
        let body = walk.function.body();
        let is_metadata = |value: Value| matches!(value.kind(), ValueKind::Metadata(_));
        match (value.index() < body.inst_capacity()).then(|| body.row(Slot::new(value.index()))) {
            Some(row @ Row::Operand(_)) if !row.operands().any(is_metadata) => {
                row.visit(&mut |reference| self.reach_local(walk, reference));
            }
            _ => self
                .break_walk(walk, "it has a metadata argument that was erased, is another function's or holds another"),
        }
    }

    /// Whether a value is the address of an intrinsic.
    #[inline]
    pub(super) fn is_intrinsic(&self, value: Value) -> bool {
        value.as_global().is_some_and(|global| self.module.global(global).recognized().is_some())
    }
}

struct BodyWalk<'m> {
    function: FunctionRef<'m>,
    row: Slot,
    in_signature: SmallVec<[bool; 16]>,
    is_intact: bool,
}
