//! Running the steps on the codegen units of a crate, and replacing the objects that rustc has made of them.
//!
//! With `-Csave-temps`, rustc leaves beside each `NAME.rcgu.o` its bitcode from before the optimiser,
//! `NAME.rcgu.no-opt.bc`, and from after it, `NAME.rcgu.bc`.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use ir_core::{Module, bitcode};
use rayon::prelude::*;

use crate::cli::driver::start_threads;
use crate::cli::files;
use crate::cli::tool::Tool;
use crate::cli::wrap::cargo::archive;
use crate::cli::wrap::cargo::flags::{Lto, RustcFlags};
use crate::cli::wrap::cargo::incremental::Store;
use crate::cli::wrap::cargo::lld::{self, Compiled, Lld, Stage};
use crate::cli::wrap::cargo::stop::Stop;
use crate::cli::wrap::hooks::Settings;
use crate::cli::wrap::process;
use crate::cli::wrap::transformer::Writer;

/// How the name of each object that rustc generates ends.
pub const OBJECT_ENDING: &str = ".rcgu.o";

/// One call of rustc that generates code.
pub struct Crate<'a> {
    pub tool: &'a Tool,
    pub settings: Settings,
    pub rustc: OsString,
    /// As the user gave them.
    pub flags: &'a RustcFlags,
    pub stop: Stop,
    pub scratch: &'a Path,
}

struct CodegenUnit<'a> {
    object: &'a Path,
    name: String,
    bitcode: Vec<u8>,
    is_changed: bool,
}

const WITH_SUMMARY: Writer = |module| Ok(module.to_thin_lto_bitcode()?);

impl Crate<'_> {
    /// Replaces those of the crate's `objects` whose code the steps change. Returns whether there are any.
    pub fn transform(&self, objects: &[PathBuf]) -> Result<bool> {
        start_threads(None);
        let store = Store::of(self.flags, self.settings.is_after_optimizer())?;
        let context = || format!("cannot transform {}", self.flags.crate_name());
        let mut units = self.read_units(objects, store.as_ref()).with_context(context)?;
        self.run_steps(&mut units)?;
        let is_changed = units.iter().any(|unit| unit.is_changed);
        if is_changed {
            if self.stop == Stop::BeforeOptimizer {
                // The allocator's shim is bitcode then, too.
                let others = objects.iter().filter(|&object| units.iter().all(|unit| unit.object != object));
                for object in others.collect::<Vec<_>>() {
                    let bitcode = files::read(&object.with_extension("bc"))?;
                    units.push(CodegenUnit { object, name: String::new(), bitcode, is_changed: false });
                }
            }
            self.replace_objects(units, store.as_ref()).with_context(context)?;
        }
        Ok(is_changed)
    }

    /// Like [`transform`](Self::transform), for the objects that rustc has put in an archive. It leaves that as it is.
    pub fn transform_objects_of(&self, archive: &Path, stem: &str) -> Result<bool> {
        let entries = bitcode::archive_entries(fs::File::open(archive)?)?.unwrap_or_default();
        let names = entries.into_iter().map(|entry| entry.name);
        let own = names.filter(|name| archive::is_own(name, stem) && name.ends_with(OBJECT_ENDING));
        let archive = std::path::absolute(archive)?;
        self.transform(&own.map(|name| archive.with_file_name(name)).collect::<Vec<_>>())
    }

    pub fn lld(&self) -> Result<Lld<'_>> {
        Lld::find(&self.rustc, self.flags, self.scratch)
    }

    fn read_units<'a>(&self, objects: &'a [PathBuf], store: Option<&Store>) -> Result<Vec<CodegenUnit<'a>>> {
        let mut kept = store.map(Store::modules).transpose()?;
        let mut units = Vec::new();
        for object in objects {
            let name = unit_name(object, store.is_some());
            let unoptimized = object.with_extension("no-opt.bc");
            let is_new = unoptimized.exists();
            let old = kept.as_mut().filter(|_| !is_new).and_then(|kept| kept.get(&name));
            if !is_new && old.is_none() && is_allocator_shim(object)? {
                continue;
            }
            let file = if self.settings.is_after_optimizer() { object.with_extension("bc") } else { unoptimized };
            let bitcode = if file.exists() {
                let bitcode = files::read(&file)?;
                kept.iter_mut().try_for_each(|kept| kept.put(&name, &bitcode))?;
                bitcode
            } else {
                let cause = "does a wrapper take it from a cache?";
                old.with_context(|| format!("rustc has left no bitcode for {}; {cause}", object.display()))?
            };
            units.push(CodegenUnit { object, name, bitcode, is_changed: false });
        }
        if let Some((store, kept)) = store.zip(kept) {
            kept.drop_unused()?;
            store.commit()?;
        }
        Ok(units)
    }

    fn run_steps(&self, units: &mut [CodegenUnit]) -> Result<()> {
        let crate_name = self.flags.crate_name();
        self.settings.with_transformer(self.tool, |transformer| {
            // After one failure no other unit is begun, as each would leave a file for its error.
            let failed = AtomicBool::new(false);
            let transform = |unit: &CodegenUnit| {
                if failed.load(Ordering::Relaxed) {
                    return None;
                }
                let own_part = unit.name.strip_prefix(&format!("{crate_name}.")).unwrap_or(&unit.name);
                let result = transformer.transform(&unit.bitcode, &format!("{crate_name}.{own_part}"), WITH_SUMMARY);
                failed.fetch_or(result.is_err(), Ordering::Relaxed);
                Some(result)
            };
            let results: Vec<_> = units.par_iter().map(transform).collect();
            let results: Vec<_> = results.into_iter().flatten().collect::<Result<_>>()?;
            for (unit, transformed) in units.iter_mut().zip(results) {
                transformer.publish(&transformed.report)?;
                if let Some(bitcode) = transformed.changed {
                    unit.bitcode = bitcode;
                    unit.is_changed = true;
                }
            }
            Ok(())
        })
    }

    /// Gives each new object the form of the old one: bitcode for LTO, machine code, or machine code with bitcode in it.
    fn replace_objects(&self, mut units: Vec<CodegenUnit>, store: Option<&Store>) -> Result<()> {
        let is_optimized = self.settings.is_after_optimizer();
        self.flags.check_options(is_optimized)?;
        let sample = files::read(units[0].object)?;
        let is_for_lto = self.flags.has_whole_program_lto() || self.flags.is_on("-Clinker-plugin-lto");
        let wants_bitcode = is_for_lto && archive::is_bitcode(&sample);
        let wants_both = !archive::is_bitcode(&sample) && bitcode::members(&sample).is_ok();
        let is_local_lto = self.flags.lto() == Lto::Local && !wants_bitcode;

        // No unit is finished if rustc has stopped early. And under ThinLTO the units share names that are made from
        // their hashes, so old and new ones do not fit together.
        if self.stop == Stop::BeforeOptimizer || is_local_lto && (!is_optimized || wants_both) {
            units.par_iter_mut().filter(|unit| !unit.is_changed).try_for_each(|unit| {
                unit.bitcode = WITH_SUMMARY(&mut Module::from_bitcode(&unit.bitcode)?)?;
                anyhow::Ok(())
            })?;
        } else {
            units.retain(|unit| unit.is_changed);
        }
        let mut lld = self.lld()?;
        lld.is_split = units.iter().any(|unit| unit.object.with_extension("dwo").exists());
        lld.cache = store.map(Store::results).transpose()?;
        if store.is_none() {
            _ = fs::remove_dir_all(lld::unpacked_folder(self.flags)?);
        }

        let modules: Vec<_> = units.iter().map(|unit| &*unit.bitcode).collect();
        let needs_pre_link = !is_optimized && (wants_bitcode || wants_both || is_local_lto);
        let pre_linked = if needs_pre_link { lld.run(Stage::PreLink, &modules)? } else { Vec::new() };
        let for_lto = if needs_pre_link { pre_linked.iter().map(|it| &*it.object).collect() } else { modules.clone() };
        let results = if wants_bitcode {
            for_lto.iter().map(|bitcode| Compiled { object: bitcode.to_vec(), dwo: None }).collect()
        } else if is_optimized {
            lld.run(Stage::GenerateCode, &modules)?
        } else if is_local_lto {
            lld.run(Stage::ThinLto, &for_lto)?
        } else {
            lld.run(Stage::Compile, &modules)?
        };
        for ((unit, result), bitcode) in units.iter().zip(results).zip(&for_lto) {
            let object = if wants_both { lld.embed(&result.object, bitcode)? } else { result.object };
            // This makes a new file. The old one may be a link to rustc's incremental cache.
            files::write_bytes(unit.object, &object)?;
            result.dwo.iter().try_for_each(|dwo| files::write_bytes(&unit.object.with_extension("dwo"), dwo))?;
        }
        lld.cache.map_or(Ok(()), |cache| cache.drop_unused())
    }
}

/// The name of the codegen unit in `STEM.NAME.rcgu.o`. Under incremental compilation a random word follows it.
fn unit_name(object: &Path, is_incremental: bool) -> String {
    let file = object.file_name().unwrap_or_default().to_string_lossy();
    let name = file.trim_end_matches(OBJECT_ENDING).split_once('.').map_or(&*file, |(_, name)| name);
    name.rsplit_once('.').filter(|_| is_incremental).map_or(name, |(name, _)| name).to_owned()
}

/// rustc adds this object to a program, to name its allocator. Its symbols are in the made-up crate `__rustc`.
fn is_allocator_shim(object: &Path) -> Result<bool> {
    let symbols = archive::symbols(&files::read(object)?)?;
    Ok(!symbols.is_empty() && symbols.iter().all(|name| process::contains(name, "7___rustc")))
}
