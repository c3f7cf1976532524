//! The verifier.
//!
//! Each global goes through two phases. First `reach` checks every id that the global leads to. Only then do the rules
//! run, so they may follow ids freely. What globals share (types, constants, attribute lists, nodes) is checked when it
//! is first reached, and what nothing reaches is never looked at. So the cost is linear in the size of the module.
//!
//! The rules are those of LLVM 22 that belong to no single target. Each is written once, here: the readers and the
//! debug-info builder call the ones that they need.

mod aliases;
mod attachments;
mod attributes;
mod body;
mod calls;
mod casts;
mod chunks;
pub(crate) mod constants;
mod convergence;
mod debug_expressions;
pub(crate) mod debug_fields;
mod debug_info;
mod debug_nodes;
mod debug_records;
mod exceptions;
mod fault;
mod function_attrs;
mod global_attachments;
mod globals;
mod incremental;
mod inline_asm;
mod intrinsics;
mod module_flags;
mod module_level;
mod musttail;
mod new_nodes;
mod profiles;
mod reach;
mod tbaa;
pub(crate) mod types;

use std::cell::OnceCell;

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use chunks::Owners;
pub(crate) use debug_info::DEBUG_INFO_VERSION;
use debug_info::DebugState;
use fault::Site;
pub use fault::{Fault, VerifyErrors};
pub use incremental::Verified;
pub(crate) use new_nodes::verify_new_node;
use reach::{BodyUses, Entity, Reached};

use crate::analysis::DataLayout;
use crate::inst::rules::Checked;
use crate::ir::{AttrListId, FunctionId, GlobalId, GlobalRef, MdId, Module, Symbol, TypeId, Value};
use crate::storage::side_table::IdSet;
use crate::traits::TypeError;

/// How many links of a chain of casts or types a rule follows from one start. It keeps the whole check linear.
const MAX_CHAIN: usize = 256;

/// Checks that a module is well-formed, in time proportional to its size, and reports every fault.
///
/// # Errors
/// If it breaks a rule.
///
/// ```
/// use ir_core::prelude::*;
///
/// let mut module = Module::new();
/// let signature = module.function_type(TypeId::VOID, &[]);
/// let id = module.add_function("f", signature)?;
/// let entry = module.edit(id).append_block("entry");
///
/// let errors = ir_core::verify(&module).unwrap_err();
/// assert_eq!(errors.faults()[0].message(), "the block does not end with a terminator");
/// assert_eq!(errors.faults()[0].block(), Some(entry));
///
/// module.edit(id).insert(Position::End(entry), Unreachable::new());
/// ir_core::verify(&module)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn verify(module: &Module) -> Result<(), VerifyErrors> {
    chunks::verify_except(module, &IdSet::new(), Owners::new()).map(drop)
}

/// Like [`verify`], but it does not look at instructions, nor at what only they lead to. It is for a module whose bodies
/// are unchanged copies of verified ones.
///
/// # Errors
/// If the rest breaks a rule, with all the faults that [`verify`] finds.
///
/// ```
/// let body = ir_core::Module::parse("define i32 @f() { ret void }")?;
/// assert!(ir_core::verify(&body).is_err() && ir_core::verify_except_bodies(&body).is_ok());
///
/// let header = ir_core::Module::parse("@v = external global i8  @a = alias i8, ptr @v")?;
/// assert!(ir_core::verify_except_bodies(&header).is_err());
/// # Ok::<(), ir_core::ParseError>(())
/// ```
pub fn verify_except_bodies(module: &Module) -> Result<(), VerifyErrors> {
    let functions = module.functions().map(|function| function.id().global()).collect();
    chunks::verify_except(module, &functions, Owners::new()).map(drop)
}

fn verify_serially(module: &Module) -> Result<Owners, VerifyErrors> {
    let mut verifier = Verifier::new(module, Extent::Module);
    verifier.check_module_level();
    module.globals().for_each(|global| verifier.verify_global(global, true));
    verifier.check_aliases();
    let owners = std::mem::take(&mut verifier.debug.owners);
    verifier.finish().map(|()| owners)
}

/// Checks one function and what it refers to, without the bodies and initialisers of other globals.
///
/// To check many functions, [`verify`] is faster, since it visits what they share once.
///
/// # Errors
/// If it breaks a rule.
pub fn verify_function(module: &Module, function: FunctionId) -> Result<(), VerifyErrors> {
    let mut verifier = Verifier::new(module, Extent::Function);
    if module.has_global(function) {
        verifier.verify_global(module.global(function), true);
    } else {
        verifier.fault("the function was erased, or belongs to another module");
    }
    verifier.finish()
}

/// How much is verified.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Module,
    Function,
    /// One node of the debug-info builder.
    NewNode,
}

struct Verifier<'m> {
    module: &'m Module,
    extent: Extent,
    /// What is being checked now.
    site: Site,
    faults: Vec<(Site, TypeError)>,
    reached: Reached,
    /// Whether every id reached in the module's shared tables is valid. Once one is not, no more rules run.
    ids_valid: bool,
    /// Whether some body holds an invalid id of its own, which the printer cannot take.
    has_broken_body: bool,
    /// Attribute lists that are known to suit a signature.
    good_attrs: HashSet<(AttrListId, TypeId)>,
    /// The attachments whose shape has been checked. `Reached` has the first role of each node, and this any others.
    shaped: HashSet<(Symbol, MdId)>,
    /// The uses in the body that was reached last.
    body_uses: BodyUses,
    /// Room for the operands of one instruction.
    operands: Vec<Value>,
    debug: DebugState,
    /// The variables that LLVM itself reads, such as `llvm.used`. Nothing may use them.
    reserved_lists: SmallVec<[GlobalId; 4]>,
    /// How many slots a function passes to `llvm.localescape`.
    escaped_counts: HashMap<FunctionId, u64>,
    layout: OnceCell<Option<DataLayout>>,
}

impl<'m> Verifier<'m> {
    fn with(module: &'m Module, extent: Extent, reached: Reached) -> Self {
        Self {
            module,
            extent,
            site: Site::default(),
            faults: Vec::new(),
            reached,
            ids_valid: true,
            has_broken_body: false,
            good_attrs: HashSet::new(),
            shaped: HashSet::new(),
            body_uses: BodyUses::default(),
            operands: Vec::new(),
            debug: DebugState::default(),
            reserved_lists: SmallVec::new(),
            escaped_counts: HashMap::new(),
            layout: OnceCell::new(),
        }
    }

    fn new(module: &'m Module, extent: Extent) -> Self {
        let mut verifier = Self::with(module, extent, Reached::new(module));
        verifier.reserved_lists = globals::RESERVED_LISTS.iter().filter_map(|name| module.find_global(name)).collect();
        // The flags say whether the debug info is kept, so they come first.
        module.named_metadata("llvm.module.flags").iter().for_each(|&flag| verifier.reach(Entity::Node(flag)));
        if verifier.settle() {
            verifier.debug = DebugState::new(module);
        }
        verifier
    }

    fn verify_global(&mut self, global: GlobalRef<'m>, with_body: bool) {
        self.site = Site::global(global.id());
        self.reach(Entity::Global(global.id()));
        global.operands().for_each(|(_, value)| self.reach_constant(value));
        let function = global.as_function().filter(|_| with_body).map(|id| self.module.function(id));
        let is_intact = function.is_none_or(|function| self.reach_body(function));
        self.has_broken_body |= !is_intact;
        if self.settle() {
            self.site = Site::global(global.id());
            self.check_global(global);
            if let Some(function) = function.filter(|function| is_intact && !function.is_declaration()) {
                self.check_body(function);
            }
        }
    }

    /// `None` if the module's is malformed, which is reported elsewhere, or is left to an unknown triple.
    fn layout(&self) -> Option<&DataLayout> {
        self.layout.get_or_init(|| DataLayout::of(self.module).ok()).as_ref()
    }

    /// Whether to apply a rule that the compilers of some earlier releases broke. It applies unless the module's
    /// spelling shows that it is older than LLVM 22.
    fn applies_current_rules(&self) -> bool {
        self.extent == Extent::NewNode || self.module.dialect.releases.newest.number() >= 22
    }

    #[cold]
    fn fault(&mut self, message: impl Into<String>) {
        self.faults.push((self.site, TypeError::new(message)));
    }

    /// Notes the fault, if there is one. Returns whether the check passed.
    #[inline]
    fn report(&mut self, checked: Checked) -> bool {
        checked.map_err(|error| self.faults.push((self.site, error))).is_ok()
    }

    #[inline]
    fn expect(&mut self, holds: bool, rule: &'static str) {
        if !holds {
            self.fault(rule);
        }
    }
}

/// Whether to apply a rule that LLVM 23 has dropped. It applies unless the module's spelling shows that it is that new.
fn may_predate_23(module: &Module) -> bool {
    module.dialect.releases.oldest.number() < 23
}
