//! The regions of a function, and the facts about the function that all of them need.

use ir_core::analysis::{Cfg, DataLayout, DomTree};
use ir_core::{BlockId, FunctionId, FunctionRef, SideTable};

use super::contents::{Contents, Reader};
use super::declaration::Inherited;
use super::profile::Profile;
use super::slots::Slots;
use super::variables::Variables;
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
    pub index: usize,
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

/// Facts about the function before any edit.
pub(super) struct Survey<'t> {
    pub function: FunctionId,
    pub tree: &'t DomTree,
    /// `None` if the module's is malformed.
    pub layout: Option<DataLayout>,
    pub inherited: Inherited,
    pub slots: Slots,
    pub variables: Variables,
    /// It is worked out once the regions are planned, as few functions need it.
    pub profile: Option<Profile>,
    /// Whether it calls `setjmp` or the like, through which any region may be entered again.
    pub returns_twice: bool,
    pub has_convergence_tokens: bool,
    /// Whether it calls `llvm.eh.typeid.for`, and so gives a meaning to the selectors of its landing pads.
    pub reads_selectors: bool,
    pub has_resume: bool,
}

impl<'t> Survey<'t> {
    /// Returns the contents of each region too.
    pub fn of(
        function: FunctionRef<'_>,
        tree: &'t DomTree,
        regions: &[Region<'_>],
    ) -> Result<(Self, Vec<Contents>), OutlineError> {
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
        };
        let headers: Vec<BlockId> = regions.iter().map(|region| region.header).collect();
        let contents = Reader::read(function, regions[0].owners, &headers, &mut survey);
        survey.variables.finish();
        Ok((survey, contents))
    }
}
