//! The records of a ThinLTO summary, and the hash by which the linker caches the module and names its exported locals.

use sha1::{Digest, Sha1};

use super::Writer;
use crate::bitcode::codes::{SUMMARY_VERSION, block, module, summary as code};
use crate::bitcode::encoding::Encoded;
use crate::bitcode::stream::write::{Block, BlockForm};
use crate::bitcode::summary::{Entry, Facts, FunctionFacts, Summary};
use crate::inst::Inst;
use crate::ir::{Access, AttrKind, AttrSlot, FunctionRef, GlobalId, Linkage};
use crate::spec::history::Feature;

/// The first is the lowest bit.
fn bits<const N: usize>(flags: [bool; N]) -> u64 {
    flags.into_iter().rev().fold(0, |higher, flag| higher << 1 | u64::from(flag))
}

/// A summary has numbers of its own for them.
fn linkage_number(linkage: Linkage) -> u64 {
    match linkage {
        Linkage::External => 0,
        Linkage::AvailableExternally => 1,
        Linkage::LinkOnce => 2,
        Linkage::LinkOnceOdr => 3,
        Linkage::Weak => 4,
        Linkage::WeakOdr => 5,
        Linkage::Appending => 6,
        Linkage::Internal => 7,
        Linkage::Private => 8,
        Linkage::ExternWeak => 9,
        Linkage::Common => 10,
    }
}

fn function_flags(function: FunctionRef<'_>, facts: &FunctionFacts) -> u64 {
    let attrs = function.attrs(AttrSlot::Function);
    let first_exit = function.terminator(function.entry()).map(|last| function.body().inst(last));
    bits([
        attrs.memory().overall() == Access::None,
        attrs.memory().overall() == Access::Read,
        attrs.has(AttrKind::NoRecurse),
        function.attrs(AttrSlot::Return).has(AttrKind::NoAlias),
        attrs.has(AttrKind::NoInline),
        attrs.has(AttrKind::AlwaysInline),
        attrs.has(AttrKind::NoUnwind),
        facts.may_throw,
        facts.has_unknown_call,
        matches!(first_exit, Some(Inst::Unreachable(_))),
    ])
}

impl Writer<'_> {
    pub(super) fn summary(&self, summary: &Summary, out: &mut Block<'_>, strings: &mut Vec<u8>) {
        let form = BlockForm::new(block::THIN_LTO_SUMMARY, []);
        let mut records = out.block(&form);
        records.record(code::VERSION, &[SUMMARY_VERSION]);
        records.record(code::FLAGS, &[u64::from(summary.is_split) << 3 | u64::from(summary.is_unified) << 9]);
        summary.entries.iter().for_each(|entry| self.summary_entry(entry, &mut records));
        for (name, members) in &summary.type_members {
            let members = members.iter().flat_map(|&(offset, vtable)| [offset, self.number(vtable)]);
            let operands: Vec<_> = [strings.len() as u64, name.len() as u64].into_iter().chain(members).collect();
            records.record(code::TYPE_MEMBERS, &operands);
            strings.extend_from_slice(name);
        }
        drop(records);

        let hash = Sha1::new().chain_update(out.written()).chain_update(strings).finalize();
        let words: Vec<u64> = hash.as_chunks().0.iter().map(|&word| u32::from_be_bytes(word).into()).collect();
        out.record(module::HASH, &words);
    }

    fn number(&self, global: GlobalId) -> u64 {
        self.numbers.value(global.into()).into()
    }

    fn summary_entry(&self, entry: &Entry, out: &mut Block<'_>) {
        let global = self.module.global(entry.global);
        let own = bits([entry.cannot_be_imported, entry.is_live, entry.is_dso_local, entry.can_auto_hide]);
        let flags = linkage_number(global.linkage) | own << 4 | global.visibility.encode() << 8;
        let mut operands = vec![self.number(entry.global), flags];
        let references = entry.references.iter().map(|&global| self.number(global));
        let code = match &entry.facts {
            Facts::Function(facts) => {
                let function = self.module.function(global.as_function().expect("it has a function's facts"));
                operands.extend([facts.inst_count, function_flags(function, facts)]);
                operands.extend([references.len(), facts.read_only, facts.write_only].map(|count| count as u64));
                operands.extend(references);
                // Below this bit is the call's hotness, which is not known.
                let tail_call = u64::from(self.module.may_use(Feature::TailCallInSummary)) << 3;
                for call in &facts.calls {
                    operands.extend([self.number(call.callee), if call.has_tail_call { tail_call } else { 0 }]);
                }
                code::FUNCTION
            }
            &Facts::Variable { can_be_internalized, vcall_visibility, ref slots } => {
                let own = bits([can_be_internalized, can_be_internalized && !global.constant, global.constant]);
                operands.push(own | vcall_visibility << 3);
                operands.extend((!slots.is_empty()).then_some(references.len() as u64));
                operands.extend(references);
                operands.extend(slots.iter().flat_map(|&(function, offset)| [self.number(function), offset]));
                if slots.is_empty() { code::VARIABLE } else { code::VTABLE }
            }
            &Facts::Alias(aliasee) => {
                operands.push(self.number(aliasee));
                code::ALIAS
            }
        };
        out.record(code, &operands);
    }
}
