//! What the verifier reports.

use std::fmt;

use super::Verifier;
use crate::{BlockId, GlobalId, InstId, Item, MdId, MdKind, Module, TypeError};

/// Printing an instruction numbers its whole function, so later faults give only the mnemonic.
const QUOTED_FAULTS: usize = 50;
const QUOTED_CHARS: usize = 300;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Place {
    pub global: Option<GlobalId>,
    pub block: Option<BlockId>,
    pub item: Option<Item>,
    pub node: Option<MdId>,
}

impl Place {
    pub fn global(global: GlobalId) -> Self {
        Self { global: Some(global), ..Self::default() }
    }

    pub fn node(node: MdId) -> Self {
        Self { node: Some(node), ..Self::default() }
    }

    #[inline]
    pub fn enter(&mut self, block: BlockId, item: impl Into<Option<Item>>) {
        (self.block, self.item) = (Some(block), item.into());
    }
}

/// One broken rule. It displays as where, what, and the instruction on a line of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    place: Place,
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
        self.place.global
    }

    /// The block that it is in.
    pub fn block(&self) -> Option<BlockId> {
        self.place.block
    }

    /// The instruction or debug record that it is in.
    pub fn item(&self) -> Option<Item> {
        self.place.item
    }

    /// The metadata node that it is in.
    pub fn node(&self) -> Option<MdId> {
        self.place.node
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "in {}: {}", self.heading, self.message)?;
        self.quote.iter().try_for_each(|quote| write!(formatter, "\n    {quote}"))
    }
}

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
        let describe = |(index, (place, error)): (usize, &(Place, TypeError))| {
            let printable = self.sound && self.dangling.is_empty() && index < QUOTED_FAULTS;
            let quote = match (place.global.and_then(|global| self.module.as_function(global)), place.item) {
                (Some(function), Some(Item::Inst(inst))) => Some(self.quote(function, inst, printable)),
                (_, Some(Item::Record(_))) => Some("a debug record".into()),
                _ => None,
            };
            Fault { place: *place, message: error.to_string(), heading: heading(self.module, *place), quote }
        };
        let faults: Vec<Fault> = self.faults.iter().enumerate().map(describe).collect();
        if faults.is_empty() { Ok(()) } else { Err(VerifyErrors(faults)) }
    }

    fn quote(&self, function: crate::FunctionId, inst: InstId, _printable: bool) -> String {
        let function = self.module.function(function);
        let mnemonic = function.inst(inst).opcode().mnemonic();
        match symbol_text(self.module, function.value_symbol(inst)) {
            Some(name) => format!("%{name} = {mnemonic} ..."),
            None => format!("{mnemonic} ..."),
        }
    }
}

/// A name, cut short and made safe for a terminal; `None` also if the symbol is invalid.
fn symbol_text(module: &Module, symbol: Option<crate::Symbol>) -> Option<String> {
    let name = module.symbol(symbol.filter(|symbol| symbol.index() < module.symbols.len())?);
    Some(name[..name.len().min(QUOTED_CHARS)].escape_ascii().to_string())
}

pub(super) fn block_label(function: crate::FunctionRef<'_>, block: BlockId) -> String {
    let name = symbol_text(function.module(), function.block_symbol(block));
    name.map_or_else(|| format!("unnamed block #{}", block.index()), |name| format!("block %{name}"))
}

fn heading(module: &Module, place: Place) -> String {
    if let Some(node) = place.node {
        let kind = module.node(node).kind();
        let kind = if kind == MdKind::Tuple { "metadata" } else { kind.keyword() };
        return module.nodes.number(node).map_or_else(|| format!("a new {kind} node"), |n| format!("{kind} !{n}"));
    }
    let Some(global) = place.global else { return "the module".into() };
    let name = symbol_text(module, module.globals[global.index()].name);
    let name = name.map_or_else(|| format!("an unnamed {}", module.global(global).kind()), |name| format!("@{name}"));
    match module.as_function(global).zip(place.block) {
        Some((function, block)) => format!("{name}, {}", block_label(module.function(function), block)),
        None => name,
    }
}
