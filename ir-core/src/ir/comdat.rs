//! Comdats: groups of globals that the linker keeps or discards together.

use hashbrown::{HashMap, HashSet};

use super::global::GlobalRow;
use crate::ir::{ComdatKind, GlobalId, GlobalKind, Module, Symbol};

#[derive(Clone, Default)]
pub(crate) struct Comdats {
    kinds: Vec<(Symbol, ComdatKind)>,
    indices: HashMap<Symbol, usize>,
    /// The comdats that have ever had a local member, not counting the latest change to `changing`.
    with_locals: HashSet<Symbol>,
    /// Whether there has been a local alias, which is in the comdat of whatever global it may come to name.
    has_local_alias: bool,
    /// The global that was last borrowed mutably. Nothing sees when that borrow ends, so queries look at its row.
    changing: Option<GlobalId>,
}

impl Comdats {
    #[inline]
    fn comdat_of_changing_local(&self, globals: &[GlobalRow]) -> Option<Symbol> {
        let props = &globals[self.changing?.index()].props;
        props.comdat.filter(|_| props.linkage.is_local())
    }

    #[inline]
    fn is_changing_local_alias(&self, globals: &[GlobalRow]) -> bool {
        self.changing
            .map(|changing| &globals[changing.index()])
            .is_some_and(|row| row.kind == GlobalKind::Alias && row.props.linkage.is_local())
    }

    #[inline]
    pub fn may_have_local(&self, globals: &[GlobalRow], name: Symbol) -> bool {
        self.with_locals.contains(&name)
            || self.comdat_of_changing_local(globals) == Some(name)
            || self.has_local_alias
            || self.is_changing_local_alias(globals)
    }

    pub fn replace(&mut self, kinds: Vec<(Symbol, ComdatKind)>) {
        self.indices = kinds.iter().enumerate().map(|(index, &(name, _))| (name, index)).collect();
        self.kinds = kinds;
    }

    /// Forgets all but the first `len`, which must have no member.
    pub fn truncate(&mut self, len: usize) {
        for (name, _) in self.kinds.drain(len.min(self.kinds.len())..) {
            self.indices.remove(&name);
        }
    }

    /// Notes that a global is about to change, and so that the previous one has finished changing.
    #[inline]
    pub fn before_row_changes(&mut self, globals: &[GlobalRow], global: GlobalId) {
        if let Some(comdat) = self.comdat_of_changing_local(globals) {
            self.with_locals.insert(comdat);
        }
        self.has_local_alias |= self.is_changing_local_alias(globals);
        self.changing = Some(global);
    }
}

impl Module {
    /// Each comdat's name and kind, in the order of the text.
    pub fn comdats(&self) -> &[(Symbol, ComdatKind)] {
        &self.comdats.kinds
    }

    /// The kind of the comdat with this name.
    pub fn comdat(&self, name: Symbol) -> Option<ComdatKind> {
        self.comdats.indices.get(&name).map(|&index| self.comdats.kinds[index].1)
    }

    /// Defines a comdat, or changes its kind. Globals join it through [`GlobalProps::comdat`](crate::GlobalProps::comdat).
    pub fn set_comdat(&mut self, name: Symbol, kind: ComdatKind) {
        let Comdats { kinds, indices, .. } = &mut self.comdats;
        match indices.try_insert(name, kinds.len()) {
            Ok(_) => kinds.push((name, kind)),
            Err(known) if kinds[*known.entry.get()].1 == kind => {}
            Err(known) => {
                self.undo.before_comdats_change(kinds);
                kinds[*known.entry.get()].1 = kind;
            }
        }
    }

    /// Forgets the comdats that `keep` does not accept, which must have no member.
    pub(crate) fn retain_comdats(&mut self, keep: impl Fn(Symbol) -> bool) {
        self.undo.before_comdats_change(&self.comdats.kinds);
        self.comdats.replace(self.comdats().iter().copied().filter(|&(name, _)| keep(name)).collect());
    }
}
