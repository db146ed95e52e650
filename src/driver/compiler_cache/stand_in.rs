//! This program as a cache's compiler: it preprocesses for the cache's key, and compiles on a miss.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

use super::key;
use crate::driver::job::exit_code;
use crate::driver::{Error, hand_over_to};

/// Holds a [`StandIn`] as JSON. It is empty for the launcher that a stand-in starts.
pub(super) const VARIABLE: &str = "HETLINK_STAND_IN";

/// What the launcher in front of the cache was given, besides the compiler's arguments.
#[derive(Serialize, Deserialize)]
pub(super) struct StandIn {
    pub options: Vec<OsString>,
    pub compiler: OsString,
    pub names_language: bool,
}

/// If a compiler cache is running this process as its compiler, does that work and gives the exit status.
pub fn stand_in_for_compiler() -> Option<Result<u8, Error>> {
    let stand_in: StandIn = serde_json::from_str(&env::var(VARIABLE).ok()?).ok()?;
    Some(stand_in.run(env::args_os().skip(1).collect()))
}

impl StandIn {
    fn run(&self, mut arguments: Vec<OsString>) -> Result<u8, Error> {
        // sccache guesses the language from the first compiler that we stood in for, which may not be this one.
        if !self.names_language && arguments.len() > 1 && arguments[0] == "-x" {
            arguments.drain(..2);
        }
        // Without the key, the cache is only asking what compiler this is.
        let key = arguments.iter().position(|word| word.as_encoded_bytes().starts_with(key::FLAG.as_bytes()));
        let key = key.map(|index| arguments.remove(index));
        if key.is_some() && arguments.iter().any(|word| word == "-E") {
            return self.preprocess(arguments);
        }
        let mut launcher = Command::new(env::current_exe()?);
        Err(hand_over_to(launcher.args(&self.options).arg(&self.compiler).args(arguments).env(VARIABLE, "")))
    }

    /// Writes the source as each device sees it, and then as the host does. Plain `-E` gives only the host's view, so a
    /// cache would miss an edit under `#ifdef __CUDA_ARCH__`. The host is last, so that the dependency file is its own.
    fn preprocess(&self, mut arguments: Vec<OsString>) -> Result<u8, Error> {
        // Our objects hold line numbers, so those count too.
        arguments.retain(|word| word != "-P");
        let output = arguments.windows(2).position(|pair| pair[0] == "-o");
        let output = output.and_then(|index| arguments.drain(index..index + 2).next_back());
        let output = output.map(File::create).transpose()?;
        for side in ["--offload-device-only", "--offload-host-only"] {
            let mut compiler = Command::new(&self.compiler);
            compiler.args([side, "-Qunused-arguments"]).args(&arguments).env(VARIABLE, "");
            compiler.stdout(output.as_ref().map_or(Ok(Stdio::inherit()), |file| file.try_clone().map(Stdio::from))?);
            let status = compiler.status();
            let status = status.map_err(|cause| Error::CannotRun { program: self.compiler.clone().into(), cause })?;
            if !status.success() {
                return Ok(exit_code(status));
            }
        }
        Ok(0)
    }
}
