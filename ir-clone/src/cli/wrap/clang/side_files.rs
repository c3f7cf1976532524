//! The files that both halves of a split compilation write, and that must have what each wrote.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::cli::files;
use crate::cli::wrap::clang::environment::Environment;
use crate::cli::wrap::clang::job::{ClangJob, NO_PASSES};

type Merge = fn(Vec<u8>, Vec<u8>) -> Result<Vec<u8>>;

/// What the front end wrote in such a file, which the back end will overwrite.
pub struct SideFile {
    path: PathBuf,
    front: Vec<u8>,
    merge: Merge,
}

impl SideFile {
    /// Reads those of the job `source`, after its first half, `front`, has run.
    pub fn read_all(source: &ClangJob, front: &ClangJob, environment: &Environment) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        let mut add = |written: &Path, path: &Path, merge: Merge| {
            let front = files::read(&environment.path(written))?;
            all.push(Self { path: environment.path(path), front, merge });
            anyhow::Ok(())
        };
        let trace = |job| trace_file(job, environment);
        if let Some((written, path)) = trace(front).zip(trace(source)) {
            add(&written, &path, merge_traces)?;
        }
        if let Some(path) = source.joined_values("-stats-file=").last().filter(|_| !source.has("-stats-file-append")) {
            add(path.as_ref(), path.as_ref(), merge_statistics)?;
        }
        // Only a front end that has run the optimiser has any remarks.
        if let Some(path) = source.value("-opt-record-file").filter(|_| !front.has(NO_PASSES)) {
            let is_yaml = source.value("-opt-record-format").is_none_or(|format| format == "yaml");
            ensure!(is_yaml, "with `--after-optimizer`, `-fsave-optimization-record` can only write YAML");
            add(path.as_ref(), path.as_ref(), |front, back| Ok([front, back].concat()))?;
        }
        Ok(all)
    }

    /// Adds the front end's part to what the back end has written.
    pub fn complete(self) -> Result<()> {
        let merged = (self.merge)(self.front, files::read(&self.path)?);
        files::write_bytes(&self.path, &merged.with_context(|| format!("cannot complete {}", self.path.display()))?)
    }
}

/// Before clang 17 the job names the file after its output, if it is given none or a folder.
pub fn trace_file(job: &ClangJob, environment: &Environment) -> Option<PathBuf> {
    let named = job.joined_values("-ftime-trace=").last().map(PathBuf::from);
    let beside_output = || Some(Path::new(job.output_file()?).with_extension("json"));
    match named {
        Some(folder) if environment.path(&folder).is_dir() => {
            Some(folder.join(beside_output()?.file_name().unwrap_or(OsStr::new(""))))
        }
        None if job.has("-ftime-trace") => beside_output(),
        named => named,
    }
}

/// Each job's times count from its own start.
fn merge_traces(front: Vec<u8>, back: Vec<u8>) -> Result<Vec<u8>> {
    let mut trace: Value = serde_json::from_slice(&front)?;
    let mut later: Value = serde_json::from_slice(&back)?;
    let start = |trace: &Value| trace["beginningOfTime"].as_i64().unwrap_or_default();
    let delay = start(&later) - start(&trace);
    let events = trace["traceEvents"].as_array_mut().context("the trace has no events")?;
    for mut event in later["traceEvents"].as_array_mut().map(std::mem::take).unwrap_or_default() {
        if let Some(time) = event["ts"].as_i64() {
            event["ts"] = (time + delay).into();
        }
        events.push(event);
    }
    Ok(trace.to_string().into_bytes())
}

/// Of a counter that both jobs have, the front end's is about the source.
fn merge_statistics(front: Vec<u8>, back: Vec<u8>) -> Result<Vec<u8>> {
    let mut counters: serde_json::Map<String, Value> = serde_json::from_slice(&back)?;
    counters.extend(serde_json::from_slice::<serde_json::Map<_, _>>(&front)?);
    Ok(format!("{:#}\n", Value::from(counters)).into_bytes())
}
