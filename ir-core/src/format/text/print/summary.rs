//! The `^N` entries of a module that has an LTO summary.
//!
//! Of LLVM's tools only `llvm-as` reads them, and it writes them into its bitcode as they are. Some summaries have no
//! text: `llvm-as` cannot split a unit, and `opt` and clang fail on the entries of vtables. Such a module gets one
//! entry that says so, which `opt`, clang and our parser pass over, and which `llvm-as` refuses.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;

use hashbrown::HashMap;

use super::{Printer, Sink};
use crate::format::lto::identity::{Guid, with_names, without_stale_guids};
use crate::format::lto::profile::Hotness;
use crate::format::lto::summary::{Facts, FunctionFacts, Summary, SummaryEntry, Target, VariableFacts};
use crate::format::lto::type_tests::{TypeUses, VirtualFunction};
use crate::format::lto::{Refusal, needs_splitting};
use crate::ir::{GlobalId, Module};
use crate::spec::history::Feature;
use crate::storage::intern::Interner;

/// The module with the names that a summary needs, and the summary.
pub(super) fn summarized(module: &Module) -> Result<(Cow<'_, Module>, Summary), Refusal> {
    crate::verify::verify(module).map_err(|_| Refusal("the module is not valid"))?;
    if needs_splitting(module) {
        return Err(Refusal("the unit is split in two modules"));
    }
    let module = without_stale_guids(with_names(module)?);
    let summary = Summary::of(&module)?;
    if !summary.type_members.is_empty() {
        return Err(Refusal("it lists vtables"));
    }
    Ok((module, summary))
}

/// The `^N` slot of each target.
type Numbers = HashMap<Target, usize>;

impl Printer<'_> {
    pub(super) fn summary_placeholder(&mut self, Refusal(reason): Refusal) {
        self.paragraph();
        self.put("^0 = module: (");
        self.string(
            format!("the LTO summary has no text, since {reason}; make bitcode with ir-clone or clang").as_bytes(),
        );
        self.put(")\n");
    }

    pub(super) fn summary(&mut self, summary: &Summary, sink: &mut Sink<'_>) -> io::Result<()> {
        let module = self.module;
        let guid = |target| match target {
            Target::Global(global) => Guid::of_global(module, module.global(global)),
            Target::Foreign(guid) => guid,
        };
        let entries: HashMap<_, _> =
            summary.entries.iter().map(|entry| (Target::Global(entry.global), entry)).collect();
        let mut targets = Interner::default();
        for entry in &summary.entries {
            entry.targets().chain([Target::Global(entry.global)]).for_each(|target| _ = targets.intern(target));
        }
        let by_guid: BTreeMap<_, _> = (0..).zip(targets.items()).map(|(at, &it)| ((guid(it), at), it)).collect();
        let numbers: Numbers = by_guid.values().copied().zip(1..).collect();

        self.paragraph();
        self.put("^0 = module: (path: \"\", hash: (0, 0, 0, 0, 0))\n");
        for (&(Guid(guid), _), &target) in &by_guid {
            self.display(format_args!("^{} = gv: (", numbers[&target]));
            if let Target::Global(global) = target {
                self.put("name: ");
                self.string(&module.global(global).name());
                entries.get(&target).into_iter().for_each(|entry| self.summary_entry(entry, &numbers));
                self.display(format_args!(") ; guid = {guid}\n"));
            } else {
                self.display(format_args!("guid: {guid})\n"));
            }
            self.drain(sink)?;
        }
        let mut number = numbers.len() + 1;
        if summary.flags() != 0 {
            self.display(format_args!("^{number} = flags: {}\n", summary.flags()));
            number += 1;
        }
        self.display(format_args!("^{number} = blockcount: {}\n", summary.block_count));
        Ok(())
    }

    fn summary_entry(&mut self, entry: &SummaryEntry, numbers: &Numbers) {
        self.put(match entry.facts {
            Facts::Function(_) => ", summaries: (function",
            Facts::Variable(_) => ", summaries: (variable",
            Facts::Alias(_) => ", summaries: (alias",
        });
        let linkage = entry.linkage.keyword();
        let visibility = entry.visibility.keyword();
        self.display(format_args!(": (module: ^0, flags: (linkage: {linkage}, visibility: {visibility}, "));
        self.named_bits([
            ("notEligibleToImport", entry.cannot_be_imported),
            ("live", entry.is_live),
            ("dsoLocal", entry.is_dso_local),
            ("canAutoHide", entry.can_auto_hide),
        ]);
        self.put_if(self.module.may_use(Feature::ImportTypeInSummary), ", importType: definition");
        self.put(")");

        let (mut read_only, mut write_only) = (0, 0);
        match &entry.facts {
            Facts::Function(facts) => {
                self.function_facts(facts, numbers);
                (read_only, write_only) = (facts.read_only, facts.write_only);
            }
            Facts::Variable(facts) => self.variable_facts(facts, numbers),
            &Facts::Alias(aliasee) => self.display(format_args!(", aliasee: ^{}", number_of(numbers, aliasee))),
        }
        let first_written = entry.references.len() - write_only;
        self.summary_list(", refs", entry.references.iter().enumerate(), |printer, (position, target)| {
            printer.put_if((first_written - read_only..first_written).contains(&position), "readonly ");
            printer.put_if(position >= first_written, "writeonly ");
            printer.display(format_args!("^{}", numbers[target]));
        });
        self.put("))");
    }

    fn function_facts(&mut self, facts: &FunctionFacts, numbers: &Numbers) {
        self.display(format_args!(", insts: {}", facts.inst_count));
        if facts.flags.iter().any(|&(_, is_set)| is_set) {
            self.put(", funcFlags: ");
            self.in_parentheses(|printer| printer.named_bits(facts.flags));
        }
        self.summary_list(", calls", &facts.calls, |printer, call| {
            printer.display(format_args!("(callee: ^{}", numbers[&call.callee]));
            printer.put(match call.hotness {
                Hotness::Unknown => "",
                Hotness::Cold => ", hotness: cold",
                Hotness::Neither => ", hotness: none",
                Hotness::Hot => ", hotness: hot",
                Hotness::Critical => ", hotness: critical",
            });
            printer.put_if(call.has_tail_call && printer.module.may_use(Feature::TailCallInSummary), ", tail: 1");
            printer.put(")");
        });
        self.type_uses(&facts.type_uses);
    }

    fn type_uses(&mut self, TypeUses { tests, assumed, checked }: &TypeUses) {
        let function = |VirtualFunction { ty, offset }| format!("vFuncId: (guid: {}, offset: {offset})", ty.0);
        let plain = |calls: &Interner<VirtualFunction>| calls.items().iter().copied().map(function).collect();
        let with_args = |(callee, args): &(VirtualFunction, Vec<u64>)| {
            let args: Vec<_> = args.iter().map(u64::to_string).collect();
            let args = if args.is_empty() { String::new() } else { format!(", args: ({})", args.join(", ")) };
            format!("({}{args})", function(*callee))
        };
        let mut lists: Vec<(&str, Vec<String>)> = vec![
            ("typeTests", tests.items().iter().map(|ty| ty.0.to_string()).collect()),
            ("typeTestAssumeVCalls", plain(&assumed.plain)),
            ("typeCheckedLoadVCalls", plain(&checked.plain)),
            ("typeTestAssumeConstVCalls", assumed.constant.items().iter().map(with_args).collect()),
            ("typeCheckedLoadConstVCalls", checked.constant.items().iter().map(with_args).collect()),
        ];
        lists.retain(|(_, items)| !items.is_empty());
        self.summary_list(", typeIdInfo", lists, |printer, (name, items)| {
            printer.summary_list(name, items, |printer, item| printer.put(&item));
        });
    }

    fn variable_facts(&mut self, facts: &VariableFacts, numbers: &Numbers) {
        self.put(", varFlags: (");
        self.named_bits([
            ("readonly", facts.may_be_read_only),
            ("writeonly", facts.may_be_write_only),
            ("constant", facts.is_constant),
        ]);
        if facts.vcall_visibility != 0 {
            self.display(format_args!(", vcall_visibility: {}", facts.vcall_visibility));
        }
        self.put(")");
        self.summary_list(", vTableFuncs", &facts.slots, |printer, &(function, offset)| {
            printer.display(format_args!("(virtFunc: ^{}, offset: {offset})", number_of(numbers, function)));
        });
    }

    fn named_bits<const N: usize>(&mut self, bits: [(&str, bool); N]) {
        self.list(bits, |printer, (name, is_set)| {
            printer.put(name);
            printer.put(if is_set { ": 1" } else { ": 0" });
        });
    }

    /// Writes `name: (item, ...)`, unless there is no item.
    fn summary_list<T>(&mut self, name: &str, items: impl IntoIterator<Item = T>, write: impl FnMut(&mut Self, T)) {
        let mut items = items.into_iter().peekable();
        if items.peek().is_some() {
            self.put(name);
            self.put(": (");
            self.list(items, write);
            self.put(")");
        }
    }
}

fn number_of(numbers: &Numbers, global: GlobalId) -> usize {
    numbers[&Target::Global(global)]
}
