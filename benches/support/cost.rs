//! What one command costs.

use std::iter::Sum;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub seconds: f64,
    pub processor_seconds: f64,
    /// Peak resident memory.
    pub megabytes: f64,
}

impl Cost {
    pub const WORST: Self = Self { seconds: f64::MAX, processor_seconds: f64::MAX, megabytes: f64::MAX };

    /// Runs a command, which must succeed.
    pub fn of(command: &mut Command) -> Result<Self> {
        let start = Instant::now();
        let finished =
            command.spawn().and_then(|mut child| child.wait4()).with_context(|| format!("cannot run {command:?}"))?;
        ensure!(finished.status.success(), "{command:?}: {}", finished.status);
        Ok(Self {
            seconds: start.elapsed().as_secs_f64(),
            processor_seconds: (finished.rusage.utime + finished.rusage.stime).as_secs_f64(),
            megabytes: finished.rusage.maxrss as f64 / 1e6,
        })
    }

    pub fn best_of(self, other: Self) -> Self {
        self.combine(other, f64::min)
    }

    fn combine(self, other: Self, combine: fn(f64, f64) -> f64) -> Self {
        Self {
            seconds: combine(self.seconds, other.seconds),
            processor_seconds: combine(self.processor_seconds, other.processor_seconds),
            megabytes: combine(self.megabytes, other.megabytes),
        }
    }
}

impl Sum for Cost {
    fn sum<Costs: Iterator<Item = Self>>(costs: Costs) -> Self {
        costs.fold(Self::default(), |total, cost| total.combine(cost, |first, second| first + second))
    }
}
