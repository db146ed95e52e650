//! The links between pages.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::support::checkout_path;

#[test]
fn every_link_leads_to_a_file_and_a_heading() -> Result<()> {
    let mut pages = vec![checkout_path("README.md"), checkout_path("ARCHITECTURE.md")];
    pages.extend(checkout_path("docs").read_dir()?.flatten().map(|entry| entry.path()));
    for page in pages.iter().filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let text = fs::read_to_string(page)?;
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists() && (anchor.is_empty() || has_anchor(&target, anchor)?), "{page:?}: {link}");
        }
    }
    Ok(())
}

fn has_anchor(page: &Path, anchor: &str) -> Result<bool> {
    let anchor_of = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    Ok(fs::read_to_string(page)?.lines().any(|line| line.starts_with('#') && anchor_of(line) == anchor))
}
