//! The program, run as a user runs it. A file per command.

mod duplicate;
mod frame;
mod inline;
mod specialize;
mod support;
