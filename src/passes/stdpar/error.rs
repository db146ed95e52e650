//! Why device code cannot run.

use std::fmt;

use crate::llvm::Location;

/// Something that device code uses and cannot have.
#[derive(Debug, thiserror::Error)]
pub struct StdparError {
    pub(super) symbol: String,
    pub(super) cause: Cause,
    /// The symbols that lead to it, from a kernel.
    pub(super) path: Vec<String>,
    pub(super) location: Option<Location>,
}

/// What is wrong with a symbol. Each reads on from its name.
#[derive(Debug, thiserror::Error)]
pub(super) enum Cause {
    #[error("is thread-local, which device code cannot use")]
    ThreadLocal,
    #[error("holds inline assembly that is not for this device: {0:?}")]
    Assembly(String),
    #[error("throws or catches an exception, which device code cannot do")]
    Exception,
    #[error("uses `{0}`, which device code cannot use")]
    Unsupported(String),
    #[error("is empty on the device, where a virtual function is called; mark the functions `__host__ __device__`")]
    EmptyVtable,
    #[error("is an ifunc, which device code cannot use")]
    Ifunc,
    #[error("is a host global with no way to be bound: {0}")]
    Unbound(Obstacle),
    #[error("has the wrong shape: {0}")]
    Shape(String),
}

/// Why a host global cannot be bound.
#[derive(Debug, thiserror::Error)]
pub(super) enum Obstacle {
    #[error("the module has neither a host that registers its kernels nor `{}`", super::table::NAME)]
    NoMeans,
    #[error("`{}` has been filled already", super::table::NAME)]
    TableIsFilled,
    #[error("several statics have its name, so a look-up by name would mix them up; build with the launcher")]
    SharedName,
    #[error("the host and the device have different statics of its name; run stdpar on each file before linking them")]
    UnmatchedStatics,
    #[error("it has no name")]
    Unnamed,
    #[error(
        "it is local to its file, and the host does not define it; compile with -fkeep-persistent-storage-variables"
    )]
    NotEmitted,
    #[error("the host does not define it, and its initialiser holds addresses of the device")]
    DeviceInitialiser,
    #[error("the host's symbol of that name is a function, or is too small")]
    Mismatch,
    #[error("the device has it in constant memory, which cannot reach the host")]
    ConstantMemory,
    #[error("a constructor of the device uses it, and runs before any address is bound")]
    Constructor,
    #[error("its address is used in a form that cannot be computed at run time")]
    Expression,
    #[error("an initialiser holds an address inside it, which a look-up by name cannot give; build with the launcher")]
    Displaced,
    #[error("a `__device__` or `__constant__` variable is initialised with its address; assign it at run time")]
    InDeviceVariable,
    #[error("the initialisers that hold addresses differ between the devices")]
    DevicesDiffer,
}

impl From<Obstacle> for Cause {
    fn from(obstacle: Obstacle) -> Self {
        Self::Unbound(obstacle)
    }
}

impl fmt::Display for StdparError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "`{}` {}", self.symbol, self.cause)?;
        if self.path.len() > 1 {
            write!(out, "\n  reached by: {}", self.path.join(" -> "))?;
        }
        self.location.iter().try_for_each(|location| write!(out, "\n  at {location}"))
    }
}
