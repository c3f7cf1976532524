//! The module flags that imported code takes with it.

use hashbrown::{HashMap, HashSet};
use ir_core::{Mapper, MdField, MdId, MdValue, Module, Name, Node, RemapClone};

use super::compatible::are_equal;
use crate::CloneError;
use crate::map::Translator;

const FLAGS: &str = "llvm.module.flags";

/// How the values of two modules merge, as the first operand of a flag says.
const ERROR: u64 = 1;
const REQUIRE: u64 = 3;
const OVERRIDE: u64 = 4;
const APPEND: u64 = 5;
const APPEND_UNIQUE: u64 = 6;
const MAX: u64 = 7;
const MIN: u64 = 8;

/// Flags that say something of all of a module's code, and so cannot be given to other code.
const OF_THE_WHOLE: [&str; 6] =
    ["PIE Level", "ProfileSummary", "CSProfileSummary", "ThinLTO", "EnableSplitLTOUnit", "UnifiedLTO"];

/// A change to the destination's flags, which go by their positions.
pub(super) enum Carried {
    /// A flag of the source is added, or replaces one.
    Copy(MdId, Option<usize>),
    /// The list of a flag of the source is added to that of one.
    Append {
        list: MdId,
        position: usize,
        is_set: bool,
    },
    Zero(usize),
}

#[derive(Clone, Copy)]
struct Flag<'m> {
    node: Node<'m>,
    position: usize,
    behavior: u64,
    key: Name<'m>,
    value: MdValue,
}

fn flags(module: &Module) -> impl Iterator<Item = Flag<'_>> {
    module.named_metadata(FLAGS).iter().enumerate().filter_map(|(position, &flag)| {
        let node = module.node(flag);
        let (behavior, key, value) = (node.operand_u64(0)?, node.operand_string(1)?, node.operand(2)?);
        Some(Flag { node, position, behavior, key, value })
    })
}

fn required_keys(module: &Module) -> impl Iterator<Item = Name<'_>> {
    let requirements = flags(module).filter(|flag| flag.behavior == REQUIRE);
    requirements.filter_map(|flag| module.node(flag.value.as_node()?).operand_string(0))
}

pub(super) fn plan(source: &Module, destination: &Module) -> Result<Vec<Carried>, CloneError> {
    let present: HashMap<_, _> = flags(destination).map(|flag| ((flag.key, flag.behavior == REQUIRE), flag)).collect();
    let required: HashSet<_> = required_keys(source).chain(required_keys(destination)).collect();
    let has_code = destination.globals().any(|global| !global.is_declaration());
    let mut carried = Vec::new();
    // The call graph's profile names functions that are not imported.
    for flag in flags(source).filter(|flag| flag.key != "CG Profile") {
        let is_required = required.contains(&flag.key);
        let is_of_the_whole = !is_required && OF_THE_WHOLE.iter().any(|&key| flag.key == key);
        let Some(&other) = present.get(&(flag.key, flag.behavior == REQUIRE)) else {
            // A `Min` flag that a module lacks counts as 0.
            if !has_code || is_required || !is_of_the_whole && flag.behavior != MIN {
                carried.push(Carried::Copy(flag.node.id(), None));
            }
            continue;
        };
        if let (APPEND | APPEND_UNIQUE, true, Some(list)) =
            (flag.behavior, flag.behavior == other.behavior, flag.value.as_node())
        {
            carried.push(Carried::Append { list, position: other.position, is_set: flag.behavior == APPEND_UNIQUE });
            continue;
        }
        let values = [(source, MdField::from(flag.value)), (destination, other.value.into())];
        if is_of_the_whole || are_equal(values, |translator, field| field.remap_clone(translator)) {
            continue;
        }
        let (from, into) = (flag.node.operand_u64(2), other.node.operand_u64(2));
        let must_agree = is_required || flag.key == "Debug Info Version";
        let wins = match (flag.behavior, other.behavior) {
            (OVERRIDE, OVERRIDE) => None,
            _ if must_agree => None,
            (OVERRIDE, _) | (_, OVERRIDE) => Some(flag.behavior == OVERRIDE),
            (MAX, _) | (_, MAX) => Some(from > into),
            (MIN, _) | (_, MIN) => Some(from < into),
            (ERROR, _) | (_, ERROR) => None,
            _ => Some(false),
        };
        if wins.ok_or_else(|| CloneError::FlagsDiffer(flag.key.to_string()))? {
            carried.push(Carried::Copy(flag.node.id(), Some(other.position)));
        }
    }
    if source.globals().any(|global| !global.is_declaration()) {
        let stated: HashSet<_> = flags(source).map(|flag| flag.key).collect();
        let is_lacking =
            |flag: &Flag<'_>| flag.behavior == MIN && !stated.contains(&flag.key) && !required.contains(&flag.key);
        carried.extend(flags(destination).filter(is_lacking).map(|flag| Carried::Zero(flag.position)));
    }
    Ok(carried)
}

pub(super) fn carry(translator: &mut Translator<'_, '_>, carried: &[Carried]) {
    for change in carried {
        match *change {
            Carried::Copy(flag, replaces) => {
                let flag = translator.node(flag);
                let flags = translator.module.named_metadata_mut(FLAGS);
                match replaces {
                    Some(position) => flags[position] = flag,
                    None => flags.push(flag),
                }
            }
            Carried::Append { list, position, is_set } => {
                let added = translator.node(list);
                change_value(translator.module, position, |module, old| {
                    let lists = [old.as_node()?, added].map(|list| module.node(list).fields().map(|field| field.value));
                    let mut entries: Vec<MdValue> = lists.into_iter().flatten().collect();
                    let mut seen = HashSet::new();
                    entries.retain(|&entry| !is_set || seen.insert(entry));
                    Some(module.intern_tuple(entries).into())
                });
            }
            Carried::Zero(position) => change_value(translator.module, position, |module, old| {
                Some(module.const_zero(module.type_of(old.as_constant()?)).into())
            }),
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
