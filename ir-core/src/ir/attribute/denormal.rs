//! What floating-point operations do with denormal numbers.

use super::{AttrKind, AttrSet, Attribute};
use crate::ir::FloatKind;
use crate::spec::attributes::StringAttr;
use crate::traits::Field;

keyword_enum! {
    /// What becomes of a denormal number.
    pub enum DenormalKind {
        /// It is kept.
        Ieee = "ieee",
        /// It becomes a zero of its sign.
        PreserveSign = "preservesign",
        /// It becomes +0.
        PositiveZero = "positivezero",
        /// The machine's state decides.
        Dynamic = "dynamic",
    }
}

/// How floating-point operations treat denormal numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Field)]
pub struct DenormalMode {
    /// Those that they give.
    pub output: DenormalKind,
    /// Those that they are given.
    pub input: DenormalKind,
}

impl DenormalMode {
    /// Both are kept, as in a function that says nothing.
    pub const IEEE: Self = Self { output: DenormalKind::Ieee, input: DenormalKind::Ieee };

    /// Reads `output` or `output,input`. A word that is not known promises nothing.
    fn from_string(text: &[u8]) -> Self {
        let mut kinds = text.splitn(2, |&byte| byte == b',').filter(|word| !word.is_empty()).map(|word| match word {
            b"ieee" => DenormalKind::Ieee,
            b"preserve-sign" => DenormalKind::PreserveSign,
            b"positive-zero" => DenormalKind::PositiveZero,
            _ => DenormalKind::Dynamic,
        });
        let output = if text.starts_with(b",") { None } else { kinds.next() }.unwrap_or(DenormalKind::Ieee);
        Self { output, input: kinds.next().unwrap_or(output) }
    }
}

/// The argument of `denormal_fpenv(...)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Field)]
#[non_exhaustive]
pub struct DenormalFpEnv {
    /// For every type but `float`.
    pub default: DenormalMode,
    /// For `float`.
    pub float: DenormalMode,
}

impl DenormalFpEnv {
    /// With these two modes.
    pub const fn new(default: DenormalMode, float: DenormalMode) -> Self {
        Self { default, float }
    }
}

impl AttrSet<'_> {
    /// How a function with these attributes treats the denormal numbers of one type, by `denormal_fpenv` or the strings
    /// before it. As in LLVM, the strings count if it has both.
    #[doc(alias = "getDenormalMode")]
    pub fn denormal_mode(self, kind: FloatKind) -> DenormalMode {
        let own = if kind == FloatKind::Float { self.string(StringAttr::DenormalFpMathF32) } else { None };
        match (own.or_else(|| self.string(StringAttr::DenormalFpMath)), self.get(AttrKind::DenormalFpEnv)) {
            (Some(text), _) => DenormalMode::from_string(&text),
            (None, Some(Attribute::DenormalFpEnv(modes))) if kind == FloatKind::Float => modes.float,
            (None, Some(Attribute::DenormalFpEnv(modes))) => modes.default,
            (None, _) => DenormalMode::IEEE,
        }
    }
}
