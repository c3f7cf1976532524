//! What some code does, and the attributes that this makes untrue.

use std::sync::LazyLock;

use super::RequiredEffects;
use crate::inst::{CallSite, Effects, Inst};
use crate::ir::{Access, AttrKind, AttrListId, AttrSlot, Attribute, MemoryEffects, MemoryLocation, Module};
use crate::spec::attributes::{Change, KeywordInfo};
use crate::spec::bundles::BundleTag;

/// The keyword attributes that rule out something that code may do.
static PROMISES: LazyLock<Vec<AttrKind>> = LazyLock::new(|| {
    KeywordInfo::all().filter(|(_, row)| row.rules.change == Change::Promise).map(|(kind, _)| kind).collect()
});

impl RequiredEffects {
    /// No effect.
    pub const NOTHING: Self = Self { memory: MemoryEffects::NONE, captures: false, broken: 0, calls: false };

    /// An access through a pointer, for [`Weakener::allow_pointer`](super::Weakener::allow_pointer).
    pub fn through_pointer(access: Access) -> Self {
        Self { memory: MemoryEffects::NONE.with(MemoryLocation::Arg, access), ..Self::NOTHING }
    }

    /// These effects, and a capture of the pointer.
    #[must_use]
    pub fn capturing(self) -> Self {
        Self { captures: true, ..self }
    }

    pub(super) fn breaking(mut self, breaks: impl Fn(AttrKind) -> bool) -> Self {
        for &kind in PROMISES.iter().filter(|&&kind| breaks(kind)) {
            self.broken |= 1 << kind as u32;
        }
        self
    }

    fn breaks(self, kind: AttrKind) -> bool {
        self.broken >> kind as u32 & 1 == 1
    }

    /// Of an instruction, with [`MemoryLocation::Arg`] for what it does through its operands.
    #[inline]
    pub(super) fn of_inst(module: &Module, inst: &Inst) -> Self {
        let effects = inst.own_effects(module);
        let own = match inst {
            Inst::Load(_) if effects == Effects::READS => Self::through_pointer(Access::Read),
            Inst::Store(_) if effects == Effects::WRITES => Self::through_pointer(Access::Write),
            _ if (effects - Effects::PINNED).is_empty() => Self::NOTHING,
            _ => Self { memory: MemoryEffects::ANY, ..Self::NOTHING }.breaking(|kind| match kind {
                AttrKind::NoUnwind => effects.contains(Effects::UNWINDS),
                AttrKind::WillReturn => effects.contains(Effects::DIVERGES),
                _ => matches!(kind, AttrKind::Speculatable | AttrKind::NoSync),
            }),
        };
        match inst.call_site() {
            Some(call) => own.union(Self::of_call(module, call)),
            None => own,
        }
    }

    /// All that the attributes of a call and of its callee allow.
    pub(super) fn of_call(module: &Module, mut call: CallSite<'_>) -> Self {
        // Other bundles may hide any access.
        if call.bundles.len() == 1 && call.bundle(module, BundleTag::Funclet.keyword()).is_some() {
            call.bundles = &[];
        }
        let mut memory = call.memory(module);
        let is_copied = |position| call.attr(module, AttrSlot::Param(position), AttrKind::ByVal).is_some();
        if module.may_have_attr(AttrKind::ByVal) && (0..call.args.len()).any(is_copied) {
            memory = memory.union(Self::through_pointer(Access::Read).memory);
        }
        Self { memory, calls: true, ..Self::NOTHING }.breaking(|kind| match kind {
            AttrKind::MustProgress => !call.has_attr(module, AttrKind::WillReturn),
            AttrKind::NoRecurse if call.has_attr(module, AttrKind::NoCallback) => false,
            _ => !call.has_attr(module, kind),
        })
    }

    /// Of the effects of an instruction, those that do not go through an operand.
    pub(super) fn apart_from_operands(self) -> Self {
        Self { memory: self.memory.with(MemoryLocation::Arg, Access::None), ..self }
    }

    /// Of the effects of an instruction, those on a pointer that it is given.
    pub(super) fn on_operand(self) -> Self {
        let broken = self.broken & 1 << AttrKind::NoFree as u32;
        Self { broken, ..Self::through_pointer(self.access()).capturing() }
    }

    /// The same effects, through a pointer that is not an argument.
    pub(super) fn elsewhere(self) -> Self {
        Self { memory: MemoryEffects::beyond_arguments(self.access()), captures: false, ..self }
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self {
            memory: self.memory.union(other.memory),
            captures: self.captures || other.captures,
            broken: self.broken | other.broken,
            calls: self.calls || other.calls,
        }
    }

    pub(super) fn includes(self, other: Self) -> bool {
        self.union(other) == self
    }

    pub(super) fn access(self) -> Access {
        self.memory.get(MemoryLocation::Arg)
    }

    /// What is left of these effects if the attributes are true. `position` is as for `weaken`.
    pub(super) fn limited_by(mut self, module: &Module, list: AttrListId, position: Option<usize>) -> Self {
        let function = module.attrs(list, AttrSlot::Function);
        self.memory = self.memory.intersection(function.memory());
        let param = position.map(|position| module.attrs(list, AttrSlot::Param(position)));
        if let Some(param) = param {
            // `readonly` and the like mean of a parameter what they mean of a function.
            self.memory = self.memory.intersection(param.memory());
            self.captures &= !param.has(AttrKind::Captures) && !param.has(AttrKind::NoCapture);
        }
        let is_stated = |kind| function.has(kind) || param.is_some_and(|param| param.has(kind));
        Self { broken: 0, ..self }.breaking(|kind| self.breaks(kind) && !is_stated(kind))
    }

    /// The attributes of a function or a call, less those that forbid these effects. `position` is that of the
    /// pointer that they are about.
    pub(super) fn weaken(self, module: &mut Module, mut list: AttrListId, position: Option<usize>) -> AttrListId {
        if list == AttrListId::EMPTY {
            return list;
        }
        list = module.with_memory_allowed(list, self.memory);
        list = module.without_attrs_if(list, AttrSlot::Function, |module, attribute| match attribute.kind() {
            Some(kind) => self.breaks(kind),
            None => self.calls && module.attr_rules(attribute).change == Change::Promise,
        });
        let Some(position) = position else { return list };
        let access = self.access();
        module.without_attrs_if(list, AttrSlot::Param(position), |_, attribute| match attribute.kind() {
            Some(AttrKind::ReadNone) => access != Access::None,
            Some(AttrKind::ReadOnly) => access.writes(),
            Some(AttrKind::WriteOnly | AttrKind::Initializes) => access.reads(),
            Some(AttrKind::Captures | AttrKind::NoCapture) => self.captures,
            Some(kind) => self.breaks(kind),
            None => false,
        })
    }
}

impl MemoryEffects {
    /// An access through a pointer that is no argument.
    pub fn beyond_arguments(access: Access) -> Self {
        Self::NONE.with(MemoryLocation::Errno, access).with(MemoryLocation::Other, access)
    }
}

impl Module {
    /// A list with what it says of memory weakened to allow `effects` too, as the module's release spells that.
    #[must_use]
    pub fn with_memory_allowed(&mut self, list: AttrListId, effects: MemoryEffects) -> AttrListId {
        let allowed = self.attrs(list, AttrSlot::Function).memory();
        let needed = allowed.union(effects);
        if needed == allowed {
            return list;
        }
        let attributes = self.spell_memory(needed);
        let is_replaced = |old: &Attribute| attributes.iter().any(|new| new.kind() == old.kind());
        let is_stale =
            |module: &Module, old: &Attribute| module.attr_rules(old).change == Change::Memory && !is_replaced(old);
        let list = self.without_attrs_if(list, AttrSlot::Function, is_stale);
        attributes.into_iter().fold(list, |list, attribute| self.with_attr(list, AttrSlot::Function, attribute))
    }
}
