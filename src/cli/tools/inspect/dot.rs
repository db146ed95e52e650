//! The launch graph in Graphviz's language: an edge from each host function to each kernel that it launches.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter, Write};

use super::summary::Summary;
use crate::module::DeviceId;

pub struct Graph<'s>(pub &'s Summary);

impl Display for Graph<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Summary { devices, kernels, .. } = self.0;
        // Nodes are named by number, so that the user's names appear only in labels.
        let mut callers = BTreeMap::new();
        for launch in kernels.iter().flat_map(|kernel| &kernel.launches) {
            let next = callers.len();
            callers.entry(&launch.site.caller).or_insert(next);
        }

        writeln!(out, "digraph launches {{\n  rankdir=LR;\n  node [shape=box];")?;
        for device in devices {
            let number = device.number;
            writeln!(out, "  subgraph cluster_{number} {{")?;
            writeln!(out, "    label={};", Label(&format!("device {number}: {}", device.triple)))?;
            for (name, caller) in callers.iter().filter(|_| number == DeviceId::HOST) {
                writeln!(out, "    caller_{caller} [label={}, shape=ellipse];", Label(name))?;
            }
            for (index, kernel) in kernels.iter().enumerate() {
                // A kernel that no device defines is drawn on the host, dashed.
                let is_missing = kernel.devices.is_empty() && number == DeviceId::HOST;
                if is_missing || kernel.devices.contains(&number) {
                    let style = if is_missing { ", style=dashed" } else { "" };
                    writeln!(out, "    kernel_{index}_{number} [label={}{style}];", Label(&kernel.demangled))?;
                }
            }
            writeln!(out, "  }}")?;
        }
        for (index, kernel) in kernels.iter().enumerate() {
            let places = if kernel.devices.is_empty() { &[DeviceId::HOST][..] } else { &kernel.devices };
            for launch in &kernel.launches {
                let caller = callers[&launch.site.caller];
                let location = launch.site.location.as_ref().map(ToString::to_string).unwrap_or_default();
                for device in places {
                    writeln!(out, "  caller_{caller} -> kernel_{index}_{device} [label={}];", Label(&location))?;
                }
            }
        }
        writeln!(out, "}}")
    }
}

/// Quotes text so that Graphviz shows it as it is. It reads both escapes and HTML entities in a label.
struct Label<'t>(&'t str);

impl Display for Label<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_char('"')?;
        for letter in self.0.chars() {
            match letter {
                '"' | '\\' => write!(out, "\\{letter}")?,
                '&' => out.write_str("&amp;")?,
                _ if letter.is_control() => out.write_char(' ')?,
                _ => out.write_char(letter)?,
            }
        }
        out.write_char('"')
    }
}
