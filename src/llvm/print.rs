//! Prints a module a line at a time. LLVM's C API prints with no buffer, and then copies the whole text.

use std::ffi::c_void;

use llvm_sys::prelude::LLVMModuleRef;

use super::{Module, view};

unsafe extern "C" {
    fn hetlinkPrint(module: LLVMModuleRef, write: extern "C" fn(*mut c_void, *const u8, usize), state: *mut c_void);
}

struct Lines<'a> {
    unfinished: Vec<u8>,
    receive: &'a mut dyn FnMut(&str),
}

impl Module {
    /// Prints the module as IR text.
    pub fn to_text(&self) -> String {
        let mut text = String::new();
        self.print_lines(|lines| text.push_str(lines));
        text
    }

    /// Gives the text to `receive`, some whole lines at a time. `Send` keeps it from holding a handle into the module.
    pub(crate) fn print_lines(&self, mut receive: impl FnMut(&str) + Send) {
        extern "C" fn write(lines: *mut c_void, bytes: *const u8, size: usize) {
            let (Lines { unfinished, receive }, bytes) =
                unsafe { (&mut *lines.cast::<Lines<'_>>(), view(bytes, size)) };
            let Some(last) = bytes.iter().rposition(|&byte| byte == b'\n') else {
                return unfinished.extend_from_slice(bytes);
            };
            unfinished.extend_from_slice(&bytes[..=last]);
            match str::from_utf8(unfinished) {
                Ok(lines) => receive(lines),
                Err(_) => receive(&String::from_utf8_lossy(unfinished)),
            }
            bytes[last + 1..].clone_into(unfinished);
        }
        let mut lines = Lines { unfinished: Vec::new(), receive: &mut receive };
        unsafe { hetlinkPrint(self.raw, write, (&raw mut lines).cast()) }
    }
}
