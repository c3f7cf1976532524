//! The auto-upgrades that LLVM applies when it reads bitcode, even of its own release, and not when it reads text.
//! They are skipped for a file that this library wrote, so that it round-trips.

use super::Reader;
use crate::format::bitcode::codes::OUR_PRODUCER;
use crate::inst::{AtomicRmw, RmwOp};
use crate::ir::{AttrKind, AttrSlot, Attribute, FunctionId, MdKey, Symbol, Type};
use crate::spec::attributes::StringAttr;
use crate::spec::intrinsics;
use crate::spec::layout_upgrades::upgraded_layout;
use crate::spec::release::LlvmRelease;
use crate::spec::targets::Triple;

const UNSAFE_ATOMICS: &str = "amdgpu-unsafe-fp-atomics";
/// The attachments that replace that attribute on each floating-point `atomicrmw`.
const UNSAFE_ATOMIC_ATTACHMENTS: [&str; 3] =
    ["amdgpu.no.fine.grained.host.memory", "amdgpu.no.remote.memory.access", "amdgpu.ignore.denormal.mode"];

impl Reader<'_> {
    /// The release whose reader is imitated.
    fn imitated_release(&self) -> Option<LlvmRelease> {
        self.releases.filter(|_| !self.member.producer().contains(OUR_PRODUCER)).map(|releases| releases.newest)
    }

    pub(super) fn upgrade_layout(&mut self) {
        if let Some((release, layout)) = self.imitated_release().zip(str::from_utf8(&self.module.data_layout).ok()) {
            self.module.data_layout = upgraded_layout(layout, Triple::new(&self.module.target_triple), release).into();
        }
    }

    pub(super) fn upgrade_attributes(&mut self, set: &mut Vec<Attribute>) {
        if self.imitated_release().is_none() {
            return;
        }
        let module = &mut self.module;
        // Removes a string attribute, and says whether its value was "true".
        let mut take_is_true = |key: &str| {
            let has_key =
                |attribute: &Attribute| matches!(*attribute, Attribute::String(own, _) if module.symbol(own) == key);
            let taken = set.remove(set.iter().position(has_key)?);
            Some(matches!(taken, Attribute::String(_, value) if module.symbol(value) == "true"))
        };
        let frame_pointer =
            match (take_is_true("no-frame-pointer-elim"), take_is_true("no-frame-pointer-elim-non-leaf")) {
                (Some(true), _) => Some("all"),
                (_, Some(_)) => Some("non-leaf"),
                (kept, None) => kept.map(|_| "none"),
            };
        let is_null_valid = take_is_true(StringAttr::NullPointerIsValid.keyword()) == Some(true);
        if let Some(value) = frame_pointer {
            take_is_true(StringAttr::FramePointer.keyword());
            let [key, value] = [StringAttr::FramePointer.keyword(), value].map(|text| module.intern_symbol(text));
            set.push(Attribute::String(key, value));
        }
        if is_null_valid {
            set.insert(set.partition_point(|it| it.kind().is_some()), Attribute::Flag(AttrKind::NullPointerIsValid));
        }
    }

    pub(super) fn upgrade_code(&mut self) {
        let Some(release) = self.imitated_release().map(LlvmRelease::number) else { return };
        if release >= 17 {
            self.module.retain_locals_in_subprograms(&[MdKey::Imports]);
        }
        let section = StringAttr::ImplicitSectionName.keyword();
        let may_name_section = release >= 19 && self.module.find_symbol(section).is_some();
        let may_have_unsafe_atomics = release >= 20 && self.module.find_symbol(UNSAFE_ATOMICS).is_some();
        for id in self.module.definitions() {
            if self.module.may_have_attr(AttrKind::StrictFp) {
                self.upgrade_strict_calls(id);
            }
            if may_name_section && let Some(name) = self.take_string(id, section) {
                self.module.global_mut(id).section = Some(name).filter(|&name| name != Symbol::EMPTY);
            }
            if may_have_unsafe_atomics
                && self.take_string(id, UNSAFE_ATOMICS).is_some_and(|it| self.module.symbol(it) == "true")
            {
                self.mark_unsafe_atomics(id);
            }
        }
    }

    fn take_string(&mut self, id: FunctionId, key: &str) -> Option<Symbol> {
        let value = self.module.function(id).attrs(AttrSlot::Function).string(key)?.as_bytes();
        let value = self.module.find_symbol(value);
        self.module.edit(id).remove_attr(AttrSlot::Function, key);
        value
    }

    /// Outside a `strictfp` function, `strictfp` on a call only kept a library call from being folded, as `nobuiltin`
    /// does.
    fn upgrade_strict_calls(&mut self, id: FunctionId) {
        let (module, function) = (&self.module, self.module.function(id));
        if function.attrs(AttrSlot::Function).has(AttrKind::StrictFp) {
            return;
        }
        let is_constrained =
            |call| function.callee(call).is_some_and(|it| intrinsics::is_constrained(&module.global(it).name()));
        let strict =
            function.calls().filter(|&(id, call)| call.has_attr(module, AttrKind::StrictFp) && !is_constrained(id));
        for call in Vec::from_iter(strict.map(|(call, _)| call)) {
            let mut function = self.module.edit(id);
            function.remove_call_attr(call, AttrSlot::Function, AttrKind::StrictFp);
            function.add_call_attr(call, AttrSlot::Function, AttrKind::NoBuiltin);
        }
    }

    fn mark_unsafe_atomics(&mut self, id: FunctionId) {
        let (module, function) = (&self.module, self.module.function(id));
        let is_on_floats = |rmw: &AtomicRmw| {
            matches!(module.ty(module.scalar_type(function.type_of(rmw.value))), Type::Float(_))
                && rmw.op != RmwOp::Xchg
        };
        let atomics = function.insts_of::<AtomicRmw>().filter(|(_, rmw)| is_on_floats(rmw));
        let atomics = Vec::from_iter(atomics.map(|(id, _)| id));
        let empty = self.module.intern_node(crate::ir::MdKind::Tuple, &[]);
        for (inst, kind) in atomics.into_iter().flat_map(|inst| UNSAFE_ATOMIC_ATTACHMENTS.map(|kind| (inst, kind))) {
            self.module.edit(id).set_attachment(inst, kind, Some(empty));
        }
    }
}
