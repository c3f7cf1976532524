//! Whether two functions are the same, up to ids and names.

mod hash;
mod matcher;
mod skeleton;

pub use hash::structural_hash;
use hashbrown::HashMap;
use matcher::{Matcher, require};
use skeleton::AnyId;

use crate::ir::{BlockId, FunctionRef, GlobalOperand, Item, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
enum DebugInfo {
    Compared,
    Ignored,
}

/// Where two functions first differ, and in what.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Difference {
    /// The site in the first function.
    pub left: DifferenceSite,
    /// The site in the second.
    pub right: DifferenceSite,
    /// What is not the same there.
    pub aspect: Aspect,
    message: String,
}

/// Where in a function a [`Difference`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DifferenceSite {
    /// The signature, the attributes and all else outside the blocks.
    Header,
    /// A block, where the other function has no more.
    Block(BlockId),
    /// An instruction or a debug record.
    Item(Item),
    /// The end of a block, where the other goes on.
    BlockEnd(BlockId),
    /// The end of the function, where the other goes on.
    End,
}

/// The ways in which two functions can differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Aspect {
    /// One has more blocks, or more in a block.
    Length,
    /// Which instruction it is, or whether it is one.
    Opcode,
    /// Plain data, such as a flag, a predicate or a calling convention.
    Field,
    /// A type.
    Type,
    /// A value that is used.
    Operand,
    /// A successor, or an incoming block.
    Block,
    /// An attribute.
    Attribute,
    /// A location, an attachment or a debug record.
    Metadata,
}

/// Checks that two functions, of one module or of two, are the same up to ids and names.
///
/// - Compared: the signature, calling convention, attributes, section, alignment, garbage collector, personality,
///   prefix, prologue and attachments; then the blocks in layout order, with every instruction, debug record,
///   location and attachment. Not compared: what only the linker sees, such as linkage and comdat.
/// - Names of values, blocks and struct types do not count, nor do those in the function's own subprogram.
/// - Other globals match by name, and unnamed ones one to one. The two functions match each other.
/// - Metadata is compared as a graph in which `distinct` nodes match one to one. The lists in a compile unit
///   describe its module, and do not count.
///
/// # Errors
/// The first difference.
///
/// ```
/// use ir_core::analysis::{Aspect, compare_functions};
/// use ir_core::Module;
///
/// let module = Module::parse(
///     "define i8 @f(i8 %x) { %y = add i8 %x, 1  ret i8 %y }
///      define i8 @g(i8 %a) { %b = add i8 %a, 1  ret i8 %b }
///      define i8 @h(i8 %a) { %b = add i8 %a, 1  ret i8 %a }",
/// )?;
/// let [f, g, h] = ["f", "g", "h"].map(|name| module.function(module.find_function(name).unwrap()));
/// assert_eq!(compare_functions(f, g), Ok(()));
/// assert_eq!(compare_functions(f, h).unwrap_err().aspect, Aspect::Operand);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn compare_functions(left: FunctionRef<'_>, right: FunctionRef<'_>) -> Result<(), Difference> {
    compare(left, right, DebugInfo::Compared)
}

/// Like [`compare_functions`], as if neither function had debug info: subprograms, locations, debug records and the
/// calls that came before them do not count. The hints of a loop do.
///
/// # Errors
/// The first difference.
#[doc(alias = "FunctionComparator")]
pub fn compare_without_debug_info(left: FunctionRef<'_>, right: FunctionRef<'_>) -> Result<(), Difference> {
    compare(left, right, DebugInfo::Ignored)
}

fn compare(left: FunctionRef<'_>, right: FunctionRef<'_>, debug_info: DebugInfo) -> Result<(), Difference> {
    let differ = |sites: [DifferenceSite; 2], aspect: Aspect| {
        let [here, there] = [describe(left, sites[0]), describe(right, sites[1])];
        let message = format!("{here} and {there} differ in {}", noun(aspect));
        Difference { left: sites[0], right: sites[1], aspect, message }
    };
    let mut matcher = Matcher::new(left, right, debug_info);
    compare_headers(&mut matcher, left, right).map_err(|aspect| differ([DifferenceSite::Header; 2], aspect))?;
    for blocks in zip_longest(left.blocks(), right.blocks()) {
        let [Some(here), Some(there)] = blocks else {
            return Err(differ(
                blocks.map(|block| block.map_or(DifferenceSite::End, DifferenceSite::Block)),
                Aspect::Length,
            ));
        };
        for items in zip_longest(items(left, here, debug_info), items(right, there, debug_info)) {
            let sites = [(items[0], here), (items[1], there)]
                .map(|(item, block)| item.map_or(DifferenceSite::BlockEnd(block), DifferenceSite::Item));
            let [Some(here), Some(there)] = items else { return Err(differ(sites, Aspect::Length)) };
            compare_items(&mut matcher, (left, here), (right, there)).map_err(|aspect| differ(sites, aspect))?;
        }
    }
    Ok(())
}

/// What counts of a block.
fn items(function: FunctionRef<'_>, block: BlockId, debug_info: DebugInfo) -> impl Iterator<Item = Item> {
    let is_code = move |item| matches!(item, Item::Inst(inst) if !function.inst(inst).is_debug_call(function.module()));
    function.body().block_items(block).filter(move |&item| debug_info == DebugInfo::Compared || is_code(item))
}

/// For each parameter and result, the number of its block (0 for a parameter), and its number in that.
fn positions(function: FunctionRef<'_>, debug_info: DebugInfo) -> HashMap<Value, (usize, usize)> {
    let params = function.params().iter().enumerate().map(|(number, &param)| (param.into(), (0, number)));
    let results = function.blocks().zip(1..).flat_map(|(block, block_number)| {
        let insts = items(function, block, debug_info).filter_map(|item| function.inst_at(item.slot()));
        insts.enumerate().map(move |(number, inst)| (inst.into(), (block_number, number)))
    });
    params.chain(results).collect()
}

/// Pairs, until both have ended.
fn zip_longest<T>(
    mut left: impl Iterator<Item = T>,
    mut right: impl Iterator<Item = T>,
) -> impl Iterator<Item = [Option<T>; 2]> {
    std::iter::from_fn(move || Some([left.next(), right.next()]).filter(|pair| pair.iter().any(Option::is_some)))
}

fn compare_headers(matcher: &mut Matcher<'_>, left: FunctionRef<'_>, right: FunctionRef<'_>) -> Result<(), Aspect> {
    let both = [left.global(), right.global()];
    matcher.check(both.map(|global| AnyId::Type(global.value_type())))?;
    let [here, there] = both.map(|global| (global.calling_conv, global.align, global.addr_space()));
    require(here == there, Aspect::Field)?;
    matcher.check_optional(both.map(|global| global.section.map(AnyId::Symbol)), Aspect::Field)?;
    matcher.check_optional(both.map(|global| global.gc.map(AnyId::Symbol)), Aspect::Field)?;
    matcher.check(both.map(|global| AnyId::Attrs(global.attrs)))?;
    for &which in GlobalOperand::ALL {
        matcher.check_optional(both.map(|global| global.operand(which).map(AnyId::Value)), Aspect::Operand)?;
    }
    matcher.check(both.map(|global| AnyId::Attachments(global.attachments())))
}

fn compare_items(
    matcher: &mut Matcher<'_>,
    (left, here): (FunctionRef<'_>, Item),
    (right, there): (FunctionRef<'_>, Item),
) -> Result<(), Aspect> {
    match (here, there) {
        (Item::Inst(here), Item::Inst(there)) => {
            require(left.inst(here).opcode() == right.inst(there).opcode(), Aspect::Opcode)?;
            matcher.check([AnyId::Type(left.result_type(here)), AnyId::Type(right.result_type(there))])?;
            matcher.check_fields([left.inst(here), right.inst(there)], Aspect::Field)?;
            matcher
                .check([AnyId::Attachments(left.attachments(here)), AnyId::Attachments(right.attachments(there))])?;
        }
        (Item::Record(here), Item::Record(there)) => {
            matcher.check_fields([left.record(here), right.record(there)], Aspect::Metadata)?;
        }
        _ => return Err(Aspect::Opcode),
    }
    if matcher.debug_info == DebugInfo::Ignored {
        return Ok(());
    }
    matcher.check_optional(
        [left.location(here), right.location(there)].map(|node| node.map(AnyId::Node)),
        Aspect::Metadata,
    )
}

fn noun(aspect: Aspect) -> &'static str {
    match aspect {
        Aspect::Length => "length",
        Aspect::Opcode => "opcode",
        Aspect::Field => "a field",
        Aspect::Type => "a type",
        Aspect::Operand => "an operand",
        Aspect::Block => "a block",
        Aspect::Attribute => "an attribute",
        Aspect::Metadata => "metadata",
    }
}

fn describe(function: FunctionRef<'_>, site: DifferenceSite) -> String {
    let name = function.name();
    let in_function = |block: BlockId| match function.block_name(block) {
        label if label.is_empty() => {
            format!("block {} of @{name}", function.blocks().take_while(|&other| other != block).count())
        }
        label => format!("%{label} of @{name}"),
    };
    match site {
        DifferenceSite::Header => format!("the header of @{name}"),
        DifferenceSite::Block(block) => in_function(block),
        DifferenceSite::Item(Item::Inst(inst)) => {
            format!("`{}` in {}", function.display_inst(inst), in_function(function.block_of(inst)))
        }
        DifferenceSite::Item(record) => {
            let block = function.block_of(record);
            let earlier = function.block_items(block).take_while(|&other| other != record);
            format!(
                "debug record {} in {}",
                earlier.filter(|item| matches!(item, Item::Record(_))).count(),
                in_function(block)
            )
        }
        DifferenceSite::BlockEnd(block) => format!("the end of {}", in_function(block)),
        DifferenceSite::End => format!("the end of @{name}"),
    }
}
