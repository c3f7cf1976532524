//! Which function each piece of debug info belongs to.

use hashbrown::{HashMap, HashSet};

use super::Verifier;
use super::chunks::Owners;
use super::debug_fields::Keywords;
use crate::inst::CallSite;
use crate::inst::rules::{Checked, require};
use crate::ir::{
    DebugRecord, FunctionRef, GlobalRef, InstId, Item, MdId, MdKey, MdKind, MdOperand, Module, Node, RecordId, TypeId,
    Value, ValueKind,
};
use crate::spec::intrinsics::Intrinsic;
use crate::traits::Operands;

pub(crate) const DEBUG_INFO_VERSION: u64 = 3;

#[derive(Default)]
pub(super) struct DebugInfo {
    /// LLVM throws away, unchecked, the debug info of a module that does not state the current version.
    pub counts: bool,
    /// Whether the nodes being reached now are ones that LLVM keeps.
    pub checks_nodes: bool,
    pub listed_units: HashSet<MdId>,
    /// The long lists that have been checked as the value of a field.
    pub long_lists: HashSet<(MdKey, MdId)>,
    pub keywords: Keywords,
    pub owners: Owners,
    /// For a local scope, its subprogram; for a location, that of its outermost `inlinedAt`. A node that leads
    /// to no subprogram has some other node here. Empty where only one node is checked.
    roots: Vec<Option<MdId>>,
    /// Of the function being checked.
    subprogram: Option<MdId>,
    /// Its variables, by parameter number.
    params: HashMap<i128, MdId>,
}

impl DebugInfo {
    pub fn new(module: &Module) -> Self {
        let version = module.module_flag_u64("Debug Info Version");
        Self {
            counts: version == Some(DEBUG_INFO_VERSION),
            checks_nodes: version == Some(DEBUG_INFO_VERSION),
            listed_units: module.named_metadata("llvm.dbg.cu").iter().copied().collect(),
            roots: vec![None; module.node_capacity()],
            ..Self::default()
        }
    }

    pub fn enter(&mut self, function: FunctionRef<'_>) {
        self.subprogram = function.subprogram().filter(|_| self.counts);
        self.params = HashMap::new();
    }

    /// The subprogram that a location or a local scope leads to.
    #[inline]
    pub fn root(&mut self, module: &Module, start: MdId) -> Option<MdId> {
        if self.roots.is_empty() {
            return module.node(start).subprogram().map(Node::id);
        }
        let root = self.roots.get(start.index())?.unwrap_or_else(|| self.find_root(module, start));
        (module.node(root).kind() == MdKind::Subprogram).then_some(root)
    }

    fn find_root(&mut self, module: &Module, start: MdId) -> MdId {
        let (mut node, mut path) = (module.node(start), smallvec::SmallVec::<[MdId; 8]>::new());
        let root = loop {
            if let Some(known) = self.roots[node.id().index()] {
                break known;
            }
            // Until the end is found each node is its own root, which also ends a cycle.
            self.roots[node.id().index()] = Some(node.id());
            path.push(node.id());
            let next = match node.kind() {
                MdKind::Location => node.child(MdKey::InlinedAt).or_else(|| node.child(MdKey::Scope)),
                MdKind::LexicalBlock | MdKind::LexicalBlockFile => node.child(MdKey::Scope),
                _ => None,
            };
            node = next.unwrap_or(node);
        };
        path.into_iter().for_each(|id| self.roots[id.index()] = Some(root));
        root
    }

    /// The subprogram that a node's own `scope` leads to.
    #[inline]
    pub fn scope_root(&mut self, module: &Module, node: Node<'_>) -> Option<MdId> {
        self.root(module, node.child(MdKey::Scope)?.id())
    }
}

impl<'m> Verifier<'m> {
    pub(super) fn check_global_debug_info(&mut self, global: GlobalRef<'m>) {
        let module = self.module;
        let attachments = module.attachments(global.attachments()).iter().filter(|_| self.debug.counts);
        let nodes: Vec<_> = attachments
            .filter(|found| module.symbol(found.kind) == "dbg")
            .map(|found| module.node(found.node))
            .collect();
        match (global.as_function(), &*nodes) {
            (_, []) => {}
            (None, _) => self.expect(
                nodes.iter().all(|node| matches!(node.kind(), MdKind::GlobalVariableExpression)),
                "the `!dbg` of a variable must be a `DIGlobalVariableExpression`",
            ),
            (Some(_), [node]) if global.is_declaration() => {
                self.expect(!node.is_distinct(), "the `!dbg` of a declaration cannot be distinct")
            }
            (Some(function), [node]) if node.kind() == MdKind::Subprogram && node.is_distinct() => {
                let is_sole_owner = self.debug.owners.insert(node.id(), function).is_none();
                self.expect(is_sole_owner, "its `DISubprogram` belongs to another function too");
            }
            _ => self.fault("the `!dbg` of a function must be one distinct `DISubprogram`"),
        }
    }

    #[inline]
    pub(super) fn check_location(&mut self, function: FunctionRef<'_>, item: Item) {
        if let Some(location) = function.location(item).filter(|_| self.debug.counts) {
            let checked = self.check_owned(location);
            self.report(checked);
        }
    }

    #[inline]
    fn check_owned(&mut self, location: MdId) -> Checked {
        require(self.module.node(location).kind() == MdKind::Location, "its location must be a `DILocation`")?;
        let fits = self.debug.subprogram.is_none() || self.debug.root(self.module, location) == self.debug.subprogram;
        require(fits, "the scope of its location does not lead to the function's `DISubprogram`")
    }

    pub(super) fn check_loop_locations(&mut self, node: Node<'_>) -> Checked {
        let module = self.module;
        node.children()
            .filter(|&child| module.node(child).kind() == MdKind::Location)
            .try_for_each(|location| self.check_owned(location))
    }

    pub(super) fn check_assign_id(&mut self, function: FunctionRef<'_>, id: Node<'_>) -> Checked {
        if !self.debug.counts {
            return Ok(());
        }
        require(id.kind() == MdKind::AssignId, "an assignment needs a `DIAssignID`")?;
        require(
            *self.debug.owners.entry(id.id()).or_insert(function.id()) == function.id(),
            "its `DIAssignID` belongs to another function too",
        )
    }

    /// The inliner needs the call's location to build those of the callee's instructions.
    pub(super) fn check_inlinable_call(&mut self, function: FunctionRef<'_>, id: InstId, call: CallSite<'_>) {
        if self.debug.subprogram.is_some() && function.location(id).is_none() {
            let callee = call.called_function(self.module).map(|callee| self.module.function(callee));
            let is_inlinable = |callee: FunctionRef<'_>| {
                !callee.is_declaration() && callee.subprogram().is_some() && !callee.global().is_interposable()
            };
            self.expect(
                !callee.is_some_and(is_inlinable),
                "a call between functions that have debug info needs a `!dbg` location",
            );
        }
    }

    pub(super) fn check_record(&mut self, function: FunctionRef<'_>, id: RecordId) {
        let (record, location) = (function.record(id), function.location(id));
        let mut are_values = true;
        function
            .row(Item::Record(id).slot())
            .operands()
            .for_each(|value| are_values &= !matches!(function.type_of(value), TypeId::VOID | TypeId::METADATA));
        self.expect(are_values, "a debug record can only describe something that is a value");
        if !self.debug.counts {
            return;
        }
        self.check_location(function, id.into());
        let checked = match record {
            DebugRecord::Variable { variable, expression, .. } => {
                self.check_variable_use(*variable, *expression, location)
            }
            DebugRecord::Assign(assign) => self
                .check_variable_use(assign.variable, assign.expression, location)
                .and(self.check_assign_id(function, self.module.node(assign.id))),
            DebugRecord::Label(label) => self.check_local(*label, MdKind::Label, location),
        };
        self.report(checked);
    }

    /// The intrinsics that take metadata which transforms copy: the older form of records, and scope declarations.
    pub(super) fn check_metadata_intrinsic(
        &mut self,
        function: FunctionRef<'_>,
        id: InstId,
        call: CallSite<'_>,
        intrinsic: Option<Intrinsic>,
    ) {
        let (module, location) = (self.module, function.location(id));
        let node = |arg: Value| match arg.kind() {
            ValueKind::Metadata(operand) if let MdOperand::Node(node) = function.md_operand(operand) => Some(*node),
            _ => None,
        };
        let checked = match (intrinsic, call.args) {
            (Some(Intrinsic::ExperimentalNoaliasScopeDecl), &[list]) => {
                match node(list).map(|list| module.node(list)) {
                    Some(list) if list.fields().len() == 1 => self.check_scope_list(list),
                    _ => require(false, "it must declare a list of one scope"),
                }
            }
            _ if !self.debug.counts => Ok(()),
            (
                Some(Intrinsic::DbgValue | Intrinsic::DbgDeclare | Intrinsic::DbgAssign),
                &[_, variable, expression, ..],
            ) if let (Some(variable), Some(expression)) = (node(variable), node(expression)) => {
                self.check_variable_use(variable, expression, location)
            }
            (Some(Intrinsic::DbgLabel), &[label]) if let Some(label) = node(label) => {
                self.check_local(label, MdKind::Label, location)
            }
            _ => Ok(()),
        };
        self.report(checked);
    }

    /// Checks a variable or a label against the location that describes it.
    fn check_local(&mut self, local: MdId, kind: MdKind, location: Option<MdId>) -> Checked {
        let (module, local) = (self.module, self.module.node(local));
        ensure!(local.kind() == kind, "it must describe a `{kind}`");
        let Some(location) = location else { return require(false, "it needs a location") };
        let fits = self.debug.scope_root(module, local) == self.debug.scope_root(module, module.node(location));
        ensure!(fits, "its `{kind}` and its location are in different subprograms");
        Ok(())
    }

    fn check_variable_use(&mut self, variable: MdId, expression: MdId, location: Option<MdId>) -> Checked {
        let module = self.module;
        require(module.node(expression).kind() == MdKind::Expression, "it needs a `DIExpression`")?;
        self.check_local(variable, MdKind::LocalVariable, location)?;
        let is_own = self.debug.subprogram.is_some()
            && location.is_some_and(|at| module.node(at).child(MdKey::InlinedAt).is_none());
        let Some(number) =
            is_own.then(|| module.node(variable).int(MdKey::Arg)).flatten().filter(|&number| number != 0)
        else {
            return Ok(());
        };
        let first = *self.debug.params.entry(number).or_insert(variable);
        // Equal nodes are not merged here as they are in LLVM, so only a difference in plain sight counts.
        let differs = |key| module.node(first).get(key) != module.node(variable).get(key);
        let is_other =
            first != variable && (module.node(first).is_distinct() || differs(MdKey::Name) || differs(MdKey::Line));
        ensure!(!is_other, "two variables describe parameter number {number}");
        Ok(())
    }
}
