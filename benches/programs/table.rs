//! Prints results as they arrive, with geometric means for each group and for all.

use std::fmt;

use crate::measure::Comparison;

pub struct Table {
    rows: Vec<Ratios>,
    /// The index in `rows` of the current group's first program.
    group_start: usize,
}

impl Table {
    pub fn start() -> Self {
        println!("Speed-up is stock / hetlink. Link time and size are hetlink / stock.\n");
        println!("{:32}{:>9}{:>11}{:>10}{:>11}{:>8}", "", "stock s", "hetlink s", "speed-up", "link time", "size");
        Self { rows: Vec::new(), group_start: 0 }
    }

    pub fn add_row(&mut self, name: &str, Comparison { stock, hetlink }: &Comparison) {
        let ratios = Ratios {
            speed_up: stock.run_time.div_duration_f64(hetlink.run_time),
            link_time: hetlink.link_time.div_duration_f64(stock.link_time),
            size: hetlink.executable_bytes as f64 / stock.executable_bytes as f64,
        };
        let (stock_seconds, hetlink_seconds) = (stock.run_time.as_secs_f64(), hetlink.run_time.as_secs_f64());
        let extra_link_seconds = hetlink.link_time.as_secs_f64() - stock.link_time.as_secs_f64();
        println!("{name:32}{stock_seconds:9.3}{hetlink_seconds:11.3}{ratios}   (link {extra_link_seconds:+.2} s)");
        self.rows.push(ratios);
    }

    pub fn end_group(&mut self, group: &str) {
        print_means(group, &self.rows[self.group_start..]);
        println!();
        self.group_start = self.rows.len();
    }

    pub fn finish(self) {
        print_means("all", &self.rows);
    }
}

struct Ratios {
    speed_up: f64,
    link_time: f64,
    size: f64,
}

impl fmt::Display for Ratios {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:9.2}x{:10.2}x{:7.2}x", self.speed_up, self.link_time, self.size)
    }
}

fn print_means(name: &str, rows: &[Ratios]) {
    if rows.is_empty() {
        return;
    }
    let mean = |column: fn(&Ratios) -> f64| rows.iter().map(column).product::<f64>().powf(1.0 / rows.len() as f64);
    let means =
        Ratios { speed_up: mean(|row| row.speed_up), link_time: mean(|row| row.link_time), size: mean(|row| row.size) };
    println!("{:52}{means}", format!("{name}: geometric mean of {}", rows.len()));
}
