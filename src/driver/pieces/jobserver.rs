//! Runs work on as many cores as make's jobserver can spare, or on all of them if there is none.
//!
//! The jobserver is a pipe that holds one byte for each free core. We open it again by name, so that we can read it
//! without blocking and leave make's own descriptors as they are.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::sync::Mutex;
use std::time::Duration;
use std::{env, thread};

use crate::llvm;

const RETRY: Duration = Duration::from_millis(20);

struct Jobserver(File);

/// Leave to use one more core, until it is dropped.
struct Token<'a>(&'a Jobserver, [u8; 1]);

/// Maps `work` over `items`, keeping the order. The largest start first, so that the cores finish together.
pub(super) fn in_parallel<I: Sync, T: Send>(
    items: &[I],
    size: fn(&I) -> usize,
    work: impl Fn(&I) -> T + Sync,
) -> Vec<T> {
    let jobserver = env::var("MAKEFLAGS").ok().and_then(|flags| Jobserver::named_in(&flags));
    let mut queue = Vec::from_iter(items.iter().enumerate());
    queue.sort_by_key(|(_, item)| size(item));
    let queue = Mutex::new(queue);
    let waiting = || queue.lock().expect("taking an item cannot panic");
    let worker = |number: usize| {
        let mut done = Vec::new();
        while !waiting().is_empty() {
            // The first worker uses the core that make gave to this command.
            let token = jobserver.as_ref().filter(|_| number > 0).map(Jobserver::take);
            if let Some(None) = token {
                thread::sleep(RETRY);
                continue;
            }
            let next = waiting().pop();
            done.extend(next.map(|(index, item)| (index, work(item))));
        }
        done
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut results: Vec<_> = llvm::in_parallel(0..cores, worker).into_iter().flatten().collect();
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

impl Jobserver {
    fn named_in(make_flags: &str) -> Option<Self> {
        let name = make_flags.split(' ').rev().find_map(|flag| flag.strip_prefix("--jobserver-auth="))?;
        let path = match name.strip_prefix("fifo:") {
            Some(path) => path.to_owned(),
            None => {
                // make closes both ends for a recipe that has no `+`, and their numbers may then be in other use.
                let (read, write) = name.split_once(',')?;
                let [read, write] = [read, write].map(|end| format!("/proc/self/fd/{end}"));
                (fs::read_link(&read).ok()? == fs::read_link(write).ok()?).then_some(read)?
            }
        };
        fs::metadata(&path).ok().filter(|file| file.file_type().is_fifo())?;
        File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(path).ok().map(Self)
    }

    fn take(&self) -> Option<Token<'_>> {
        let mut byte = [0];
        (&self.0).read_exact(&mut byte).ok().map(|()| Token(self, byte))
    }
}

impl Drop for Token<'_> {
    fn drop(&mut self) {
        (&self.0.0).write_all(&self.1).ok();
    }
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsRawFd;

    use super::*;

    #[test]
    fn tokens_are_taken_only_while_there_are_any_and_come_back() {
        let (read, mut write) = std::io::pipe().unwrap();
        write.write_all(b"+").unwrap();
        let flags = format!("k -j2 --jobserver-auth={},{}", read.as_raw_fd(), write.as_raw_fd());
        let jobserver = Jobserver::named_in(&flags).unwrap();
        let token = jobserver.take();
        assert!(token.is_some() && jobserver.take().is_none());
        drop(token);
        assert_eq!(jobserver.take().map(|token| token.1), Some(*b"+"));
    }

    #[test]
    fn descriptors_that_are_not_one_pipe_are_left_alone() {
        let (file, (read, _write)) = (tempfile::tempfile().unwrap(), std::io::pipe().unwrap());
        for ends in [[file.as_raw_fd(); 2], [read.as_raw_fd(), file.as_raw_fd()], [-2, -2]] {
            assert!(Jobserver::named_in(&format!("--jobserver-auth={},{}", ends[0], ends[1])).is_none());
        }
    }
}
