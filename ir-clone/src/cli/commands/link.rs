use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use ir_core::Module;

use crate::cli::driver::Driver;
use crate::cli::files;
use crate::cli::names::shown;
use crate::cli::step::Step;
use crate::cli::summary::{Summary, abridged_list, counted};
use crate::module::link::{LinkError, Linker};

/// Join whole modules into one, as llvm-link does
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ir-clone link main.bc parse.ll libutil.a -o program.bc\n  ir-clone link kernel.ll libdevice.bc --only-needed -o out.ll\n  ir-clone link @objects.txt -o program.bc"
)]
pub struct Args {
    /// The modules to join to FILE; of an archive, thin or not, every member. `@LIST` stands for the arguments in the file LIST
    #[arg(value_name = "OTHER")]
    others: Vec<PathBuf>,
    /// Treat each OTHER as a library, and take only the definitions that FILE needs and lacks
    #[arg(long)]
    only_needed: bool,
    /// Leave out the members of archives that hold no bitcode; give those to the final link yourself
    #[arg(long)]
    skip_machine_code: bool,
}

impl Step for Args {
    fn inputs(&self) -> Vec<&Path> {
        self.others.iter().map(PathBuf::as_path).collect()
    }

    fn takes_all_members(&self) -> bool {
        true
    }

    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let mut linker = Linker::new();
        linker.instructions(driver.insts()).skip_machine_code(self.skip_machine_code);
        let mut bytes = match driver.unread_file.take() {
            Some(file) => add_file(&mut linker, driver, &file, false)?,
            None => {
                linker.add(&driver.label, std::mem::take(module));
                0
            }
        };
        for path in &self.others {
            bytes += add_file(&mut linker, driver, path, self.only_needed)?;
        }
        driver.start_threads_for(bytes);
        let (linked, verified) = linker.link_and_verify().map_err(|error| match error {
            LinkError::MultiplyDefined { name, first, second } => {
                anyhow!("{} is defined in both {first} and {second}", shown(name))
            }
            LinkError::MachineCode { .. } => anyhow!("{error}; `--skip-machine-code` leaves such members out"),
            other => other.into(),
        })?;

        let mut summary = driver.summary("link");
        linked.warnings.iter().for_each(|warning| summary.note(format_args!("warning: {warning}")));
        if !linked.skipped.is_empty() {
            let members = counted(linked.skipped.len(), "member");
            summary.note(format_args!("left out {members} with no bitcode: {}", abridged_list(&linked.skipped)));
        }
        let definitions = linked.module.globals().filter(|global| !global.is_declaration());
        definitions.clone().for_each(|global| summary.did(global.name(), "linked"));
        let modules = counted(linked.inputs.len(), "module");
        let done = format!("linked {modules} into one of {}", counted(definitions.count(), "definition"));
        *module = linked.module;
        driver.note_new_module(verified);
        Ok(summary.done(done))
    }
}

/// Returns about how many bytes the file has.
fn add_file(linker: &mut Linker, driver: &Driver, path: &Path, is_library: bool) -> Result<u64> {
    if let Some(len) = driver.len_if_safe_to_defer(path) {
        let add = if is_library { Linker::add_library_file } else { Linker::add_file };
        add(linker, path);
        // A thin archive is small, whatever its members are.
        return Ok(if files::is_archive(path) { u32::MAX.into() } else { len });
    }
    let bytes = driver.read_bytes(path)?;
    let len = bytes.len() as u64;
    let add = if is_library { Linker::add_library_bytes } else { Linker::add_bytes };
    add(linker, files::label(path), bytes);
    Ok(len)
}
