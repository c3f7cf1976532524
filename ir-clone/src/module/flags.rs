//! The module flags that imported or linked code takes with it.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use ir_core::FlagBehavior::{Append, AppendUnique, Error, Max, Min, Override, Require};
use ir_core::{Mapper, MdField, MdId, MdValue, Module, ModuleFlag, Name, RemapClone};

use super::compatible::are_equal;
use crate::error::CloneError;
use crate::map::Translator;

pub(super) const FLAGS: &str = "llvm.module.flags";

/// How much of the source comes into the destination.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Portion {
    Part,
    Whole,
}

/// Flags that say something of all of a module's code, and so cannot be given to other code.
const WHOLE_MODULE_FLAGS: [&str; 6] =
    ["PIE Level", "ProfileSummary", "CSProfileSummary", "ThinLTO", "EnableSplitLTOUnit", "UnifiedLTO"];

/// A change to the destination's flags. Each `usize` is a position in its `!llvm.module.flags`.
pub(super) enum FlagChange {
    /// A flag of the source is added, or replaces the flag at a position.
    Copy(MdId, Option<usize>),
    /// The list of a flag of the source is appended to the list of the flag at a position.
    Append { list: MdId, position: usize, is_set: bool },
    /// The source lacks this `Min` flag, which counts as 0.
    Zero(usize),
    /// The source has another value, which is only worth a warning.
    Kept(usize),
}

fn flags(module: &Module) -> impl Iterator<Item = (usize, ModuleFlag<'_>)> {
    let nodes = module.named_metadata(FLAGS).iter().enumerate();
    nodes.filter_map(|(position, &flag)| Some((position, module.node(flag).as_module_flag()?)))
}

fn required_keys(module: &Module) -> impl Iterator<Item = Name<'_>> {
    let requirements = module.module_flags().filter(|flag| flag.behavior == Require);
    requirements.filter_map(|flag| module.node(flag.value.as_node()?).operand_string(0))
}

pub(super) fn plan(source: &Module, destination: &Module, portion: Portion) -> Result<Vec<FlagChange>, CloneError> {
    let identity = |flag: &ModuleFlag<'_>| (flag.key.to_vec(), flag.behavior == Require);
    let present: HashMap<_, _> = flags(destination).map(|entry| (identity(&entry.1), entry)).collect();
    let required: HashSet<_> = required_keys(source).chain(required_keys(destination)).collect();
    // Whether lacking a `Min` flag counts as having 0. In a link, a module with no flag at all has no say.
    let has_say = |module: &Module| match portion {
        Portion::Part => module.globals().any(|global| !global.is_declaration()),
        Portion::Whole => module.module_flags().next().is_some(),
    };
    let is_first = !has_say(destination);
    let mut changes = Vec::new();
    // The call graph's profile names functions that are not imported.
    for flag in source.module_flags().filter(|flag| portion == Portion::Whole || flag.key != "CG Profile") {
        let is_required = required.contains(&flag.key);
        let stays_behind =
            portion == Portion::Part && !is_required && WHOLE_MODULE_FLAGS.iter().any(|&key| flag.key == key);
        let Some(&(position, other)) = present.get(&identity(&flag)) else {
            if is_first || is_required || !stays_behind && flag.behavior != Min {
                changes.push(FlagChange::Copy(flag.node, None));
            }
            continue;
        };
        if let (Append | AppendUnique, true, Some(list)) =
            (flag.behavior, flag.behavior == other.behavior, flag.value.as_node())
        {
            changes.push(FlagChange::Append { list, position, is_set: flag.behavior == AppendUnique });
            continue;
        }
        let values = [(source, MdField::from(flag.value)), (destination, other.value.into())];
        if stays_behind || are_equal(values, |translator, field| field.remap_clone(translator)) {
            continue;
        }
        let from = source.node(flag.node).operand_u64(2);
        let into = destination.node(other.node).operand_u64(2);
        let must_agree = is_required || flag.key == "Debug Info Version";
        let wins = match (flag.behavior, other.behavior) {
            (Override, Override) => None,
            _ if must_agree => None,
            (Override, _) | (_, Override) => Some(flag.behavior == Override),
            (Max, _) | (_, Max) => Some(from > into),
            (Min, _) | (_, Min) => Some(from < into),
            (Error, _) | (_, Error) => None,
            _ => {
                changes.push(FlagChange::Kept(position));
                Some(false)
            }
        };
        if wins.ok_or_else(|| CloneError::FlagsDiffer(flag.key.to_string()))? {
            changes.push(FlagChange::Copy(flag.node, Some(position)));
        }
    }
    if has_say(source) {
        let stated: HashSet<_> = source.module_flags().map(|flag| flag.key).collect();
        let lacking = flags(destination)
            .filter(|(_, flag)| flag.behavior == Min && !stated.contains(&flag.key) && !required.contains(&flag.key));
        changes.extend(lacking.map(|(position, _)| FlagChange::Zero(position)));
    }
    Ok(changes)
}

/// The keys of the destination's flags that keep their values against the source's.
pub(super) fn differing_keys<'m>(destination: &'m Module, changes: &'m [FlagChange]) -> impl Iterator<Item = Name<'m>> {
    changes.iter().filter_map(|change| match *change {
        FlagChange::Kept(position) => destination.node(destination.named_metadata(FLAGS)[position]).operand_string(1),
        FlagChange::Copy(..) | FlagChange::Append { .. } | FlagChange::Zero(_) => None,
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
                FlagChange::Zero(position) => change_value(translator.module, position, |module, old| {
                    Some(module.const_zero(module.type_of(old.as_constant()?)).into())
                }),
                FlagChange::Kept(_) => {}
            }
        }
    }

    pub fn finish(self, module: &mut Module) {
        for (position, (added, is_set)) in self.0 {
            change_value(module, position, |module, old| {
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

fn change_value(module: &mut Module, position: usize, change: impl FnOnce(&mut Module, MdValue) -> Option<MdValue>) {
    let mut operands: Vec<MdValue> =
        module.node(module.named_metadata(FLAGS)[position]).fields().map(|field| field.value).collect();
    if let Some(value) = change(module, operands[2]) {
        operands[2] = value;
        module.named_metadata_mut(FLAGS)[position] = module.intern_tuple(operands);
    }
}
