//! Writes files. Each appears whole or not at all.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::{Error, HeterogeneousModule};

/// The bytes of a file, in pieces that need not be copied together.
pub(crate) type Contents = Vec<Vec<u8>>;

impl HeterogeneousModule {
    /// Writes the module to a file: as text if its name ends in `.ll`, and otherwise as bitcode.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        write_files(&[(path.to_owned(), self.encode(is_named_as_text(path)))])
    }

    pub(crate) fn encode(&self, is_text: bool) -> Contents {
        if is_text { self.to_sections().into_iter().map(String::into_bytes).collect() } else { vec![self.to_bitcode()] }
    }
}

pub(crate) fn is_named_as_text(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ll"))
}

/// Writes all the files beside their places, and only then moves them in.
pub(crate) fn write_files(files: &[(PathBuf, Contents)]) -> Result<(), Error> {
    let drafts =
        files.iter().map(|(path, pieces)| draft(path, pieces).map_err(|cause| Error::Write(path.clone(), cause)));
    for (file, path) in drafts.collect::<Result<Vec<_>, _>>()?.into_iter().flatten() {
        file.persist(&path).map_err(|cause| Error::Write(path, cause.error))?;
    }
    Ok(())
}

/// A temporary file and where it goes. A device or a pipe cannot be replaced, so it is written at once.
fn draft(path: &Path, pieces: &Contents) -> io::Result<Option<(NamedTempFile, PathBuf)>> {
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return fs::write(path, pieces.concat()).map(|()| None);
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path).canonicalize()?;
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    pieces.iter().try_for_each(|piece| file.as_file_mut().write_all(piece))?;
    Ok(Some((file, path)))
}
