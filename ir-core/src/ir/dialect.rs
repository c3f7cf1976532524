//! Which releases of LLVM a module is written for.

use super::attribute::{Access, AttrKind, Attribute, MemoryEffects, MemoryLocation};
use super::module::Module;
use crate::spec::attributes::KeywordInfo;
use crate::spec::history::Feature;
use crate::spec::release::{LlvmRelease, Releases};
use crate::traits::Field;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Dialect {
    /// The releases that may have written the module.
    pub releases: Releases,
    pub floats: FloatSpelling,
}

/// How floats are printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Field)]
pub(crate) enum FloatSpelling {
    /// As up to LLVM 22, which every release reads.
    Hex,
    /// The same, but a `half` or a `bfloat` that is exact in decimal is written so. Every release reads that too, and
    /// LLVM 23 writes it.
    #[inst(name = "exact_decimal")]
    ExactDecimal,
    /// As from LLVM 23 on.
    Modern,
}

impl Dialect {
    pub fn of(release: LlvmRelease) -> Self {
        let is_modern = Feature::ModernFloat.lifespan().written.contains(release);
        Self {
            releases: Releases { oldest: release, newest: release },
            floats: if is_modern { FloatSpelling::Modern } else { FloatSpelling::Hex },
        }
    }
}

impl Module {
    /// Whether each release that may have written the module reads this.
    #[inline]
    pub(crate) fn may_use(&self, feature: Feature) -> bool {
        feature.lifespan().read.includes(self.dialect.releases)
    }

    /// The function attributes that allow these effects, and as little else as each of the module's releases can say.
    pub(crate) fn spell_memory(&self, mut effects: MemoryEffects) -> Vec<Attribute> {
        use MemoryLocation::*;
        // Each location that a later release added, and the location that it was split from.
        let parts = [
            (Feature::ErrnoMemory, Errno, Other),
            (Feature::TargetMemory, Target0, Inaccessible),
            (Feature::TargetMemory, Target1, Inaccessible),
        ];
        for (_, part, whole) in parts.into_iter().filter(|&(feature, ..)| !self.may_use(feature)) {
            effects = effects.union(MemoryEffects::NONE.with(whole, effects.get(part)));
            effects = effects.with(part, effects.get(Other));
        }
        if KeywordInfo::of(AttrKind::Memory).written.includes(self.dialect.releases) {
            return Vec::from_iter((effects != MemoryEffects::ANY).then_some(Attribute::Memory(effects)));
        }
        let access = match effects.overall() {
            Access::None => Some(AttrKind::ReadNone),
            Access::Read => Some(AttrKind::ReadOnly),
            Access::Write => Some(AttrKind::WriteOnly),
            Access::ReadWrite => None,
        };
        let only = match [Arg, Inaccessible, Other].map(|location| effects.get(location) != Access::None) {
            [true, false, false] => Some(AttrKind::ArgMemOnly),
            [false, true, false] => Some(AttrKind::InaccessibleMemOnly),
            [true, true, false] => Some(AttrKind::InaccessibleMemOrArgMemOnly),
            [_, _, true] | [false, false, false] => None,
        };
        only.into_iter().chain(access).map(Attribute::Flag).collect()
    }
}
