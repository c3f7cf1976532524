//! Transactions: putting a module back after a panic or a failure in the middle of a transform.
//!
//! A transaction saves each global, node and list the first time that it changes, and has each body that changes keep a
//! log of its own. So it costs what its edits cost, whatever the size of the module. An inner transaction has its own
//! logs, which join the outer one's when it commits.

use std::convert::Infallible;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::body::Body;
use super::dialect::Dialect;
use super::global::GlobalRow;
use super::metadata::{MdField, MdId, MdKind, MdStorage, NamedMetadata, NodeStore};
use super::module::Module;
use super::{ComdatKind, GlobalId, Symbol};
use crate::storage::order::Slot;

/// What has changed since the innermost transaction began, while it runs.
#[derive(Default)]
pub(crate) struct UndoState(Option<Box<UndoLog>>);

/// A copy of the module is no part of the transform.
impl Clone for UndoState {
    fn clone(&self) -> Self {
        Self(None)
    }
}

#[derive(Default)]
struct UndoLog {
    /// Globals from this index on are new.
    old_globals: usize,
    /// Each changed row as it was, without its body.
    rows: HashMap<GlobalId, GlobalRow>,
    /// The functions whose bodies keep a log.
    logging: HashSet<GlobalId>,
    /// For each function whose whole body was replaced, the first such body.
    replaced: HashMap<GlobalId, Arc<Body>>,
    /// Each global that was moved or erased, and the global that came before it.
    moves: Vec<(Slot, Option<Slot>)>,
    old_nodes: usize,
    nodes: Vec<(MdId, MdKind, MdStorage, Vec<MdField>)>,
    named_metadata: Option<Vec<NamedMetadata>>,
    /// All comdats, before one was changed or removed. Adding one needs no log.
    comdats: Option<Vec<(Symbol, ComdatKind)>>,
}

impl UndoState {
    #[inline(always)]
    fn of_old(&mut self, id: GlobalId) -> Option<&mut UndoLog> {
        self.0.as_deref_mut().filter(|log| id.index() < log.old_globals)
    }

    /// Whether a transaction is running that began before this global was added.
    pub fn would_restore(&self, id: GlobalId) -> bool {
        self.0.as_ref().is_some_and(|log| id.index() < log.old_globals)
    }

    #[inline(always)]
    pub fn before_row_changes(&mut self, id: GlobalId, row: &GlobalRow) {
        if let Some(log) = self.of_old(id) {
            log.save_row(id, row);
        }
    }

    #[inline(always)]
    pub fn before_body_changes(&mut self, id: GlobalId, body: &mut Arc<Body>) {
        if let Some(log) = self.of_old(id) {
            log.watch_body(id, body);
        }
    }

    pub fn before_body_is_replaced(&mut self, id: GlobalId, body: &mut Arc<Body>) {
        if let Some(log) = self.of_old(id) {
            log.watch_body(id, body);
            log.replaced.entry(id).or_insert_with(|| Arc::clone(body));
        }
    }

    #[inline]
    pub fn before_node_changes(&mut self, id: MdId, nodes: &NodeStore) {
        if let Some(log) = self.0.as_deref_mut().filter(|log| id.index() < log.old_nodes) {
            log.nodes.push((id, nodes.row(id).kind, nodes.row(id).storage, nodes.fields(id).collect()));
        }
    }

    pub fn before_named_metadata_changes(&mut self, all: &[NamedMetadata]) {
        if let Some(log) = &mut self.0 {
            log.named_metadata.get_or_insert_with(|| all.to_vec());
        }
    }

    pub fn before_comdats_change(&mut self, all: &[(Symbol, ComdatKind)]) {
        if let Some(log) = &mut self.0 {
            log.comdats.get_or_insert_with(|| all.to_vec());
        }
    }

    pub fn before_move(&mut self, global: Slot, prev: Option<Slot>) {
        self.0.iter_mut().for_each(|log| log.moves.push((global, prev)));
    }
}

impl UndoLog {
    #[cold]
    fn save_row(&mut self, id: GlobalId, row: &GlobalRow) {
        self.rows.entry(id).or_insert_with(|| GlobalRow { body: None, props: row.props.clone(), ..*row });
    }

    #[cold]
    fn watch_body(&mut self, id: GlobalId, body: &mut Arc<Body>) {
        if self.logging.insert(id) {
            Arc::make_mut(body).start_undo_log();
        }
    }
}

/// A running transaction. Dropped before it has committed, it undoes the changes.
struct Transaction<'m> {
    module: &'m mut Module,
    outer: Option<Box<UndoLog>>,
    is_committed: bool,
    // Plain fields of the module, whose changes no log sees.
    data_layout: Vec<u8>,
    target_triple: Vec<u8>,
    dialect: Dialect,
    comdat_count: usize,
}

impl<'m> Transaction<'m> {
    fn begin(module: &'m mut Module) -> Self {
        let log = UndoLog { old_globals: module.globals.len(), old_nodes: module.nodes.len(), ..UndoLog::default() };
        Self {
            outer: module.undo.0.replace(Box::new(log)),
            is_committed: false,
            data_layout: module.data_layout.clone(),
            target_triple: module.target_triple.clone(),
            dialect: module.dialect,
            comdat_count: module.comdats().len(),
            module,
        }
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        let module = &mut *self.module;
        // There is none if the caller has put another module in the place of this one.
        let Some(log) = module.undo.0.take() else { return };
        if self.is_committed {
            module.commit(*log, self.outer.as_deref_mut());
        } else {
            module.undo_changes(*log);
            module.comdats.truncate(self.comdat_count);
            module.data_layout = std::mem::take(&mut self.data_layout);
            module.target_triple = std::mem::take(&mut self.target_triple);
            module.set_dialect(self.dialect);
        }
        module.undo.0 = self.outer.take();
    }
}

impl Module {
    /// Runs `change`. If that returns an error or panics, restores the globals, bodies, metadata, comdats, data layout
    /// and triple. The cost is in proportion to the edits, not to the module. Transactions may nest.
    ///
    /// The ids of undone globals and instructions count as erased. **Not undone** are changes to struct bodies,
    /// `source_filename` and `assembly`. New types and constants stay too, unused.
    ///
    /// ```
    /// use ir_core::Module;
    ///
    /// let mut module = Module::parse("@a = global i8 0  @b = global i8 0")?;
    /// let [a, b] = ["a", "b"].map(|name| module.find_global(name).unwrap());
    /// let renamed = module.transaction(|module| {
    ///     module.rename_global(a, "c")?;
    ///     module.rename_global(b, "c")
    /// });
    /// assert!(renamed.is_err());
    /// assert_eq!(module.find_global("a"), Some(a));
    /// # Ok::<(), ir_core::ParseError>(())
    /// ```
    ///
    /// # Errors
    /// That of `change`.
    pub fn transaction<T, E>(&mut self, change: impl FnOnce(&mut Self) -> Result<T, E>) -> Result<T, E> {
        let mut transaction = Transaction::begin(self);
        let result = change(transaction.module);
        transaction.is_committed = result.is_ok();
        result
    }

    /// A [`transaction`](Self::transaction) that only a panic undoes.
    pub fn undo_on_panic<R>(&mut self, change: impl FnOnce(&mut Self) -> R) -> R {
        let Ok(result) = self.transaction(|module| Ok::<_, Infallible>(change(module)));
        result
    }

    /// Ends a log. The transaction around it, if any, takes over what it has not saved itself.
    fn commit(&mut self, mut log: UndoLog, mut outer: Option<&mut UndoLog>) {
        for id in log.logging {
            let mut outer = outer.as_deref_mut().filter(|outer| id.index() < outer.old_globals);
            let is_adopted = outer.as_mut().is_some_and(|outer| outer.logging.insert(id));
            let mut replaced = log.replaced.remove(&id);
            let needs_replaced = outer.is_some();
            let logged = match &mut replaced {
                Some(body) => Some(body).filter(|_| needs_replaced),
                None => self.globals[id.index()].body.as_mut(),
            };
            if !is_adopted && let Some(body) = logged {
                Arc::make_mut(body).commit_undo_log();
            }
            if let (Some(outer), Some(body)) = (outer, replaced) {
                outer.replaced.entry(id).or_insert(body);
            }
        }
        let Some(outer) = outer else { return };
        for (id, row) in log.rows.into_iter().filter(|(id, _)| id.index() < outer.old_globals) {
            outer.rows.entry(id).or_insert(row);
        }
        outer.moves.extend(log.moves);
        outer.nodes.extend(log.nodes);
        outer.named_metadata = outer.named_metadata.take().or(log.named_metadata);
        outer.comdats = outer.comdats.take().or(log.comdats);
    }

    fn undo_changes(&mut self, log: UndoLog) {
        let new_globals = (log.old_globals..self.globals.len()).map(GlobalId::new);
        for id in log.rows.keys().copied().chain(new_globals.clone()) {
            let row = &self.globals[id.index()];
            if let Some(name) = row.name
                && !row.erased
            {
                self.global_names.remove(&name);
            }
        }
        for (global, prev) in log.moves.into_iter().rev() {
            if std::mem::replace(&mut self.globals[global.index()].placed, true) {
                self.global_order.unlink(&mut self.global_ends, global, global);
            }
            self.global_order.link(&mut self.global_ends, prev, global, global);
        }
        for id in new_globals {
            let row = &mut self.globals[id.index()];
            let slot = Slot::new(id.index());
            row.erased = true;
            if std::mem::take(&mut row.placed) {
                self.global_order.unlink(&mut self.global_ends, slot, slot);
            }
        }
        for (id, old) in log.rows {
            self.global_names.extend(old.name.map(|name| (name, id)));
            let row = &mut self.globals[id.index()];
            *row = GlobalRow { body: row.body.take(), ..old };
        }
        debug_assert!(log.replaced.keys().all(|id| log.logging.contains(id)), "a replaced body has no log");
        log.replaced.into_iter().for_each(|(id, body)| self.globals[id.index()].body = Some(body));
        for id in log.logging {
            self.globals[id.index()].body.iter_mut().for_each(|body| Arc::make_mut(body).undo());
        }
        log.nodes.iter().rev().for_each(|(id, kind, storage, fields)| self.nodes.set(*id, *kind, *storage, fields));
        if let Some(all) = log.named_metadata {
            self.named_metadata_indices = all.iter().enumerate().map(|(index, named)| (named.name, index)).collect();
            self.named_metadata = all;
        }
        if let Some(all) = log.comdats {
            self.comdats.replace(all);
        }
        // An index that was built on the way lacks the uses that have just come back.
        self.global_users = Default::default();
        self.weakening.forget();
    }
}
