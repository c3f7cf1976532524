//! The records of a summary, and the hash by which ThinLTO's linker caches a module and names its exported locals.

use sha1::{Digest, Sha1};

use super::Writer;
use crate::format::bitcode::codes::{SUMMARY_VERSION, block, module, summary as code};
use crate::format::bitcode::encoding::Encoded;
use crate::format::bitcode::stream::write::{Block, BlockForm};
use crate::format::lto::identity::Guid;
use crate::format::lto::summary::{Facts, Summary, SummaryEntry, Target};
use crate::format::lto::type_tests::TypeUses;
use crate::ir::{GlobalId, Linkage};
use crate::spec::history::Feature;
use crate::storage::intern::Interner;

/// Packs flags into a word, with the first as the lowest bit.
fn bits<const N: usize>(flags: [bool; N]) -> u64 {
    flags.into_iter().rev().fold(0, |higher, flag| higher << 1 | u64::from(flag))
}

/// A summary encodes linkage differently from a global's record.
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

/// These records precede the record of their function.
fn type_use_records(TypeUses { tests, assumed, checked }: &TypeUses, out: &mut Block<'_>) {
    let tests: Vec<u64> = tests.items().iter().map(|ty| ty.0).collect();
    if !tests.is_empty() {
        out.record(code::TYPE_TESTS, &tests);
    }
    for (code, calls) in [(code::ASSUMED_CALLS, assumed), (code::CHECKED_CALLS, checked)] {
        let operands: Vec<u64> = calls.plain.items().iter().flat_map(|callee| [callee.ty.0, callee.offset]).collect();
        if !operands.is_empty() {
            out.record(code, &operands);
        }
    }
    for (code, calls) in [(code::ASSUMED_CONSTANT_CALL, assumed), (code::CHECKED_CONSTANT_CALL, checked)] {
        for (callee, args) in calls.constant.items() {
            out.record(code, &[&[callee.ty.0, callee.offset], &args[..]].concat());
        }
    }
}

impl Writer<'_> {
    pub(super) fn summary(&self, summary: &Summary, out: &mut Block<'_>, strings: &mut Vec<u8>) {
        let form = BlockForm::new(if summary.is_thin { block::THIN_LTO_SUMMARY } else { block::FULL_LTO_SUMMARY }, []);
        let mut records = out.block(&form);
        records.record(code::VERSION, &[SUMMARY_VERSION]);
        records.record(code::FLAGS, &[summary.flags()]);
        let mut foreign = Interner::default();
        for target in summary.entries.iter().flat_map(SummaryEntry::targets) {
            if let Target::Foreign(guid) = target
                && foreign.find(&guid).is_none()
            {
                foreign.intern(guid);
                records.record(code::FOREIGN_GLOBAL, &[self.target_number(target, &foreign), guid.0]);
            }
        }
        summary.entries.iter().for_each(|entry| self.summary_entry(entry, &foreign, &mut records));
        for (name, members) in &summary.type_members {
            let members = members.iter().flat_map(|&(offset, vtable)| [offset, self.number(vtable)]);
            let operands: Vec<_> = [strings.len() as u64, name.len() as u64].into_iter().chain(members).collect();
            records.record(code::TYPE_MEMBERS, &operands);
            strings.extend_from_slice(name);
        }
        records.record(code::BLOCK_COUNT, &[summary.block_count]);
        drop(records);

        if summary.is_thin {
            let hash = Sha1::new().chain_update(out.written()).chain_update(strings).finalize();
            let words: Vec<u64> = hash.as_chunks().0.iter().map(|&word| u32::from_be_bytes(word).into()).collect();
            out.record(module::HASH, &words);
        }
    }

    fn number(&self, global: GlobalId) -> u64 {
        self.numbers.value(global.into()).into()
    }

    /// The value IDs of other modules' globals follow those of this module's.
    fn target_number(&self, target: Target, foreign: &Interner<Guid>) -> u64 {
        match target {
            Target::Global(global) => self.number(global),
            Target::Foreign(guid) => (self.numbers.globals.len() + foreign.find(&guid).expect("it is listed")) as u64,
        }
    }

    fn summary_entry(&self, entry: &SummaryEntry, foreign: &Interner<Guid>, out: &mut Block<'_>) {
        let own = bits([entry.cannot_be_imported, entry.is_live, entry.is_dso_local, entry.can_auto_hide]);
        let flags = linkage_number(entry.linkage) | own << 4 | entry.visibility.encode() << 8;
        let mut operands = vec![self.number(entry.global), flags];
        let mut references: Vec<u64> = entry.references.iter().map(|&it| self.target_number(it, foreign)).collect();
        let code = match &entry.facts {
            Facts::Function(facts) => {
                type_use_records(&facts.type_uses, out);
                operands.extend([facts.inst_count, bits(facts.flags.map(|(_, is_set)| is_set))]);
                operands.extend([references.len(), facts.read_only, facts.write_only].map(|count| count as u64));
                operands.extend(references);
                let may_mark_tail_calls = self.module.may_use(Feature::TailCallInSummary);
                for call in &facts.calls {
                    let tail_call = u64::from(call.has_tail_call && may_mark_tail_calls) << 3;
                    operands.extend([self.target_number(call.callee, foreign), tail_call | call.hotness as u64]);
                }
                code::FUNCTION
            }
            Facts::Variable(facts) => {
                let own = bits([facts.may_be_read_only, facts.may_be_write_only, facts.is_constant]);
                operands.push(own | facts.vcall_visibility << 3);
                operands.extend((!facts.slots.is_empty()).then_some(references.len() as u64));
                references.sort_unstable();
                operands.extend(references);
                operands.extend(facts.slots.iter().flat_map(|&(function, offset)| [self.number(function), offset]));
                if facts.slots.is_empty() { code::VARIABLE } else { code::VTABLE }
            }
            &Facts::Alias(aliasee) => {
                operands.push(self.number(aliasee));
                code::ALIAS
            }
        };
        out.record(code, &operands);
    }
}
