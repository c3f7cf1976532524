//! Copying definitions with what they need.

use ir_core::analysis::references::Extent;
use ir_core::{FunctionId, GlobalId, Module, Value};

use super::plan::ImportPlanner;
use crate::error::CloneError;
use crate::map::{Cloner, GlobalPolicy, Memo, Translator, ValueMap};
use crate::module::mover::Mover;

impl Cloner<'_> {
    /// Copies a function of the source into `module`, with its name and linkage, and with what it needs.
    ///
    /// It fills a declaration of the same symbol. A local function whose name is taken gets a new name. A function that
    /// this cloner has imported already, perhaps as a dependency, is not copied again. See
    /// [`GlobalPolicy`] for what is copied along.
    ///
    /// ```
    /// use ir_clone::Cloner;
    /// use ir_core::Module;
    ///
    /// let library = Module::parse(
    ///     "@step = internal global i32 2
    ///      define i32 @next() {
    ///        %step = load i32, ptr @step
    ///        ret i32 %step
    ///      }",
    /// )?;
    /// let mut module = Module::parse("@step = global i64 7\ndeclare i32 @next()")?;
    ///
    /// Cloner::importing(&library).import_function(&mut module, library.find_function("next").unwrap())?;
    /// assert!(module.to_string().contains("load i32, ptr @step.1"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If it is a declaration or the destination defines it, if the targets, flags or symbols of the modules clash, or
    /// if it shares a variable with code that is left behind: see [`copy_state`](Self::copy_state).
    pub fn import_function(&mut self, module: &mut Module, function: FunctionId) -> Result<FunctionId, CloneError> {
        let copies = self.import_globals(module, &[function.into()])?;
        Ok(module.as_function(copies[0]).expect("the copy of a function is one"))
    }

    /// Like [`import_function`](Self::import_function), for definitions of any kind. It takes all or none, and
    /// returns what each became. Within one module, each copy is local and has a new name.
    ///
    /// The entries of an appending list, such as `llvm.global_ctors`, go after those of the destination's list of
    /// that name, which gets a new id. A constructor or destructor with associated data comes when that data does.
    ///
    /// # Errors
    /// As for [`import_function`](Self::import_function).
    pub fn import_globals(&mut self, module: &mut Module, globals: &[GlobalId]) -> Result<Vec<GlobalId>, CloneError> {
        self.attempt(module, None, |cloner, module, _| cloner.plan_and_import(module, globals))
    }

    fn plan_and_import(&mut self, module: &mut Module, globals: &[GlobalId]) -> Result<Vec<GlobalId>, CloneError> {
        if globals.iter().any(|&global| self.source(module).global(global).is_declaration()) {
            return Err(CloneError::Declaration);
        }
        let mut memo = Memo::default();
        let mut plan = ImportPlanner::new(module, self, &mut memo)?.for_globals(globals)?;
        globals.iter().for_each(|&global| _ = memo.constants.remove(&Value::from(global)));
        let planned = self.begin_import(module, &mut plan);
        let mut mover = Mover::default();
        let declared = mover.declare(module, self, &planned);
        self.finish_import(module, &plan, (mover, declared), memo);
        Ok(globals.iter().map(|&global| self.imported(global).expect("it was planned")).collect())
    }

    /// Whether importing these globals depends on code of the source that they do not lead to. It changes nothing.
    #[cfg(feature = "cli")]
    pub(crate) fn needs_whole_source(mut self, module: &mut Module, globals: &[GlobalId]) -> bool {
        let mut memo = Memo::default();
        // A refusal comes again when the import is done.
        _ = ImportPlanner::new(module, &mut self, &mut memo).and_then(|planner| planner.for_globals(globals));
        super::source_index::SourceIndex::of(&mut self).has_seen_other_code()
    }

    /// The global that stands for one of the source, if a copy so far has needed it.
    pub fn imported(&self, global: impl Into<GlobalId>) -> Option<GlobalId> {
        self.known.imported.constants.get(&Value::from(global.into()))?.as_global()
    }

    /// Calls `copy`, which copies the map's source, once the destination has every global that this needs.
    /// Once `copy` has run, only a type that a hook has changed can still refuse the copy.
    pub(crate) fn with_globals<T>(
        &mut self,
        module: &mut Module,
        map: &mut ValueMap,
        extent: Extent<'_>,
        copy: impl FnOnce(&mut Self, &mut Module, &mut ValueMap) -> T,
    ) -> Result<T, CloneError> {
        self.attempt_into(module, map, |cloner, module, map| cloner.plan_and_copy(module, map, extent, copy))
    }

    fn plan_and_copy<T>(
        &mut self,
        module: &mut Module,
        map: &mut ValueMap,
        extent: Extent<'_>,
        copy: impl FnOnce(&mut Self, &mut Module, &mut ValueMap) -> T,
    ) -> Result<T, CloneError> {
        if self.foreign.is_none() && self.globals == GlobalPolicy::Share {
            return Ok(copy(self, module, map));
        }
        let (source, destination) = (map.source(), map.destination());
        let mut plan = ImportPlanner::new(module, self, &mut map.memo)?.for_code(source, destination, extent)?;
        let seeds = Memo { constants: map.memo.constants.clone(), ..Memo::default() };
        let planned = self.begin_import(module, &mut plan);
        let mut mover = Mover::default();
        let declared = mover.declare(module, self, &planned);
        let tables = self.declare_tables(module, &plan, &mut map.memo);
        for &old in &plan.order {
            if let Some(new) = self.imported(old) {
                map.memo.constants.entry(old.into()).or_insert(new.into());
            }
        }
        Translator::new(module, self, &mut map.memo).begin_copy(source, destination);
        let result = copy(self, module, map);
        self.define_tables(module, &plan, &tables, &mut map.memo);
        self.finish_import(module, &plan, (mover, declared), seeds);
        Ok(result)
    }
}
