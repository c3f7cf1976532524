//! Expanding all custom instructions with their `expand` functions.

use std::fmt;

use hashbrown::HashSet;

use crate::edit::FunctionMut;
use crate::inst::{Inst, Opcode};
use crate::ir::{FunctionId, InstId, Module};

/// How deep expansions may nest, when one writes another custom instruction.
const MAX_DEPTH: usize = 10_000;

/// What [`expand`] did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "some instructions may have no expansion: call `require_all`, or read `left`"]
#[non_exhaustive]
pub struct Expanded {
    /// How many instructions were rewritten.
    pub count: usize,
    /// The custom instructions that are still in the module, since they have no expansion.
    pub left: Vec<(FunctionId, InstId)>,
    missing: Vec<Unexpanded>,
}

/// Instructions that have neither `expand` nor `glue`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no expansion for {}; add `expand = FUNCTION` to the annotation", list(missing))]
#[non_exhaustive]
pub struct NoExpansion {
    /// One for each opcode, in the order in which they were met.
    pub missing: Vec<Unexpanded>,
}

/// An opcode that has no expansion.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unexpanded {
    /// The instruction.
    pub opcode: Opcode,
    /// The name of the first function that has this opcode.
    pub function: String,
    /// How many such instructions the module has.
    pub count: usize,
}

impl fmt::Display for Unexpanded {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { opcode, function, count } = self;
        match count - 1 {
            0 => write!(formatter, "`{opcode}` in @{function}"),
            more => write!(formatter, "`{opcode}` in @{function} (and {more} more)"),
        }
    }
}

fn list(missing: &[Unexpanded]) -> String {
    missing.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

impl Expanded {
    /// How many instructions were rewritten, if no custom instruction is left.
    ///
    /// # Errors
    /// If some have no expansion. All the others are expanded even so.
    pub fn require_all(self) -> Result<usize, NoExpansion> {
        if self.missing.is_empty() { Ok(self.count) } else { Err(NoExpansion { missing: self.missing }) }
    }
}

/// Rewrites each custom instruction with the `expand` or the `glue` function of its annotation, and then the custom
/// instructions that those functions wrote. An instruction that has neither is reported, and left as it is.
///
/// # Panics
/// As [`FunctionMut::expand`] does, and if expansions go on writing instructions to expand, 10,000 levels deep.
///
/// ```
/// use ir_core::prelude::*;
///
/// #[derive(Operands, OpCode, RemapClone)]
/// #[inst(name = "math.square", class = unary, pure, expand = Self::expand)]
/// struct Square(#[inst(ty = integer)] Value);
///
/// impl Square {
///     fn expand(&self, builder: &mut Builder<'_>) -> InstId {
///         builder.mul(self.0, self.0)
///     }
/// }
///
/// let mut set = InstSet::new();
/// set.add(Opcode::of::<Square>())?;
/// let mut module = Module::parse_with("define i8 @f(i8 %x) { %y = math.square i8 %x  ret i8 %y }", &set)?;
///
/// assert_eq!(ir_core::lower::expand(&mut module).require_all()?, 1);
/// assert!(module.to_string().contains("%y = mul i8 %x, %x"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn expand(module: &mut Module) -> Expanded {
    let mut report = Expanded { count: 0, left: Vec::new(), missing: Vec::new() };
    let mut done = HashSet::new();
    // An expansion may define a function.
    while let functions = module.definitions().into_iter().filter(|&id| done.insert(id)).collect::<Vec<_>>()
        && !functions.is_empty()
    {
        functions.into_iter().for_each(|id| expand_function(&mut module.edit(id), &mut report));
    }
    report
}

fn expand_function(function: &mut FunctionMut<'_>, report: &mut Expanded) {
    let is_custom =
        |function: &FunctionMut<'_>, id| function.has_inst(id) && matches!(function.inst(id), Inst::Custom(_));
    let found = function.insts().filter(|&id| is_custom(function, id));
    let mut pending: Vec<_> = found.map(|id| (id, 0)).collect();
    pending.reverse();
    while let Some((id, depth)) = pending.pop() {
        if !is_custom(function, id) {
            continue;
        }
        let opcode = function.inst(id).opcode();
        assert!(depth < MAX_DEPTH, "the expansion of `{opcode}` never ends: it leads to more instructions to expand");
        if let Some(written) = function.expand(id) {
            report.count += 1;
            pending.extend(written.into_iter().rev().map(|new| (new, depth + 1)));
            continue;
        }
        report.left.push((function.id(), id));
        match report.missing.iter_mut().find(|known| known.opcode == opcode) {
            Some(known) => known.count += 1,
            None => report.missing.push(Unexpanded { opcode, function: function.name().to_string(), count: 1 }),
        }
    }
}
