//! A program is a folder `benches/openmp/GROUP/NAME` with C or C++ sources and its command line in `arguments.txt`.
//!
//! | Group | What its programs have |
//! |---|---|
//! | `facts` | A length, stride or divisor that the host fixes, or sums through pointers that may alias |
//! | `general` | Everyday kernels with less to gain, which must not get slower |
//! | `profile` | A window or radix that is known only at run time; hetlink gets a profile of an earlier run |
//! | `transfers` | Maps at every kernel, as a first port has; `HAND_PLACED` adds an expert's data regions |
//! | `reshape` | Loops shaped for a GPU: collapsed, flattened, serial within an item, or nested in tiny teams |

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub struct Program {
    pub group: String,
    pub name: String,
    pub sources: Vec<PathBuf>,
    pub arguments: Vec<String>,
}

impl Program {
    /// Reads every program, in order of group and name.
    pub fn all() -> Result<Vec<Self>> {
        let mut programs = Vec::new();
        for group in sorted_entries(&benches_folder().join("openmp"))? {
            for folder in sorted_entries(&group)? {
                programs.push(Self::read(&group, &folder)?);
            }
        }
        Ok(programs)
    }

    fn read(group: &Path, folder: &Path) -> Result<Self> {
        let mut sources = sorted_entries(folder)?;
        sources.retain(|path| has_extension(path, "c") || has_extension(path, "cpp"));
        let path = folder.join("arguments.txt");
        let arguments = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let arguments = arguments.split_whitespace().map(String::from).collect();
        Ok(Self { group: file_name(group), name: file_name(folder), sources, arguments })
    }

    pub fn full_name(&self) -> String {
        format!("{}/{}", self.group, self.name)
    }

    pub fn is_cpp(&self) -> bool {
        self.sources.iter().any(|path| has_extension(path, "cpp"))
    }
}

pub fn benches_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("benches")
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension == wanted)
}

fn sorted_entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}
