//! Reads the files that a subcommand is given.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, ensure};

use super::limits::guard_against;
use crate::module::HeterogeneousModule;
use crate::offload::images::InputFile;

const LARGEST_FILE: u64 = 4 << 30;

/// Reads one file, or standard input for `-`.
pub fn read_file(path: &Path) -> Result<InputFile> {
    let is_standard_input = path == Path::new("-");
    let name = if is_standard_input { "<stdin>".to_owned() } else { path.display().to_string() };
    let read = || {
        let mut bytes = Vec::new();
        if is_standard_input {
            io::stdin().take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
        } else {
            let file = fs::File::open(path)?;
            check_size(file.metadata()?.len())?;
            bytes.reserve(file.metadata()?.len() as usize);
            file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
        }
        check_size(bytes.len() as u64).map(|()| bytes)
    };
    Ok(InputFile { bytes: read().with_context(|| format!("cannot read {name}"))?, name })
}

fn check_size(bytes: u64) -> Result<()> {
    ensure!(bytes <= LARGEST_FILE, "it is larger than {} GB", LARGEST_FILE >> 30);
    Ok(())
}

/// Reads files, putting an archive's members in its place. An archive that is named again is passed over.
pub fn read_files(paths: &[PathBuf]) -> Result<Vec<InputFile>> {
    let (mut files, mut archives) = (Vec::new(), HashSet::new());
    for path in paths {
        let file = read_file(path)?;
        if !file.is_archive() || archives.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
            files.extend(file.into_members(path.parent().unwrap_or(path))?);
        }
    }
    guard_against(&files);
    Ok(files)
}

/// Reads text or bitcode.
pub fn read_module(path: &Path) -> Result<(InputFile, HeterogeneousModule)> {
    let file = read_file(path)?;
    let is_other_input = file.is_native() || file.is_archive();
    ensure!(!is_other_input, "{}: this is an object file or archive; `hetlink link` gets the IR out of it", file.name);
    guard_against(std::slice::from_ref(&file));
    let module = HeterogeneousModule::read(&file.name, &file.bytes)?;
    Ok((file, module))
}
