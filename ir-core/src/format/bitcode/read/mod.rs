//! The bitcode reader: records to IR.
//!
//! 1. `Reader::open` reads the module block, and only notes where each function block is.
//! 2. `Reader::load` reads one function block. Bodies are independent, so they load lazily or in parallel
//!    (`chunks.rs`).
//! 3. `Reader::finish` applies the upgrades that need the code.
//!
//! Records refer to types, values and metadata by *ID*, an index in order of definition. The code calls such an ID a
//! `number`, to tell it from the module's own ids. Time and memory are linear in the size of the file (`limits.rs`).

mod attributes;
mod body;
mod calls;
mod chunks;
mod constant_exprs;
mod constants;
mod debug_nodes;
mod fields;
mod globals;
mod insts;
mod limits;
mod metadata;
mod operands;
mod split_unit;
pub mod symbols;
mod types;
mod upgrades;

use hashbrown::{HashMap, HashSet};

use self::fields::{Fields, narrow, owned_text, text};
use super::codes::{self, ENTRY, MODULE_VERSION, block, module};
use super::container::{Member, too_old};
use super::error::{BitcodeError, Read, fail, require, unknown};
use super::stream::BLOCK_INFO;
use super::stream::read::{Block, BlockInfo, Entry, Record, Span};
use crate::analysis::DataLayout;
use crate::ir::dialect::Dialect;
use crate::ir::{AddrSpace, AssemblyLine, AssemblyTarget, FunctionId, MdId, MdKind, Module, Symbol, Value};
use crate::release::Spellings;
use crate::spec::release::{LlvmRelease, Releases};

#[derive(Clone)]
pub struct Reader<'a> {
    pub module: Module,
    pub member: Member<'a>,
    /// The bodies that are not read yet.
    pub bodies: HashMap<FunctionId, Span>,
    pub has_thin_lto_summary: bool,
    /// Set while the full-LTO module of a split unit is read.
    thin_module: Option<Box<split_unit::ThinModule>>,
    /// The releases that the producer string names.
    releases: Option<Releases>,
    info: BlockInfo,
    limits: limits::Limits,
    types: types::Types,
    attributes: attributes::Attributes,
    globals: globals::Globals,
    /// By value ID: the globals, the module's constants, then the parameters, constants and results of the current
    /// function. The entries from `value_count` on are forward references.
    values: Vec<Option<Value>>,
    value_count: usize,
    constants: constants::Constants,
    metadata: metadata::Metadata,
    bundle_tags: Vec<Symbol>,
    /// `None` is the whole system.
    sync_scopes: Vec<Option<Symbol>>,
    alloca_space: AddrSpace,
    /// The target of the next record of module assembly.
    assembly_target: AssemblyTarget,
    function: body::Function,
    /// A buffer for one string.
    bytes: Vec<u8>,
}

impl<'a> Reader<'a> {
    /// Reads all but the bodies.
    pub fn open(member: &Member<'a>) -> Read<Self> {
        let mut reader = Self::for_module(member)?;
        // The table holds little but the names of the globals, and a name is seldom shorter than this.
        const SHORT_NAME: usize = 32;
        let name_bytes = member.strings.len().min(member.module.byte_count());
        reader.module.symbols.reserve(name_bytes / SHORT_NAME, name_bytes);
        let record = &mut Record::default();
        reader.module_block(member.module, record).map_err(|error| reader.add_context(error, record, None))?;
        if let Some(second) = member.full_lto_part {
            reader.merge_full_lto_module(second, record)?;
        }
        Ok(reader)
    }

    fn for_module(member: &Member<'a>) -> Read<Self> {
        let mut reader = Self::new(member, Module::new())?;
        if let Some(releases) = reader.releases {
            reader.module.set_dialect(Dialect { releases, ..Dialect::of(releases.oldest) });
        }
        Ok(reader)
    }

    fn new(member: &Member<'a>, module: Module) -> Read<Self> {
        Ok(Self {
            module,
            member: member.clone(),
            bodies: HashMap::new(),
            has_thin_lto_summary: false,
            thin_module: None,
            releases: member.releases().map_err(|error| member.add_context(error))?,
            info: BlockInfo::default(),
            limits: limits::Limits::new(member.bytes.len()),
            types: Default::default(),
            attributes: Default::default(),
            globals: Default::default(),
            values: Vec::new(),
            value_count: 0,
            constants: Default::default(),
            metadata: Default::default(),
            bundle_tags: Vec::new(),
            sync_scopes: Vec::new(),
            alloca_space: AddrSpace::DEFAULT,
            assembly_target: AssemblyTarget::default(),
            function: Default::default(),
            bytes: Vec::new(),
        })
    }

    /// Reads a function's body, unless it has none or is loaded already.
    pub fn load(&mut self, function: FunctionId, record: &mut Record<'a>) -> Read<()> {
        let Some(&span) = self.bodies.get(&function) else { return Ok(()) };
        self.body(function, span, record).map_err(|error| self.add_context(error, record, Some(function)))?;
        self.bodies.remove(&function);
        Ok(())
    }

    /// The module, with the bodies that were loaded.
    pub fn finish(mut self) -> Module {
        // Apple's producer, for one, does not name a release of LLVM.
        if self.releases.is_none() {
            self.module.infer_release(Spellings::default());
        }
        self.upgrade_code();
        self.module.state_pointee_types();
        self.number_unlisted_units();
        self.module.shrink_to_fit();
        self.module
    }

    /// The verifier accepts a compile unit that `!llvm.dbg.cu` does not list only if it came from the input, which it
    /// recognises by the unit having a slot.
    fn number_unlisted_units(&mut self) {
        let listed: HashSet<MdId> = self.module.named_metadata("llvm.dbg.cu").iter().copied().collect();
        let nodes = &mut self.module.nodes;
        let units = (0..nodes.len()).map(MdId::new).filter(|&node| nodes.row(node).kind == MdKind::CompileUnit);
        let unlisted: Vec<_> = units.filter(|unit| !listed.contains(unit)).collect();
        unlisted.into_iter().zip(0..).for_each(|(unit, number)| nodes.set_number(unit, number));
    }

    fn add_context(&self, error: BitcodeError, record: &Record<'_>, function: Option<FunctionId>) -> BitcodeError {
        let owner = function.map(|function| format!(" of @{:.200}", self.module.global(function).name()));
        let part = codes::block_name(record.block).to_owned() + &owner.unwrap_or_default();
        self.member.add_context(error.at(record.start / 8, part))
    }

    /// The release whose spellings the module gets.
    fn release(&self) -> LlvmRelease {
        self.releases.map_or(LlvmRelease::DEFAULT, |releases| releases.newest)
    }

    fn block(&self, span: Span) -> Block<'a> {
        Block::open(self.member.bytes, span, &self.info)
    }

    /// Calls `read` on each record of a block that has no sub-blocks.
    #[inline]
    fn records(
        &mut self,
        span: Span,
        record: &mut Record<'a>,
        mut read: impl FnMut(&mut Self, &Record<'a>) -> Read<()>,
    ) -> Read<()> {
        let mut block = self.block(span);
        loop {
            match block.next(record)? {
                Entry::Record => read(self, record)?,
                Entry::Block(inner) => return unknown("kind of block", inner.id),
                Entry::End => return Ok(()),
            }
        }
    }

    #[inline]
    fn symbol(&mut self, operands: &[u64]) -> Read<Symbol> {
        Ok(self.module.intern_symbol(text(operands, &mut self.bytes)?))
    }

    fn module_block(&mut self, span: Span, record: &mut Record<'a>) -> Read<()> {
        let mut block = self.block(span);
        let mut bodies = Vec::new();
        let mut metadata = Vec::new();
        loop {
            match block.next(record)? {
                Entry::Record => self.module_record(record.code, &record.operands)?,
                Entry::Block(span) if span.id == block::FUNCTION => bodies.push(span),
                // It refers to metadata kinds and values that may come later, so it is read last.
                Entry::Block(span) if span.id == block::METADATA => metadata.push(span),
                Entry::Block(span) => self.module_sub_block(span, record)?,
                Entry::End => break,
            }
        }
        let definitions = self.finish_globals()?;
        require(definitions.len() == bodies.len(), "the numbers of function definitions and bodies differ")?;
        self.bodies = definitions.into_iter().zip(bodies).collect();
        if self.sync_scopes.is_empty() {
            self.sync_scopes = codes::SYNC_SCOPES.map(|name| self.module.intern_name(name.as_bytes())).into();
        }
        self.upgrade_layout();
        // A bad layout is the verifier's to report.
        self.alloca_space = DataLayout::parse(&self.module.data_layout).unwrap_or_default().alloca_addr_space();
        // A little more than clang's debug info needs, which spares copying the nodes as they grow.
        let bytes: usize = metadata.iter().map(|span| span.byte_count()).sum();
        self.module.reserve_metadata(bytes / 24, bytes / 4);
        metadata.into_iter().try_for_each(|span| self.metadata_block(span, record))
    }

    fn module_sub_block(&mut self, span: Span, record: &mut Record<'a>) -> Read<()> {
        match span.id {
            BLOCK_INFO => self.info = BlockInfo::read(self.member.bytes, span, record)?,
            block::TYPES => self.type_block(span, record)?,
            block::ATTRIBUTE_GROUPS => self.records(span, record, Self::attribute_group)?,
            block::ATTRIBUTE_LISTS => self.records(span, record, Self::attribute_list)?,
            block::CONSTANTS => self.constant_block(span, record)?,
            block::METADATA_KINDS => self.records(span, record, Self::metadata_kind)?,
            block::BUNDLE_TAGS => self.bundle_tags = self.names(span, record)?,
            block::SYNC_SCOPES => {
                let scope = |name| (name != Symbol::EMPTY).then_some(name);
                self.sync_scopes = self.names(span, record)?.into_iter().map(scope).collect();
            }
            block::THIN_LTO_SUMMARY | block::FULL_LTO_SUMMARY => {
                self.module.has_lto_summary = true;
                self.has_thin_lto_summary = span.id == block::THIN_LTO_SUMMARY;
            }
            // Use-list order is not kept, and the module's value symbol table only has the offsets of the bodies.
            block::USE_LISTS | block::VALUE_NAMES => {}
            other => return unknown("kind of block", other),
        }
        Ok(())
    }

    fn names(&mut self, span: Span, record: &mut Record<'a>) -> Read<Vec<Symbol>> {
        let mut names = Vec::new();
        self.records(span, record, |reader, record| match record.code {
            ENTRY => reader.symbol(&record.operands).map(|name| names.push(name)),
            other => unknown("record", other),
        })?;
        Ok(names)
    }

    fn module_record(&mut self, code: u32, operands: &[u64]) -> Read<()> {
        match code {
            module::VERSION => match Fields(operands).next()? {
                MODULE_VERSION => {}
                ..MODULE_VERSION => return too_old(),
                version => return unknown("version of a module", version),
            },
            module::TRIPLE => self.module.target_triple = owned_text(operands)?,
            module::DATA_LAYOUT => self.module.data_layout = owned_text(operands)?,
            module::SOURCE_FILENAME => self.module.source_filename = Some(owned_text(operands)?),
            module::ASM => {
                let lines = text(operands, &mut self.bytes)?.split_inclusive(|&byte| byte == b'\n');
                let target = std::mem::take(&mut self.assembly_target);
                let lines = lines.map(|line| AssemblyLine::new(line.strip_suffix(b"\n").unwrap_or(line), target));
                self.module.assembly.extend(lines);
            }
            module::ASM_PROPERTY => {
                let fields = &mut Fields(operands);
                let key = owned_text(fields.until_zero()?)?;
                let value = Some(self.symbol(fields.rest())?);
                match &key[..] {
                    codes::ASM_FEATURES => self.assembly_target.features = value,
                    codes::ASM_CPU => self.assembly_target.cpu = value,
                    _ => {
                        let key = key.escape_ascii().to_string();
                        return fail(format_args!("`{key:.200}` is no known property of assembly"));
                    }
                }
            }
            // The writer computes these anew.
            module::NAMES_OFFSET | module::HASH | module::GUID_LIST => {}
            _ => self.global_record(code, &mut Fields(operands))?,
        }
        Ok(())
    }

    /// A name in the string table.
    fn table_text(&mut self, offset: u64, len: u64) -> Read<&'a [u8]> {
        let rest = self.member.strings.get(narrow::<usize>(offset)?..).unwrap_or_default();
        let Some(name) = rest.get(..narrow(len)?) else { return fail("a name is outside the string table") };
        self.limits.spend(name.len())?;
        Ok(name)
    }

    fn table_name(&mut self, offset: u64, len: u64) -> Read<Option<Symbol>> {
        let name = self.table_text(offset, len)?;
        Ok(self.module.intern_name(name))
    }
}
