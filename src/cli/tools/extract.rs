//! `hetlink extract`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use super::{input, output};
use crate::offload::images::Payload;

/// With two such parts and a number, a name is still within what file systems allow.
const LONGEST_NAME_PART: usize = 100;

#[derive(Args, Debug)]
pub struct Arguments {
    /// Text, bitcode, an ELF object or executable, an offload binary or an archive
    input: PathBuf,
    /// The folder to write to, which is made if need be
    #[arg(short, long = "output", value_name = "DIR")]
    output: PathBuf,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let mut found = Vec::new();
        for file in input::read_files(std::slice::from_ref(&self.input))? {
            let Payload { images, buffers } = file.payload()?;
            for image in images {
                let words: Vec<_> = ["triple", "arch"]
                    .map(|key| image.string(key))
                    .into_iter()
                    .filter(|word| !word.is_empty())
                    .collect();
                found.push((words.join("-"), image.kind.extension(), image.bytes));
            }
            found.extend(buffers.into_iter().map(|(section, bytes)| (section, "bin", bytes)));
        }
        ensure!(!found.is_empty(), "{}: nothing is embedded in this file", self.input.display());

        let stem =
            self.input.file_stem().filter(|&stem| stem != "-").map_or("stdin".into(), |stem| stem.to_string_lossy());
        let name_file = |(index, (what, extension, bytes)): (usize, (String, &str, _))| {
            (format!("{}-{}.{index}.{extension}", name_part(&stem), name_part(&what)), vec![bytes])
        };
        let paths = output::write_into(&self.output, found.into_iter().enumerate().map(name_file).collect())?;
        output::print(paths.iter().map(|path| format!("{}\n", path.display())).collect::<String>().as_bytes())
    }
}

/// Text from the input may not steer a file out of the folder.
fn name_part(text: &str) -> String {
    let kept = text.char_indices().take_while(|&(offset, _)| offset < LONGEST_NAME_PART);
    kept.map(|(_, letter)| if letter == '/' || letter.is_control() { '_' } else { letter }).collect()
}
