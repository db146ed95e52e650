//! Times the stages of a link, and shows the current one on a terminal once the link has become slow.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{env, fmt, thread};

const PATIENCE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(200);
const ERASE_LINE: &str = "\r\x1b[K";

/// Where the time of a link went. It prints as the table of `--time`.
#[derive(Clone, Default, Debug)]
pub struct Timings {
    stages: Vec<Stage>,
}

#[derive(Clone, Debug)]
struct Stage {
    name: &'static str,
    start: Instant,
    end: Option<Instant>,
    pieces: usize,
    finished: usize,
    cached: usize,
}

pub(super) struct Progress {
    timings: Arc<Mutex<Timings>>,
    /// The thread that draws, which stops when the channel closes.
    display: Option<(Sender<()>, thread::JoinHandle<()>)>,
}

impl Progress {
    pub fn start() -> Self {
        let timings = Arc::<Mutex<Timings>>::default();
        let has_terminal = io::stderr().is_terminal() && env::var_os("TERM").is_some_and(|kind| kind != "dumb");
        let display = has_terminal.then(|| {
            let ((stop, stopped), timings) = (mpsc::channel(), Arc::clone(&timings));
            (stop, thread::spawn(move || draw(&timings, &stopped)))
        });
        Self { timings, display }
    }

    /// Whether a line may be on the terminal, so that tools must not write there.
    fn is_shown(&self) -> bool {
        self.display.is_some()
    }

    /// Ends the current stage, and begins the next.
    pub fn begin(&self, name: &'static str) {
        let (mut timings, start) = (lock(&self.timings), Instant::now());
        timings.stages.last_mut().into_iter().for_each(|stage| stage.end = Some(start));
        timings.stages.push(Stage { name, start, end: None, pieces: 0, finished: 0, cached: 0 });
    }

    /// Counts one of the current stage's pieces as done.
    pub fn count_piece(&self, pieces: usize, was_cached: bool) {
        if let Some(stage) = lock(&self.timings).stages.last_mut() {
            (stage.pieces, stage.finished) = (pieces, stage.finished + 1);
            stage.cached += usize::from(was_cached);
        }
    }

    /// Prints a message in place of the line of progress.
    pub fn say(&self, message: &str) {
        eprintln!("{}{message}", if self.is_shown() { ERASE_LINE } else { "" });
    }

    pub fn finish(self) -> Timings {
        let mut timings = lock(&self.timings).clone();
        timings.stages.last_mut().into_iter().for_each(|stage| stage.end = Some(Instant::now()));
        timings
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.display.take() {
            drop(stop);
            thread.join().ok();
        }
    }
}

fn lock(timings: &Mutex<Timings>) -> MutexGuard<'_, Timings> {
    timings.lock().expect("counting does not panic")
}

fn draw(timings: &Mutex<Timings>, stopped: &mpsc::Receiver<()>) {
    let (start, mut wait) = (Instant::now(), PATIENCE);
    while stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
        if let Some(Stage { name, pieces, finished, .. }) = lock(timings).stages.last() {
            let count = if *pieces > 0 { format!(" {finished}/{pieces}") } else { String::new() };
            eprint!("{ERASE_LINE}hetlink: {name}{count} ({} s)\r", start.elapsed().as_secs());
        }
        wait = TICK;
    }
    if wait == TICK {
        eprint!("{ERASE_LINE}");
    }
}

impl fmt::Display for Timings {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = |stage: &Stage| stage.end.map_or(0.0, |end| (end - stage.start).as_secs_f64());
        for stage in &self.stages {
            write!(out, "{:7.2} s  {}", seconds(stage), stage.name)?;
            if stage.pieces > 0 {
                write!(out, " ({} of {} pieces from the cache)", stage.cached, stage.pieces)?;
            }
            writeln!(out)?;
        }
        writeln!(out, "{:7.2} s  in all", self.stages.iter().map(seconds).sum::<f64>())
    }
}
