//! What can be wrong with a heterogeneous module.

use std::io;
use std::path::PathBuf;

use super::layout::Incompatibility;
use super::{DeviceId, TextError};
use crate::llvm;

/// What can be wrong with a heterogeneous module.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Another error, and the file that caused it.
    #[error("{0}: {1}")]
    InFile(String, Box<Error>),
    /// A text cannot be parsed.
    #[error(transparent)]
    Text(#[from] TextError),
    /// Bitcode cannot be read.
    #[error("cannot read the bitcode: {0}")]
    Bitcode(String),
    /// The input has no bytes.
    #[error("the file is empty")]
    Empty,
    /// The input is of another kind altogether.
    #[error("this is neither LLVM IR text nor bitcode")]
    NotIr,
    /// A file cannot be written.
    #[error("cannot write {path}: {1}", path = .0.display())]
    Write(PathBuf, io::Error),
    /// There is no number left for another device.
    #[error("a heterogeneous module holds at most {} devices beside the host", DeviceId::LAST)]
    TooManyDevices,
    /// The module has no such device.
    #[error("there is no device {0}")]
    NoDevice(DeviceId),
    /// A device has no such symbol.
    #[error("device {0} has no symbol @{1}")]
    NoSymbol(DeviceId, String),
    /// A device already has a symbol of this name.
    #[error("device {0} already has a symbol @{1}")]
    NameTaken(DeviceId, String),
    /// A name is on several other devices.
    #[error("@{0} is ambiguous: it is on devices {list}", list = join(.1, " and "))]
    Ambiguous(String, Vec<DeviceId>),
    /// LLVM's verifier refuses one part.
    #[error("the IR of device {0} is not valid: {1}")]
    Invalid(DeviceId, llvm::Error),
    /// LLVM cannot run a pipeline.
    #[error("cannot run the pipeline on device {0}: {1}")]
    Pipeline(DeviceId, llvm::Error),
    /// LLVM's linker refuses a module.
    #[error("cannot link into device {0}: {1}")]
    Link(DeviceId, llvm::Error),
    /// An input's data layout does not fit that of the file named here.
    #[error("the data layout is not compatible with that of {0}: {1}")]
    Layout(String, Incompatibility),
    /// Rules that span devices are broken. Each string describes one fault.
    #[error("{}", join(.0, "\n"))]
    AcrossDevices(Vec<String>),
}

impl Error {
    /// Names the file that caused this error, unless one is named already.
    pub fn in_file(self, file: &str) -> Self {
        match self {
            Self::InFile(..) | Self::Text(_) => self,
            cause => Self::InFile(file.to_owned(), cause.into()),
        }
    }

    pub(super) fn bitcode(cause: impl ToString) -> Self {
        Self::Bitcode(cause.to_string())
    }

    /// Success if there are no faults.
    pub(crate) fn unless_none(faults: Vec<String>) -> Result<(), Self> {
        if faults.is_empty() { Ok(()) } else { Err(Self::AcrossDevices(faults)) }
    }
}

fn join(items: &[impl ToString], separator: &str) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(separator)
}
