use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use ir_core::Module;
use ir_core::bitcode;

use crate::cli::driver::Driver;
use crate::cli::files;
use crate::cli::input::InputSelection;
use crate::cli::names::shown;
use crate::cli::step::Step;
use crate::cli::summary::{Summary, counted};
use crate::module::link::{LinkError, Linker};

/// Join whole modules into one, as llvm-link does
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ir-clone link main.bc parse.ll libutil.a -o program.bc\n  ir-clone link kernel.ll libdevice.bc --only-needed -o out.ll"
)]
pub struct Args {
    /// The modules to join to FILE; of an archive, every member that holds bitcode
    #[arg(value_name = "OTHER")]
    others: Vec<PathBuf>,
    /// Treat each OTHER as a library, and take only the definitions that FILE needs and lacks
    #[arg(long)]
    only_needed: bool,
}

impl Step for Args {
    fn inputs(&self) -> Vec<&Path> {
        self.others.iter().map(PathBuf::as_path).collect()
    }

    fn takes_all_members(&self) -> bool {
        true
    }

    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let unread_archive = driver.unread_archive.take();
        let mode = if self.only_needed { LinkMode::Library } else { LinkMode::Whole };
        let own = unread_archive.iter().map(|path| (path, LinkMode::RestOfFile));
        let mut inputs = Vec::new();
        for (path, mode) in own.chain(self.others.iter().map(|path| (path, mode))) {
            inputs.push((path, mode, driver.read_bytes(path)?));
        }
        let mut linker = Linker::new();
        let mut count = 1;
        linker.add(&driver.label, module.clone());
        for (path, mode, bytes) in &inputs {
            count += add_file(&mut linker, driver, path, *mode, bytes)?;
        }
        let linked = linker.link().map_err(|error| match error {
            LinkError::MultiplyDefined { name, first, second } => {
                anyhow!("{} is defined in both {first} and {second}", shown(name))
            }
            other => other.into(),
        })?;

        let mut summary = driver.summary("link");
        linked.warnings.iter().for_each(|warning| summary.note(format_args!("warning: {warning}")));
        let definitions = linked.module.globals().filter(|global| !global.is_declaration());
        definitions.clone().for_each(|global| summary.did(global.name(), "linked"));
        let done =
            format!("linked {} into one of {}", counted(count, "module"), counted(definitions.count(), "definition"));
        *module = linked.module;
        Ok(summary.done(done))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum LinkMode {
    RestOfFile,
    Whole,
    Library,
}

/// Returns how many modules the file adds.
fn add_file<'a>(
    linker: &mut Linker<'a>,
    driver: &Driver,
    path: &Path,
    mode: LinkMode,
    bytes: &'a [u8],
) -> Result<usize> {
    let label = files::label(path);
    if !bitcode::is_binary(bytes) {
        let (module, _) = driver.load(bytes.to_vec(), path, InputSelection::default())?;
        let add = if mode == LinkMode::Library { Linker::add_library } else { Linker::add };
        add(linker, label, module);
        return Ok(1);
    }
    let cannot_read = || format!("cannot read {label}");
    let members = bitcode::members(bytes).with_context(cannot_read)?;
    let added = &members[usize::from(mode == LinkMode::RestOfFile)..];
    for member in added {
        let name = if members.len() > 1 { format!("{label}({})", member.name()) } else { label.clone() };
        if mode == LinkMode::Library {
            linker.add_lazy_library(name, driver.phase("parse", || member.open()).with_context(cannot_read)?);
        } else {
            let module = driver.phase("parse", || member.read()).with_context(cannot_read)?;
            driver.verify(&module, &name)?;
            linker.add(name, module);
        }
    }
    Ok(added.len())
}
