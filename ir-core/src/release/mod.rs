//! Which releases of LLVM a module is for: inferring them from its contents, setting one, and checking that it fits.
//!
//! A *construct* is anything that only some releases have: an attribute, a flag, a kind of node and so on. Its
//! `Lifespan` says which releases write it and which read it. A `Scan` reports each construct in one linear pass.
//! Inference intersects the lifespans, and a check looks for the first construct that a release does not read.

mod pointees;
mod reachable;
mod scan;
mod upgrade;

use std::ops::RangeInclusive;

use scan::{Construct, Depth, Scan};

use crate::ir::dialect::{Dialect, FloatSpelling};
use crate::ir::{MdId, Module};
use crate::spec::history::Feature;
use crate::spec::release::{Lifespan, LlvmRelease, Releases};

/// The module uses a construct that a release does not read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{release} cannot read {construct}{site}, which needs {readers}")]
pub struct ReleaseError {
    release: LlvmRelease,
    construct: String,
    site: String,
    readers: Releases,
}

impl ReleaseError {
    /// The releases that do read the construct.
    pub fn readers(&self) -> RangeInclusive<LlvmRelease> {
        self.readers.oldest..=self.readers.newest
    }
}

/// The release-specific spellings that the parser saw, and that leave no trace in the module.
#[derive(Clone, Copy, Default)]
pub(crate) struct Spellings(u64);

impl Spellings {
    #[inline]
    pub fn add(&mut self, spelling: Feature) {
        const { assert!(Feature::ALL.len() <= u64::BITS as usize) };
        self.0 |= 1 << spelling as u32;
    }

    pub fn add_all(&mut self, other: Self) {
        self.0 |= other.0;
    }

    fn has(self, spelling: Feature) -> bool {
        self.0 >> spelling as u32 & 1 == 1
    }
}

impl Module {
    /// The releases of LLVM that may have written the module. Each of them reads all that transforms and the builder
    /// add.
    ///
    /// Text does not name its release, so the parser infers these from what the text has and how it spells that. A
    /// module that is built from nothing has only [`LlvmRelease::DEFAULT`].
    ///
    /// ```
    /// use ir_core::{LlvmRelease, Module};
    ///
    /// let mut module = Module::parse("@tenth = global float 1.000000e-01")?;
    /// assert_eq!(module.llvm_release().number(), 23);
    ///
    /// module.set_llvm_release(LlvmRelease::new(22).unwrap())?;
    /// assert_eq!(module.to_string(), "@tenth = global float 0x3FB99999A0000000\n");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn llvm_releases(&self) -> RangeInclusive<LlvmRelease> {
        self.dialect.releases.oldest..=self.dialect.releases.newest
    }

    /// The likeliest of [`llvm_releases`](Self::llvm_releases). With no other evidence, it is the nearest to the
    /// default.
    pub fn llvm_release(&self) -> LlvmRelease {
        let Dialect { releases, floats } = self.dialect;
        let guess = if floats == FloatSpelling::ExactDecimal { releases.newest } else { LlvmRelease::DEFAULT };
        guess.clamp(releases.oldest, releases.newest)
    }

    /// Makes it a module for one release. That changes how floats are printed, and the form of what is added later.
    /// Nothing in the module is upgraded.
    ///
    /// # Errors
    /// As for [`check_llvm_release`](Self::check_llvm_release). The module is then unchanged.
    pub fn set_llvm_release(&mut self, release: LlvmRelease) -> Result<(), ReleaseError> {
        self.check_llvm_release(release)?;
        self.set_dialect(Dialect::of(release));
        Ok(())
    }

    /// Checks that a release has all that the module uses, however that is spelled.
    ///
    /// # Errors
    /// If not. The error names the first construct that the release lacks.
    ///
    /// # Panics
    /// If the module holds an id that is not its own.
    pub fn check_llvm_release(&self, release: LlvmRelease) -> Result<(), ReleaseError> {
        self.check_readable(release, None)
    }

    /// Checks that each of the module's releases reads a node. The node's operands are not checked.
    pub(crate) fn check_node_releases(&self, node: MdId) -> Result<(), ReleaseError> {
        let Releases { oldest, newest } = self.dialect.releases;
        self.check_readable(oldest, Some(node))?;
        if newest == oldest { Ok(()) } else { self.check_readable(newest, Some(node)) }
    }

    fn check_readable(&self, release: LlvmRelease, only: Option<MdId>) -> Result<(), ReleaseError> {
        let mut unreadable = None;
        let mut scan = Scan::new(self, Depth::All, |construct: Construct, lifespan: Lifespan, site| {
            if unreadable.is_none() && !lifespan.read.contains(release) {
                unreadable = Some((construct, lifespan.read, site));
            }
        });
        match only {
            Some(node) => scan.node(self.node(node)),
            None => scan.reachable(),
        }
        let Some((construct, readers, site)) = unreadable else { return Ok(()) };
        let name = site.map(|global| self.global(global).name()).filter(|name| !name.is_empty());
        let site = name.map_or(String::new(), |name| format!(" in @{:.200}", name.escape_ascii().to_string()));
        Err(ReleaseError { release, construct: construct.to_string(), site, readers })
    }

    /// Works out which releases may have written a module that was just read.
    pub(crate) fn infer_release(&mut self, mut spellings: Spellings) {
        if self.has_newest_intrinsic_attrs() {
            spellings.add(Feature::NewestIntrinsicAttrs);
        }
        let mut releases = Releases::ALL;
        let mut narrow = |_, Lifespan { read, written }, _| {
            releases =
                Releases { oldest: releases.oldest.max(read.oldest), newest: releases.newest.min(written.newest) };
        };
        for &spelling in Feature::ALL.iter().filter(|&&spelling| spellings.has(spelling)) {
            narrow(Construct::Feature(spelling), spelling.lifespan(), None);
        }
        Scan::new(self, Depth::Inference, narrow).tables();
        // Hand-written text may mix the forms of several releases. It must then be for one that reads them all.
        releases.newest = releases.newest.max(releases.oldest);
        let floats = match Dialect::of(releases.oldest).floats {
            FloatSpelling::Modern if spellings.has(Feature::ModernFloat) => FloatSpelling::Modern,
            _ if spellings.has(Feature::HexFloat) => FloatSpelling::Hex,
            FloatSpelling::Hex
                if spellings.has(Feature::DecimalHalf)
                    && Dialect::of(releases.newest).floats == FloatSpelling::Modern =>
            {
                FloatSpelling::ExactDecimal
            }
            floats => floats,
        };
        self.set_dialect(Dialect { releases, floats });
    }
}
