//! The rows of a snapshot. The names here, and in the `Field` types that the rows hold, must never change;
//! `vocabulary.txt` lists the latter. In an older file, a new field of an instruction takes the default of its
//! annotation. Any other new field needs an `#[inst(default)]`, unless `null`, `false` or `[]` is what older files
//! meant.
//!
//! An id in a row is an index into one of the snapshot's lists. Only a `Symbol` is an id of the module.

use serde::Deserializer;
use serde::de::Error as _;

use super::decode::{Reader, one_of};
use super::record::{Load, Loading, Rows, Save, Saving, each_row};
use super::{FORMAT, SnapshotError, checks};
use crate::inst::Inst;
use crate::ir::dialect::FloatSpelling;
use crate::ir::{
    AddrSpace, AsmFlags, AssemblyTarget, Attachment, ComdatKind, DebugRecord, GlobalId, GlobalKind, GlobalProps,
    InRange, InstId, MAX_IDS, MdField, MdId, MdKey, MdKind, MdOperand, MdOperandId, MdStorage, MdValue, Module,
    ParamId, Symbol, Type, TypeId, UnpackedAttrs, Value, ValueKind,
};
use crate::storage::list::ThinList;
use crate::traits::{Data, Field, Shape};

record! { read_only
    struct Document {
        "format" _format: Format,
        "module" module: Tables,
    }
}

record! { read_only
    struct Tables {
        "source_filename" source_filename: Option<Bytes>,
        "data_layout" data_layout: Option<Bytes>,
        "target_triple" target_triple: Option<Bytes>,
        "llvm" llvm: Option<DialectRow>,
        "lto_summary" has_lto_summary: bool,
        "assembly" assembly: Rows<Bytes>,
        "assembly_targets" assembly_targets: Rows<AssemblyTarget>,
        "comdats" comdats: Rows<ComdatRow>,
        "globals" globals: Rows<GlobalRow>,
        "named_metadata" named_metadata: Rows<NamedRow>,
        "nodes" _nodes: Nodes,
        "last_node_number" last_node_number: Option<u32>,
        "attributes" attributes: Rows<UnpackedAttrs>,
        "constants" constants: Rows<ConstantRow>,
        "types" types: Rows<Type>,
    }
}

record! {
    struct GlobalRow {
        "kind" kind: GlobalKind,
        "name" name: Option<Symbol>,
        "type" ty: TypeId,
        "addr_space" addr_space: AddrSpace,
        "props" props: GlobalProps,
        "target" target: Option<Value>,
        "prefix" prefix: Option<Value>,
        "prologue" prologue: Option<Value>,
        "personality" personality: Option<Value>,
        "attachments" attachments: Vec<Attachment>,
        "params" params: Vec<Option<Symbol>>,
        "blocks" blocks: Rows<BlockRow>,
        "metadata_operands" md_operands: Rows<MdOperand>,
    }
}

record! {
    struct BlockRow {
        "name" name: Option<Symbol>,
        "items" items: Rows<ItemRow>,
    }
}

record! {
    /// An instruction or a debug record.
    struct ItemRow {
        "name" name: Option<Symbol>,
        "inst" inst: Option<Inst>,
        "record" record: Option<Box<DebugRecord>>,
        "type" ty: Option<TypeId>,
        "location" location: Option<MdId>,
        "attachments" attachments: ThinList<Attachment>,
    }
}

record! {
    /// A plain constant or an expression.
    struct ConstantRow {
        "type" ty: TypeId,
        "value" value: Option<PlainConstant>,
        "expr" expr: Option<Inst>,
        "in_range" in_range: Option<InRange>,
    }
}

#[derive(Field)]
pub(super) enum PlainConstant {
    /// In signed decimal. A constant of a byte type uses it too.
    Int(String),
    Float(FloatBits),
    Null,
    None,
    Undef,
    Poison,
    Zero,
    Aggregate(Box<[Value]>),
    Bytes(Bytes),
    Splat(Value),
    BlockAddress {
        function: Value,
        block: u32,
    },
    #[inst(name = "dso_local_equivalent")]
    DsoLocalEquivalent(Value),
    #[inst(name = "no_cfi")]
    NoCfi(Value),
    PtrAuth(Box<[Value]>),
    Asm {
        template: Bytes,
        constraints: Bytes,
        flags: AsmFlags,
    },
}

/// The releases of LLVM that the module is for. If a file does not say, they are inferred.
#[derive(Field)]
pub(super) struct DialectRow {
    pub oldest: u32,
    pub newest: u32,
    pub floats: FloatSpelling,
}

#[derive(Field)]
pub(super) struct ComdatRow {
    pub name: Symbol,
    pub kind: ComdatKind,
}

#[derive(Field)]
pub(super) struct NamedRow {
    pub name: Bytes,
    pub nodes: Vec<MdId>,
}

#[derive(Field)]
pub(super) struct NodeRow {
    /// The `N` of `!N` in the text that it was read from.
    pub number: Option<u32>,
    pub distinct: bool,
    pub kind: MdKind,
    pub fields: Vec<(Option<MdKey>, MdValue)>,
}

#[derive(Clone, Copy, Field)]
pub(super) enum ValueRef {
    Inst(usize),
    Param(usize),
    Metadata(usize),
    Global(usize),
    Constant(usize),
}

impl ValueRef {
    pub fn of(value: Value) -> Self {
        match value.kind() {
            ValueKind::Inst(_) => Self::Inst(value.index()),
            ValueKind::Param(_) => Self::Param(value.index()),
            ValueKind::Metadata(_) => Self::Metadata(value.index()),
            ValueKind::Global(_) => Self::Global(value.index()),
            ValueKind::Constant => Self::Constant(value.index()),
        }
    }

    pub fn value(self) -> Option<Value> {
        let (Self::Inst(index)
        | Self::Param(index)
        | Self::Metadata(index)
        | Self::Global(index)
        | Self::Constant(index)) = self;
        (index < MAX_IDS).then(|| match self {
            Self::Inst(_) => InstId::new(index).into(),
            Self::Param(_) => ParamId::new(index).into(),
            Self::Metadata(_) => MdOperandId::new(index).into(),
            Self::Global(_) => GlobalId::new(index).into(),
            Self::Constant(_) => Value::constant(index, false),
        })
    }
}

#[derive(Clone, Default)]
pub(super) struct Bytes(pub Vec<u8>);

plain_field!(Bytes, Shape::String, |bytes| Data::Bytes(bytes.0.clone()), Data::Bytes(bytes) => Some(Self(bytes)));

#[derive(Clone)]
pub(super) struct FloatBits(pub u128);

plain_field!(FloatBits, Shape::Float(128), |bits| Data::Int(bits.0.cast_signed()), Data::Int(bits) => Some(Self(bits.cast_unsigned())));

/// A version that this release reads.
pub(super) struct Format;

impl Load for Format {
    fn load<'de, D: Deserializer<'de>>(reader: &mut Reader, deserializer: D) -> Result<Self, D::Error> {
        match u64::load(reader, deserializer)? {
            0 => Err(D::Error::custom("there is no format 0")),
            format if format > FORMAT.into() => Err(D::Error::custom(SnapshotError::Newer { format })),
            _ => Ok(Self),
        }
    }
}

/// The nodes, which are loaded straight into the module's packed store, since rows would take six times the memory.
/// So a node's id is its index, and `load` resolves the constants in it later.
pub(super) struct Nodes;

impl Load for Nodes {
    fn load<'de, D: Deserializer<'de>>(reader: &mut Reader, deserializer: D) -> Result<Self, D::Error> {
        each_row(reader, deserializer, |module, row: NodeRow| {
            let fields: Vec<_> = row.fields.iter().map(|&(key, value)| MdField { key, value }).collect();
            checks::node(module, row.kind, &fields)?;
            let id = module.reserve_node();
            module.set_node(id, row.kind, if row.distinct { MdStorage::Distinct } else { MdStorage::Uniqued }, &fields);
            row.number.into_iter().for_each(|number| module.nodes.set_number(id, number));
            Ok(())
        })?;
        Ok(Self)
    }

    fn empty() -> Option<Self> {
        Some(Self)
    }
}
