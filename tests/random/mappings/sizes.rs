//! The integers that a kernel and its host share.

use super::Kernel;
use crate::kernels::types::{INT, Type};

/// An integer that has the same name and type on both sides.
pub struct Size {
    pub name: String,
    pub ty: Type,
    /// One for each of the file's variants.
    values: [i128; 3],
    pub route: Route,
}

/// How a size reaches the kernel.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    RunTime,
    /// The host passes a constant.
    Constant,
    /// The kernel has the constant in it.
    Literal,
}

impl Size {
    pub fn definition(&self) -> String {
        let Self { name, ty, values: [first, second, third], route } = self;
        match route {
            Route::RunTime => {
                format!("const {ty} {name} = hidden(one_of<{ty}>(variant, {first}, {second}, {third}));\n")
            }
            Route::Constant | Route::Literal => format!("const {ty} {name} = {first};\n"),
        }
    }
}

impl Kernel<'_> {
    /// A length of about `most` at most. It is a multiple of 4 or 64 in the first variant, and of nothing in the second.
    /// In the third it may be tiny, zero, or negative if the indices are signed.
    pub fn extent(&mut self, stem: &str, most: i128) -> String {
        let unit = if most >= 64 && self.random.one_in(3) { 64 } else { 4 };
        let round = unit * self.random.between((most / unit + 1) / 2, (most / unit).max(1)).max(1);
        let edge = self.random.pick(&[0, 1, 2, 3, if self.index.is_signed() { -3 } else { 5 }]);
        let last = if self.random.one_in(4) { edge } else { self.random.between(1, most) };
        let values = [round, self.random.between(most / 2, most), last];
        self.size(stem, values, 2)
    }

    /// A size that is one of these in each variant.
    pub fn small(&mut self, stem: &str, choices: &[i128]) -> String {
        let values = [0; 3].map(|_| self.random.pick(choices));
        self.size(stem, values, 3)
    }

    /// A size with these values. If it is a constant, it has one of the first `usable` of them throughout.
    pub fn size(&mut self, stem: &str, mut values: [i128; 3], usable: usize) -> String {
        let route =
            self.random.pick(&[Route::RunTime, Route::RunTime, Route::RunTime, Route::Constant, Route::Literal]);
        if route != Route::RunTime {
            values = [values[self.random.below(usable)]; 3];
        }
        let (name, ty) = (self.name(stem), if self.random.one_in(4) { INT } else { self.index });
        self.sizes.push(Size { name: name.clone(), ty, values, route });
        name
    }
}
