//! `hetlink embed`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Args};

use super::input::{read_file, read_module};
use super::limits;
use super::output::Destination;
use crate::offload::images::{Image, ImageKind, OFFLOADING_SECTION, OffloadKind, embed_image};

#[derive(Args, Debug)]
#[command(group(ArgGroup::new("payload").required(true).multiple(true)))]
pub struct Arguments {
    /// The host's text or bitcode
    host: PathBuf,
    /// An image to wrap in an offload binary. KIND is openmp (the default), cuda, hip, sycl or none
    #[arg(long, group = "payload", value_name = "FILE,triple=TRIPLE[,arch=ARCH][,kind=KIND][,KEY=VALUE]")]
    image: Vec<String>,
    /// A buffer to embed as it is, in the named section
    #[arg(long, group = "payload", value_name = "FILE,SECTION")]
    section: Vec<String>,
    #[command(flatten)]
    output: Destination,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let images = self.image.iter().map(|spec| read_image(spec).with_context(|| format!("--image {spec}")));
        let images: Vec<_> = images.collect::<Result<_>>()?;
        let buffers = self.section.iter().map(|spec| read_buffer(spec).with_context(|| format!("--section {spec}")));
        let buffers: Vec<_> = buffers.collect::<Result<_>>()?;

        let (_, mut module) = read_module(&self.host)?;
        limits::lift();
        images.iter().for_each(|image| embed_image(&mut module.host, image));
        buffers.iter().for_each(|(section, bytes)| module.host.embed(bytes, section));
        self.output.write(module)
    }
}

/// Reads `FILE,KEY=VALUE,…`. As for `llvm-offload-binary`, the file may be given as `file=FILE`.
fn read_image(spec: &str) -> Result<Image> {
    let mut strings: BTreeMap<String, String> = BTreeMap::new();
    for (position, item) in spec.split(',').enumerate() {
        let pair = item.split_once('=').filter(|_| position > 0 || !Path::new(item).exists());
        let (key, value) = pair.unwrap_or(("file", item));
        // A key that is repeated, as `feature` is, has its values joined. That also mends a comma in a file's name.
        strings.entry(key.to_owned()).and_modify(|joined| *joined += &format!(",{value}")).or_insert(value.to_owned());
    }
    let path = PathBuf::from(strings.remove("file").context("no file is named")?);
    ensure!(strings.get("triple").is_some_and(|triple| !triple.is_empty()), "triple=… is missing");
    let offload_kind = strings.remove("kind").unwrap_or_else(|| "openmp".to_owned());
    let offload_kind = OffloadKind::from_name(&offload_kind)
        .with_context(|| format!("kind={offload_kind} is not one of openmp, cuda, hip, sycl and none"))?;
    let bytes = read_file(&path)?.bytes;
    let kind = ImageKind::of(&bytes, &path.extension().unwrap_or_default().to_string_lossy());
    Ok(Image { kind, offload_kind, flags: 0, strings, bytes })
}

fn read_buffer(spec: &str) -> Result<(&str, Vec<u8>)> {
    let (path, section) =
        spec.rsplit_once(',').filter(|(_, section)| !section.is_empty()).context("expected FILE,SECTION")?;
    let bytes = read_file(Path::new(path))?.bytes;
    if section == OFFLOADING_SECTION {
        Image::read_all(&bytes).context("this section holds only offload binaries; --image makes one")?;
    }
    Ok((section, bytes))
}
