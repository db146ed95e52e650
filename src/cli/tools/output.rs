//! Writes results to files and to standard output.

use std::fs;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;

use crate::llvm::{self, Module};
use crate::module::{Contents, DeviceId, HeterogeneousModule, is_named_as_text, write_files};

/// Where a module goes, and in which form.
#[derive(Args, Debug)]
pub struct Destination {
    /// The file to write: text if it ends in .ll, bitcode if in .bc; - is standard output, as text
    #[arg(short, long = "output", value_name = "FILE")]
    output: PathBuf,
    /// Write text, whatever the file's name
    #[arg(short = 'S', long, conflicts_with = "bitcode")]
    text: bool,
    /// Write bitcode, whatever the file's name
    #[arg(long)]
    bitcode: bool,
}

impl Destination {
    pub fn write(&self, module: HeterogeneousModule) -> Result<()> {
        let is_standard_output = self.output == Path::new("-");
        if is_standard_output && self.bitcode && io::stdout().is_terminal() {
            bail!("bitcode is not written to a terminal; redirect the output, or name a file");
        }
        let is_text = self.text || (!self.bitcode && (is_standard_output || is_named_as_text(&self.output)));
        let contents = encode(module, is_text);
        if is_standard_output {
            contents.iter().try_for_each(|piece| print(piece))
        } else {
            Ok(write_files(&[(self.output.clone(), contents)])?)
        }
    }
}

fn encode(module: HeterogeneousModule, is_text: bool) -> Contents {
    let contents = module.encode(is_text);
    abandon(module);
    contents
}

/// Leaves a module for the system to free at exit. Freeing it piece by piece is slow.
pub fn abandon(module: HeterogeneousModule) {
    std::mem::forget(module);
}

/// Writes `folder/N.ll` or `folder/N.bc` for each part.
pub fn write_parts(parts: Vec<(DeviceId, Module)>, folder: &Path, is_text: bool) -> Result<()> {
    let extension = if is_text { "ll" } else { "bc" };
    let file = |(device, part)| (format!("{device}.{extension}"), encode(HeterogeneousModule::new(part), is_text));
    write_into(folder, llvm::in_parallel(parts, file)).map(drop)
}

/// Writes named files into a folder, which is made if need be. Returns their paths.
pub fn write_into(folder: &Path, files: Vec<(String, Contents)>) -> Result<Vec<PathBuf>> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
    let files: Vec<_> = files.into_iter().map(|(name, contents)| (folder.join(name), contents)).collect();
    write_files(&files)?;
    Ok(files.into_iter().map(|(path, _)| path).collect())
}

/// Writes to standard output. A reader that has stopped, such as `head`, is no error.
pub fn print(bytes: &[u8]) -> Result<()> {
    match io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write to standard output"),
        _ => Ok(()),
    }
}
