//! What things are called: numbers for those with no name, and suffixes for names that clash.

use hashbrown::{HashMap, HashSet};

use super::Printer;
use super::cache::Text;
use crate::format::text::spelling::Bytes;
use crate::ir::{
    BlockId, Body, FunctionId, FunctionRef, GlobalId, GlobalUse, Module, Symbol, Type, TypeId, Value, ValueKind,
};

const MAX_LOCAL_NAME: usize = 1024;
/// A dot and a number.
const MAX_SUFFIX: usize = 11;

/// `name`, `name.number` or `number`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Label {
    name: Option<Symbol>,
    /// With a name, 0 for no suffix.
    number: u32,
}

impl Label {
    /// Of what is not in the function: it was erased, or is not placed yet.
    const MISSING: Self = Self { name: None, number: u32::MAX };

    /// `.N`, for an unnamed block that needs a name. The number is settled later.
    const MADE_UP: Self = Self { name: Some(Symbol::EMPTY), number: 1 };

    pub fn is_named(self) -> bool {
        self.name.is_some()
    }
}

/// Hands out the labels of one namespace, in the order of the text.
#[derive(Default)]
struct Labeller {
    next_number: u32,
    names: HashSet<Symbol>,
    clashed: bool,
}

impl Labeller {
    fn restart(&mut self) {
        // Clearing takes time in proportion to the capacity, which one large function must not leave behind.
        let used = self.names.len();
        self.names.clear();
        self.names.shrink_to(4 * used + 1024);
        (self.next_number, self.clashed) = (0, false);
    }

    /// A name that was handed out before gets the suffix 1 for now.
    #[inline(always)]
    fn label(&mut self, name: Option<Symbol>) -> Label {
        let Some(name) = name.filter(|&name| name != Symbol::EMPTY) else {
            self.next_number += 1;
            return Label { name: None, number: self.next_number - 1 };
        };
        let clashes = !self.names.insert(name);
        self.clashed |= clashes;
        Label { name: Some(name), number: clashes.into() }
    }

    /// Like [`label`](Self::label), but a name that LLVM would refuse for its length becomes a number.
    #[inline(always)]
    fn local_label(&mut self, module: &Module, name: Option<Symbol>) -> Label {
        let fits = |&name: &Symbol| {
            let len = if name.index() < module.symbols.len() { module.symbol(name).len() } else { 0 };
            len <= MAX_LOCAL_NAME - MAX_SUFFIX || len <= MAX_LOCAL_NAME && !self.names.contains(&name)
        };
        let name = name.filter(fits);
        self.label(name)
    }

    /// Once all names are known, moves a suffix on to the next one after `last` that makes a free name.
    fn settle(&self, module: &Module, label: &mut Label, last: &mut HashMap<Symbol, u32>) {
        let Some(name) = label.name.filter(|name| label.number > 0 && name.index() < module.symbols.len()) else {
            return;
        };
        let is_taken = |suffix: u32| {
            let text = [&module.symbol(name), &b"."[..], itoa::Buffer::new().format(suffix).as_bytes()].concat();
            module.find_symbol(text).is_some_and(|symbol| self.names.contains(&symbol))
        };
        let last = last.entry(name).or_default();
        *last += 1;
        while is_taken(*last) {
            *last += 1;
        }
        label.number = *last;
    }
}

/// The labels of one function, by index.
#[derive(Default)]
pub(super) struct LocalLabels {
    params: Vec<Label>,
    blocks: Vec<Label>,
    rows: Vec<Label>,
    labeller: Labeller,
}

impl LocalLabels {
    fn assign(&mut self, module: &Module, body: &Body, need_names: Option<&Vec<BlockId>>) {
        let Self { params, blocks, rows, labeller } = self;
        labeller.restart();
        let sizes = [body.param_capacity(), body.block_capacity(), body.inst_capacity()];
        for (labels, len) in [&mut *params, blocks, rows].into_iter().zip(sizes) {
            labels.clear();
            labels.resize(len, Label::MISSING);
        }
        body.params()
            .iter()
            .for_each(|&param| params[param.index()] = labeller.local_label(module, body.value_symbol(param)));
        for block in need_names.into_iter().flatten() {
            (blocks[block.index()], labeller.clashed) = (Label::MADE_UP, true);
        }
        for block in body.blocks() {
            if blocks[block.index()] == Label::MISSING {
                blocks[block.index()] = labeller.local_label(module, body.block_symbol(block));
            }
            for inst in body.block_insts(block).filter(|&inst| body.result_type(inst) != TypeId::VOID) {
                rows[inst.index()] = labeller.local_label(module, body.value_symbol(inst));
            }
        }
        if labeller.clashed {
            let last = &mut HashMap::new();
            body.params().iter().for_each(|param| labeller.settle(module, &mut params[param.index()], last));
            for block in body.blocks() {
                labeller.settle(module, &mut blocks[block.index()], last);
                body.block_insts(block).for_each(|inst| labeller.settle(module, &mut rows[inst.index()], last));
            }
        }
    }

    #[inline(always)]
    pub fn of_value(&self, value: Value) -> Label {
        let labels = if let ValueKind::Param(_) = value.kind() { &self.params } else { &self.rows };
        labels.get(value.index()).copied().unwrap_or(Label::MISSING)
    }

    #[inline(always)]
    pub fn of_block(&self, block: BlockId) -> Label {
        self.blocks.get(block.index()).copied().unwrap_or(Label::MISSING)
    }
}

/// The labels that depend on the whole module. Each table is made when it is first needed.
#[derive(Default)]
pub(super) struct ModuleLabels {
    structs: Option<HashMap<TypeId, Label>>,
    globals: Option<HashMap<GlobalId, u32>>,
    /// Of the functions that a `blockaddress` names.
    addressed: HashMap<FunctionId, LocalLabels>,
    need_names: HashMap<FunctionId, Vec<BlockId>>,
}

impl ModuleLabels {
    pub fn for_worker(&self) -> Self {
        Self { need_names: self.need_names.clone(), ..Self::default() }
    }

    /// LLVM forgets the numbers of a function's blocks at its end, so a block whose address is taken later
    /// in the text needs a name.
    pub fn name_blocks_addressed_late(&mut self, module: &Module) {
        if module.block_addresses.is_empty() {
            return;
        }
        let places: HashMap<GlobalId, usize> =
            module.functions().map(|function| function.id().global()).zip(0..).collect();
        for (place, function) in module.functions().enumerate() {
            let is_late = |site: &GlobalUse| site.owner().is_none_or(|owner| places.get(&owner) > Some(&place));
            for (address, block) in module.block_addresses(function.id()) {
                let is_unnamed = function.has_block(block)
                    && (function.block_symbol(block).is_none()
                        || function.block_name(block).len() > MAX_LOCAL_NAME - MAX_SUFFIX);
                if is_unnamed && module.global_uses(address).iter().any(is_late) {
                    self.need_names.entry(function.id()).or_default().push(block);
                }
            }
        }
    }
}

fn struct_labels(module: &Module) -> HashMap<TypeId, Label> {
    let (mut labeller, mut last) = (Labeller::default(), HashMap::new());
    let name = |ty: TypeId| if let Type::Identified { name, .. } = module.ty(ty) { *name } else { None };
    let mut labels: Vec<_> = module.identified_structs().iter().map(|&ty| (ty, labeller.label(name(ty)))).collect();
    labels.iter_mut().for_each(|(_, label)| labeller.settle(module, label, &mut last));
    labels.into_iter().collect()
}

impl<'m> Printer<'m> {
    /// Makes `function` the one whose values, blocks and instructions are written. It takes one pass over it.
    pub(crate) fn enter(&mut self, function: FunctionRef<'m>) {
        self.function = Some(function);
        self.locals.assign(self.module, function.body(), self.names.need_names.get(&function.id()));
    }

    /// Like [`enter`](Self::enter), at no cost for the function that was entered last.
    #[track_caller]
    pub(crate) fn stay_in(&mut self, function: FunctionRef<'m>) -> &mut Self {
        assert!(std::ptr::eq(function.module(), self.module), "the function is not of the printer's module");
        if self.function.is_none_or(|last| last.id() != function.id() || !std::ptr::eq(last.body(), function.body())) {
            self.enter(function);
        }
        self
    }

    /// Writes a label without its sigil.
    #[inline(always)]
    pub(super) fn label(&mut self, label: Label) {
        match label.name {
            Some(name) if label.number == 0 => self.name(name),
            Some(name) => self.suffixed_name(name, label.number),
            None if label == Label::MISSING => self.put("<missing>"),
            None => self.number(label.number),
        }
    }

    pub(super) fn name(&mut self, name: Symbol) {
        self.cached(Text::Name, name.index(), move |printer| printer.suffixed_name(name, 0));
    }

    fn suffixed_name(&mut self, name: Symbol, suffix: u32) {
        let bytes = self.symbol_bytes(name);
        let plain = bytes.first().is_some_and(|first| !first.is_ascii_digit()) && Bytes::PLAIN_NAME.has_all(bytes);
        if plain {
            self.out.extend_from_slice(bytes);
        } else {
            self.put("\"");
            self.escaped(bytes);
        }
        if suffix > 0 {
            self.put(".");
            self.number(suffix);
        }
        self.put_if(!plain, "\"");
    }

    /// Writes `%name`.
    #[inline]
    pub(crate) fn block(&mut self, block: BlockId) {
        self.put("%");
        self.label(self.locals.of_block(block));
    }

    pub(super) fn addressed_block(&mut self, function: FunctionId, block: BlockId) {
        let labels = self.names.addressed.entry(function).or_insert_with(|| {
            let mut labels = LocalLabels::default();
            if let Some(body) = self.module.globals.get(function.global().index()).and_then(|row| row.body.as_ref()) {
                labels.assign(self.module, body, self.names.need_names.get(&function));
            }
            labels
        });
        let label = labels.of_block(block);
        self.put("%");
        self.label(label);
    }

    pub(super) fn struct_name(&mut self, ty: TypeId) {
        if self.stable.is_some() && matches!(self.module.ty(ty), Type::Identified { name: None, .. }) {
            self.put("%");
            return self.struct_contents(ty);
        }
        let label = self.names.structs.get_or_insert_with(|| struct_labels(self.module)).get(&ty).copied();
        self.put("%");
        self.label(label.unwrap_or(Label::MISSING));
    }

    /// Writes `@name`.
    pub(crate) fn global_name(&mut self, global: GlobalId) {
        self.put("@");
        if let Some(name) = self.module.globals.get(global.index()).filter(|row| row.placed).and_then(|row| row.name) {
            return self.name(name);
        } else if self.stable.is_some() {
            return self.stable_global(global);
        }
        let numbers = self.names.globals.get_or_insert_with(|| self.module.numbered_globals().zip(0..).collect());
        let label = numbers.get(&global).map_or(Label::MISSING, |&number| Label { name: None, number });
        self.label(label);
    }
}
