//! Reads what the mock GPU writes under `MOCK_GPU_COUNTS`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Launch {
    pub kernel: String,
    /// The formula's time.
    pub microseconds: f64,
    /// The formula's largest term.
    pub bound: String,
    #[serde(flatten)]
    pub counts: BTreeMap<String, f64>,
}

impl Launch {
    pub fn all_in(file: &Path) -> Result<Vec<Self>> {
        fs::read_to_string(file)?.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
    }
}
