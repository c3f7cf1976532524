//! The top level of a file, and the checks at its end.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::names::ForwardRef;
use super::{Parsed, Parser};
use crate::ir::{
    AssemblyLine, AssemblyTarget, Body, FunctionId, GlobalId, GlobalKind, InstId, Symbol, TypeId, Use, User,
};
use crate::spec::history::Feature;
use crate::spec::intrinsics::is_reserved;

impl Parser<'_> {
    pub(super) fn definitions(&mut self) -> Parsed<()> {
        while self.at < self.text.len() {
            self.definition()?;
        }
        self.finish_definitions()
    }

    #[inline]
    pub(super) fn definition(&mut self) -> Parsed<()> {
        match self.peek() {
            b'!' => self.metadata_definition(),
            b'@' => self.global_definition(),
            b'%' => self.type_definition(),
            b'$' => self.comdat_definition(),
            b'^' => self.summary_entry(),
            _ => self.keyword_definition(),
        }
    }

    pub(super) fn finish_definitions(&mut self) -> Parsed<()> {
        self.module.identified_structs = std::mem::take(&mut self.names.defined_structs);
        self.resolve_groups();
        self.declare_intrinsics();
        self.check_forward_refs()?;
        self.check_block_addresses()
    }

    fn keyword_definition(&mut self) -> Parsed<()> {
        if self.eat_word("define") {
            self.function_definition()?;
        } else if self.eat_word("declare") {
            self.function_declaration()?;
        } else if self.eat_word("attributes") {
            self.group_definition()?;
        } else if self.eat_word("source_filename") {
            self.module.source_filename = Some(self.assigned_string()?);
        } else if self.eat_word("target") {
            self.target_definition()?;
        } else if self.eat_word("module") {
            self.assembly()?;
        } else if self.eat_word("uselistorder") {
            self.typed_constant()?;
            self.use_list_indices()?;
        } else if self.eat_word("uselistorder_bb") {
            self.block_use_list_order()?;
        } else {
            return self.no_definition();
        }
        Ok(())
    }

    /// Reads what follows `module`.
    fn assembly(&mut self) -> Parsed<()> {
        let (start, mut target) = (self.at, AssemblyTarget::default());
        self.expect_word("asm")?;
        if self.eat(b'(') {
            self.list_until(b')', |parser| {
                let property = parser.key(|word| match word {
                    b"target_features" => Some(&mut target.features),
                    b"target_cpu" => Some(&mut target.cpu),
                    _ => None,
                });
                let Some(property) = property else { return parser.expected("`target_features` or `target_cpu`") };
                parser.expect(b':')?;
                *property = Some(parser.string_symbol()?).filter(|&text| text != Symbol::EMPTY);
                Ok(())
            })?;
        }
        let is_block = self.text[start..self.at].iter().any(|byte| matches!(byte, b'\n' | b'('));
        self.spellings.add(if is_block { Feature::AsmBlock } else { Feature::AsmLine });
        loop {
            let line = self.string()?;
            self.module.assembly.push(AssemblyLine::new(line, target));
            if self.peek() != b'"' {
                return Ok(());
            }
            self.spellings.add(Feature::AsmBlock);
        }
    }

    fn assigned_string(&mut self) -> Parsed<Vec<u8>> {
        self.expect(b'=')?;
        self.string().map(<[u8]>::to_vec)
    }

    fn target_definition(&mut self) -> Parsed<()> {
        if self.eat_word("triple") {
            self.module.target_triple = self.assigned_string()?;
        } else if self.eat_word("datalayout") {
            self.module.data_layout = self.assigned_string()?;
        } else {
            return self.expected("`triple` or `datalayout`");
        }
        // A module with no layout has that of its triple.
        self.program_space = crate::format::text::spelling::program_space(self.module);
        Ok(())
    }

    fn comdat_definition(&mut self) -> Parsed<()> {
        let at = self.at;
        let name = self.comdat_name()?;
        self.expect(b'=')?;
        self.expect_word("comdat")?;
        let kind = self.enum_keyword()?;
        if self.module.comdat(name).is_some() {
            return self.fail_token(at, "is defined twice");
        }
        self.module.set_comdat(name, kind);
        Ok(())
    }

    /// Reads and drops what follows `uselistorder_bb`.
    fn block_use_list_order(&mut self) -> Parsed<()> {
        if self.peek() != b'@' {
            return self.expected("the name of a function");
        }
        self.sigil_key()?;
        self.expect(b',')?;
        if self.peek() != b'%' {
            return self.expected("the name of a block");
        }
        self.sigil_key()?;
        self.use_list_indices()
    }

    /// Skips `^N = kind: number` or `^N = kind: (...)`. The writers compute the summary anew from the module.
    fn summary_entry(&mut self) -> Parsed<()> {
        self.module.has_lto_summary = true;
        self.sigil_key()?;
        self.expect(b'=')?;
        self.key(Some);
        self.expect(b':')?;
        if !self.eat(b'(') {
            return self.literal().map(drop);
        }
        let mut open = 1usize;
        while open > 0 {
            match self.peek() {
                b'"' => _ = self.raw_string()?,
                _ if self.at >= self.text.len() => return self.expected("`)`"),
                byte => {
                    open = open + usize::from(byte == b'(') - usize::from(byte == b')');
                    self.advance_to(self.at + 1);
                }
            }
        }
        Ok(())
    }

    /// Fails, with what to run if the file is source code that was never compiled.
    #[cold]
    fn no_definition(&mut self) -> Parsed<()> {
        let lines = || self.text.split(|&byte| byte == b'\n').take(1000).map(<[u8]>::trim_ascii);
        let has_line =
            |starts: &[&str]| lines().any(|line| starts.iter().any(|start| line.starts_with(start.as_bytes())));
        let is_first = self.module.globals.is_empty() && self.module.source_filename.is_none();
        if is_first && !has_line(&["define ", "declare ", "target "]) {
            let c_starts = ["#include", "#define", "#if", "#pragma", "int ", "void ", "static ", "typedef ", "struct "];
            if has_line(&["fn ", "pub fn ", "use ", "impl ", "#[", "#!["]) {
                return self.fail("this is Rust source, not LLVM IR; compile it with `rustc --emit=llvm-ir FILE`");
            }
            if has_line(&c_starts) || lines().any(|line| line.ends_with(b";") || line.ends_with(b"; }")) {
                return self.fail("this is C or C++ source, not LLVM IR; compile it with `clang -S -emit-llvm FILE`");
            }
            if has_line(&[".text", ".file", ".section", ".globl"]) {
                return self.fail("this is assembly, not LLVM IR; add `-emit-llvm` to the command that made it");
            }
        }
        self.expected("a definition, such as `define`, `declare` or `@name =`")
    }

    /// Declares each intrinsic that is called without a declaration. The calls give its type.
    fn declare_intrinsics(&mut self) {
        let name = |global: GlobalId| self.module.name_or_empty(self.module.globals[global.index()].name);
        let undeclared = self.names.forward_refs.iter().filter_map(|(_, reference)| match *reference {
            ForwardRef::Global(global) if !self.module.has_global(global) && is_reserved(&name(global)) => Some(global),
            _ => None,
        });
        let undeclared: hashbrown::HashSet<GlobalId> = undeclared.collect();
        if undeclared.is_empty() {
            return;
        }
        let mut calls = BTreeMap::<(Vec<u8>, GlobalId), Vec<(FunctionId, InstId, TypeId)>>::new();
        for function in self.module.functions() {
            for inst in function.insts() {
                if let Some(call) = function.inst(inst).call_site()
                    && let Some(callee) = call.callee.as_global().filter(|callee| undeclared.contains(callee))
                {
                    let site = (function.id(), inst, call.function_type);
                    calls.entry((name(callee).to_vec(), callee)).or_default().push(site);
                }
            }
        }
        for ((name, first), calls) in calls {
            let mut overloads = HashMap::new();
            for (function, inst, signature) in calls {
                let callee =
                    *overloads.entry(signature).or_insert_with(|| self.declare_overload(&name, first, signature));
                let body = self.module.global_row_mut(function.global()).body.as_mut().expect("a caller has a body");
                std::sync::Arc::make_mut(body).set_use(Use { user: User::Inst(inst), index: 0 }, callee.into());
            }
        }
    }

    /// The first signature that an intrinsic is called with keeps the name, and each later one gets a numeric suffix.
    /// LLVM replaces that suffix with the right mangling when it reads the file.
    fn declare_overload(&mut self, name: &[u8], first: GlobalId, signature: TypeId) -> GlobalId {
        let mut global = first;
        if self.module.has_global(first) {
            let name = self.module.unused_name(name);
            let name = self.module.intern_symbol(name);
            global = self.module.reserve_global(Some(name), self.module.type_of(first));
        }
        let params = &self.module.ty(signature).as_function().expect("a call has a function type").params;
        self.module.place_global(global, GlobalKind::Function, signature, Some(Body::with_params(params)));
        global
    }

    fn check_forward_refs(&mut self) -> Parsed<()> {
        let is_defined = |reference: ForwardRef| match reference {
            ForwardRef::Type(key) => self.names.types.get(key).is_some_and(|named| named.defined),
            ForwardRef::Global(global) => self.module.has_global(global),
            ForwardRef::Node(node) => self.module.nodes.number(node).is_some(),
            ForwardRef::Comdat(name) => self.module.comdat(name).is_some(),
        };
        match self.names.forward_refs.iter().find(|(_, reference)| !is_defined(*reference)) {
            Some(&(at, _)) => self.fail_token(at as usize, "is never defined"),
            None => Ok(()),
        }
    }
}
