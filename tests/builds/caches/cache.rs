//! A ccache or an sccache that belongs to one test.

use std::net::TcpListener;
use std::process::Command;

use anyhow::{Result, bail};

use crate::project::{Project, with_project};
use crate::support::{Run, checkout_path, copy_sources};

/// What a cache made of one command.
#[derive(PartialEq, Eq, Debug)]
pub enum Answer {
    Hit,
    Miss,
    NotCached,
}

pub struct Cache<'a> {
    pub name: &'static str,
    pub project: &'a Project,
    port: u16,
}

/// Runs a test with each cache, in a project that also has `examples/gpu/`.
pub fn with_each_cache(test: impl Fn(&Cache<'_>) -> Result<()>) -> Result<()> {
    ["ccache", "sccache"].into_iter().try_for_each(|name| with_cache(name, &test))
}

pub fn with_cache(name: &'static str, test: impl Fn(&Cache<'_>) -> Result<()>) -> Result<()> {
    with_project(|project| {
        copy_sources(&checkout_path("examples/gpu"), &project.folder)?;
        project.write("sccache.toml", "")?;
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let cache = Cache { name, project, port };
        if name == "sccache" {
            cache.shell("sccache --start-server")?.succeed()?;
        }
        test(&cache)
    })
}

impl Cache<'_> {
    /// The project's shell, in which `$CACHE` is this cache.
    pub fn shell(&self, script: &str) -> Result<Command> {
        let (mut shell, folder) = (self.project.shell(script)?, &self.project.folder);
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("SCCACHE_")) {
            shell.env_remove(name);
        }
        shell.env("CACHE", self.name).env("SCCACHE_SERVER_PORT", self.port.to_string());
        shell.env("SCCACHE_DIR", folder.join("sccache")).env("SCCACHE_CONF", folder.join("sccache.toml"));
        // Otherwise ccache takes no short cut past the preprocessor for files as new as ours.
        shell.env("CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime");
        Ok(shell)
    }

    #[track_caller]
    pub fn expect(&self, expected: Answer, script: &str) -> Result<()> {
        self.shell(&format!("$CACHE --zero-stats; {script}"))?.succeed()?;
        let answer = match (
            self.count(&["direct_cache_hit", "preprocessed_cache_hit", "Cache hits"])?,
            self.count(&["cache_miss", "Cache misses"])?,
        ) {
            (1, 0) => Answer::Hit,
            (0, 1) => Answer::Miss,
            (0, 0) => Answer::NotCached,
            (hits, misses) => bail!("{} had {hits} hits and {misses} misses in `{script}`", self.name),
        };
        assert_eq!(answer, expected, "{} in `{script}`", self.name);
        Ok(())
    }

    /// The sum of the statistics that have these names.
    fn count(&self, names: &[&str]) -> Result<u32> {
        let show = if self.name == "ccache" { "ccache --print-stats" } else { "sccache --show-stats" };
        let table = self.shell(show)?.succeed()?;
        let value = |line: &str| names.iter().find_map(|name| line.strip_prefix(name)?.trim().parse::<u32>().ok());
        Ok(table.lines().filter_map(value).sum())
    }
}

impl Drop for Cache<'_> {
    fn drop(&mut self) {
        if self.name == "sccache" {
            self.shell("sccache --stop-server").and_then(|mut stop| stop.finish()).ok();
        }
    }
}
