//! Putting a module's globals, bodies and nodes back after a panic or a failure in the middle of a transform.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::body::Body;
use super::global::GlobalRow;
use super::metadata::{MdField, MdId, MdKind, MdStorage, NodeStore};
use super::module::Module;
use super::value::GlobalId;
use crate::storage::order::Slot;

/// What has changed since `undo_on_panic` began, while it runs.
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
    /// Each changed row as it was, less its body.
    rows: HashMap<GlobalId, GlobalRow>,
    /// The functions whose bodies keep a log.
    logging: HashSet<GlobalId>,
    /// The first body that each function lost as a whole.
    replaced: HashMap<GlobalId, Arc<Body>>,
    /// Each global that left its place in the order, and the one before it then.
    moves: Vec<(Slot, Option<Slot>)>,
    old_nodes: usize,
    nodes: Vec<(MdId, MdKind, MdStorage, Vec<MdField>)>,
}

impl UndoState {
    #[inline(always)]
    fn of_old(&mut self, id: GlobalId) -> Option<&mut UndoLog> {
        self.0.as_deref_mut().filter(|log| id.index() < log.old_globals)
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

/// Undoes the changes when it is dropped with its log still in the module.
struct Guard<'m>(&'m mut Module);

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        if let Some(log) = self.0.undo.0.take() {
            self.0.undo_changes(*log);
        }
    }
}

impl Module {
    pub(crate) fn run_undoable<R>(&mut self, change: impl FnOnce(&mut Self) -> R) -> R {
        self.run_and_keep_if(change, |_| true)
    }

    pub(crate) fn run_and_keep_if<R>(
        &mut self,
        change: impl FnOnce(&mut Self) -> R,
        keep: impl FnOnce(&R) -> bool,
    ) -> R {
        if self.undo.0.is_some() {
            return change(self);
        }
        let (old_globals, old_nodes) = (self.globals.len(), self.nodes.len());
        self.undo.0 = Some(Box::new(UndoLog { old_globals, old_nodes, ..UndoLog::default() }));
        let guard = Guard(self);
        let result = change(guard.0);
        if !keep(&result) {
            return result;
        }
        for id in guard.0.undo.0.take().into_iter().flat_map(|log| log.logging) {
            guard.0.globals[id.index()].body.iter_mut().for_each(|body| Arc::make_mut(body).drop_undo_log());
        }
        result
    }

    fn undo_changes(&mut self, log: UndoLog) {
        let new_globals = (log.old_globals..self.globals.len()).map(GlobalId::new);
        for id in log.rows.keys().copied().chain(new_globals.clone()) {
            let row = &self.globals[id.index()];
            row.name.filter(|_| !row.erased).map(|name| self.global_names.remove(&name));
        }
        for (global, prev) in log.moves.into_iter().rev() {
            if std::mem::replace(&mut self.globals[global.index()].placed, true) {
                self.global_order.unlink(&mut self.global_ends, global, global);
            }
            self.global_order.link(&mut self.global_ends, prev, global, global);
        }
        for id in new_globals {
            let (row, slot) = (&mut self.globals[id.index()], Slot::new(id.index()));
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
        log.replaced.into_iter().for_each(|(id, body)| self.globals[id.index()].body = Some(body));
        for id in log.logging {
            self.globals[id.index()].body.iter_mut().for_each(|body| Arc::make_mut(body).undo());
        }
        log.nodes.iter().rev().for_each(|(id, kind, storage, fields)| self.nodes.set(*id, *kind, *storage, fields));
        // An index that was built on the way lacks the uses that have just come back.
        self.holders = Default::default();
        self.weakening.forget();
    }
}
