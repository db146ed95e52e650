//! The compiler launcher: runs a clang command with hetlink's passes between its steps.
//!
//! clang's driver says which jobs it would run, and we run them. A plugin in those jobs hands us their modules.
//! OpenMP and relocatable CUDA are optimised whole at the link (`link.rs`). Other CUDA and HIP code has no device
//! link, so each file is optimised as it is compiled (`compile.rs`), as it is under `--hipstdpar` (`stdpar.rs`).

mod bisect;
mod build;
mod command;
mod compile;
mod doctor;
mod error;
mod exchange;
mod job;
mod link;
mod pieces;
mod progress;
mod save;
mod scratch;
mod stdpar;
mod toolchain;
mod wrapper_flags;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process;

pub use self::bisect::{BisectError, Bisection};
use self::build::Build;
use self::command::{Command, Strategy};
pub use self::doctor::{Finding, examine};
pub use self::error::Error;
pub use self::progress::Timings;
use self::toolchain::Compiler;
use crate::passes::{Pass, Profiling, Report};

/// What the user asks of the launcher.
#[derive(Clone, Default, Debug)]
pub struct Settings {
    /// The passes that are turned off.
    pub disabled: BTreeSet<Pass>,
    /// How many transformations may be applied.
    pub limit: Option<usize>,
    /// Where to store each module before it is optimised.
    pub save: Option<PathBuf>,
    /// What is to be done with profiles.
    pub profiling: Profiling,
}

/// How a build ended.
#[derive(Debug)]
pub struct Outcome {
    /// The exit status that the compiler would have had.
    pub status: u8,
    /// What was optimised, if the command got as far as that.
    pub report: Option<Report>,
    /// Where the time went, if the command had a link to optimise.
    pub timings: Option<Timings>,
}

/// Runs a compiler's command. If there is nothing for hetlink to do after it, the compiler replaces this process.
/// The command may start with ccache, which then gets those commands and no others.
pub fn launch(compiler: &OsString, arguments: &[OsString], settings: &Settings) -> Result<Outcome, Error> {
    let (cache, compiler, arguments) = match arguments.split_first() {
        Some((behind, rest))
            if toolchain::is_compiler_cache(compiler) && !behind.as_encoded_bytes().starts_with(b"-") =>
        {
            (Some(compiler), behind, rest)
        }
        _ => (None, compiler, arguments),
    };
    let compiler = Compiler::find(compiler)?;
    let mut command = Command::read(arguments);
    if command.strategy == Strategy::Stdpar && settings.disabled.contains(&Pass::Stdpar) {
        command.strategy = Strategy::Untouched;
    }
    let arguments = command.with_our_flags(arguments);
    if command.strategy != Strategy::Untouched {
        compiler.check_version()?;
    }
    if command.is_left_to_the_compiler() {
        let program = cache.map_or(compiler.path.as_os_str(), OsString::as_os_str);
        let cause = process::Command::new(program).args(cache.and(Some(&compiler.path))).args(arguments).exec();
        return Err(Error::CannotRun { program: program.into(), cause });
    }
    Build::new(&compiler, &command, settings)?.run(&arguments)
}
