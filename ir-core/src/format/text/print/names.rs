//! The names that are printed: slots for unnamed values, blocks, globals and structs, and suffixes for names that
//! clash.
//!
//! One pass over a function assigns its slots. Only if two names clash does a second pass choose the suffixes.

use hashbrown::{HashMap, HashSet};

use super::Printer;
use super::cache::TextKind;
use crate::format::text::spelling::ByteClass;
use crate::ir::{
    BlockId, Body, FunctionId, FunctionRef, GlobalId, GlobalUse, Module, Symbol, Type, TypeId, Value, ValueKind,
};

const MAX_LOCAL_NAME: usize = 1024;
/// A dot and a number.
const MAX_SUFFIX: usize = 11;

/// `name`, `name.number` or `number`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct PrintedName {
    name: Option<Symbol>,
    /// With a name, 0 for no suffix.
    number: u32,
}

impl PrintedName {
    /// For a value or a block that is not in the function: it was erased, or is not inserted yet.
    const MISSING: Self = Self { name: None, number: u32::MAX };

    /// `.N`, for an unnamed block that needs a name. `resolve_suffix` chooses `N`.
    const MADE_UP: Self = Self { name: Some(Symbol::EMPTY), number: 1 };

    pub fn is_named(self) -> bool {
        self.name.is_some()
    }
}

/// Assigns the slots and names of one namespace, in the order of the text.
#[derive(Default)]
struct SlotTracker {
    next_number: u32,
    names: HashSet<Symbol>,
    clashed: bool,
}

impl SlotTracker {
    fn restart(&mut self) {
        // Clearing costs time in proportion to the capacity, so one large function must not leave a large table behind.
        let used = self.names.len();
        self.names.clear();
        self.names.shrink_to(4 * used + 1024);
        (self.next_number, self.clashed) = (0, false);
    }

    /// A name that is already taken gets the provisional suffix 1.
    #[inline(always)]
    fn assign(&mut self, name: Option<Symbol>) -> PrintedName {
        let Some(name) = name.filter(|&name| name != Symbol::EMPTY) else {
            self.next_number += 1;
            return PrintedName { name: None, number: self.next_number - 1 };
        };
        let clashes = !self.names.insert(name);
        self.clashed |= clashes;
        PrintedName { name: Some(name), number: clashes.into() }
    }

    /// Like [`assign`](Self::assign), but a name that is too long for LLVM becomes a slot.
    #[inline(always)]
    fn assign_local(&mut self, module: &Module, name: Option<Symbol>) -> PrintedName {
        let fits = |&name: &Symbol| {
            let len = if name.index() < module.symbols.len() { module.symbol(name).len() } else { 0 };
            len <= MAX_LOCAL_NAME - MAX_SUFFIX || len <= MAX_LOCAL_NAME && !self.names.contains(&name)
        };
        let name = name.filter(fits);
        self.assign(name)
    }

    /// Once all names are known, replaces a provisional suffix with the first free one after that in `last`.
    fn resolve_suffix(&self, module: &Module, printed: &mut PrintedName, last: &mut HashMap<Symbol, u32>) {
        let Some(name) = printed.name.filter(|name| printed.number > 0 && name.index() < module.symbols.len()) else {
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
        printed.number = *last;
    }
}

/// The printed names of one function, by index.
#[derive(Default)]
pub(super) struct LocalNames {
    params: Vec<PrintedName>,
    blocks: Vec<PrintedName>,
    rows: Vec<PrintedName>,
    tracker: SlotTracker,
}

impl LocalNames {
    fn assign_all(&mut self, module: &Module, body: &Body, need_names: Option<&Vec<BlockId>>) {
        let Self { params, blocks, rows, tracker } = self;
        tracker.restart();
        let sizes = [body.param_capacity(), body.block_capacity(), body.inst_capacity()];
        for (names, len) in [&mut *params, blocks, rows].into_iter().zip(sizes) {
            names.clear();
            names.resize(len, PrintedName::MISSING);
        }
        for &param in body.params() {
            params[param.index()] = tracker.assign_local(module, body.value_symbol(param));
        }
        for block in need_names.into_iter().flatten() {
            (blocks[block.index()], tracker.clashed) = (PrintedName::MADE_UP, true);
        }
        for block in body.blocks() {
            if blocks[block.index()] == PrintedName::MISSING {
                blocks[block.index()] = tracker.assign_local(module, body.block_symbol(block));
            }
            for inst in body.block_insts(block).filter(|&inst| body.result_type(inst) != TypeId::VOID) {
                rows[inst.index()] = tracker.assign_local(module, body.value_symbol(inst));
            }
        }
        if tracker.clashed {
            let last = &mut HashMap::new();
            body.params().iter().for_each(|param| tracker.resolve_suffix(module, &mut params[param.index()], last));
            for block in body.blocks() {
                tracker.resolve_suffix(module, &mut blocks[block.index()], last);
                body.block_insts(block).for_each(|inst| tracker.resolve_suffix(module, &mut rows[inst.index()], last));
            }
        }
    }

    #[inline(always)]
    pub fn of_value(&self, value: Value) -> PrintedName {
        let names = if let ValueKind::Param(_) = value.kind() { &self.params } else { &self.rows };
        names.get(value.index()).copied().unwrap_or(PrintedName::MISSING)
    }

    #[inline(always)]
    pub fn of_block(&self, block: BlockId) -> PrintedName {
        self.blocks.get(block.index()).copied().unwrap_or(PrintedName::MISSING)
    }
}

/// The printed names that depend on the whole module. Each table is built on first use.
#[derive(Default)]
pub(super) struct GlobalNames {
    structs: Option<HashMap<TypeId, PrintedName>>,
    globals: Option<HashMap<GlobalId, u32>>,
    /// The local names of each function that a `blockaddress` names.
    addressed: HashMap<FunctionId, LocalNames>,
    /// The unnamed blocks that must be printed with a name.
    need_names: HashMap<FunctionId, Vec<BlockId>>,
}

impl GlobalNames {
    pub fn for_worker(&self) -> Self {
        Self { need_names: self.need_names.clone(), ..Self::default() }
    }

    /// LLVM's parser forgets the slots of a function's blocks at the end of the function. So a block needs a name if
    /// its address is taken later in the text.
    pub fn name_blocks_addressed_late(&mut self, module: &Module) {
        if module.block_addresses.is_empty() {
            return;
        }
        let indices: HashMap<GlobalId, usize> =
            module.functions().map(|function| function.id().global()).zip(0..).collect();
        for (index, function) in module.functions().enumerate() {
            let is_late = |site: &GlobalUse| site.owner().is_none_or(|owner| indices.get(&owner) > Some(&index));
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

fn struct_names(module: &Module) -> HashMap<TypeId, PrintedName> {
    let (mut tracker, mut last) = (SlotTracker::default(), HashMap::new());
    let name = |ty: TypeId| if let Type::Identified { name, .. } = module.ty(ty) { *name } else { None };
    let mut names: Vec<_> = module.identified_structs().iter().map(|&ty| (ty, tracker.assign(name(ty)))).collect();
    names.iter_mut().for_each(|(_, printed)| tracker.resolve_suffix(module, printed, &mut last));
    names.into_iter().collect()
}

impl<'m> Printer<'m> {
    /// Makes `function` the current function, and assigns its slots in one pass.
    pub(crate) fn enter(&mut self, function: FunctionRef<'m>) {
        self.function = Some(function);
        self.locals.assign_all(self.module, function.body(), self.names.need_names.get(&function.id()));
    }

    /// Like [`enter`](Self::enter), but free if `function` is already the current function.
    #[track_caller]
    pub(crate) fn stay_in(&mut self, function: FunctionRef<'m>) -> &mut Self {
        assert!(std::ptr::eq(function.module(), self.module), "the function is not of the printer's module");
        if self.function.is_none_or(|last| last.id() != function.id() || !std::ptr::eq(last.body(), function.body())) {
            self.enter(function);
        }
        self
    }

    /// Writes a name or a slot, without its sigil.
    #[inline(always)]
    pub(super) fn printed_name(&mut self, printed: PrintedName) {
        match printed.name {
            Some(name) if printed.number == 0 => self.name(name),
            Some(name) => self.suffixed_name(name, printed.number),
            None if printed == PrintedName::MISSING => self.put("<missing>"),
            None => self.number(printed.number),
        }
    }

    pub(super) fn name(&mut self, name: Symbol) {
        self.cached(TextKind::Name, name.index(), move |printer| printer.suffixed_name(name, 0));
    }

    fn suffixed_name(&mut self, name: Symbol, suffix: u32) {
        let bytes = self.symbol_bytes(name);
        let plain = bytes.first().is_some_and(|first| !first.is_ascii_digit()) && ByteClass::PLAIN_NAME.has_all(bytes);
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
        self.printed_name(self.locals.of_block(block));
    }

    pub(super) fn addressed_block(&mut self, function: FunctionId, block: BlockId) {
        let names = self.names.addressed.entry(function).or_insert_with(|| {
            let mut names = LocalNames::default();
            if let Some(body) = self.module.globals.get(function.global().index()).and_then(|row| row.body.as_ref()) {
                names.assign_all(self.module, body, self.names.need_names.get(&function));
            }
            names
        });
        let printed = names.of_block(block);
        self.put("%");
        self.printed_name(printed);
    }

    pub(super) fn struct_name(&mut self, ty: TypeId) {
        self.put("%");
        if self.stable.is_some() {
            return self.stable_struct(ty);
        }
        let printed = self.names.structs.get_or_insert_with(|| struct_names(self.module)).get(&ty).copied();
        self.printed_name(printed.unwrap_or(PrintedName::MISSING));
    }

    /// Writes `@name`.
    pub(crate) fn global_name(&mut self, global: GlobalId) {
        self.put("@");
        if self.stable.is_some() && self.stable_global(global) {
            return;
        } else if let Some(name) =
            self.module.globals.get(global.index()).filter(|row| row.placed).and_then(|row| row.name)
        {
            return self.name(name);
        }
        let numbers = self.names.globals.get_or_insert_with(|| self.module.numbered_globals().zip(0..).collect());
        let printed = numbers.get(&global).map_or(PrintedName::MISSING, |&number| PrintedName { name: None, number });
        self.printed_name(printed);
    }
}
