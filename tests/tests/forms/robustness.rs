//! Any module survives print and parse, and any text gives an error or a module.

use std::sync::LazyLock;

use ir_core::{Module, verify};
use ir_tests::graphs::seeded;
use ir_tests::random_module::any_module;
use ir_tests::{case_names, case_text, verify_fixtures};
use proptest::prelude::*;
use proptest::sample::Index;

static SAMPLES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let without_comments =
        |text: String| text.lines().filter(|line| !line.starts_with(';')).collect::<Vec<_>>().join("\n");
    let cases = case_names().into_iter().map(|name| case_text(&name));
    cases.chain(verify_fixtures::all().into_iter().map(|fixture| fixture.text)).map(without_comments).collect()
});

/// Whatever is read can be verified and printed, and what is valid stays so, in the same words.
fn check_text(text: &[u8]) {
    let module = match Module::parse(text) {
        Ok(module) => module,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    let (is_valid, printed) = (verify(&module).is_ok(), module.to_string());
    if is_valid {
        let again = Module::parse(&printed).unwrap_or_else(|error| panic!("{error}\n{printed}"));
        verify(&again).unwrap_or_else(|errors| panic!("{errors}\n{printed}"));
        assert_eq!(again.to_string(), printed);
    }
}

#[derive(Clone, Debug)]
enum Mutation {
    SetByte(Index, u8),
    DropWord(Index),
    /// Puts a word in the place of the next that starts alike, which tends to keep the syntax and break the rules.
    CopyWord(Index, Index),
    SwapLines(Index, Index),
}

impl Mutation {
    fn apply(&self, text: &[u8]) -> Vec<u8> {
        let is_break =
            |byte: &u8| if matches!(self, Self::SwapLines(..)) { *byte == b'\n' } else { b" \n,()".contains(byte) };
        let mut parts: Vec<&[u8]> = text.chunk_by(|a, b| !is_break(a) && !is_break(b)).collect();
        let count = parts.len();
        match self {
            Self::SetByte(at, byte) => {
                let (before, after) = text.split_at(at.index(text.len()));
                return [before, &[*byte], &after[1..]].concat();
            }
            Self::DropWord(at) => _ = parts.remove(at.index(count)),
            Self::CopyWord(from, to) => {
                let word = parts[from.index(count)..].iter().copied().find(|word| word.len() > 1).unwrap_or(b"0");
                parts[to.index(count)..]
                    .iter_mut()
                    .find(|old| old[0] == word[0])
                    .into_iter()
                    .for_each(|old| *old = word);
            }
            Self::SwapLines(first, second) => parts.swap(first.index(count) & !1, second.index(count) & !1),
        }
        parts.concat()
    }
}

fn any_mutation() -> impl Strategy<Value = Mutation> {
    prop_oneof![
        1 => any::<(Index, u8)>().prop_map(|(at, byte)| Mutation::SetByte(at, byte)),
        1 => any::<Index>().prop_map(Mutation::DropWord),
        6 => any::<(Index, Index)>().prop_map(|(from, to)| Mutation::CopyWord(from, to)),
        2 => any::<(Index, Index)>().prop_map(|(first, second)| Mutation::SwapLines(first, second)),
    ]
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn random_modules_survive_print_and_parse(module in any_module()) {
        let printed = module.to_string();
        let again = Module::parse(&printed).unwrap_or_else(|error| panic!("{error}\n{printed}"));
        verify(&again).unwrap();
        prop_assert_eq!(again.to_string(), printed);
        let sizes = |module: &Module| module.functions().map(|f| (f.block_count(), f.inst_count())).collect::<Vec<_>>();
        prop_assert_eq!(sizes(&again), sizes(&module));
    }
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn mutated_text(sample: Index, mutations in proptest::collection::vec(any_mutation(), 1..3)) {
        let text = sample.get(&SAMPLES).clone().into_bytes();
        check_text(&mutations.iter().fold(text, |text, mutation| mutation.apply(&text)));
    }

    #[test]
    fn truncated_text(sample: Index, end: Index) {
        let text = sample.get(&SAMPLES).as_bytes();
        check_text(&text[..end.index(text.len())]);
    }
}
