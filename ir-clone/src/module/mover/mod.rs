//! The one mover: it carries globals, and what goes with them, from a source module into a destination.
//!
//! It chooses nothing and refuses nothing. `import`, `link` and `split` each work out a [`Move`] and check it first.
//!
//! 1. `declare` gives each global of the move its name and its id in the destination, so that any code can refer to it.
//! 2. `define` copies the definitions, the entries of lists, the assembly, the named metadata and the flags.
//! 3. `finish` builds the appending lists, and retires the globals that were replaced. Both take time in proportion to
//!    the destination, so a link does it once for all its inputs.
//!
//! The cost of the first two follows what is moved.

mod appended;
mod names;

use hashbrown::HashSet;
use ir_core::{AssemblyLine, Field, GlobalId, GlobalKind, GlobalProps, Mapper, MdId, Module, Symbol};

use self::appended::AppendedLists;
pub(super) use self::names::{Naming, fresh_name};
use super::flags::{FlagChange, FlagMerger};
use super::resolution;
use crate::abi::identity;
use crate::map::{Cloner, Memo, Translator};

/// The list of compile units. The mapper adds each unit to it as it copies that unit.
const UNITS: &str = "llvm.dbg.cu";

/// What becomes of a global of the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    /// This global of the destination stands for it, and gets the properties that the moved code counts on.
    Use(GlobalId),
    /// This global of the destination stands for it in debug info and the like. No moved code uses it.
    Name(GlobalId),
    Declare,
    /// It is declared only if something names it after all, such as debug info. Its name must be free.
    DeclareIfNamed,
    /// It is copied, and replaces this declaration or weaker definition if there is one.
    Define(Option<GlobalId>),
    /// It is copied as a local for its aliases alone. Another action says what stands for it elsewhere.
    Shadow,
    /// It is an alias of what is not copied, so its aliasee stands for it.
    Forward,
}

/// One global of a [`Move`].
#[derive(Clone, Debug)]
pub(super) struct MovedGlobal {
    pub old: GlobalId,
    pub action: Action,
    pub naming: Naming,
    /// Whether a copy stays in its comdat.
    pub keeps_comdat: bool,
}

/// What to move. Its ids are the source's, except those in an [`Action`].
#[derive(Default)]
pub(super) struct Move {
    pub globals: Vec<MovedGlobal>,
    /// Appending lists, with the indices of the entries that join the destination's list of that name.
    pub entries: Vec<(GlobalId, Vec<u64>)>,
    /// Names of named metadata, with the nodes that join it.
    pub named_metadata: Vec<(Symbol, Vec<MdId>)>,
    pub flags: Vec<FlagChange>,
    pub takes_assembly: bool,
    /// The lines to put before that assembly.
    pub directives: Vec<&'static str>,
}

/// A move whose globals have their ids.
pub(super) struct Declared<'m> {
    planned: &'m Move,
    /// Each global that is copied, with its copy.
    pub copies: Vec<(&'m MovedGlobal, GlobalId)>,
    /// Each copy that replaces a global of the destination, with the properties that that one had.
    replaced_props: Vec<(GlobalId, GlobalProps)>,
    /// How many compile units the destination had before.
    old_units: usize,
}

/// What the moves into one destination leave for [`finish`](Self::finish).
#[derive(Default)]
pub(super) struct Mover {
    lists: AppendedLists,
    flags: FlagMerger,
    /// Each global that has lost its name, with the one that replaces it.
    replaced: Vec<(GlobalId, GlobalId)>,
    /// The entries that earlier moves gave to named metadata, which are not repeated.
    listed: HashSet<(Symbol, MdId)>,
}

impl Mover {
    /// Does a whole move. Returns each global that was copied, with its copy.
    pub fn run<'m>(
        &mut self,
        module: &mut Module,
        cloner: &mut Cloner<'_>,
        planned: &'m Move,
    ) -> Vec<(&'m MovedGlobal, GlobalId)> {
        let declared = self.declare(module, cloner, planned);
        self.define(module, cloner, &declared, &mut Memo::default());
        declared.copies
    }

    pub fn declare<'m>(&mut self, module: &mut Module, cloner: &mut Cloner<'_>, planned: &'m Move) -> Declared<'m> {
        let old_units = module.named_metadata(UNITS).len();
        let mut declared = Declared { planned, copies: Vec::new(), replaced_props: Vec::new(), old_units };
        let mut memo = Memo::default();
        let translator = &mut Translator::new(module, cloner, &mut memo);
        for &(name, _) in &planned.named_metadata {
            let name = translator.source().symbol(name).to_vec();
            translator.module.named_metadata_mut(name);
        }
        for moved in &planned.globals {
            if let Some(new) = self.declare_global(translator, moved, &mut declared) {
                translator.cloner.known.imported.constants.insert(moved.old.into(), new.into());
            }
        }
        for moved in planned.globals.iter().filter(|moved| moved.action == Action::Declare) {
            let new = translator.cloner.imported(moved.old).expect("it was declared");
            translator.describe_declaration(moved.old, new);
        }
        declared
    }

    /// Returns the global that code is to use for this one, if that is known now.
    fn declare_global<'m>(
        &mut self,
        translator: &mut Translator<'_, '_>,
        moved: &'m MovedGlobal,
        declared: &mut Declared<'m>,
    ) -> Option<GlobalId> {
        let old = moved.old;
        let new = match moved.action {
            Action::Forward => {
                translator.cloner.known.forwarded.insert(old);
                return None;
            }
            Action::DeclareIfNamed => {
                translator.cloner.known.declared_if_named.insert(old);
                return None;
            }
            Action::Name(twin) => return Some(twin),
            Action::Use(twin) => {
                let other = translator.source().global(old).props().clone();
                resolution::merge(&other, translator.module.global_mut(twin));
                if translator.module.global(twin).is_declaration() {
                    resolution::weaken_declaration(&other, translator.module.global_mut(twin));
                }
                return Some(twin);
            }
            Action::Declare => {
                let name = names::claim(translator, moved);
                return Some(translator.add_declaration(old, &name));
            }
            Action::Define(None) | Action::Shadow => {
                let name = names::claim(translator, moved);
                translator.add_like(old, &name)
            }
            Action::Define(Some(twin)) => {
                let props = translator.module.global(twin).props().clone();
                let new = self.replacement(translator, old, twin);
                declared.replaced_props.push((new, props));
                new
            }
        };
        declared.copies.push((moved, new));
        if moved.action == Action::Shadow {
            return None;
        }
        translator.cloner.known.defined.insert(old);
        Some(new)
    }

    /// The global that a definition is copied into. A declaration of its kind and type will do.
    fn replacement(&mut self, translator: &mut Translator<'_, '_>, old: GlobalId, twin: GlobalId) -> GlobalId {
        let global = translator.source().global(old);
        let (kind, ty) = (global.kind(), global.value_type());
        let ty = translator.ty(ty);
        let present = translator.module.global(twin);
        if present.is_declaration() && (present.kind(), present.value_type()) == (kind, ty) {
            return twin;
        }
        let name = present.name().to_vec();
        translator.module.rename_global(twin, "").expect("no name is always free");
        let new = translator.add_like(old, &name);
        self.replaced.push((twin, new));
        new
    }

    /// `memo` has what stands for the globals that the move leaves to its caller.
    pub fn define(&mut self, module: &mut Module, cloner: &mut Cloner<'_>, declared: &Declared<'_>, memo: &mut Memo) {
        let shadows = declared.copies.iter().filter(|(moved, _)| moved.action == Action::Shadow);
        let constants = shadows.map(|&(moved, new)| (moved.old.into(), new.into())).collect();
        let mut alias_memo = Memo { constants, ..Memo::default() };
        let has_shadows = !alias_memo.constants.is_empty();
        for &(moved, new) in &declared.copies {
            let is_indirect = matches!(module.global(new).kind(), GlobalKind::Alias | GlobalKind::IFunc);
            let memo = if is_indirect && has_shadows { &mut alias_memo } else { &mut *memo };
            cloner.define_global(module, moved.old, new, memo);
            if moved.keeps_comdat {
                names::join_comdat(&mut Translator::new(module, cloner, memo), moved.old, new);
            }
            if moved.action == Action::Shadow {
                module.global_mut(new).make_internal();
            }
            if module.global(new).name() != cloner.source(module).global(moved.old).name() {
                identity::clear(module, new);
            }
        }
        for (new, props) in &declared.replaced_props {
            resolution::merge(props, module.global_mut(*new));
        }

        let planned = declared.planned;
        let translator = &mut Translator::new(module, cloner, memo);
        for (list, indices) in &planned.entries {
            self.lists.append(translator, *list, indices);
        }
        if planned.takes_assembly {
            let lines = translator.source().assembly.clone();
            let target = lines.first().map(|line| line.target).unwrap_or_default();
            for mut line in planned.directives.iter().map(|&text| AssemblyLine::new(text, target)).chain(lines) {
                line.target = line.target.remap(translator);
                translator.module.assembly.push(line);
            }
        }
        for (name, nodes) in &planned.named_metadata {
            self.append_nodes(translator, *name, nodes, declared.old_units);
        }
        self.flags.apply(translator, &planned.flags);
    }

    fn append_nodes(&mut self, translator: &mut Translator<'_, '_>, name: Symbol, nodes: &[MdId], old_units: usize) {
        let name = translator.symbol(name);
        let mut nodes: Vec<MdId> = nodes.iter().map(|&node| translator.node(node)).collect();
        let text = translator.module.symbol(name).to_vec();
        let list = translator.module.named_metadata_mut(&text);
        if text == UNITS.as_bytes() {
            // They may be listed already, in the order in which they were reached. The source's order replaces that.
            let in_order: HashSet<MdId> = nodes.iter().copied().collect();
            nodes.extend(list.drain(old_units..).filter(|unit| !in_order.contains(unit)));
        } else {
            nodes.retain(|&node| !self.listed.contains(&(name, node)));
            self.listed.extend(nodes.iter().map(|&node| (name, node)));
        }
        list.extend(nodes);
    }

    /// Returns each global that was replaced and is now erased, with its replacement.
    pub fn finish(mut self, module: &mut Module) -> Vec<(GlobalId, GlobalId)> {
        self.flags.finish(module);
        self.lists.build(module, &mut self.replaced);
        if !self.replaced.is_empty() {
            let pairs: Vec<_> = self.replaced.iter().map(|&(old, new)| (old.into(), new.into())).collect();
            module.keep_attrs().replace_global_uses_where(&pairs, |_, _| true);
            let old: Vec<_> = self.replaced.iter().map(|&(old, _)| old).collect();
            module.erase_globals(&old).expect("their uses were replaced");
        }
        self.replaced
    }
}
