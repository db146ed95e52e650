//! Tests of the heterogeneous module's formats, the subcommands and the library.

#[path = "../support/mod.rs"]
mod support;

mod bad_input;
mod bitcode;
mod fuzz;
mod images;
mod inspect;
mod library;
mod link;
mod opt;
mod round_trip;
mod text;
mod verify;
mod workspace;
