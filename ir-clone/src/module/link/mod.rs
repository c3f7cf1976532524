//! Linking: joining modules into a new one.
//!
//! A *whole* input gives all that it exports, and a *library* only what the result needs. A *symbol* is a named global
//! that is not local, and its *winner* the definition that the result has. An input *mentions* each symbol that it
//! declares or defines. Inputs are moved one after another, and an input's *position* is its place in that order.
//!
//! 1. `resolve` reads only the header of each input. `symbols` picks the winners, and `libraries` picks the libraries
//!    that take part.
//! 2. `selection` follows the references from the roots of one input, and decodes only the bodies that it reaches. It
//!    needs no other input, so `pipeline` runs it on several threads. A winner that a later input may turn out to need
//!    is a *tentative* root.
//! 3. `join` hands each selection to the mover, in order, and the input is then dropped.
//! 4. `sweep` erases the tentative roots that nothing needed after all. Compilers emit few unused definitions, so there
//!    are few.
//!
//! Time is linear in the inputs, and memory in the result and a few inputs.

mod coverage;
mod error;
#[cfg(feature = "bitcode")]
mod files;
mod forecast;
mod header;
mod input;
mod join;
#[cfg(feature = "bitcode")]
mod lazy;
mod libraries;
mod pipeline;
mod resolve;
mod selection;
mod sweep;
mod symbols;
mod target;

use hashbrown::HashSet;
use ir_core::{Module, Verified};

pub use self::error::{LinkError, LinkWarning};
use self::input::{Input, InputKind};
use self::join::Joiner;
use self::resolve::Resolved;
use self::selection::Context;

/// Joins modules into one, as `llvm-link` does, and as a linker does where the two differ.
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
///
/// With the `parallel` feature, a caller that is in a pool of rayon's has its inputs read on that pool's threads.
#[derive(Default)]
#[doc(alias = "llvm-link", alias = "linkModules", alias = "IRMover")]
pub struct Linker {
    added: Vec<Added>,
    #[cfg(feature = "bitcode")]
    options: files::ReadOptions,
}

enum Added {
    Module(String, InputKind, Box<Module>),
    #[cfg(feature = "bitcode")]
    File(files::AddedFile),
}

/// What [`Linker::link`] made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Linked {
    /// The new module.
    pub module: Module,
    /// What differed among the inputs, and did not stop the link.
    pub warnings: Vec<LinkWarning>,
    /// The names of the modules that took part. A library that nothing needs is not among them.
    pub inputs: Vec<String>,
    /// The names of the members of archives that were skipped, as they hold no bitcode.
    pub skipped: Vec<String>,
}

impl Linker {
    /// With no inputs yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a module whose definitions are all wanted. `name` is for messages. To keep the module, give a clone, which is cheap.
    pub fn add(&mut self, name: impl Into<String>, module: Module) -> &mut Self {
        self.added.push(Added::Module(name.into(), InputKind::Whole, Box::new(module)));
        self
    }

    /// Adds a module that takes part only if it defines a symbol that the others lack, as a member of an archive does.
    /// It then gives its constructors, its assembly and the definitions that the result uses. Libraries may need each
    /// other, in any order.
    #[doc(alias = "LinkOnlyNeeded")]
    pub fn add_library(&mut self, name: impl Into<String>, module: Module) -> &mut Self {
        self.added.push(Added::Module(name.into(), InputKind::Library, Box::new(module)));
        self
    }

    /// Makes the joined module.
    ///
    /// # Errors
    /// If a symbol has two strong definitions, the inputs cannot be in one module, or a file cannot be read.
    pub fn link(self) -> Result<Linked, LinkError> {
        self.link_and_verify().map(|(linked, _)| linked)
    }

    /// Also gives the record of verifying the result, if the link had to do that.
    pub(crate) fn link_and_verify(self) -> Result<(Linked, Option<Verified>), LinkError> {
        // Inputs borrow from the parts of the files, so those are all listed first.
        #[cfg(feature = "bitcode")]
        let parts = files::list_parts(&self.added, &self.options)?;
        #[cfg(feature = "bitcode")]
        let mut parts = parts.iter();
        let mut inputs = Vec::new();
        for added in self.added {
            match added {
                Added::Module(name, kind, module) => inputs.push(Input::of_module(name, kind, *module)),
                #[cfg(feature = "bitcode")]
                Added::File(_) => inputs.extend(parts.next().into_iter().flatten().map(Input::of_part)),
            }
        }
        link_inputs(inputs)
    }
}

fn link_inputs(inputs: Vec<Input<'_>>) -> Result<(Linked, Option<Verified>), LinkError> {
    let Resolved { linked, symbols, waves } = resolve::resolve(inputs)?;
    let releases = (linked.inputs.len() > 1).then(|| linked.module.llvm_releases());
    let target = &linked.module.clone();
    let mut context =
        Context { symbols: &symbols, target, wanted: HashSet::new(), wave_start: 0, releases, verifies: false };
    let mut joiner = Joiner::new(linked, &symbols, waves.iter().flatten().map(|input| input.info.size).sum());
    let mut unverified = Vec::new();
    for wave in waves {
        unverified
            .extend(wave.iter().filter_map(|it| Some(Input { info: it.info.clone(), source: it.source.again()? })));
        context.wave_start = wave.first().map_or(0, |input| input.info.position);
        pipeline::run(wave, |input| selection::select(input, &context), |selection| joiner.join(selection?))?;
        context.wanted.extend(joiner.take_wanted());
    }
    let mut linked = joiner.finish();
    if unverified.is_empty() {
        return Ok((linked, None));
    }
    // Inputs share most of what they hold, so verifying the result is much less work than verifying each.
    let faults = match Verified::new(&mut linked.module) {
        Ok(verified) => return Ok((linked, Some(verified))),
        Err(faults) => faults,
    };
    let context = Context { wave_start: 0, verifies: true, ..context };
    pipeline::run(unverified, |input| selection::select(input, &context), |selection| selection.map(drop))?;
    Err(LinkError::invalid("the result", faults))
}

impl std::fmt::Debug for Linker {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Linker").field("inputs", &self.added.len()).finish_non_exhaustive()
    }
}
