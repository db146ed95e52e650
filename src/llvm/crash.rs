//! Turns a crash inside LLVM into an error message and exit status 1.
//!
//! LLVM trusts its input. Corrupt bitcode can make it read wild pointers, ask for all the memory, or loop, and
//! nothing can safely run after that. So the process ends, but in the way that it does for any other bad input.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int};
use std::sync::OnceLock;
use std::{mem, ptr};

use llvm_sys::error_handling::LLVMInstallFatalErrorHandler;

static PREFIX: OnceLock<String> = OnceLock::new();
static INPUTS: OnceLock<String> = OnceLock::new();

thread_local! {
    static CURRENT_FILE: Cell<Option<*const str>> = const { Cell::new(None) };
}

/// From now on, a crash prints `prefix`, the name of the input and the cause, and ends the process with status 1.
///
/// `inputs` is named when no single file is to blame. This takes over the signal handlers of the whole process, so
/// it is for programs to call, not libraries.
pub fn exit_on_crash(prefix: &str, inputs: &str) {
    extern "C" fn on_signal(signal: c_int) {
        exit(match signal {
            libc::SIGXCPU => b"the input is corrupt: LLVM does not finish with it",
            _ => b"the input is corrupt or invalid: it makes LLVM crash",
        })
    }
    extern "C" fn on_fatal_error(reason: *const c_char) {
        exit(unsafe { CStr::from_ptr(reason) }.to_bytes().trim_ascii_end())
    }

    PREFIX.get_or_init(|| prefix.to_owned());
    INPUTS.get_or_init(|| inputs.to_owned());
    unsafe {
        LLVMInstallFatalErrorHandler(Some(on_fatal_error));
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_signal as extern "C" fn(c_int) as usize;
        // Rust gives each thread a spare stack, so an overflow is caught too.
        action.sa_flags = libc::SA_ONSTACK;
        for signal in
            [libc::SIGSEGV, libc::SIGBUS, libc::SIGABRT, libc::SIGILL, libc::SIGTRAP, libc::SIGFPE, libc::SIGXCPU]
        {
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}

/// Runs `work`, naming `file` if this thread crashes meanwhile.
pub fn blaming<T>(file: &str, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<*const str>);
    impl Drop for Restore {
        fn drop(&mut self) {
            CURRENT_FILE.set(self.0);
        }
    }
    let _restore = Restore(CURRENT_FILE.replace(Some(file)));
    work()
}

/// Runs in a signal handler, so it neither allocates nor locks.
fn exit(cause: &[u8]) -> ! {
    let text = |cell: &'static OnceLock<String>| cell.get().map_or("", String::as_str);
    let file = CURRENT_FILE.get().map_or(text(&INPUTS), |file| unsafe { &*file });
    unsafe {
        for piece in [text(&PREFIX).as_bytes(), file.as_bytes(), b": ", cause, b"\n"] {
            libc::write(libc::STDERR_FILENO, piece.as_ptr().cast(), piece.len());
        }
        libc::_exit(1)
    }
}
