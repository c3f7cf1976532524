//! Module flags: the entries of `!llvm.module.flags`.

use crate::ir::{MdId, MdValue, Module, Name, Node, TypeId};
use crate::spec::module_flags;
use crate::traits::IntoField;

pub(crate) const MODULE_FLAGS: &str = "llvm.module.flags";

/// What linking does with a flag that two modules have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "ModFlagBehavior")]
#[non_exhaustive]
pub enum FlagBehavior {
    /// It fails if the values differ.
    Error = 1,
    /// It warns if the values differ, and keeps the first.
    Warning,
    /// The value is a pair of another flag's key and the value that this other flag must have. Several may share a key.
    Require,
    /// This value wins.
    Override,
    /// The values are lists, which are joined.
    Append,
    /// The same, with no entry twice.
    AppendUnique,
    /// The larger integer wins.
    Max,
    /// The smaller integer wins, and a module that lacks the flag counts as 0.
    Min,
}

impl FlagBehavior {
    fn from_number(number: u64) -> Option<Self> {
        use FlagBehavior::*;
        let all = [Error, Warning, Require, Override, Append, AppendUnique, Max, Min];
        all.into_iter().find(|&behavior| behavior as u64 == number)
    }
}

/// One entry of `!llvm.module.flags`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "ModuleFlagEntry")]
#[non_exhaustive]
pub struct ModuleFlag<'m> {
    /// What linking does with it.
    pub behavior: FlagBehavior,
    /// Its name, such as `PIC Level`.
    pub key: Name<'m>,
    /// Its value.
    pub value: MdValue,
    /// The node that holds all three.
    pub node: MdId,
}

impl ModuleFlag<'_> {
    /// The flag as the newest LLVM reads it. Some keys have changed their behaviour, and one its name.
    #[doc(alias = "UpgradeModuleFlags")]
    #[must_use]
    pub fn upgraded(self) -> Self {
        let (key, number) = module_flags::upgraded(self.key.as_bytes(), self.behavior as u8);
        let behavior = FlagBehavior::from_number(number.into()).expect("the table has only behaviours");
        Self { key: Name(key), behavior, ..self }
    }
}

impl<'m> Node<'m> {
    /// The flag that it spells, if it has the form of one.
    pub fn as_module_flag(self) -> Option<ModuleFlag<'m>> {
        let behavior = FlagBehavior::from_number(self.operand_u64(0).filter(|_| self.fields().len() == 3)?)?;
        Some(ModuleFlag { behavior, key: self.operand_string(1)?, value: self.operand(2)?, node: self.id() })
    }
}

impl Module {
    /// Every module flag, in the order of the text. An entry of any other form is left to the verifier.
    #[doc(alias = "getModuleFlagsMetadata")]
    pub fn module_flags(&self) -> impl Iterator<Item = ModuleFlag<'_>> + Clone {
        self.named_metadata(MODULE_FLAGS).iter().filter_map(|&flag| self.node(flag).as_module_flag())
    }

    /// The value of an entry of `!llvm.module.flags`.
    #[doc(alias = "getModuleFlag")]
    pub fn module_flag(&self, key: &str) -> Option<MdValue> {
        let mut flags = self.named_metadata(MODULE_FLAGS).iter().map(|&flag| self.node(flag));
        flags.find(|flag| flag.operand_string(1).is_some_and(|found| found == key))?.operand(2)
    }

    /// The value of a flag, read as unsigned, if it is an integer.
    pub fn module_flag_u64(&self, key: &str) -> Option<u64> {
        self.integer(self.module_flag(key)?.as_constant()?)?.to_u64()
    }

    /// Sets a flag, in the place of any with this key. The value is a number, which becomes an `i32`, or a string, a
    /// node or a constant. A [requirement](FlagBehavior::Require) replaces nothing, and nothing replaces one.
    ///
    /// ```
    /// use ir_core::{FlagBehavior, Module};
    ///
    /// let mut module = Module::new();
    /// module.set_module_flag(FlagBehavior::Max, "Dwarf Version", 4);
    /// module.set_module_flag(FlagBehavior::Max, "Dwarf Version", 5);
    /// module.set_module_flag(FlagBehavior::Error, "target-abi", "lp64d");
    ///
    /// assert_eq!(module.module_flag_u64("Dwarf Version"), Some(5));
    /// assert!(module.to_string().contains(r#"!{i32 1, !"target-abi", !"lp64d"}"#));
    /// assert!(module.remove_module_flag("target-abi").is_some() && module.module_flags().count() == 1);
    /// ```
    #[doc(alias("addModuleFlag", "setModuleFlag"))]
    pub fn set_module_flag(&mut self, behavior: FlagBehavior, key: &str, value: impl IntoField<MdValue>) {
        let number = self.const_int(TypeId::I32, behavior as u8);
        let value = value.into_field(self);
        let name = MdValue::String(self.intern_symbol(key));
        let new = self.intern_tuple([number.into(), name, value]);
        let is_replaced = |old: &ModuleFlag<'_>| match (old.behavior, behavior) {
            (FlagBehavior::Require, _) | (_, FlagBehavior::Require) => old.node == new,
            _ => old.key == key,
        };
        let old = self.module_flags().find(is_replaced).map(|old| old.node);
        let flags = self.named_metadata_mut(MODULE_FLAGS);
        match flags.iter().position(|&flag| Some(flag) == old) {
            Some(index) => flags[index] = new,
            None => flags.push(new),
        }
    }

    /// Removes the flags with this key, and returns the value of the first.
    pub fn remove_module_flag(&mut self, key: &str) -> Option<MdValue> {
        let value = self.module_flag(key)?;
        let has_other_key = |&flag: &MdId| self.node(flag).operand_string(1).is_none_or(|found| found != key);
        *self.named_metadata_mut(MODULE_FLAGS) =
            self.named_metadata(MODULE_FLAGS).iter().copied().filter(has_other_key).collect();
        Some(value)
    }
}
