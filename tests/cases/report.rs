//! Reads what `hetlink --report` writes, and checks a case's remark directives against it.

use std::path::Path;
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::directives::{RemarkCheck, Verdict};

#[derive(Default, Deserialize)]
pub struct Report {
    kernels: Vec<Kernel>,
    remarks: Vec<Remark>,
}

#[derive(Deserialize)]
struct Kernel {
    demangled: String,
    #[serde(default)]
    variants: Vec<Variant>,
    remarks: Vec<Remark>,
}

#[derive(Deserialize)]
struct Variant {
    name: String,
}

#[derive(Deserialize)]
struct Remark {
    pass: String,
    applied: bool,
    message: String,
}

impl Report {
    /// Moves a command's report into this one. A command that optimises nothing may write none.
    pub fn absorb(&mut self, file: &Path) -> Result<()> {
        if file.exists() {
            self.append(serde_json::from_slice(&fs::read(file)?).context("the report is malformed")?);
            fs::remove_file(file)?;
        }
        Ok(())
    }

    pub fn append(&mut self, other: Self) {
        self.kernels.extend(other.kernels);
        self.remarks.extend(other.remarks);
    }

    #[allow(dead_code, reason = "the random tests share this module")]
    pub fn has_kernels(&self) -> bool {
        !self.kernels.is_empty()
    }

    /// The values of `HETLINK_VARIANT` that between them run every variant. The first is empty, and lets them race.
    pub fn variant_numbers(&self) -> Vec<String> {
        let most = self.kernels.iter().map(|kernel| kernel.variants.len()).filter(|&count| count > 1).max();
        [String::new()].into_iter().chain((0..most.unwrap_or(0)).map(|number| number.to_string())).collect()
    }

    /// The names of the first kernel's variants, in the order of their numbers.
    #[allow(dead_code, reason = "the random tests share this module")]
    pub fn variant_names(&self) -> impl Iterator<Item = &str> {
        self.kernels.iter().take(1).flat_map(|kernel| &kernel.variants).map(|variant| variant.name.as_str())
    }

    pub fn check(&self, checks: &[RemarkCheck]) -> Result<()> {
        checks.iter().try_for_each(|check| self.check_one(check).with_context(|| format!("the report says:\n{self}")))
    }

    fn check_one(&self, check: &RemarkCheck) -> Result<()> {
        let is_named = |kernel: &&Kernel| check.kernel.as_ref().is_none_or(|name| name.matches(&kernel.demangled));
        let kernels: Vec<_> = self.kernels.iter().filter(is_named).collect();
        ensure!(check.kernel.is_none() || !kernels.is_empty(), "no kernel matches {check:?}");

        let general_remarks = self.remarks.iter().filter(|_| check.kernel.is_none());
        let found = kernels.iter().flat_map(|kernel| &kernel.remarks).chain(general_remarks).any(|remark| {
            remark.pass == check.pass
                && remark.applied == (check.verdict != Verdict::Declined)
                && check.message.matches(&remark.message)
        });
        let mut all = self.kernels.iter().flat_map(|kernel| &kernel.remarks).chain(&self.remarks);
        let is_worded_so = check.message.is_empty()
            || all.any(|remark| remark.pass == check.pass && check.message.matches(&remark.message));
        ensure!(is_worded_so, "no remark has the text of {check:?}");
        ensure!(found == (check.verdict != Verdict::NotApplied), "the report does not satisfy {check:?}");
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let kernels = self.kernels.iter().map(|kernel| (kernel.demangled.as_str(), &kernel.remarks));
        for (subject, remarks) in kernels.chain([("the program", &self.remarks)]) {
            writeln!(formatter, "{subject}")?;
            for Remark { pass, applied, message } in remarks {
                writeln!(formatter, "  {} {pass}: {message}", if *applied { "applied" } else { "declined" })?;
            }
        }
        Ok(())
    }
}
