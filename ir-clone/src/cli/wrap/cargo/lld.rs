//! rustc's own lld, as an optimiser and a code generator for bitcode. It has the same LLVM as rustc, and is given the
//! options that rustc gives that.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use ir_core::Module;
use rayon::prelude::*;

use crate::cli::files;
use crate::cli::wrap::cargo::archive;
use crate::cli::wrap::cargo::flags::{Lto, RustcFlags};
use crate::cli::wrap::cargo::incremental::Cache;
use crate::cli::wrap::process;
use crate::cli::wrap::transformer::hash;

/// What rustc sets for every crate on Linux, in `llvm_util.rs` and `PassWrapper.cpp`.
const RUSTCS_OPTIONS: [&str; 7] = [
    "-generate-arange-section",
    "-import-cold-multiplier=0.1",
    "-mergefunc-use-aliases",
    "-no-trap-after-noreturn",
    "-preserve-alignment-assumptions-during-inlining=false",
    "-trap-unreachable",
    "-x86-relax-relocations=false",
];

/// What lld is to do with each of some modules.
#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Stage {
    /// Optimise it for a later LTO, and give bitcode.
    PreLink,
    /// Finish that with ThinLTO among these modules, and generate code.
    ThinLto,
    /// Optimise it alone, and generate code.
    Compile,
    GenerateCode,
}

/// What lld made of a module.
#[derive(Clone)]
pub struct Compiled {
    pub object: Vec<u8>,
    /// The split debug info, if any.
    pub dwo: Option<Vec<u8>>,
}

pub struct Lld<'a> {
    /// The folder that has `rust-lld` and `rust-objcopy`.
    tools: PathBuf,
    flags: &'a RustcFlags,
    scratch: &'a Path,
    /// Whether the debug info goes in `.dwo` files.
    pub is_split: bool,
    pub cache: Option<Cache>,
}

impl<'a> Lld<'a> {
    pub fn find(rustc: &OsStr, flags: &'a RustcFlags, scratch: &'a Path) -> Result<Self> {
        let answer = process::output(Command::new(rustc).arg("--print=sysroot"))?;
        let sysroot = PathBuf::from(process::os_string(answer.stdout.trim_ascii_end().to_vec()));
        let targets = fs::read_dir(sysroot.join("lib/rustlib")).into_iter().flatten().flatten();
        let tools = targets.map(|target| target.path().join("bin")).find(|tools| tools.join("rust-lld").exists());
        let tools =
            tools.with_context(|| format!("{} has no rust-lld, as rustup's toolchains do", sysroot.display()))?;
        Ok(Self { tools, flags, scratch, is_split: false, cache: None })
    }

    /// Runs a stage on modules that have ThinLTO summaries. Of a symbol that several define, the first keeps it.
    pub fn run(&mut self, stage: Stage, modules: &[&[u8]]) -> Result<Vec<Compiled>> {
        // Under ThinLTO, each result depends on all the modules.
        let keys =
            if self.cache.is_some() && stage != Stage::ThinLto { self.keys(stage, modules)? } else { Vec::new() };
        let mut results: Vec<Option<Compiled>> = vec![None; modules.len()];
        if let Some(cache) = &mut self.cache {
            for (key, result) in keys.iter().zip(&mut results) {
                let dwo = cache.get(&format!("{key}.dwo"));
                *result = cache.get(key).map(|object| Compiled { object, dwo });
            }
        }
        let missing: Vec<_> = (0..modules.len()).filter(|&index| results[index].is_none()).collect();
        let batch: Vec<_> = missing.iter().map(|&index| modules[index]).collect();
        for (index, compiled) in missing.into_iter().zip(self.run_batch(stage, &batch)?) {
            if let Some((cache, key)) = self.cache.as_mut().zip(keys.get(index)) {
                compiled.dwo.iter().try_for_each(|dwo| cache.put(&format!("{key}.dwo"), dwo))?;
                cache.put(key, &compiled.object)?;
            }
            results[index] = Some(compiled);
        }
        Ok(results.into_iter().flatten().collect())
    }

    /// A result may lack a weak definition because another module has it, so its key says which others do.
    fn keys(&self, stage: Stage, modules: &[&[u8]]) -> Result<Vec<String>> {
        let symbols: Vec<_> = modules.par_iter().map(|module| archive::symbols(module)).collect::<Result<_>>()?;
        let mut first_definers = HashMap::new();
        let options = self.options(stage);
        let mut keys = Vec::new();
        for (index, (module, own)) in modules.iter().zip(&symbols).enumerate() {
            let is_first: Vec<_> =
                own.iter().map(|name| *first_definers.entry(name).or_insert(index) == index).collect();
            keys.push(format!("{:016x}", hash((stage, &options, module, is_first))));
        }
        Ok(keys)
    }

    fn run_batch(&self, stage: Stage, modules: &[&[u8]]) -> Result<Vec<Compiled>> {
        if modules.is_empty() {
            return Ok(Vec::new());
        }
        let folder = tempfile::tempdir_in(self.scratch)?;
        let mut args = self.options(stage);
        args.extend(write_inputs(folder.path(), modules)?);
        let dwo_folder = self.dwo_folder(modules)?.filter(|_| stage != Stage::PreLink);
        args.extend(dwo_folder.iter().map(|path| process::joined("--plugin-opt=dwo_dir=", path)));
        self.link(folder.path(), args)?;

        let result = |index: usize| {
            if stage == Stage::PreLink {
                // lld saves it with no summary.
                let optimized =
                    Module::from_bitcode(files::read(&folder.path().join(format!("{index}.bc.4.opt.bc")))?)?;
                return Ok(Compiled { object: optimized.to_thin_lto_bitcode()?, dwo: None });
            }
            // Task 0 is full LTO's.
            let dwo = dwo_folder.as_ref().map(|path| folder.path().join(path).join(format!("{}.dwo", index + 1)));
            let object = files::read(&folder.path().join(format!("out.lto.{index}.o")))?;
            Ok(Compiled { object, dwo: dwo.map(|path| files::read(&path)).transpose()? })
        };
        (0..modules.len()).into_par_iter().map(result).collect()
    }

    /// Objects name their `.dwo` files, and lld numbers those from 1 in each run. Packed ones are found by their ids.
    fn dwo_folder(&self, modules: &[&[u8]]) -> Result<Option<PathBuf>> {
        if !self.is_split {
            return Ok(None);
        } else if !self.flags.is_unpacked() {
            return Ok(Some("packed".into()));
        }
        Ok(Some(unpacked_folder(self.flags)?.join(format!("{:016x}", hash(modules)))))
    }

    /// Optimises modules as one program, and keeps the symbols that are not Rust's own or that `machine_code` needs.
    pub fn optimize_together(&self, modules: &[&[u8]], machine_code: &[PathBuf]) -> Result<Vec<Vec<u8>>> {
        let folder = tempfile::tempdir_in(self.scratch)?;
        let rusts_names = "_ZN*17h????????????????E; _ZN*17h????????????????E.*; _R[CIMNXY]*";
        fs::write(folder.path().join("exports"), format!("{{ global: *; local: {rusts_names}; }};"))?;
        let pipeline = if self.flags.lto() == Lto::Fat { "lto" } else { "thinlto" };
        // Only the objects are wanted, so it does not matter whether they make a shared library.
        let mut args: Vec<OsString> =
            ["-shared", "--noinhibit-exec", "--allow-multiple-definition"].map(Into::into).into();
        args.extend(["--version-script=exports", "--save-temps=prelink", "--strip-debug"].map(Into::into));
        args.extend(self.llvm_options(Some(pipeline), true));
        args.extend(write_inputs(folder.path(), modules)?);
        args.push("--whole-archive".into());
        args.extend(machine_code.iter().map(Into::into));
        self.link(folder.path(), args)?;
        let names =
            ["out.lto.o".into()].into_iter().chain((0..modules.len()).map(|index| format!("out.lto.{index}.o")));
        names.map(|name| folder.path().join(name)).filter(|path| path.exists()).map(|path| files::read(&path)).collect()
    }

    /// Adds the section in which rustc looks for the bitcode of a library.
    pub fn embed(&self, object: &[u8], bitcode: &[u8]) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir_in(self.scratch)?;
        fs::write(folder.path().join("object"), object)?;
        fs::write(folder.path().join("bitcode"), bitcode)?;
        let mut objcopy = Command::new(self.tools.join("rust-objcopy"));
        objcopy.args([
            "--add-section=.llvmbc=bitcode",
            "--set-section-flags=.llvmbc=contents,readonly,exclude",
            "object",
        ]);
        run_tool(objcopy.current_dir(folder.path()))?;
        files::read(&folder.path().join("object"))
    }

    fn options(&self, stage: Stage) -> Vec<OsString> {
        let (outputs, pipeline): (&[&str], _) = match stage {
            Stage::PreLink => (&["--save-temps=opt", "--lto-emit-llvm"], Some("thinlto-pre-link")),
            Stage::ThinLto => (&["--save-temps=prelink"], Some("thinlto")),
            Stage::Compile => (&["--save-temps=prelink"], Some("default")),
            Stage::GenerateCode => (&["--save-temps=prelink"], None),
        };
        // With `-r` every symbol stays. Unused internal functions are for the optimiser to drop.
        let own = ["-r", "--strip-debug", "-mllvm", "-compute-dead=false"].iter().chain(outputs).map(Into::into);
        own.chain(self.llvm_options(pipeline, stage == Stage::ThinLto)).collect()
    }

    fn llvm_options(&self, pipeline: Option<&str>, imports: bool) -> Vec<OsString> {
        let flags = self.flags;
        let level = flags.opt_level();
        let mut options: Vec<String> = RUSTCS_OPTIONS.map(String::from).into();
        let model = flags.last("-Crelocation-model").filter(|model| !["default", "pie"].contains(model));
        options.push(format!("-relocation-model={}", model.unwrap_or("pic")));
        options.extend(flags.last("-Ctarget-cpu").map(|cpu| format!("-mcpu={cpu}")));
        options.extend(flags.values("-Ctarget-feature").map(|features| format!("-mattr={features}")));
        if !["0", "1"].contains(&level) {
            options.push("-enable-merge-functions".into());
        }
        // A pipeline that is given as text has both vectorisers, so they are made to find nothing.
        if !["2", "3"].contains(&level) || flags.is_on("-Cno-vectorize-loops") {
            options.extend(["-force-vector-width=1".into(), "-force-vector-interleave=1".into()]);
        }
        if level != "3" || flags.is_on("-Cno-vectorize-slp") {
            options.push(format!("-slp-threshold={}", i32::MAX / 2));
        }
        options.extend(flags.values("-Cllvm-args").flat_map(str::split_whitespace).map(String::from));

        let passes = pipeline.map_or("verify".into(), |pipeline| format!("{pipeline}<O{level}>"));
        let number = if ["s", "z"].contains(&level) { "2" } else { level };
        // Beside a pipeline, `--lto-O` only says whether modules import from each other.
        let levels = [format!("--lto-O{}", if imports { "2" } else { "0" }), format!("--lto-CGO{number}")];
        let own = levels.into_iter().chain([format!("--lto-newpm-passes={passes}")]);
        own.chain(options.into_iter().flat_map(|option| ["-mllvm".into(), option])).map(Into::into).collect()
    }

    /// Relative paths are in `folder`, so that no result depends on its name.
    fn link(&self, folder: &Path, mut args: Vec<OsString>) -> Result<()> {
        args.splice(0..0, ["-flavor", "gnu", "-o", "out"].map(Into::into));
        let mut lld = Command::new(self.tools.join("rust-lld"));
        process::add_args(&mut lld, &args, folder)?;
        run_tool(lld.current_dir(folder))
    }
}

/// The folder for a crate's unpacked debug info.
pub fn unpacked_folder(flags: &RustcFlags) -> Result<PathBuf> {
    Ok(flags.out_dir()?.join(format!("{}.dwo", flags.file_stem())))
}

fn write_inputs(folder: &Path, modules: &[&[u8]]) -> Result<Vec<OsString>> {
    let mut names = Vec::new();
    for (index, module) in modules.iter().enumerate() {
        let name = format!("{index}.bc");
        fs::write(folder.join(&name), module).with_context(|| format!("cannot write in {}", folder.display()))?;
        names.push(name.into());
    }
    Ok(names)
}

/// Only a failure is shown. The warnings are about the link, whose output is not used.
fn run_tool(tool: &mut Command) -> Result<()> {
    let answer = process::output(tool)?;
    let said = String::from_utf8_lossy(&answer.stderr);
    ensure!(
        answer.status.success(),
        "{} failed with {}:\n{}",
        tool.get_program().display(),
        answer.status,
        said.trim_end()
    );
    Ok(())
}
