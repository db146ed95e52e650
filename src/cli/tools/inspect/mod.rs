//! `hetlink inspect`.

mod dot;
mod summary;
mod text;

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::{input, output};
use crate::module::HeterogeneousModule;
use summary::Summary;

#[derive(Args, Debug)]
pub struct Arguments {
    /// Text, bitcode, an ELF object or executable, an offload binary or an archive
    input: PathBuf,
    /// Print JSON
    #[arg(long, conflicts_with = "dot")]
    json: bool,
    /// Print the launch graph, for Graphviz
    #[arg(long)]
    dot: bool,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let summary = self.summarise()?;
        let report = match self {
            Self { json: true, .. } => serde_json::to_string_pretty(&summary)? + "\n",
            Self { dot: true, .. } => dot::Graph(&summary).to_string(),
            _ => text::Listing(&summary).to_string(),
        };
        output::print(report.as_bytes())
    }

    /// Of machine code and archives, only what is embedded is shown.
    fn summarise(&self) -> Result<Summary> {
        let mut summary = Summary::default();
        match &input::read_files(std::slice::from_ref(&self.input))?[..] {
            [file] if !file.is_native() => {
                let module = HeterogeneousModule::read(&file.name, &file.bytes)?;
                summary = Summary::of(&module).map_err(|error| file.blame(error))?;
                output::abandon(module);
            }
            files => files.iter().try_for_each(|file| file.payload().map(|payload| summary.add_payload(payload)))?,
        }
        Ok(summary)
    }
}
