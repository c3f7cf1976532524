//! Random modules that are valid, and use much of the language: odd names, nested types and constants, any
//! control flow, phis, calls, exceptions, attributes and debug info. They are not meant to be run.

use ir_core::analysis::{Cfg, DomTree};
use ir_core::prelude::*;
use ir_core::{
    Align, ComdatKind, ConstExpr, DebugRecord, FloatKind, GlobalKind, GlobalOperand, Location, MdField, MdId, MdKey,
    MdKind, MdOperand, MdValue, RecordKind, StructBody,
};
use proptest::prelude::{Strategy, any};

use crate::graphs::{Graph, add_graph, any_graph};

/// A module of one to three functions, `f0`, `f1` and `f2`, of type `void (i32)`.
pub fn any_module() -> impl Strategy<Value = Module> {
    let graphs = proptest::collection::vec(any_graph(10), 1..4);
    (graphs, proptest::collection::vec(any::<u64>(), 0..1500)).prop_map(|(graphs, choices)| build(&graphs, choices))
}

/// The random choices. Once they run out each is the plainest, so a failure shrinks to a small module.
struct Choices(std::vec::IntoIter<u64>);

impl Choices {
    fn bits(&mut self) -> u64 {
        self.0.next().unwrap_or(0)
    }

    fn below(&mut self, bound: usize) -> usize {
        self.bits() as usize % bound
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    fn flags<T: Copy + Default + std::ops::BitOr<Output = T>>(&mut self, each: &[T]) -> T {
        let bits = self.bits();
        let chosen = each.iter().enumerate().filter(|(place, _)| bits >> place & 1 == 1);
        chosen.fold(T::default(), |set, (_, &flag)| set | flag)
    }

    /// Names clash, look like numbers, need quotes and are not UTF-8.
    fn name(&mut self) -> &'static [u8] {
        self.pick(&[&b""[..], b"", b"x", b"x", b"x1", b"7", b"a b", b"\"\\\n", b"\xff\xfe", b"b1", b"-.$_"])
    }
}

struct Generator {
    choices: Choices,
    types: Vec<TypeId>,
    globals: Vec<Value>,
    /// A declaration that takes any arguments.
    callee: FunctionId,
}

fn build(graphs: &[Graph], choices: Vec<u64>) -> Module {
    let mut module = Module::new();
    let signature = ir_core::FunctionType { ret: TypeId::I32, params: [].into(), variadic: true };
    let signature = module.intern_type(Type::Function(signature));
    let callee = module.add_function("anything", signature).unwrap();
    let types = vec![TypeId::I32, TypeId::I1, TypeId::I8, TypeId::I64, TypeId::PTR, TypeId::DOUBLE, TypeId::FLOAT];
    let mut generator =
        Generator { choices: Choices(choices.into_iter()), types, globals: vec![callee.into()], callee };
    let unit = (generator.choices.below(2) == 1).then(|| add_compile_unit(&mut module));
    (0..6).for_each(|_| generator.add_type(&mut module));
    (0..generator.choices.below(5)).for_each(|_| generator.add_variable(&mut module));
    for (index, graph) in graphs.iter().enumerate() {
        let (function, _) = add_graph(&mut module, &format!("f{index}"), graph);
        generator.globals.push(function.into());
        generator.fill(&mut module.edit(function));
        if let Some(unit) = unit {
            generator.add_debug_info(&mut module, function, unit);
        }
    }
    module
}

fn add_compile_unit(module: &mut Module) -> MdId {
    let text = |module: &mut Module, key, text| MdField::keyed(key, MdValue::String(module.intern_symbol(text)));
    let fields = [text(module, MdKey::Filename, "a \"file\".c"), text(module, MdKey::Directory, "/")];
    let file = module.intern_node(MdKind::File, &fields);
    let language = MdField::keyed(MdKey::Language, MdValue::Keyword(module.intern_symbol("DW_LANG_C")));
    let unit = module.distinct_node(MdKind::CompileUnit, &[language, MdField::keyed(MdKey::File, file)]);
    module.named_metadata_mut("llvm.dbg.cu").push(unit);
    let [behaviour, version] = [2, 3].map(|number| MdValue::Constant(module.const_int(TypeId::I32, number)));
    let key = MdValue::String(module.intern_symbol("Debug Info Version"));
    let flag = module.intern_tuple([behaviour, key, version]);
    module.named_metadata_mut("llvm.module.flags").push(flag);
    unit
}

impl Generator {
    fn add_type(&mut self, module: &mut Module) {
        let [first, second] = [(); 2].map(|()| self.choices.pick(&self.types));
        let body = StructBody { fields: [first, second].into(), packed: self.choices.below(3) == 1 };
        let ty = match self.choices.below(6) {
            0 => module.int_type(self.choices.pick(&[16, 7, 65, 200])),
            1 => module.intern_type(Type::Float(self.choices.pick(&[
                FloatKind::Half,
                FloatKind::BFloat,
                FloatKind::Fp128,
            ]))),
            2 => module.vector_type(1 + self.choices.below(4) as u32, self.choices.pick(&self.types[..7])),
            3 => module.array_type(self.choices.below(3) as u64, first),
            4 => module.intern_type(Type::Struct(body)),
            _ => {
                let ty = module.declare_struct(self.choices.name());
                module.define_struct(ty, body);
                ty
            }
        };
        self.types.push(ty);
    }

    fn constant(&mut self, module: &mut Module, ty: TypeId) -> Value {
        let bits = self.choices.bits();
        let constant = match (self.choices.below(8), module.ty(ty).clone()) {
            (0, _) => Constant::Zero,
            (1, _) => self.choices.pick(&[&Constant::Undef, &Constant::Poison]).clone(),
            (_, Type::Int(_)) => return module.const_int(ty, i128::from(bits.cast_signed()) << self.choices.below(60)),
            (_, Type::Float(kind)) => Constant::Float(u128::from(bits >> 64u32.saturating_sub(kind.bits()))),
            (2, Type::Ptr(_)) => {
                let offset = module.const_int(TypeId::I64, bits as i8);
                let address = GetElementPtr::new(TypeId::I8, self.choices.pick(&self.globals), [offset].into());
                Constant::Expr(Box::new(ConstExpr::new(address)))
            }
            (_, Type::Ptr(_)) => return self.choices.pick(&self.globals),
            (_, aggregate) => {
                let members = (0..).map_while(|index| aggregate.member(index));
                Constant::Aggregate(members.map(|member| self.constant(module, member)).collect())
            }
        };
        module.intern_constant(ty, constant)
    }

    fn add_variable(&mut self, module: &mut Module) {
        let (ty, name) = (self.choices.pick(&self.types), module.unused_name(self.choices.name()));
        let initializer = self.constant(module, ty);
        let variable = module.add_variable(name, ty, Some(initializer)).unwrap();
        self.globals.push(variable.into());
        module.global_mut(variable).align = Align::new(self.choices.below(9) as u64);
        module.global_mut(variable).linkage =
            self.choices.pick(&[Linkage::External, Linkage::Private, Linkage::WeakOdr]);
        if self.choices.below(3) == 1 {
            let comdat = module.intern_symbol("a comdat");
            module.set_comdat(comdat, ComdatKind::Any);
            module.global_mut(variable).comdat = Some(comdat);
        }
        if self.choices.below(3) == 1 {
            let name = module.unused_name("alias");
            let alias = module.add_global(name, GlobalKind::Alias, ty, Default::default()).unwrap();
            module.set_global_operand(alias, GlobalOperand::Target, Some(variable.into()));
        }
    }

    /// One of `known` that has this type, or else a constant.
    fn value(&mut self, function: &mut FunctionMut<'_>, known: &[Value], ty: TypeId) -> Value {
        let fitting: Vec<Value> = known.iter().copied().filter(|&value| function.type_of(value) == ty).collect();
        fitting
            .get(self.choices.below(fitting.len() + 1))
            .copied()
            .unwrap_or_else(|| self.constant(function.module_mut(), ty))
    }

    /// Puts instructions in each block, whose operands come from the blocks that dominate it.
    fn fill(&mut self, function: &mut FunctionMut<'_>) {
        let cfg = Cfg::new(function);
        let (tree, blocks) = (DomTree::new(&cfg), function.blocks().collect::<Vec<_>>());
        let mut known = vec![vec![Value::from(function.params()[0])]; function.mark().blocks_made()];
        let mut phis = Vec::new();
        for block in tree.preorder().chain(blocks.iter().copied().filter(|&block| !tree.is_reachable(block))) {
            let mut here = known[tree.idom(block).unwrap_or(block).index()].clone();
            let end = Position::before(function.terminator(block).unwrap());
            for _ in 0..self.choices.below(3).min(cfg.predecessors(block).len()) {
                let phi = function.insert(end, Phi::new(self.choices.pick(&self.types), Default::default()));
                phis.push(phi);
                here.push(phi.into());
            }
            for _ in 0..self.choices.below(6) {
                let inst = self.instruction(function, &here);
                let id = function.insert(end, inst);
                if function.result_type(id) != TypeId::VOID {
                    function.set_name(id, self.choices.name());
                    here.push(id.into());
                }
            }
            function.set_block_name(block, self.choices.name());
            known[block.index()] = here;
        }
        for phi in phis {
            for edges in cfg.predecessors(function.block_of(phi)).chunk_by(PartialEq::eq) {
                let value = self.value(function, &known[edges[0].index()], function.result_type(phi));
                edges.iter().for_each(|&from| function.add_incoming(phi, value, from));
            }
        }
        blocks.into_iter().for_each(|block| self.maybe_invoke(function, block));
    }

    fn instruction(&mut self, function: &mut FunctionMut<'_>, known: &[Value]) -> Inst {
        let ty = self.choices.pick(&self.types);
        let [a, b, ptr, condition] = [ty, ty, TypeId::PTR, TypeId::I1].map(|ty| self.value(function, known, ty));
        let module = function.module_mut();
        let align = Align::new(1 << self.choices.below(4));
        match (self.choices.below(9), module.ty(module.scalar_type(ty))) {
            (0, Type::Int(_)) => {
                Add::new(a, b).with_flags(self.choices.flags(&[WrapFlags::NUW, WrapFlags::NSW])).into()
            }
            (1, Type::Int(_)) => LShr::new(a, b).with_exact(self.choices.below(2) == 1).into(),
            (2, Type::Int(_) | Type::Ptr(_)) => ICmp::new(IntPredicate::Ult, a, b).into(),
            (0..3, Type::Float(_)) => {
                use FastMathFlags as Math;
                let each = [Math::REASSOC, Math::NNAN, Math::NINF, Math::NSZ, Math::ARCP, Math::CONTRACT, Math::AFN];
                FMul::new(a, b).with_flags(self.choices.flags(&each)).into()
            }
            (0..3, aggregate) if aggregate.member(0).is_some() => ExtractValue::new(a, [0].into()).into(),
            (3, _) => Load::new(ty, ptr).with_align(align).into(),
            (4, _) => Store::new(a, ptr).with_align(align).into(),
            (5, _) => Alloca::new(ty).with_align(align).into(),
            (6, _) => GetElementPtr::new(ty, ptr, [condition].into()).into(),
            (7, _) => {
                let note = module.string_attr("a \"key\"", self.choices.name());
                let attrs = module.with_attr(Default::default(), AttrSlot::Function, note);
                let attrs = module.with_attr(attrs, AttrSlot::Param(self.choices.below(2)), AttrKind::NoUndef);
                Call::new(module.global(self.callee).value_type(), self.callee.into(), [a, ptr].into())
                    .with_attrs(attrs)
                    .into()
            }
            _ => Select::new(condition, a, b).into(),
        }
    }

    /// May turn a `br` into an `invoke` with a landing pad of its own.
    fn maybe_invoke(&mut self, function: &mut FunctionMut<'_>, block: BlockId) {
        let last = function.terminator(block).unwrap();
        let Some(&Br { branch: Branch::Always(normal), .. }) = function.get(last) else { return };
        if self.choices.below(3) != 1 {
            return;
        }
        let (id, unwind) = (function.id(), function.append_block("pad"));
        function.module_mut().set_global_operand(id, GlobalOperand::Personality, Some(self.callee.into()));
        let pad =
            function.insert(Position::End(unwind), LandingPad::new(TypeId::PTR, Default::default()).with_cleanup(true));
        function.insert(Position::End(unwind), Resume::new(pad.into()));
        function.erase(last).unwrap();
        let signature = function.module().global(self.callee).value_type();
        let invoke = Invoke::new(signature, self.callee.into(), Default::default(), normal, Successor(unwind));
        function.insert(Position::End(block), invoke);
    }

    fn add_debug_info(&mut self, module: &mut Module, id: FunctionId, unit: MdId) {
        let flags = MdField::keyed(MdKey::SpFlags, MdValue::Keyword(module.intern_symbol("DISPFlagDefinition")));
        let subprogram = module.distinct_node(MdKind::Subprogram, &[flags, MdField::keyed(MdKey::Unit, unit)]);
        module.set_global_attachment(id, "dbg", Some(subprogram));
        let scope = [MdField::keyed(MdKey::Scope, subprogram)];
        let scopes = [subprogram, module.distinct_node(MdKind::LexicalBlock, &scope)];
        let (variable, expression) =
            (module.intern_node(MdKind::LocalVariable, &scope), module.intern_node(MdKind::Expression, &[]));
        let mut function = module.edit(id);
        for inst in function.insts().collect::<Vec<_>>() {
            let location = Location::new(self.choices.below(4) as u32, 1, self.choices.pick(&scopes));
            let location = function.module_mut().intern_location(location);
            function.set_location(inst, Some(location));
            let has_room = function.get::<Phi>(inst).is_none() && !function.inst(inst).opcode().is_terminator();
            if has_room && function.result_type(inst) != TypeId::VOID && self.choices.below(3) == 1 {
                let value = MdOperand::Value(inst.into());
                let record = DebugRecord::variable(RecordKind::Value, value, variable, expression);
                function.insert_record(Position::after(inst), record, location);
            }
        }
    }
}
