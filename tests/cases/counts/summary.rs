//! Prints the shapes' counts, how our variants compare, and how well the formula does.

use super::accuracy::Accuracy;
use super::{Shape, Version};

/// Each column's heading, and the count that it shows.
const COLUMNS: [(&str, &str); 16] = [
    ("blocks", "blocks"),
    ("threads", "threads"),
    ("warps", "resident_warps"),
    ("regs", "registers"),
    ("stack", "local_bytes"),
    ("instrs", "instructions"),
    ("global", "global_wavefronts"),
    ("fetched", "fetched_sectors"),
    ("stored", "stored_sectors"),
    ("shared", "shared_wavefronts"),
    ("clashes", "bank_conflicts"),
    ("bars", "barriers"),
    ("atomics", "atomic_turns"),
    ("flight", "loads_in_flight"),
    ("trips", "mean_round_trips"),
    ("path", "longest_path_cycles"),
];

pub fn print_shape(shape: &Shape) {
    let headings = String::from_iter(COLUMNS.map(|(heading, _)| format!("{heading:>8}")));
    println!("\n{:>8}{:>8} {:<10}{headings}  {}", "H100 us", "model", "bound", shape.name);
    let versions = Vec::from_iter(shape.stock.iter().chain(&shape.ours));
    let first_choice = versions.iter().position(|version| version.launch.kernel == shape.first_choice);
    for (row, Version { name, launch, measured }) in versions.into_iter().enumerate() {
        let measured = measured.map(|time| format!("{time:.1}")).unwrap_or_default();
        let counts = String::from_iter(COLUMNS.map(|(_, key)| format!("{:>8}", abbreviated(launch.counts[key]))));
        let mark = if Some(row) == first_choice { " <- first launch" } else { "" };
        println!("{measured:>8}{:>8.1} {:<10}{counts}  {name}{mark}", launch.microseconds, launch.bound);
    }
}

pub fn print_totals(shapes: &[Shape]) {
    println!();
    if shapes.iter().any(|shape| !shape.first_choice.is_empty()) {
        print_comparison(shapes);
    }
    println!("{}", Accuracy::of(&Vec::from_iter(shapes.iter().map(|shape| shape.stock.as_slice()))));
}

/// All of these are modelled times, so that the formula's errors bear on both sides alike.
fn print_comparison(shapes: &[Shape]) {
    println!("{:<16}{:>10}{:>10}{:>14}{:>16}", "speed-up", "by hand", "our best", "first launch", "ours / by hand");
    let print_row = |name: &str, [by_hand, best, first]: [f64; 3]| {
        println!("{name:<16}{by_hand:>10.1}{best:>10.1}{first:>14.1}{:>16.2}", by_hand / best);
    };
    let rows = Vec::from_iter(shapes.iter().map(speed_ups));
    shapes.iter().zip(&rows).for_each(|(shape, &row)| print_row(&shape.name, row));
    print_row("geometric mean", [0, 1, 2].map(|column| geometric_mean(rows.iter().map(|row| row[column]))));
    println!();
}

/// Those of the best version by hand, our best, and the first launch's choice.
fn speed_ups(shape: &Shape) -> [f64; 3] {
    let original = &shape.stock[0];
    let first = shape.ours.iter().find(|version| version.launch.kernel == shape.first_choice).unwrap_or(original);
    [fastest(&shape.stock), fastest(shape.ours.iter().chain([original])), first]
        .map(|version| original.launch.microseconds / version.launch.microseconds)
}

/// By the formula.
pub fn fastest<'a>(versions: impl IntoIterator<Item = &'a Version>) -> &'a Version {
    let by_time = |a: &&Version, b: &&Version| a.launch.microseconds.total_cmp(&b.launch.microseconds);
    versions.into_iter().min_by(by_time).expect("a shape has its original")
}

pub fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}

fn abbreviated(count: f64) -> String {
    match count {
        ..1e4 => format!("{count:.0}"),
        ..1e6 => format!("{:.0}K", count / 1e3),
        _ => format!("{:.1}M", count / 1e6),
    }
}
