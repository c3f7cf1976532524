//! Debug records, and the `llvm.dbg.*` calls that LLVM reads as records.

use super::Verifier;
use super::debug_expressions::is_entry_value;
use crate::inst::rules::{Checked, require};
use crate::ir::{
    AttrKind, AttrSlot, Constant, DebugRecord, FunctionRef, InstId, Item, MdId, MdKey, MdKind, MdOperand, RecordId,
    RecordKind, Type, TypeId,
};
use crate::spec::intrinsics::Intrinsic;
use crate::traits::Operands;

/// What a record or a call says of a variable.
struct VariableUse<'a> {
    value: &'a MdOperand,
    variable: MdId,
    expression: MdId,
    is_declare: bool,
}

impl Verifier<'_> {
    pub(super) fn check_record(&mut self, function: FunctionRef<'_>, id: RecordId) {
        let mut are_values = true;
        function
            .row(Item::Record(id).slot())
            .operands()
            .for_each(|value| are_values &= !matches!(function.type_of(value), TypeId::VOID | TypeId::METADATA));
        self.expect(are_values, "a debug record can only describe something that is a value");
        if !self.debug.is_kept {
            return;
        }
        let location = function.location(id);
        if let Some(location) = location
            && let Err(fault) = self.check_owned(location)
            && !self.is_stray_input(function, location)
        {
            self.report(Err(fault));
        }
        let checked = match *function.record(id) {
            DebugRecord::Variable { kind, ref value, variable, expression } => {
                let described = VariableUse { value, variable, expression, is_declare: kind == RecordKind::Declare };
                self.check_variable_use(function, described, location)
            }
            DebugRecord::Assign(ref assign) => {
                let described = VariableUse {
                    value: &assign.value,
                    variable: assign.variable,
                    expression: assign.expression,
                    is_declare: false,
                };
                self.check_variable_use(function, described, location).and_then(|()| {
                    self.check_assignment(function, assign.id, &assign.address, assign.address_expression)
                })
            }
            DebugRecord::Label(label) => self.check_local(label, MdKind::Label, location),
        };
        self.report(checked);
    }

    /// LLVM 22 does not check which function the location of a record is in, though its back end relies on that. So
    /// input may have a stray one, and no edit may make one: a copy has a new subprogram, and inlined code new
    /// locations.
    fn is_stray_input(&self, function: FunctionRef<'_>, location: MdId) -> bool {
        self.module.node(location).kind() == MdKind::Location
            && self.is_from_input(location)
            && function.subprogram().is_some_and(|subprogram| self.is_from_input(subprogram))
    }

    /// The call has today's signature of an `llvm.dbg.*` intrinsic.
    pub(super) fn check_debug_call(&mut self, function: FunctionRef<'_>, id: InstId, intrinsic: Intrinsic) -> Checked {
        let location = function.location(id);
        let operand = |index| function.body().metadata_arg(id, index);
        let node = |index| if let Some(&MdOperand::Node(node)) = operand(index) { Some(node) } else { None };
        if intrinsic == Intrinsic::DbgLabel {
            let Some(label) = node(0) else { return require(false, "it must describe a `DILabel`") };
            return self.check_local(label, MdKind::Label, location);
        }
        let (Some(value), Some(variable), Some(expression)) = (operand(0), node(1), node(2)) else {
            return require(false, "it needs a `DILocalVariable` and a `DIExpression`");
        };
        let described = VariableUse { value, variable, expression, is_declare: intrinsic == Intrinsic::DbgDeclare };
        self.check_variable_use(function, described, location)?;
        match (node(3), operand(4), node(5)) {
            (Some(id), Some(address), Some(expression)) => self.check_assignment(function, id, address, expression),
            _ => require(intrinsic != Intrinsic::DbgAssign, "it needs a `DIAssignID`, an address and a `DIExpression`"),
        }
    }

    fn check_assignment(
        &mut self,
        function: FunctionRef<'_>,
        id: MdId,
        address: &MdOperand,
        expression: MdId,
    ) -> Checked {
        let is_address = matches!(address, MdOperand::Value(_)) || self.is_empty_node(address);
        require(is_address, "the address of an assignment must be one value, or `!{}`")?;
        require(self.module.node(expression).kind() == MdKind::Expression, "its address needs a `DIExpression`")?;
        self.check_assign_id(function, self.module.node(id))
    }

    /// Whether it is the older spelling of a value that is gone.
    fn is_empty_node(&self, operand: &MdOperand) -> bool {
        let MdOperand::Node(node) = *operand else { return false };
        let node = self.module.node(node);
        // The elements of an expression are not operands.
        node.fields().len() == 0 || node.kind() == MdKind::Expression
    }

    /// Checks a variable or a label against the location that describes it.
    fn check_local(&mut self, local: MdId, kind: MdKind, location: Option<MdId>) -> Checked {
        let module = self.module;
        let local = module.node(local);
        ensure!(local.kind() == kind, "it must describe a `{kind}`");
        let Some(location) = location else { return require(false, "it needs a location") };
        let fits = self.debug.scope_root(module, local) == self.debug.scope_root(module, module.node(location));
        ensure!(fits, "its `{kind}` and its location are in different subprograms");
        Ok(())
    }

    fn check_variable_use(
        &mut self,
        function: FunctionRef<'_>,
        described: VariableUse<'_>,
        location: Option<MdId>,
    ) -> Checked {
        let module = self.module;
        let expression = module.node(described.expression);
        require(expression.kind() == MdKind::Expression, "it needs a `DIExpression`")?;
        self.check_local(described.variable, MdKind::LocalVariable, location)?;
        match *described.value {
            MdOperand::Value(address) if described.is_declare => require(
                matches!(module.ty(function.type_of(address)), Type::Ptr(_) | Type::Int(_))
                    || !self.applies_current_rules(),
                "a declared variable needs a pointer or an integer as its address",
            )?,
            MdOperand::Value(_) | MdOperand::ArgList(_) => {}
            ref other => require(self.is_empty_node(other), "it must describe a value, a `DIArgList` or `!{}`")?,
        }
        if is_entry_value(expression) {
            require(has_entry_value(function, described.value), "only a `swiftasync` parameter has an entry value")?;
        }
        self.check_fragment(module.node(described.variable), expression)?;
        let is_own = self.debug.subprogram.is_some()
            && location.is_some_and(|at| module.node(at).child(MdKey::InlinedAt).is_none());
        if is_own { self.check_param_variable(described.variable) } else { Ok(()) }
    }

    fn check_param_variable(&mut self, variable: MdId) -> Checked {
        let module = self.module;
        let Some(number @ 1..) = module.node(variable).int(MdKey::Arg) else { return Ok(()) };
        let first = *self.debug.params.entry(number).or_insert(variable);
        // LLVM merges equal nodes as it reads and this library does not, so only a difference in name or line counts.
        let differs = |key| module.node(first).get(key) != module.node(variable).get(key);
        let is_other =
            first != variable && (module.node(first).is_distinct() || differs(MdKey::Name) || differs(MdKey::Line));
        ensure!(!is_other, "two variables describe parameter number {number}");
        Ok(())
    }
}

/// Before code generation, only a `swiftasync` parameter is known to arrive in a register.
fn has_entry_value(function: FunctionRef<'_>, operand: &MdOperand) -> bool {
    let MdOperand::Value(value) = *operand else { return false };
    let position = function.params().iter().position(|&param| value == param);
    position.is_some_and(|index| function.attrs(AttrSlot::Param(index)).has(AttrKind::SwiftAsync))
        || matches!(function.module().constant(value), Some(Constant::Undef | Constant::Poison))
}
