//! The options for profiles, which the launcher and `hetlink opt` share.

use std::path::PathBuf;
use std::sync::Arc;

use crate::passes::{Profile, ProfileError, Profiling, Report};

#[derive(clap::Args, Debug)]
pub(super) struct ProfileOptions {
    /// Build a program that adds the values its launches pass to the file named by HETLINK_PROFILE
    #[arg(long)]
    profile_generate: bool,

    /// Also build kernels for the values that are hot in such a file
    #[arg(long, value_name = "FILE")]
    profile_use: Option<PathBuf>,
}

impl ProfileOptions {
    pub fn read(&self) -> Result<Profiling, ProfileError> {
        let profile = self.profile_use.as_deref().map(Profile::read).transpose()?;
        Ok(Profiling { records: self.profile_generate, profile: profile.map(Arc::new) })
    }
}

pub(super) fn print_warnings(report: &Report) {
    report.warnings.iter().for_each(|warning| eprintln!("hetlink: warning: {warning}"));
}
