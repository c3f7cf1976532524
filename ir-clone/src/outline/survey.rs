//! The regions of a function, and what one pass over the function finds for all of them.

use ir_core::analysis::{Cfg, DataLayout, DomTree};
use ir_core::{AttrKind, BlockId, FunctionId, FunctionRef, Inst, InstId, Intrinsic, Item, SideTable};

use super::declaration::Inherited;
use super::profile::Profile;
use super::slots::Slots;
use super::variables::{Description, Variables};
use super::{OutlineError, check};

/// Blocks with one entry. The regions of one function are disjoint.
pub(super) struct Region<'r> {
    pub header: BlockId,
    /// In layout order.
    pub blocks: Vec<BlockId>,
    /// Whether one call of the function may enter it more than once.
    pub may_repeat: bool,
    /// The index of the region that each block is in.
    pub owners: &'r SideTable<BlockId, usize>,
    index: usize,
}

impl<'r> Region<'r> {
    pub fn all(
        cfg: &Cfg,
        headers: impl IntoIterator<Item = BlockId>,
        owners: &'r SideTable<BlockId, usize>,
        may_repeat: bool,
    ) -> Vec<Self> {
        let empty = |(index, header)| Self { header, blocks: Vec::new(), may_repeat, owners, index };
        let mut regions: Vec<Self> = headers.into_iter().enumerate().map(empty).collect();
        for &block in cfg.blocks() {
            if let Some(&index) = owners.get(block) {
                regions[index].blocks.push(block);
            }
        }
        regions
    }

    #[inline]
    pub fn contains(&self, block: BlockId) -> bool {
        self.owners.get(block) == Some(&self.index)
    }
}

/// Facts about the function as it was before the first region was outlined.
pub(super) struct Survey<'t> {
    pub function: FunctionId,
    pub tree: &'t DomTree,
    /// `None` if the module's is malformed.
    pub layout: Option<DataLayout>,
    pub inherited: Inherited,
    pub slots: Slots,
    pub variables: Variables,
    pub profile: Option<Profile>,
    /// Whether it calls `setjmp` or the like, through which any region may be entered again.
    pub returns_twice: bool,
    pub has_convergence_tokens: bool,
    /// Whether it calls `llvm.eh.typeid.for`, and so gives a meaning to the selectors of its landing pads.
    pub reads_selectors: bool,
    pub has_resume: bool,
    has_weights: bool,
}

impl<'t> Survey<'t> {
    pub fn of(
        function: FunctionRef<'_>,
        tree: &'t DomTree,
        owners: &SideTable<BlockId, usize>,
    ) -> Result<Self, OutlineError> {
        check::function(function)?;
        let mut survey = Self {
            function: function.id(),
            tree,
            layout: DataLayout::of(function.module()).ok(),
            inherited: Inherited::of(function)?,
            slots: Slots::default(),
            variables: Variables::default(),
            profile: None,
            returns_twice: false,
            has_convergence_tokens: false,
            reads_selectors: false,
            has_resume: false,
            has_weights: false,
        };
        for block in function.blocks() {
            let is_in_region = owners.contains_key(block);
            for item in function.block_items(block) {
                let is_debug_info = match item {
                    Item::Record(_) => true,
                    Item::Inst(inst) => survey.note(function, inst, is_in_region),
                };
                if is_debug_info && let Some(description) = Description::of(function, item) {
                    survey.variables.add(description, block, is_in_region);
                }
            }
        }
        survey.variables.finish();
        survey.profile = Profile::of(function, survey.has_weights);
        Ok(survey)
    }

    /// Returns whether the instruction is a call of `llvm.dbg.value` or its kin.
    #[inline]
    fn note(&mut self, function: FunctionRef<'_>, id: InstId, is_in_region: bool) -> bool {
        let (module, inst) = (function.module(), function.inst(id));
        match inst {
            Inst::Resume(_) => self.has_resume = true,
            Inst::Br(_) | Inst::Switch(_) if is_in_region && !self.has_weights => {
                let has_attachments = function.attachments(id) != ir_core::AttachmentsId::EMPTY;
                self.has_weights = has_attachments && function.attachment(id, "prof").is_some();
            }
            _ => {}
        }
        let Some(call) = inst.call_site() else { return false };
        match inst.intrinsic(module) {
            Some(marker) if marker.is_lifetime_marker() => self.slots.add_marker(function, id),
            Some(debug) if debug.is_debug_info() => return true,
            Some(control) if control.is_convergence_control() => self.has_convergence_tokens = true,
            Some(Intrinsic::EhTypeidFor) => self.reads_selectors = true,
            Some(Intrinsic::EhSjljSetjmp) => self.returns_twice = true,
            Some(_) => {}
            None => {
                self.returns_twice |=
                    module.may_have_attr(AttrKind::ReturnsTwice) && call.has_attr(module, AttrKind::ReturnsTwice);
            }
        }
        false
    }
}
