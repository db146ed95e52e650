//! What the functions of the C, C++ and OpenMP libraries do to a program's memory.

use super::{Effect, Extent, touches};
use crate::llvm::{Attributes, Call, Function, Module, Place, Value};
use crate::offload::{Hook, Mode, is_only_listed};

/// Functions, after a letter for each of their arguments:
///
/// | Letter | The argument |
/// |---|---|
/// | `-` | Is a number, or an object of the library's own. So are any that have no letter. |
/// | `s`, `S` | Is read or written, from there on |
/// | `n`, `N` | Is read or written, for as many bytes as the next number says |
/// | `m`, `M` | Is read or written, for the product of the next two numbers |
/// | `T` | Is written, for at most 16 bytes |
/// | `%` | Is a format for printing the rest |
/// | `f` | Is freed |
/// | `F`, `O` | Is a `FILE` or a `std::ostream` |
///
/// After those, `>` says that the function may write to `stdout`, and `!` that it may call the handler for `new`.
const FUNCTIONS: &[(&str, &str)] = &[
    ("", "malloc calloc aligned_alloc"),
    ("!", "_Znwm _Znam _ZnwmSt11align_val_t _ZnamSt11align_val_t"),
    ("", "rand srand random srandom drand48 lrand48 srand48 sqrt sqrtf sqrtl fmod fmodf ldexp ldexpf"),
    ("", "clock _ZNSt6chrono3_V212steady_clock3nowEv _ZNSt6chrono3_V212system_clock3nowEv"),
    ("", "_ZNSt3__16chrono12steady_clock3nowEv _ZNSt3__16chrono12system_clock3nowEv"),
    ("", "omp_get_wtime omp_get_thread_num omp_get_num_threads omp_get_max_threads omp_get_num_devices"),
    ("", "omp_get_default_device omp_set_default_device omp_get_initial_device __kmpc_global_thread_num"),
    ("f", "free _ZdlPv _ZdaPv _ZdlPvm _ZdaPvm"),
    ("T", "time posix_memalign"),
    ("TT", "gettimeofday"),
    ("-T", "clock_gettime"),
    ("s", "strlen atoi atol atof getenv"),
    ("ss", "strcmp strncmp"),
    ("sT", "strtol strtoul strtoll strtoull strtod strtof __isoc23_strtol __isoc23_strtoul"),
    ("nn", "memcmp bcmp"),
    ("S%", "sprintf"),
    ("N-%", "snprintf"),
    ("ss", "fopen fopen64"),
    ("F", "fflush fclose"),
    (">", "putchar"),
    ("-F", "putc fputc"),
    ("s>", "puts"),
    ("sF", "fputs"),
    ("%>", "printf"),
    ("-%>", "__printf_chk"),
    ("F%", "fprintf"),
    ("F-%", "__fprintf_chk"),
    ("m--F", "fwrite"),
    ("M--F>", "fread"),
    ("O", "_ZNSolsEi _ZNSolsEs _ZNSo3putEc _ZNSo5flushEv _ZNSo9_M_insertIxEERSoT_ _ZNSo9_M_insertIyEERSoT_"),
    ("O", "_ZNSo9_M_insertIdEERSoT_ _ZNSo9_M_insertIlEERSoT_ _ZNSo9_M_insertImEERSoT_ _ZNSo9_M_insertIbEERSoT_"),
    ("On", "_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l _ZNSo5writeEPKcl"),
];

/// The functions of CUDA and HIP, without their prefix, that write only to the caller's own variables. None throws.
const GPU: &[&str] =
    &["PushCallConfiguration", "PopCallConfiguration", "GetLastError", "PeekAtLastError", "DeviceSynchronize"];

/// What else a program may call without leaving its addresses with code that runs after `main`.
const FORGETFUL: &[&str] = &[
    "llvm.",
    "omp_",
    "__kmpc_",
    "__tgt_",
    "exit",
    "abort",
    "__assert_fail",
    "__gxx_personality",
    "__cxa_begin_catch",
    "_ZSt9terminatev",
    "_ZNSt8ios_base4Init",
    "_ZNKSt5ctypeIcE13_M_widen_initEv",
    "_ZSt16__throw_",
    "_ZSt17__throw_",
    "_ZSt20__throw_",
    "_ZSt28__throw_",
];

/// What a call does, if it is to a function that is listed here.
pub(super) fn effects<'m>(call: Call<'m>, distrusts_throwing: bool) -> Option<Vec<Effect<'m>>> {
    let callee = call.callee().filter(|callee| !callee.is_definition())?;
    let name = callee.name();
    let unprefixed = ["cuda", "hip"].into_iter().find_map(|prefix| name.trim_start_matches('_').strip_prefix(prefix));
    if unprefixed.is_some_and(|name| GPU.contains(&name)) {
        return Some(Vec::new());
    }
    let may_throw = !call.has(Place::Function, "nounwind") && !callee.has(Place::Function, "nounwind");
    let letters = letters_of(callee).filter(|_| !(may_throw && distrusts_throwing))?;
    let arguments = Vec::from_iter(call.arguments());
    let of_letter = |(index, letter)| match letter {
        '-' => Some(Vec::new()),
        '>' => Some(vec![Effect::RunsHook(Hook::StandardOutput)]),
        '!' => Some(vec![Effect::RunsHook(Hook::NewHandler)]),
        _ => effects_through(letter, arguments.get(index..)?),
    };
    Some(letters.chars().enumerate().map(of_letter).collect::<Option<Vec<_>>>()?.concat())
}

/// Whether no code can read an executable's memory once its `main` has returned.
pub fn nothing_runs_after_main(host: &Module) -> bool {
    let is_forgetful = |function: Function<'_>| {
        let name = function.name();
        let only_closes_streams = || {
            let closes = |call: Call<'_>| call.operand(0).name().starts_with("_ZNSt8ios_base4Init");
            name == "__cxa_atexit" && function.uses().iter().all(|at| at.user.as_call().is_some_and(closes))
        };
        letters_of(function).is_some()
            || !function.is_used()
            || FORGETFUL.iter().any(|start| name.starts_with(start))
            || function.callers().next().is_some_and(crate::analysis::is_inexact_math)
            || only_closes_streams()
    };
    let functions_are_closed = host.functions().all(|function| match function.is_definition() {
        true => function.is_local() || function.name() == "main",
        false => is_forgetful(function),
    });
    let variables_are_closed = host.variables().filter(|variable| variable.is_definition()).all(|variable| {
        let is_exit_table = [".fini_array", ".dtors"].iter().any(|start| variable.section().starts_with(start));
        let is_hidden = variable.is_local() || is_only_listed(variable.value());
        !is_exit_table
            && (is_hidden || variable.name() == "llvm.global_ctors" || variable.name().ends_with(".region_id"))
    });
    functions_are_closed && variables_are_closed
}

fn letters_of(function: Function<'_>) -> Option<&'static str> {
    let name = function.name();
    FUNCTIONS.iter().find(|(_, names)| names.split(' ').any(|listed| listed == name)).map(|(letters, _)| *letters)
}

/// What a function does through the first of these arguments, which has this letter.
fn effects_through<'m>(letter: char, arguments: &[Value<'m>]) -> Option<Vec<Effect<'m>>> {
    let (&pointer, rest) = arguments.split_first().filter(|(first, _)| first.ty().is_pointer())?;
    let mut numbers = rest.iter().copied().filter(|argument| argument.ty().integer_bits().is_some());
    let mode = if letter.is_ascii_uppercase() { Mode::Write } else { Mode::Read };
    Some(vec![match letter {
        'f' => Effect::Frees(pointer),
        'F' => Effect::RunsHook(Hook::CStream(pointer)),
        'O' => Effect::RunsHook(Hook::CxxStream(pointer)),
        'n' | 'N' => touches(pointer, Extent::bytes(numbers.next()?), mode),
        'm' | 'M' => touches(pointer, Extent::Bytes(numbers.next()?, numbers.next()?), mode),
        'T' => touches(pointer, Extent::fixed(pointer, 16), mode),
        '%' => {
            let printed = rest.iter().filter(|argument| argument.ty().is_pointer());
            let reads = printed.map(|&printed| touches(printed, Extent::Onwards, Mode::Read));
            return only_prints(pointer).then(|| reads.chain([Effect::RunsHook(Hook::Conversions)]).collect());
        }
        _ => touches(pointer, Extent::Onwards, mode),
    }])
}

/// Whether a format is a constant whose conversions are all standard, and none is `%n`.
fn only_prints(format: Value<'_>) -> bool {
    let text = format.as_variable().and_then(|format| format.constant_contents()?.as_c_string());
    let is_standard = |rest: &str| {
        let conversion = rest.trim_start_matches(|letter| "0123456789$#+-' .*hlLjzt".contains(letter));
        conversion.starts_with(|letter| "diouxXaAeEfFgGcsp".contains(letter))
    };
    text.is_some_and(|text| text.replace("%%", "").split('%').skip(1).all(is_standard))
}
