//! Functions.

use std::convert::Infallible;

use super::Printer;
use super::cache::TextKind;
use crate::inst::{Call, Inst};
use crate::ir::body::Row;
use crate::ir::{
    AttachmentsId, AttrSlot, Body, Constant, DebugRecord, FunctionRef, GlobalOperand, InstId, Item, MdId, RecordId,
    TypeId, Value,
};

impl<'m> Printer<'m> {
    /// Writes a definition or a declaration, and makes it the current function.
    pub(crate) fn function(&mut self, function: FunctionRef<'m>) {
        let Ok(()) = self.function_lines(function, |_| Ok::<_, Infallible>(()));
    }

    /// Like [`function`](Self::function), with a call of `between` before each line of the body and at the end.
    pub(super) fn function_lines<E>(
        &mut self,
        function: FunctionRef<'m>,
        mut between: impl FnMut(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let body = function.body();
        self.function_header(function);
        for (index, block) in body.blocks().enumerate() {
            let label = self.locals.of_block(block);
            self.put_if(index > 0, "\n");
            if index > 0 || label.is_named() {
                self.printed_name(label);
                self.put(":\n");
            }
            for item in body.block_items(block) {
                between(self)?;
                self.item_line(body, item);
            }
        }
        self.put_if(!function.is_declaration(), "}\n");
        between(self)
    }

    fn function_header(&mut self, function: FunctionRef<'m>) {
        self.enter(function);
        let global = function.global();
        let signature = function.signature();
        let defined = !function.is_declaration();
        let sets = self.attr_sets(global.attrs);
        self.put(if defined { "define" } else { "declare" });
        if !defined {
            self.attachments(global.attachments(), " ");
        }
        self.linkage(&global);
        self.calling_conv(global.calling_conv);
        self.attr_set(sets.get(AttrSlot::Return));
        self.put(" ");
        self.ty(signature.ret);
        self.put(" ");
        self.global_name(global.id());
        self.put("(");
        self.list(function.params().iter().enumerate(), |printer, (index, &param)| {
            printer.ty(function.param_type(param));
            printer.attr_set(sets.get(AttrSlot::Param(index)));
            // The names of a declaration's parameters mean nothing, and bitcode does not keep them.
            if defined || printer.stable.is_none() && printer.locals.of_value(param.into()).is_named() {
                printer.put(" ");
                printer.value(param.into());
            }
        });
        self.close_parameters(function.params().len(), signature.variadic);
        if let Some(unnamed_addr) = global.unnamed_addr {
            self.word(unnamed_addr.keyword());
        }
        self.code_addr_space(self.type_of(global.id().into()));
        self.attr_group(sets.get(AttrSlot::Function));
        self.quoted_property(" section ", global.section);
        self.quoted_property(" partition ", global.partition);
        self.comdat_property(" comdat", global);
        if let Some(align) = global.align {
            self.put(" align ");
            self.number(align.bytes());
        }
        if let Some(align) = global.preferred_align {
            self.display(format_args!(" prefalign({})", align.bytes()));
        }
        self.quoted_property(" gc ", global.gc);
        for (which, value) in global.operands().filter(|(which, _)| *which != GlobalOperand::Target) {
            self.word(which.keyword());
            self.first_value(value);
        }
        if defined {
            self.attachments(global.attachments(), " ");
        }
        self.put(if defined { " {\n" } else { "\n" });
    }

    fn item_line(&mut self, body: &'m Body, item: Item) {
        match item {
            Item::Inst(inst) => {
                self.put("  ");
                self.defined_inst(body, inst);
            }
            Item::Record(record) => {
                self.put("    ");
                self.record(record);
            }
        }
        self.put("\n");
    }

    /// Writes an instruction of the current function.
    pub(crate) fn inst(&mut self, inst: InstId) {
        match self.function.filter(|function| function.has_inst(inst)) {
            Some(function) => self.defined_inst(function.body(), inst),
            None => self.put("<missing>"),
        }
    }

    #[inline(always)]
    fn defined_inst(&mut self, body: &'m Body, id: InstId) {
        let inst = body.inst(id);
        if body.result_type(id) != TypeId::VOID {
            self.put("%");
            self.printed_name(self.locals.of_value(id.into()));
            self.put(" = ");
        }
        if let Inst::Call(Call { tail: Some(tail), .. }) = inst {
            self.put(tail.keyword());
            self.put(" ");
        }
        let is_written =
            matches!(inst, Inst::ShuffleVector(shuffle) if self.stable.is_none() && self.shuffle_with_splat(shuffle));
        if !is_written {
            (inst.opcode().info().print)(inst, self);
        }
        if let Some(location) = body.location(id) {
            self.put(", !dbg ");
            self.node(location);
        }
        let attachments = body.attachments(id);
        if attachments != AttachmentsId::EMPTY {
            self.cached(TextKind::InstAttachments, attachments.index(), move |printer| {
                printer.attachments(attachments, ", ")
            });
        }
        if let Inst::Call(call) = inst
            && matches!(*call.args, [token, _, _] if self.type_of(token) == TypeId::TOKEN)
            && let Some(pointers) = self.relocated_pointers(body, call)
        {
            self.put(" ; ");
            self.in_parentheses(|printer| printer.list(pointers, Self::value));
        }
    }

    /// The base and the derived pointer of a `gc.relocate`. Its arguments are only their indices in the statepoint, so
    /// LLVM names the pointers in a comment.
    #[cold]
    fn relocated_pointers(&self, body: &Body, call: &Call) -> Option<[Value; 2]> {
        let intrinsic = self.module.globals.get(call.callee.as_global()?.index())?.intrinsic?.id?;
        let mut statepoint = call.args[0].as_inst().filter(|&token| body.has_inst(token))?;
        if intrinsic != crate::spec::intrinsics::Intrinsic::ExperimentalGcRelocate {
            return None;
        }
        if let Inst::LandingPad(_) = body.inst(statepoint) {
            statepoint = body.terminator(body.predecessors(body.block_of(statepoint)).next()?)?;
        }
        let statepoint = body.inst(statepoint).call_site()?;
        let live = statepoint.bundle(self.module, "gc-live").map_or(statepoint.args, |bundle| &bundle.operands);
        let pointer = |position: Value| match self.find_constant(position)? {
            (_, Constant::Int(position)) => live.get(usize::try_from(position.to_u64()?).ok()?).copied(),
            _ => None,
        };
        Some([pointer(call.args[1])?, pointer(call.args[2])?])
    }

    /// Writes a debug record of the current function.
    pub(crate) fn record(&mut self, id: RecordId) {
        let function = self.function.filter(|function| id.index() < function.inst_capacity());
        let Some(function) = function else { return self.put("<missing>") };
        let Row::Record(record) = function.body().row(Item::Record(id).slot()) else { return self.put("<missing>") };
        match record {
            DebugRecord::Variable { kind, value, variable, expression } => {
                self.put("#");
                self.put(kind.keyword());
                self.put("(");
                self.md_operand(value);
                self.next_nodes(&[*variable, *expression]);
            }
            DebugRecord::Assign(assignment) => {
                self.put("#dbg_assign(");
                self.md_operand(&assignment.value);
                self.next_nodes(&[assignment.variable, assignment.expression, assignment.id]);
                self.put(", ");
                self.md_operand(&assignment.address);
                self.next_nodes(&[assignment.address_expression]);
            }
            DebugRecord::Label(label) => {
                self.put("#dbg_label(");
                self.node(*label);
            }
        }
        match function.location(id) {
            Some(location) => self.next_nodes(&[location]),
            None => self.put(", <missing>"),
        }
        self.put(")");
    }

    fn next_nodes(&mut self, nodes: &[MdId]) {
        for &node in nodes {
            self.put(", ");
            self.node(node);
        }
    }
}
