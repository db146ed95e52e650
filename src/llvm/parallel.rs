//! Works on several modules at once.

use std::cell::Cell;
use std::collections::HashSet;
use std::sync::Mutex;
use std::{panic, thread};

use super::Module;

/// LLVM's parser, verifier and writers recurse as deeply as the IR nests.
const STACK_BYTES: usize = 64 << 20;

/// With spare threads, three equal items keep two cores busy to the end.
fn most_threads() -> usize {
    (2 * thread::available_parallelism().map_or(1, usize::from)).min(32)
}

/// How much address space the threads' stacks can take.
pub fn most_stack_bytes() -> usize {
    (most_threads() + 1) * STACK_BYTES
}

thread_local! {
    /// Whether this is one of several workers. Those start no more threads.
    static HAS_SIBLINGS: Cell<bool> = const { Cell::new(false) };
}

/// Maps `work` over `items` on threads with large stacks, keeping the order.
pub fn in_parallel<I: Send, T: Send>(items: impl IntoIterator<Item = I>, work: impl Fn(I) -> T + Sync) -> Vec<T> {
    let items: Vec<_> = items.into_iter().collect();
    let thread_count = if HAS_SIBLINGS.get() { 0 } else { items.len().min(most_threads()) };
    let queue = Mutex::new(items.into_iter().enumerate());
    let next = || queue.lock().expect("taking an item cannot panic").next();
    let drain = || std::iter::from_fn(next).map(|(index, item)| (index, work(item))).collect::<Vec<_>>();
    let worker = || {
        HAS_SIBLINGS.set(thread_count > 1);
        drain()
    };
    let mut results: Vec<_> = thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker).ok();
        let threads: Vec<_> = (0..thread_count).map_while(spawn).collect();
        let finish =
            |thread: thread::ScopedJoinHandle<_>| thread.join().unwrap_or_else(|why| panic::resume_unwind(why));
        threads.into_iter().flat_map(finish).collect()
    });
    // Items are left only if no thread was started.
    results.extend(drain());
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// As [`in_parallel`], for labelled modules that are only borrowed.
///
/// # Panics
/// If a module is given twice.
pub fn on_each_module<'m, L: Send, T: Send>(
    modules: impl IntoIterator<Item = (L, &'m Module)>,
    work: impl Fn(L, &Module) -> T + Sync,
) -> Vec<T> {
    struct Lent<'m>(&'m Module);
    // Each module goes to one thread. Its handles cannot follow it, and the thread that has them waits.
    unsafe impl Send for Lent<'_> {}

    let modules: Vec<_> = modules.into_iter().map(|(label, module)| (label, Lent(module))).collect();
    assert_eq!(modules.iter().map(|(_, lent)| lent.0.raw).collect::<HashSet<_>>().len(), modules.len());
    in_parallel(modules, |(label, lent)| work(label, lent.0))
}
