//! Users' instructions: how an `Inst` holds one, and the set that a module knows.

use std::fmt;
use std::hash::{Hash, Hasher};

use super::Effects;
use crate::inst::{Inst, Opcode};
use crate::ir::{BlockId, Module, Value};
use crate::traits::derived::InstInfo;
use crate::traits::{ErasedInst, Identity, OpCode};

/// An instruction defined outside this crate. Two are equal if their opcodes and fields are, floats by their bits.
pub struct CustomInst(pub(crate) Box<dyn ErasedInst>);

impl CustomInst {
    /// Which instruction it is.
    pub fn opcode(&self) -> Opcode {
        self.0.opcode_erased()
    }

    /// See [`OpCode::fold`].
    pub fn fold(&self, module: &mut Module) -> Option<Value> {
        self.0.fold_erased(module)
    }
}

impl Inst {
    /// The one block that a user's terminator always goes to, by the `fold` key of its annotation, so that a `br` can
    /// replace it. `None` for a terminator that has effects, and for LLVM's own.
    ///
    /// # Panics
    /// If that `fold` picks a block that no edge of the instruction leads to, or only the edge that unwinds.
    pub fn fold_successor(&self, module: &mut Module) -> Option<BlockId> {
        let Self::Custom(custom) = self else { return None };
        if self.effects(module) != Effects::PINNED || self.call_site().is_some() {
            return None;
        }
        let picked = custom.0.fold_successor_erased(module)?.0;
        assert!(
            self.normal_successors().any(|block| block == picked),
            "the `fold` of `{}` must pick one of its successors that does not unwind",
            self.opcode()
        );
        Some(picked)
    }
}

impl Clone for CustomInst {
    fn clone(&self) -> Self {
        match self.0.remap_erased(&mut Identity) {
            Inst::Custom(copy) => copy,
            _ => unreachable!("a copy is stored as its original is"),
        }
    }
}

impl PartialEq for CustomInst {
    fn eq(&self, other: &Self) -> bool {
        self.opcode() == other.opcode() && self.0.data_erased() == other.0.data_erased()
    }
}

impl Eq for CustomInst {}

impl Hash for CustomInst {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.opcode(), self.0.data_erased()).hash(state);
    }
}

impl fmt::Debug for CustomInst {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let info = self.opcode().info();
        let mut fields = formatter.debug_struct(info.mnemonic);
        info.fields.iter().zip(self.0.data_erased()).for_each(|((name, _), data)| _ = fields.field(name, &data));
        fields.finish()
    }
}

/// The opcode of an instruction defined outside this crate. [`Opcode::of`] gives that of a struct.
#[derive(Clone, Copy)]
pub struct CustomOpcode(pub(crate) &'static InstInfo);

impl PartialEq for CustomOpcode {
    fn eq(&self, other: &Self) -> bool {
        (self.0.rust_type)() == (other.0.rust_type)()
    }
}

impl Eq for CustomOpcode {}

impl Hash for CustomOpcode {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.mnemonic.hash(state);
    }
}

impl fmt::Debug for CustomOpcode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.mnemonic.fmt(formatter)
    }
}

impl Opcode {
    /// The opcode of an instruction struct.
    pub const fn of<T: OpCode>() -> Self {
        T::OPCODE
    }
}

/// Users' instructions, which a reader must be told of to know their mnemonics.
///
/// ```
/// use ir_core::prelude::*;
///
/// #[derive(Operands, OpCode, RemapClone)]
/// #[inst(name = "gpu.barrier", effects(reads, writes, convergent))]
/// struct Barrier;
///
/// let mut set = InstSet::new();
/// set.add(Opcode::of::<Barrier>())?;
/// let text = "define void @f() {\n  gpu.barrier\n  ret void\n}";
/// assert!(Module::parse(text).is_err());
/// assert_eq!(Module::parse_with(text, &set)?.to_string().trim(), text);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct InstSet(crate::storage::list::ThinList<CustomOpcode>);

/// Two instructions have one mnemonic.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{}` and `{}` both have the mnemonic `{mnemonic}`; rename one, for example with a prefix such as `mycrate.`",
    structs[0],
    structs[1]
)]
#[non_exhaustive]
pub struct MnemonicClash {
    /// That mnemonic.
    pub mnemonic: &'static str,
    /// The path of the struct that had it first, and of the other.
    pub structs: [&'static str; 2],
}

impl InstSet {
    /// The set with none.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an instruction. One that is built in, or in the set already, changes nothing.
    ///
    /// # Errors
    /// If another instruction has its mnemonic.
    pub fn add(&mut self, opcode: Opcode) -> Result<(), MnemonicClash> {
        if !self.knows(opcode)?
            && let Opcode::Custom(custom) = opcode
        {
            self.0.push(custom);
        }
        Ok(())
    }

    /// Adds all of these instructions.
    ///
    /// # Errors
    /// If a mnemonic clashes. None is added then.
    pub fn add_all(&mut self, opcodes: impl IntoIterator<Item = Opcode>) -> Result<(), MnemonicClash> {
        let mut grown = self.clone();
        opcodes.into_iter().try_for_each(|opcode| grown.add(opcode))?;
        *self = grown;
        Ok(())
    }

    /// Whether the instruction is built in or in the set; an error if another has its mnemonic.
    pub(crate) fn knows(&self, opcode: Opcode) -> Result<bool, MnemonicClash> {
        match self.find(opcode.mnemonic()) {
            Some(known) if known != opcode => Err(MnemonicClash {
                mnemonic: opcode.mnemonic(),
                structs: [known, opcode].map(|opcode| (opcode.info().rust_name)()),
            }),
            known => Ok(known.is_some()),
        }
    }

    #[track_caller]
    pub(crate) fn register(&mut self, opcode: Opcode) {
        if let Err(clash) = self.add(opcode) {
            panic!("{clash}");
        }
    }

    /// The instruction with this mnemonic, built-in or in the set.
    pub fn find(&self, mnemonic: impl AsRef<[u8]>) -> Option<Opcode> {
        let mnemonic = mnemonic.as_ref();
        Opcode::from_mnemonic(mnemonic)
            .or_else(|| self.opcodes().find(|opcode| opcode.mnemonic().as_bytes() == mnemonic))
    }

    /// The instructions in the set, in the order in which they were added.
    pub fn opcodes(&self) -> impl Iterator<Item = Opcode> + '_ {
        self.0.iter().copied().map(Opcode::Custom)
    }
}
