//! What the verifier reports.

use std::cell::OnceCell;
use std::fmt;

use super::Verifier;
use crate::format::text::PartPrinter;
use crate::ir::{BlockId, FunctionRef, GlobalId, Item, MdId, MdKind, Module, Symbol, TypeId};

/// One long instruction may have a fault in each operand, so later faults give only the mnemonic.
const QUOTED_FAULTS: usize = 50;
const QUOTED_CHARS: usize = 300;

/// Where a fault is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Site {
    pub global: Option<GlobalId>,
    pub block: Option<BlockId>,
    pub item: Option<Item>,
    pub node: Option<MdId>,
}

impl Site {
    pub fn global(global: GlobalId) -> Self {
        Self { global: Some(global), ..Self::default() }
    }

    pub fn node(node: MdId) -> Self {
        Self { node: Some(node), ..Self::default() }
    }

    #[inline]
    pub fn enter(&mut self, block: BlockId, item: impl Into<Option<Item>>) {
        self.block = Some(block);
        self.item = item.into();
    }
}

/// One broken rule. It displays as where, what, and the instruction or debug record on a line of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    site: Site,
    message: String,
    heading: String,
    quote: Option<String>,
}

impl Fault {
    /// The rule that is broken.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The function or other global that it is in. A fault in a shared type or constant is reported at one use.
    pub fn global(&self) -> Option<GlobalId> {
        self.site.global
    }

    /// The block that it is in.
    pub fn block(&self) -> Option<BlockId> {
        self.site.block
    }

    /// The instruction or debug record that it is in.
    pub fn item(&self) -> Option<Item> {
        self.site.item
    }

    /// The metadata node that it is in.
    pub fn node(&self) -> Option<MdId> {
        self.site.node
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "in {}: {}", self.heading, self.message)?;
        self.quote.iter().try_for_each(|quote| write!(formatter, "\n    {quote}"))
    }
}

impl std::error::Error for Fault {}

/// All the faults of a module, at least one.
#[derive(Clone, PartialEq, Eq)]
pub struct VerifyErrors(Vec<Fault>);

impl VerifyErrors {
    /// The faults, in the order of the module's globals.
    pub fn faults(&self) -> &[Fault] {
        &self.0
    }
}

impl fmt::Display for VerifyErrors {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separators = std::iter::once("").chain(std::iter::repeat("\n"));
        self.0.iter().zip(&mut separators).try_for_each(|(fault, separator)| write!(formatter, "{separator}{fault}"))
    }
}

/// The same as `Display`, so that `unwrap` shows something readable.
impl fmt::Debug for VerifyErrors {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for VerifyErrors {}

impl Verifier<'_> {
    pub(super) fn finish(self) -> Result<(), VerifyErrors> {
        let module = self.module;
        let mut labels = None;
        let mut faults = Vec::new();
        let mut printer = PartPrinter::new(module);
        for (site, error) in &self.faults {
            let function = site.global.and_then(|global| module.as_function(global)).map(|id| module.function(id));
            let mut heading = heading(module, *site);
            if let Some((function, block)) = function.zip(site.block) {
                labels.take_if(|labels: &mut Labels<'_>| labels.function.id() != function.id());
                heading += &format!(", block {}", labels.get_or_insert_with(|| Labels::new(function)).of(block));
            }
            let is_printable = self.ids_valid && !self.has_broken_body && faults.len() < QUOTED_FAULTS;
            let quote = function.zip(site.item).map(|(function, item)| match is_printable {
                true => format!("{:.QUOTED_CHARS$}", printer.item(function, item)),
                false => outline(function, item),
            });
            faults.push(Fault { site: *site, message: error.to_string(), heading, quote });
        }
        if faults.is_empty() { Ok(()) } else { Err(VerifyErrors(faults)) }
    }
}

fn outline(function: FunctionRef<'_>, item: Item) -> String {
    let Item::Inst(inst) = item else { return "a debug record".into() };
    let mnemonic = function.inst(inst).opcode().mnemonic();
    let name = symbol_text(function.module(), function.value_symbol(inst));
    name.map_or_else(|| format!("{mnemonic} ..."), |name| format!("%{name} = {mnemonic} ..."))
}

/// A name, cut short and made safe for a terminal; `None` also if the symbol is invalid.
fn symbol_text(module: &Module, symbol: Option<Symbol>) -> Option<String> {
    let name = module.symbol(symbol.filter(|symbol| symbol.index() < module.symbols.len())?);
    Some(name[..name.len().min(QUOTED_CHARS)].escape_ascii().to_string())
}

/// The names and numbers of a function's blocks. Unlike the printer, it works on a body with invalid ids.
pub(super) struct Labels<'m> {
    function: FunctionRef<'m>,
    numbers: OnceCell<Vec<usize>>,
}

impl<'m> Labels<'m> {
    pub fn new(function: FunctionRef<'m>) -> Self {
        Self { function, numbers: OnceCell::new() }
    }

    pub fn of(&self, block: BlockId) -> String {
        let name = symbol_text(self.function.module(), self.function.block_symbol(block));
        format!("%{}", name.unwrap_or_else(|| self.numbers.get_or_init(|| self.number())[block.index()].to_string()))
    }

    fn number(&self) -> Vec<usize> {
        let function = self.function;
        let mut numbers = vec![0; function.block_capacity()];
        let mut next = function.params().iter().filter(|&&param| function.value_symbol(param).is_none()).count();
        for block in function.blocks() {
            numbers[block.index()] = next;
            let results = function.block_insts(block).filter(|&inst| function.result_type(inst) != TypeId::VOID);
            next += usize::from(function.block_symbol(block).is_none());
            next += results.filter(|&inst| function.value_symbol(inst).is_none()).count();
        }
        numbers
    }
}

fn heading(module: &Module, site: Site) -> String {
    if let Some(node) = site.node {
        let kind = module.node(node).kind();
        let kind = if kind == MdKind::Tuple { "metadata" } else { kind.keyword() };
        return module
            .nodes
            .number(node)
            .map_or_else(|| format!("an unnumbered {kind} node"), |n| format!("{kind} !{n}"));
    }
    let Some(global) = site.global else { return "the module".into() };
    let name = symbol_text(module, module.globals[global.index()].name);
    name.map_or_else(|| format!("an unnamed {}", module.global(global).kind()), |name| format!("@{name}"))
}
