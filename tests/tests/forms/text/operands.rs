//! Every instruction against two witnesses that its derives have no part in: its text, and its `Debug` output.

use ir_core::prelude::*;
use ir_core::{AttrListId, Mapper, Reference, Symbol};
use ir_tests::fixtures;

use super::parse;

/// Calls `check` with each instruction of the fixtures, which must have one of every opcode.
fn for_each_inst(mut check: impl FnMut(FunctionRef<'_>, InstId)) {
    let mut missing = Opcode::BUILTIN.to_vec();
    for module in fixtures("inst").into_iter().map(|(_, text)| parse(text)) {
        for function in module.functions() {
            for inst in function.insts() {
                missing.retain(|&opcode| opcode != function.inst(inst).opcode());
                check(function, inst);
            }
        }
    }
    assert_eq!(missing, [], "add these to a file in fixtures/inst");
}

fn references(inst: &Inst) -> Vec<Reference> {
    let mut found = Vec::new();
    inst.visit(&mut |reference| found.push(reference));
    found
}

/// The `%names` and `@names` in a text.
fn names(text: &str) -> Vec<&str> {
    text.split(|byte| " ,()[]\n".contains(byte)).filter(|word| word.starts_with(['%', '@'])).collect()
}

#[test]
fn an_instruction_reports_the_operands_of_its_text_in_their_order() {
    for_each_inst(|function, id| {
        let (inst, text) = (function.inst(id), function.display_inst(id).to_string());
        let text = text.split_once(" = ").map_or(&*text, |(_, rest)| rest);
        let (mut values, mut successors, mut spellings) = (Vec::new(), Vec::new(), Vec::new());
        for reference in references(inst) {
            spellings.push(match reference {
                Reference::Value(value) if value.is_constant() => function.module().display_constant(value).to_string(),
                Reference::Value(value) => format!("%{}", function.name_of(value)),
                Reference::Successor(block) | Reference::Incoming(block) => format!("%{}", function.block_name(block)),
                _ => continue,
            });
            match reference {
                Reference::Value(value) => values.push(value),
                Reference::Successor(block) => successors.push(block),
                _ => {}
            }
        }
        assert_eq!(names(&spellings.join(" ")), names(text), "{text}");
        let after = |rest: &'_ str, spelling: &String| rest.find(spelling).map(|at| at + spelling.len());
        let end = spellings.iter().try_fold(0, |at, spelling| Some(at + after(&text[at..], spelling)?));
        assert!(end.is_some(), "{text} lacks one of {spellings:?}");
        assert_eq!(successors.len(), text.matches("label %").count(), "{text}");
        assert_eq!((inst.operands().collect(), inst.successors().collect()), (values, successors), "{text}");
    });
}

/// Larger than any id of the fixtures.
const SHIFT: usize = 1000;

/// Adds `SHIFT` to every id, by picking from a module that has enough of each kind.
#[derive(Default)]
struct Shift {
    values: Vec<Value>,
    blocks: Vec<BlockId>,
    types: Vec<TypeId>,
    attrs: Vec<AttrListId>,
    symbols: Vec<Symbol>,
}

impl Shift {
    fn new() -> Self {
        let lines = (1..=2 * SHIFT).map(|n| format!("call [{n} x i8] @f() \"{n}\"  br label %b{n}  b{n}: "));
        let mut module = parse(format!("define void @f() {{ {} ret void }}", lines.collect::<String>()));
        let mut ids = Self {
            symbols: (0..2 * SHIFT).map(|n| module.intern_symbol(format!("s{n}"))).collect(),
            ..Self::default()
        };
        let function = module.functions().next().unwrap();
        for (id, call) in function.insts_of::<Call>().skip(SHIFT) {
            ids.values.push(id.into());
            ids.blocks.push(function.block_of(id));
            ids.types.push(call.function_type);
            ids.attrs.push(call.attrs);
        }
        ids
    }
}

impl Mapper for Shift {
    fn value(&mut self, value: Value) -> Value {
        self.values[ids_in(&format!("{value:?}"))[0].1]
    }

    fn block(&mut self, block: BlockId) -> BlockId {
        self.blocks[block.index()]
    }

    fn ty(&mut self, ty: TypeId) -> TypeId {
        self.types[ty.index()]
    }

    fn attrs(&mut self, attrs: AttrListId) -> AttrListId {
        self.attrs[attrs.index()]
    }

    fn symbol(&mut self, symbol: Symbol) -> Symbol {
        self.symbols[symbol.index()]
    }
}

/// The kind and index of each id in `Debug` output.
fn ids_in(debug: &str) -> Vec<(String, usize)> {
    let words: Vec<&str> = debug.split(|next: char| !next.is_alphanumeric()).collect();
    let is_id = |kind: &str| kind.ends_with("Id") || kind == "Constant" || kind == "Symbol";
    words.windows(2).filter(|pair| is_id(pair[0])).map(|pair| (pair[0].to_owned(), pair[1].parse().unwrap())).collect()
}

#[test]
fn an_instruction_reports_every_id_and_a_remap_leaves_no_old_one() {
    let mut shift = Shift::new();
    for_each_inst(|function, id| {
        let inst = function.inst(id);
        let reported = references(inst)
            .into_iter()
            .filter_map(|found| ids_in(&format!("{found:?}").replacen("Symbol(", "", 1)).pop());
        let old = ids_in(&format!("{inst:?}"));
        assert_eq!(reported.collect::<Vec<_>>(), old, "{inst:?}");
        let copy = inst.remap_clone(&mut shift);
        let new = ids_in(&format!("{copy:?}"));
        assert!(new.len() == old.len() && new.iter().all(|(_, index)| *index >= SHIFT), "{copy:?}");
        assert!(old.iter().all(|(_, index)| *index < SHIFT), "{inst:?}");
    });
}
