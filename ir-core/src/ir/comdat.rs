//! Comdats: groups of globals that the linker keeps or discards together.

use hashbrown::{HashMap, HashSet};

use super::global::GlobalRow;
use crate::ir::{ComdatKind, GlobalId, GlobalKind, Module, Symbol};

#[derive(Clone, Default)]
pub(crate) struct Comdats {
    kinds: Vec<(Symbol, ComdatKind)>,
    places: HashMap<Symbol, usize>,
    /// Those that have ever had a local member, but for what `lent` has become.
    with_locals: HashSet<Symbol>,
    /// Whether there has been a local alias, which is in the comdat of whatever it comes to lead to.
    has_local_alias: bool,
    /// The global that was last handed out for changing.
    lent: Option<GlobalId>,
}

impl Comdats {
    #[inline]
    fn of_lent_local(&self, globals: &[GlobalRow]) -> Option<Symbol> {
        let props = &globals[self.lent?.index()].props;
        props.comdat.filter(|_| props.linkage.is_local())
    }

    #[inline]
    fn is_lent_local_alias(&self, globals: &[GlobalRow]) -> bool {
        self.lent
            .map(|lent| &globals[lent.index()])
            .is_some_and(|row| row.kind == GlobalKind::Alias && row.props.linkage.is_local())
    }

    #[inline]
    pub fn may_have_local(&self, globals: &[GlobalRow], name: Symbol) -> bool {
        self.with_locals.contains(&name)
            || self.of_lent_local(globals) == Some(name)
            || self.has_local_alias
            || self.is_lent_local_alias(globals)
    }

    pub fn replace(&mut self, kinds: Vec<(Symbol, ComdatKind)>) {
        self.places = kinds.iter().enumerate().map(|(index, &(name, _))| (name, index)).collect();
        self.kinds = kinds;
    }

    /// Forgets all but the first `len`, which must have no member.
    pub fn truncate(&mut self, len: usize) {
        for (name, _) in self.kinds.drain(len.min(self.kinds.len())..) {
            self.places.remove(&name);
        }
    }

    /// Notes that a global is about to change, and so that the one before has finished changing.
    #[inline]
    pub fn lend(&mut self, globals: &[GlobalRow], global: GlobalId) {
        if let Some(comdat) = self.of_lent_local(globals) {
            self.with_locals.insert(comdat);
        }
        self.has_local_alias |= self.is_lent_local_alias(globals);
        self.lent = Some(global);
    }
}

impl Module {
    /// Each comdat's name and kind, in the order of the text.
    pub fn comdats(&self) -> &[(Symbol, ComdatKind)] {
        &self.comdats.kinds
    }

    /// The kind of the comdat with this name.
    pub fn comdat(&self, name: Symbol) -> Option<ComdatKind> {
        self.comdats.places.get(&name).map(|&place| self.comdats.kinds[place].1)
    }

    /// Defines a comdat, or changes its kind. Globals join it through [`GlobalProps::comdat`](crate::GlobalProps::comdat).
    pub fn set_comdat(&mut self, name: Symbol, kind: ComdatKind) {
        let Comdats { kinds, places, .. } = &mut self.comdats;
        match places.try_insert(name, kinds.len()) {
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
