//! Scalar replacement of aggregates: splits `alloca`s into pieces that mem2reg then promotes.
//!
//! **Terms.** A *slot* is an `alloca`, and an *access* is a load, store, `memset`, or one side of a copy, at a constant
//! offset in it. A *cut* is an offset at which an access starts or ends, and a *piece* is the bytes between two cuts.
//! A *link* is a copy between two slots that are both split.
//!
//! **Phases.**
//! 1. `uses` finds the slots whose accesses account for every use of their address, and `accesses` their offsets. A
//!    function whose slots all escape pays for one walk.
//! 2. `cuts` carries the cuts across links until both sides of each have the same pieces.
//! 3. `pieces` gives linked pieces one type, or leaves them in memory, or drops them if nothing reads them.
//! 4. `rewrite` makes a slot for each piece and rewrites each access piece by piece. `values` takes a wide value apart
//!    and puts it together, and `debug` gives each new slot its fragment of the variables.
//! 5. mem2reg promotes. That may expose slots whose addresses were in memory, and the next round takes only those.
//!
//! Every access covers whole pieces, so no store has to read what it leaves unchanged. LLVM instead merges a narrow
//! store into a wide integer, which lets old poison spread into the new bytes.
//!
//! **Cost.** O(n log n) in the accesses. A slot is left whole if its accesses would cover more than a fixed number of
//! pieces each, on average.

mod accesses;
mod cuts;
mod debug;
mod pieces;
mod rewrite;
mod tidy;
mod types;
mod uses;
mod values;

use accesses::Accesses;
use uses::Uses;

use super::mem2reg::{PreorderTree, Rounds, Scope};
use crate::analysis::DataLayout;
use crate::edit::FunctionMut;
use crate::ir::InstId;

/// What [`scalar_replace_aggregates`] did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scalarized {
    /// The `alloca`s that were replaced by one for each of their pieces.
    pub split: usize,
    /// The `alloca`s that became values, pieces included.
    pub promoted: usize,
}

/// Splits each `alloca` that is only accessed at constant offsets, by loads, stores, `memset`, `memcpy` and `memmove`,
/// and then [promotes](super::promote_allocas) the pieces and all else that allows it.
///
/// The accesses may overlap and differ in type. A variable's `#dbg_declare` becomes a `#dbg_value` for each fragment.
/// A slot is not split if any other instruction, built in or custom, has its address, or if an access is `volatile`,
/// atomic or out of bounds. A function that [gcov is to count](crate::FunctionRef::awaits_gcov) stays as it is.
///
/// ```
/// use ir_core::{Module, passes::scalar_replace_aggregates};
///
/// let mut module = Module::parse(
///     "define i32 @f(i32 %x) {
///        %pair = alloca { i32, i32 }
///        store { i32, i32 } { i32 1, i32 2 }, ptr %pair
///        store i32 %x, ptr %pair
///        %second = getelementptr i8, ptr %pair, i64 4
///        %r = load i32, ptr %second
///        ret i32 %r
///      }",
/// )?;
/// let done = scalar_replace_aggregates(&mut module.edit(module.definitions()[0]));
/// assert_eq!((done.split, done.promoted), (1, 2));
/// assert!(module.to_string().contains("{\n  ret i32 2\n}"));
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[doc(alias("sroa", "SROAPass"))]
pub fn scalar_replace_aggregates(function: &mut FunctionMut<'_>) -> Scalarized {
    let function = &mut *function.keep_attrs();
    let mut done = Scalarized::default();
    let Some(uses) = Uses::find(function.view(), &Scope::Function) else { return done };
    if function.view().awaits_gcov() {
        return done;
    }
    let start = function.mark();
    let tree = PreorderTree::new(function);
    let mut rounds = Rounds::new(&tree);
    split(function, uses, &Scope::Function, &mut done);
    done.promoted += rounds.promote(function, &Scope::Function);

    while let Some(mut allocas) = rounds.take_exposed(function) {
        let mut scope = rounds.scope_of(function, &allocas);
        let Some(uses) = Uses::find(function.view(), &scope) else { break };
        if let Some(new_allocas) = split(function, uses, &scope, &mut done) {
            allocas.retain(|&alloca| function.has_inst(alloca));
            allocas.extend(new_allocas);
            scope = rounds.scope_of(function, &allocas);
        }
        done.promoted += rounds.promote(function, &scope);
    }
    if done.split > 0 {
        tidy::fold_since(function, start);
    }
    done
}

/// Returns the new `alloca`s, or `None` if nothing was split.
fn split(function: &mut FunctionMut<'_>, uses: Uses, scope: &Scope, done: &mut Scalarized) -> Option<Vec<InstId>> {
    if !uses.slots.iter().any(|slot| slot.is_candidate) {
        return None;
    }
    let layout = DataLayout::of(function.module()).ok()?;
    let accesses = Accesses::measure(function.view(), &layout, uses)?;
    let slots = cuts::cut(function.view(), &layout, &accesses);
    let plan = pieces::plan(function, &layout, &slots);
    let count = plan.iter().flatten().count();
    done.split += count;
    (count > 0).then(|| rewrite::rewrite(function, &layout, &accesses, plan, scope))
}
