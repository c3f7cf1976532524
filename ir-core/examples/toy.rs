//! A compiler for a toy language of 64-bit integers, with an instruction of its own, debug info, a rewrite rule and the
//! clean-up passes.
//!
//! `cargo run -p ir-core --example toy ir-core/examples/peak.toy | clang -x ir - -o peak`

use std::collections::HashMap;
use std::iter::Peekable;

use ir_core::debug_info::*;
use ir_core::passes::{eliminate_dead_code, promote_allocas, rewrite, simplify};
use ir_core::pattern::{Matcher, both, vars};
use ir_core::prelude::*;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The larger of two integers.
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "toy.max", class = binary, commutative, pure, fold = Self::fold, expand = Self::expand)]
struct Max {
    lhs: Value,
    rhs: Value,
}

impl Max {
    fn fold(&self, module: &mut Module) -> Option<Value> {
        let [lhs, rhs] = [self.lhs, self.rhs].map(|value| module.integer(value)?.to_i64());
        Some(if lhs? > rhs? { self.lhs } else { self.rhs })
    }

    fn expand(&self, builder: &mut Builder<'_>) -> InstId {
        let is_larger = builder.icmp(IntPredicate::Sgt, self.lhs, self.rhs);
        builder.select(is_larger, self.lhs, self.rhs)
    }
}

/// `x max y max y` is `x max y`, in any order of the operands.
fn drop_repeated_max(builder: &mut Builder<'_>, inst: InstId) -> Option<Value> {
    let [inner, x, y] = &vars();
    let first = both(inner, Matcher::<Max, _>::new((x, y)));
    builder.matches(inst, Matcher::<Max, _>::new((first, y))).then(|| inner.get())
}

/// The words of the source, each with its line. White space parts them, and `#` starts a comment.
struct Words<'s>(Peekable<std::vec::IntoIter<(&'s str, u32)>>);

impl<'s> Words<'s> {
    fn new(source: &'s str) -> Self {
        let code = source.lines().map(|line| line.split_once('#').map_or(line, |(code, _)| code));
        let words = code.zip(1..).flat_map(|(code, line)| code.split_whitespace().map(move |word| (word, line)));
        Self(Vec::from_iter(words).into_iter().peekable())
    }

    fn next(&mut self) -> Result<(&'s str, u32)> {
        Ok(self.0.next().ok_or("the program ends too early")?)
    }

    fn take(&mut self, wanted: &str) -> bool {
        self.0.next_if(|&(word, _)| word == wanted).is_some()
    }

    fn expect(&mut self, wanted: &str) -> Result<()> {
        let (word, line) = self.next()?;
        if word == wanted { Ok(()) } else { Err(format!("line {line}: expected `{wanted}`, not `{word}`").into()) }
    }
}

/// Compiles the statements of `main`. Each variable gets a stack slot, which `promote_allocas` then takes away.
struct Compiler<'s, 'm> {
    words: Words<'s>,
    builder: Builder<'m>,
    slots: HashMap<&'s str, InstId>,
    scope: DISubprogram,
    integer: DIBasicType,
}

impl Compiler<'_, '_> {
    fn statement(&mut self) -> Result<()> {
        let (word, line) = self.words.next()?;
        let location = DILocation::at(self.scope, line, 0).build(self.builder.module_mut());
        self.builder.set_current_location(Some(location.id()));
        match word {
            "let" => self.definition(location),
            "while" => self.repetition(location),
            "print" => {
                let (value, module) = (self.expression(0)?, self.builder.module_mut());
                let signature = module.variadic_function_type(TypeId::I32, &[TypeId::PTR]);
                let (printf, format) =
                    (module.get_or_declare_function("printf", signature)?, module.add_c_string("%lld\n"));
                self.builder.call_function(printf, (format, value));
                Ok(())
            }
            name => {
                self.words.expect("=")?;
                let (value, slot) = (self.expression(0)?, self.slot(name, line)?);
                self.builder.store(value, slot);
                Ok(())
            }
        }
    }

    fn definition(&mut self, location: DILocation) -> Result<()> {
        let (name, line) = self.words.next()?;
        self.words.expect("=")?;
        let (value, start) = (self.expression(0)?, Position::Start(self.builder.entry()));
        let slot = self.builder.at(start).alloca(TypeId::I64);
        self.builder.set_name(slot, name);
        let variable = DILocalVariable::new(self.scope).name(name).ty(self.integer).line(line);
        variable.build(self.builder.module_mut()).declare(&mut self.builder, slot, location);
        self.builder.store(value, slot);
        self.slots.insert(name, slot);
        Ok(())
    }

    /// `while A < B { ... }`
    fn repetition(&mut self, location: DILocation) -> Result<()> {
        let [test, body, done] = ["test", "body", "done"].map(|name| self.builder.append_block(name));
        self.builder.br(test);
        self.continue_in(test, location);
        let lhs = self.expression(0)?;
        self.words.expect("<")?;
        let rhs = self.expression(0)?;
        let goes_on = self.builder.icmp(IntPredicate::Slt, lhs, rhs);
        self.builder.br((goes_on, body, done));

        self.continue_in(body, location);
        self.words.expect("{")?;
        while !self.words.take("}") {
            self.statement()?;
        }
        self.builder.br(test);
        self.continue_in(done, location);
        Ok(())
    }

    fn continue_in(&mut self, block: BlockId, location: DILocation) {
        self.builder.position_at_end(block);
        self.builder.set_current_location(Some(location.id()));
    }

    /// An expression whose operators bind at least as tightly as those of this level.
    fn expression(&mut self, level: usize) -> Result<Value> {
        let Some(operators) = [&["max"][..], &["+", "-"], &["*"]].get(level).copied() else { return self.operand() };
        let mut lhs = self.expression(level + 1)?;
        while let Some(&operator) = operators.iter().find(|operator| self.words.take(operator)) {
            let rhs = self.expression(level + 1)?;
            lhs = Value::from(match operator {
                "+" => self.builder.add(lhs, rhs),
                "-" => self.builder.sub(lhs, rhs),
                "*" => self.builder.mul(lhs, rhs),
                _ => self.builder.insert(Max { lhs, rhs }),
            });
        }
        Ok(lhs)
    }

    fn operand(&mut self) -> Result<Value> {
        let (word, line) = self.words.next()?;
        if word == "(" {
            let value = self.expression(0)?;
            return self.words.expect(")").map(|()| value);
        }
        Ok(match word.parse::<i64>() {
            Ok(number) => self.builder.module_mut().const_int(TypeId::I64, number),
            Err(_) => {
                let slot = self.slot(word, line)?;
                self.builder.load(TypeId::I64, slot).into()
            }
        })
    }

    fn slot(&self, name: &str, line: u32) -> Result<InstId> {
        Ok(*self.slots.get(name).ok_or_else(|| format!("line {line}: there is no variable `{name}`"))?)
    }
}

/// The optimised module, which still has `toy.max`.
pub fn compile(path: &str, source: &str) -> Result<Module> {
    let mut module = Module::new();
    let file = DIFile::new(path, ".").build(&mut module);
    let unit = DICompileUnit::new(Language::C, file).producer("toy").is_optimized(true).build(&mut module);
    let integer = DIBasicType::scalar("integer", 64, Encoding::SIGNED).build(&mut module);
    let described = DISubroutineType::new([None]).build(&mut module);
    let scope = DISubprogram::definition(unit, "main", described).line(1).build(&mut module);

    let signature = module.function_type(TypeId::I32, &[]);
    let main = module.add_function("main", signature)?;
    let mut function = module.edit(main);
    let entry = function.append_block("entry");
    scope.attach(&mut function);
    let (words, builder) = (Words::new(source), function.at(Position::End(entry)));
    let mut compiler = Compiler { words, builder, slots: HashMap::new(), scope, integer };
    while compiler.words.0.peek().is_some() {
        compiler.statement()?;
    }
    let success = compiler.builder.module_mut().const_int(TypeId::I32, 0);
    compiler.builder.ret(Some(success));

    promote_allocas(&mut function);
    rewrite(&mut function, drop_repeated_max)?;
    simplify(&mut function);
    eliminate_dead_code(&mut function);
    ir_core::verify(&module)?;
    Ok(module)
}

fn main() -> Result<()> {
    let path = std::env::args().nth(1).ok_or("usage: toy FILE")?;
    let mut module = compile(&path, &std::fs::read_to_string(&path)?)?;
    ir_core::lower::expand(&mut module).require_all()?;
    Ok(module.write_to(std::io::stdout().lock())?)
}
