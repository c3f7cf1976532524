//! Linking: joining modules into a new one.
//!
//! A *whole* input gives all that it exports, and a *library* only what the result needs. A *symbol* is a named global
//! that is not local. A *shadowed* definition lost its symbol to another input's, and is still copied, as a local,
//! because an alias or a `nodeduplicate` comdat means that very definition.
//!
//! 1. `symbols` picks the winning comdat for each name, and the winning definition for each symbol. It needs no bodies.
//! 2. `needed` follows the references from the roots of the whole inputs, and decodes each lazy body that it reaches.
//! 3. `target` settles the release, the triple and the data layout, and `names` renames the locals that clash.
//! 4. `join` declares every needed global, then copies the definitions, the flags, the named metadata and the lists.
//!
//! Each definition is copied once, so the cost is linear and does not depend on how the code is divided among inputs.

mod coverage;
mod error;
mod input;
mod join;
mod names;
mod needed;
mod symbols;
mod target;

use ir_core::Module;

pub use self::error::{LinkError, LinkWarning};
use self::input::{Input, InputKind, InputModule};
use self::needed::Needed;
use self::symbols::SymbolTable;

/// Joins modules into one, as `llvm-link` does.
///
/// ```
/// use ir_clone::Linker;
/// use ir_core::Module;
///
/// let mut linker = Linker::new();
/// linker.add("main.ll", Module::parse("declare i32 @two()  define i32 @main() { %n = call i32 @two()  ret i32 %n }")?);
/// linker.add_library("numbers.ll", Module::parse("define i32 @one() { ret i32 1 }  define i32 @two() { ret i32 2 }")?);
///
/// let program = linker.link()?.module;
/// assert_eq!(program.definitions().len(), 2);
/// assert!(program.find_function("one").is_none());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
#[doc(alias = "llvm-link", alias = "linkModules", alias = "IRMover")]
pub struct Linker<'a> {
    inputs: Vec<Input<'a>>,
}

/// What [`Linker::link`] made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Linked {
    /// The new module.
    pub module: Module,
    /// What differed among the inputs, and did not stop the link.
    pub warnings: Vec<LinkWarning>,
}

impl<'a> Linker<'a> {
    /// With no inputs yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a module whose definitions are all wanted. `name` is for messages. To keep the module, give a clone, which is cheap.
    pub fn add(&mut self, name: impl Into<String>, module: Module) -> &mut Self {
        self.push(name.into(), InputKind::Whole, module)
    }

    /// Adds a module that gives only the definitions that the result uses and would otherwise lack. Libraries may
    /// need each other, in any order.
    #[doc(alias = "LinkOnlyNeeded")]
    pub fn add_library(&mut self, name: impl Into<String>, module: Module) -> &mut Self {
        self.push(name.into(), InputKind::Library, module)
    }

    /// Like [`add_library`](Self::add_library), for bitcode. Only the bodies that are needed are decoded, and verified.
    #[cfg(feature = "bitcode")]
    pub fn add_lazy_library(&mut self, name: impl Into<String>, module: ir_core::bitcode::LazyModule<'a>) -> &mut Self {
        self.push(name.into(), InputKind::Library, module)
    }

    fn push(&mut self, name: String, kind: InputKind, source: impl InputModule + 'a) -> &mut Self {
        self.inputs.push(Input::new(name, kind, Box::new(source)));
        self
    }

    /// Makes the joined module.
    ///
    /// # Errors
    /// If a symbol has two strong definitions, or the inputs cannot be in one module.
    pub fn link(mut self) -> Result<Linked, LinkError> {
        self.inputs.sort_by_key(|input| input.kind);
        let symbols = SymbolTable::resolve(&self.inputs)?;
        let needed = Needed::find(&mut self.inputs, &symbols)?;
        let mut units = self.inputs.into_iter().map(Input::finish).collect::<Result<Vec<_>, _>>()?;
        let mut linked = target::agree(&mut units)?;
        join::join(&mut linked, &units, &symbols, &needed)?;
        Ok(linked)
    }
}

impl std::fmt::Debug for Linker<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let inputs: Vec<_> = self.inputs.iter().map(|input| &input.name).collect();
        formatter.debug_struct("Linker").field("inputs", &inputs).finish()
    }
}
