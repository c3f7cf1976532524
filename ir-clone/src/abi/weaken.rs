//! Weakening attributes for instructions that no plain edit has placed.

use ir_core::weaken::Weakener;
use ir_core::{FunctionId, InstId, Module};

/// Weakens the attributes that these instructions make untrue. LLVM would otherwise be free to drop or reorder the
/// calls that lead to them.
///
/// The editor does this by itself. Call it for code that came another way: through `insert_copy`, `define` or
/// `Body::copy_into`, or under `keep_attrs`.
///
/// It weakens `memory(...)`, `nounwind`, `willreturn`, `mustprogress`, `nosync`, `nofree`, `norecurse`, `nocallback`
/// and `speculatable`, and `readnone`, `readonly`, `writeonly`, `nofree`, `initializes` and `captures` on parameters: in
/// the functions that hold the instructions, in their callers all the way up, and on the calls between. A new
/// call is taken to do all that its attributes and its callee's allow, and a new loop is assumed to terminate. Calls through
/// aliases are followed, and where the module has a function's address, so are the calls of its type through pointers.
///
/// Give it all the instructions of a pass at once, so that each caller is visited once.
///
/// ```
/// use ir_core::prelude::*;
///
/// let mut module = Module::parse(
///     "@seen = global i1 false
///      define void @leaf() nounwind memory(none) {
///        ret void
///      }
///      define void @top() nounwind memory(none) {
///        call void @leaf()
///        ret void
///      }",
/// )?;
/// let [leaf, top] = ["leaf", "top"].map(|name| module.find_function(name).unwrap());
/// let seen = module.find_global("seen").unwrap();
/// let start = Position::Start(module.function(leaf).entry());
/// let store = module.keep_attrs().edit(leaf).at(start).store(true, seen);
///
/// ir_clone::weaken_attrs(&mut module, [(leaf, store)]);
/// let attrs = module.function(top).attrs(AttrSlot::Function);
/// assert!(attrs.memory().overall().writes() && attrs.has(AttrKind::NoUnwind));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "dropUBImplyingAttrs")]
pub fn weaken_attrs(module: &mut Module, insts: impl IntoIterator<Item = (FunctionId, InstId)>) {
    let mut weakener = Weakener::new(module);
    insts.into_iter().for_each(|(function, inst)| weakener.allow_inst(function, inst));
    weakener.spread_to_callers();
}
