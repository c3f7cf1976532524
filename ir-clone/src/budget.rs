//! A bound on how much the transforms that multiply code may add to a module.

use ir_core::{Body, BodyMark, Constant, FunctionId, Inst, Module, Operands, Reference, Value};

/// A limit that a transform has stopped at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Limit {
    /// The new code does not fit in what is left of the [`Budget`].
    #[error("the module would outgrow its budget")]
    Budget,
    /// The function has more instructions than this.
    #[error("it has over {0} instruction{s}", s = if *.0 == 1 { "" } else { "s" })]
    MaxSize(usize),
}

/// How much a module may still grow. Give one budget to several transforms to bound them together.
///
/// Size is counted in instructions. A debug record counts as one too, as do eight operands of an instruction, eight
/// members of a constant operand, and four fields of metadata.
///
/// ```
/// use ir_clone::Budget;
///
/// let module = ir_core::Module::parse("define void @f() {\n  ret void\n}")?;
/// assert_eq!(Budget::with_growth(&module, 1.5).left(), Budget::MIN_SIZE / 2);
/// assert_eq!(Budget::with_growth(&module, 1.0).left(), 0);
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Budget {
    left: u64,
}

const PARTS_PER_INST: u64 = 8;
const FIELDS_PER_INST: u64 = 4;

impl Budget {
    /// The growth factor that [`new`](Self::new) uses.
    pub const DEFAULT_GROWTH: f64 = 4.0;
    /// A smaller module may grow by as much as one of this size.
    pub const MIN_SIZE: u64 = 50_000;

    /// Lets a module grow to [`DEFAULT_GROWTH`](Self::DEFAULT_GROWTH) times its size.
    pub fn new(module: &Module) -> Self {
        Self::with_growth(module, Self::DEFAULT_GROWTH)
    }

    /// Lets a module grow to `factor` times its size. Infinity is no bound.
    pub fn with_growth(module: &Module, factor: f64) -> Self {
        let code: u64 = module.functions().map(|function| body_size(module, &function)).sum();
        let size = code + module.metadata_field_count() as u64 / FIELDS_PER_INST;
        Self { left: (size.max(Self::MIN_SIZE) as f64 * (factor - 1.0)) as u64 }
    }

    /// Lets a module grow by `size` instructions.
    pub fn of_size(size: u64) -> Self {
        Self { left: size }
    }

    /// How many instructions may still be added.
    pub fn left(&self) -> u64 {
        self.left
    }

    pub(crate) fn admit(&self, size: u64) -> Result<(), Limit> {
        if size <= self.left { Ok(()) } else { Err(Limit::Budget) }
    }

    pub(crate) fn spend(&mut self, size: u64) {
        self.left = self.left.saturating_sub(size);
    }

    /// Spends what a function and the metadata have gained since a mark.
    pub(crate) fn spend_since(&mut self, module: &Module, function: FunctionId, mark: Mark) {
        let fields = module.metadata_field_count().saturating_sub(mark.fields) as u64;
        self.spend(size_since(module, &module.function(function), mark.body) + fields.div_ceil(FIELDS_PER_INST));
    }
}

/// The sizes of a function and of the metadata before a transform, to measure its growth from.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    body: BodyMark,
    fields: usize,
}

impl Mark {
    /// `None` stands for a function that the transform is about to create.
    pub fn of(module: &Module, function: Option<FunctionId>) -> Self {
        let body = function.map_or(BodyMark::START, |function| module.function(function).mark());
        Self { body, fields: module.metadata_field_count() }
    }
}

/// The size of a copy of a body.
pub(crate) fn body_size(module: &Module, body: &Body) -> u64 {
    blocks_size(module, body, body.blocks())
}

pub(crate) fn blocks_size(module: &Module, body: &Body, blocks: impl Iterator<Item = ir_core::BlockId>) -> u64 {
    let size = |item| if let ir_core::Item::Inst(inst) = item { 1 + extra_size(module, body.inst(inst)) } else { 1 };
    blocks.flat_map(|block| body.block_items(block)).map(size).sum()
}

/// The size, in instructions, of `count` operands or phi entries.
pub(crate) fn parts_size(count: u64) -> u64 {
    count / PARTS_PER_INST
}

/// Rows that were erased again count too, since they keep their memory.
fn size_since(module: &Module, body: &Body, mark: BodyMark) -> u64 {
    let extra: u64 = body.insts_since(mark).map(|inst| extra_size(module, body.inst(inst))).sum();
    (body.mark().items_made() - mark.items_made()) as u64 + extra
}

/// The size that an instruction's operands add. A constant is stored once, but is written out at each use.
fn extra_size(module: &Module, inst: &Inst) -> u64 {
    // Constants may share their members, so the expanded size can be exponential.
    const MAX_PARTS: u64 = 1 << 24;
    let mut pending = smallvec::SmallVec::<[Value; 16]>::new();
    let mut parts = 0;
    inst.visit(&mut |reference| match reference {
        Reference::Value(value) if value.is_constant() => pending.push(value),
        Reference::Value(_) => parts += 1,
        _ => {}
    });
    while let Some(value) = pending.pop().filter(|_| parts < MAX_PARTS) {
        parts += 1;
        match module.constant(value) {
            Some(Constant::Bytes(bytes)) => parts += bytes.len() as u64 / 8,
            Some(constant) => constant.for_each_operand(|part| pending.push(part)),
            None => {}
        }
    }
    parts_size(parts)
}
