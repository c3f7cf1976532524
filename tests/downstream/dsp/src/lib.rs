//! Signal-processing instructions, defined as any user of ir-core would.

mod generated;

pub use generated::*;
use ir_core::prelude::*;
use ir_core::{TypeError, Value};

/// Adds two integers, and stops at the ends of their signed range.
#[derive(Clone, Debug, PartialEq, Operands, OpCode, RemapClone)]
#[inst(name = "dsp.sat_add", class = binary, commutative, pure)]
pub struct SatAdd {
    /// The sum is known to be in range.
    #[inst(flags)]
    pub exact: bool,
    /// One operand.
    pub lhs: Value,
    /// The other.
    pub rhs: Value,
}

/// The sum of each sample times its weight, shifted right.
#[derive(Clone, Debug, PartialEq, Operands, OpCode, RemapClone)]
#[inst(name = "dsp.fir", pure, result = i32, check = Self::rules)]
pub struct Fir {
    /// Each an `i32`.
    pub samples: Vec<Value>,
    /// One for each sample.
    pub weights: Vec<i16>,
    /// What to do with the bits that are shifted out.
    #[inst(default)]
    pub rounding: Rounding,
    /// How far to shift.
    #[inst(default = 1)]
    pub shift: u8,
}

/// How a shift rounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Field)]
pub enum Rounding {
    /// Toward minus infinity.
    #[default]
    Down,
    /// To the nearest, with halves going up.
    Nearest,
}

impl Fir {
    fn rules(&self, function: FunctionRef<'_>) -> Result<(), TypeError> {
        if self.samples.len() != self.weights.len() {
            return Err(TypeError::new("each sample needs one weight"));
        }
        if self.samples.iter().any(|&sample| function.type_of(sample) != TypeId::I32) {
            return Err(TypeError::new("each sample must be an `i32`"));
        }
        Ok(())
    }
}

/// Goes to the first band whose limit is over the level.
#[derive(Clone, Debug, PartialEq, Operands, OpCode, RemapClone)]
#[inst(name = "dsp.route", class = terminator, pure)]
pub struct Route {
    /// An integer, read as signed.
    pub level: Value,
    /// The bands, in the order in which they are tried.
    pub bands: Vec<Band>,
    /// Where to go if no band takes it.
    pub otherwise: Successor,
}

/// A way out of [`Route`].
#[derive(Clone, Copy, Debug, PartialEq, Field)]
pub struct Band {
    /// The first level that it does not take.
    pub limit: Value,
    /// Where it goes.
    pub target: Successor,
}
