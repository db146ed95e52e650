//! Runs a job with our plugin in it, and talks to the plugin. `native/plugin.cpp` is the other end.
//!
//! Each time that a tool of the job reaches the plugin, it connects to a socket, sends its module as bitcode, and
//! waits. The reply is `stop` (exit at once, with success) or the bitcode to go on with. No reply is a failure.

use std::io::{self, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Output, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, thread};

use super::Error;
use super::job::Job;
use super::scratch::{Scratch, wait_if_interrupted};

const PLUGIN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/plugin.so"));

/// Where in its pipeline a tool stops.
#[derive(Clone, Copy)]
pub(super) enum Point {
    /// In clang, before any pass, at every level of optimisation.
    FrontEnd,
    /// In clang, after inlining and simplifying, and before vectorising and the sanitizers.
    Compile,
    /// In the linker, as soon as it has merged and internalised the bitcode.
    Link,
}

/// The plugin, as a file that tools can load.
pub(super) fn plugin(scratch: &Scratch) -> io::Result<PathBuf> {
    let path = scratch.short_path("plugin.so");
    if !path.exists() {
        fs::write(&path, PLUGIN)?;
    }
    Ok(path)
}

/// Prints what a job's output held back, and gives its status.
pub(super) fn pass_on(output: &Output) -> ExitStatus {
    io::stdout().write_all(&output.stdout).and(io::stderr().write_all(&output.stderr)).ok();
    output.status
}

/// A job that is running.
pub(super) struct Exchange {
    listener: UnixListener,
    waiter: thread::JoinHandle<io::Result<Output>>,
    has_ended: bool,
}

/// A tool that has sent its module, and waits.
pub(super) struct Request {
    pub bitcode: Vec<u8>,
    stream: UnixStream,
}

/// What a tool is to do with its module.
pub(super) enum Reply<'a> {
    Stop,
    Replace(&'a [u8]),
}

impl Exchange {
    /// Starts a job. What it prints is held back if `is_quiet`.
    pub fn start(mut command: Command, point: Point, is_quiet: bool, scratch: &Scratch) -> Result<Self, Error> {
        static SOCKETS: AtomicUsize = AtomicUsize::new(0);
        let socket = scratch.short_path(&format!("{}.socket", SOCKETS.fetch_add(1, Ordering::Relaxed)));
        let listener = UnixListener::bind(&socket)?;
        let variable = match point {
            Point::FrontEnd => "HETLINK_FRONT_END_SOCKET",
            Point::Compile => "HETLINK_COMPILE_SOCKET",
            Point::Link => "HETLINK_LINK_SOCKET",
        };
        if is_quiet {
            command.stdout(Stdio::piped()).stderr(Stdio::piped());
        }
        wait_if_interrupted();
        let child = command
            .env(variable, &socket)
            .spawn()
            .map_err(|cause| Error::CannotRun { program: Path::new(command.get_program()).into(), cause })?;
        // An empty message says that the job has ended.
        let waiter = thread::spawn(move || (child.wait_with_output(), UnixStream::connect(socket)).0);
        Ok(Self { listener, waiter, has_ended: false })
    }

    /// The next module, or none once the job has ended.
    pub fn next(&mut self) -> io::Result<Option<Request>> {
        if self.has_ended {
            return Ok(None);
        }
        let (mut stream, mut bitcode) = (self.listener.accept()?.0, Vec::new());
        self.has_ended = stream.read_to_end(&mut bitcode)? == 0;
        Ok((!self.has_ended).then_some(Request { bitcode, stream }))
    }

    /// Waits for the job to end. Any further request fails.
    pub fn finish(mut self) -> io::Result<Output> {
        while self.next()?.is_some() {}
        self.waiter.join().expect("waiting does not panic")
    }
}

impl Request {
    /// The command of the tool that is waiting.
    pub fn job(&self) -> Option<Job> {
        Job::of_process(rustix::net::sockopt::socket_peercred(&self.stream).ok()?.pid)
    }

    pub fn reply(mut self, reply: Reply<'_>) {
        let message = match reply {
            Reply::Stop => b"stop",
            Reply::Replace(bitcode) => bitcode,
        };
        // A tool that has died cannot listen, and its exit status says so.
        self.stream.write_all(message).ok();
    }
}
