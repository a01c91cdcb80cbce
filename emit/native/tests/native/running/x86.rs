//! The intrinsics of x86, against LLVM. Each test needs a processor that has its instructions.

use super::suite::Suite;
use super::types::*;

crate::tests![sse2_intrinsics, sse4_intrinsics, avx2_intrinsics];

// Vectors, by the suffixes that x86 gives their lanes.
const B: Ty = int(8).times(16);
const W: Ty = int(16).times(8);
const D: Ty = int(32).times(4);
const Q: Ty = int(64).times(2);
const PS: Ty = float(FLOAT).times(4);
const PD: Ty = float(DOUBLE).times(2);

/// Names, and the result and operands that they share.
type Group = (&'static str, Ty, &'static [Ty]);

#[rustfmt::skip]
const SSE2: &[Group] = &[
    ("sse.rcp.ss sse.rcp.ps sse.rsqrt.ss sse.rsqrt.ps", PS, &[PS]),
    ("sse.min.ss sse.min.ps sse.max.ss sse.max.ps", PS, &[PS, PS]),
    ("sse2.min.sd sse2.min.pd sse2.max.sd sse2.max.pd", PD, &[PD, PD]),
    ("sse.cmp.ss sse.cmp.ps", PS, &[PS, PS, int(8)]),
    ("sse2.cmp.sd sse2.cmp.pd", PD, &[PD, PD, int(8)]),
    ("sse.comieq.ss sse.comineq.ss sse.ucomilt.ss sse.comige.ss", int(32), &[PS, PS]),
    ("sse2.ucomile.sd sse2.comigt.sd", int(32), &[PD, PD]),
    ("sse.cvtss2si sse.cvttss2si sse.movmsk.ps", int(32), &[PS]),
    ("sse.cvtss2si64 sse.cvttss2si64", int(64), &[PS]),
    ("sse2.cvtsd2si sse2.cvttsd2si sse2.movmsk.pd", int(32), &[PD]),
    ("sse2.cvtsd2si64 sse2.cvttsd2si64", int(64), &[PD]),
    ("sse2.cvtpd2dq sse2.cvttpd2dq", D, &[PD]),
    ("sse2.cvtps2dq sse2.cvttps2dq", D, &[PS]),
    ("sse2.cvtpd2ps", PS, &[PD]),
    ("sse2.cvtsd2ss", PS, &[PS, PD]),
    ("sse2.pavg.b", B, &[B, B]),
    ("sse2.pmulhu.w sse2.pmulh.w sse2.pavg.w sse2.psll.w sse2.psrl.w sse2.psra.w", W, &[W, W]),
    ("sse2.psll.d sse2.psrl.d sse2.psra.d", D, &[D, D]),
    ("sse2.psll.q sse2.psrl.q", Q, &[Q, Q]),
    ("sse2.pslli.w sse2.psrli.w sse2.psrai.w", W, &[W, int(32)]),
    ("sse2.pslli.d sse2.psrli.d sse2.psrai.d", D, &[D, int(32)]),
    ("sse2.pslli.q sse2.psrli.q", Q, &[Q, int(32)]),
    ("sse2.pmadd.wd", D, &[W, W]),
    ("sse2.psad.bw", Q, &[B, B]),
    ("sse2.packsswb.128 sse2.packuswb.128", B, &[W, W]),
    ("sse2.packssdw.128", W, &[D, D]),
    ("sse2.pmovmskb.128", int(32), &[B]),
];

#[rustfmt::skip]
const SSE4: &[Group] = &[
    ("sse3.addsub.ps sse3.hadd.ps sse3.hsub.ps", PS, &[PS, PS]),
    ("sse3.addsub.pd sse3.hadd.pd sse3.hsub.pd", PD, &[PD, PD]),
    ("ssse3.pshuf.b.128 ssse3.psign.b.128", B, &[B, B]),
    ("ssse3.phadd.w.128 ssse3.phadd.sw.128 ssse3.phsub.w.128 ssse3.phsub.sw.128", W, &[W, W]),
    ("ssse3.psign.w.128 ssse3.pmul.hr.sw.128", W, &[W, W]),
    ("ssse3.phadd.d.128 ssse3.phsub.d.128 ssse3.psign.d.128", D, &[D, D]),
    ("ssse3.pmadd.ub.sw.128", W, &[B, B]),
    ("sse41.packusdw", W, &[D, D]),
    ("sse41.phminposuw", W, &[W]),
    ("sse41.round.ps", PS, &[PS, int(32)]),
    ("sse41.round.pd", PD, &[PD, int(32)]),
    ("sse41.round.ss", PS, &[PS, PS, int(32)]),
    ("sse41.round.sd", PD, &[PD, PD, int(32)]),
    ("sse41.insertps sse41.dpps", PS, &[PS, PS, int(8)]),
    ("sse41.dppd", PD, &[PD, PD, int(8)]),
    ("sse41.pblendvb", B, &[B, B, B]),
    ("sse41.blendvps", PS, &[PS, PS, PS]),
    ("sse41.blendvpd", PD, &[PD, PD, PD]),
    ("sse41.ptestz sse41.ptestc", int(32), &[Q, Q]),
    ("sse42.crc32.32.8", int(32), &[int(32), int(8)]),
    ("sse42.crc32.32.16", int(32), &[int(32), int(16)]),
    ("sse42.crc32.32.32", int(32), &[int(32), int(32)]),
    ("sse42.crc32.64.64", int(64), &[int(64), int(64)]),
    ("aesni.aesenc aesni.aesenclast aesni.aesdec aesni.aesdeclast", Q, &[Q, Q]),
    ("aesni.aesimc", Q, &[Q]),
    ("aesni.aeskeygenassist", Q, &[Q, int(8)]),
    ("pclmulqdq", Q, &[Q, Q, int(8)]),
];

#[rustfmt::skip]
const AVX2: &[Group] = &[
    ("avx.min.ps.256 avx.hadd.ps.256 avx.addsub.ps.256", PS.times(8), &[PS.times(8); 2]),
    ("avx.dp.ps.256 avx.cmp.ps.256", PS.times(8), &[PS.times(8), PS.times(8), int(8)]),
    ("avx.round.pd.256", PD.times(4), &[PD.times(4), int(32)]),
    ("avx.cvt.ps2dq.256 avx.cvtt.ps2dq.256", D.times(8), &[PS.times(8)]),
    ("avx.blendv.ps.256", PS.times(8), &[PS.times(8); 3]),
    ("avx.movmsk.pd.256", int(32), &[PD.times(4)]),
    ("avx.ptestz.256 avx.ptestc.256", int(32), &[Q.times(4); 2]),
    ("avx2.pmovmskb", int(32), &[B.times(32)]),
    ("avx2.pshuf.b avx2.pavg.b", B.times(32), &[B.times(32); 2]),
    ("avx2.packuswb", B.times(32), &[W.times(16); 2]),
    ("avx2.psad.bw", Q.times(4), &[B.times(32); 2]),
    ("avx2.phadd.d", D.times(8), &[D.times(8); 2]),
    ("avx2.psra.d", D.times(8), &[D.times(8), D]),
    ("avx2.pslli.q", Q.times(4), &[Q.times(4), int(32)]),
    ("bmi.pdep.32 bmi.pext.32", int(32), &[int(32); 2]),
    ("bmi.pdep.64 bmi.pext.64", int(64), &[int(64); 2]),
];

fn suite_of(attributes: &'static str, groups: &[Group]) -> Suite {
    let mut suite = Suite::default();
    suite.attributes = attributes;
    for &(names, result, operands) in groups {
        for name in names.split(' ') {
            let name = format!("x86.{name}");
            let mut arguments: Vec<_> = operands.iter().copied().zip(["%a", "%b", "%c"]).collect();
            let constants: &[&str] = match name.split('.').nth(2) {
                Some("cmp") => &["0", "2", "5", "7"],
                Some("round") => &["8", "9", "10", "11"],
                Some("insertps" | "dpps" | "dppd" | "dp" | "aeskeygenassist") | None => {
                    &["0", "17", "-77"]
                }
                _ => &[arguments[operands.len() - 1].1],
            };
            for constant in constants {
                arguments[operands.len() - 1].1 = constant;
                let call = suite.call(&name, &[], result, &arguments);
                suite.add(operands, result, format!("%r = {call}"));
            }
        }
    }
    suite
}

fn sse2_intrinsics() {
    let mut suite = suite_of("", SSE2);
    for (name, ty) in ["addcarry", "subborrow"].into_iter().zip([int(32), int(64)]) {
        let (name, pair) = (format!("x86.{name}.{}", ty.bits), format!("{{i8, {ty}}}"));
        let call = suite.call(&name, &[], &pair, &[(int(8), "%a"), (ty, "%b"), (ty, "%c")]);
        for (index, result) in [int(8), ty].into_iter().enumerate() {
            suite.add(
                &[int(8), ty, ty],
                result,
                format!("%p = {call}\n%r = extractvalue {pair} %p, {index}"),
            );
        }
    }
    let effects = "call void @llvm.x86.sse2.clflush(ptr %in)
        call void @llvm.x86.sse2.lfence()
        call void @llvm.x86.sse.stmxcsr(ptr %b.at)
        store i32 32640, ptr %a.at
        call void @llvm.x86.sse.ldmxcsr(ptr %a.at)
        call void @llvm.x86.sse.stmxcsr(ptr %out)
        call void @llvm.x86.sse.ldmxcsr(ptr %b.at)
        %r = load i32, ptr %out";
    suite.add(&[int(32); 2], int(32), effects);
    suite.check();
}

fn sse4_intrinsics() {
    suite_of(r#""target-cpu"="westmere" "target-features"="+aes""#, SSE4).check();
}

fn avx2_intrinsics() {
    let mut suite = suite_of(r#""target-cpu"="haswell""#, AVX2);
    let call = suite.call("x86.xgetbv", &[], int(64), &[(int(32), "0")]);
    suite.add(&[], int(64), format!("%r = {call}"));
    suite.check();
}
