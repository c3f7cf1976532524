//! A step is a command that changes a module. One definition serves the command, `run` and `wrap`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{ArgMatches, Command};
use ir_core::Module;

use crate::cli::driver::Driver;
use crate::cli::printing::{PrintArgs, Printing};
use crate::cli::summary::Summary;
use crate::cli::{bad_usage, files, response_files};

/// Implemented by the struct of a step's own flags, whose doc comment is its help. FILE, `-o` and the other flags that
/// all steps share are added around it.
pub trait Step: Send + Sync {
    /// Changes the module, and records each thing done or skipped.
    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary>;

    /// Refuses flags that cannot go together, before anything is read.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// The other modules that it reads, through [`Driver::read`].
    fn inputs(&self) -> Vec<&Path> {
        Vec::new()
    }

    /// Whether `--member` may be meant for one of the [`inputs`](Self::inputs), and not for FILE.
    fn shares_member(&self) -> bool {
        false
    }

    /// Whether, as the first step, it reads a FILE with several modules itself, from [`Driver::unread_file`].
    fn takes_all_members(&self) -> bool {
        false
    }
}

type Flags = dyn Fn(Command) -> Command;
type Parse = dyn Fn(&ArgMatches) -> Result<Box<dyn Step>>;

/// A step before its flags are known.
pub struct StepKind {
    pub name: &'static str,
    /// Gives a command the step's help and flags.
    pub flags: Box<Flags>,
    pub parse: Box<Parse>,
}

impl StepKind {
    pub fn of<S: Step + clap::Args + 'static>(name: &'static str) -> Self {
        let parse = |flags: &ArgMatches| -> Result<Box<dyn Step>> { Ok(Box::new(S::from_arg_matches(flags)?)) };
        Self { name, flags: Box::new(S::augment_args), parse: Box::new(parse) }
    }
}

/// Steps with their flags, in the order in which they run.
#[derive(Default)]
pub struct Pipeline {
    pub steps: Vec<(&'static str, Box<dyn Step>)>,
    /// The files that steps or their arguments were read from.
    lists: Vec<PathBuf>,
    pub printing: Printing,
}

impl Pipeline {
    /// One step, with its flags quoted as in a shell.
    pub fn of_one(kind: &StepKind, flags: &str) -> Result<Self> {
        let words = shlex::split(flags).ok_or_else(|| bad_usage("the options have a quote that is not closed"))?;
        let mut pipeline = Self::default();
        let parser = (kind.flags)(Command::new(kind.name)).no_binary_name(true);
        pipeline.push(kind, &parser.try_get_matches_from(words)?)?;
        Ok(pipeline)
    }

    pub fn with_printing(self, args: &PrintArgs) -> Result<Self> {
        let names: Vec<_> = self.steps.iter().map(|&(name, _)| name).collect();
        Ok(Self { printing: args.printing(&names)?, ..self })
    }

    /// What messages call a step: "step 2 of 3, `cse`".
    pub fn label(&self, index: usize) -> String {
        format!("step {} of {}, `{}`", index + 1, self.steps.len(), self.steps[index].0)
    }

    pub fn push(&mut self, kind: &StepKind, flags: &ArgMatches) -> Result<()> {
        let step = (kind.parse)(flags)?;
        step.check()?;
        self.steps.push((kind.name, step));
        Ok(())
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.lists.iter().map(PathBuf::as_path).chain(self.steps.iter().flat_map(|(_, step)| step.inputs()))
    }

    /// The [`inputs`](Self::inputs) and FILE, of which only one may be standard input.
    pub fn inputs_with<'a>(&'a self, file: &'a Path) -> Result<Vec<&'a Path>> {
        let inputs: Vec<_> = self.inputs().chain([file]).collect();
        if inputs.iter().filter(|path| files::is_standard_stream(path)).count() > 1 {
            return Err(bad_usage("FILE and another input cannot both be standard input"));
        }
        Ok(inputs)
    }

    pub fn shares_member(&self) -> bool {
        self.steps.iter().any(|(_, step)| step.shares_member())
    }
}

/// `--passes`.
#[derive(clap::Args)]
pub struct Passes {
    /// Commands that change a module, each with its own flags, separated by `;` and quoted as in a shell; or `@FILE`, with one on each line; may be repeated
    #[arg(long, value_name = "STEPS", required = true)]
    pub passes: Vec<String>,
}

impl Passes {
    pub fn pipeline(&self, kinds: &[StepKind]) -> Result<Pipeline> {
        let steps = kinds.iter().map(|kind| (kind.flags)(Command::new(kind.name)));
        let mut parser = Command::new("--passes").no_binary_name(true).subcommand_required(true).subcommands(steps);
        parser = parser.subcommand_value_name("STEP").subcommand_help_heading("Steps").disable_help_subcommand(true);
        let mut pipeline = Pipeline::default();
        for text in &self.passes {
            let steps = match text.strip_prefix('@').map(Path::new) {
                Some(file) => {
                    pipeline.lists.push(file.to_owned());
                    split(&files::read_text(file)?.replace("\\\n", ""), &[';', '\n'])?
                }
                None => split(text, &[';'])?,
            };
            for words in steps {
                if words[0] == "print" && kinds.iter().all(|kind| kind.name != "print") {
                    return Err(bad_usage(
                        "`print` is no step; to see the module after one, give `--print-after STEP`",
                    ));
                }
                let matches = parser.try_get_matches_from_mut(response_files::expand(words, &mut pipeline.lists)?)?;
                let (name, flags) = matches.subcommand().context("a step has no name")?;
                pipeline.push(kinds.iter().find(|kind| kind.name == name).expect("clap knows only those"), flags)?;
            }
        }
        Ok(pipeline)
    }
}

/// The words of each step. A separator ends a step unless it is in a quote, an escape or a file's comment.
fn split(text: &str, separators: &[char]) -> Result<Vec<Vec<String>>> {
    let mut steps = Vec::new();
    let mut start = 0;
    for end in text.match_indices(separators).map(|(at, _)| at).chain([text.len()]) {
        let Some(words) = shlex::split(&text[start..end]) else { continue };
        // Where lines end steps, a comment runs to the end of its line, past any `;`.
        let may_be_in_comment = separators.contains(&'\n') && text[end..].starts_with(';');
        if may_be_in_comment && shlex::split(&text[start..=end]).as_ref() == Some(&words) {
            continue;
        }
        if !words.is_empty() {
            steps.push(words);
        }
        start = end + 1;
    }
    if start > text.len() { Ok(steps) } else { Err(bad_usage("`--passes` has a quote that is not closed")) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_comment_ends_at_a_semicolon_except_in_a_file() {
        assert_eq!(super::split("cse # note; dce", &[';']).unwrap(), [["cse"], ["dce"]]);
        assert_eq!(super::split("cse # note; dce\nsimplify", &[';', '\n']).unwrap(), [["cse"], ["simplify"]]);
    }
}
