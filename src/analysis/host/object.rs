//! The objects that the host makes, told apart by where and by whom they are made.

use crate::calls::{Role, Storage};
use crate::llvm::{Attributes, Call, CallSite, Function, Loops, Opcode, Parameter, Place, Value};

/// How many callers deep a launch or an allocation is told apart.
pub(super) const MAX_DEPTH: usize = 6;
/// How many ways of reaching one launch are told apart.
const MAX_PATHS: usize = 24;

/// The latest calls on the way to some point, the outermost first. What came before them is not known.
#[derive(Clone, Default, PartialEq, Eq, Hash, Debug)]
pub struct CallPath<'m>(pub(super) Vec<Call<'m>>);

impl<'m> CallPath<'m> {
    /// Paths that between them cover every way of reaching `function`, and tell its callers apart within a budget.
    pub fn all_to(function: Function<'m>) -> Vec<Self> {
        let (mut done, mut open) = (Vec::new(), std::collections::VecDeque::from([Self::default()]));
        while let Some(path) = open.pop_front() {
            let (sites, are_all_known) = CallSite::all_of(path.0.first().map_or(function, |call| call.function()));
            let fits = path.0.len() < MAX_DEPTH && done.len() + open.len() + sites.len() < MAX_PATHS;
            if fits {
                open.extend(sites.iter().map(|site| Self([&[site.call], &path.0[..]].concat())));
            }
            if !fits || !are_all_known {
                done.push(path);
            }
        }
        done
    }

    pub(super) fn entering(&self, call: Call<'m>) -> Option<Self> {
        (self.0.len() < 2 * MAX_DEPTH && !self.0.contains(&call)).then(|| Self([&self.0[..], &[call]].concat()))
    }

    /// The calls that may have entered `function`, each with its own path, and whether there can be no other.
    pub(super) fn callers(&self, function: Function<'m>) -> (Vec<(CallSite<'m>, Self)>, bool) {
        if let Some((call, outer)) = self.0.split_last() {
            let sites = call.sites().into_iter().filter(|site| site.callee == function);
            return (sites.map(|site| (site, Self(outer.to_vec()))).collect(), true);
        }
        let (sites, are_all_known) = CallSite::all_of(function);
        (sites.into_iter().map(|site| (site, Self::default())).collect(), are_all_known)
    }
}

/// A global variable, or all that one stack slot or allocation call makes when reached by one path.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Object<'m> {
    pub(super) site: Value<'m>,
    pub(super) path: CallPath<'m>,
}

impl<'m> Object<'m> {
    /// Whether a parameter points to the function's own copy of its argument.
    pub(super) fn is_copy_made_for(parameter: Parameter<'m>) -> bool {
        parameter.function().has(Place::Parameter(parameter.index()), "byval")
    }

    /// Whether a call returns memory that nothing else points to.
    pub(super) fn is_returned_by(call: Call<'m>) -> bool {
        let is_marked = call.has(Place::Result, "noalias")
            || call.callee().is_some_and(|callee| callee.has(Place::Result, "noalias"));
        is_marked || matches!(Role::of(call.value()), Role::Allocates(_))
    }

    /// Whether a call stores the address of new memory through its first argument.
    pub(super) fn is_stored_by(call: Call<'m>) -> bool {
        matches!(Role::of(call.value()), Role::AllocatesThroughPointer(_))
    }

    /// Whether no byte can be in both objects. That says nothing of their copies on a device.
    pub fn is_apart_from(&self, other: &Self) -> bool {
        let paths_differ = self.path.0.iter().rev().zip(other.path.0.iter().rev()).any(|(ours, theirs)| ours != theirs);
        self.site != other.site || paths_differ
    }

    /// Whether this is likely to stand for a single object, rather than one for each turn of a loop.
    pub(super) fn is_made_once(&self) -> bool {
        let is_in_loop = |call: Call<'m>| Loops::of(call.function()).around(call.block()).is_some();
        self.site.is(Opcode::Alloca) || !self.path.0.iter().copied().chain(self.site.as_call()).any(is_in_loop)
    }

    /// Whether an allocator that is part of the program made this, and so may reuse its bytes without a `free`.
    pub fn is_from_own_allocator(&self) -> bool {
        self.site.as_call().is_some_and(|call| call.callee().is_none_or(|callee| callee.is_definition()))
    }

    /// Whether `operator new` made this when called as an ordinary function. A replacement may have filled it.
    pub(super) fn is_from_replaceable_call(&self) -> bool {
        let is_replaceable = |callee: Function<'_>| callee.has(Place::Function, "nobuiltin");
        let call = self.site.as_call().filter(|call| !call.has(Place::Function, "builtin"));
        call.and_then(Call::callee).is_some_and(is_replaceable)
    }

    /// Whether an allocator made this.
    pub fn is_on_heap(&self) -> bool {
        self.site.as_call().is_some()
    }

    /// Whether a GPU runtime made this as an allocation of its own, which starts at a multiple of 256.
    pub fn is_gpu_allocation(&self) -> bool {
        Role::of(self.site) == Role::AllocatesThroughPointer(Storage::Gpu)
    }
}
