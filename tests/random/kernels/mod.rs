//! Writes programs with random kernels, as functions of one C++ file that each print a line of hashes.
//!
//! They are valid by construction: [`value`] rules out overflow and division by zero, [`expression`] keeps indices in
//! bounds and items apart, and [`host`] lets buffers overlap only where that is no race.
//!
//! The file's first argument is a *variant* from 0 to 2, which decides the numbers that are not constants. Its second
//! says whether OpenMP has only one thread.

mod body;
mod expression;
mod host;
mod inputs;
mod launch;
mod nest;
mod types;
mod value;

use self::body::Body;
use self::expression::Scope;
use self::inputs::{Inputs, LENGTH, SLACK};
use self::launch::Launch;
use self::nest::Nest;
use self::types::{INT, Range, Type};
use crate::source::Random;
use crate::support::tests_path;

/// How a program offloads.
#[derive(Clone, Copy, PartialEq)]
pub enum Model {
    OpenMp,
    /// CUDA or HIP.
    Gpu,
    Stdpar,
}

/// A C++ file with this many programs.
pub fn file(model: Model, count: usize, random: &mut Random) -> String {
    let mut text = format!("// flags: -w\nenum {{ LENGTH = {LENGTH}, ALLOCATED = {} }};\n", LENGTH + SLACK);
    let header = match model {
        Model::OpenMp => "openmp.h",
        Model::Gpu => "gpu.h",
        Model::Stdpar => "stdpar.h",
    };
    text += &format!("#include {:?}\n", tests_path("random/kernels/include").join(header));
    text.extend((0..count).map(|number| program(model, number, random)));
    text += "int main(int count, char **arguments) {\nread_arguments(count, arguments);\n";
    text.extend((0..count).map(|number| format!("program_{number}();\nfinish({number});\n")));
    text + "}\n"
}

fn program(model: Model, number: usize, random: &mut Random) -> String {
    let mut inputs = Inputs::new(number, random);
    let nest = Nest::new(&mut inputs, random);
    let launch = Launch::new(model, &nest, &mut inputs, random);

    let windows = [
        inputs.scalar("window", nest.item.ty, Range(0, 18), random),
        inputs.scalar("span", INT, Range(0, if nest.axes.len() == 1 { 70 } else { 9 }), random),
    ];
    let types = [("first", nest.item.ty), ("second", Type::integer(random))];
    let mut divisors = Vec::from(types.map(|(name, ty)| inputs.scalar(name, ty, range_of_divisor(ty, random), random)));
    divisors.extend(nest.axes.last().map(|(_, extent)| extent.clone()));
    let numbers = [("scale", Type::float(random)), ("bias", Type::integer(random))];
    let numbers = numbers.map(|(name, ty)| inputs.scalar(name, ty, ty.range(), random)).into();

    let has_maths_library = model == Model::OpenMp;
    let scope = Scope { inputs: &inputs, nest: &nest, taps: Vec::new(), divisors, numbers, has_maths_library };
    let reduction = launch.reduction.as_ref().map(|(operator, total)| (*operator, total));
    let body = Body::new(&windows, random).write(scope, reduction);
    format!("\n{}{}", launch.define(&nest, &inputs, &body, random), host::define(&inputs, launch.keeps_order, random))
}

/// Most divisors are positive, and some of those straddle 31 and 32 bits.
fn range_of_divisor(ty: Type, random: &mut Random) -> Range {
    let Range(low, high) = ty.range();
    random.pick(&[Range(1, 12), Range(1, high.min(1 << 33)), Range(1, high), Range(low, high)])
}
