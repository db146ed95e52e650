//! `--save`: stores the modules of a build before they are optimised.

use std::path::Path;

use crate::module::{self, FLAG_PREFIX, HeterogeneousModule};
use crate::passes::Options;

pub(super) struct Saver<'a> {
    path: Option<&'a Path>,
    count: usize,
    failure: Option<module::Error>,
}

impl<'a> Saver<'a> {
    pub fn new(path: Option<&'a Path>) -> Self {
        Self { path, count: 0, failure: None }
    }

    /// A command that optimises several files stores the second as `NAME.2.bc`, and so on.
    pub fn save(&mut self, module: &HeterogeneousModule, options: &Options) {
        let Some(first) = self.path else { return };
        self.count += 1;
        let path = match first.extension() {
            _ if self.count == 1 => first.to_owned(),
            extension => {
                first.with_extension(format!("{}.{}", self.count, extension.unwrap_or("bc".as_ref()).display()))
            }
        };
        options.record_in(&module.host);
        self.failure = self.failure.take().or(module.save(&path).err());
        module.host.retain_flags(|flag| !flag.starts_with(FLAG_PREFIX));
    }

    /// Reports a failure to write, and warns if a finished link gave nothing to store.
    pub fn finish(&mut self, has_linked: bool) -> Result<(), module::Error> {
        if let Some(path) = self.path.filter(|_| has_linked && self.count == 0) {
            eprintln!(
                "hetlink: warning: {} is not written, since nothing was optimised; --explain says why",
                path.display()
            );
        }
        self.failure.take().map_or(Ok(()), Err)
    }
}
