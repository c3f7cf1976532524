//! Blocks, phis, operands and dominance.

use super::Verifier;
use super::attributes::AttrKinds;
use super::fault::Labels;
use crate::analysis::{Cfg, DomTree, UseDominance};
use crate::inst::rules::{Checked, require};
use crate::inst::{Alloca, Class, Inst, Opcode, Phi};
use crate::ir::{
    AttrKind, AttrSlot, BlockId, Constant, FunctionRef, InstId, Item, Module, ParamId, Type, TypeId, Value, ValueKind,
};
use crate::traits::Operands;

/// One function, with what its rules share.
pub(super) struct BodyContext<'a> {
    pub function: FunctionRef<'a>,
    pub cfg: &'a Cfg,
    pub tree: &'a DomTree,
    dominance: UseDominance<'a>,
    labels: Labels<'a>,
    /// The keywords anywhere in the function's attributes.
    kinds: AttrKinds,
    swift_error: Option<ParamId>,
    has_swift_error_slot: bool,
}

impl BodyContext<'_> {
    /// The block that all edges into a block come from.
    pub fn unique_predecessor(&self, block: BlockId) -> Option<BlockId> {
        let (&first, rest) = self.cfg.predecessors(block).split_first()?;
        rest.iter().all(|&other| other == first).then_some(first)
    }

    #[inline]
    pub fn is_swift_error(&self, value: Value) -> bool {
        match value.kind() {
            ValueKind::Inst(inst) => {
                self.has_swift_error_slot
                    && matches!(self.function.inst(inst), Inst::Alloca(alloca) if alloca.swifterror)
            }
            _ => self.swift_error.is_some_and(|param| value == param),
        }
    }
}

/// The checks of the function as a whole, each of which runs only if the walk of its blocks met what it is about.
#[derive(Default)]
pub(super) struct DeferredChecks {
    pub exceptions: bool,
    pub convergence_tokens: bool,
}

/// For each block, what the phi being checked has from it. The counts are zero between blocks.
#[derive(Clone, Copy, Default)]
struct PhiSource {
    edges: u32,
    entries: u32,
    value: Option<Value>,
}

impl<'m> Verifier<'m> {
    pub(super) fn check_body(&mut self, function: FunctionRef<'m>) {
        let cfg = Cfg::new(function.body());
        let tree = DomTree::new(&cfg);
        let dominance = UseDominance::new(function.body(), &cfg, &tree);
        let kinds = self.kinds_in(function.global().attrs);
        let is_swift_error = |&index: &usize| function.attrs(AttrSlot::Param(index)).has(AttrKind::SwiftError);
        let swift_error = (0..function.params().len())
            .take_while(|_| kinds.has(AttrKind::SwiftError))
            .find(is_swift_error)
            .map(|index| function.params()[index]);
        let uses = &mut self.body_uses;
        for &(user, definition) in &uses.result_uses {
            uses.needs_operand_check[user.index()] |= !dominance.plainly_dominates(definition, user);
        }
        if kinds.has(AttrKind::Naked) || swift_error.is_some() || uses.has_swift_error_slot {
            uses.needs_operand_check.fill(true);
        }
        let context = BodyContext {
            function,
            cfg: &cfg,
            tree: &tree,
            dominance,
            labels: Labels::new(function),
            kinds,
            swift_error,
            has_swift_error_slot: self.body_uses.has_swift_error_slot,
        };
        let mut deferred = DeferredChecks::default();
        let mut sources = vec![PhiSource::default(); function.block_capacity()];
        self.debug.enter(function);

        self.site.enter(function.entry(), None);
        self.expect(cfg.predecessors(function.entry()).is_empty(), "nothing may branch to the entry block");
        for block in function.blocks() {
            self.check_phis(&context, block, &mut sources);
            self.check_block(&context, block, &mut deferred);
        }
        if deferred.exceptions {
            self.check_exceptions(&context);
        }
        if deferred.convergence_tokens {
            self.check_convergence(&context);
        }
    }

    fn check_block(&mut self, context: &BodyContext<'_>, block: BlockId, deferred: &mut DeferredChecks) {
        let function = context.function;
        let terminator = function.terminator(block);
        self.site.enter(block, None);
        self.expect(terminator.is_some(), "the block does not end with a terminator");
        let mut past_phis = false;
        let mut past_insts = false;
        for item in function.block_items(block) {
            self.site.item = Some(item);
            let id = match item {
                Item::Inst(id) => id,
                Item::Record(record) => {
                    past_phis = true;
                    self.check_record(function, record);
                    continue;
                }
            };
            let inst = function.inst(id);
            let opcode = inst.opcode();
            let info = opcode.info();
            if opcode == Opcode::Phi {
                self.expect(!past_phis, "phis must come first in their block, before debug records too");
            } else {
                self.expect(!(info.pad && past_insts), "an exception pad must come first in its block, after the phis");
                past_phis = true;
                past_insts = true;
            }
            self.expect(info.class != Class::Terminator || Some(id) == terminator, "a terminator must end its block");
            deferred.exceptions |= info.pad
                || info.class == Class::Terminator && inst.unwind_index().is_some()
                || matches!(inst, Inst::Resume(_) | Inst::CatchRet(_) | Inst::CleanupRet(_));
            self.check_inst(context, id, inst, deferred);
        }
    }

    fn check_inst(&mut self, context: &BodyContext<'_>, id: InstId, inst: &Inst, deferred: &mut DeferredChecks) {
        let function = context.function;
        let call = inst.call_site();
        // A phi uses its operands on the incoming edges.
        if let Inst::Phi(phi) = inst {
            for (index, entry) in phi.incoming.iter().enumerate() {
                self.report(self.check_operand(context, (id, inst), index, entry.value));
            }
        } else if self.body_uses.needs_operand_check[id.index()] {
            self.check_operands(context, id, inst, call.is_some());
        }
        let typed = self.report(inst.check_with_type(function, function.result_type(id)));
        match (inst, call) {
            _ if !typed => {}
            (_, Some(call)) => self.check_call(context, id, call, deferred),
            (Inst::GetElementPtr(gep), _) => self.expect(
                !self.limits(gep.source_type).is_scalable || self.module.ty(gep.source_type).struct_body().is_none(),
                "it cannot index a struct that holds a scalable vector",
            ),
            (Inst::Alloca(alloca), _) => _ = self.report(self.check_alloca(alloca)),
            (Inst::PtrToAddr(cast), _) => {
                _ = self.report(self.check_address_width(function.type_of(cast.value), cast.to))
            }
            _ => {}
        }
        self.check_attachments(function, id);
        self.check_location(function, id);
    }

    #[inline]
    fn check_alloca(&self, alloca: &Alloca) -> Checked {
        require(!self.limits(alloca.ty).is_not_local, "the stack cannot hold this target extension type")?;
        let is_one = |count| self.module.integer(count).is_some_and(|count| count.to_u64() == Some(1));
        require(
            !alloca.swifterror || matches!(self.module.ty(alloca.ty), Type::Ptr(_)) && alloca.count.is_none_or(is_one),
            "a `swifterror` slot holds a pointer, and only one",
        )
    }

    /// The rule of `ptrtoaddr` that needs the data layout.
    pub(super) fn check_address_width(&self, from: TypeId, to: TypeId) -> Checked {
        let [from, to] = [from, to].map(|ty| self.module.ty(self.module.scalar_type(ty)));
        let (&Type::Ptr(space), Some(layout)) = (from, self.layout()) else { return Ok(()) };
        require(*to == Type::Int(layout.index_bits(space)), "the result of `ptrtoaddr` must be as wide as an address")
    }

    #[inline(never)]
    fn check_operands(&mut self, context: &BodyContext<'_>, id: InstId, inst: &Inst, is_call: bool) {
        // Gathered first, so that the rules are not copied into the visit of each instruction.
        let mut operands = std::mem::take(&mut self.operands);
        inst.operands().for_each(|value| operands.push(value));
        for (index, value) in operands.drain(..).enumerate() {
            // A call has rules of its own for its callee and its bundles.
            if !is_call || !value.is_constant() {
                self.report(self.check_operand(context, (id, inst), index, value));
            }
        }
        self.operands = operands;
    }

    #[inline(always)]
    fn check_operand(
        &self,
        context: &BodyContext<'_>,
        (user, inst): (InstId, &Inst),
        index: usize,
        value: Value,
    ) -> Checked {
        let function = context.function;
        if value.is_constant() {
            return self.check_has_address(value);
        }
        match value.kind() {
            ValueKind::Inst(definition) => {
                ensure!(
                    function.result_type(definition) != TypeId::VOID,
                    "operand {index} is an instruction with no result"
                );
                let dominates = match inst {
                    Inst::Phi(phi) => context.dominance.dominates_edge(
                        definition,
                        phi.incoming[index].block.0,
                        function.block_of(user),
                    ),
                    _ => context.dominance.dominates(definition, user),
                };
                ensure!(
                    dominates,
                    "operand {index} is defined in block {}, and does not dominate this use",
                    context.labels.of(function.block_of(definition))
                );
            }
            ValueKind::Param(_) => {
                require(!context.kinds.has(AttrKind::Naked), "a `naked` function cannot use its parameters")?
            }
            _ => {
                let takes_metadata =
                    inst.call_site().is_some() || matches!(inst, Inst::Custom(_)) || inst.opcode().is_pad();
                return require(takes_metadata, "metadata can only be passed to a call");
            }
        }
        if context.is_swift_error(value) {
            let fits = match inst {
                Inst::Load(_) => true,
                Inst::Store(store) => store.ptr == value,
                // The arguments follow the callee, and the operands of bundles are free.
                _ => inst.call_site().is_some_and(|call| {
                    !(1..=call.args.len()).contains(&index)
                        || call.attr(self.module, AttrSlot::Param(index - 1), AttrKind::SwiftError).is_some()
                }),
            };
            require(fits, "a `swifterror` slot can only be loaded, stored to, or passed as `swifterror`")?;
        }
        Ok(())
    }

    fn check_phis(&mut self, context: &BodyContext<'_>, block: BlockId, sources: &mut [PhiSource]) {
        let mut phis = context.function.phis(block).peekable();
        if phis.peek().is_none() {
            return;
        }
        let predecessors = context.cfg.predecessors(block);
        predecessors.iter().for_each(|from| sources[from.index()].edges += 1);
        for (id, phi) in phis {
            self.site.enter(block, Item::Inst(id));
            self.report(check_entries(context, phi, predecessors.len(), sources));
            for entry in &phi.incoming {
                let source = &mut sources[entry.block.0.index()];
                source.entries = 0;
                source.value = None;
            }
        }
        predecessors.iter().for_each(|from| sources[from.index()].edges = 0);
    }
}

fn check_entries(context: &BodyContext<'_>, phi: &Phi, edges: usize, sources: &mut [PhiSource]) -> Checked {
    for entry in &phi.incoming {
        let source = &mut sources[entry.block.0.index()];
        let from = || context.labels.of(entry.block.0);
        source.entries += 1;
        ensure!(source.edges > 0, "the phi has an entry for {}, which is not a predecessor", from());
        ensure!(source.entries <= source.edges, "the phi has more entries for {} than there are edges from it", from());
        let first = *source.value.get_or_insert(entry.value);
        ensure!(
            may_be_equal(context.function.module(), [first, entry.value]),
            "the phi has different values for {}",
            from()
        );
    }
    ensure!(
        phi.incoming.len() == edges,
        "the phi has {} entries, and its block {edges} incoming edges",
        phi.incoming.len()
    );
    Ok(())
}

/// LLVM folds constants as it reads them, so two spellings that differ here may be one value there.
fn may_be_equal(module: &Module, values: [Value; 2]) -> bool {
    let may_fold = |value| {
        matches!(
            module.constant(value),
            Some(Constant::Aggregate(_) | Constant::Bytes(_) | Constant::Splat(_) | Constant::Expr(_))
        )
    };
    values[0] == values[1] || values.into_iter().all(Value::is_constant) && values.into_iter().any(may_fold)
}
