//! Outlining: a region of blocks with one entry becomes a function and a call.
//!
//! An *input* is a value that the region uses and does not define, an *output* is one that the code after it needs, and
//! an *exit* is a block outside that it leads to. All the regions of a function are outlined together:
//!
//! 1. `contents` reads the function once, and finds what crosses each boundary.
//! 2. `plan` refuses a region that cannot move, or else decides how each value crosses. Nothing has changed so far.
//! 3. `callee` copies each region into a new function, which returns the number of the exit that was taken.
//! 4. `splice` puts a `call` in each header, branches on that number, and erases the other blocks.
//!
//! `slots`, `unwind`, `scopes`, `debug`, `lexical` and `profile` each do their part of those steps. The cost is linear in
//! the size of the function, however many regions it has.

mod call;
mod callee;
mod check;
mod contents;
mod debug;
mod declaration;
mod error;
mod exits;
mod interface;
mod lexical;
mod pads;
mod plan;
mod profile;
mod scopes;
mod slots;
mod splice;
mod stack;
mod survey;
mod unwind;
mod variables;

use ir_core::analysis::{Cfg, DomTree, Loops};
use ir_core::{BlockId, FunctionId, IdSet, InstId, Module, Position, SideTable};

pub use error::OutlineError;
use plan::Plan;
use profile::Profile;
use survey::{Region, Survey};

use crate::region::may_have_loops;

/// How a region is outlined.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OutlineOptions {
    name: Option<Vec<u8>>,
    struct_inputs: bool,
}

impl OutlineOptions {
    /// The default options: each input is a parameter, and the function's name is its caller's with `.outlined` after it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the name of the new function. If a global has that name, a number is put after it.
    #[must_use]
    pub fn name(self, name: impl AsRef<[u8]>) -> Self {
        Self { name: Some(name.as_ref().to_vec()), ..self }
    }

    /// Sets whether the new function has exactly one parameter, a pointer to a struct that holds the inputs.
    #[must_use]
    #[doc(alias = "AggregateArgs")]
    pub fn struct_inputs(self, struct_inputs: bool) -> Self {
        Self { struct_inputs, ..self }
    }
}

/// A region that has become a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outlined {
    /// The new function.
    pub function: FunctionId,
    /// The block that the region started at, which now has the call.
    pub header: BlockId,
    /// The call. It is an `invoke` if the caller has cleanups to run for an exception from the region.
    pub call: InstId,
}

/// What became of the outermost loops of a function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct OutlineReport {
    /// The loops that were outlined.
    pub outlined: Vec<Outlined>,
    /// The header of each loop that stays, and why.
    pub refusals: Vec<(BlockId, OutlineError)>,
}

/// Makes a function of each outermost loop of a function.
#[doc(alias = "LoopExtractorPass")]
pub fn outline_loops(module: &mut Module, function: FunctionId, options: &OutlineOptions) -> OutlineReport {
    let body = module.function(function).body();
    if !may_have_loops(body) {
        return OutlineReport::default();
    }
    let cfg = Cfg::new(body);
    let tree = DomTree::new(&cfg);
    let loops = Loops::new(&cfg, &tree);
    let mut outermost: Vec<_> = loops.outermost().collect();
    if outermost.is_empty() {
        return OutlineReport::default();
    }
    outermost.sort_unstable_by_key(|&id| cfg.rpo_index(loops.header(id)));
    let mut owners = SideTable::new();
    for (index, &id) in outermost.iter().enumerate() {
        loops.blocks(id).for_each(|block| _ = owners.insert(block, index));
    }
    // An outermost loop is entered again only through a cycle that is no loop.
    let may_repeat = has_irreducible_edge(&cfg, &tree, &owners);
    let headers = outermost.iter().map(|&id| loops.header(id));
    outline_regions(module, function, Region::all(&cfg, headers, &owners, may_repeat), &tree, options)
}

/// Makes a function of some blocks, of which only one may be entered from elsewhere.
///
/// A `ret` among them stays in the caller, and so do the static `alloca`s of the entry block, unless only the region
/// uses them. Each call analyses the whole function.
///
/// # Errors
/// If the blocks have several entries, or their code cannot run in another frame.
///
/// # Panics
/// If a block is not one of the function's.
#[doc(alias("CodeExtractor", "extractCodeRegion"))]
pub fn outline_blocks(
    module: &mut Module,
    function: FunctionId,
    blocks: &[BlockId],
    options: &OutlineOptions,
) -> Result<Outlined, OutlineError> {
    let header = check::header(module.function(function), blocks)?;
    // The plan is made for the blocks as they are after the splits, so a refusal has those to undo.
    module.transaction(|module| {
        let mut owners = SideTable::new();
        blocks.iter().for_each(|&block| _ = owners.insert(block, 0));
        let header = split_off_frame_code(module, function, header, &mut owners);
        let cfg = Cfg::new(module.function(function).body());
        let regions = Region::all(&cfg, [header], &owners, is_entered_again(&cfg, header, &owners));
        let mut report = outline_regions(module, function, regions, &DomTree::new(&cfg), options);
        report.outlined.pop().ok_or_else(|| report.refusals.remove(0).1)
    })
}

fn outline_regions(
    module: &mut Module,
    function: FunctionId,
    regions: Vec<Region<'_>>,
    tree: &DomTree,
    options: &OutlineOptions,
) -> OutlineReport {
    let mut report = OutlineReport::default();
    let (mut survey, contents) = match Survey::of(module.function(function), tree, &regions) {
        Ok(found) => found,
        Err(error) => {
            report.refusals = regions.iter().map(|region| (region.header, error.clone())).collect();
            return report;
        }
    };
    let mut plans = Vec::with_capacity(regions.len());
    for (region, contents) in regions.iter().zip(&contents) {
        match Plan::new(module.function(function), region, contents, &survey, options) {
            Ok(plan) => plans.push(plan),
            Err(error) => report.refusals.push((region.header, error)),
        }
    }
    if plans.is_empty() {
        return report;
    }
    survey.profile = Profile::of(module.function(function), &plans);
    lexical::choose(module.function(function), &survey, &mut plans);

    let module = &mut *module.keep_attrs();
    plans.iter().for_each(|plan| survey.slots.erase_markers(&mut module.edit(function), &plan.unmarked_slots));
    let mut previous = function;
    let mut copied = Vec::with_capacity(plans.len());
    for plan in plans {
        let declared = declaration::declare(module, &plan, &survey, options);
        module.move_global_after(declared.function, Some(previous.into()));
        previous = declared.function;
        callee::define(module, &plan, &survey, &declared);
        copied.push((plan, declared));
    }
    let calls = splice::replace_regions(&mut module.edit(function), &survey, &copied);
    for ((plan, declared), call) in copied.iter().zip(calls) {
        report.outlined.push(Outlined { function: declared.function, header: plan.region.header, call });
    }
    report
}

/// Whether an edge between regions, or outside them, closes a cycle that has several entries.
fn has_irreducible_edge(cfg: &Cfg, tree: &DomTree, owners: &SideTable<BlockId, usize>) -> bool {
    cfg.reverse_post_order().iter().enumerate().any(|(index, &from)| {
        cfg.successors(from).iter().any(|&to| {
            let is_internal = || owners.contains_key(from) && owners.get(from) == owners.get(to);
            cfg.rpo_index(to) <= Some(index) && !is_internal() && !tree.dominates(to, from)
        })
    })
}

/// Whether a path leaves the one region and comes back.
fn is_entered_again(cfg: &Cfg, header: BlockId, owners: &SideTable<BlockId, usize>) -> bool {
    let mut seen = IdSet::new();
    let mut pending = vec![header];
    while let Some(block) = pending.pop() {
        if !owners.contains_key(block) && cfg.successors(block).contains(&header) {
            return true;
        }
        pending.extend(cfg.successors(block).iter().filter(|&&next| seen.insert(next)));
    }
    false
}

/// Moves what only the caller can do to blocks outside the region, and returns the header of what is left.
fn split_off_frame_code(
    module: &mut Module,
    function: FunctionId,
    mut header: BlockId,
    owners: &mut SideTable<BlockId, usize>,
) -> BlockId {
    let module = &mut *module.keep_attrs();
    let mut function = module.edit(function);
    if header == function.entry() {
        owners.remove(header);
        header = function.split_entry("start");
        owners.insert(header, 0);
    }
    // A `resume` that is reached without a pad of the region continues an exception that landed in the caller.
    let without_pad = unwind::reached_normally(&function, [header], |block| owners.contains_key(block));
    let blocks: Vec<BlockId> = function.blocks().filter(|&block| owners.contains_key(block)).collect();
    for block in blocks {
        let last = function.terminator(block).expect("a block has a terminator");
        let is_resume = matches!(function.inst(last), ir_core::Inst::Resume(_));
        if function.inst(last).is_return() || is_resume && without_pad.contains(&block) {
            function.split_block(Position::before(last), if is_resume { "resume" } else { "return" });
        }
    }
    header
}
