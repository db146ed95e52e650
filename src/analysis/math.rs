//! The mathematical functions whose results depend on who computes them.

use crate::llvm::Call;

const INEXACT: &[&str] = &[
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "cos", "cosh", "erf", "erfc", "exp", "exp10",
    "exp2", "expm1", "hypot", "log", "log10", "log1p", "log2", "pow", "powi", "sin", "sincos", "sinh", "tan", "tanh",
    "tgamma",
];

/// What GPUs compute roughly, and LLVM's constant folder exactly.
const APPROXIMATE_ON_GPUS: &[&str] = &["cos", "exp2", "log", "rcp", "rsq", "sin", "sqrt"];

/// Whether the compiler, given constant arguments, might round this call's result differently from the library or the
/// hardware. Such a call touches none of the program's memory but `errno`, unless it is given a pointer.
pub fn is_inexact_math(call: Call<'_>) -> bool {
    let name = call.callee_name();
    match name.split('.').collect::<Vec<_>>()[..] {
        ["llvm", "nvvm", ref rest @ ..] => rest.contains(&"approx") || rest.contains(&"full"),
        ["llvm", "amdgcn", function, ..] => APPROXIMATE_ON_GPUS.contains(&function),
        ["llvm", function, ..] => INEXACT.contains(&function),
        [function] => {
            [Some(function), function.strip_suffix(['f', 'l'])].iter().flatten().any(|stem| INEXACT.contains(stem))
        }
        _ => false,
    }
}
