//! Finds the bitcode files that a linker is given.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::job::Job;
use crate::module::is_bitcode;
use crate::offload::images::InputFile;

/// Each one on the command line or in an archive there, whether the linker takes that member or not.
pub(super) fn bitcode_files(linker: &Job) -> Vec<Vec<u8>> {
    let output = linker.after("-o");
    let named = linker.arguments.iter().map(PathBuf::from).filter(|path| Some(&**path) != output);
    let mut paths = Vec::from_iter(named.chain(values(linker, "-l").filter_map(|name| library(linker, name))));
    paths.sort();
    paths.dedup();
    let members = paths.iter().filter_map(|path| members(path)).flatten();
    members.map(|member| member.bytes).filter(|bytes| is_bitcode(bytes)).collect()
}

/// The values of a flag, whether they are joined to it or follow it.
fn values<'j>(linker: &'j Job, flag: &'j str) -> impl Iterator<Item = &'j OsStr> {
    let separate = linker.arguments.windows(2).filter(move |pair| pair[0] == flag).map(|pair| &*pair[1]);
    linker.values(flag).filter(|value| !value.is_empty()).chain(separate)
}

/// The file that `-l` names.
fn library(linker: &Job, name: &OsStr) -> Option<PathBuf> {
    let may_be_static = ["-static", "-Bstatic"].iter().any(|flag| linker.has(flag));
    let with_suffix = |suffix: &str| OsString::from_iter(["lib".as_ref(), name, suffix.as_ref()]);
    let names = match name.to_str().and_then(|name| name.strip_prefix(':')) {
        Some(whole) => vec![whole.into()],
        None if may_be_static => vec![with_suffix(".a")],
        None => vec![with_suffix(".so"), with_suffix(".a")],
    };
    let paths = values(linker, "-L").flat_map(|folder| names.iter().map(move |name| Path::new(folder).join(name)));
    paths.into_iter().find(|path| path.is_file())
}

/// Reads a file to its end only if it starts as bitcode or an archive does.
fn members(path: &Path) -> Option<Vec<InputFile>> {
    let mut file = InputFile { name: String::new(), bytes: vec![0; object::archive::MAGIC.len()] };
    path.is_file().then(|| File::open(path).ok()?.read_exact(&mut file.bytes).ok())??;
    file.bytes = (file.is_archive() || is_bitcode(&file.bytes)).then(|| fs::read(path).ok())??;
    file.into_members(path.parent()?).ok()
}
