//! Tying debug info to a module, its globals and its code.

use super::generated::*;
use crate::edit::{Builder, FunctionMut};
use crate::ir::{
    DebugRecord, FlagBehavior, GlobalId, GlobalKind, Item, MdId, MdKey, MdKind, MdOperand, Module, Node, RecordKind,
    Type, TypeId, Value,
};
use crate::spec::history::Feature;
use crate::spec::intrinsics::Intrinsic;
use crate::spec::targets::Triple;
use crate::traits::IntoValue;
use crate::verify::DEBUG_INFO_VERSION;

/// LLVM's default when no flag sets a version, which every target therefore supports.
const DWARF_VERSION: u32 = 4;

pub(super) fn list_unit(module: &mut Module, unit: MdId) {
    module.named_metadata_mut("llvm.dbg.cu").push(unit);
    if ["Dwarf Version", "CodeView"].iter().all(|format| module.module_flag(format).is_none()) {
        if Triple::new(&module.target_triple).has("msvc") {
            module.set_module_flag(FlagBehavior::Warning, "CodeView", 1);
        } else {
            module.set_module_flag(FlagBehavior::Max, "Dwarf Version", DWARF_VERSION);
        }
    }
    if module.module_flag_u64("Debug Info Version") != Some(DEBUG_INFO_VERSION) {
        module.set_module_flag(FlagBehavior::Warning, "Debug Info Version", DEBUG_INFO_VERSION as u32);
    }
}

impl DICompileUnit {
    /// Attaches a description to each of these global variables, and adds those to the unit's `globals`. Each call
    /// copies that list, so give them all at once.
    ///
    /// # Panics
    /// If one is no variable, or the module's release cannot list it in a unit.
    #[doc(alias = "createGlobalVariableExpression")]
    #[track_caller]
    pub fn attach_globals(self, module: &mut Module, globals: impl IntoIterator<Item = (GlobalId, DIGlobalVariable)>) {
        let address = DIExpression::new().build(module);
        let mut described = Vec::new();
        for (global, variable) in globals {
            let is_variable = module.global(global).kind() == GlobalKind::Variable;
            assert!(is_variable, "@{} is no variable", module.global(global).name());
            described.push((global, DIGlobalVariableExpression::new(variable, address).build(module)));
        }
        let all = self.globals(module).into_iter().chain(described.iter().map(|&(_, node)| node));
        self.edit(module).globals(all).build(module);
        described.into_iter().for_each(|(global, node)| module.set_global_attachment(global, "dbg", node.into()));
    }
}

impl DISubprogram {
    /// Makes it the `!dbg` of a function, and of no other. A definition is for a function that has a body, or will.
    ///
    /// LLVM wants a location on a call between two functions that have debug info, so the calls from and to this one
    /// that lack it get line 0.
    ///
    /// # Panics
    /// If the function has a body and this is a declaration, or has another subprogram already.
    #[doc(alias = "setSubprogram")]
    #[track_caller]
    pub fn attach(self, function: &mut FunctionMut<'_>) {
        let id = function.id();
        let view = function.view();
        let fits = view.is_declaration() || self.is_definition(view.module());
        assert!(fits, "@{} has a body, so its subprogram must be a definition", view.name());
        assert!(view.subprogram().is_none_or(|old| old == self.0), "@{} has another subprogram", view.name());
        let mut calls: Vec<_> = view.calls().map(|(call, _)| (id, call)).collect();
        let module = function.module_mut();
        module.set_global_attachment(id, "dbg", self.into());
        calls.extend(module.direct_calls(id));
        for (caller, call) in calls {
            module.edit(caller).locate_call(call);
        }
    }
}

impl DILocalVariable {
    /// Inserts a `#dbg_declare`: the variable is at this address for all its life.
    ///
    /// Where one of the module's releases has no records, this and the like insert a call of `llvm.dbg.declare` and the
    /// like.
    ///
    /// # Panics
    /// If the location is in another subprogram than the variable, or does not lead to that of the function.
    #[doc(alias = "insertDeclare")]
    #[track_caller]
    pub fn declare(self, builder: &mut Builder<'_>, address: impl IntoValue, location: DILocation) -> Item {
        let address = address.into_field(builder.module_mut());
        let is_pointer = matches!(builder.module().ty(builder.type_of(address)), Type::Ptr(_));
        assert!(is_pointer, "a variable is declared by its address; for its value, use `set_value`");
        self.describe(builder, (RecordKind::Declare, Intrinsic::DbgDeclare), address, location)
    }

    /// Inserts a `#dbg_value`: from here on, the variable has this value. See [`declare`](Self::declare).
    #[doc(alias = "insertDbgValueIntrinsic")]
    #[track_caller]
    pub fn set_value(self, builder: &mut Builder<'_>, value: impl IntoValue, location: DILocation) -> Item {
        let value = value.into_field(builder.module_mut());
        assert!(builder.type_of(value) != TypeId::VOID, "the instruction has no result to describe");
        self.describe(builder, (RecordKind::Value, Intrinsic::DbgValue), value, location)
    }

    #[track_caller]
    fn describe(self, builder: &mut Builder<'_>, form: (RecordKind, Intrinsic), value: Value, at: DILocation) -> Item {
        let expression = builder.module_mut().intern_node(MdKind::Expression, &[]);
        let record = DebugRecord::variable(form.0, MdOperand::Value(value), self.0, expression);
        let operands = [MdOperand::Value(value), MdOperand::Node(self.0), MdOperand::Node(expression)];
        insert(builder, self.0, record, (form.1, &operands), at)
    }
}

impl DILabel {
    /// Inserts a `#dbg_label`: the label marks this point. See [`DILocalVariable::declare`].
    #[doc(alias = "insertLabel")]
    #[track_caller]
    pub fn place(self, builder: &mut Builder<'_>, location: DILocation) -> Item {
        let call = (Intrinsic::DbgLabel, &[MdOperand::Node(self.0)][..]);
        insert(builder, self.0, DebugRecord::Label(self.0), call, location)
    }
}

/// Inserts the record, or the call that stands for it. `local` is its variable or label.
#[track_caller]
fn insert(
    builder: &mut Builder<'_>,
    local: MdId,
    record: DebugRecord,
    (intrinsic, operands): (Intrinsic, &[MdOperand]),
    location: DILocation,
) -> Item {
    let module = builder.module();
    let subprogram = |node: MdId| module.node(node).subprogram().map(Node::id);
    let name = module.node(local).string(MdKey::Name).unwrap_or_default();
    assert!(subprogram(local) == subprogram(location.0), "`{name}` and its location are in different subprograms");
    let callers = std::iter::successors(Some(location), |at| at.inlined_at(module)).take(module.node_capacity());
    assert!(
        callers.last().and_then(|outermost| subprogram(outermost.0)) == builder.subprogram(),
        "the location of `{name}` is not in the subprogram of @{}; `attach` that first",
        builder.name()
    );
    if module.may_use(Feature::DebugRecord) {
        return builder.debug_record(record, location.0).into();
    }
    let args: Vec<_> = operands.iter().map(|operand| builder.add_md_operand(operand.clone())).collect();
    let call = builder.call_intrinsic(intrinsic, &[], args);
    builder.set_location(call, Some(location.0));
    call.into()
}
