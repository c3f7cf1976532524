//! Splitting: cutting a module into two partitions that link.
//!
//! A *piece* is a definition, a comdat or the module's assembly. Two pieces are *tied* if they must be in one module,
//! as an alias and its aliasee must. A global is *shared* if one partition defines it and the other uses it.
//!
//! 1. `owners` finds the ties and the uses from the references of every definition. The picked side is all that is tied
//!    to a pick, and for a recursive split all that a pick uses too.
//! 2. `partition` imports one side into an empty module, and exports the shared globals.
//! 3. `type_ids` gives strings to the anonymous type identifiers that both partitions test.
//!
//! The first phase is linear in the whole module, and the second in what the partition holds.

mod owners;
mod partition;
mod type_ids;

use hashbrown::{HashMap, HashSet};
use ir_core::{GlobalId, GlobalRef, Module};

use self::owners::{Owners, Reach, Side};

/// One partition of a [`ModuleSplit`].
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
pub struct ModuleSplit<'m> {
    source: &'m Module,
    owners: Owners,
    kept_names: HashSet<GlobalId>,
    /// Tells this module's exported locals from those of any other.
    fingerprint: u64,
}

impl<'m> ModuleSplit<'m> {
    /// Asks `pick` about each definition. What cannot be parted from a picked one is picked too: the other
    /// members of its comdat, its aliases, the tables of its block addresses, and the like.
    pub fn new(source: &'m Module, pick: impl FnMut(GlobalRef<'_>) -> bool) -> Self {
        Self::with_owners(source, Owners::new(source, Reach::Inseparable, pick))
    }

    /// Like [`new`](Self::new), and also picks every definition that the picked ones lead to. All locals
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
        let split = Self::with_owners(source, Owners::new(source, Reach::Dependencies, pick));
        split.keep_names(source.globals().map(GlobalRef::id))
    }

    fn with_owners(source: &'m Module, owners: Owners) -> Self {
        // FNV-1a, since the hashers of libraries may change between two runs.
        let defined = source.globals().filter(|global| !global.is_declaration()).map(|global| global.name().as_bytes());
        let bytes =
            source.source_filename.as_deref().into_iter().chain(defined).flat_map(|name| name.iter().chain(&[0]));
        let fingerprint = bytes
            .fold(0xcbf2_9ce4_8422_2325, |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
        Self { source, owners, kept_names: HashSet::new(), fingerprint }
    }

    /// Lets these locals keep their names if they are exported. No other module of the program may then have
    /// symbols of those names.
    #[must_use]
    pub fn keep_names(mut self, globals: impl IntoIterator<Item = impl Into<GlobalId>>) -> Self {
        self.kept_names.extend(globals.into_iter().map(Into::into));
        self
    }

    /// Whether a definition is in the picked partition.
    pub fn is_picked(&self, global: impl Into<GlobalId>) -> bool {
        self.owners.defines(Side::Picked, self.source.global(global))
    }

    /// The partition with the picked definitions.
    pub fn picked(&self) -> ModulePartition {
        self.partition(Side::Picked)
    }

    /// The partition with all the other definitions.
    pub fn rest(&self) -> ModulePartition {
        self.partition(Side::Rest)
    }

    /// The name in both partitions of the global at this position in the source.
    fn name(&self, global: GlobalRef<'_>, position: usize) -> Vec<u8> {
        let name = global.name();
        let names_its_comdat = global.comdat.is_some_and(|comdat| self.source.symbol(comdat) == name);
        let keeps_name = !global.linkage.is_local() || names_its_comdat || self.kept_names.contains(&global.id());
        if !self.owners.is_shared(global) || keeps_name && !name.is_empty() {
            return name.to_vec();
        }
        let stem = if name.is_empty() {
            format!("unnamed.{position}").into_bytes()
        } else {
            without_private_prefix(&name).to_vec()
        };
        let mut name = [stem, format!(".split.{}", self.fingerprint).into_bytes()].concat();
        while self.source.find_global(&name).is_some() {
            name.push(b'0');
        }
        name
    }
}

/// A name without the prefix that tells an assembler to leave it out of the symbol table.
fn without_private_prefix(name: &[u8]) -> &[u8] {
    [&b"\x01.L"[..], b"\x01L", b"\x01l", b".L"].iter().find_map(|prefix| name.strip_prefix(*prefix)).unwrap_or(name)
}
