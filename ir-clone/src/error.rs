//! Why a copy is refused.

use ir_core::inst::MnemonicClash;
use ir_core::{BlockId, EditError, Value};

use crate::budget::Limit;

/// Why a copy was refused. The module is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CloneError {
    /// There is no body to copy.
    #[error("it is a declaration")]
    Declaration,
    /// The name is taken.
    #[error(transparent)]
    Edit(#[from] EditError),
    /// The name starts with `llvm.`.
    #[error("names that start with `llvm.` are kept for intrinsics")]
    ReservedName,
    /// The code has a `noduplicate` call, or another instruction that must not be copied.
    #[error("it has a `noduplicate` call")]
    NoDuplicate,
    /// A global or another function holds the address of one of its blocks, so a copy would jump to the original.
    #[error("the addresses of its blocks are held outside it, where a copy would not get its own")]
    BlockAddressEscapes,
    /// It calls `llvm.localescape`, so other functions reach into its frame by its name.
    #[error("other functions reach into its frame through `llvm.localescape`")]
    FrameEscapes,
    /// It uses a local symbol of its comdat, which the linker may discard while a copy outside still needs it.
    #[error("it uses a local symbol of its comdat, which the linker may discard")]
    UsesComdatLocal,
    /// The linker may replace it, so a copy may not do what a call of it does.
    #[error("the linker may replace it with another definition")]
    Interposable,
    /// Calls of the original cannot be redirected to the copy.
    #[error("the functions differ in type, calling convention or address space")]
    SignaturesDiffer,
    /// The two modules are for different machines.
    #[error(
        "the {what} differ{}: the source has `{from}`, and the destination `{into}`",
        subject.as_ref().map(|subject| format!(" in {subject}")).unwrap_or_default()
    )]
    #[non_exhaustive]
    TargetsDiffer {
        /// The architectures, the systems, or the data layouts.
        what: &'static str,
        /// What the code uses that the two do not agree on, such as a type.
        subject: Option<String>,
        /// The source's triple, or its layout.
        from: String,
        /// The destination's.
        into: String,
    },
    /// The modules have different values or behaviours for a flag, by its key, on which they must agree.
    #[error("the module flag \"{0}\" differs between the modules, in its value or in its behaviour")]
    FlagsDiffer(String),
    /// One module has debug records, and the other calls the intrinsics that LLVM 18 and before wrote.
    #[error("one module has debug records and the other calls `llvm.dbg.*`; pass the older one through `opt -S`")]
    DebugFormatsDiffer,
    /// The destination defines a symbol, by its name, where the source's definition is needed.
    #[error("the destination defines @{0} already")]
    AlreadyDefined(String),
    /// The two modules have symbols of one name that can be neither merged nor renamed.
    #[error("@{name} cannot be moved: {reason}")]
    #[non_exhaustive]
    SymbolClash {
        /// The name.
        name: String,
        /// Why not.
        reason: &'static str,
    },
    /// Code that is left behind also uses a variable that is written, or that is recognised by its address.
    /// [`Cloner::copy_state`](crate::Cloner::copy_state) allows the copy.
    #[error("it would get a second @{name}, a variable that {user} also uses")]
    #[non_exhaustive]
    SharedVariable {
        /// The variable.
        name: String,
        /// What is left behind, such as `@set`.
        user: String,
    },
    /// A constructor or destructor of a variable does more than set the copies, and the source would run it too.
    /// [`Cloner::copy_state`](crate::Cloner::copy_state) brings it all the same.
    #[error("@{name} needs the constructor or destructor @{function}, which {effect} and would run in both modules")]
    #[non_exhaustive]
    Constructor {
        /// The variable.
        name: String,
        /// The constructor or destructor.
        function: String,
        /// What else it does.
        effect: String,
    },
    /// The code needs the source's module assembly, which exports symbols or may hold variables.
    /// [`Cloner::copy_state`](crate::Cloner::copy_state) brings it all the same.
    #[error("it needs `{name}` of the module's assembly, whose symbols or data would be in both modules")]
    #[non_exhaustive]
    SharedAssembly {
        /// The label or macro that it needs.
        name: String,
    },
    /// The code needs the source's module assembly, which defines a name that the destination has.
    #[error("it needs `{name}` of the module's assembly, which defines `{taken}`, and the destination has that name")]
    #[non_exhaustive]
    AssemblyClash {
        /// The label or macro that it needs.
        name: String,
        /// The name that both have.
        taken: String,
    },
    /// A user's instruction has the mnemonic of another that the destination knows.
    #[error(transparent)]
    Mnemonic(#[from] MnemonicClash),
    /// A value is used by the code to be copied, and is neither part of it nor in the map.
    #[error("{0:?} is used by the copied code, and the map has nothing for it")]
    UnmappedValue(Value),
    /// A block is named by the code to be copied, and is neither part of it nor in the map.
    #[error("{0:?} is named by the copied code, and the map has nothing for it")]
    UnmappedBlock(BlockId),
    /// [`Unmapped::Keep`](crate::Unmapped::Keep) was asked of a copy into another function.
    #[error("a value can only be kept unmapped within its own function")]
    KeepAcrossFunctions,
    /// The map's entry for this value has another type, or is not a value of the destination.
    #[error("what the map has for {0:?} is of another type, or no value of the destination")]
    BadBinding(Value),
    /// A hook gave a constant a type that has no constant of the same value.
    #[error("the constant `{constant}` has no equal of type `{ty}`")]
    #[non_exhaustive]
    UnfitConstant {
        /// The constant of the source, with its type.
        constant: String,
        /// The type that it was to have.
        ty: String,
    },
    /// An instruction would be invalid, or wrong, with the types that a hook gave it.
    #[error("`{inst}` does not work with its new types: {reason}")]
    #[non_exhaustive]
    UnfitInstruction {
        /// The copy, as it would have been.
        inst: String,
        /// What is wrong with it.
        reason: String,
    },
    /// A parameter that is bound cannot leave the signature.
    #[error("parameter {position} cannot be bound: {reason}")]
    #[non_exhaustive]
    Unbindable {
        /// Its position.
        position: usize,
        /// The attribute or rule that needs it to stay.
        reason: &'static str,
    },
    /// The copy would have a `musttail` call, which needs the signature of the original.
    #[error("it has a `musttail` call, which needs its signature as it is")]
    MustTail,
    /// A pruned copy was to start at a phi, at an exception pad or in a loop.
    #[error("a copy cannot start at a phi, at an exception pad or in a loop")]
    BadStart,
    /// The function is too large, or there is no budget left for its copy.
    #[error(transparent)]
    Limit(#[from] Limit),
    /// It has profile counters that other modules share, and the object format has no comdat that a copy could be in.
    #[error("its profile counters are not lowered yet, and would count once for each module outside its comdat")]
    ProfileCounters,
    /// [Gcov is to count it](ir_core::FunctionRef::awaits_gcov), and would miss the lines that folding takes away.
    #[error("gcov has yet to instrument it, and would count its lines otherwise")]
    Gcov,
    /// It is an async coroutine that is not split yet. Splitting writes the size of its context to a variable that a
    /// copy would share.
    #[error("it is an async coroutine, and a copy would overwrite the size of its context")]
    AsyncCoroutine,
}
