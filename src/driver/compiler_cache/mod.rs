//! Puts compiles in ccache or sccache.
//!
//! For a compile that offloads, the cache is told that this program is the compiler (`stand_in.rs`). It gets the user's
//! own arguments, so it caches what it would for stock clang, and one more, which holds all else that decides the
//! object (`key.rs`).

mod key;
mod stand_in;

use std::ffi::OsString;
use std::os::unix::process::parent_id;
use std::path::Path;
use std::{env, fs, process};

use self::stand_in::StandIn;
pub use self::stand_in::stand_in_for_compiler;
use super::command::{Command, Strategy};
use super::toolchain::{self, Compiler};
use super::{Error, Settings, bisect};

/// The command that has `cache` do the work, unless the work must bypass it.
pub(super) fn cached(
    cache: &Path,
    compiler: &Compiler,
    command: &Command,
    arguments: &[OsString],
    settings: &Settings,
) -> Option<process::Command> {
    let mut cached = process::Command::new(cache);
    if command.strategy == Strategy::Untouched {
        cached.arg(&compiler.path).args(arguments);
        return Some(cached);
    }
    // The settings mean nothing to a compile whose optimisation waits for the link.
    let settings_in_force = (command.strategy != Strategy::AtLink).then_some(settings);
    if command.links || command.reads_standard_input || settings_in_force.is_some_and(needs_the_passes_to_run) {
        return None;
    }
    let stand_in = StandIn {
        options: settings.options.clone(),
        compiler: compiler.path.clone().into(),
        names_language: command.names_language,
    };
    cached.arg(env::current_exe().ok()?).arg(key::flag(compiler, settings_in_force)?).args(arguments);
    cached.env(stand_in::VARIABLE, serde_json::to_string(&stand_in).ok()?);
    // The key stands for the compiler. ccache must compile the source itself, and learn of the headers by
    // preprocessing it, since a dependency file lists only the host's.
    cached.env("CCACHE_COMPILERTYPE", "clang").env("CCACHE_COMPILERCHECK", "none");
    cached.env("CCACHE_CPP2", "1").env_remove("CCACHE_NOCPP2").env("CCACHE_NODEPEND", "1").env_remove("CCACHE_DEPEND");
    Some(cached)
}

/// Whether more is wanted of a compile than its object, which is all that a cache keeps.
fn needs_the_passes_to_run(settings: &Settings) -> bool {
    settings.wants_report || settings.save.is_some() || settings.limit.is_some() || bisect::is_under_way()
}

/// Refuses to work for a cache that the user put in front of us. Its key would lack what `key.rs` adds.
pub(super) fn check_order() -> Result<(), Error> {
    let parent = fs::read_link(format!("/proc/{}/exe", parent_id())).unwrap_or_default();
    if toolchain::is_compiler_cache(&parent) && env::var_os(stand_in::VARIABLE).is_none() {
        return Err(Error::BehindCache(parent.file_name().unwrap_or_default().to_string_lossy().into_owned()));
    }
    Ok(())
}
