//! The verifier.
//!
//! Each global goes through two steps. First `reach` checks every id that it leads to. Only then do the rules run,
//! so they may follow ids freely. What globals share (types, constants, nodes) is checked when first reached, and
//! what nothing reaches is never looked at.

mod aliases;
mod attachments;
mod attributes;
mod body;
mod calls;
mod chunks;
pub(crate) mod constants;
mod convergence;
pub(crate) mod debug_fields;
mod debug_info;
mod debug_nodes;
mod exceptions;
mod fault;
mod function_attrs;
mod globals;
mod inline_asm;
mod intrinsics;
mod module_level;
mod musttail;
mod reach;
pub(crate) mod types;

use hashbrown::HashSet;

use chunks::Owners;
pub use chunks::Verified;
pub(crate) use debug_info::DEBUG_INFO_VERSION;
use debug_info::DebugInfo;
use fault::Place;
pub use fault::{Fault, VerifyErrors};
use reach::{Entity, Reached, Survey};

use crate::inst::rules::Checked;
use crate::ir::{AttrListId, FunctionId, GlobalRef, MdId, Module, Symbol, TypeId, Value};
use crate::storage::side_table::IdSet;
use crate::traits::TypeError;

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

fn verify_plainly(module: &Module) -> Result<Owners, VerifyErrors> {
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

/// Checks one node that is about to be used, in time that does not follow the size of the module. A unit counts as listed.
pub(crate) fn verify_node(module: &Module, node: MdId) -> Checked {
    let mut verifier = Verifier::with(module, Extent::Module, Reached::default());
    verifier.debug.checks_nodes = true;
    verifier.debug.listed_units.insert(node);
    let node = module.node(node);
    node.fields().try_for_each(|field| debug_fields::check_field_form(node.kind(), field))?;
    verifier.check_node(node);
    verifier.faults.pop().map_or(Ok(()), |(_, rule)| Err(rule))
}

#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Module,
    Function,
}

struct Verifier<'m> {
    module: &'m Module,
    extent: Extent,
    /// What is being checked now.
    place: Place,
    faults: Vec<(Place, TypeError)>,
    reached: Reached,
    /// Whether every id reached in the module's shared tables is valid. Once one is not, no more rules run.
    sound: bool,
    /// Whether some body holds an invalid id of its own, which the printer cannot take.
    dangling: bool,
    /// Attribute lists that are known to suit a signature.
    good_attrs: HashSet<(AttrListId, TypeId)>,
    /// The attachments whose shape has been checked, but for the first of each node, which `Reached` has.
    shaped: HashSet<(Symbol, MdId)>,
    /// Of the body that was reached last.
    survey: Survey,
    /// Room for the operands of one instruction.
    operands: Vec<Value>,
    debug: DebugInfo,
}

impl<'m> Verifier<'m> {
    fn with(module: &'m Module, extent: Extent, reached: Reached) -> Self {
        Self {
            module,
            extent,
            place: Place::default(),
            faults: Vec::new(),
            reached,
            sound: true,
            dangling: false,
            good_attrs: HashSet::new(),
            shaped: HashSet::new(),
            survey: Survey::default(),
            operands: Vec::new(),
            debug: DebugInfo::default(),
        }
    }

    fn new(module: &'m Module, extent: Extent) -> Self {
        let mut verifier = Self::with(module, extent, Reached::new(module));
        // The flags say whether the debug info counts, so they come first.
        module.named_metadata("llvm.module.flags").iter().for_each(|&flag| verifier.reach(Entity::Node(flag)));
        if verifier.settle() {
            verifier.debug = DebugInfo::new(module);
        }
        verifier
    }

    fn verify_global(&mut self, global: GlobalRef<'m>, with_body: bool) {
        self.place = Place::global(global.id());
        self.reach(Entity::Global(global.id()));
        global.operands().for_each(|(_, value)| self.reach_constant(value));
        let function = global.as_function().filter(|_| with_body).map(|id| self.module.function(id));
        let whole = function.is_none_or(|function| self.reach_body(function));
        self.dangling |= !whole;
        if self.settle() {
            self.place = Place::global(global.id());
            self.check_global(global);
            if let Some(function) = function.filter(|function| whole && !function.is_declaration()) {
                self.check_body(function);
            }
        }
    }

    #[cold]
    fn fault(&mut self, message: impl Into<String>) {
        self.faults.push((self.place, TypeError::new(message)));
    }

    /// Notes the fault, if there is one, and says whether there was none.
    #[inline]
    fn report(&mut self, checked: Checked) -> bool {
        checked.map_err(|error| self.faults.push((self.place, error))).is_ok()
    }

    #[inline]
    fn expect(&mut self, holds: bool, rule: &'static str) {
        if !holds {
            self.fault(rule);
        }
    }
}

fn is_intrinsic(global: GlobalRef<'_>) -> bool {
    global.recognized().is_some()
}
