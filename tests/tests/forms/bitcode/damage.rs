//! Files that are cut, changed, or made to claim more than they hold.

use ir_core::bitcode::BitcodeError;
use ir_core::{Module, verify};
use ir_tests::case_text;

use super::{bitcode_of, samples};

/// A file written record by record, with no abbreviations.
#[derive(Default)]
struct File {
    bits: Vec<bool>,
    /// Where each open block starts.
    starts: Vec<usize>,
}

const MODULE: u64 = 8;
const GROUPS: u64 = 10;
const LISTS: u64 = 9;
const CONSTANTS: u64 = 11;
const FUNCTION: u64 = 12;
const METADATA: u64 = 15;
const TYPES: u64 = 17;

impl File {
    fn fixed(&mut self, number: u64, width: usize) -> &mut Self {
        self.bits.extend((0..width).map(|bit| number >> bit & 1 == 1));
        self
    }

    fn vbr(&mut self, number: u64, width: usize) -> &mut Self {
        match number >> (width - 1) {
            0 => self.fixed(number, width),
            rest => self.fixed(number | 1 << (width - 1), width).vbr(rest, width),
        }
    }

    fn align(&mut self) -> &mut Self {
        self.fixed(0, self.bits.len().next_multiple_of(32) - self.bits.len())
    }

    fn enter(&mut self, id: u64) -> &mut Self {
        self.fixed(1, 2).vbr(id, 8).vbr(2, 4).align().fixed(0, 32);
        self.starts.push(self.bits.len());
        self
    }

    fn leave(&mut self) -> &mut Self {
        let start = self.fixed(0, 2).align().starts.pop().unwrap();
        let words = (self.bits.len() - start) / 32;
        (0..32).for_each(|bit| self.bits[start - 32 + bit] = words >> bit & 1 == 1);
        self
    }

    fn record(&mut self, code: u64, operands: &[u64]) -> &mut Self {
        self.fixed(3, 2).vbr(code, 6).vbr(operands.len() as u64, 6);
        operands.iter().fold(self, |file, &operand| file.vbr(operand, 6))
    }

    /// Starts a module in which the types are `i32`, `void` and `void ()`, and leaves that block open.
    fn module(producer: &str) -> Self {
        let mut file = Self::default();
        file.fixed(0xDEC0_4342, 32).enter(13).record(1, &producer.bytes().map(u64::from).collect::<Vec<_>>()).leave();
        file.enter(MODULE).record(1, &[2]).enter(TYPES).record(7, &[32]).record(2, &[]).record(21, &[0, 1]);
        file
    }

    /// Defines a function, and enters its body.
    fn function(&mut self) -> &mut Self {
        self.record(8, &[[0, 0, 2].as_slice(), &[0; 16]].concat()).enter(FUNCTION)
    }

    fn read(&mut self) -> Result<Module, BitcodeError> {
        while !self.starts.is_empty() {
            self.leave();
        }
        self.enter(23).record(1, &[]).leave();
        let byte = |bits: &[bool]| bits.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(bit));
        Module::from_bitcode(self.bits.chunks(8).map(byte).collect::<Vec<_>>())
    }

    #[track_caller]
    fn assert_refused(&mut self, cause: &str) {
        let error = self.read().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

fn module() -> File {
    File::module("LLVM22.1.0")
}

#[test]
fn a_file_that_is_cut_anywhere_is_an_error() {
    let bytes = bitcode_of(&case_text("debug_scopes"));
    for len in 4..bytes.len() {
        let error = Module::from_bitcode(&bytes[..len]).expect_err("a part of a file");
        assert!(error.message().contains("cut short"), "{len}: {error}");
    }
}

#[test]
fn a_changed_bit_gives_an_error_or_a_module() {
    let (mut errors, mut modules) = (0, 0);
    for (_, text) in samples().into_iter().step_by(3) {
        let mut bytes = bitcode_of(&text);
        for bit in (32..8 * bytes.len()).step_by(bytes.len() / 25) {
            bytes[bit / 8] ^= 1 << (bit % 8);
            match Module::from_bitcode(&bytes) {
                Ok(module) if verify(&module).is_ok() => modules += usize::from(module.to_bitcode().is_ok()),
                Ok(module) => drop(module.to_string()),
                Err(_) => errors += 1,
            }
            bytes[bit / 8] ^= 1 << (bit % 8);
        }
    }
    assert!(errors > 1000 && modules > 100, "{errors} errors, {modules} modules");
}

#[test]
fn what_is_not_known_is_an_error_that_names_the_place_and_the_producer() {
    let newer = || File::module("LLVM31.0.0git");
    assert!(newer().leave().function().record(1, &[1]).record(10, &[]).read().is_ok());
    let error = newer().leave().function().record(1, &[1]).record(99, &[]).read().unwrap_err();
    assert_eq!(
        error.to_string(),
        "at byte 94, in the instructions of @: 99 is no known instruction; the file is damaged, or from a release after \
         LLVM 23 (written by LLVM31.0.0git)"
    );
    assert_eq!((error.offset(), error.producer()), (Some(94), Some("LLVM31.0.0git")));
    newer().record(77, &[]).assert_refused("in the types: 77 is no known type");
    newer().leave().record(77, &[]).assert_refused("in the module: 77 is no known record");
    newer().leave().enter(77).assert_refused("77 is no known kind of block");
    newer().leave().enter(CONSTANTS).record(77, &[]).assert_refused("77 is no known kind of constant");
    newer().leave().enter(METADATA).record(77, &[]).assert_refused("77 is no known kind of metadata");
    newer().leave().enter(GROUPS).record(3, &[1, 0, 0, 200]).assert_refused("200 is no known attribute");
    newer().leave().enter(METADATA).record(16, &[0, 0, 0, 0, 0, 0, 5]).assert_refused("5 is no known further operand");
    newer().leave().enter(METADATA).record(16, &[2, 0, 0]).assert_refused("2 is no known layout of `DIFile`");
}

#[test]
fn a_file_that_is_too_old_says_so() {
    File::module("LLVM13.0.1").assert_refused(
        "older than LLVM 14; `opt` of that release or a later one can rewrite it (written by LLVM13.0.1)",
    );
    File::module("APPLE_1_700").leave().record(1, &[1]).assert_refused("older than LLVM 14");
    File::default().fixed(0xDEC0_4342, 32).enter(MODULE).assert_refused("older than LLVM 14");
}

#[test]
fn memory_does_not_follow_the_counts_that_a_file_claims() {
    const HUGE: u64 = 3_000_000_000;
    let allocated = allocation_counter::measure(|| {
        module().record(1, &[HUGE]).read().unwrap();
        module().fixed(3, 2).vbr(7, 6).vbr(HUGE, 6).assert_refused("runs past the end");
        module().record(18, &[0, HUGE]).assert_refused("used before its record");
        module().leave().function().record(1, &[HUGE]).assert_refused("number of blocks");
        module().leave().function().record(1, &[1]).record(10, &[HUGE, 0]).assert_refused("is not defined");
        module().leave().enter(METADATA).record(3, &[HUGE]).assert_refused("is not defined");
        module().leave().enter(METADATA).record(35, &[HUGE, 0]).assert_refused("strings of the metadata");
        module().leave().enter(CONSTANTS).record(7, &[HUGE]).assert_refused("is not defined");
        let mut far_parameter = module();
        far_parameter.leave().enter(GROUPS).record(3, &[1, HUGE, 0, 9]).leave();
        far_parameter.enter(LISTS).record(2, &[1]).assert_refused("repeat far more");
    });
    assert!(allocated.bytes_max < 1 << 20, "{allocated:?}");
}

#[test]
fn types_and_constants_have_limits_and_no_cycles() {
    let nested = |copies: usize, depth: u64| {
        let mut file = module();
        (2..2 + depth)
            .for_each(|last| _ = file.record(18, &[vec![0], vec![if last == 2 { 0 } else { last }; copies]].concat()));
        file
    };
    nested(1, 256).read().unwrap();
    nested(1, 257).assert_refused("a type is nested over 256 levels deep");
    nested(2, 60).assert_refused("parts when written out");
    module()
        .leave()
        .enter(CONSTANTS)
        .record(10, &[0, 1, 1])
        .record(10, &[0, 0, 0])
        .assert_refused("a constant holds itself");
}

#[test]
fn a_node_may_hold_a_constant_whose_record_comes_later() {
    let mut file = module();
    file.leave().enter(CONSTANTS).record(4, &[14]).leave();
    file.enter(METADATA).record(3, &[2]).record(2, &[0, 0]).record(4, &[b'n'.into()]).record(10, &[0]);
    assert_eq!(file.read().unwrap().to_string(), "!n = !{!0}\n\n!0 = !{i32 7}\n");
}
