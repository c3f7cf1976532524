//! The variables and the folder that clang's driver would give its jobs. A script in front of clang may change both.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, bail};

use crate::cli::files;
use crate::cli::wrap::clang::job::ClangJob;
use crate::cli::wrap::hooks::LinkHook;
use crate::cli::wrap::process;

/// The file in the scratch folder that has the working folder, and then each variable's name and value. A NUL is
/// between each two.
const RECORD: &str = "environment";

pub struct Environment {
    pub scratch: PathBuf,
    /// Empty for the folder of this process.
    folder: PathBuf,
    /// `None` for those of this process.
    variables: Option<Vec<(OsString, OsString)>>,
}

impl Environment {
    /// `compiler` is a job of the driver that `clang` leads to.
    pub fn of(clang: &OsStr, compiler: &ClangJob, scratch: &Path) -> Result<Self> {
        let is_direct =
            process::resolve(clang).is_some_and(|file| files::is_same_file(&file, compiler.program.as_ref()));
        let mut environment = match is_direct {
            true => Self { scratch: scratch.into(), folder: PathBuf::new(), variables: None },
            false => Self::behind_script(clang, scratch)?,
        };
        environment.folder.extend(compiler.value("-working-directory"));
        Ok(environment)
    }

    /// Has the script link nothing, with this program for a linker.
    fn behind_script(script: &OsStr, scratch: &Path) -> Result<Self> {
        let linker = LinkHook::Environment.create(scratch, "ld")?;
        let mut link = Command::new(script);
        link.args(["-w", "-Qunused-arguments", "-nostdlib", "-Wl,nothing", "-o"]).arg(scratch.join("nothing"));
        // Some targets know only the older flag.
        link.args(["-fuse-ld=", "--ld-path="].map(|flag| process::joined(flag, &linker)));
        let answer = process::output(&mut link)?;
        let Ok(record) = fs::read(scratch.join(RECORD)) else {
            bail!(
                "cannot tell which environment {} gives clang; put `wrap` inside it, in front of clang\n{}",
                script.display(),
                String::from_utf8_lossy(&answer.stderr).trim_end()
            );
        };
        let mut words = record.split(|&byte| byte == 0).map(|word| process::os_string(word.to_vec()));
        let folder = PathBuf::from(words.next().unwrap_or_default());
        let folder = if files::is_same_file(&folder, Path::new(".")) { PathBuf::new() } else { folder };
        let variables = std::iter::from_fn(|| words.next().zip(words.next())).collect();
        Ok(Self { scratch: scratch.into(), folder, variables: Some(variables) })
    }

    fn variable(&self, name: &str) -> Option<OsString> {
        match &self.variables {
            Some(variables) => variables.iter().find(|(known, _)| known == name).map(|(_, value)| value.clone()),
            None => env::var_os(name),
        }
    }

    pub fn has(&self, variable: &str) -> bool {
        self.variable(variable).is_some()
    }

    /// The path for this process of a file that a job names.
    pub fn path(&self, file: impl AsRef<Path>) -> PathBuf {
        self.folder.join(file)
    }

    /// The path for a job of a file that this process names.
    pub fn path_for_job(&self, file: PathBuf) -> Result<PathBuf> {
        Ok(if self.folder.as_os_str().is_empty() { file } else { std::path::absolute(file)? })
    }

    /// LLVM takes `PWD` where that is right, so the path may have symbolic links in it.
    pub fn folder_as_clang_names_it(&self) -> Result<PathBuf> {
        let real = self.path(".").canonicalize()?;
        let named = self.variable("PWD").map(PathBuf::from);
        Ok(named.filter(|named| named.is_absolute() && files::is_same_file(named, &real)).unwrap_or(real))
    }

    pub fn command(&self, job: &ClangJob) -> Result<Command> {
        let mut command = Command::new(&job.program);
        process::add_args(&mut command, &job.args, &self.scratch)?;
        if !self.folder.as_os_str().is_empty() {
            command.current_dir(&self.folder);
        }
        if let Some(variables) = &self.variables {
            command.env_clear().envs(variables.iter().cloned());
        }
        Ok(command)
    }

    /// The files between the jobs are in the scratch folder, unless a script names another.
    pub fn remove_temporary_files(&self, jobs: &[ClangJob]) {
        if self.variables.is_none() || jobs.iter().any(|job| job.has_prefix("-save-temps")) {
            return;
        }
        let folder = self.variable("TMPDIR").unwrap_or("/tmp".into());
        for file in jobs.iter().filter_map(ClangJob::output_file) {
            if Path::new(file).starts_with(&folder) && jobs.iter().any(|job| job.reads(file)) {
                _ = fs::remove_file(self.path(file));
            }
        }
    }
}

/// The work of [`LinkHook::Environment`].
pub fn record(scratch: &Path) -> Result<()> {
    let mut words = vec![env::current_dir()?.into_os_string()];
    words.extend(env::vars_os().flat_map(<[OsString; 2]>::from));
    files::write_bytes(&scratch.join(RECORD), words.join(OsStr::new("\0")).as_encoded_bytes())
}
