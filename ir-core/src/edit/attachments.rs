//! Metadata attachments as Rust values: [`FunctionMut::attach`] writes one, and [`FunctionRef::attached`] reads it.
//!
//! ```
//! use ir_core::attachments::{BranchWeights, NoSanitize};
//! use ir_core::prelude::*;
//!
//! let mut module = Module::parse("define void @f(i1 %c) { br i1 %c, label %a, label %a  a: ret void }")?;
//! let mut function = module.edit(module.definitions()[0]);
//! let branch = function.insts().next().unwrap();
//!
//! function.attach(branch, BranchWeights::new([9, 1]));
//! function.attach(branch, NoSanitize);
//! assert_eq!(function.attached::<BranchWeights>(branch).unwrap().weights, [9, 1]);
//! assert!(module.to_string().contains(r#"!{!"branch_weights", i32 9, i32 1}"#));
//! # Ok::<(), ir_core::ParseError>(())
//! ```

use super::FunctionMut;
use crate::ir::{Constant, FunctionRef, InstId, Integer, MdId, MdValue, Module, Node, TypeId};
use crate::spec::attachments::AttachmentKind;

/// What one kind of attachment says. Implement it for a kind of your own.
pub trait TypedAttachment: Sized {
    /// The kind's name, without its `!`.
    const KIND: &'static str;

    /// What a node of this kind says, or `None` if it has another form.
    fn read(node: Node<'_>) -> Option<Self>;

    /// The node that says it.
    fn to_node(&self, module: &mut Module) -> MdId;
}

impl FunctionRef<'_> {
    /// An instruction's attachment of the kind that `T` stands for, if it has one of that form.
    #[doc(alias("getMetadata", "extractBranchWeights"))]
    pub fn attached<T: TypedAttachment>(self, inst: InstId) -> Option<T> {
        T::read(self.module.node(self.attachment(inst, T::KIND)?))
    }
}

impl FunctionMut<'_> {
    /// Gives an instruction an attachment, in the place of any of its kind.
    #[track_caller]
    #[doc(alias("setMetadata", "setBranchWeights", "setNoSanitizeMetadata"))]
    pub fn attach<T: TypedAttachment>(&mut self, inst: InstId, attachment: T) {
        let node = attachment.to_node(self.module);
        self.set_attachment(inst, T::KIND, Some(node));
    }
}

macro_rules! markers {
    ($($(#[$doc:meta])* $name:ident = $kind:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name;

        impl TypedAttachment for $name {
            const KIND: &'static str = AttachmentKind::$kind.keyword();

            fn read(_: Node<'_>) -> Option<Self> {
                Some(Self)
            }

            fn to_node(&self, module: &mut Module) -> MdId {
                module.intern_tuple::<MdValue>([])
            }
        }
    )*};
}

markers! {
    /// `!nosanitize`: sanitizers and coverage leave the instruction alone.
    NoSanitize = Nosanitize;
    /// `!nonnull`, on a `load`.
    NonNull = Nonnull;
    /// `!noundef`, on a `load`.
    NoUndef = Noundef;
    /// `!invariant.load`
    InvariantLoad = InvariantLoad;
    /// `!unpredictable`, on a branch or a `select`.
    Unpredictable = Unpredictable;
}

/// `!prof`: how often each edge of a terminator is taken, in the order of its successors.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "createBranchWeights")]
pub struct BranchWeights {
    /// The weights. If one does not fit in 32 bits, all are scaled down as they are written.
    pub weights: Vec<u64>,
    /// Whether they come from `llvm.expect`, and not from a profile.
    pub is_expected: bool,
}

impl BranchWeights {
    const TAG: &str = "branch_weights";
    const EXPECTED: &str = "expected";
    const ALMOST_ALWAYS: u64 = (1 << 20) - 1;

    /// These weights.
    pub fn new(weights: impl Into<Vec<u64>>) -> Self {
        Self { weights: weights.into(), is_expected: false }
    }

    /// For a condition that is nearly always true.
    #[doc(alias = "createLikelyBranchWeights")]
    pub fn likely() -> Self {
        Self::new([Self::ALMOST_ALWAYS, 1])
    }

    /// For a condition that is hardly ever true.
    #[doc(alias = "createUnlikelyBranchWeights")]
    pub fn unlikely() -> Self {
        Self::new([1, Self::ALMOST_ALWAYS])
    }
}

impl TypedAttachment for BranchWeights {
    const KIND: &'static str = AttachmentKind::Prof.keyword();

    fn read(node: Node<'_>) -> Option<Self> {
        if !node.has_tag(Self::TAG) {
            return None;
        }
        let weights = (1..node.fields().len()).filter_map(|index| node.operand_u64(index)).collect();
        Some(Self { weights, is_expected: node.operand_string(1).is_some_and(|origin| origin == Self::EXPECTED) })
    }

    fn to_node(&self, module: &mut Module) -> MdId {
        let mut operands = vec![MdValue::String(module.intern_symbol(Self::TAG))];
        if self.is_expected {
            operands.push(MdValue::String(module.intern_symbol(Self::EXPECTED)));
        }
        let scale = self.weights.iter().max().map_or(1, |most| most.div_ceil(u32::MAX.into()).max(1));
        operands.extend(self.weights.iter().map(|weight| MdValue::from(module.const_int(TypeId::I32, weight / scale))));
        module.intern_tuple(operands)
    }
}

/// `!range`: the result is in one of these half-open intervals, which may wrap and have the width of the result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias = "createRange")]
pub struct Ranges(pub Vec<std::ops::Range<Integer>>);

impl TypedAttachment for Ranges {
    const KIND: &'static str = AttachmentKind::Range.keyword();

    fn read(node: Node<'_>) -> Option<Self> {
        let bound = |index| node.module().integer(node.operand(index)?.as_constant()?).cloned();
        let starts = (0..node.fields().len()).step_by(2);
        starts.map(|start| Some(bound(start)?..bound(start + 1)?)).collect::<Option<_>>().map(Self)
    }

    fn to_node(&self, module: &mut Module) -> MdId {
        let mut bounds = Vec::new();
        for bound in self.0.iter().flat_map(|range| [&range.start, &range.end]) {
            let ty = module.int_type(bound.bits());
            bounds.push(module.intern_constant(ty, Constant::Int(bound.clone())));
        }
        module.intern_tuple(bounds)
    }
}
