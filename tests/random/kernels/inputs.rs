//! What a kernel is given: buffers, and numbers that reach it in each of the ways that real ones do.

use super::types::{Range, Type};
use super::value::Value;
use crate::source::Random;

/// How many elements of a buffer a kernel may use.
pub const LENGTH: i128 = 8192;
/// How far into its allocation a buffer may start.
pub const SLACK: i128 = 40;

#[derive(Clone)]
pub struct Buffer {
    pub name: String,
    pub ty: Type,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It is read anywhere.
    Input,
    /// Each item reads and writes a few elements of its own.
    Output,
    /// It is added to atomically.
    Histogram,
}

/// A number that is fixed for a launch.
#[derive(Clone)]
pub struct Scalar {
    /// What the host calls it, and the values that it may have.
    pub value: Value,
    pub route: Route,
    /// The value that the program starts from.
    pub usual: Value,
    origin: Origin,
}

/// How a number gets to the kernel.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Argument,
    /// In a struct that is passed by value.
    Member,
    DeviceVariable,
    /// As a size of a GPU's grid or block, which is also an argument.
    Shape,
}

/// Where the host gets a number from.
#[derive(Clone, Copy)]
enum Origin {
    Constant,
    ConstantOfEachCall,
    /// A constant that some runs override.
    Default,
    /// A table of constants, with one for each run.
    Table,
    RunTime,
    /// It is known only at run time, and changes from step to step.
    Step,
}

pub struct Inputs {
    pub buffers: Vec<Buffer>,
    pub scalars: Vec<Scalar>,
    /// The program's number, which keeps its names apart from others'.
    pub program: usize,
}

impl Inputs {
    /// Most buffers have one type, since only those that do can overlap.
    pub fn new(program: usize, random: &mut Random) -> Self {
        let (usual, mut buffers) = (Type::any(random), Vec::new());
        for (role, stem, count) in
            [(Role::Output, "out", 1 + random.below(2)), (Role::Input, "in", 1 + random.below(3))]
        {
            for index in 0..count {
                let ty = if index > 0 && random.one_in(2) { Type::any(random) } else { usual };
                buffers.push(Buffer { name: format!("{stem}{index}"), ty, role });
            }
        }
        if random.one_in(8) {
            buffers.push(Buffer { name: "histogram".into(), ty: Type::Unsigned(32), role: Role::Histogram });
        }
        Self { buffers, scalars: Vec::new(), program }
    }

    pub fn buffers(&self, role: Role) -> Vec<Buffer> {
        self.buffers.iter().filter(|buffer| buffer.role == role).cloned().collect()
    }

    /// Adds a number, and returns it as the kernel sees it.
    pub fn scalar(&mut self, name: &str, ty: Type, range: Range, random: &mut Random) -> Value {
        let route = match random.below(8) {
            0 => Route::DeviceVariable,
            1 | 2 => Route::Member,
            _ => Route::Argument,
        };
        self.scalar_by(route, name, ty, range, random)
    }

    pub fn scalar_by(&mut self, route: Route, name: &str, ty: Type, range: Range, random: &mut Random) -> Value {
        use Origin::*;
        let origin = random.pick(&[
            Constant,
            Constant,
            Constant,
            ConstantOfEachCall,
            Default,
            Table,
            RunTime,
            RunTime,
            RunTime,
            Step,
        ]);
        let text = if route == Route::DeviceVariable { format!("{name}_{}", self.program) } else { name.into() };
        let value = Value { text, ty, range };
        self.scalars.push(Scalar { value: value.clone(), route, usual: Value::literal(ty, range, random), origin });
        if route == Route::Member { value.named(format!("settings.{name}")) } else { value }
    }

    /// The numbers that the host passes to the function that launches.
    pub fn passed(&self) -> impl Iterator<Item = &Scalar> {
        self.scalars.iter().filter(|scalar| scalar.route != Route::DeviceVariable)
    }
}

impl Scalar {
    /// The host's expression for the number at one call.
    pub fn argument(&self, random: &mut Random) -> String {
        let Self { usual, value, .. } = self;
        let other = Value::literal(value.ty, value.range, random);
        let third = Value::literal(value.ty, value.range, random);
        // The second variant keeps some of the values that a profile of the first has recorded.
        let second = if random.one_in(3) { &third } else { usual };
        match self.origin {
            Origin::Constant => format!("{usual}"),
            Origin::ConstantOfEachCall => format!("{other}"),
            Origin::Default => format!("variant == 2 ? hidden({other}) : {usual}"),
            Origin::Table => format!("one_of(variant, {usual}, {second}, {other})"),
            Origin::RunTime => format!("hidden(one_of(variant, {usual}, {second}, {other}))"),
            Origin::Step => format!("hidden(one_of((variant + step) % 3, {usual}, {third}, {other}))"),
        }
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.origin, Origin::Constant | Origin::ConstantOfEachCall)
    }
}
