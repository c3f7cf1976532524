//! Upgrading older forms, for when the code of two releases meets in one module. Only the forms that a newer release
//! would not read together with its own are rewritten. LLVM's auto-upgrade does the rest when it reads the file.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::{HashMap, HashSet};

use crate::edit::FunctionMut;
use crate::inst::{Alloca, Call, Inst, Phi};
use crate::ir::dialect::Dialect;
use crate::ir::intrinsic::Form;
use crate::ir::{
    AttrKind, AttrListId, AttrSlot, Attribute, ConstExpr, Constant, DebugRecord, FunctionId, InRange, InstId, MdField,
    MdId, MdKey, MdKind, MdValue, Module, Position, Type, Value,
};
use crate::spec::history::{Feature, constant_expression};
use crate::spec::intrinsics::{ADDRESS_OF_VARIABLE, Intrinsic};
use crate::spec::release::{LlvmRelease, Releases};
use crate::traits::Operands;

impl Module {
    /// Makes it a module for these releases, and rewrites the older forms that they do not read. What has no newer form
    /// stays, and [`check_llvm_release`](Self::check_llvm_release) reports it. Modules meet this way before they are
    /// linked.
    pub fn upgrade_to(&mut self, releases: std::ops::RangeInclusive<LlvmRelease>) {
        self.keep_attrs().rewrite_older_forms(Releases { oldest: *releases.start(), newest: *releases.end() });
    }

    /// Makes a module that is still empty one for the same releases of LLVM as another, whose code it is to hold.
    pub fn take_releases_of(&mut self, other: &Module) {
        self.set_dialect(other.dialect);
    }

    fn rewrite_older_forms(&mut self, releases: Releases) {
        let release = releases.oldest;
        let is_obsolete = |feature: Feature| feature.lifespan().written.newest < release;
        let intrinsics: Vec<_> =
            self.functions().filter_map(|function| Some((function.id(), function.global().recognized()?))).collect();
        let mut marked = BTreeSet::new();
        for (id, known) in intrinsics {
            if let Form::WithExtra(extra) = known.form
                && known.lifespan.written.newest < release
            {
                let is_marker = known.id.is_some_and(Intrinsic::is_lifetime_marker);
                if is_marker {
                    marked.extend(self.direct_calls(id).into_iter().map(|(caller, _)| caller));
                }
                self.drop_argument(id, extra.position.into());
            }
            if known.id.is_some_and(Intrinsic::is_debug_info) && is_obsolete(Feature::DebugIntrinsic) {
                self.turn_into_records(id);
            }
        }
        marked.into_iter().for_each(|function| keep_markers_of_allocas(&mut self.edit(function)));
        if is_obsolete(Feature::InRangeIndex) {
            self.drop_in_range_indices();
        }
        self.expand_expressions(release);
        if is_obsolete(Feature::LocalInUnit) {
            self.retain_locals_in_subprograms(&[MdKey::Enums, MdKey::Globals, MdKey::Imports]);
        }
        self.set_dialect(Dialect { releases, ..Dialect::of(release) });
    }

    /// Drops an argument that newer releases lack. If it follows a pointer, it is an alignment and becomes `align`.
    fn drop_argument(&mut self, intrinsic: FunctionId, position: usize) {
        let signature = self.function(intrinsic).signature().clone();
        let is_pointer = |&at: &usize| matches!(self.ty(self.scalar_type(signature.params[at])), Type::Ptr(_));
        let aligned = position.checked_sub(1).filter(is_pointer);
        let mut declaration = self.edit(intrinsic);
        let mut params = declaration.params().to_vec();
        params.remove(position);
        declaration.set_signature(signature.ret, &params, signature.variadic).expect("a declaration uses nothing");
        self.global_mut(intrinsic).attrs = AttrListId::EMPTY;
        self.recognize_intrinsic(intrinsic.global());

        let ty = self.global(intrinsic).value_type();
        for (caller, id) in self.direct_calls(intrinsic) {
            let Some(mut call) = self.function(caller).get::<Call>(id).cloned() else { continue };
            let moved = |(slot, set)| match slot {
                AttrSlot::Param(at) if at >= position => (at > position).then(|| (AttrSlot::Param(at - 1), set)),
                _ => Some((slot, set)),
            };
            let slots: Vec<_> = self.attr_slots(call.attrs).filter_map(moved).collect();
            call.function_type = ty;
            call.attrs = self.intern_attr_list(slots);
            let bytes = self.integer(call.args.remove(position)).and_then(|bytes| bytes.to_u64());
            if let Some((at, bytes)) = aligned.zip(bytes.filter(|bytes| bytes.is_power_of_two())) {
                call.attrs = self.with_attr(call.attrs, AttrSlot::Param(at), Attribute::Int(AttrKind::Align, bytes));
            }
            self.edit(caller).replace(id, call);
        }
    }

    fn turn_into_records(&mut self, intrinsic: FunctionId) {
        for (caller, call) in self.direct_calls(intrinsic) {
            // A call that gives no record is broken debug info, which LLVM drops too.
            let mut record = self.function(caller).as_debug_record(call);
            if let Some(DebugRecord::Variable { expression, .. }) = &mut record
                && self.global(intrinsic).name() == ADDRESS_OF_VARIABLE
            {
                *expression = self.dereferenced(*expression);
            }
            let mut function = self.edit(caller);
            if let Some((record, location)) = record.zip(function.location(call)) {
                function.insert_record(Position::before(call), record, location);
            }
            function.erase(call).expect("it has no result");
        }
    }

    fn dereferenced(&mut self, expression: MdId) -> MdId {
        let [deref, fragment] =
            ["DW_OP_deref", "DW_OP_LLVM_fragment"].map(|op| MdValue::Keyword(self.intern_symbol(op)));
        let mut fields: Vec<MdField> = self.node(expression).fields().collect();
        let end = fields.iter().position(|field| field.value == fragment).unwrap_or(fields.len());
        fields.insert(end, deref.into());
        self.intern_node(MdKind::Expression, &fields)
    }

    fn constant_values(&self) -> impl Iterator<Item = (Value, &Constant)> {
        let constants = self.constants.items().iter().enumerate();
        constants.map(|(index, (_, constant))| {
            let mut names_global = matches!(constant, Constant::BlockAddress { .. });
            constant.for_each_operand(|part| names_global |= part.names_global());
            (Value::constant(index, names_global), constant)
        })
    }

    /// Drops the index form of `inrange`. It is only a promise, so the code is right without it.
    fn drop_in_range_indices(&mut self) {
        let marked = self.constant_values().filter_map(|(value, constant)| match constant {
            Constant::Expr(expr) if matches!(expr.in_range, Some(InRange::Index(_))) && value.names_global() => {
                Some((value, Constant::Expr(Box::new(ConstExpr::new(expr.inst.clone())))))
            }
            _ => None,
        });
        let marked: Vec<_> = marked.collect();
        let pairs: Vec<_> =
            marked.into_iter().map(|(old, plain)| (old, self.intern_constant(self.type_of(old), plain))).collect();
        if !pairs.is_empty() {
            self.replace_global_uses_where(&pairs, |_, _| true);
        }
    }

    /// Replaces the constant expressions that `release` does not read with instructions, where they are operands.
    fn expand_expressions(&mut self, release: LlvmRelease) {
        // The parts of a constant come before it.
        let mut unsupported = HashMap::new();
        for (value, constant) in self.constant_values() {
            let Constant::Expr(expr) = constant else { continue };
            let is_read = constant_expression(expr.inst.opcode().mnemonic()).is_none_or(|read| release <= read.newest);
            if !is_read || expr.inst.operands().any(|part| unsupported.contains_key(&part)) {
                unsupported.insert(value, expr.inst.clone());
            }
        }
        if unsupported.is_empty() {
            return;
        }
        for id in self.definitions() {
            let function = self.function(id);
            let holds =
                |&inst: &InstId| function.inst(inst).operands().any(|operand| unsupported.contains_key(&operand));
            let users: Vec<_> = function.insts().filter(holds).collect();
            users.into_iter().for_each(|user| expand_operands(&mut self.edit(id), user, &unsupported));
        }
    }

    /// Moves function-local entities from these lists of each compile unit to the `retainedNodes` of their subprograms.
    pub(crate) fn retain_locals_in_subprograms(&mut self, lists: &[MdKey]) {
        let mut retained = BTreeMap::<MdId, Vec<MdId>>::new();
        for unit in self.named_metadata("llvm.dbg.cu").to_vec() {
            for &key in lists {
                let Some(list) = self.node(unit).child(key) else { continue };
                let mut kept = Vec::new();
                for member in list.children().map(|member| self.node(member)) {
                    let scope = member.child(MdKey::Var).unwrap_or(member).child(MdKey::Scope);
                    let is_local = |scope: &crate::ir::Node<'_>| super::scan::is_local_scope(*scope);
                    match scope.filter(is_local).and_then(|scope| scope.subprogram()) {
                        Some(subprogram) => retained.entry(subprogram.id()).or_default().push(member.id()),
                        None => kept.push(member.id()),
                    }
                }
                if kept.len() < list.children().count() {
                    self.set_node_list(unit, key, kept);
                }
            }
        }
        for (subprogram, added) in retained {
            let own = self.node(subprogram).child(MdKey::RetainedNodes).into_iter().flat_map(|list| list.children());
            let mut seen = HashSet::new();
            let all = own.chain(added).filter(|&node| seen.insert(node)).collect();
            self.set_node_list(subprogram, MdKey::RetainedNodes, all);
        }
    }
}

/// In newer releases a lifetime marker takes only an `alloca`. Dropping only some markers of a slot would change its
/// live range, so a function with a marker on any other pointer loses all its markers.
fn keep_markers_of_allocas(function: &mut FunctionMut<'_>) {
    let is_marker =
        |&inst: &InstId| function.inst(inst).intrinsic(function.module()).is_some_and(Intrinsic::is_lifetime_marker);
    let markers: Vec<_> = function.insts().filter(is_marker).collect();
    let marks_alloca = |&marker: &InstId| {
        let slot = function.inst(marker).call_site().and_then(|call| call.args.last()?.as_inst());
        slot.is_some_and(|slot| function.get::<Alloca>(slot).is_some())
    };
    if !markers.iter().all(marks_alloca) {
        function.erase_all(&markers).expect("they have no results");
    }
}

fn expand_operands(function: &mut FunctionMut<'_>, user: InstId, unsupported: &HashMap<Value, Inst>) {
    let operands: Vec<_> =
        function.inst(user).operands().enumerate().filter(|(_, old)| unsupported.contains_key(old)).collect();
    // Expansions are cached by insertion point, since the entries of a phi for one block must stay equal.
    let mut computed = HashMap::<(InstId, Value), Value>::new();
    for (index, root) in operands {
        let from = function.get::<Phi>(user).map(|phi| phi.incoming[index].block);
        let before = from.and_then(|block| function.terminator(block.0)).unwrap_or(user);
        let mut pending = vec![root];
        while let Some(&value) = pending.last() {
            let needs_expansion =
                |part: &Value| unsupported.contains_key(part) && !computed.contains_key(&(before, *part));
            let waiting = pending.len();
            pending.extend(unsupported[&value].operands().filter(needs_expansion));
            if pending.len() == waiting && pending.pop().as_ref().is_some_and(needs_expansion) {
                let new = function.insert(Position::before(before), unsupported[&value].clone());
                for (at, part) in unsupported[&value].operands().enumerate() {
                    computed.get(&(before, part)).into_iter().for_each(|&part| function.set_operand(new, at, part));
                }
                computed.insert((before, value), new.into());
            }
        }
        function.set_operand(user, index, computed[&(before, root)]);
    }
}
