//! The built-in test, for x86-64. It asks the processor itself, so it needs no library and works while a program is loaded.

use std::collections::BTreeMap;

use ir_core::inst::{Call, IntPredicate};
use ir_core::spec::cpuid::{self, AVX, AVX10_VERSION, AVX10_VERSIONS, AVX512_STATE, OSXSAVE, Word, YMM_STATE};
use ir_core::{AsmFlags, Builder, Constant, InlineAsm, InstId, TypeId, Value};

use super::MultiversionError;
use crate::abi::target::triple;

pub(super) fn known_features() -> String {
    let mut names: Vec<_> = cpuid::tests().map(|(name, _)| name).collect();
    names.sort_unstable();
    names.join(", ")
}

pub(super) fn check(sets: &[Vec<String>]) -> Result<(), MultiversionError> {
    let unknown =
        sets.iter().flatten().map(|entry| &entry[1..]).find(|&name| cpuid::tests().all(|(known, _)| known != name));
    unknown.map_or(Ok(()), |name| Err(MultiversionError::UnknownFeature(name.into())))
}

/// The `cpuid` and `xgetbv` results that the code has so far. `cpuid` is slow in a virtual machine, so each is reused.
#[derive(Default)]
pub(super) struct CpuidQueries {
    leaves: BTreeMap<(u32, u32), InstId>,
    saved_state: Option<Value>,
}

fn number(builder: &mut Builder<'_>, bits: u32) -> Value {
    builder.module_mut().const_int(TypeId::I32, bits.cast_signed())
}

fn has_bits(builder: &mut Builder<'_>, word: Value, bits: u32) -> InstId {
    let bits = number(builder, bits);
    let found = builder.and(word, bits);
    builder.icmp(IntPredicate::Eq, found, bits)
}

fn is_at_least(builder: &mut Builder<'_>, word: Value, least: u32) -> InstId {
    let least = number(builder, least);
    builder.icmp(IntPredicate::Uge, word, least)
}

/// Runs an instruction that takes and gives 32-bit registers.
fn run(builder: &mut Builder<'_>, mnemonic: &str, outputs: &[&str], inputs: &[(&str, u32)]) -> InstId {
    let constraints =
        outputs.iter().map(|name| format!("={{{name}}}")).chain(inputs.iter().map(|(name, _)| format!("{{{name}}}")));
    let mut assembly = InlineAsm::new(mnemonic, constraints.collect::<Vec<_>>().join(","));
    assembly.flags = AsmFlags::SIDE_EFFECT;
    let args: Vec<_> = inputs.iter().map(|&(_, value)| number(builder, value)).collect();
    let module = builder.module_mut();
    let results = module.struct_type(&vec![TypeId::I32; outputs.len()]);
    let ty = module.function_type(results, &vec![TypeId::I32; inputs.len()]);
    let callee = module.intern_constant(TypeId::PTR, Constant::InlineAsm(Box::new(assembly)));
    builder.insert(Call::new(ty, callee, args.into()))
}

impl CpuidQueries {
    /// Whether it has these features, and all that they imply.
    pub fn has_all(&mut self, builder: &mut Builder<'_>, set: &[String]) -> Value {
        let target = triple(builder.module());
        // Darwin enables the AVX-512 state on first use, so `xgetbv` does not report it.
        let stated = if target.has("apple") || target.has("darwin") { !AVX512_STATE } else { u32::MAX };
        let features = target.back_end().expect("x86 has one").features("", "", set.iter().map(String::as_str));
        let (mut words, mut state) = (BTreeMap::<Word, u32>::new(), 0);
        for (_, test) in cpuid::tests().filter(|(name, _)| features.contains(name)) {
            *words.entry(test.word).or_default() |= 1 << test.bit;
            state |= test.state & stated;
        }
        if state & YMM_STATE != 0 {
            *words.entry(AVX.word).or_default() |= 1 << AVX.bit;
        }
        let mut needs: Vec<_> = words.into_iter().map(|(word, bits)| (self.word(builder, word), bits)).collect();
        needs.extend((state != 0).then(|| (self.saved_state(builder), state)));
        let mut answers: Vec<_> = needs.into_iter().map(|(word, bits)| has_bits(builder, word, bits)).collect();
        let versions = AVX10_VERSIONS.iter().filter(|(name, _)| features.contains(name));
        if let Some(least) = versions.map(|&(_, version)| version).max() {
            let word = self.word(builder, AVX10_VERSION);
            let version = builder.and(word, 0xff);
            answers.push(is_at_least(builder, version.into(), least));
        }
        answers.into_iter().reduce(|all, answer| builder.and(all, answer)).expect("each feature has a test").into()
    }

    /// A word, or 0 if the processor lacks it.
    fn word(&mut self, builder: &mut Builder<'_>, word: Word) -> Value {
        let mut found = self.raw_word(builder, word);
        for (limit, least) in word.limits() {
            let last = self.raw_word(builder, limit);
            let exists = is_at_least(builder, last, least);
            found = builder.select(exists, found, 0).into();
        }
        found
    }

    fn raw_word(&mut self, builder: &mut Builder<'_>, Word { leaf, subleaf, register }: Word) -> Value {
        let ask = || run(builder, "cpuid", &["ax", "bx", "cx", "dx"], &[("ax", leaf), ("cx", subleaf)]);
        let registers = *self.leaves.entry((leaf, subleaf)).or_insert_with(ask);
        builder.extractvalue(registers, [register]).into()
    }

    /// Which registers the operating system saves.
    fn saved_state(&mut self, builder: &mut Builder<'_>) -> Value {
        if let Some(known) = self.saved_state {
            return known;
        }
        let word = self.word(builder, OSXSAVE.word);
        let can_ask = has_bits(builder, word, 1 << OSXSAVE.bit);
        let before = builder.block();
        let [ask, after] = ["xgetbv", "compare"].map(|name| builder.append_block(name));
        builder.br((can_ask, ask, after));
        builder.position_at_end(ask);
        let registers = run(builder, "xgetbv", &["ax", "dx"], &[("cx", 0)]);
        let state = builder.extractvalue(registers, [0u32]);
        builder.br(after);
        builder.position_at_end(after);
        *self.saved_state.insert(builder.phi(TypeId::I32, ((state, ask), (0, before))).into())
    }
}
