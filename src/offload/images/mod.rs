//! Device images: the offload binaries that wrap them, and the IR, objects and archives that carry those.

mod binary;
mod embedded;
mod file;
mod link;

pub use binary::{BinaryError, Image, ImageKind, OffloadKind};
pub use embedded::{OFFLOADING_SECTION, Payload, embed_image};
pub use file::InputFile;
pub use link::{Linked, link_files};
