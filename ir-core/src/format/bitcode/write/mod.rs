//! The bitcode writer: IR to records.
//!
//! 1. One walk over the module assigns IDs to all types, globals, constants, attributes and metadata (`numbering.rs`).
//! 2. The module-level blocks are written, and then the function blocks.
//!
//! Every constant and node is module-level, so a body depends on no other. A large module's bodies are therefore cut
//! into chunks, which workers write to separate buffers while the calling thread writes the module-level blocks.
//! The records of its metadata nodes are cut in the same way.
//!
//! Each record has the oldest layout that holds its contents, which every later release reads too.

mod attributes;
mod body;
mod constants;
mod debug_nodes;
mod forms;
mod globals;
mod insts;
mod metadata;
mod numbering;
mod summary;
mod table;
mod types;

use std::borrow::Cow;

use self::forms::BlockForms;
use self::numbering::ValueEnumerator;
use super::codes::{self, ENTRY, MAGIC, MODULE_VERSION, WRAPPER_MAGIC, block, identification, module};
use super::error::{Written, unrepresentable};
use super::stream::write::{BitWriter, Block, BlockForm};
use crate::analysis::DataLayout;
use crate::format::lto;
use crate::format::lto::identity::{source_filename, with_names, without_stale_guids};
use crate::format::lto::summary::Summary;
use crate::ir::{Align, AssemblyTarget, AttrKind, AttrSlot, Attribute, FunctionRef, Module, Symbol};
use crate::parallel;
use crate::spec::attachments::AttachmentKind;
use crate::spec::release::Releases;
use crate::spec::targets::Triple;

const WRAPPER_LEN: usize = 20;

/// The read-only state that all blocks are written from.
struct Writer<'m> {
    module: &'m Module,
    releases: Releases,
    /// LLVM's default layout, if neither the module nor its triple gives one.
    layout: DataLayout,
    numbers: ValueEnumerator<'m>,
    forms: BlockForms,
}

pub fn file(module: &Module, has_summary: bool) -> Written<Vec<u8>> {
    let module = with_alignments_in_headers(module);
    if !has_summary {
        return file_of(&[(module, None)]);
    }
    let mut named = with_names(&module)?;
    if module.source_filename.as_deref() != Some(source_filename(&module)) {
        named.to_mut().source_filename = Some(source_filename(&module).into());
    }
    let parts = if lto::needs_splitting(&named) {
        lto::split::into_modules(named.into_owned())?.into_iter().map(Cow::Owned).collect()
    } else {
        vec![named]
    };
    let mut summarized = Vec::new();
    for part in parts.into_iter().map(without_stale_guids) {
        let summary = Summary::of(&part)?;
        summarized.push((part, Some(summary)));
    }
    file_of(&summarized)
}

/// Text may give a function's alignment in its attribute group. Bitcode has it only in the function's record.
fn with_alignments_in_headers(module: &Module) -> Cow<'_, Module> {
    let mut moved = Cow::Borrowed(module);
    for function in module.functions() {
        if let Some(&Attribute::Int(_, bytes)) = function.attrs(AttrSlot::Function).get(AttrKind::Align) {
            moved.to_mut().edit(function.id()).remove_attr(AttrSlot::Function, AttrKind::Align);
            moved.to_mut().global_mut(function.id()).align = Align::new(bytes);
        }
    }
    moved
}

/// The modules share one string table.
fn file_of(modules: &[(Cow<'_, Module>, Option<Summary>)]) -> Written<Vec<u8>> {
    let cpu_type = wrapper_cpu_type(Triple::new(&modules[0].0.target_triple));
    let header = vec![0; cpu_type.map_or(0, |_| WRAPPER_LEN)];
    let mut bits = BitWriter::after([&header, &MAGIC[..]].concat());
    let mut strings = Vec::new();
    for (position, (module, summary)) in modules.iter().enumerate() {
        let releases = module.dialect.releases;
        let layout = DataLayout::of(module).unwrap_or_default();
        let numbers = ValueEnumerator::of(module)?;
        bits.expect(numbers.metadata.estimated_bytes(module) + module.functions().map(estimated_bytes).sum::<usize>());
        let writer = Writer { module, releases, layout, forms: BlockForms::new(&numbers), numbers };
        writer.identification(&mut bits.block(&BlockForm::new(block::IDENTIFICATION, [])));
        let mut block = bits.block(&writer.forms.module);
        writer.module_block(&mut block, &mut strings)?;
        if let Some(summary) = summary {
            writer.summary(summary, &mut block, &mut strings);
        }
        drop(block);
        if position + 1 == modules.len() {
            bits.block(&writer.forms.strings).blob_record(ENTRY, &[], [&strings[..]]);
        }
    }

    let mut bytes = bits.finish();
    let Ok(len) = u32::try_from(bytes.len() - header.len()) else { return unrepresentable("the module takes 4 GiB") };
    if let Some(cpu_type) = cpu_type {
        let fields = [u32::from_le_bytes(*WRAPPER_MAGIC), 0, WRAPPER_LEN as u32, len, cpu_type];
        bytes[..WRAPPER_LEN].copy_from_slice(fields.map(u32::to_le_bytes).as_flattened());
        bytes.resize(bytes.len().next_multiple_of(16), 0);
    }
    Ok(bytes)
}

/// A little more than most functions take, with their names and their locations.
fn estimated_bytes(function: FunctionRef<'_>) -> usize {
    32 + function.global().name().len() + 20 * function.inst_capacity()
}

/// Mach-O's number for the architecture, if the target is one whose tools expect Darwin's wrapper.
fn wrapper_cpu_type(triple: Triple<'_>) -> Option<u32> {
    const WIDE: u32 = 1 << 24;
    (triple.has("apple") || triple.has("darwin") || triple.has("macho")).then(|| match triple.arch() {
        "i386" | "i486" | "i586" | "i686" => 7,
        "x86_64" | "x86_64h" => 7 | WIDE,
        arch if arch.starts_with("armv") || arch.starts_with("thumb") || arch == "arm" => 12,
        "powerpc" | "ppc" => 18,
        "powerpc64" | "ppc64" => 18 | WIDE,
        // `CPU_TYPE_ANY`, which LLVM writes for AArch64 too.
        _ => u32::MAX,
    })
}

impl<'m> Writer<'m> {
    fn identification(&self, out: &mut Block<'_>) {
        let oldest = self.releases.oldest.number();
        let newest = self.releases.newest.number();
        let range = if oldest == newest { oldest.to_string() } else { format!("{oldest}-{newest}") };
        let producer = format!("LLVM{range} {} {}", codes::OUR_PRODUCER, env!("CARGO_PKG_VERSION"));
        out.text_record(identification::PRODUCER, &mut Vec::new(), producer.as_bytes());
        out.record(identification::EPOCH, &[0]);
    }

    fn module_block(&self, out: &mut Block<'_>, strings: &mut Vec<u8>) -> Written {
        let Self { module, forms, .. } = self;
        let functions: Vec<_> = module.functions().filter(|function| !function.is_declaration()).collect();
        let size = |function: &FunctionRef<'_>| function.inst_capacity();
        let count = parallel::chunk_count(functions.iter().map(size).sum(), parallel::MIN_CHUNK_INSTS);
        if count == 1 {
            let mut scratch = body::Scratch::default();
            self.module_level_blocks(out, strings)?;
            return functions.iter().try_for_each(|&it| self.body(it, &mut out.block(&forms.function), &mut scratch));
        }
        let write_chunk = |chunk: &[FunctionRef<'m>]| {
            let mut bits = BitWriter::default();
            bits.expect(chunk.iter().copied().map(estimated_bytes).sum());
            let mut scratch = body::Scratch::default();
            let mut write = |&it| self.body(it, &mut bits.block_for(&forms.module, &forms.function), &mut scratch);
            chunk.iter().try_for_each(&mut write).map(|()| bits)
        };
        let chunks = parallel::chunks(&functions, count, size);
        let (module_level, bodies) = parallel::join(chunks, write_chunk, || self.module_level_blocks(out, strings));
        module_level?;
        bodies.into_iter().try_for_each(|bits| bits.map(|bits| out.append(bits)))
    }

    /// The contents of the module block before the bodies. They end with a sub-block, and so are word-aligned.
    fn module_level_blocks(&self, out: &mut Block<'_>, strings: &mut Vec<u8>) -> Written {
        let Self { module, numbers, forms, .. } = self;
        out.record(module::VERSION, &[MODULE_VERSION]);
        out.block_info(&[&forms.function, &forms.names, &forms.attachments]);
        self.types(&mut out.block(&forms.types));
        self.attributes(out)?;
        self.settings(out);
        self.globals(out, strings)?;
        self.constants(&mut out.block(&forms.constants))?;
        let mut kinds = out.block(&forms.metadata_kinds);
        let dbg = numbers.needs_dbg_kind.then(|| AttachmentKind::Dbg.keyword().as_bytes());
        let names = numbers.kinds.items().iter().map(|&kind| module.symbol(kind).as_bytes());
        for (number, name) in (0..).zip(names.chain(dbg)) {
            kinds.text_record(codes::metadata::KIND, &mut vec![number], name);
        }
        drop(kinds);
        self.metadata(&mut out.block(&forms.metadata))?;
        self.names(out, block::BUNDLE_TAGS, &[], numbers.bundle_tags.items());
        self.names(out, block::SYNC_SCOPES, &codes::SYNC_SCOPES, numbers.sync_scopes.items());
        Ok(())
    }

    fn settings(&self, out: &mut Block<'_>) {
        let module = self.module;
        let texts = [(module::TRIPLE, &module.target_triple), (module::DATA_LAYOUT, &module.data_layout)];
        let source = module.source_filename.as_ref().map(|name| (module::SOURCE_FILENAME, name));
        for (code, text) in texts.into_iter().filter(|(_, text)| !text.is_empty()).chain(source) {
            out.text_record(code, &mut Vec::new(), text);
        }
        for run in module.assembly.chunk_by(|first, second| first.target == second.target) {
            let AssemblyTarget { features, cpu } = run[0].target;
            for (key, value) in [(codes::ASM_FEATURES, features), (codes::ASM_CPU, cpu)] {
                let property = value.map(|value| [key, b"\0", &module.symbol(value)].concat());
                property.into_iter().for_each(|text| out.text_record(module::ASM_PROPERTY, &mut Vec::new(), &text));
            }
            let ended = run.iter().flat_map(|line| [line.text.strip_suffix(b"\n").unwrap_or(&line.text), b"\n"]);
            out.text_record(module::ASM, &mut Vec::new(), &ended.collect::<Vec<_>>().concat());
        }
    }

    /// Writes a block that lists the `fixed` names and then the module's `own`, unless the module has none.
    fn names(&self, out: &mut Block<'_>, block_id: u32, fixed: &[&str], own: &[Symbol]) {
        if !own.is_empty() {
            let form = BlockForm::new(block_id, []);
            let mut out = out.block(&form);
            let own = own.iter().map(|&name| self.module.symbol(name).as_bytes());
            for name in fixed.iter().map(|name| name.as_bytes()).chain(own) {
                out.text_record(ENTRY, &mut Vec::new(), name);
            }
        }
    }
}
