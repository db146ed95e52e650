//! Links files as a compiler leaves them, with their device IR embedded.

use super::{Image, InputFile, Payload, embed_image, embedded};
use crate::llvm;
use crate::module::{self, HeterogeneousModule, LinkInput, is_bitcode};
use crate::offload::Error;

/// The result of [`link_files`].
pub struct Linked {
    /// All the IR. Images that are not IR stay embedded in the host.
    pub module: HeterogeneousModule,
    /// The files whose host code is machine code, which a module cannot hold.
    pub left_out: Vec<String>,
}

/// Links IR, objects and offload binaries, unpacking the device IR in them. For an archive, pass its members.
pub fn link_files(files: Vec<InputFile>) -> Result<Linked, Error> {
    let (mut inputs, mut finished_images, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
    let names = files.iter().map(|file| file.name.as_str()).collect::<Vec<_>>().join(", ");
    for unpacked in llvm::in_parallel(files, |file| unpack(&file).map_err(|error| file.blame(error))) {
        let unpacked = unpacked?;
        inputs.extend(unpacked.inputs);
        finished_images.extend(unpacked.finished_images);
        left_out.extend(unpacked.left_out);
    }
    if inputs.is_empty() {
        return Err(Error::NothingToLink.in_file(&names, &[]));
    }
    let mut module = module::link(inputs)?;
    embedded::remove_images(&mut module.host, is_ir)?;
    finished_images.iter().for_each(|image| embed_image(&mut module.host, image));
    Ok(Linked { module, left_out })
}

#[derive(Default)]
struct Unpacked {
    inputs: Vec<LinkInput>,
    /// Images that are not IR, and that no host IR carries.
    finished_images: Vec<Image>,
    left_out: Option<String>,
}

fn is_ir(image: &Image) -> bool {
    is_bitcode(&image.bytes)
}

fn unpack(file: &InputFile) -> Result<Unpacked, Error> {
    let (mut unpacked, mut images) = (Unpacked::default(), Vec::new());
    let native = file.is_native().then(|| file.native()).transpose()?;
    if let Some(ir) = native.as_ref().map_or(Some(&*file.bytes), |native| native.bitcode) {
        for (input, embedded) in LinkInput::read_and_look(&file.name, ir, Payload::of)? {
            unpacked.inputs.push(input);
            images.extend(embedded?.images);
        }
    }
    if let Some(native) = native {
        unpacked.left_out = (native.has_machine_code && native.bitcode.is_none()).then(|| file.name.clone());
        // An object's own IR may embed the same images as its section holds.
        let only_in_section: Vec<_> = native.images.into_iter().filter(|image| !images.contains(image)).collect();
        unpacked.finished_images = only_in_section.iter().filter(|image| !is_ir(image)).cloned().collect();
        images.extend(only_in_section);
    }
    for image in images.iter().filter(|image| is_ir(image)) {
        let inputs = LinkInput::read(&format!("{}({})", file.name, image.string("triple")), &image.bytes)?;
        unpacked.inputs.extend(inputs.into_iter().map(|input| input.for_device(image.string("arch"))));
    }
    Ok(unpacked)
}
