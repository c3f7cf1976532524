//! Making one part. It is moved into an empty module, so it has only what it refers to.

use hashbrown::HashMap;
use ir_core::{GlobalId, Module};

use super::assign::REST;
use super::exports::export;
use super::named_metadata::rename_gcov_files;
use super::{ModulePartition, ModuleParts};
use crate::abi::identity;
use crate::map::{Cloner, Memo, Translator};
use crate::module::mover::{Action, Move, MovedGlobal, Mover, Naming};
use crate::module::target;

impl ModuleParts<'_> {
    pub(super) fn partition(&self, part: usize) -> ModulePartition {
        let source = self.source;
        let mut module = target::empty_like(source);
        let planned = self.plan(part);
        let mut cloner = Cloner::importing(source);
        cloner.known.unfilled_units = Some(Vec::new());
        let mut mover = Mover::default();
        mover.run(&mut module, &mut cloner, &planned);
        mover.finish(&mut module);
        self.copy_metadata(part, &mut module, &mut cloner);

        let mut globals = HashMap::with_capacity(planned.globals.len());
        for moved in &planned.globals {
            let original = source.global(moved.old);
            let new = cloner.imported(moved.old).expect("it was moved");
            globals.insert(moved.old, new);
            if self.owners.is_shared(moved.old) {
                export(original, module.global_mut(new));
                // The other parts know the global by its new name and linkage, so its GUID must follow from those.
                if original.linkage.is_local() {
                    identity::clear(&mut module, new);
                }
            }
        }
        self.position_lists(&mut module, &planned, &mut globals);
        ModulePartition { module, globals }
    }

    fn plan(&self, part: usize) -> Move {
        let contents = self.owners.contents(part);
        let mut planned = Move { takes_assembly: contents.has_assembly, ..Move::default() };
        let definitions = contents.definitions().map(|global| (global, Action::Define(None)));
        for (old, action) in definitions.chain(contents.declared.iter().map(|&global| (global, Action::Declare))) {
            let naming = Naming::As(self.exports.name(self.source.global(old)));
            planned.globals.push(MovedGlobal { old, action, naming, keeps_comdat: true });
        }
        planned.globals.sort_by_key(|moved| self.owners.position(moved.old));
        for entries in contents.entries.chunk_by(|left, right| left.0 == right.0) {
            planned.entries.push((entries[0].0, entries.iter().map(|&(_, index)| index).collect()));
        }
        planned
    }

    fn copy_metadata(&self, part: usize, module: &mut Module, cloner: &mut Cloner<'_>) {
        let mut memo = Memo::default();
        let translator = &mut Translator::new(module, cloner, &mut memo);
        let entries = self.named_entries.copy_own(translator, self.source, part);
        let units = self.unit_lists.fill(translator, self.source, part);
        self.named_entries.finish(translator, self.source, entries, &units);

        if !self.owners.assignment.is_by_filter {
            rename_gcov_files(module, &format!("part{part}"));
        } else if part != REST {
            rename_gcov_files(module, "picked");
        }
        self.type_ids.name(part, module, &self.exports.suffix, |node| cloner.known.imported.nodes.get(node));
    }

    /// Moves the lists, which the mover adds last, to where the source has them.
    fn position_lists(&self, module: &mut Module, planned: &Move, globals: &mut HashMap<GlobalId, GlobalId>) {
        for &(list, _) in planned.entries.iter().rev() {
            let new = module.find_global(self.source.global(list).name()).expect("the mover has built it");
            let position = self.owners.position(list);
            let earlier = planned.globals.iter().take_while(|moved| self.owners.position(moved.old) < position);
            module.move_global_after(new, earlier.last().map(|moved| globals[&moved.old]));
            globals.insert(list, new);
        }
    }
}
