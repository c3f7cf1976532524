//! What stands in the way of a change of types, and where.

use ir_core::{FunctionId, GlobalId, InstId, Module, Value};

/// A part of a module. Its ids are the same before the change and after.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Place {
    /// An instruction of a function.
    Inst(FunctionId, InstId),
    /// A global: its type, its attributes or its initialiser.
    Global(GlobalId),
    /// Metadata, or anything else that no global owns.
    Module,
}

/// Why a place cannot just take the new types.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// A `getelementptr` steps by bytes, and the field or element that it reaches is not known.
    #[error("its offset counts bytes of the old layout")]
    ByteOffset,
    /// The length of a `memcpy` or its kin, or the size of an allocation, is not known to cover whole elements.
    #[error("its length counts bytes of the old layout")]
    Length,
    /// It reads, writes or indexes memory as a type that will no longer agree with what the memory holds.
    #[error("it takes memory for another type than the memory holds, or than code outside the module expects")]
    Punning,
    /// A `bitcast`, or a `memset` of a byte other than zero.
    #[error("it depends on the bits of the old type")]
    Bits,
    /// A shift, a mask, a limit or an intrinsic that is only right at the old width.
    #[error("it depends on the width of the old type")]
    Width,
    /// It widens a number, or has a negative constant, and the IR does not say whether that is signed.
    #[error("its value in the new type depends on whether it is signed")]
    Signedness,
    /// This constant of the old module has no equal in its new type. A hook finds `poison` in its place.
    #[error("a constant has no equal in its new type")]
    Constant(Value),
    /// It turns a pointer into an integer or back, and the width or the layout behind it changes.
    #[error("it computes with an address, which depends on the old sizes")]
    Address,
    /// It hands memory whose layout changes to an outside function, to assembly, or to an instruction that does not say
    /// what it accesses.
    #[error("it hands retyped memory to code that expects the old layout")]
    Escapes,
    /// It is defined or called outside the module, or is assembly or a target's intrinsic.
    #[error("its type is fixed outside the module")]
    Outside,
    /// A variadic argument cannot be converted to the type that the other side expects.
    #[error("a variadic argument must keep its type")]
    Variadic,
    /// A caller and its callee have target features that may put the new floats or vectors in different registers.
    #[error("its callee has other target features, and may take the new types in other registers")]
    Registers,
    /// An atomic access would not be aligned to its new size, or a user's instruction would claim too much.
    #[error("it needs an alignment that the new layout does not give")]
    Alignment,
    /// An `alloca`, a cast, `null` or an initial value is not possible in the new address space, or means another thing.
    #[error("it does not mean the same in the new address space")]
    AddrSpace,
    /// With the new types it breaks this rule of the IR.
    #[error("with the new types, {0}")]
    Invalid(String),
}

/// A place that depends on the old types.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Obstacle {
    /// Where it is.
    pub place: Place,
    /// What is wrong there.
    pub cause: Cause,
}

/// Why a change of types was refused. The module is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text}: {}", obstacle.cause)]
#[non_exhaustive]
pub struct RetypeError {
    /// The first obstacle that was not mended.
    pub obstacle: Obstacle,
    /// Its place, in words.
    text: String,
}

impl RetypeError {
    /// `module` is as it was before the change, so it lacks any place that the change or a hook added.
    pub(super) fn new(module: &Module, obstacle: Obstacle) -> Self {
        let text = match obstacle.place {
            Place::Inst(function, inst) if module.has_global(function) => {
                let function = module.function(function);
                if function.has_inst(inst) {
                    let source = function.location_text(inst).map(|at| format!(" ({at})")).unwrap_or_default();
                    format!("`{}` in @{}{source}", function.display_inst(inst).to_string().trim(), function.name())
                } else {
                    format!("new code in @{}", function.name())
                }
            }
            Place::Global(global) if module.has_global(global) => module.display_constant(global).to_string(),
            _ => "the module".to_owned(),
        };
        Self { obstacle, text }
    }
}
