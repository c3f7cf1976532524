//! The abbreviations of each block. They only save space: a record that fits none is written unabbreviated.

use super::numbering::ValueEnumerator;
use crate::format::bitcode::codes::{ENTRY, block, call, constant, function, metadata, module, names, types};
use crate::format::bitcode::encoding::Encoded;
use crate::format::bitcode::stream::Scalar::{self, Char6, Fixed, Literal, Vbr};
use crate::format::bitcode::stream::write::BlockForm;
use crate::format::bitcode::stream::{Abbrev, Tail};
use crate::ir::{MdKind, RecordKind};
use crate::spec::debug_info::NodeSpec;

const ZERO: Scalar = Literal(0);
const NUMBER: Scalar = Vbr(6);
/// The common types have the lowest numbers.
const TYPE: Scalar = Vbr(5);
const ALIGN: Scalar = Fixed(3);

pub struct BlockForms {
    pub module: BlockForm,
    pub types: BlockForm,
    pub attribute_groups: BlockForm,
    pub attribute_lists: BlockForm,
    pub constants: BlockForm,
    pub metadata_kinds: BlockForm,
    pub metadata: BlockForm,
    pub function: BlockForm,
    pub local_metadata: BlockForm,
    pub names: BlockForm,
    pub attachments: BlockForm,
    pub strings: BlockForm,
}

fn exactly(code: u32, scalars: &[Scalar]) -> Abbrev {
    Abbrev::new(code, scalars, Tail::None)
}

fn list(code: u32, scalars: &[Scalar], item: Scalar) -> Abbrev {
    Abbrev::new(code, scalars, Tail::Array(item))
}

/// The abbreviations for a string, from the narrowest characters to the widest.
fn texts(code: u32, scalars: &[Scalar]) -> [Abbrev; 3] {
    [Char6, Fixed(7), Fixed(8)].map(|item| list(code, scalars, item))
}

/// Wide enough for any number up to `count`.
fn up_to(count: usize) -> Scalar {
    Fixed(count.max(1).ilog2() + 1)
}

impl BlockForms {
    pub fn new(numbers: &ValueEnumerator<'_>) -> Self {
        let plain = |id| BlockForm::new(id, []);
        let ty = up_to(numbers.types.len());
        let node = up_to(numbers.metadata.len());
        let value = up_to(numbers.globals.len() + numbers.constants.len());
        let lists_of_types = [types::LITERAL_STRUCT, types::IDENTIFIED_STRUCT, types::FUNCTION]
            .map(|code| list(code, &[Fixed(1)], TYPE));
        let constants = [
            exactly(constant::SET_TYPE, &[ty]),
            exactly(constant::INTEGER, &[Vbr(8)]),
            list(constant::AGGREGATE, &[], value),
            list(constant::STRING, &[], Fixed(8)),
        ];
        let location = NodeSpec::of(MdKind::Location).record.code;
        let nodes = [
            Abbrev::new(metadata::STRINGS, &[NUMBER, NUMBER], Tail::Blob),
            exactly(metadata::VALUE, &[TYPE, value]),
            exactly(location, &[Fixed(1), Vbr(8), NUMBER, node, ZERO]),
            exactly(location, &[Fixed(1), Vbr(8), NUMBER, node, node]),
            list(NodeSpec::of(MdKind::Tuple).record.code, &[], node),
        ];
        let attached = [up_to(numbers.kinds.items().len()), node];
        let attachments =
            [1, 2].map(|count| exactly(metadata::ATTACHMENT, &[&[NUMBER], &attached.repeat(count)[..]].concat()));
        let name = [names::VALUE, names::BLOCK].map(|code| [Char6, Fixed(8)].map(|item| list(code, &[Vbr(8)], item)));
        Self {
            module: BlockForm::new(block::MODULE, globals(value)),
            types: BlockForm::new(block::TYPES, texts(types::NAME, &[]).into_iter().chain(lists_of_types)),
            attribute_groups: plain(block::ATTRIBUTE_GROUPS),
            attribute_lists: plain(block::ATTRIBUTE_LISTS),
            constants: BlockForm::new(block::CONSTANTS, texts(constant::C_STRING, &[]).into_iter().chain(constants)),
            metadata_kinds: plain(block::METADATA_KINDS),
            metadata: BlockForm::new(block::METADATA, nodes),
            function: BlockForm::new(block::FUNCTION, code(node)).shared(),
            local_metadata: BlockForm::new(block::METADATA, [exactly(metadata::VALUE, &[TYPE, Vbr(8)])]),
            names: BlockForm::new(block::VALUE_NAMES, name.into_iter().flatten()).shared(),
            attachments: BlockForm::new(block::ATTACHMENTS, attachments).shared(),
            strings: BlockForm::new(block::STRING_TABLE, [Abbrev::new(ENTRY, &[], Tail::Blob)]),
        }
    }
}

fn globals(value: Scalar) -> [Abbrev; 2] {
    let name = [Vbr(8), NUMBER, NUMBER];
    let linkage = Fixed(5);
    let bit = Fixed(1);
    let variable = [Fixed(2), value, linkage, ALIGN, Vbr(2)];
    // From the calling convention to the visibility, and from the garbage collector to the address space.
    let function_start = [Vbr(4), bit, linkage, NUMBER, ALIGN, Vbr(2), Fixed(2)];
    let function_end = [ZERO, Fixed(2), ZERO, ZERO, Vbr(4), ZERO, Vbr(4), bit, ZERO];
    [
        list(module::VARIABLE, &[&name[..], &variable].concat(), Vbr(3)),
        exactly(module::FUNCTION, &[&name[..], &function_start, &function_end].concat()),
    ]
}

/// With at most 28 abbreviations, an abbreviation ID takes five bits.
fn code(node: Scalar) -> [Abbrev; 28] {
    let (operation, flags, line) = (Fixed(4), Vbr(4), Vbr(8));
    let call = |bits| list(function::CALL, &[NUMBER, bits, NUMBER, Vbr(8)], NUMBER);
    [
        exactly(function::LOAD, &[NUMBER, TYPE, ALIGN, ZERO]),
        exactly(function::STORE, &[NUMBER, NUMBER, ALIGN, ZERO]),
        exactly(function::GEP, &[Fixed(3), TYPE, NUMBER, NUMBER]),
        list(function::GEP, &[Fixed(3), TYPE, NUMBER], NUMBER),
        exactly(function::BINARY, &[NUMBER, NUMBER, operation]),
        exactly(function::BINARY, &[NUMBER, NUMBER, operation, flags]),
        exactly(function::CAST, &[NUMBER, TYPE, operation]),
        exactly(function::CAST, &[NUMBER, TYPE, operation, flags]),
        exactly(function::COMPARE, &[NUMBER, NUMBER, Fixed(6)]),
        exactly(function::SELECT, &[NUMBER; 3]),
        exactly(function::EXTRACT_VALUE, &[NUMBER, Vbr(3)]),
        exactly(function::BR, &[NUMBER]),
        exactly(function::BR, &[NUMBER, NUMBER, Vbr(4)]),
        exactly(function::RET, &[]),
        exactly(function::RET, &[NUMBER]),
        list(function::PHI, &[TYPE], NUMBER),
        exactly(function::ALLOCA, &[TYPE, Fixed(1), Vbr(8), Fixed(7)]),
        call(Literal(call::HAS_TYPE)),
        call(Literal(call::HAS_TYPE | call::TAIL)),
        call(Fixed(18)),
        list(function::INVOKE, &[NUMBER, Fixed(14), NUMBER, NUMBER, NUMBER, Vbr(8)], NUMBER),
        exactly(function::SAME_LOCATION, &[]),
        exactly(function::LOCATION, &[line, NUMBER, node, ZERO]),
        exactly(function::LOCATION, &[line, NUMBER, node, node]),
        exactly(function::LOCATION, &[line, NUMBER, node, Vbr(8), ZERO, NUMBER, Fixed(3)]),
        exactly(function::DBG_DIRECT_VALUE, &[node, node, node, NUMBER]),
        exactly(RecordKind::Value.encode() as u32, &[node, node, node, Vbr(8)]),
        exactly(RecordKind::Declare.encode() as u32, &[node, node, node, Vbr(8)]),
    ]
}
