//! One input of a link, read only as far as is needed to place it.

use super::target::Target;
use crate::llvm::{self, Module};
use crate::module::{DeviceId, Error, FLAG_PREFIX, HeterogeneousModule, bitcode, is_bitcode};

/// A module that is waiting to be linked.
pub struct LinkInput {
    pub(super) file: String,
    /// Each part's target, by its number in this input.
    pub(super) targets: Vec<(DeviceId, Target)>,
    pub(super) contents: Contents,
}

pub(super) enum Contents {
    /// One ordinary module, which is read when its turn comes, straight into the device that it joins.
    Bitcode(Vec<u8>),
    Parsed(HeterogeneousModule),
}

impl LinkInput {
    /// An input that is already in memory. `file` is the name that errors give.
    pub fn new(file: &str, module: HeterogeneousModule) -> Self {
        module.host.retain_flags(|flag| !flag.starts_with(FLAG_PREFIX));
        let target = |(device, part)| {
            let target = Target::of(part);
            (device, Target { is_device: target.is_device || device != DeviceId::HOST, ..target })
        };
        Self {
            file: file.to_owned(),
            targets: module.parts().map(target).collect(),
            contents: Contents::Parsed(module),
        }
    }

    /// The inputs in a file of text or bitcode. There are several if `llvm-cat -b` or the like made the file.
    pub fn read(file: &str, bytes: &[u8]) -> Result<Vec<Self>, Error> {
        Ok(Self::read_and_look(file, bytes, |_| ())?.into_iter().map(|(input, ())| input).collect())
    }

    /// As [`Self::read`], and shows `look` the symbols, initialisers and named metadata of each input's host.
    pub(crate) fn read_and_look<T>(
        file: &str,
        bytes: &[u8],
        look: impl Fn(&Module) -> T,
    ) -> Result<Vec<(Self, T)>, Error> {
        let read_whole = || {
            let module = HeterogeneousModule::read(file, bytes)?;
            let seen = look(&module.host);
            Ok(vec![(Self::new(file, module), seen)])
        };
        if !is_bitcode(bytes) {
            return read_whole();
        }
        let mut inputs = Vec::new();
        for bitcode in bitcode::split_modules(bytes).map_err(|error| error.in_file(file))? {
            let describe = |module: &Module| (!bitcode::is_part(module)).then(|| (Target::of(module), look(module)));
            let outline = llvm::blaming(file, || Module::with_outline(&bitcode, describe));
            let Some((target, seen)) = outline.map_err(|error| Error::bitcode(error).in_file(file))? else {
                return read_whole();
            };
            let (targets, contents) = (vec![(DeviceId::HOST, target)], Contents::Bitcode(bitcode.into_owned()));
            inputs.push((Self { file: file.to_owned(), targets, contents }, seen));
        }
        Ok(inputs)
    }

    /// Says that this input is device code, for a processor such as `gfx90a:xnack+` if one is known.
    pub fn for_device(mut self, processor: &str) -> Self {
        for (_, target) in &mut self.targets {
            target.is_device = true;
            target.set_processor(processor);
        }
        self
    }
}
