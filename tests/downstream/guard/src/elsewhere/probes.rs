use llvm_ir::inst::FastMathFlags;
use llvm_ir::{AttrListId, Field, MdId, OpCode, Operands, RemapClone, Symbol, TypeId, Value};

/// Records values. It has a field of every shape.
#[derive(Debug, Operands, OpCode, RemapClone)]
#[inst(name = "guard.probe", effects(writes))]
pub struct Probe {
    /// When to record; always, where there is none.
    pub enabled: Option<Value>,
    /// What to record.
    pub captures: Vec<Capture>,
    /// Where to.
    pub sink: Sink,
    /// The layout of the record.
    pub layout: TypeId,
    /// Anything more.
    pub note: Option<MdId>,
    /// Settings that are seldom given.
    #[inst(default)]
    pub tuning: Option<Box<Tuning>>,
}

/// A value with a label.
#[derive(Debug, Field)]
pub struct Capture {
    /// The label.
    pub label: String,
    /// The value.
    pub value: Value,
}

/// Where a probe writes.
#[derive(Debug, Field)]
pub enum Sink {
    /// Nowhere.
    Discard,
    /// A numbered port.
    #[inst(name = "io_port")]
    Port(u16),
    /// Memory.
    Buffer {
        /// Its start.
        base: Value,
        /// Its size in bytes.
        len: u64,
    },
}

/// The plain data that is hardest to keep exact.
#[derive(Debug, Field)]
#[allow(missing_docs)]
pub struct Tuning {
    pub scale: f32,
    pub offset: f64,
    pub seed: u128,
    pub bias: i128,
    pub retries: Option<Option<i8>>,
    pub marks: Vec<Mark>,
    pub window: [(u8, Value); 2],
    pub math: FastMathFlags,
    pub section: Symbol,
    pub attrs: AttrListId,
}

/// Holds nothing.
#[derive(Debug, Field)]
pub struct Mark;
