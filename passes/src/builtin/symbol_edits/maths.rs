//! The functions of the maths library that code generation calls in place of intrinsics.

use bitsmith_bitcode::Name;
use bstr::ByteSlice;
use foldhash::HashSet;

/// Each stands in for the intrinsic of its own name.
const NAMESAKES: &[&str] = &[
    "acos",
    "asin",
    "atan",
    "atan2",
    "ceil",
    "copysign",
    "cos",
    "cosh",
    "exp",
    "exp10",
    "exp2",
    "floor",
    "fma",
    "frexp",
    "ldexp",
    "llrint",
    "llround",
    "log",
    "log10",
    "log2",
    "lrint",
    "lround",
    "modf",
    "nearbyint",
    "pow",
    "rint",
    "round",
    "roundeven",
    "sin",
    "sincos",
    "sincospi",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
    "trunc",
];

/// Functions, with the other intrinsics that may be lowered or simplified into them.
const STAND_INS: &[(&str, &[&str])] = &[
    ("cbrt", &["pow"]),
    ("cos", &["sincos"]),
    ("exp10", &["pow"]),
    ("exp2", &["pow"]),
    ("fegetenv", &["fpenv"]),
    ("fegetmode", &["fpmode"]),
    ("fesetenv", &["fpenv"]),
    ("fesetmode", &["fpmode"]),
    ("fmax", &["maxnum", "fmax"]),
    ("fmaximum", &["maximum", "fmaximum"]),
    ("fmaximum_num", &["maximumnum"]),
    ("fmin", &["minnum", "fmin"]),
    ("fminimum", &["minimum", "fminimum"]),
    ("fminimum_num", &["minimumnum"]),
    ("ldexp", &["exp2", "pow"]),
    ("pow", &["powi"]),
    ("sin", &["sincos"]),
    ("sincos", &["sin", "cos"]),
    ("sincos_stret", &["sin", "cos", "sincos"]),
    ("sincosf_stret", &["sin", "cos", "sincos"]),
    ("sqrt", &["pow"]),
];

/// What follows a function's name for each type of number.
const TYPE_SUFFIXES: [&str; 4] = ["", "f", "l", "f128"];

/// Whether bitcode that declares these intrinsics may come to call a function.
pub(super) fn may_be_called(function: &str, intrinsics: &HashSet<Name>) -> bool {
    // Apple has some of them behind two underscores.
    let function = function.strip_prefix("__").unwrap_or(function);
    // The operation is one word of a name such as `llvm.experimental.constrained.sin.f64`.
    let is_declared = |operation: &&str| {
        intrinsics.iter().any(|name| name.split_str(".").any(|word| word == operation.as_bytes()))
    };
    TYPE_SUFFIXES.iter().filter_map(|suffix| function.strip_suffix(suffix)).any(|stem| {
        let own = NAMESAKES.iter().filter(|name| **name == stem);
        let others = STAND_INS.iter().filter(|(name, _)| *name == stem).flat_map(|(_, all)| *all);
        // The instruction `frem` needs no declaration.
        stem == "fmod" || own.chain(others).any(is_declared)
    })
}
