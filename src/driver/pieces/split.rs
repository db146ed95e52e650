//! Chooses what goes in each piece, and copies it out.
//!
//! A piece holds some *roots* of one source file, and a private copy of the functions and constants that they need.
//! Nothing in it depends on the other files, not even a name, so an edit changes only the pieces of the edited file.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::needs::{Needs, Symbols};
use super::roots;
use crate::llvm::{Global, Linkage, Module};
use crate::offload::Target;

/// A piece takes roots until it has this many instructions. A CPU's module with fewer in all is not worth splitting.
const CPU_PIECE_SIZE: usize = 2_000;
/// The same on a GPU, where each piece costs the start of a linker.
const GPU_PIECE_SIZE: usize = 4_000;
/// Keeps a symbol that was private from meeting one of the same name in another object.
const SHARED_SUFFIX: &str = ".shared";

/// The pieces of one module.
#[derive(Default)]
pub(super) struct Split {
    /// The bitcode of each.
    pub pieces: Vec<Vec<u8>>,
    roots: HashSet<String>,
}

impl Split {
    /// Copies roots out. The module stays whole, though some of its private symbols become hidden ones.
    pub fn of(module: &Module) -> Self {
        let (movable, is_gpu) = (movable_roots(module), Target::of(module).is_gpu());
        if !is_gpu && movable.iter().map(Needs::size).sum::<usize>() < CPU_PIECE_SIZE {
            return Self::default();
        }
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for root in &movable {
            by_file.entry(root.body.unit()).or_default().push(root);
        }
        let mut named = HashSet::new();
        for (file, roots) in &by_file {
            let symbols = roots.iter().flat_map(|root| root.shared.iter().copied().chain([*root.body]));
            share(symbols.filter(|&symbol| named.insert(symbol)), file);
        }
        let size = if is_gpu { GPU_PIECE_SIZE } else { CPU_PIECE_SIZE };
        let groups = by_file.values().flat_map(|roots| grouped(roots, size));
        Self {
            pieces: groups.map(|group| copy_out(module, group, &named)).collect(),
            roots: movable.iter().map(|root| root.body.name()).collect(),
        }
    }

    /// Leaves only what the pieces do not hold.
    pub fn remove_from(&self, module: &mut Module) {
        if self.roots.is_empty() {
            return;
        }
        match Target::of(module) {
            Target::Cpu => module.make_declarations(|symbol| self.roots.contains(&symbol.name())),
            _ => module.erase_globals(&self.roots),
        }
        module.run_passes("globaldce").expect("LLVM has this pass");
    }
}

fn movable_roots(module: &Module) -> Vec<Needs<'_>> {
    let roots = roots::all_in(module);
    let symbols = Symbols::of(module, &roots);
    let mut movable: Vec<_> = roots.iter().filter_map(|&(body, root)| symbols.needed_by(body, root)).collect();
    loop {
        let bodies: HashSet<_> = movable.iter().map(|root| root.body).collect();
        movable.retain(|root| root.roots.iter().all(|other| bodies.contains(other)));
        if movable.len() == bodies.len() {
            return movable;
        }
    }
}

/// Cuts a file's roots into runs of about `size` instructions.
fn grouped<'a, 'm>(roots: &'a [&'a Needs<'m>], size: usize) -> impl Iterator<Item = &'a [&'a Needs<'m>]> {
    let mut total = 0;
    roots.split_inclusive(move |root| {
        total += root.size();
        let is_full = total >= size;
        total = if is_full { 0 } else { total };
        is_full
    })
}

/// Lets the pieces name the private ones among the symbols that a file needs.
fn share<'m>(symbols: impl Iterator<Item = Global<'m>>, file: &str) {
    let (file, mut counts) = (blake3::hash(file.as_bytes()).to_hex(), HashMap::<_, usize>::new());
    for symbol in symbols.filter(|symbol| symbol.is_local()) {
        let mut name = symbol.name();
        if name.is_empty() || name != without_number(&name) {
            let stem = without_number(&name).to_owned();
            let count = counts.entry(stem.clone()).and_modify(|count| *count += 1).or_default();
            name = format!("{stem}.{file:.8}.{count}");
        }
        symbol.set_name(&(name + SHARED_SUFFIX));
        symbol.share_within_link();
    }
}

/// `named` are the symbols that the pieces know by name, and so do not copy.
fn copy_out<'m>(module: &'m Module, roots: &[&Needs<'m>], named: &HashSet<Global<'m>>) -> Vec<u8> {
    let mut seen = HashSet::new();
    let copied =
        roots.iter().flat_map(|root| &root.copied).filter(|&symbol| !named.contains(symbol) && seen.insert(symbol));
    let definitions: Vec<_> = roots.iter().map(|root| *root.body).chain(copied.copied()).collect();
    module.copy_out(&definitions, |copies| {
        let copies = &copies[roots.len()..];
        let names: Vec<_> = copies.iter().map(|copy| copy.name()).collect();
        copies.iter().for_each(|copy| copy.set_name(""));
        for (copy, name) in copies.iter().zip(names) {
            copy.set_name(without_number(&name));
            if !copy.is_local() {
                copy.set_linkage(Linkage::Internal);
            }
        }
    })
}

/// LLVM makes a name unique by adding a count of the whole module's clashes, after a dot except on NVPTX.
fn without_number(name: &str) -> &str {
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    if name.starts_with("_Z") {
        stem
    } else {
        name[stem.len()..].find('.').map_or(name, |dot| &name[..stem.len() + dot])
    }
}
