//! Reading only what a linker needs in order to resolve symbols. Every block inside the module's is skipped.

use super::Reader;
use super::fields::{Fields, lookup};
use crate::format::bitcode::codes::{block, module as code};
use crate::format::bitcode::container::Member;
use crate::format::bitcode::error::{BitcodeError, Read};
use crate::format::bitcode::stream::BLOCK_INFO;
use crate::format::bitcode::stream::read::{Entry, Record};
use crate::ir::{Align, ComdatKind, GlobalKind, GlobalOperand, Linkage, Module, UnnamedAddr, Visibility};

/// The globals of a module of bitcode, as a linker sees them. [`Member::symbols`] reads them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ModuleSymbols<'a> {
    /// A module with the target, the releases, the file name and the assembly, and nothing else.
    pub module: Module,
    /// The name and the kind of each comdat.
    pub comdats: Vec<(&'a [u8], ComdatKind)>,
    /// Every global, locals included.
    pub globals: Vec<GlobalSymbol<'a>>,
}

/// One global of [`ModuleSymbols`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GlobalSymbol<'a> {
    /// Empty for a numbered global.
    pub name: &'a [u8],
    /// Whether the module defines it.
    pub is_definition: bool,
    /// Its linkage.
    pub linkage: Linkage,
    /// Its visibility.
    pub visibility: Visibility,
    /// Whether its address is significant.
    pub unnamed_addr: Option<UnnamedAddr>,
    /// Its alignment.
    pub align: Option<Align>,
    /// Whether it is a constant variable.
    pub is_constant: bool,
    /// An index into the comdats. An alias is in that of its aliasee.
    pub comdat: Option<usize>,
}

impl<'a> Member<'a> {
    /// Reads the names and the linkage of the globals, in a small part of the time that [`open`](Self::open) takes.
    ///
    /// `None` where it takes more of the module to know them, so that it has to be opened: an alias is of a constant
    /// expression or of a later alias, the unit is split for ThinLTO, or the producer names no release of LLVM.
    ///
    /// ```
    /// use ir_core::{Module, bitcode};
    ///
    /// let file = Module::parse("define void @f() { ret void }\ndeclare void @g()")?.to_bitcode()?;
    /// let globals = bitcode::member(&file, None)?.symbols()?.unwrap().globals;
    /// assert!(globals.iter().map(|it| (it.name, it.is_definition)).eq([(&b"f"[..], true), (b"g", false)]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As [`read`](Self::read), for the records of the globals.
    pub fn symbols(&self) -> Result<Option<ModuleSymbols<'a>>, BitcodeError> {
        let mut reader = Reader::for_module(self)?;
        if reader.releases.is_none() || self.full_lto_part.is_some() {
            return Ok(None);
        }
        let record = &mut Record::default();
        let mut symbols = ModuleSymbols { module: Module::new(), comdats: Vec::new(), globals: Vec::new() };
        let is_complete =
            reader.symbols(&mut symbols, record).map_err(|error| reader.add_context(error, record, None))?;
        reader.upgrade_layout();
        Ok(is_complete.then_some(ModuleSymbols { module: reader.module, ..symbols }))
    }
}

impl<'a> Reader<'a> {
    /// Returns whether the comdat of every alias is known.
    fn symbols(&mut self, symbols: &mut ModuleSymbols<'a>, record: &mut Record<'a>) -> Read<bool> {
        let mut block = self.block(self.member.module);
        loop {
            match block.next(record)? {
                Entry::End => return Ok(true),
                Entry::Block(span)
                    if matches!(span.id, BLOCK_INFO | block::THIN_LTO_SUMMARY | block::FULL_LTO_SUMMARY) =>
                {
                    self.module_sub_block(span, record)?;
                }
                Entry::Block(_) => {}
                Entry::Record if record.code == code::COMDAT => {
                    let fields = &mut Fields(&record.operands);
                    symbols.comdats.push((self.table_text(fields.next()?, fields.next()?)?, fields.decode()?));
                }
                Entry::Record => match super::globals::kind_of_record(record.code) {
                    Some(kind) => match self.symbol_record(kind, symbols, &mut Fields(&record.operands))? {
                        Some(global) => symbols.globals.push(global),
                        None => return Ok(false),
                    },
                    None => self.module_record(record.code, &record.operands)?,
                },
            }
        }
    }

    fn symbol_record(
        &mut self,
        kind: GlobalKind,
        earlier: &ModuleSymbols<'a>,
        fields: &mut Fields<'_>,
    ) -> Read<Option<GlobalSymbol<'a>>> {
        let name = self.table_text(fields.next()?, fields.next()?)?;
        let _type = fields.next()?;
        let header = self.global_header(kind, fields)?;
        let mut comdat = None;
        if kind == GlobalKind::Alias {
            // The first value IDs are those of the globals.
            let aliasee = usize::try_from(header.operands[GlobalOperand::Target as usize] - 1).ok();
            let Some(aliasee) = aliasee.and_then(|index| earlier.globals.get(index)) else { return Ok(None) };
            comdat = aliasee.comdat;
        } else if let Some(index) = header.comdat.checked_sub(1) {
            lookup(&earlier.comdats, index, "comdat")?;
            comdat = Some(index as usize);
        }
        Ok(Some(GlobalSymbol {
            name,
            is_definition: header.is_definition(),
            linkage: header.props.linkage,
            visibility: header.props.visibility,
            unnamed_addr: header.props.unnamed_addr,
            align: header.props.align,
            is_constant: header.props.constant,
            comdat,
        }))
    }
}
