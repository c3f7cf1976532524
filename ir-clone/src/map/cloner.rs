//! The options of a copy.

use std::any::Any;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use ir_core::{AttrListId, FunctionId, GlobalId, MdId, Module, Symbol, Type, TypeId, Value};

use super::retype::{Attempt, Retyped};
use super::{IdMap, Memo, OdrTypes};

/// Lets a pass take part in a copy. Every method has a default that changes nothing.
///
/// ```
/// use ir_clone::{Cloner, Hooks, ValueMap};
/// use ir_core::prelude::*;
///
/// struct Widen;
///
/// impl Hooks for Widen {
///     fn remap_type(&mut self, _: &mut Module, ty: TypeId) -> Option<TypeId> {
///         (ty == TypeId::I8).then_some(TypeId::I32)
///     }
/// }
///
/// let mut module = Module::parse("declare i32 @wide()  define i8 @narrow() { %y = mul i8 3, 5  ret i8 %y }")?;
/// let [narrow, wide] = ["narrow", "wide"].map(|name| module.find_function(name).unwrap());
///
/// Cloner::new().hooks(&mut Widen).clone_function_into(&mut module, &mut ValueMap::new(narrow, wide))?;
/// assert!(module.to_string().contains("%y = mul i32 3, 5"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("ValueMapTypeRemapper", "ValueMaterializer"))]
pub trait Hooks {
    /// The type in `destination` that takes the place of one of the source. For `None`, the type is rebuilt
    /// from what its parts become.
    ///
    /// Constants keep their values, and calls of intrinsics go to the overloads for the new types. The copy is refused if
    /// a constant has no exact equal in its new type and [`materialize`](Self::materialize) gives none, or if an
    /// instruction does not work with its new types.
    fn remap_type(&mut self, _destination: &mut Module, _ty: TypeId) -> Option<TypeId> {
        None
    }

    /// What stands for a global, a parameter or a result of the source that the map does not have. It is also asked
    /// for a constant whose value its new type cannot hold, such as `double 0.1` as a `float`.
    fn materialize(&mut self, _destination: &mut Module, _value: Value) -> Option<Value> {
        None
    }

    /// Whether a node stays shared, although the [`MetadataPolicy`] would copy it. Not asked across modules.
    fn keeps_shared(&mut self, _module: &Module, _node: MdId) -> bool {
        false
    }
}

/// What a copy within a module does with metadata. Across modules, all of it is copied, once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MetadataPolicy {
    /// Copies what belongs to one function: its subprogram with the scopes, variables and labels in it,
    /// and the distinct nodes of its code, such as loop ids, assign ids and alias scopes. Shares compile
    /// units, types, static variables and other subprograms.
    #[default]
    CopyOwn,
    /// Shares every node that the map was not told of. This is for copies within one function.
    Share,
}

/// Which of the globals that copied code needs are copied with it. What they need in turn is treated alike, and
/// the map and the hooks come first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum GlobalPolicy {
    /// None. Within a module they are shared, and in another they are declared.
    #[default]
    Share,
    /// Local definitions. Across modules also `linkonce` and `available_externally` ones that the destination
    /// lacks, since the source need not provide those.
    CopyLocal,
    /// Every definition; across modules, every one that the destination lacks.
    CopyAll,
}

/// What a copy does with a value or a block that is neither copied nor in the map.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unmapped {
    /// It is refused.
    #[default]
    Refuse,
    /// It uses the original. That only has a meaning within one function, and is refused elsewhere.
    Keep,
}

/// Copies code, within a module or from another one.
///
/// ```
/// use ir_clone::{Cloner, ValueMap};
/// use ir_core::prelude::*;
///
/// let mut module = Module::parse("define i32 @scale(i32 %x, i32 %by) {\n %r = mul i32 %x, %by\n ret i32 %r\n}")?;
/// let scale = module.find_function("scale").unwrap();
/// let ty = module.function_type(TypeId::I32, &[TypeId::I32]);
/// let square = module.add_function("square", ty)?;
///
/// let mut map = ValueMap::new(scale, square);
/// for &param in module.function(scale).params() {
///     map.insert(param, module.function(square).params()[0]);
/// }
/// Cloner::new().clone_function_into(&mut module, &mut map)?;
/// assert!(module.to_string().contains("%r = mul i32 %0, %0"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct Cloner<'a> {
    /// The module that is copied from, where that is not the one that is copied into.
    pub(crate) foreign: Option<&'a Module>,
    pub(crate) hooks: Option<&'a mut dyn Hooks>,
    pub(crate) suffix: Vec<u8>,
    pub(crate) metadata: MetadataPolicy,
    pub(crate) unmapped: Unmapped,
    pub(crate) globals: GlobalPolicy,
    pub(crate) copies_state: bool,
    pub(crate) known: ClonerMemo,
    /// Set while a copy with hooks runs.
    pub(crate) attempt: Option<Attempt>,
    /// No map gives a debug scope a new node, so there is no need to follow a scope to its subprogram.
    pub(crate) keeps_scopes: bool,
}

/// What one cloner has learnt, which holds for every copy that it makes.
#[derive(Clone, Default)]
pub(crate) struct ClonerMemo {
    pub types: HashMap<TypeId, TypeId>,
    pub retyped: Retyped,
    pub attrs: HashMap<AttrListId, AttrListId>,
    /// By the index of a foreign symbol.
    pub symbols: IdMap<Symbol>,
    pub destination: DestinationIndex,
    /// Foreign globals, metadata, and constants that name no global.
    pub imported: Memo,
    /// The source's globals whose definitions were copied, and the aliases that their aliasees stand for.
    pub defined: HashSet<GlobalId>,
    pub forwarded: HashSet<GlobalId>,
    /// The source's globals that are declared, under their own names, when something first names them.
    pub declared_if_named: HashSet<GlobalId>,
    /// The foreign functions whose imported metadata a copy has taken.
    pub described: HashSet<FunctionId>,
    /// If it is set, a foreign compile unit gets a node with no fields and is added here, for the caller to fill.
    pub unfilled_units: Option<Vec<MdId>>,
    /// Whether the caller lists the foreign compile units itself. Otherwise each is listed as it is copied.
    pub leaves_units_unlisted: bool,
    /// What the importer has worked out about the source. The mapper does not look inside.
    pub source_index: Option<Arc<dyn Any + Send + Sync>>,
    /// The destination's globals that cannot be renamed.
    pub pinned: Option<HashSet<GlobalId>>,
    /// Whether the destination has been given the source's target and module flags.
    pub has_flags: bool,
}

/// What the destination has that a foreign type may be merged with. It holds for any source, so that a link hands it
/// from each cloner to the next.
#[derive(Clone, Default)]
pub(crate) struct DestinationIndex {
    /// The identified structs by their names and fields, from when the first one is imported.
    pub structs: Option<HashMap<Type, TypeId>>,
    /// `None` if debug types are not merged.
    pub odr_types: Option<OdrTypes>,
}

impl<'a> Cloner<'a> {
    /// A cloner within one module.
    pub fn new() -> Self {
        Self::default()
    }

    /// A cloner from `source` into one other module. It remembers what it has imported there, so use it for
    /// every copy between the two. It starts with [`GlobalPolicy::CopyLocal`].
    pub fn importing(source: &'a Module) -> Self {
        Self { foreign: Some(source), globals: GlobalPolicy::CopyLocal, ..Self::default() }
    }

    /// Sets the hooks.
    #[must_use]
    pub fn hooks(self, hooks: &'a mut dyn Hooks) -> Self {
        Self { hooks: Some(hooks), ..self }
    }

    /// Sets what is put after the name of each copied result and block that has one.
    #[must_use]
    pub fn name_suffix(self, suffix: impl AsRef<[u8]>) -> Self {
        Self { suffix: suffix.as_ref().to_vec(), ..self }
    }

    /// Sets which globals are copied with the code that needs them.
    #[must_use]
    pub fn globals(self, globals: GlobalPolicy) -> Self {
        Self { globals, ..self }
    }

    /// Sets whether an import may give the destination its own copy of a variable that code left behind also uses,
    /// and may bring a constructor or module assembly that does more than the copies need. By default it is refused.
    ///
    /// ```
    /// use ir_clone::Cloner;
    /// use ir_core::Module;
    ///
    /// let library = Module::parse(
    ///     "@state = internal global i32 0
    ///      define i32 @get() { %x = load i32, ptr @state  ret i32 %x }
    ///      define void @set(i32 %x) { store i32 %x, ptr @state  ret void }",
    /// )?;
    /// let get = library.find_function("get").unwrap();
    ///
    /// assert!(Cloner::importing(&library).import_function(&mut Module::new(), get).is_err());
    /// Cloner::importing(&library).copy_state(true).import_function(&mut Module::new(), get)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn copy_state(self, copies_state: bool) -> Self {
        Self { copies_state, ..self }
    }

    /// Sets what is done with metadata.
    #[must_use]
    pub fn metadata(self, metadata: MetadataPolicy) -> Self {
        Self { metadata, ..self }
    }

    /// Sets what is done with a value or a block that is not mapped.
    #[must_use]
    pub fn unmapped(self, unmapped: Unmapped) -> Self {
        Self { unmapped, ..self }
    }

    /// The module that is copied from.
    #[inline]
    pub(crate) fn source<'m>(&self, destination: &'m Module) -> &'m Module
    where
        'a: 'm,
    {
        self.foreign.unwrap_or(destination)
    }
}

impl std::fmt::Debug for Cloner<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = formatter.debug_struct("Cloner");
        fields.field("source", &self.foreign).field("globals", &self.globals).field("metadata", &self.metadata);
        fields.field("unmapped", &self.unmapped).finish_non_exhaustive()
    }
}
