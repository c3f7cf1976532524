//! Pruning: copying only the code that can run, and folding it on the way.
//!
//! A block's *rank* is its index in the source's reverse post-order. An edge is *live* if its source block is copied
//! and its terminator does not fold to another edge. A [`Template`] holds what many copies of one body can share.
//!
//! 1. `walk` takes the reached blocks by rank, so each operand is mapped, and folded, before its user. A block with one
//!    live edge is merged into its predecessor. Phis and terminators only get their ids.
//! 2. The walk then lays out the new blocks, and fills in the terminators and the phis from the live edges.
//! 3. `cleanup` folds what depends on back edges, such as the phis of loops, and merges the blocks that this allows.
//!
//! What folds, what a folded branch keeps and which blocks merge is decided by `ir_core::passes`, as for `simplify`.
//! The walk never looks at a block that is left out, so a copy costs what it keeps, once the template has its graph.

mod cleanup;
mod template;
mod walk;

use ir_core::analysis::Cfg;
use ir_core::{Body, IdSet, Inst, InstId, Module, Opcode, Operands, Value};

pub(crate) use template::Template;
pub(crate) use walk::copy_live_code;

use crate::check;
use crate::error::CloneError;
use crate::info::ClonedCode;
use crate::map::{Cloner, ValueMap};

impl Cloner<'_> {
    /// Like [`clone_function_into`](Self::clone_function_into), but [folds](ir_core::fold()) each instruction with
    /// what the map has for its operands, and copies only the blocks that can then be reached. A block with one
    /// way in is merged into its predecessor.
    ///
    /// The map ends up with the folded value for a folded instruction, and nothing for dead code.
    ///
    /// # Errors
    /// As for [`clone_function_into`](Self::clone_function_into), and if gcov has yet to instrument the source.
    ///
    /// # Examples
    /// ```
    /// use ir_clone::{Cloner, ValueMap};
    /// use ir_core::prelude::*;
    ///
    /// let mut module = Module::parse(
    ///     "declare i8 @yes()
    ///      define i8 @pick(i1 %c) { br i1 %c, label %a, label %b  a: ret i8 1  b: ret i8 2 }",
    /// )?;
    /// let [pick, yes] = ["pick", "yes"].map(|name| module.find_function(name).unwrap());
    /// let mut map = ValueMap::new(pick, yes);
    /// map.insert(module.function(pick).params()[0], module.const_int(TypeId::I1, 1));
    ///
    /// Cloner::new().prune_function_into(&mut module, &mut map)?;
    /// assert!(module.to_string().contains("@yes() {\n  ret i8 1\n}"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "CloneAndPruneFunctionInto")]
    pub fn prune_function_into(&mut self, module: &mut Module, map: &mut ValueMap) -> Result<ClonedCode, CloneError> {
        self.check_pruning(module, map)?;
        let template = Template::for_one_copy(self.checked_body(module, map)?);
        self.with_header(module, map, |cloner, module, map| cloner.prune_body(module, map, &template, None))
    }

    /// Like [`prune_function_into`](Self::prune_function_into), from an instruction on. Seed the map with every
    /// earlier value that the code from there uses.
    ///
    /// # Errors
    /// As for [`clone_function_into`](Self::clone_function_into), and if the map lacks such a value, or `start` is a
    /// phi or a pad, is in a loop, or cannot be reached.
    ///
    /// ```
    /// use ir_clone::{Cloner, ValueMap};
    /// use ir_core::prelude::*;
    ///
    /// let mut module = Module::parse(
    ///     "declare i8 @resume(i8)
    ///      define i8 @f(i8 %x) { %early = add i8 %x, 1  %late = mul i8 %early, 3  ret i8 %late }",
    /// )?;
    /// let [f, resume] = ["f", "resume"].map(|name| module.find_function(name).unwrap());
    /// let insts: Vec<InstId> = module.function(f).insts().collect();
    /// let mut map = ValueMap::new(f, resume);
    /// map.insert(insts[0], module.function(resume).params()[0]);
    ///
    /// Cloner::new().prune_from_inst(&mut module, &mut map, insts[1])?;
    /// assert!(module.to_string().contains("@resume(i8 %0) {\n  %late = mul i8 %0, 3\n"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "CloneAndPruneIntoFromInst")]
    pub fn prune_from_inst(
        &mut self,
        module: &mut Module,
        map: &mut ValueMap,
        start: InstId,
    ) -> Result<ClonedCode, CloneError> {
        self.check_pruning(module, map)?;
        self.check_copy(module, map)?;
        let body = self.source(module).shared_body(map.source());
        self.require_mapped(module, map, live_in(&body, start)?)?;
        let template = Template::for_one_copy(body);
        self.with_header(module, map, |cloner, module, map| cloner.prune_body(module, map, &template, Some(start)))
    }

    fn check_pruning(&self, module: &Module, map: &ValueMap) -> Result<(), CloneError> {
        if self.foreign.is_none() && module.function(map.source()).awaits_gcov() {
            Err(CloneError::Gcov)
        } else {
            Ok(())
        }
    }

    pub(crate) fn prune_body(
        &mut self,
        module: &mut Module,
        map: &mut ValueMap,
        template: &Template,
        start: Option<InstId>,
    ) -> ClonedCode {
        let module = &mut *module.keep_attrs();
        let addresses = check::own_block_addresses(self.source(module).function(map.source()));
        let after = module.function(map.destination()).last_block();
        let copy =
            copy_live_code(self.function_copier(module, map, &template.body), template, start, after, &addresses);
        copy.clean_up(module, map)
    }
}

/// The values that the code from `start` on uses and does not define.
fn live_in(body: &Body, start: InstId) -> Result<Vec<Value>, CloneError> {
    let cfg = Cfg::new(body);
    let first = body.block_of(start);
    let opcode = body.inst(start).opcode();
    let mut blocks = cfg.successors(first).to_vec();
    let mut reached = IdSet::new();
    let mut insts: Vec<InstId> = body.block_insts(first).skip_while(|&inst| inst != start).collect();
    while let Some(block) = blocks.pop() {
        if reached.insert(block) {
            blocks.extend(cfg.successors(block));
            insts.extend(body.block_insts(block));
        }
    }
    // In a loop, a value would have two definitions: the seed, and the copy of its instruction.
    if opcode == Opcode::Phi || opcode.is_pad() || reached.contains(first) || !cfg.is_reachable(first) {
        return Err(CloneError::BadStart);
    }
    reached.insert(first);
    let mut known: hashbrown::HashSet<Value> = insts.iter().map(|&inst| inst.into()).collect();
    let mut needed = Vec::new();
    let mut need = |value: Value| {
        if (value.as_inst().is_some() || value.as_param().is_some()) && known.insert(value) {
            needed.push(value);
        }
    };
    for inst in insts {
        match body.inst(inst) {
            Inst::Phi(phi) => {
                phi.incoming.iter().filter(|entry| reached.contains(entry.block.0)).for_each(|entry| need(entry.value))
            }
            other => other.operands().for_each(&mut need),
        }
    }
    Ok(needed)
}
