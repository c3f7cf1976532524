//! The one pass over a function, which finds what each of its regions holds and what crosses their boundaries.
//!
//! It records each use that crosses, so that no later step has to ask for uses or predecessors. Those queries would build
//! indexes of the whole function, which cost more than all the rest.

use ir_core::{
    AttrKind, BlockId, Edge, Field, FunctionRef, IdSet, Inst, InstId, Intrinsic, Item, Operands, Reference, SideTable,
    Use, User, Value, ValueKind,
};

use super::slots::Access;
use super::survey::Survey;
use super::variables::Description;

/// What one region holds, each list in layout order.
#[derive(Default)]
pub(super) struct Contents {
    /// How many instructions and records it has.
    pub size: usize,
    /// All but the instructions that only compute or branch.
    pub special: Vec<InstId>,
    pub descriptions: Vec<Description>,
    /// The values from outside that it uses, once for each use. Entries of phis count only for edges within it.
    pub inputs: Vec<Value>,
    /// The uses of its results elsewhere, debug uses included. An entry of a phi is a use in its incoming block.
    pub escapes: Vec<(InstId, Use)>,
    /// Its results that are used before their definitions.
    pub used_early: Vec<InstId>,
    /// The entries for its blocks in phis outside it, each with its index.
    pub exit_entries: Vec<(InstId, usize)>,
    /// The edges from outside to blocks other than its header.
    pub side_entries: Vec<Edge>,
}

pub(super) struct Reader<'r, 't> {
    function: FunctionRef<'r>,
    owners: &'r SideTable<BlockId, usize>,
    headers: &'r [BlockId],
    survey: &'r mut Survey<'t>,
    contents: Vec<Contents>,
    /// The instructions of regions that the pass has been through.
    seen: IdSet<InstId>,
    block: BlockId,
    /// The region that `block` is in.
    here: Option<usize>,
}

impl<'r, 't> Reader<'r, 't> {
    /// Returns the contents of each region, and notes in `survey` what concerns them all.
    pub fn read(
        function: FunctionRef<'r>,
        owners: &'r SideTable<BlockId, usize>,
        headers: &'r [BlockId],
        survey: &'r mut Survey<'t>,
    ) -> Vec<Contents> {
        let contents = headers.iter().map(|_| Contents::default()).collect();
        let block = function.entry();
        let mut reader = Self { function, owners, headers, survey, contents, seen: IdSet::new(), block, here: None };
        let body = function.body();
        for block in body.blocks() {
            (reader.block, reader.here) = (block, owners.get(block).copied());
            let mut size = 0;
            for item in body.block_items(block) {
                size += 1;
                match item {
                    Item::Inst(inst) => reader.read_inst(inst),
                    Item::Record(record) => {
                        reader.read_debug_uses(User::Record(record), body.record(record));
                        reader.describe(item);
                    }
                }
            }
            if let Some(region) = reader.here {
                reader.contents[region].size += size;
            }
        }
        reader.contents
    }

    #[inline]
    fn owner(&self, block: BlockId) -> Option<usize> {
        if block == self.block { self.here } else { self.owners.get(block).copied() }
    }

    #[inline]
    fn read_inst(&mut self, id: InstId) {
        let inst = self.function.body().inst(id);
        let mut is_marker = false;
        let is_special = match inst {
            Inst::Phi(phi) => {
                for (index, entry) in phi.incoming.iter().enumerate() {
                    let from = self.owner(entry.block.0);
                    if let Some(region) = from.filter(|_| from != self.here) {
                        self.contents[region].exit_entries.push((id, index));
                    }
                    self.read_use(entry.value, Use { user: User::Inst(id), index }, from, from == self.here);
                }
                self.seen.insert(id);
                return;
            }
            Inst::Resume(_) => {
                self.survey.has_resume = true;
                true
            }
            Inst::Alloca(_) | Inst::Custom(_) | Inst::Call(_) | Inst::Invoke(_) | Inst::CallBr(_) => {
                is_marker = self.read_call(id, inst);
                true
            }
            Inst::LandingPad(_) | Inst::CatchSwitch(_) | Inst::CatchPad(_) | Inst::CleanupPad(_) => true,
            Inst::CatchRet(_) | Inst::CleanupRet(_) | Inst::IndirectBr(_) => true,
            _ => false,
        };
        let (mut operands, mut successors) = (0, 0);
        inst.visit(&mut |reference| match reference {
            Reference::Value(value) => {
                if !value.is_constant() {
                    self.read_use(value, Use { user: User::Inst(id), index: operands }, self.here, !is_marker);
                }
                operands += 1;
            }
            Reference::Successor(to) => {
                if let Some(region) = self.owner(to).filter(|&it| Some(it) != self.here && self.headers[it] != to) {
                    self.contents[region].side_entries.push(Edge { terminator: id, index: successors });
                }
                successors += 1;
            }
            _ => {}
        });
        if let Some(region) = self.here {
            self.seen.insert(id);
            self.contents[region].special.extend(is_special.then_some(id));
        }
    }

    /// Returns whether it is a lifetime marker.
    fn read_call(&mut self, id: InstId, inst: &Inst) -> bool {
        let Some(call) = inst.call_site() else { return false };
        let module = self.function.module();
        match inst.intrinsic(module) {
            Some(marker) if marker.is_lifetime_marker() => {
                self.survey.slots.add_marker(self.function, id);
                return true;
            }
            Some(debug) if debug.is_debug_info() => self.describe(id.into()),
            Some(control) if control.is_convergence_control() => self.survey.has_convergence_tokens = true,
            Some(Intrinsic::EhTypeidFor) => self.survey.reads_selectors = true,
            Some(Intrinsic::EhSjljSetjmp) => self.survey.returns_twice = true,
            Some(_) => {}
            None => {
                self.survey.returns_twice |=
                    module.may_have_attr(AttrKind::ReturnsTwice) && call.has_attr(module, AttrKind::ReturnsTwice);
            }
        }
        false
    }

    /// Notes a use in the region `at`. If `is_copied`, the new function of that region will need the value.
    #[inline]
    fn read_use(&mut self, value: Value, site: Use, at: Option<usize>, is_copied: bool) {
        let body = self.function.body();
        let home = match value.kind() {
            ValueKind::Inst(inst) => {
                let home = self.owner(body.block_of(inst));
                match home {
                    Some(region) if home != at => self.contents[region].escapes.push((inst, site)),
                    Some(region) if !self.seen.contains(inst) => self.contents[region].used_early.push(inst),
                    Some(_) => {}
                    None if matches!(body.inst(inst), Inst::Alloca(_)) => self.read_slot_use(inst, site, at),
                    None => {}
                }
                home
            }
            ValueKind::Param(_) => None,
            ValueKind::Metadata(operand) => {
                return self.read_debug_uses(User::Metadata(operand), body.md_operand(operand));
            }
            _ => return,
        };
        if let Some(region) = at.filter(|_| is_copied && home != at) {
            self.contents[region].inputs.push(value);
        }
    }

    fn read_slot_use(&mut self, slot: InstId, site: Use, at: Option<usize>) {
        // A phi at either end of a region needs the address on both sides.
        let region = at.filter(|_| at == self.here);
        self.survey.slots.add_use(slot, region, || Access::of(self.function, site, slot));
    }

    fn read_debug_uses(&mut self, user: User, holder: &impl Field) {
        let mut index = 0;
        holder.visit(&mut |reference| {
            let Reference::Value(value) = reference else { return };
            if let Some(inst) = value.as_inst()
                && let Some(region) = self.owner(self.function.block_of(inst))
            {
                if Some(region) != self.here {
                    self.contents[region].escapes.push((inst, Use { user, index }));
                } else if !self.seen.contains(inst) {
                    self.contents[region].used_early.push(inst);
                }
            }
            index += 1;
        });
    }

    fn describe(&mut self, item: Item) {
        let Some(description) = Description::of(self.function, item) else { return };
        self.survey.variables.add(description, self.block);
        if let Some(region) = self.here {
            self.contents[region].descriptions.push(description);
        }
    }
}
