//! The program, run as a user runs it. A file per command.

mod add_arg;
mod bisect;
mod bitcode;
mod cse;
mod diff;
mod dot;
mod duplicate;
mod examples;
mod extract;
mod files;
mod frame;
mod import;
mod inline;
mod link;
mod list;
mod multiversion;
mod own_pass;
mod peel;
mod print;
mod run;
mod specialize;
mod split;
mod support;
mod undo_byval;
mod verify;
mod wrap;
