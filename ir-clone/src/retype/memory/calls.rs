//! Reading parameters, returns, calls and users' instructions into the graph.

use ir_core::analysis::{AccessSize, LaneAddresses, MemoryAccess};
use ir_core::inst::CallSite;
use ir_core::spec::retyping::{Allocator, PointerUse, pointer_use};
use ir_core::{
    AttrListId, AttrSlot, Attribute, Constant, FunctionRef, Inst, InstId, Intrinsic, Operands, Reference, TypeId, Value,
};

use super::graph::{Action, Origin};
use super::layout::Layouts;
use super::scan::Scanner;
use crate::retype::error::Cause;

/// The position of the result among the cells of a function.
const RESULT: usize = usize::MAX;

impl<'a> Scanner<'a> {
    pub fn scan_params(&mut self, function: FunctionRef<'a>) {
        let global = function.global();
        for (position, &param) in function.body().params().iter().enumerate() {
            self.load(param.into(), function.id().into(), Some((global.value_type(), position)));
            self.scan_pointee_types(param.into(), global.attrs, position);
            if let Some(align) = function.attrs(AttrSlot::Param(position)).align() {
                self.act(param.into(), Action::Promise(position, align));
            }
        }
    }

    /// Notes the types of `byval`, `sret` and their like.
    fn scan_pointee_types(&mut self, pointer: Value, attrs: AttrListId, position: usize) {
        for attribute in self.layouts.module.attrs(attrs, AttrSlot::Param(position)).known() {
            if let Attribute::Type(_, ty) = *attribute {
                self.act(pointer, Action::View(ty));
            }
        }
    }

    /// A return, a call, or a user's instruction.
    pub fn scan_by_role(&mut self, result: Value, inst: &Inst) {
        let (function, id) = self.function.zip(result.as_inst()).expect("no constant has a role");
        if let Some(value) = inst.returned_value() {
            self.store(value, function.id().into(), Some((function.global().value_type(), RESULT)));
        }
        let mut known = Vec::new();
        match inst.call_site() {
            Some(call) => {
                self.scan_call(function, id, call);
                let bundled = call.bundles.iter().flat_map(|bundle| bundle.operands.iter());
                bundled.for_each(|&operand| self.hand_over(operand, Cause::Escapes));
            }
            None if matches!(inst, Inst::Custom(_)) => {
                known = self.scan_stated_accesses(function, id);
                self.take_over(result);
            }
            None => {}
        }
        if let Inst::Custom(_) = inst {
            let of_call = inst.call_site().map_or(0, |call| 1 + call.args.len());
            for operand in inst.operands().skip(of_call) {
                if inst.returned_value() != Some(operand) && !known.contains(&operand) {
                    self.hand_over(operand, Cause::Escapes);
                }
            }
        }
    }

    /// Gives the addresses at which a user's instruction accesses one of its own types, with no pointer in it.
    fn scan_stated_accesses(&mut self, function: FunctionRef<'a>, id: InstId) -> Vec<Value> {
        let Layouts { module, types } = self.layouts;
        let mut own_types = vec![function.result_type(id)];
        function.inst(id).visit(&mut |reference| match reference {
            Reference::Type(ty) => own_types.push(ty),
            Reference::Value(value) => own_types.push(function.type_of(value)),
            _ => {}
        });
        own_types.retain(|&ty| !types.holds_pointer(ty));
        let mut addresses = Vec::new();
        for access in function.memory_accesses(id, &types.layout) {
            let has_size =
                |ty| types.facts(module, ty).is_some_and(|facts| access.size == AccessSize::Fixed(facts.store_size()));
            let mut fitting = own_types.iter().copied().filter(|&ty| has_size(ty));
            match fitting.next() {
                Some(ty) if fitting.all(|other| other == ty) => self.act(access.address, Action::Access(ty)),
                _ => self.hand_over(access.address, Cause::Escapes),
            }
            addresses.push(access.address);
        }
        addresses
    }

    fn scan_call(&mut self, function: FunctionRef<'a>, id: InstId, call: CallSite<'_>) {
        let module = self.layouts.module;
        let result = id.into();
        let callee = module.as_function(call.callee).map(|callee| module.function(callee));
        if callee.is_none_or(|callee| callee.global().value_type() != call.function_type) {
            self.act(call.callee, Action::View(call.function_type));
        }
        if let Some(callee) = callee.filter(|callee| callee.is_declaration()) {
            let allocator = Allocator::named(&callee.name()).filter(|allocator| allocator.params == call.args.len());
            let is_known = match (callee.intrinsic(), allocator) {
                (Some(intrinsic), _) => self.scan_intrinsic(function, id, call, intrinsic),
                (None, Some(allocator)) => {
                    self.scan_allocator(result, call, allocator);
                    true
                }
                (None, None) => false,
            };
            if !is_known {
                self.scan_outside_call(result, call);
            }
            return;
        }
        if let Some(Constant::InlineAsm(_)) = module.constant(call.callee) {
            return self.scan_outside_call(result, call);
        }
        let fixed = module.ty(call.function_type).as_function().map_or(0, |signature| signature.params.len());
        for (position, &arg) in call.args.iter().enumerate() {
            self.scan_pointee_types(arg, call.attrs, position);
            if position < fixed {
                self.store(arg, call.callee, Some((call.function_type, position)));
            } else {
                // The list may be passed on to `vprintf` and its like.
                self.hand_over(arg, Cause::Variadic);
            }
        }
        self.load(result, call.callee, Some((call.function_type, RESULT)));
    }

    fn scan_outside_call(&mut self, result: Value, call: CallSite<'_>) {
        for (position, &arg) in call.args.iter().enumerate() {
            self.hand_over(arg, Cause::Escapes);
            self.scan_pointee_types(arg, call.attrs, position);
        }
        self.take_over(result);
    }

    fn scan_allocator(&mut self, result: Value, call: CallSite<'_>, allocator: Allocator) {
        if allocator.gives_block {
            let origin = self.node(result).map(|node| (node, Origin::Heap));
            self.graph.origins.extend(origin);
        }
        if allocator.gives_block && allocator.takes_block {
            self.copy(call.args[0], result);
        }
        if !allocator.size.is_empty() {
            let block = if allocator.gives_block { result } else { call.args[0] };
            self.act(block, Action::Length { positions: allocator.size, source: None, is_allocation: true });
        }
    }

    /// Whether what it does with its pointers is known.
    fn scan_intrinsic(
        &mut self,
        function: FunctionRef<'a>,
        id: InstId,
        call: CallSite<'_>,
        intrinsic: Intrinsic,
    ) -> bool {
        match pointer_use(intrinsic) {
            Some(PointerUse::Ignores) => return true,
            Some(PointerUse::Returns) => {
                self.copy(call.args[0], id.into());
                return true;
            }
            None => {}
        }
        let accesses: Vec<MemoryAccess> = function.memory_accesses(id, &self.layouts.types.layout).collect();
        let Some(last) = accesses.last() else { return false };
        if let Some(lanes) = last.lanes {
            let vector = if last.kind.writes() { function.type_of(call.args[0]) } else { function.result_type(id) };
            // Some forms have the alignment as an argument, or a stride in bytes.
            let is_plain = |&arg: &Value| {
                arg == last.address || self.layouts.module.ty(function.type_of(arg)).vector_len().is_some()
            };
            if self.layouts.types.holds_pointer(vector) || !call.args.iter().all(is_plain) {
                return false;
            }
            let lane = self.layouts.module.scalar_type(vector);
            let is_scattered = lanes.addresses == LaneAddresses::Scattered;
            self.act(last.address, if is_scattered { Action::View(lane) } else { Action::Step(lane) });
            return true;
        }
        let source = if let [read, _] = accesses[..] { self.node(read.address) } else { None };
        let is_in_bytes = accesses.len() == 2 || function.type_of(call.args[1]) == TypeId::I8;
        if last.ordering.is_some() || !is_in_bytes || intrinsic == Intrinsic::ExperimentalMemsetPattern {
            return false;
        }
        if accesses.len() == 1 && self.layouts.module.integer(call.args[1]).is_none_or(|byte| !byte.is_zero()) {
            self.act(last.address, Action::Leave(Cause::Bits));
        }
        if let Some((source, target)) = source.zip(self.node(last.address)) {
            self.graph.join(source, target);
        }
        self.act(last.address, Action::Length { positions: &[2], source, is_allocation: false });
        true
    }
}
