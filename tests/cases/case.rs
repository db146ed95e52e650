//! A case is a folder that holds a program's sources and, in `expected.txt`, its output.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;

use crate::directives::Directives;
use crate::support::{in_scratch_folder, tests_path};

#[derive(Clone)]
pub struct Case {
    /// The folder's path under `tests/programs`.
    pub name: String,
    pub sources: Vec<Source>,
    pub directives: Directives,
    pub folder: PathBuf,
}

impl Case {
    /// Reads every case of a group such as `openmp/hazards`.
    pub fn all_in(group: &str) -> Result<Vec<Self>> {
        let folders = sorted_entries(&tests_path("programs").join(group))?;
        let read = |folder: &PathBuf| {
            let name = format!("{group}/{}", file_name(folder));
            Self::read(name, folder).with_context(|| format!("in {}", folder.display()))
        };
        folders.iter().filter(|folder| folder.is_dir()).map(read).collect()
    }

    /// Reads the sources in a folder.
    pub fn read(name: String, folder: &Path) -> Result<Self> {
        let sources: Vec<_> = sorted_entries(folder)?.into_iter().filter_map(Source::new).collect();
        let mut directives = Directives::default();
        for source in &sources {
            directives.read(&fs::read_to_string(&source.path)?)?;
        }
        Ok(Self { name, sources, directives, folder: folder.into() })
    }

    /// Makes a test that calls `check` with this case and a scratch folder.
    pub fn trial(&self, variant: &str, check: impl FnOnce(&Self, &Path) -> Result<()> + Send + 'static) -> Trial {
        let case = self.clone();
        trial(format!("{}:{variant}", self.name), move |folder| check(&case, folder))
    }

    pub fn check_output(&self, output: &str) -> Result<()> {
        let expected = fs::read_to_string(self.folder.join("expected.txt")).context("cannot read expected.txt")?;
        ensure!(output == expected, "wrong output\n--- expected\n{expected}--- got\n{output}");
        Ok(())
    }
}

/// Makes a test that calls `check` with a scratch folder.
pub fn trial(name: String, check: impl FnOnce(&Path) -> Result<()> + Send + 'static) -> Trial {
    Trial::test(name, || {
        in_scratch_folder(check)
            .map_err(|error| error.chain().map(|cause| format!("{cause}\n")).collect::<String>().into())
    })
}

#[derive(Clone)]
pub struct Source {
    pub path: PathBuf,
    pub role: Role,
}

/// How a source gets into the program, going by the start of its name.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// `native_*` is compiled by gcc, so the optimiser cannot see it.
    Native,
    /// `stock_*` is built by plain clang, as a shared library of its own.
    Stock,
    /// `archive_*` goes into one static library.
    Archive,
    /// `shared_*` goes into one shared library.
    Shared,
    /// Any other source is compiled on its own and linked directly.
    Plain,
}

impl Source {
    fn new(path: PathBuf) -> Option<Self> {
        let role = match file_name(&path).split_once('_') {
            Some(("native", _)) => Role::Native,
            Some(("stock", _)) => Role::Stock,
            Some(("archive", _)) => Role::Archive,
            Some(("shared", _)) => Role::Shared,
            _ => Role::Plain,
        };
        matches!(path.extension()?.to_str()?, "c" | "cpp" | "cu").then_some(Self { path, role })
    }

    pub fn is_c(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "c")
    }

    pub fn object_name(&self) -> String {
        format!("{}.o", file_name(&self.path))
    }
}

pub fn sorted_entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
