//! Splitting: cutting a module into parts that link.
//!
//! A *piece* is a set of definitions that must be in one module, as an alias and its aliasee must. A global is *shared*
//! if one part defines it and another uses it.
//!
//! 1. `pieces` finds the pieces, and what each uses, from the references of every definition.
//! 2. `assign` gives each piece a part: by a filter, by size, or by its function. The last two first have
//!    `clusters` gather the pieces that had better stay together.
//! 3. `owners` lists what each part defines and declares. `exports`, `type_ids`, `named_metadata` and `units` work out
//!    the rest of what the parts must agree on.
//! 4. `partition` moves one part into an empty module.
//!
//! The first three run once, and are linear in the module but for sorting. The cost of the last follows what that part
//! holds, and it changes nothing that the parts share, so any number of threads can run it.

mod assign;
mod clusters;
mod exports;
mod libcalls;
mod named_metadata;
mod owners;
mod partition;
mod pieces;
mod type_ids;
mod units;

use std::num::NonZero;

use hashbrown::HashMap;
use ir_core::{GlobalId, GlobalRef, Module};

use self::assign::{Assignment, PICKED, REST, Reach};
use self::exports::Exports;
use self::named_metadata::NamedEntries;
use self::owners::Owners;
use self::pieces::Pieces;
use self::type_ids::SharedTypeIds;
use self::units::UnitLists;

/// One of some [`ModuleParts`], or one partition of a [`ModuleSplit`].
#[derive(Clone, Debug)]
pub struct ModulePartition {
    /// The new module.
    pub module: Module,
    globals: HashMap<GlobalId, GlobalId>,
}

impl ModulePartition {
    /// The copy of a global of the whole, or its declaration. `None` if this partition has no need of it.
    pub fn global(&self, old: impl Into<GlobalId>) -> Option<GlobalId> {
        self.globals.get(&old.into()).copied()
    }
}

/// A module cut in any number of parts that, linked, do what the whole did.
///
/// This is only the plan. [`part`](Self::part) makes one module, in time that follows the size of that module, and
/// several threads may call it at once. Definitions and names are treated as in a [`ModuleSplit`].
///
/// ```
/// use std::num::NonZero;
///
/// let module = ir_core::Module::parse(
///     r#"@text = private constant [3 x i8] c"hi\00"
///        define ptr @f() { ret ptr @text }
///        define ptr @g() { %text = call ptr @f()  ret ptr %text }"#,
/// )?;
/// let parts = ir_clone::ModuleParts::balanced(&module, NonZero::new(2).unwrap());
/// let texts: Vec<_> = (0..parts.count()).map(|index| parts.part(index).module.to_string()).collect();
///
/// assert!(texts[0].contains("@text = private constant") && texts[0].contains("define ptr @f"));
/// assert!(texts[1].contains("declare ptr @f") && texts[1].contains("define ptr @g"));
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[derive(Clone, Debug)]
#[doc(alias("SplitModule", "llvm-split"))]
pub struct ModuleParts<'m> {
    source: &'m Module,
    owners: Owners,
    exports: Exports,
    type_ids: SharedTypeIds,
    named_entries: NamedEntries,
    unit_lists: UnitLists,
}

impl<'m> ModuleParts<'m> {
    /// `count` parts of about equal size, with each local beside its users as far as the sizes allow. If the module
    /// has too few definitions that can be parted, the last parts are empty.
    pub fn balanced(source: &'m Module, count: NonZero<usize>) -> Self {
        Self::new(source, |pieces| assign::balanced(source, pieces, count.get()))
    }

    /// A part for each function, in the order of the module, with the local and `linkonce` variables that only it
    /// uses. Functions that cannot be parted share one. A last part has whatever remains, if anything does.
    pub fn per_function(source: &'m Module) -> Self {
        Self::new(source, |pieces| assign::per_function(source, pieces))
    }

    fn new(source: &'m Module, assign: impl FnOnce(&Pieces) -> Assignment) -> Self {
        let pieces = Pieces::of(source);
        let owners = Owners::new(source, &pieces, assign(&pieces));
        let exports = Exports::new(source, &owners);
        let type_ids = SharedTypeIds::new(source, &owners);
        let named_entries = NamedEntries::new(source, &owners);
        let unit_lists = UnitLists::new(source, &owners);
        Self { source, owners, exports, type_ids, named_entries, unit_lists }
    }

    /// How many parts there are: at least one.
    pub fn count(&self) -> usize {
        self.owners.assignment.count
    }

    /// The index of the part that has a definition of the whole. `None` for a declaration, and for a list such as
    /// `llvm.used`, whose entries are dealt out.
    pub fn part_of(&self, global: impl Into<GlobalId>) -> Option<usize> {
        self.owners.owner(global.into())
    }

    /// The globals of the whole whose [`part_of`](Self::part_of) is `index`, in their order.
    pub fn definitions(&self, index: usize) -> &[GlobalId] {
        &self.owners.contents(index).defined
    }

    /// Makes a part.
    ///
    /// # Panics
    ///
    /// If `index` is not below the [`count`](Self::count).
    pub fn part(&self, index: usize) -> ModulePartition {
        assert!(index < self.count(), "there is no part {index} among {}", self.count());
        self.partition(index)
    }
}

/// A module cut in two partitions that, linked, do what the whole did.
///
/// Each definition is in one partition, and is declared in the other if that uses it. A local that both use becomes a
/// hidden symbol with a name of its own, and a `linkonce` definition becomes `weak`. The partitions follow from the
/// module and the picked definitions alone, so separate runs can make one each.
///
/// ```
/// use ir_clone::ModuleSplit;
/// use ir_core::Module;
///
/// let module = Module::parse(
///     "@count = internal global i32 0
///      define ptr @counter() {
///        ret ptr @count
///      }",
/// )?;
/// let split = ModuleSplit::new(&module, |global| global.name() == "counter");
///
/// assert!(split.picked().module.to_string().contains(" = external hidden global i32"));
/// assert!(split.rest().module.to_string().contains(" = hidden global i32 0"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct ModuleSplit<'m>(ModuleParts<'m>);

impl<'m> ModuleSplit<'m> {
    /// Asks `pick` about each definition. What cannot be parted from a picked one is picked too: the other
    /// members of its comdat, its aliases, the tables of its block addresses, and the like.
    pub fn new(source: &'m Module, pick: impl FnMut(GlobalRef<'_>) -> bool) -> Self {
        Self(ModuleParts::new(source, |pieces| assign::picked(source, pieces, Reach::Inseparable, pick)))
    }

    /// Like [`new`](Self::new), and also picks every definition that the picked ones lead to, and the constructors and
    /// destructors if one of them uses a picked variable. All locals
    /// [keep their names](Self::keep_names), so the picked partition is a small module that can stand for the whole in
    /// a bug report.
    ///
    /// ```
    /// let module = ir_core::Module::parse(
    ///     "@count = internal global i32 0
    ///      define internal ptr @counter() { ret ptr @count }
    ///      define void @f() { call ptr @counter()  ret void }
    ///      define void @other() { ret void }",
    /// )?;
    /// let picked = ir_clone::ModuleSplit::recursive(&module, |global| global.name() == "f").picked().module;
    /// assert!(picked.to_string().contains("@count = internal global i32 0") && picked.find_global("other").is_none());
    /// # Ok::<(), ir_core::ParseError>(())
    /// ```
    pub fn recursive(source: &'m Module, pick: impl FnMut(GlobalRef<'_>) -> bool) -> Self {
        let split = Self(ModuleParts::new(source, |pieces| assign::picked(source, pieces, Reach::Dependencies, pick)));
        split.keep_names(source.globals().map(GlobalRef::id))
    }

    /// Lets these locals keep their names if they are exported. No other module of the program may then have
    /// symbols of those names.
    #[must_use]
    pub fn keep_names(mut self, globals: impl IntoIterator<Item = impl Into<GlobalId>>) -> Self {
        globals.into_iter().for_each(|global| self.0.exports.keep_name(self.0.source.global(global)));
        self
    }

    /// Whether a definition is in the picked partition.
    pub fn is_picked(&self, global: impl Into<GlobalId>) -> bool {
        self.0.part_of(global) == Some(PICKED)
    }

    /// The partition with the picked definitions.
    pub fn picked(&self) -> ModulePartition {
        self.0.part(PICKED)
    }

    /// The partition with all the other definitions.
    pub fn rest(&self) -> ModulePartition {
        self.0.part(REST)
    }
}
