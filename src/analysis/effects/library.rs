//! What the functions of the C, C++ and OpenMP libraries do to a program's memory.

use super::{Effect, Extent, touches};
use crate::llvm::{Attributes, Call, Function, Module, Place, Value};
use crate::offload::{Mode, is_only_listed};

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
const MEMORY: &[(&str, &str)] = &[
    ("", "malloc calloc aligned_alloc _Znwm _Znam _ZnwmSt11align_val_t _ZnamSt11align_val_t"),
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
];

/// The same for streams, which a program can make run code of its own.
const STREAMS: &[(&str, &str)] = &[
    ("", "putchar putc fputc fflush fclose"),
    ("s", "puts fputs"),
    ("ss", "fopen fopen64"),
    ("%", "printf"),
    ("-%", "fprintf __printf_chk"),
    ("--%", "__fprintf_chk"),
    ("m", "fwrite"),
    ("M", "fread"),
    ("", "_ZNSolsEi _ZNSolsEs _ZNSo3putEc _ZNSo5flushEv _ZNKSt5ctypeIcE13_M_widen_initEv"),
    ("", "_ZNSo9_M_insertIdEERSoT_ _ZNSo9_M_insertIlEERSoT_ _ZNSo9_M_insertImEERSoT_ _ZNSo9_M_insertIbEERSoT_"),
    ("", "_ZNSo9_M_insertIxEERSoT_ _ZNSo9_M_insertIyEERSoT_"),
    ("-n", "_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l _ZNSo5writeEPKcl"),
];

/// The functions of CUDA and HIP, without their prefix, that write only to the caller's own variables. None throws.
const GPU: &[&str] =
    &["PushCallConfiguration", "PopCallConfiguration", "GetLastError", "PeekAtLastError", "DeviceSynchronize"];

/// A module that names any of these may have streams, or a way to find memory, that call back into it.
const CUSTOMISERS: &[&str] = &[
    "_ZNSt15basic_streambufIcSt11char_traitsIcEE5uflowEv",
    "_ZNSt15basic_streambufIcSt11char_traitsIcEE4syncEv",
    "_ZNSt6locale5facetD2Ev",
    "_ZNSt9basic_iosIcSt11char_traitsIcEE5rdbufEPSt15basic_streambufIcS1_E",
    "_ZSt15set_new_handlerPFvvE",
    "_ZTINSt6locale5facetE",
    "_ZTISt15basic_streambufIcSt11char_traitsIcEE",
    "fmemopen",
    "fopencookie",
    "register_printf_function",
    "register_printf_specifier",
];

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
    "_ZSt16__throw_",
    "_ZSt17__throw_",
    "_ZSt20__throw_",
    "_ZSt28__throw_",
];

/// The library functions that one module can rely on.
pub struct Library {
    is_customised: bool,
    distrusts_throwing: bool,
}

impl Library {
    pub(super) fn of(host: &Module, distrusts_throwing: bool) -> Self {
        Self { is_customised: CUSTOMISERS.iter().any(|name| host.global(name).is_some()), distrusts_throwing }
    }

    /// What a call does, if it is to a function that is listed here.
    pub(super) fn effects<'m>(&self, call: Call<'m>) -> Option<Vec<Effect<'m>>> {
        let callee = call.callee().filter(|callee| !callee.is_definition())?;
        let name = callee.name();
        let unprefixed =
            ["cuda", "hip"].into_iter().find_map(|prefix| name.trim_start_matches('_').strip_prefix(prefix));
        if unprefixed.is_some_and(|name| GPU.contains(&name)) {
            return Some(Vec::new());
        }
        let may_throw = !call.has(Place::Function, "nounwind") && !callee.has(Place::Function, "nounwind");
        let letters = match letters_in(MEMORY, callee) {
            _ if may_throw && (self.distrusts_throwing || self.is_customised) => None,
            None if !self.is_customised => letters_in(STREAMS, callee),
            letters => letters,
        }?;
        let (arguments, mut effects) = (Vec::from_iter(call.arguments()), Vec::new());
        for (index, letter) in letters.chars().enumerate().filter(|(_, letter)| *letter != '-') {
            let (&pointer, rest) =
                arguments.get(index..)?.split_first().filter(|(first, _)| first.ty().is_pointer())?;
            let mut numbers = rest.iter().copied().filter(|argument| argument.ty().integer_bits().is_some());
            let extent = match letter {
                'n' | 'N' => Extent::bytes(numbers.next()?),
                'm' | 'M' => Extent::Bytes(numbers.next()?, numbers.next()?),
                'T' => Extent::fixed(pointer, 16),
                _ => Extent::Onwards,
            };
            let mode = if letter.is_ascii_uppercase() { Mode::Write } else { Mode::Read };
            effects.push(if letter == 'f' { Effect::Frees(pointer) } else { touches(pointer, extent, mode) });
            if letter == '%' {
                let mode = if may_store_count(pointer) { Mode::Write } else { Mode::Read };
                let printed = rest.iter().filter(|argument| argument.ty().is_pointer());
                effects.extend(printed.map(|&printed| touches(printed, Extent::Onwards, mode)));
            }
        }
        Some(effects)
    }

    /// Whether no code can read an executable's memory once its `main` has returned.
    pub fn nothing_runs_after_main(host: &Module) -> bool {
        let is_forgetful = |function: Function<'_>| {
            let name = function.name();
            let is_listed = [MEMORY, STREAMS].into_iter().any(|table| letters_in(table, function).is_some());
            let only_closes_streams = || {
                let closes = |call: Call<'_>| call.operand(0).name().starts_with("_ZNSt8ios_base4Init");
                name == "__cxa_atexit" && function.uses().iter().all(|at| at.user.as_call().is_some_and(closes))
            };
            is_listed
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
        functions_are_closed && variables_are_closed && !Self::of(host, false).is_customised
    }
}

fn letters_in(table: &[(&'static str, &str)], function: Function<'_>) -> Option<&'static str> {
    let name = function.name();
    table.iter().find(|(_, names)| names.split(' ').any(|listed| listed == name)).map(|(letters, _)| *letters)
}

/// Whether a format may have `%n`.
fn may_store_count(format: Value<'_>) -> bool {
    let text = format.as_variable().and_then(|format| format.constant_contents()?.as_c_string());
    let conversion = |rest: &str| rest.chars().find(|letter| letter.is_alphabetic() && !"hlLqjzZtwI".contains(*letter));
    text.is_none_or(|text| text.split('%').skip(1).any(|rest| conversion(rest) == Some('n')))
}
