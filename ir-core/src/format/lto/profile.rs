//! The hotness of calls according to a profile, by which the linker chooses what to import.

use std::cell::OnceCell;

use hashbrown::HashMap;

use super::frequencies::block_frequencies;
use super::identity::Guid;
use super::summary::Target;
use crate::edit::attachments::{BranchWeights, TypedAttachment};
use crate::ir::{BlockId, FunctionRef, GlobalId, InstId, MdValue, Module, Node};
use crate::spec::attachments::AttachmentKind;
use crate::spec::history::Feature;
use crate::storage::side_table::SideTable;

/// In the order of their numbers in bitcode.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hotness {
    Unknown,
    Cold,
    Neither,
    Hot,
    Critical,
}

/// The kinds of `!{!"VP", kind, total, value, count, ...}` that name globals.
#[derive(Clone, Copy)]
pub(super) enum ValueProfile {
    Callees = 0,
    Vtables = 2,
}

/// The cutoffs in the profile summary, in millionths of the total count. Counts within the first are hot, and counts
/// beyond the second are cold.
const HOT_CUTOFF: u64 = 990_000;
const COLD_CUTOFF: u64 = 999_999;
/// The marker for an unknown entry count, and for a profiled callee that was already promoted to a direct call.
const NO_COUNT: u64 = u64::MAX;

pub(super) struct Profile<'m> {
    module: &'m Module,
    is_sampled: bool,
    is_partial: bool,
    least_hot: Option<u64>,
    most_cold: Option<u64>,
    globals: OnceCell<HashMap<Guid, GlobalId>>,
}

impl<'m> Profile<'m> {
    pub fn of(module: &'m Module) -> Self {
        let flag = module.module_flag("CSProfileSummary").or_else(|| module.module_flag("ProfileSummary"));
        let fields = flag.and_then(MdValue::as_node).into_iter().flat_map(|summary| module.node(summary).children());
        let field = |key: &str| fields.clone().map(|field| module.node(field)).find(|&field| field.has_tag(key));
        let threshold = |cutoff: u64| {
            let rows = module.node(field("DetailedSummary")?.operand(1)?.as_node()?);
            let mut rows = rows.children().map(|row| module.node(row));
            rows.find(|row| row.operand_u64(0) >= Some(cutoff))?.operand_u64(1)
        };
        let format = field("ProfileFormat").and_then(|field| field.operand_string(1));
        Self {
            module,
            is_sampled: format.is_some_and(|format| format == "SampleProfile"),
            is_partial: field("IsPartialProfile").and_then(|field| field.operand_u64(1)) == Some(1),
            least_hot: threshold(HOT_CUTOFF),
            most_cold: threshold(COLD_CUTOFF),
            globals: OnceCell::new(),
        }
    }

    pub fn block_count(&self) -> u64 {
        let is_needed = self.is_sampled && self.is_partial || self.module.may_use(Feature::BlockCountInSummary);
        if !is_needed {
            return 0;
        }
        self.module.functions().map(|function| function.block_count() as u64).sum()
    }

    pub fn hotness(&self, count: u64) -> Hotness {
        if self.least_hot.is_some_and(|least| count >= least) {
            Hotness::Hot
        } else if self.most_cold.is_some_and(|most| count <= most) {
            Hotness::Cold
        } else {
            Hotness::Neither
        }
    }

    pub fn call_counts<'f>(&'f self, function: FunctionRef<'f>) -> CallCounts<'f> {
        let entry_count = entry_count_node(function).and_then(|node| node.operand_u64(1));
        let entry_count = entry_count.filter(|&count| count != NO_COUNT && !self.is_sampled);
        let blocks = entry_count.map(|count| (count, block_frequencies(function)));
        CallCounts { profile: self, function, blocks }
    }

    /// The most frequent values in an instruction's value profile, with their counts.
    pub fn values(&self, function: FunctionRef<'_>, inst: InstId, kind: ValueProfile) -> Vec<(Target, u64)> {
        let is_of_kind = |&node: &Node<'_>| node.has_tag("VP") && node.operand_u64(1) == Some(kind as u64);
        let Some(node) = counts_of(function, inst).filter(is_of_kind) else { return Vec::new() };
        let most = match kind {
            ValueProfile::Callees => 3,
            ValueProfile::Vtables => 6,
        };
        let pairs = (3..).step_by(2).map_while(|at| node.operand_u64(at).zip(node.operand_u64(at + 1)));
        let counted = pairs.filter(|&(_, count)| count != NO_COUNT).take(most);
        counted.map(|(guid, count)| (self.target(Guid(guid)), count)).collect()
    }

    /// The functions that were inlined into this one in the program that was sampled.
    pub fn inlined_when_profiled(&self, function: FunctionRef<'_>) -> Vec<Target> {
        let Some(node) = entry_count_node(function) else { return Vec::new() };
        (2..).map_while(|at| node.operand_u64(at)).map(|guid| self.target(Guid(guid))).collect()
    }

    fn target(&self, guid: Guid) -> Target {
        let module = self.module;
        let all = || module.globals().map(|global| (Guid::of_global(module, global), global.id())).collect();
        self.globals.get_or_init(all).get(&guid).map_or(Target::Foreign(guid), |&global| Target::Global(global))
    }
}

/// How often the calls of one function ran.
pub(super) struct CallCounts<'f> {
    profile: &'f Profile<'f>,
    function: FunctionRef<'f>,
    /// The function's entry count, and the frequency of each block per entry.
    blocks: Option<(u64, SideTable<BlockId, f64>)>,
}

impl CallCounts<'_> {
    pub fn hotness(&self, call: InstId) -> Hotness {
        self.count(call).map_or(Hotness::Unknown, |count| self.profile.hotness(count))
    }

    fn count(&self, call: InstId) -> Option<u64> {
        // Samples of a function's entry are too inexact to scale.
        if self.profile.is_sampled {
            let node = counts_of(self.function, call)?;
            if node.has_tag("VP") {
                return node.operand_u64(2);
            }
            return Some(BranchWeights::read(node)?.weights.into_iter().fold(0, u64::saturating_add));
        }
        let (entry_count, frequencies) = self.blocks.as_ref()?;
        let frequency = frequencies.get(self.function.block_of(call)).copied().unwrap_or(0.0);
        Some((*entry_count as f64 * frequency).round() as u64)
    }
}

fn counts_of(function: FunctionRef<'_>, inst: InstId) -> Option<Node<'_>> {
    Some(function.module().node(function.attachment(inst, AttachmentKind::Prof)?))
}

fn entry_count_node(function: FunctionRef<'_>) -> Option<Node<'_>> {
    let node = function.module().node(function.global().attachment(AttachmentKind::Prof)?);
    node.has_tag("function_entry_count").then_some(node)
}
