//! Prints a heterogeneous module: LLVM's own text for each part, with device markers added.

use super::token::tokens;
use crate::llvm::{self, Module};
use crate::module::{DeviceId, HeterogeneousModule};

impl HeterogeneousModule {
    /// Prints the module as text. A module with no devices is printed as `llvm-dis` prints it.
    pub fn to_text(&self) -> String {
        self.to_sections().concat()
    }

    /// The text of each part.
    pub(in crate::module) fn to_sections(&self) -> Vec<String> {
        let is_ordinary = self.devices.is_empty();
        llvm::on_each_module(
            self.parts(),
            |device, part| if is_ordinary { part.to_text() } else { section(device, part) },
        )
    }
}

/// LLVM starts each top-level entity on a new line, and escapes line ends in strings.
fn section(device: DeviceId, part: &Module) -> String {
    let is_host = device == DeviceId::HOST;
    let mut section = if is_host { String::new() } else { format!("\n; ---- Device {device} ----\n\n") };
    let (marker, mut is_in_body) = (format!("device {device} "), false);
    let mut push_line = |line: &str| {
        if is_in_body {
            is_in_body = line != "}\n";
            return push_body_line(&mut section, line);
        }
        is_in_body = line.starts_with("define ");
        if line.starts_with("; ModuleID = ") {
            // The identifier is the name of a file, which is no part of the module.
        } else if is_host || line.starts_with([';', '\n']) {
            section.push_str(line);
        } else {
            let line = line.strip_prefix("target ").unwrap_or(line);
            let (before, after) = line.split_at(marker_position(line));
            section.extend([before, &marker, after]);
        }
    };
    part.print_lines(|lines| lines.split_inclusive('\n').for_each(&mut push_line));
    section
}

/// LLVM lists a block's predecessors in an order that depends on how the module was made. This sorts them.
fn push_body_line(section: &mut String, line: &str) {
    const COMMENT: &str = " ; preds = ";
    let is_plain_label = !line.starts_with([' ', '"']);
    let Some((label, list)) =
        is_plain_label.then(|| line.split_once(COMMENT)).flatten().filter(|(_, list)| !list.contains('"'))
    else {
        return section.push_str(line);
    };
    let mut blocks: Vec<_> = list.trim_end().split(", ").collect();
    blocks.sort_by_key(|&block| (block.len(), block));
    section.extend([label, COMMENT, &blocks.join(", "), "\n"]);
}

fn marker_position(line: &str) -> usize {
    let tokens_before = match line.as_bytes() {
        [b'@', ..] => 2,
        _ if line.starts_with("define ") || line.starts_with("declare ") => 1,
        _ => return 0,
    };
    tokens(line.as_bytes(), 0..line.len()).nth(tokens_before).map_or(0, |token| token.start)
}
