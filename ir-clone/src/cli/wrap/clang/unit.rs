//! One translation unit: the front end writes IR, the steps run, and the result is compiled.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Output, Stdio};

use anyhow::{Context, Result, ensure};
use ir_core::Module;
use serde_json::json;

use crate::cli::files;
use crate::cli::wrap::clang::environment::Environment;
use crate::cli::wrap::clang::job::{ClangJob, NO_PASSES};
use crate::cli::wrap::clang::side_files::{self, SideFile};
use crate::cli::wrap::clang::{back_end, diagnostics, fat_lto};
use crate::cli::wrap::process::{self, contains};
use crate::cli::wrap::transformer::{Transformer, Writer};

pub struct Unit<'a> {
    transformer: &'a Transformer,
    environment: &'a Environment,
    /// The driver's job, with the steps' files among its dependencies.
    source: ClangJob,
    /// What messages call it.
    label: String,
    /// A copy of the source, if that is standard input.
    piped_source: Option<PathBuf>,
}

/// The front end's part of a compilation.
struct FrontEnd {
    job: ClangJob,
    printed: Output,
    /// Where its IR is.
    file: PathBuf,
}

impl<'a> Unit<'a> {
    pub fn new(transformer: &'a Transformer, environment: &'a Environment, job: &ClangJob) -> Result<Self> {
        let input = job.input()?;
        let is_temporary = Path::new(input).starts_with(&environment.scratch);
        let label = files::label(job.value("-main-file-name").filter(|_| is_temporary).unwrap_or(input).as_ref());
        let mut piped_source = None;
        if input == "-" || input == "/dev/stdin" {
            let copy = environment.scratch.join("source");
            files::write_bytes(&copy, &files::read(Path::new("-"))?)?;
            piped_source = Some(copy);
        }
        let named_source = piped_source.is_none().then_some(input);
        for file in job.values("-include").chain(job.values("-imacros")).chain(named_source) {
            let is_pipe = files::is_pipe(&environment.path(file));
            ensure!(!is_pipe, "cannot transform {label}: `wrap` reads {} twice, and it is a pipe", file.display());
        }
        let mut source = job.clone();
        // `-H` would list such files among the headers.
        let has_dependencies = job.has("-dependency-file") || job.has("--show-includes");
        for file in transformer.inputs().into_iter().filter(|_| has_dependencies) {
            source = source.with([process::joined("-fdepfile-entry=", environment.path_for_job(file)?)]);
        }
        Ok(Self { transformer, environment, source, label, piped_source })
    }

    pub fn compile(&self) -> Result<ExitStatus> {
        let front = self.run_front_end()?;
        if !front.printed.status.success() {
            // An error of the optimiser's does not keep the source job from finding those of code generation.
            let plain = self.is_after_optimizer().then(|| self.run_source_job_for_messages()).transpose()?;
            let printed = plain.filter(|plain| !plain.status.success()).unwrap_or(front.printed);
            process::replay(&printed);
            return Ok(printed.status);
        }
        let input = files::read(&front.file).with_context(|| format!("clang wrote no IR for {}", self.label))?;
        if self.is_finished_by_front_end() {
            let write: Writer = if self.source.has("-emit-llvm-bc") { write_bitcode } else { write_text };
            let changed = self.transform(&input, &self.label, write)?;
            process::replay(&front.printed);
            self.write_ir(&front, changed.as_deref().unwrap_or(&input), changed.is_some())?;
            return Ok(front.printed.status);
        }
        let changed = self.transform(&input, &self.label, write_without_summary)?;
        match self.transform_embedded(&input, changed)? {
            Some(bitcode) => {
                self.run_back_end(&front, &bitcode).with_context(|| format!("cannot transform {}", self.label))
            }
            // Only the source job gives the very same file: bitcode lacks the order of uses, for one thing.
            None => process::status(self.environment.command(&self.source)?.stdin(self.source_stream()?)),
        }
    }

    fn is_after_optimizer(&self) -> bool {
        self.transformer.options.after_optimizer
    }

    /// With nothing left to do but to write IR, clang would drop the summary that LTO needs.
    fn is_finished_by_front_end(&self) -> bool {
        self.is_after_optimizer() && self.source.code_action().is_some_and(|action| action.starts_with("-emit-llvm"))
    }

    fn source_stream(&self) -> Result<Stdio> {
        Ok(match &self.piped_source {
            Some(copy) => File::open(copy)?.into(),
            None => Stdio::inherit(),
        })
    }

    fn run_on_source(&self, job: &ClangJob) -> Result<Output> {
        process::output(self.environment.command(job)?.stdin(self.source_stream()?))
    }

    fn run_source_job_for_messages(&self) -> Result<Output> {
        self.run_on_source(&self.source.clone().with_output(self.environment.scratch.join("unused")))
    }

    fn run_front_end(&self) -> Result<FrontEnd> {
        let file = self.environment.scratch.join("before-steps");
        let mut job = self.source.clone().with_output(&file);
        if !self.is_finished_by_front_end() {
            // The back end adds these.
            job = job.without_prefix("-fembed-offload-object=").without_prefix("-fembed-bitcode");
            // The writer of bitcode would split a fat LTO object's machine code as it does the part for LTO.
            job = job.with_action(if self.has_embedded_object() { "-emit-llvm" } else { "-emit-llvm-bc" });
            job = job.with((!self.is_after_optimizer()).then_some(NO_PASSES));
        }
        let mut printed = self.run_on_source(&job)?;
        // For the symbol table of bitcode, clang reads assembly at file scope with no processor and no include folders.
        // Older releases name no place in those errors, and succeed.
        let says = |text| contains(&printed.stderr, text);
        let has_read_assembly = says("<inline asm>") || printed.status.success() && says("error: ");
        if has_read_assembly && !self.is_finished_by_front_end() {
            job = job.with_action("-emit-llvm");
            printed = self.run_on_source(&job)?;
        }
        Ok(FrontEnd { job, printed, file })
    }

    fn transform(&self, input: &[u8], label: &str, write: Writer) -> Result<Option<Vec<u8>>> {
        let transformed = self.transformer.transform(input, label, write)?;
        self.transformer.publish(&transformed.report)?;
        Ok(transformed.changed)
    }

    /// Whether the optimiser has put a copy of the module in it.
    fn has_embedded_object(&self) -> bool {
        self.is_after_optimizer() && self.source.has("-ffat-lto-objects") && self.source.has_prefix("-flto")
    }

    /// Runs the steps on that copy too. `changed` is what they made of `input`, the module around it.
    fn transform_embedded(&self, input: &[u8], changed: Option<Vec<u8>>) -> Result<Option<Vec<u8>>> {
        if !self.has_embedded_object() {
            return Ok(changed);
        }
        let mut module = Module::read(changed.as_deref().unwrap_or(input))?;
        let label = format!("{} (for LTO)", self.label);
        let Some(copy) = self.transform(fat_lto::bitcode(&module)?, &label, write_bitcode)? else { return Ok(changed) };
        fat_lto::set_bitcode(&mut module, &copy)?;
        write_without_summary(&mut module).map(Some)
    }

    fn write_ir(&self, front: &FrontEnd, ir: &[u8], is_changed: bool) -> Result<()> {
        let trace = |job| side_files::trace_file(job, self.environment).map(|file| self.environment.path(file));
        if let Some((written, wanted)) = trace(&front.job).zip(trace(&self.source)).filter(|(a, b)| a != b) {
            files::write_bytes(&wanted, &files::read(&written)?)?;
        }
        // This file has the summary of the old code. A linker takes the whole object in its place.
        if let Some(file) = self.source.joined_values("-fthin-link-bitcode=").last().filter(|_| is_changed) {
            files::write_bytes(&self.environment.path(file), ir)?;
        }
        files::write_bytes(&self.source.output_file().map_or("-".into(), |file| self.environment.path(file)), ir)
    }

    fn run_back_end(&self, front: &FrontEnd, bitcode: &[u8]) -> Result<ExitStatus> {
        let job = back_end::job(&self.source, bitcode)?.with(diagnostics::WITHOUT_PLACES);
        let job = job.with(self.is_after_optimizer().then_some(NO_PASSES));
        let side_files = SideFile::read_all(&self.source, &front.job, self.environment)?;
        let file = self.environment.scratch.join("after-steps");
        files::write_bytes(&file, bitcode)?;

        let probe = job.clone().with(diagnostics::all_warnings());
        let mut printed = self.run_on_ir(&probe, &file)?;
        let mut before = front.printed.clone();
        if !diagnostics::is_silent(&printed) {
            // These two write the side files too, so the job that counts runs last.
            let unchanged = self.run_on_ir(&probe.with_output(self.environment.scratch.join("unused")), &front.file)?;
            let plain = self.run_source_job_for_messages()?;
            let is_worded_by_plain = diagnostics::are_alike(&printed, &unchanged);
            if is_worded_by_plain && !plain.status.success() {
                process::replay(&plain);
                return Ok(plain.status);
            }
            let job = job.with(diagnostics::silenced_by_pragmas(&unchanged, &plain));
            printed = self.run_on_ir(&job.with(is_worded_by_plain.then_some("-w")), &file)?;
            if is_worded_by_plain && printed.status.success() {
                before.stderr = plain.stderr;
                printed.stderr.clear();
            }
            printed.stderr = diagnostics::with_file_name(&printed.stderr, &self.label);
        }
        process::replay(&before);
        process::replay(&printed);
        if printed.status.success() {
            side_files.into_iter().try_for_each(SideFile::complete)?;
        }
        Ok(printed.status)
    }

    /// The job finds `file` under the name of the source, since LLVM puts the name of its input in some outputs.
    fn run_on_ir(&self, job: &ClangJob, file: &Path) -> Result<Output> {
        if self.piped_source.is_some() {
            return process::output(self.environment.command(job)?.stdin(File::open(file)?));
        }
        // The overlay is JSON.
        let mut job = job.clone();
        let index = job.input_index()? + 2;
        job.args[index] = job.args[index].to_string_lossy().into_owned().into();
        let folder = self.environment.folder_as_clang_names_it()?;
        let name = folder.join(job.value("-working-directory").unwrap_or_default()).join(&job.args[index]);
        let entry = json!({
            "type": "file",
            "name": serde_json::to_value(name)?,
            "external-contents": serde_json::to_value(file)?,
            "use-external-name": false,
        });
        let overlay = self.environment.scratch.join("overlay");
        fs::write(&overlay, json!({ "version": 0, "roots": [entry] }).to_string())?;
        // CodeView records the job's arguments, which should be the same in each build.
        let overlay_name = if cfg!(unix) { OsStr::new("/dev/stdin") } else { overlay.as_os_str() };
        let job = job.with(["-ivfsoverlay".as_ref(), overlay_name]);
        process::output(self.environment.command(&job)?.stdin(File::open(&overlay)?))
    }
}

fn write_bitcode(module: &mut Module) -> Result<Vec<u8>> {
    Ok(module.to_bitcode()?)
}

fn write_text(module: &mut Module) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    module.write_to(&mut text)?;
    Ok(text)
}

/// The back end writes a summary of its own, where one is wanted.
fn write_without_summary(module: &mut Module) -> Result<Vec<u8>> {
    module.set_lto_summary(false);
    write_bitcode(module)
}
