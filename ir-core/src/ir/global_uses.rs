//! Who uses a global, across the module.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use hashbrown::{HashMap, HashSet};

use super::body::Row;
use crate::ir::{
    Constant, FunctionId, GlobalId, GlobalOperand, InstId, MdId, MdValue, Module, Type, Use, User, Value, ValueKind,
};
use crate::traits::{Mapper, Operands, RemapClone};

/// Something that may hold a value directly.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum GlobalUser {
    Body(FunctionId),
    Global(GlobalId),
    /// One field, so that a query need not search a long node.
    Node(MdId, u32),
    Constant(Value),
}

/// For each value that names a global, everything that ever used it. Edits only add entries, so a query checks that
/// each user still holds the value.
#[derive(Default)]
pub(crate) struct UserIndex(HashMap<Value, Vec<GlobalUser>>);

/// The index, once something has asked for it. A copy of the module starts without one.
#[derive(Default)]
pub(crate) struct LazyUserIndex(OnceLock<UserIndex>);

impl Clone for LazyUserIndex {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl LazyUserIndex {
    #[inline]
    pub fn get_mut(&mut self) -> Option<&mut UserIndex> {
        self.0.get_mut()
    }
}

impl UserIndex {
    #[inline]
    pub fn note(&mut self, value: Value, user: GlobalUser) {
        if value.names_global() {
            let users = self.0.entry(value).or_default();
            if users.last() != Some(&user) {
                users.push(user);
            }
        }
    }

    pub fn note_row(&mut self, row: &Row, function: FunctionId) {
        row.operands().for_each(|value| self.note(value, GlobalUser::Body(function)));
    }

    fn note_node(&mut self, nodes: &super::metadata::NodeStore, id: MdId) {
        for (index, field) in (0..).zip(nodes.fields(id)) {
            if let Some(value) = field.value.as_constant() {
                self.note(value, GlobalUser::Node(id, index));
            }
        }
    }

    fn build(module: &Module) -> Self {
        let mut index = Self::default();
        for (at, (_, constant)) in module.constants.items().iter().enumerate() {
            constant.for_each_operand(|value| index.note(value, GlobalUser::Constant(Value::constant(at, true))));
        }
        for global in module.globals() {
            global.operands().for_each(|(_, value)| index.note(value, GlobalUser::Global(global.id())));
        }
        for function in module.functions() {
            function.for_each_operand(|value| index.note(value, GlobalUser::Body(function.id())));
        }
        (0..module.nodes.len()).for_each(|at| index.note_node(&module.nodes, MdId::new(at)));
        index
    }
}

/// A use of a global. `holds` is the value of the operand or field: the global, or a constant that contains it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GlobalUse {
    /// A `call`, `invoke` or `callbr` has it as its callee, whatever signature the call assumes.
    Call {
        /// The caller.
        function: FunctionId,
        /// The call.
        inst: InstId,
    },
    /// Any other operand in a function's body.
    Operand {
        /// The function.
        function: FunctionId,
        /// The operand.
        site: Use,
        /// Its value.
        holds: Value,
    },
    /// An initialiser, an aliasee, a personality or the like.
    Global {
        /// The global that has it.
        user: GlobalId,
        /// Which of its operands.
        operand: GlobalOperand,
        /// That operand's value.
        holds: Value,
    },
    /// A metadata node, which may itself be unused.
    Node {
        /// The node.
        node: MdId,
        /// The position of the field.
        index: usize,
        /// That field's value.
        holds: Value,
    },
}

impl GlobalUse {
    /// Whether the program gets hold of the global's address here, which neither a call nor metadata does.
    pub(crate) fn takes_address(&self) -> bool {
        !matches!(self, Self::Call { .. }) && !self.is_metadata()
    }

    /// The function or other global that the use is in; `None` for a metadata node.
    pub fn owner(&self) -> Option<GlobalId> {
        match *self {
            Self::Call { function, .. } | Self::Operand { function, .. } => Some(function.into()),
            Self::Global { user, .. } => Some(user),
            Self::Node { .. } => None,
        }
    }

    /// Whether it is in a node, a debug record or a metadata operand, and so does nothing at run time.
    pub fn is_metadata(&self) -> bool {
        match self {
            Self::Operand { site, .. } => !matches!(site.user, User::Inst(_)),
            other => matches!(other, Self::Node { .. }),
        }
    }
}

impl Module {
    #[inline]
    pub(crate) fn note_global_user(&mut self, value: Value, user: GlobalUser) {
        if let Some(index) = self.global_users.get_mut() {
            index.note(value, user);
        }
    }

    pub(crate) fn note_constant(&mut self, constant: Value) {
        if let Some(index) = self.global_users.get_mut() {
            self.constants.items()[constant.index()]
                .1
                .for_each_operand(|value| index.note(value, GlobalUser::Constant(constant)));
        }
    }

    #[inline]
    pub(crate) fn note_node(&mut self, id: MdId) {
        if let Some(index) = self.global_users.get_mut() {
            index.note_node(&self.nodes, id);
        }
    }

    /// Every use of a global, or of a constant that names one, also from inside other constants.
    /// A `blockaddress` is no use of its function; ask for the uses of [`block_addresses`](Self::block_addresses).
    ///
    /// The first call indexes the module, and edits keep the index current.
    pub fn global_uses(&self, global: impl Into<Value>) -> Vec<GlobalUse> {
        self.uses_and_wrappers(vec![global.into()]).0
    }

    /// Each call whose callee is this function itself, as its caller and its instruction.
    pub fn direct_calls(&self, callee: FunctionId) -> Vec<(FunctionId, InstId)> {
        let call = |found| if let GlobalUse::Call { function, inst } = found { Some((function, inst)) } else { None };
        self.global_uses(callee).into_iter().filter_map(call).collect()
    }

    /// The uses of some values, and their *wrappers*: the constants that contain them, at any depth.
    pub(super) fn uses_and_wrappers(&self, mut held: Vec<Value>) -> (Vec<GlobalUse>, Vec<Value>) {
        let index = self.global_users.0.get_or_init(|| UserIndex::build(self));
        let mut uses = Vec::new();
        let roots = held.len();
        let mut seen = HashSet::new();
        let mut next = 0;
        while let Some(&holds) = held.get(next) {
            next += 1;
            let mut users = index.0.get(&holds).cloned().unwrap_or_default();
            users.sort_unstable();
            users.dedup();
            for user in users {
                match user {
                    GlobalUser::Body(function) if self.has_global(function) => {
                        let is_root = next <= roots;
                        let body = self.function(function);
                        uses.extend(body.uses(holds).map(|site| match site.user {
                            User::Inst(inst) if is_root && site.index == 0 && body.inst(inst).call_site().is_some() => {
                                GlobalUse::Call { function, inst }
                            }
                            _ => GlobalUse::Operand { function, site, holds },
                        }));
                    }
                    GlobalUser::Global(user) if self.has_global(user) => {
                        let operands = self.global(user).operands().filter(|(_, value)| *value == holds);
                        uses.extend(operands.map(|(operand, _)| GlobalUse::Global { user, operand, holds }));
                    }
                    GlobalUser::Node(node, index) if self.node(node).operand(index as usize) == Some(holds.into()) => {
                        uses.push(GlobalUse::Node { node, index: index as usize, holds });
                    }
                    GlobalUser::Constant(wrapper) if seen.insert(wrapper) => held.push(wrapper),
                    _ => {}
                }
            }
        }
        (uses, held.split_off(roots))
    }

    /// Empties the fields of nodes that hold one of these values, or a constant around one.
    pub(super) fn clear_in_nodes(&mut self, values: &[Value]) {
        let mut in_nodes = BTreeMap::<MdId, Vec<_>>::new();
        for site in self.uses_and_wrappers(values.to_vec()).0 {
            if let GlobalUse::Node { node, index, holds } = site {
                let ty = self.type_of(holds);
                let is_alone = self.node(node).fields().len() == 1 && matches!(self.ty(ty), Type::Ptr(_));
                let empty = if is_alone { self.intern_constant(ty, Constant::Null).into() } else { MdValue::Null };
                in_nodes.entry(node).or_default().push((index, empty));
            }
        }
        for (node, values) in in_nodes {
            self.edit_node(node, |fields| values.into_iter().for_each(|(index, empty)| fields[index].value = empty));
        }
    }

    /// Makes every use of a global use the constant `new`.
    ///
    /// # Panics
    /// If `old` names no global, or `new` is not a constant of the same type.
    #[track_caller]
    pub fn replace_global_uses(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        self.replace_global_uses_where(&[(old.into(), new.into())], |_, _| true);
    }

    /// Like [`replace_global_uses`](Self::replace_global_uses), for the uses that `pick` accepts, and for many pairs of
    /// old and new at once. A table that holds many of them is rebuilt once, and not once for each.
    ///
    /// # Panics
    /// As [`replace_global_uses`](Self::replace_global_uses) does, for any pair.
    #[track_caller]
    pub fn replace_global_uses_where(
        &mut self,
        pairs: &[(Value, Value)],
        mut pick: impl FnMut(&Module, &GlobalUse) -> bool,
    ) {
        for &(old, new) in pairs {
            assert!(old.names_global(), "{old:?} is no global, and has none inside");
            self.assert_not_erased(new);
            assert!(self.type_of(old) == self.type_of(new), "a global can only be replaced by a constant of its type");
        }
        let (mut uses, wrappers) = self.uses_and_wrappers(pairs.iter().map(|&(old, _)| old).collect());
        uses.retain(|site| pick(self, site));
        let mut rebuilt =
            Substitution { done: pairs.iter().copied().collect(), wrappers: wrappers.into_iter().collect() };
        let mut in_nodes = BTreeMap::<MdId, Vec<_>>::new();
        let mut takes_address = false;
        for site in uses {
            takes_address |= site.takes_address();
            match site {
                GlobalUse::Call { function, inst } => {
                    let old = self.function(function).inst(inst).call_site().expect("it is a call").callee;
                    self.edit(function).set_use(Use { user: User::Inst(inst), index: 0 }, rebuilt.value(old))
                }
                GlobalUse::Operand { function, site, holds } => {
                    let value = rebuilt.apply(self, holds);
                    self.edit(function).set_use(site, value);
                }
                GlobalUse::Global { user, operand, holds } => {
                    let value = rebuilt.apply(self, holds);
                    self.set_global_operand(user, operand, Some(value));
                }
                GlobalUse::Node { node, index, holds } => {
                    in_nodes.entry(node).or_default().push((index, rebuilt.apply(self, holds)));
                }
            }
        }
        for (node, values) in in_nodes {
            self.edit_node(node, |fields| {
                values.into_iter().for_each(|(index, value)| fields[index].value = value.into())
            });
        }
        if takes_address {
            pairs.iter().for_each(|&(_, new)| self.weaken_for_new_address(new));
        }
    }
}

/// Rebuilds the constants around a replaced value, each once and only when a use needs it.
struct Substitution {
    done: HashMap<Value, Value>,
    wrappers: HashSet<Value>,
}

impl Substitution {
    fn apply(&mut self, module: &mut Module, root: Value) -> Value {
        let mut pending = vec![root];
        while let Some(&value) = pending.last() {
            if self.done.contains_key(&value) {
                pending.pop();
                continue;
            }
            let constant = module.constant(value).expect("only constants wrap a value");
            let waiting = pending.len();
            constant.for_each_operand(|part| {
                if self.wrappers.contains(&part) && !self.done.contains_key(&part) {
                    pending.push(part);
                }
            });
            if pending.len() == waiting {
                let rebuilt = match constant {
                    // These wrap nothing but a global, so another constant takes the place of the whole.
                    Constant::DsoLocalEquivalent(global) | Constant::NoCfi(global)
                        if self.value((*global).into()).kind() == ValueKind::Constant =>
                    {
                        self.value((*global).into())
                    }
                    _ => {
                        let constant = constant.remap_clone(self);
                        module.intern_constant(module.type_of(value), constant)
                    }
                };
                self.done.insert(value, rebuilt);
            }
        }
        self.done[&root]
    }
}

impl Mapper for Substitution {
    fn value(&mut self, value: Value) -> Value {
        self.done.get(&value).copied().unwrap_or(value)
    }
}
