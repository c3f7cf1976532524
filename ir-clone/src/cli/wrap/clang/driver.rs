//! What clang's driver would run, as `clang -###` prints it, and what it would do by itself.

use std::ffi::{OsStr, OsString};
use std::io::IsTerminal;
use std::path::Path;
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result, bail, ensure};

use crate::cli::wrap::clang::environment::Environment;
use crate::cli::wrap::clang::job::ClangJob;
use crate::cli::wrap::process::{self, contains};
use crate::cli::{files, say};

/// Only clang's driver prints this.
const BANNER: &str = "\nInstalledDir: ";

/// With this flag the driver passes its whole command line to each compiler job, as the value of [`DEBUG_FLAGS`]. That
/// shows the flags from response files, configuration files and scripts too.
const RECORD: &str = "-grecord-command-line";
const DEBUG_FLAGS: &str = "-dwarf-debug-flags";

/// The user's command.
pub struct ClangDriver<'a> {
    pub program: &'a OsStr,
    pub args: &'a [OsString],
    /// The folder for the files between the jobs.
    pub scratch: &'a Path,
}

/// The output of `clang -###`.
pub struct Plan {
    pub jobs: Vec<ClangJob>,
    /// What the driver itself would have printed.
    pub messages: Vec<u8>,
    pub has_failed: bool,
    /// The driver's own arguments, with those that it reads from files.
    command: ClangJob,
}

impl Plan {
    pub fn is_dry_run(&self) -> bool {
        self.command.has("-###") || self.command.has("-fdriver-only")
    }

    pub fn is_verbose(&self) -> bool {
        self.command.has("-v") || self.command.has("--verbose")
    }
}

impl ClangDriver<'_> {
    pub fn plan(&self) -> Result<Plan> {
        let added = self.added_flags();
        let mut driver = Command::new(self.program);
        driver.arg("--start-no-unused-arguments").args(&added).arg("--end-no-unused-arguments");
        let answer = process::output(driver.args(self.args).env("TMPDIR", self.scratch))?;
        let has_banner = contains(&answer.stderr, BANNER);
        // `--version` and an error in a response file come before the banner, so ask again without them.
        ensure!(
            has_banner || contains(&process::output(Command::new(self.program).arg("-###"))?.stderr, BANNER),
            "{} is neither clang nor cargo, so the passes cannot run on what it compiles",
            self.program.display()
        );

        let (mut jobs, mut messages) = parse(&answer.stderr)?;
        let mut command = ClangJob { args: self.args.to_vec(), ..ClangJob::default() };
        for job in &mut jobs {
            if let Some(recorded) = restore_recorded_commands(job, &added) {
                command = recorded;
            }
        }
        // Before clang 17, the status is 0 after an error too.
        let is_error = |line: &&[u8]| contains(line, "error: ") && !contains(line, "warning: ");
        let has_failed = !answer.status.success() || messages.iter().any(is_error);
        let mut plan = Plan { jobs, messages: Vec::new(), has_failed, command };
        if has_banner && !plan.is_verbose() {
            messages.retain(|line| ["error: ", "warning: ", "note: ", "remark: "].iter().any(|it| contains(line, it)));
        }
        plan.messages = messages.concat();
        Ok(plan)
    }

    /// What goes before the user's flags, which so win.
    fn added_flags(&self) -> Vec<&'static str> {
        let name = Path::new(self.program).file_name().unwrap_or_default().to_string_lossy();
        let is_cl = name.contains("clang-cl") || self.args.iter().any(|arg| arg == "--driver-mode=cl");
        // clang-cl does not know the flag.
        let mut added = if is_cl { vec!["-###"] } else { vec!["-###", RECORD] };
        // The driver sees a pipe here.
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty() && value != "dumb");
        if std::io::stderr().is_terminal() && is_set("TERM") && !is_set("NO_COLOR") {
            added.push("-fcolor-diagnostics");
        }
        added
    }

    /// Writes the files that come from the driver and not from a job, or refuses.
    pub fn write_own_files(&self, plan: &Plan, environment: &Environment) -> Result<()> {
        let wants_reproducer =
            ["", "=always", "=error"].iter().any(|it| plan.command.has(&format!("-gen-reproducer{it}")));
        for (name, is_given) in [
            ("-gen-reproducer", wants_reproducer),
            ("-gen-cdb-fragment-path", plan.command.has("-gen-cdb-fragment-path")),
            ("-fproc-stat-report", plan.command.has_prefix("-fproc-stat-report")),
            ("/clang:-MJ", plan.command.has_prefix("/clang:-MJ") || plan.command.has_prefix("-clang:-MJ")),
            ("CC_PRINT_OPTIONS", environment.has("CC_PRINT_OPTIONS")),
            ("CC_PRINT_PROC_STAT", environment.has("CC_PRINT_PROC_STAT")),
        ] {
            ensure!(!is_given, "`{name}` does not work under `wrap`, which runs the jobs of clang's driver itself");
        }
        let joined = plan.command.joined_values("-MJ").last();
        let Some(database) = plan.command.value("-MJ").or(joined.as_deref()) else { return Ok(()) };
        let database = environment.path(database);
        ensure!(files::is_replaced(&database), "under `wrap`, `-MJ` needs a regular file");
        let mut driver = Command::new(self.program);
        process::output(driver.arg("-fdriver-only").args(self.args).env("TMPDIR", self.scratch))?;
        let entries = files::read_text(&database).context("clang's driver has not written the file for `-MJ`")?;
        files::write_bytes(&database, entries.replace(r#", "-fdriver-only""#, "").as_bytes())
    }

    /// Prints what the driver does when a job fails that may have said nothing itself.
    pub fn report_failure(&self, job: &ClangJob, status: ExitStatus) -> Result<()> {
        // The name that the driver gives itself depends on its release.
        let answer = process::output(Command::new(self.program).arg("--no-such-flag"))?;
        let answer = String::from_utf8_lossy(&answer.stderr);
        let name = answer.split_once(": error: ").map_or("clang", |(name, _)| name);
        let program = Path::new(&job.program).file_name().unwrap_or_default().to_string_lossy();
        let tool = match &*program {
            _ if job.is_clang() => "clang frontend",
            program if program == "as" || program.ends_with("-as") => "assembler",
            program if program.contains("ld") || program.contains("link") => "linker",
            program => program,
        };
        let how = status.code().map_or("due to signal".into(), |code| format!("with exit code {code}"));
        say(format_args!("{name}: error: {tool} command failed {how} (use -v to see invocation)"));
        Ok(())
    }
}

/// The jobs, and the other lines.
fn parse(printed: &[u8]) -> Result<(Vec<ClangJob>, Vec<&[u8]>)> {
    let mut jobs = Vec::new();
    let mut others = Vec::new();
    let mut is_in_process = false;
    let mut lines = printed.split_inclusive(|&byte| byte == b'\n');
    while let Some(line) = lines.next() {
        if line.trim_ascii() == b"(in-process)" {
            is_in_process = true;
            continue;
        } else if !line.starts_with(b" \"") {
            others.push(line);
            continue;
        }
        // An argument may have line breaks, and then its quote is still open.
        let mut text = line.to_vec();
        let words = loop {
            match shlex::bytes::split(text.trim_ascii()) {
                Some(words) => break words,
                None => text.extend(lines.next().context("clang's driver printed a job that does not end")?),
            }
        };
        let mut words = words.into_iter().map(process::os_string);
        let Some(program) = words.next() else { bail!("clang's driver printed an empty job") };
        jobs.push(ClangJob { program, args: words.collect(), is_in_process: std::mem::take(&mut is_in_process) });
    }
    Ok((jobs, others))
}

/// Takes the `added` flags out of the command lines that a job is to record, and drops the one that only they asked
/// for. Returns that command line.
fn restore_recorded_commands(job: &mut ClangJob, added: &[&str]) -> Option<ClangJob> {
    let added = format!(" {}", added.join(" "));
    let mut command = None;
    for index in 1..job.args.len() {
        let line = job.args[index].as_encoded_bytes();
        let is_recorded = job.args[index - 1] == DEBUG_FLAGS || job.args[index - 1] == "-record-command-line";
        let start = line.windows(added.len()).position(|part| part == added.as_bytes());
        let Some(start) = start.filter(|_| is_recorded) else { continue };
        let line = [&line[..start], &line[start + added.len()..]].concat();
        command = Some(ClangJob { args: recorded_words(&line), ..ClangJob::default() });
        job.args[index] = process::os_string(line);
    }
    let command = command?;
    let is_wanted = command.has(RECORD) || command.has("-grecord-gcc-switches") || records_by_default(job);
    if !is_wanted && added.contains(RECORD) {
        *job = std::mem::take(job).without(DEBUG_FLAGS, 1);
    }
    Some(command)
}

/// Apple's targets record the command line where a variable is set.
fn records_by_default(job: &ClangJob) -> bool {
    let is_apple = job.value("-triple").is_some_and(|triple| contains(triple.as_encoded_bytes(), "-apple-"));
    is_apple && std::env::var_os("RC_DEBUG_OPTIONS").is_some_and(|value| !value.is_empty())
}

/// A recorded command line has a `\` before each space and each `\` in an argument, and no quotes.
fn recorded_words(line: &[u8]) -> Vec<OsString> {
    let mut words = Vec::new();
    let mut word = Vec::new();
    let mut bytes = line.iter().copied();
    while let Some(byte) = bytes.next() {
        match byte {
            b' ' => words.push(process::os_string(std::mem::take(&mut word))),
            b'\\' => word.extend(bytes.next()),
            _ => word.push(byte),
        }
    }
    words.push(process::os_string(word));
    words
}
