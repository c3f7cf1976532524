//! The module flags that imported or linked code takes with it.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use ir_core::FlagBehavior::{self, Append, AppendUnique, Max, Min, Override, Require, Warning};
use ir_core::spec::module_flags::{OF_COMPILATION, OF_WHOLE_MODULE, is_arm_protection};
use ir_core::{Mapper, MdField, MdId, MdValue, Module, ModuleFlag, Name, RemapClone, TypeId};

use super::compatible::are_equal;
use crate::error::CloneError;
use crate::map::Translator;

pub(super) const FLAGS: &str = "llvm.module.flags";

/// The operands of a flag's node.
const BEHAVIOR: usize = 0;
const KEY: usize = 1;
const VALUE: usize = 2;

/// How much of the source comes into the destination.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Portion {
    Part,
    Whole,
}

/// A change to the destination's flags. Each `usize` is a position in its `!llvm.module.flags`.
pub(super) enum FlagChange {
    /// A flag of the source is added, or replaces the flag at a position.
    Copy(MdId, Option<usize>),
    /// The list of a flag of the source is appended to the list of the flag at a position.
    Append { list: MdId, position: usize, is_set: bool },
    /// One of the modules lacks this `Min` flag, which counts as 0.
    Zero(usize),
    /// `Min` or `Max` has met `Warning`, and decides from now on.
    Behave(usize, FlagBehavior),
    /// The source has another value, which is worth a warning.
    Warn(usize),
}

/// As LLVM reads them, with their positions.
fn flags(module: &Module) -> impl Iterator<Item = (usize, ModuleFlag<'_>)> {
    let nodes = module.named_metadata(FLAGS).iter().enumerate();
    nodes.filter_map(|(position, &flag)| Some((position, module.node(flag).as_module_flag()?.upgraded())))
}

/// The keys whose values a `Require` flag fixes. A valid module meets its own requirements.
fn required_keys(module: &Module) -> HashSet<Name<'_>> {
    let requirements = module.module_flags().filter(|flag| flag.behavior == Require);
    requirements.filter_map(|flag| module.node(flag.value.as_node()?).operand_string(0)).collect()
}

struct Planner<'m> {
    source: &'m Module,
    destination: &'m Module,
    /// What the source requires, and what the destination does.
    required: [HashSet<Name<'m>>; 2],
    changes: Vec<FlagChange>,
    /// How many flags the destination has after these changes.
    count: usize,
}

pub(super) fn plan(source: &Module, destination: &Module, portion: Portion) -> Result<Vec<FlagChange>, CloneError> {
    let required = [source, destination].map(required_keys);
    let count = destination.named_metadata(FLAGS).len();
    let mut planner = Planner { source, destination, required, changes: Vec::new(), count };
    let (requirements, present): (Vec<_>, Vec<_>) = flags(destination).partition(|(_, flag)| flag.behavior == Require);
    let mut unmatched: HashMap<_, _> = present.into_iter().map(|entry| (entry.1.key, entry)).collect();
    // Whether lacking a `Min` flag counts as having 0. In a link, a module with no flag at all has no say.
    let has_say = |module: &Module| match portion {
        Portion::Part => module.globals().any(|global| !global.is_declaration()),
        Portion::Whole => module.module_flags().next().is_some(),
    };
    let is_first = !has_say(destination);
    // The call graph's profile names functions that are not imported.
    for (_, flag) in flags(source).filter(|(_, flag)| portion == Portion::Whole || flag.key != "CG Profile") {
        if flag.behavior == Require {
            if !requirements.iter().any(|&(_, other)| planner.have_equal_values(flag, other)) {
                planner.add(flag);
            }
            continue;
        }
        let is_required = planner.required.iter().any(|keys| keys.contains(&flag.key));
        let may_stay_behind = portion == Portion::Part && !is_required;
        let stays_behind = may_stay_behind && OF_WHOLE_MODULE.iter().any(|&key| flag.key == key);
        match unmatched.remove(&flag.key) {
            Some(_) if stays_behind => {}
            Some((position, other)) => planner.merge(flag, other, position)?,
            None if is_first => _ = planner.add(flag),
            None if stays_behind || may_stay_behind && flag.behavior == Min => {}
            None => {
                let position = planner.add(flag);
                planner.lack(source, flag, position)?;
            }
        }
    }
    if has_say(source) {
        for (position, flag) in flags(destination).filter(|(_, flag)| unmatched.contains_key(&flag.key)) {
            // Imported code is compiled as the destination's is.
            if portion == Portion::Whole || OF_COMPILATION.iter().all(|&key| flag.key != key) {
                planner.lack(destination, flag, position)?;
            }
        }
    }
    Ok(planner.changes)
}

fn differs(flag: ModuleFlag<'_>) -> CloneError {
    CloneError::FlagsDiffer(flag.key.to_string())
}

impl Planner<'_> {
    /// Returns the position that the flag will have.
    fn add(&mut self, flag: ModuleFlag<'_>) -> usize {
        self.changes.push(FlagChange::Copy(flag.node, None));
        self.count += 1;
        self.count - 1
    }

    /// Only `owner` has this flag.
    fn lack(&mut self, owner: &Module, flag: ModuleFlag<'_>, position: usize) -> Result<(), CloneError> {
        if flag.behavior != Min || owner.node(flag.node).operand_u64(VALUE) == Some(0) {
            return Ok(());
        }
        if self.required.iter().any(|keys| keys.contains(&flag.key)) {
            return Err(differs(flag));
        }
        self.changes.push(FlagChange::Zero(position));
        Ok(())
    }

    fn have_equal_values(&self, new: ModuleFlag<'_>, old: ModuleFlag<'_>) -> bool {
        let values = [(self.source, new.value), (self.destination, old.value)];
        // Nearly all are `i32`s, which need no scratch module.
        let numbers = values.map(|(module, value)| {
            let constant = value.as_constant().filter(|&constant| module.type_of(constant) == TypeId::I32)?;
            module.integer(constant)?.to_u64()
        });
        if let [Some(new), Some(old)] = numbers {
            return new == old;
        }
        are_equal(values.map(|(module, value)| (module, MdField::from(value))), |translator, it| {
            it.remap_clone(translator)
        })
    }

    fn merge(&mut self, new: ModuleFlag<'_>, old: ModuleFlag<'_>, position: usize) -> Result<(), CloneError> {
        let behavior = match (new.behavior, old.behavior) {
            (Override, _) | (_, Override) => Override,
            (decisive @ (Min | Max), Warning) | (Warning, decisive @ (Min | Max)) => decisive,
            (new, old) if new == old => new,
            _ => return Err(differs(new)),
        };
        let [source_requires, destination_requires] = self.required.each_ref().map(|keys| keys.contains(&new.key));
        let is_equal = behavior != Append && self.have_equal_values(new, old);
        if let (Append | AppendUnique, Some(list)) = (behavior, new.value.as_node()) {
            if !is_equal && (source_requires || destination_requires) {
                return Err(differs(new));
            }
            self.changes.push(FlagChange::Append { list, position, is_set: behavior == AppendUnique });
            return Ok(());
        }
        let from = self.source.node(new.node).operand_u64(VALUE);
        let into = self.destination.node(old.node).operand_u64(VALUE);
        let source_wins = match behavior {
            Override if new.behavior != old.behavior => new.behavior == Override,
            _ if is_equal => false,
            // The functions that a 1 spoke for have been given their attributes, which is what a 2 says.
            Min if is_arm_protection(&new.key) && from.min(into) == Some(1) => from > into,
            Min => from < into,
            Max => from > into,
            Warning => false,
            _ => return Err(differs(new)),
        };
        // LLVM discards debug info of another version.
        let breaks_a_requirement = if source_wins { destination_requires } else { source_requires };
        if !is_equal && (breaks_a_requirement || new.key == "Debug Info Version") {
            return Err(differs(new));
        }
        if !is_equal && behavior != Override && [new.behavior, old.behavior].contains(&Warning) {
            self.changes.push(FlagChange::Warn(position));
        }
        if source_wins {
            self.changes.push(FlagChange::Copy(new.node, Some(position)));
        }
        if (if source_wins { new } else { old }).behavior != behavior {
            self.changes.push(FlagChange::Behave(position, behavior));
        }
        Ok(())
    }
}

/// The keys of the flags whose values differ, where a module has asked for a warning.
pub(super) fn differing_keys<'m>(destination: &'m Module, changes: &'m [FlagChange]) -> impl Iterator<Item = Name<'m>> {
    changes.iter().filter_map(|change| match *change {
        FlagChange::Warn(position) => destination.node(destination.named_metadata(FLAGS)[position]).operand_string(KEY),
        FlagChange::Copy(..) | FlagChange::Append { .. } | FlagChange::Zero(_) | FlagChange::Behave(..) => None,
    })
}

/// By the position of a flag: the lists to append to its list, and whether that list is a set. Many modules may add
/// to one list, which is built once.
#[derive(Default)]
pub(super) struct FlagMerger(BTreeMap<usize, (Vec<MdId>, bool)>);

impl FlagMerger {
    pub fn apply(&mut self, translator: &mut Translator<'_, '_>, changes: &[FlagChange]) {
        for change in changes {
            match *change {
                FlagChange::Copy(flag, replaces) => {
                    let flag = translator.node(flag);
                    let flags = translator.module.named_metadata_mut(FLAGS);
                    match replaces {
                        Some(position) => {
                            flags[position] = flag;
                            self.0.remove(&position);
                        }
                        None => flags.push(flag),
                    }
                }
                FlagChange::Append { list, position, is_set } => {
                    self.0.entry(position).or_insert((Vec::new(), is_set)).0.push(translator.node(list));
                }
                FlagChange::Zero(position) => change_operand(translator.module, position, VALUE, |module, old| {
                    Some(module.const_zero(module.type_of(old.as_constant()?)).into())
                }),
                FlagChange::Behave(position, behavior) => {
                    change_operand(translator.module, position, BEHAVIOR, |module, _| {
                        Some(module.const_int(TypeId::I32, behavior as u8).into())
                    })
                }
                FlagChange::Warn(_) => {}
            }
        }
    }

    pub fn finish(self, module: &mut Module) {
        for (position, (added, is_set)) in self.0 {
            change_operand(module, position, VALUE, |module, old| {
                let lists = std::iter::once(old.as_node()?).chain(added);
                let mut entries: Vec<MdValue> =
                    lists.flat_map(|list| module.node(list).fields()).map(|field| field.value).collect();
                let mut seen = HashSet::new();
                entries.retain(|&entry| !is_set || seen.insert(entry));
                Some(module.intern_tuple(entries).into())
            });
        }
    }
}

fn change_operand(
    module: &mut Module,
    position: usize,
    operand: usize,
    change: impl FnOnce(&mut Module, MdValue) -> Option<MdValue>,
) {
    let mut operands: Vec<MdValue> =
        module.node(module.named_metadata(FLAGS)[position]).fields().map(|field| field.value).collect();
    if let Some(value) = change(module, operands[operand]) {
        operands[operand] = value;
        module.named_metadata_mut(FLAGS)[position] = module.intern_tuple(operands);
    }
}
