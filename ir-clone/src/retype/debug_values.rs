//! The locations of variables. One stays only if the variable's type and its storage have changed alike.

use hashbrown::HashMap;
use ir_core::inst::Alloca;
use ir_core::{
    Attachment, Constant, DebugRecord, FunctionId, FunctionRef, InstId, Intrinsic, Item, MdId, MdKey, MdKind,
    MdOperand, Module, Node, RecordKind, TypeId, Value,
};

use super::debug_types::{self, Fate, set_field};
use super::memory::MemoryPlan;
use super::types::TypeMap;

/// Runs while the bodies still have their old types.
pub(super) fn follow(module: &mut Module, types: &TypeMap, memory: &MemoryPlan) {
    if module.named_metadata("llvm.dbg.cu").is_empty() {
        return;
    }
    let fates = debug_types::follow(module, types);
    let judge = Judge { types, memory, fates };
    let empty = module.intern_node(MdKind::Expression, &[]);
    for id in module.definitions() {
        let function = module.function(id);
        let items = function.blocks().flat_map(|block| function.body().block_items(block));
        let stale: Vec<Item> = items.filter(|&item| judge.is_stale(function, item)).collect();
        stale.into_iter().for_each(|item| drop_location(module, id, item, empty));
    }
    judge.follow_globals(module, empty);
}

struct Judge<'a> {
    types: &'a TypeMap,
    memory: &'a MemoryPlan,
    fates: HashMap<MdId, Fate>,
}

/// Whether an expression gives the whole of its operand, or of what that points to.
fn is_whole(expression: Node<'_>) -> bool {
    let is_at = |index, word| expression.operand_is_keyword(index, word);
    match expression.fields().len() {
        0 => true,
        1 => is_at(0, "DW_OP_deref"),
        // The address space of a GPU's variable.
        4 => is_at(0, "DW_OP_constu") && is_at(2, "DW_OP_swap") && is_at(3, "DW_OP_xderef"),
        _ => false,
    }
}

impl Judge<'_> {
    fn fate_of(&self, variable: Node<'_>) -> Fate {
        variable.child(MdKey::Type).and_then(|ty| self.fates.get(&ty.id()).copied()).unwrap_or(Fate::Stays)
    }

    /// Whether storage of the old type `ty` still holds a variable with this fate.
    fn holds(&self, fate: Fate, ty: TypeId) -> bool {
        match fate {
            Fate::Stays => !self.types.is_reshaped(ty),
            Fate::Follows { new, .. } => {
                self.types.is_reshaped(ty) && self.types.size(ty).is_some_and(|size| size.new * 8 == new)
            }
            Fate::Lost => false,
        }
    }

    fn is_stale(&self, function: FunctionRef<'_>, item: Item) -> bool {
        let fits =
            |operand, variable, expression, is_address| self.fits(function, operand, variable, expression, is_address);
        let record = match item {
            Item::Record(record) => function.body().record(record),
            Item::Inst(call) => &match function.as_debug_record(call) {
                Some(record) => record,
                None => return false,
            },
        };
        match record {
            DebugRecord::Variable { kind, value, variable, expression, .. } => {
                !fits(value, *variable, *expression, *kind == RecordKind::Declare)
            }
            DebugRecord::Assign(assign) => {
                !fits(&assign.value, assign.variable, assign.expression, false)
                    || !fits(&assign.address, assign.variable, assign.address_expression, true)
            }
            _ => false,
        }
    }

    fn fits(
        &self,
        function: FunctionRef<'_>,
        operand: &MdOperand,
        variable: MdId,
        expression: MdId,
        is_address: bool,
    ) -> bool {
        let module = function.module();
        let (fate, expression) = (self.fate_of(module.node(variable)), module.node(expression));
        let values: &[Value] = match operand {
            MdOperand::Value(value) => std::slice::from_ref(value),
            MdOperand::ArgList(values) => values,
            _ => &[],
        };
        if !is_whole(expression) {
            let may_move = |&value: &Value| {
                let ty = function.type_of(value);
                self.types.is_reshaped(ty)
                    || self.types.holds_pointer(ty) && self.memory.functions.contains(function.id())
            };
            return fate == Fate::Stays && !values.iter().any(may_move);
        }
        let &[value] = values else { return true };
        if matches!(module.constant(value), Some(Constant::Poison | Constant::Undef)) {
            return true;
        }
        if !is_address && expression.fields().len() == 0 {
            return self.holds(fate, function.type_of(value));
        }
        match value.as_inst().and_then(|slot| function.body().get::<Alloca>(slot)) {
            Some(slot) if slot.count.is_none() && (!is_address || expression.fields().len() != 1) => {
                self.holds(fate, slot.ty)
            }
            _ => fate != Fate::Lost,
        }
    }

    fn follow_globals(&self, module: &mut Module, empty: MdId) {
        let describe = |node: Node<'_>| {
            let is_whole = node.child(MdKey::Expr).is_none_or(is_whole);
            Some((
                self.fate_of(node.child(MdKey::Var).filter(|_| node.kind() == MdKind::GlobalVariableExpression)?),
                is_whole,
            ))
        };
        let mut kept_lists = Vec::new();
        for global in module.globals() {
            let is_kept = |attachment: &&Attachment| match describe(module.node(attachment.node)) {
                Some((fate, is_whole)) => (is_whole || fate == Fate::Stays) && self.holds(fate, global.value_type()),
                None => true,
            };
            let all = module.attachments(global.attachments());
            let kept: Vec<Attachment> = all.iter().filter(is_kept).copied().collect();
            kept_lists.extend((kept.len() < all.len()).then_some((global.id(), kept)));
        }
        for (global, kept) in kept_lists {
            let kept = module.intern_attachments(&kept);
            module.set_global_attachments(global, kept);
        }
        // A constant's bits, or a fragment of the old layout.
        let pairs = module.nodes().filter(|node| node.kind() == MdKind::GlobalVariableExpression);
        let is_stale = |node: &Node<'_>| matches!(describe(*node), Some((fate, false)) if fate != Fate::Stays);
        for node in pairs.filter(is_stale).map(Node::id).collect::<Vec<_>>() {
            set_field(module, node, MdKey::Expr, Some(empty.into()));
        }
    }
}

/// Says that the whole variable has no known value from here on.
fn drop_location(module: &mut Module, function: FunctionId, item: Item, empty: MdId) {
    let poison = MdOperand::Value(module.const_poison(TypeId::PTR));
    let mut function = module.edit(function);
    match item {
        Item::Record(id) if matches!(function.record(id), DebugRecord::Variable { kind: RecordKind::Declare, .. }) => {
            function.erase_record(id);
        }
        Item::Record(id) => function.edit_record(id, |record| match record {
            DebugRecord::Variable { value, expression, .. } => (*value, *expression) = (poison, empty),
            DebugRecord::Assign(assign) => {
                (assign.value, assign.expression) = (poison.clone(), empty);
                (assign.address, assign.address_expression) = (poison, empty);
            }
            _ => {}
        }),
        Item::Inst(call) => drop_call_location(&mut function, call, poison, empty),
    }
}

fn drop_call_location(function: &mut ir_core::FunctionMut<'_>, call: InstId, poison: MdOperand, empty: MdId) {
    if function.inst(call).intrinsic(function.module()) == Some(Intrinsic::DbgDeclare) {
        function.erase(call).expect("it has no result");
        return;
    }
    for (position, operand) in
        [(0, poison.clone()), (2, MdOperand::Node(empty)), (4, poison), (5, MdOperand::Node(empty))]
    {
        if function.metadata_arg(call, position).is_some() {
            let operand = function.add_md_operand(operand);
            // The callee is operand 0.
            function.set_operand(call, position + 1, Value::from(operand));
        }
    }
}
