//! Reading globals, constants and instructions into the graph.

use hashbrown::{HashMap, HashSet};
use ir_core::{
    Constant, FunctionRef, GlobalKind, GlobalOperand, GlobalRef, Inst, InstId, Opcode, Operands, ParamId, SideTable,
    Type, TypeId, Value, ValueKind,
};

use super::graph::{Action, CellKey, Flow, Graph, Node, Site, Use};
use super::layout::{Anchor, Layouts};
use crate::retype::error::{Cause, Place};
use crate::retype::outside::is_defined_outside;

pub(super) struct Scanner<'a> {
    pub layouts: Layouts<'a>,
    pub graph: Graph,
    pub function: Option<FunctionRef<'a>>,
    pub site: Site,
    results: SideTable<InstId, Node>,
    params: SideTable<ParamId, Node>,
    constants: HashMap<Value, Node>,
    /// The constants that have a node, and have not been read yet.
    unread: Vec<Value>,
    /// Addresses at which an integer as wide as a pointer is accessed, which may be how a pointer is copied.
    integer_accesses: Vec<(Node, Site)>,
}

impl<'a> Scanner<'a> {
    pub fn new(layouts: Layouts<'a>) -> Self {
        Self {
            layouts,
            graph: Graph::default(),
            function: None,
            site: Site::Place(Place::Module),
            results: SideTable::new(),
            params: SideTable::new(),
            constants: HashMap::new(),
            unread: Vec::new(),
            integer_accesses: Vec::new(),
        }
    }

    pub fn finish(mut self) -> Graph {
        self.function = None;
        while let Some(value) = self.unread.pop() {
            self.site = Site::Constant(value);
            match self.layouts.module.constant(value).expect("a global is not listed") {
                Constant::Expr(expr) => self.scan_inst(value, &expr.inst),
                other => other.for_each_operand(|part| self.copy(part, value)),
            }
        }
        for (address, site) in self.integer_accesses {
            if self.graph.has_cells(address) {
                self.graph.exposed.push((address, site));
            }
        }
        self.graph
    }

    pub fn type_of(&self, value: Value) -> TypeId {
        self.function.map_or_else(|| self.layouts.module.type_of(value), |function| function.type_of(value))
    }

    /// `None` for a value that points nowhere: one with no pointer in it, `null`, `poison`.
    pub fn node(&mut self, value: Value) -> Option<Node> {
        let has_pointer = self.layouts.types.holds_pointer(self.type_of(value));
        let graph = &mut self.graph;
        match value.kind() {
            ValueKind::Inst(inst) if has_pointer => Some(*self.results.get_or_insert_with(inst, || graph.add_node())),
            ValueKind::Param(param) if has_pointer => Some(*self.params.get_or_insert_with(param, || graph.add_node())),
            ValueKind::Global(_) => Some(*self.constants.entry(value).or_insert_with(|| graph.add_node())),
            ValueKind::Constant => {
                let has_parts =
                    || matches!(self.layouts.module.constant(value), Some(Constant::Expr(_) | Constant::Aggregate(_)));
                if !(value.names_global() || has_pointer && has_parts()) {
                    return None;
                }
                let node = *self.constants.entry(value).or_insert_with(|| {
                    self.unread.push(value);
                    graph.add_node()
                });
                has_pointer.then_some(node)
            }
            _ => None,
        }
    }

    pub fn act(&mut self, pointer: Value, action: Action) {
        if let Some(node) = self.node(pointer) {
            self.graph.uses.push(Use { node, site: self.site, action });
        }
    }

    pub fn flow(&mut self, from: Value, to: Value, flow: Flow) {
        if let Some((from, to)) = self.node(from).zip(self.node(to)) {
            self.graph.add_flow(from, to, flow);
        }
    }

    pub fn copy(&mut self, from: Value, to: Value) {
        self.flow(from, to, Flow::Copy);
    }

    /// Says that a pointer is the address of an object of this type.
    pub fn declare(&mut self, pointer: Value, ty: TypeId) {
        let holder = self.layouts.innermost(ty);
        let anchor = self.layouts.types.is_reshaped(holder).then_some(Anchor::start(holder, true));
        let seed = self.node(pointer).map(|node| (node, anchor));
        self.graph.seeds.extend(seed);
    }

    /// Hands a pointer to code that keeps the old types.
    pub fn hand_over(&mut self, pointer: Value, cause: Cause) {
        let Some(node) = self.node(pointer) else { return };
        self.act(pointer, Action::Leave(cause));
        let member = self.member_of(pointer).and_then(|(ty, index)| self.layouts.module.ty(ty).member(index as u64));
        if member.is_none_or(|member| self.layouts.types.holds_pointer(member)) {
            self.graph.exposed.push((node, self.site));
        }
    }

    /// Takes a pointer from code that keeps the old types.
    pub fn take_over(&mut self, pointer: Value) {
        if let Some(node) = self.node(pointer) {
            self.graph.seeds.push((node, None));
            self.graph.exposed.push((node, self.site));
        }
    }

    pub fn store(&mut self, value: Value, address: Value, key: Option<CellKey>) {
        if let Some((value, address)) = self.node(value).zip(self.node(address)) {
            let cell = self.graph.cell(address, key);
            self.graph.add_flow(value, cell, Flow::Copy);
        }
    }

    pub fn load(&mut self, result: Value, address: Value, key: Option<CellKey>) {
        if let Some((result, address)) = self.node(result).zip(self.node(address)) {
            let cell = self.graph.cell(address, key);
            self.graph.add_flow(cell, result, Flow::Copy);
        }
    }

    /// Notes an access of type `ty`, and gives the field that it is known to be of.
    fn access(&mut self, address: Value, ty: TypeId) -> Option<CellKey> {
        let Layouts { module, types } = self.layouts;
        self.act(address, Action::Access(ty));
        let is_wide = |bits| match *module.ty(self.type_of(address)) {
            Type::Ptr(space) => bits >= types.layout.pointer_bits(space),
            _ => false,
        };
        let may_be_pointer =
            matches!(*module.ty(module.scalar_type(ty)), Type::Int(bits) | Type::Byte(bits) if is_wide(bits));
        if !may_be_pointer && !types.holds_pointer(ty) {
            return None;
        }
        // The address of a variable's first field is that of the variable.
        let first_field = || Some((module.global(address.as_global()?).value_type(), 0));
        let is_field = |&(owner, index): &CellKey| {
            module.ty(owner).struct_body().is_some_and(|body| body.fields.get(index) == Some(&ty))
        };
        let key =
            self.member_of(address).or_else(first_field).filter(is_field).filter(|_| !module.ty(ty).is_aggregate());
        if may_be_pointer && key.is_none() {
            let access = self.node(address).map(|node| (node, self.site));
            self.integer_accesses.extend(access);
        }
        key
    }

    pub fn scan_global(&mut self, global: GlobalRef<'a>) {
        let address = global.id().into();
        self.site = Site::Place(Place::Global(global.id()));
        self.function = None;
        let node = self.node(address).expect("a global has a node");
        match (global.kind(), global.operand(GlobalOperand::Target)) {
            (GlobalKind::Alias, Some(aliasee)) => self.copy(aliasee, address),
            (GlobalKind::Variable, Some(value)) => {
                self.declare(address, global.value_type());
                self.scan_initializer(address, value);
            }
            _ => self.declare(address, global.value_type()),
        }
        if is_defined_outside(global) {
            self.graph.exposed.push((node, self.site));
        } else if !global.linkage.is_local() {
            self.graph.shared.push(node);
        }
        let Some(function) = global.as_function().map(|id| self.layouts.module.function(id)) else { return };
        if function.is_declaration() {
            return;
        }
        self.function = Some(function);
        self.results = SideTable::new();
        self.params = SideTable::new();
        self.scan_params(function);
        for id in function.body().insts() {
            let inst = function.body().inst(id);
            self.site = Site::Place(Place::Inst(function.id(), id));
            // An expression may hide an address in an integer.
            inst.operands().filter(|value| value.names_global()).for_each(|value| _ = self.node(value));
            self.scan_inst(id.into(), inst);
        }
    }

    fn scan_initializer(&mut self, address: Value, root: Value) {
        let module = self.layouts.module;
        let mut seen = HashSet::new();
        let mut pending = vec![(root, None)];
        while let Some((value, key)) = pending.pop() {
            let ty = module.type_of(value);
            match module.constant(value) {
                _ if !value.names_global() && !self.layouts.types.holds_pointer(ty) => {}
                Some(Constant::Aggregate(members)) if seen.insert(value) => {
                    let owner = module.ty(ty).struct_body().map(|_| ty);
                    pending.extend(members.iter().enumerate().map(|(index, &member)| (member, owner.zip(Some(index)))));
                }
                Some(Constant::Aggregate(_)) => {}
                _ => self.store(value, address, key),
            }
        }
    }

    /// `result` is the instruction's own value, or the constant expression.
    fn scan_inst(&mut self, result: Value, inst: &Inst) {
        match inst {
            Inst::Alloca(slot) => self.declare(result, slot.ty),
            Inst::Load(load) => {
                let key = self.access(load.ptr, load.ty);
                self.load(result, load.ptr, key);
            }
            Inst::Store(store) => self.scan_update(result, store.ptr, store.value),
            Inst::CmpXchg(exchange) => self.scan_update(result, exchange.ptr, exchange.new),
            Inst::AtomicRmw(update) => self.scan_update(result, update.ptr, update.value),
            Inst::GetElementPtr(address) => self.scan_address(result, address),
            Inst::PtrToInt(cast) => self.hand_over(cast.value, Cause::Address),
            Inst::PtrToAddr(cast) => self.hand_over(cast.value, Cause::Address),
            Inst::ICmp(compare) => {
                if self.node(compare.lhs).is_some() && self.node(compare.rhs).is_some() {
                    inst.operands().for_each(|pointer| self.act(pointer, Action::Compare));
                }
            }
            Inst::Phi(_)
            | Inst::Select(_)
            | Inst::Freeze(_)
            | Inst::BitCast(_)
            | Inst::AddrSpaceCast(_)
            | Inst::ExtractValue(_)
            | Inst::InsertValue(_)
            | Inst::ExtractElement(_)
            | Inst::InsertElement(_)
            | Inst::ShuffleVector(_) => inst.operands().for_each(|operand| self.copy(operand, result)),
            _ if inst.is_return() || inst.call_site().is_some() || matches!(inst, Inst::Custom(_)) => {
                self.scan_by_role(result, inst);
            }
            // The clauses of a landing pad are only compared.
            _ if inst.opcode() == Opcode::LandingPad => self.take_over(result),
            _ => {
                inst.operands().for_each(|operand| self.hand_over(operand, Cause::Escapes));
                self.take_over(result);
            }
        }
    }

    fn scan_update(&mut self, result: Value, address: Value, value: Value) {
        let key = self.access(address, self.type_of(value));
        self.store(value, address, key);
        self.load(result, address, key);
    }
}
