//! Each operation at each width, against LLVM, on values at the edges.

use fastrand::Rng;

use super::suite::Suite;
use super::types::*;

crate::tests![
    integer_arithmetic,
    integer_arithmetic_with_constants,
    integer_comparisons_and_casts,
    integer_intrinsics,
    float_arithmetic,
    float_conversions,
    float_intrinsics,
    vector_lanes,
    odd_loads_and_stores,
    masked_loads_and_stores,
    wide_float_conversions,
    vectoriser_intrinsics,
    bounded_atomic_updates,
];

#[rustfmt::skip]
const INTEGERS: [Ty; 24] = [
    int(1), int(2), int(7), int(8), int(13), int(16), int(24), int(32), int(33), int(63), int(64),
    int(65), int(100), int(128), int(129), int(256),
    int(1).times(8), int(8).times(16), int(16).times(3), int(32).times(2), int(32).times(8),
    int(64).times(2), int(24).times(2), int(64).times(1),
];

#[rustfmt::skip]
const FLOATS: [Ty; 10] = [
    float(HALF), float(FLOAT), float(DOUBLE), float(EXTENDED), float(QUAD),
    float(FLOAT).times(2), float(FLOAT).times(3), float(FLOAT).times(8),
    float(DOUBLE).times(2), float(HALF).times(4),
];

/// Defines `%n` as `%b`, brought below the width.
fn shift_count(ty: Ty) -> String {
    match ty.bits {
        1 => format!("%n = xor {ty} %b, %b"),
        bits => format!("%n = urem {ty} %b, {}", ty.splat(bits)),
    }
}

fn integer_arithmetic() {
    let mut suite = Suite::default();
    for ty in INTEGERS {
        let (flags, one) = (ty.with_bits(1), ty.splat(1));
        for op in ["add", "sub", "mul", "and", "or", "xor"] {
            suite.add(&[ty, ty], ty, format!("%r = {op} {ty} %a, %b"));
        }
        for op in ["shl", "lshr", "ashr"] {
            suite.add(&[ty, ty], ty, format!("{}\n%r = {op} {ty} %a, %n", shift_count(ty)));
        }
        for op in ["udiv", "urem", "sdiv", "srem"].into_iter().filter(|_| ty.bits > 1) {
            let next = format!("%next = add {ty} %b, {one}\n%bad = icmp ule {ty} %next, {one}");
            let divisor = format!("%d = select {flags} %bad, {ty} {one}, {ty} %b");
            suite.add(&[ty, ty], ty, format!("{next}\n{divisor}\n%r = {op} {ty} %a, %d"));
        }
        suite.add(&[ty, ty, flags], ty, format!("%r = select {flags} %c, {ty} %a, {ty} %b"));
    }
    suite.check();
}

fn integer_arithmetic_with_constants() {
    let mut suite = Suite::default();
    for ty in INTEGERS.into_iter().filter(|ty| ty.bits > 2 && ty.lanes == 0) {
        for constant in [0, 1, -1, 3, -128, 128, 0x7fff_ffff, 0x8000_0000, -0x1234_5678_9abci64] {
            let spare = 64u32.saturating_sub(ty.bits);
            let constant = constant << spare >> spare;
            for op in ["add", "sub", "mul", "and", "or", "xor"] {
                suite.add(
                    &[ty],
                    ty,
                    format!("%t = {op} {ty} {constant}, %a\n%r = {op} {ty} %t, {constant}"),
                );
            }
            suite.add(
                &[ty],
                ty,
                format!("%t = mul {ty} {constant}, 5\n%u = lshr {ty} %t, 1\n%r = add {ty} %u, %a"),
            );
            suite.add(&[ty], int(1), format!("%r = icmp slt {ty} %a, {constant}"));
            suite.add(&[ty], int(1), format!("%r = icmp ugt {ty} {constant}, %a"));
        }
        for count in [0, 1, 31, 32, 63, 64, 65, 128, ty.bits - 1]
            .into_iter()
            .filter(|&count| count < ty.bits)
        {
            for op in ["shl", "lshr", "ashr"] {
                suite.add(&[ty], ty, format!("%r = {op} {ty} %a, {count}"));
            }
            let power = format!("%p = shl {ty} 1, {count}\n%multiple = shl {ty} %a, {count}");
            for division in ["udiv", "urem"]
                .map(|op| format!("{op} {ty} %a"))
                .into_iter()
                .chain([format!("sdiv exact {ty} %multiple")])
            {
                suite.add(&[ty], ty, format!("{power}\n%r = {division}, %p"));
            }
        }
    }
    suite.check();
}

fn integer_comparisons_and_casts() {
    let mut suite = Suite::default();
    for ty in INTEGERS {
        for predicate in ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"] {
            suite.add(&[ty, ty], ty.with_bits(1), format!("%r = icmp {predicate} {ty} %a, %b"));
        }
        for bits in [1, 8, 13, 32, 64, 100, 256]
            .into_iter()
            .filter(|&bits| bits != ty.bits && bits * ty.lanes <= 512)
        {
            for op in if bits < ty.bits { &["trunc"][..] } else { &["zext", "sext"] } {
                suite.add(
                    &[ty],
                    ty.with_bits(bits),
                    format!("%r = {op} {ty} %a to {}", ty.with_bits(bits)),
                );
            }
        }
    }
    suite.check();
}

fn integer_intrinsics() {
    let mut suite = Suite::default();
    for ty in INTEGERS {
        let (both, flags) = ([(ty, "%a"), (ty, "%b")], ty.with_bits(1));
        ["ctpop", "bitreverse"].iter().for_each(|name| suite.add_intrinsic(name, ty, 1));
        ["smax", "smin", "umax", "umin", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"]
            .iter()
            .for_each(|name| suite.add_intrinsic(name, ty, 2));
        if [8, 32, 64].contains(&ty.bits) && ty.lanes == 0 {
            suite.add_intrinsic("clmul", ty, 2);
        }
        if ty.bits % 16 == 0 {
            suite.add_intrinsic("bswap", ty, 1);
        }
        // LLVM cannot reduce the count for other widths.
        for name in
            ["fshl", "fshr"].into_iter().filter(|_| ty.bits <= 128 || ty.bits.is_power_of_two())
        {
            suite.add_intrinsic(name, ty, 3);
            let rotation = suite.call(name, &[ty], ty, &[(ty, "%a"), (ty, "%a"), (ty, "%b")]);
            suite.add(&[ty, ty], ty, format!("%r = {rotation}"));
        }
        for name in ["abs", "ctlz", "cttz"] {
            let call = suite.call(name, &[ty], ty, &[(ty, "%a"), (int(1), "false")]);
            suite.add(&[ty], ty, format!("%r = {call}"));
        }
        for name in ["sshl.sat", "ushl.sat"] {
            let call = suite.call(name, &[ty], ty, &[(ty, "%a"), (ty, "%n")]);
            suite.add(&[ty, ty], ty, format!("{}\n%r = {call}", shift_count(ty)));
        }
        for name in ["scmp", "ucmp"] {
            let call = suite.call(name, &[ty.with_bits(8), ty], ty.with_bits(8), &both);
            suite.add(&[ty, ty], ty.with_bits(8), format!("%r = {call}"));
        }
        for op in ["sadd", "uadd", "ssub", "usub", "smul", "umul"] {
            let pair = format!("{{{ty}, {flags}}}");
            let call = suite.call(&format!("{op}.with.overflow"), &[ty], &pair, &both);
            for (index, result) in [ty, flags].into_iter().enumerate() {
                suite.add(
                    &[ty, ty],
                    result,
                    format!("%p = {call}\n%r = extractvalue {pair} %p, {index}"),
                );
            }
        }
    }
    suite.check();
}

fn float_arithmetic() {
    let mut suite = Suite::default();
    for ty in FLOATS {
        let flags = ty.with_bits(1);
        for op in ["fadd", "fsub", "fmul", "fdiv", "frem"] {
            suite.add(&[ty, ty], ty, format!("%r = {op} {ty} %a, %b"));
        }
        suite.add(&[ty], ty, format!("%r = fneg {ty} %a"));
        for predicate in
            "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true".split(' ')
        {
            let compare = format!("fcmp {predicate} {ty} %a, %b");
            suite.add(&[ty, ty], flags, format!("%r = {compare}"));
            suite.add(
                &[ty, ty, ty],
                ty,
                format!("%t = {compare}\n%r = select {flags} %t, {ty} %c, {ty} %b"),
            );
        }
    }
    suite.check();
}

fn float_conversions() {
    let mut suite = Suite::default();
    suite.add(&[float(BFLOAT)], float(DOUBLE), "%r = fpext bfloat %a to double");
    let call = suite.call("convert.from.fp16", &[float(FLOAT)], float(FLOAT), &[(int(16), "%h")]);
    let narrowed =
        suite.call("convert.to.fp16", &[float(DOUBLE)], int(16), &[(float(DOUBLE), "%a")]);
    suite.add(&[float(DOUBLE)], float(FLOAT), format!("%h = {narrowed}\n%r = {call}"));
    for ty in FLOATS {
        for other in FLOATS.into_iter().filter(|other| other.lanes == 0 && other.bits != ty.bits) {
            let (op, other) =
                (if other.bits < ty.bits { "fptrunc" } else { "fpext" }, other.times(ty.lanes));
            if other.lanes == 0 || other.bits <= 64 {
                suite.add(&[ty], other, format!("%r = {op} {ty} %a to {other}"));
            }
        }
        for bits in
            [1, 8, 17, 32, 63, 64, 100, 128].into_iter().filter(|&bits| bits <= 64 || ty.lanes == 0)
        {
            let integer = ty.with_bits(bits);
            for sign in ['s', 'u'] {
                suite.add(&[integer], ty, format!("%r = {sign}itofp {integer} %a to {ty}"));
                // This goes through the plain conversion, which alone would be poison out of range.
                let call =
                    suite.call(&format!("fpto{sign}i.sat"), &[integer, ty], integer, &[(ty, "%a")]);
                suite.add(&[ty], integer, format!("%r = {call}"));
            }
        }
    }
    suite.check();
}

fn float_intrinsics() {
    let mut suite = Suite::default();
    for ty in FLOATS {
        ["fabs", "sqrt", "floor", "ceil", "trunc", "round", "rint"]
            .iter()
            .for_each(|name| suite.add_intrinsic(name, ty, 1));
        suite.add_intrinsic("copysign", ty, 2);
        if matches!(ty.format, Some(FLOAT | DOUBLE)) {
            ["minimum", "maximum", "pow"].iter().for_each(|name| suite.add_intrinsic(name, ty, 2));
            ["fma", "fmuladd"].iter().for_each(|name| suite.add_intrinsic(name, ty, 3));
        }
        for name in ["minnum", "maxnum"] {
            // Either zero may win, and adding one makes both positive.
            let call = suite.call(name, &[ty], ty, &[(ty, "%a"), (ty, "%b")]);
            suite.add(&[ty, ty], ty, format!("%t = {call}\n%r = fadd {ty} %t, zeroinitializer"));
        }
        for mask in (0..10).map(|bit| 1 << bit).chain([0x207, 0x1f8]) {
            let call = suite.call(
                "is.fpclass",
                &[ty],
                ty.with_bits(1),
                &[(ty, "%a"), (int(32), &mask.to_string())],
            );
            suite.add(&[ty], ty.with_bits(1), format!("%r = {call}"));
        }
        if ty.lanes == 0 {
            let call = suite.call("ldexp", &[ty, int(32)], ty, &[(ty, "%a"), (int(32), "%n")]);
            suite.add(&[ty, int(4)], ty, format!("%n = sext i4 %b to i32\n%r = {call}"));
            let call = suite.call("frexp", &[ty, int(32)], format!("{{{ty}, i32}}"), &[(ty, "%a")]);
            suite.add(&[ty], ty, format!("%p = {call}\n%r = extractvalue {{{ty}, i32}} %p, 0"));
        }
    }
    suite.check();
}

fn vector_lanes() {
    let (mut suite, mut rng) = (Suite::default(), Rng::with_seed(2));
    for ty in INTEGERS.into_iter().chain(FLOATS).filter(|ty| ty.lanes > 0) {
        let (lane, whole, lanes) = (ty.times(0), int(ty.bits * ty.lanes), ty.lanes);
        for index in [format!("%n = urem i8 %c, {lanes}"), format!("%n = add i8 0, {}", lanes - 1)]
        {
            suite.add(
                &[ty, lane, int(8)],
                lane,
                format!("{index}\n%r = extractelement {ty} %a, i8 %n"),
            );
            suite.add(
                &[ty, lane, int(8)],
                ty,
                format!("{index}\n%r = insertelement {ty} %a, {lane} %b, i8 %n"),
            );
        }
        for length in [1, 3, 8] {
            let mask: Vec<_> =
                (0..length).map(|_| format!("i32 {}", rng.u32(..2 * lanes))).collect();
            let body = format!(
                "%r = shufflevector {ty} %a, {ty} %b, <{length} x i32> <{}>",
                mask.join(", ")
            );
            suite.add(&[ty, ty], ty.times(length), body);
        }
        suite.add(&[ty], whole, format!("%r = bitcast {ty} %a to {whole}"));
        suite.add(&[whole], ty, format!("%r = bitcast {whole} %a to {ty}"));
        suite.add(&[ty, ty, int(1)], ty, format!("%r = select i1 %c, {ty} %a, {ty} %b"));
        if ty.format.is_some() {
            let call = suite.call("vector.reduce.fadd", &[ty], lane, &[(lane, "%b"), (ty, "%a")]);
            suite.add(&[ty, lane], lane, format!("%r = {call}"));
            continue;
        }
        for op in ["add", "mul", "and", "or", "xor", "smax", "smin", "umax", "umin"] {
            let call = suite.call(&format!("vector.reduce.{op}"), &[ty], lane, &[(ty, "%a")]);
            suite.add(&[ty], lane, format!("%r = {call}"));
        }
    }
    suite.check();
}

/// A store must leave its neighbours alone.
fn odd_loads_and_stores() {
    let (mut suite, memory) = (Suite::default(), int(512));
    for ty in INTEGERS.into_iter().chain(FLOATS).filter(|ty| ty.bits * ty.lanes.max(1) % 8 == 0) {
        let store = format!(
            "%at = getelementptr i8, ptr %b.at, i64 3\nstore volatile {ty} %a, ptr %at, align 1"
        );
        suite.add(
            &[ty, memory],
            memory,
            format!("{store}\n%r = load volatile {memory}, ptr %b.at"),
        );
        suite.add(&[ty, memory], ty, format!("{store}\n%r = load volatile {ty}, ptr %at, align 1"));
    }
    suite.check();
}

fn masked_loads_and_stores() {
    let mut suite = Suite::default();
    for ty in [int(8).times(16), int(32).times(4), float(DOUBLE).times(4)] {
        let (flags, suffix, lanes) = (ty.with_bits(1), ty.suffix(), ty.lanes);
        let pointers = format!("<{lanes} x ptr>");
        let backwards: Vec<_> = (0..lanes).rev().map(|lane| format!("i32 {lane}")).collect();
        let spread = format!(
            "%p = getelementptr {}, ptr %a.at, <{lanes} x i32> <{}>",
            ty.times(0),
            backwards.join(", ")
        );
        let forms = [
            ("load", "store", "p0".to_owned(), "ptr", "%a.at"),
            ("gather", "scatter", format!("v{lanes}p0"), &pointers, "%p"),
        ];
        for (load, store, overload, pointer, at) in forms {
            let [load, store] =
                [load, store].map(|name| format!("@llvm.masked.{name}.{suffix}.{overload}"));
            suite
                .declarations
                .insert(format!("declare {ty} {load}({pointer}, i32, {flags}, {ty})\n"));
            suite
                .declarations
                .insert(format!("declare void {store}({ty}, {pointer}, i32, {flags})\n"));
            let loading =
                format!("%r = call {ty} {load}({pointer} {at}, i32 1, {flags} %c, {ty} %b)");
            let storing = format!(
                "call void {store}({ty} %b, {pointer} {at}, i32 1, {flags} %c)
                 %r = load {ty}, ptr %a.at"
            );
            for body in [loading, storing] {
                suite.add(&[ty, ty, flags], ty, format!("{spread}\n{body}"));
            }
        }
    }
    suite.check();
}

fn wide_float_conversions() {
    let mut suite = Suite::default();
    for ty in [FLOAT, DOUBLE, EXTENDED, QUAD].map(float) {
        // LLVM is no judge of a `float` that overflows.
        let widths = if ty.bits == 32 { &[129][..] } else { &[129, 200, 256, 512] };
        for integer in widths.iter().copied().map(int) {
            for (sign, shift) in [('s', "ashr"), ('u', "lshr")] {
                let narrowed = format!(
                    "%n = urem {integer} %b, {}
                     %m = add {integer} %n, 2
                     %v = {shift} {integer} %a, %m",
                    integer.bits - 2
                );
                let converted = format!("{sign}itofp {integer} %v to {ty}");
                suite.add(&[integer, integer], ty, format!("{narrowed}\n%r = {converted}"));
                let back = format!("%f = {converted}\n%r = fpto{sign}i {ty} %f to {integer}");
                suite.add(&[integer, integer], integer, format!("{narrowed}\n{back}"));
            }
        }
    }
    suite.check();
}

fn vectoriser_intrinsics() {
    let mut suite = Suite::default();
    for ty in [int(8).times(16), int(32).times(8), float(DOUBLE).times(4)] {
        let (lane, flags, pair) = (ty.times(0), ty.with_bits(1), ty.times(2));
        suite.add_intrinsic("vector.reverse", ty, 1);
        let call = suite.call("vector.extract", &[pair, ty], pair, &[(ty, "%a"), (int(64), "2")]);
        suite.add(&[ty], pair, format!("%r = {call}"));
        let call = suite.call(
            "vector.insert",
            &[ty, pair],
            ty,
            &[(ty, "%a"), (pair, "%b"), (int(64), "2")],
        );
        suite.add(&[ty, pair], ty, format!("%r = {call}"));
        let call = suite.call(
            "experimental.vector.extract.last.active",
            &[ty],
            lane,
            &[(ty, "%a"), (flags, "%m"), (lane, "%c")],
        );
        // LLVM 22 gets this wrong for a mask that is truncated, or has fewer lanes.
        let bytes = ty.with_bits(8);
        let mask = format!("%m = icmp slt {bytes} %b, zeroinitializer");
        if ty.lanes == 16 {
            suite.add(&[ty, bytes, lane], lane, format!("{mask}\n%r = {call}"));
        }
        let call = suite.call(
            "experimental.cttz.elts",
            &[int(64), flags],
            int(64),
            &[(flags, "%a"), (int(1), "false")],
        );
        suite.add(&[flags], int(64), format!("%r = {call}"));
        let call = suite.call(
            "get.active.lane.mask",
            &[flags, int(32)],
            flags,
            &[(int(32), "%a"), (int(32), "%b")],
        );
        suite.add(&[int(32), int(32)], flags, format!("%r = {call}"));
        let call = suite.call("stepvector", &[ty.with_bits(16)], ty.with_bits(16), &[]);
        suite.add(&[], ty.with_bits(16), format!("%r = {call}"));

        let [load, store] = ["expandload", "compressstore"]
            .map(|name| format!("@llvm.masked.{name}.{}", ty.suffix()));
        suite.declarations.insert(format!(
            "declare {ty} {load}(ptr, {flags}, {ty})\ndeclare void {store}({ty}, ptr, {flags})\n"
        ));
        suite.add(
            &[ty, ty, flags],
            ty,
            format!("%r = call {ty} {load}(ptr %a.at, {flags} %c, {ty} %b)"),
        );
        suite.add(
            &[ty, ty, flags],
            ty,
            format!("call void {store}({ty} %b, ptr %a.at, {flags} %c)\n%r = load {ty}, ptr %a.at"),
        );
    }
    suite.check();
}

fn bounded_atomic_updates() {
    let mut suite = Suite::default();
    for ty in [int(8), int(32), int(64)] {
        for op in ["uinc_wrap", "udec_wrap", "usub_cond", "usub_sat"] {
            let update = format!("atomicrmw {op} ptr %a.at, {ty} %b monotonic");
            suite.add(&[ty, ty], ty, format!("{update}\n%r = load {ty}, ptr %a.at"));
        }
    }
    suite.check();
}
