//! Which function each piece of debug info belongs to.

use hashbrown::{HashMap, HashSet};

use super::Verifier;
use super::chunks::Owners;
use super::debug_fields::{Keywords, is_definition};
use crate::inst::CallSite;
use crate::inst::rules::{Checked, require};
use crate::ir::{FunctionRef, GlobalKind, GlobalRef, InstId, MdId, MdKey, MdKind, Module, Node};

pub(crate) const DEBUG_INFO_VERSION: u64 = 3;

/// What the rules of debug info remember.
#[derive(Default)]
pub(super) struct DebugState {
    /// Whether the module states the current version. If not, LLVM drops its debug info unchecked.
    pub is_kept: bool,
    /// Whether LLVM keeps the nodes that are being reached.
    pub checks_nodes: bool,
    pub listed_units: HashSet<MdId>,
    /// The long lists that have been checked as the value of a field.
    pub long_lists: HashSet<(MdKey, MdId)>,
    pub keywords: Keywords,
    pub owners: Owners,
    /// For a local scope, its subprogram; for a location, that of its outermost `inlinedAt`. A node that leads
    /// to no subprogram has some other node here. Empty where only one node is checked.
    roots: Vec<Option<MdId>>,
    /// The roots that are declarations of subprograms.
    pub declarations: HashSet<MdId>,
    /// The locations that have an `atomGroup` in a subprogram without `keyInstructions`. No instruction may have one.
    pub stray_atoms: HashSet<MdId>,
    /// The subprogram that was last found to have `keyInstructions`.
    pub last_with_key_instructions: Option<MdId>,
    /// The subprogram of the function being checked.
    pub subprogram: Option<MdId>,
    /// The location that was last found to be in that function. Neighbouring instructions often share one.
    last_owned: Option<MdId>,
    /// The variables of that function, by parameter number.
    pub params: HashMap<i128, MdId>,
}

impl DebugState {
    pub fn new(module: &Module) -> Self {
        let is_kept = module.module_flag_u64("Debug Info Version") == Some(DEBUG_INFO_VERSION);
        Self {
            is_kept,
            checks_nodes: is_kept,
            listed_units: module.named_metadata("llvm.dbg.cu").iter().copied().collect(),
            roots: vec![None; module.node_capacity()],
            ..Self::default()
        }
    }

    pub fn enter(&mut self, function: FunctionRef<'_>) {
        self.subprogram = function.subprogram().filter(|_| self.is_kept);
        self.last_owned = None;
        self.params = HashMap::new();
    }

    /// The subprogram that a location or a local scope leads to.
    #[inline(always)]
    pub fn root(&mut self, module: &Module, start: MdId) -> Option<MdId> {
        let root = match self.roots.get(start.index()) {
            Some(&Some(known)) => known,
            Some(None) => self.find_root(module, start),
            None => return self.uncached_root(module, start),
        };
        (module.node(root).kind() == MdKind::Subprogram).then_some(root)
    }

    #[cold]
    fn uncached_root(&mut self, module: &Module, start: MdId) -> Option<MdId> {
        if !self.roots.is_empty() {
            return None;
        }
        let root = module.node(start).subprogram()?;
        self.note_root(root);
        Some(root.id())
    }

    fn note_root(&mut self, subprogram: Node<'_>) {
        if !is_definition(subprogram) {
            self.declarations.insert(subprogram.id());
        }
    }

    #[inline(never)]
    fn find_root(&mut self, module: &Module, start: MdId) -> MdId {
        // Most nodes are locations, whose scope or call was met before.
        let Some(known) = enclosing(module.node(start)).and_then(|next| self.roots[next.id().index()]) else {
            return self.walk_to_root(module, start);
        };
        self.roots[start.index()] = Some(known);
        known
    }

    #[inline(never)]
    fn walk_to_root(&mut self, module: &Module, start: MdId) -> MdId {
        let mut node = module.node(start);
        let mut path = smallvec::SmallVec::<[MdId; 8]>::new();
        let root = loop {
            let slot = &mut self.roots[node.id().index()];
            if let Some(known) = *slot {
                break known;
            }
            // Until the end is found each node is its own root, which also ends a cycle.
            *slot = Some(node.id());
            path.push(node.id());
            if node.kind() == MdKind::Subprogram {
                self.note_root(node);
            }
            node = enclosing(node).unwrap_or(node);
        };
        path.into_iter().for_each(|id| self.roots[id.index()] = Some(root));
        root
    }

    /// The subprogram that a node's own `scope` leads to.
    #[inline(always)]
    pub fn scope_root(&mut self, module: &Module, node: Node<'_>) -> Option<MdId> {
        self.root(module, node.child(MdKey::Scope)?.id())
    }
}

/// The next node on the way from a location or a local scope to its outermost subprogram.
#[inline(always)]
fn enclosing(node: Node<'_>) -> Option<Node<'_>> {
    match node.kind() {
        MdKind::Location => node.child(MdKey::InlinedAt).or_else(|| node.child(MdKey::Scope)),
        MdKind::LexicalBlock | MdKind::LexicalBlockFile => node.child(MdKey::Scope),
        _ => None,
    }
}

impl<'m> Verifier<'m> {
    /// Whether a node was read from a file, and not made by an edit.
    pub(super) fn is_from_input(&self, node: MdId) -> bool {
        self.module.nodes.number(node).is_some()
    }

    pub(super) fn check_global_debug_info(&mut self, global: GlobalRef<'m>) {
        let module = self.module;
        if !self.debug.is_kept {
            return;
        }
        let attachments = module.attachments(global.attachments()).iter();
        let nodes: Vec<_> = attachments
            .filter(|attachment| module.symbol(attachment.kind) == "dbg")
            .map(|attachment| module.node(attachment.node))
            .collect();
        match (global.as_function(), &*nodes) {
            (_, []) => {}
            (None, _) if global.kind() == GlobalKind::IFunc => self.fault("an ifunc cannot have `!dbg`"),
            (None, _) => self.expect(
                nodes.iter().all(|node| matches!(node.kind(), MdKind::GlobalVariableExpression)),
                "the `!dbg` of a variable must be a `DIGlobalVariableExpression`",
            ),
            (Some(_), _) if global.is_declaration() => self
                .expect(!nodes.iter().any(|node| node.is_distinct()), "the `!dbg` of a declaration cannot be distinct"),
            (Some(function), [node]) if node.kind() == MdKind::Subprogram && node.is_distinct() => {
                let is_sole_owner = self.debug.owners.insert(node.id(), function).is_none();
                self.expect(is_sole_owner, "its `DISubprogram` belongs to another function too");
            }
            _ => self.fault("the `!dbg` of a function must be one distinct `DISubprogram`"),
        }
    }

    #[inline]
    pub(super) fn check_location(&mut self, function: FunctionRef<'_>, id: InstId) {
        if let Some(location) = function.location(id).filter(|_| self.debug.is_kept) {
            let checked = self.check_owned(location);
            self.report(checked);
            if !self.debug.stray_atoms.is_empty() && self.debug.stray_atoms.contains(&location) {
                self.fault("its location has an `atomGroup`, and the subprogram lacks `keyInstructions`");
            }
        }
    }

    /// Checks that a location is in the function that is being checked.
    #[inline(always)]
    pub(super) fn check_owned(&mut self, location: MdId) -> Checked {
        if self.debug.last_owned == Some(location) { Ok(()) } else { self.check_new_location(location) }
    }

    fn check_new_location(&mut self, location: MdId) -> Checked {
        require(self.module.node(location).kind() == MdKind::Location, "its location must be a `DILocation`")?;
        let fits = self.debug.subprogram.is_none() || self.debug.root(self.module, location) == self.debug.subprogram;
        require(fits, "the scope of its location does not lead to the function's `DISubprogram`")?;
        self.debug.last_owned = Some(location);
        Ok(())
    }

    pub(super) fn check_assign_id(&mut self, function: FunctionRef<'_>, id: Node<'_>) -> Checked {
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
}
