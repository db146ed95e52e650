//! Lets the host's compile run beside those of its devices. It ends with a placeholder for their code, which is then
//! replaced in the object.

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, mem};

use object::elf::{FileHeader64, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use object::{LittleEndian, U64, pod};

use super::job::Job;
use super::scratch::Scratch;

/// A host's compile whose object is not yet where the user asked for it.
pub(super) struct HeadStart {
    draft: PathBuf,
    output: PathBuf,
}

impl HeadStart {
    /// Sends a job's output to the scratch folder, if it is a file of machine code that has the placeholder to itself.
    pub fn give(job: &mut Job, scratch: &Scratch) -> Option<Self> {
        let (index, output) = (job.index_after("-o")?, job.after("-o")?.to_owned());
        let is_plain = job.has("-emit-obj")
            && job.after("-triple").and_then(Path::to_str).is_some_and(|triple| triple.starts_with("x86_64-"))
            && job.values("-fsanitize=").chain(job.values("-fembed-bitcode")).next().is_none();
        // Clang is left to say why it cannot write somewhere.
        let is_file = output != Path::new("-")
            && !fs::symlink_metadata(&output).is_ok_and(|found| !found.is_file())
            && tempfile::tempfile_in(folder_of(&output)).is_ok();
        (is_plain && is_file).then(|| {
            let draft = scratch.path().join("host.o");
            job.arguments[index] = draft.clone().into();
            Self { draft, output }
        })
    }

    /// Writes the object, with the device code in the section that has the placeholder, if one has.
    pub fn finish(&self, placeholder: &[u8], device_code: &[u8]) -> io::Result<()> {
        let mut object = fs::read(&self.draft)?;
        let is_replaced = replace_section(&mut object, placeholder, device_code).map_err(io::Error::other)?;
        if !is_replaced && object.windows(placeholder.len()).any(|bytes| bytes == placeholder) {
            return Err(io::Error::other(format!(
                "{}: the device code's section holds other data",
                self.output.display()
            )));
        }
        let mut file = tempfile::Builder::new()
            .permissions(fs::Permissions::from_mode(0o666))
            .tempfile_in(folder_of(&self.output))?;
        file.write_all(&object)?;
        Ok(file.persist(&self.output).map(drop)?)
    }
}

fn folder_of(file: &Path) -> PathBuf {
    file.with_file_name(".")
}

/// The new contents go at the end of the file, so nothing else moves. Returns whether a section had the old.
fn replace_section(object: &mut Vec<u8>, old: &[u8], new: &[u8]) -> object::Result<bool> {
    let (header, order) = (FileHeader64::<LittleEndian>::parse(&object[..])?, LittleEndian);
    let holds_old = |section: &SectionHeader64<_>| {
        section.data(order, &object[..]).is_ok_and(|data| data.strip_suffix(b"\0").unwrap_or(data) == old)
    };
    let mut sections = header.section_headers(order, &object[..])?.iter().copied().enumerate();
    let Some((index, mut section)) = sections.find(|(_, section)| holds_old(section)) else { return Ok(false) };
    let place = header.e_shoff(order) as usize + index * mem::size_of_val(&section);
    let start = (object.len() as u64).next_multiple_of(section.sh_addralign(order).max(1));
    (section.sh_offset, section.sh_size) = (U64::new(order, start), U64::new(order, new.len() as u64));
    object[place..][..mem::size_of_val(&section)].copy_from_slice(pod::bytes_of(&section));
    object.resize(start as usize, 0);
    object.extend(new);
    Ok(true)
}
