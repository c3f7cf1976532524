//! The messages of clang's back end.
//!
//! A job that reads IR has no source, so it knows neither the lines of its messages nor the pragmas that silence them.
//! It is first run to find out whether it has anything to say. If so, it is run on the IR from before the steps too.
//! Where both say the same, the messages are not the steps' doing, and the source job is asked to word them.

use std::collections::BTreeSet;
use std::process::Output;

use crate::cli::wrap::process::contains;

/// The IR's locations are offsets in the source, and clang would show them as places in the bitcode.
pub const WITHOUT_PLACES: [&str; 2] = ["-fno-show-source-location", "-fno-caret-diagnostics"];

/// The back end's groups of warnings, which a pragma may turn on.
const WARNING_GROUPS: [&str; 6] =
    ["attribute-warning", "backend-plugin", "frame-larger-than", "inline-asm", "pass-failed", "source-mgr"];

/// The flags with which a job says all that a pragma could ask for.
pub fn all_warnings() -> impl Iterator<Item = String> {
    WARNING_GROUPS.into_iter().map(|group| format!("-W{group}"))
}

pub fn is_silent(job: &Output) -> bool {
    job.status.success() && job.stderr.is_empty()
}

/// Whether two jobs have the same messages. A step that copies code may repeat one.
pub fn are_alike(first: &Output, second: &Output) -> bool {
    let lines = |job: &Output| job.stderr.split(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect::<BTreeSet<_>>();
    first.status.success() == second.status.success() && lines(first) == lines(second)
}

/// The flags that turn off each group that the IR job has warnings of and the source job has none of.
pub fn silenced_by_pragmas(from_ir: &Output, from_source: &Output) -> Vec<String> {
    let warns = |job: &Output, group: &str| contains(&job.stderr, &format!("-W{group}"));
    let groups = WARNING_GROUPS.into_iter().filter(|group| warns(from_ir, group) && !warns(from_source, group));
    groups.map(|group| format!("-Wno-{group}")).collect()
}

/// Puts the name of the source before each message.
pub fn with_file_name(messages: &[u8], label: &str) -> Vec<u8> {
    let mut named = Vec::new();
    for line in messages.split_inclusive(|&byte| byte == b'\n') {
        // This is about a macro that the job cannot know.
        if contains(line, "expanded from here") {
            continue;
        }
        if ["error: ", "warning: ", "remark: "].iter().any(|kind| contains(line, kind)) {
            named.extend(format!("{label}: ").as_bytes());
        }
        named.extend(line);
    }
    named
}
