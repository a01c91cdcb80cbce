//! What is compared with what.

use super::corpus::Module;

/// One comparison, made on each module that it suits.
pub struct Row {
    pub name: &'static str,
    /// Our command line. Any output must be called `out`. The module is `in.bc`, and split into
    /// members it is `bitcode.a` and, compiled, `native.a`.
    pub ours: &'static str,
    /// The command line to compare with, mostly that of one of LLVM's tools.
    pub peer: &'static str,
    pub suits: fn(&Module) -> bool,
}

/// `opt` at its fastest: it reads and writes, without the verifier or use-list orders.
const OPT: &str = "opt -disable-verify -preserve-bc-uselistorder=false in.bc -o out";

pub const ROWS: &[Row] = &[
    Row { name: "repair", ours: "bitsmith rewrite in.bc -p repair -o out", peer: OPT, suits: any },
    Row {
        name: "reencode",
        ours: "bitsmith rewrite in.bc -p reencode -o out",
        peer: OPT,
        suits: any,
    },
    Row {
        name: "entry-prologue",
        ours: "bitsmith rewrite in.bc -p entry-prologue<call=hook> -o out",
        peer: OPT,
        suits: any,
    },
    Row {
        name: "strip-debug",
        ours: "bitsmith rewrite in.bc -p strip-debug -o out",
        peer: "opt -disable-verify -preserve-bc-uselistorder=false -strip-debug in.bc -o out",
        suits: Module::has_debug_info,
    },
    Row {
        name: "check",
        ours: "bitsmith check in.bc",
        peer: "opt -passes=verify -disable-output in.bc",
        suits: any,
    },
    Row {
        name: "prefix-symbols",
        ours: "bitsmith rewrite in.bc -p prefix-symbols<prefix=p_> -o out",
        peer: OPT,
        suits: any,
    },
    Row {
        name: "native-compile",
        ours: "bitsmith emit in.bc --engine native -O0 -o out",
        peer: "llc -O0 -relocation-model=pic -filetype=obj in.bc -o out",
        suits: |module| !module.has_debug_info(),
    },
    Row { name: "nm", ours: "bitsmith nm in.bc", peer: "llvm-nm in.bc", suits: any },
    Row {
        name: "native-archive",
        ours: "bitsmith objcopy --prefix-symbols=p_ native.a out",
        peer: "llvm-objcopy --prefix-symbols=p_ native.a out",
        suits: any,
    },
    Row {
        name: "warm-cache",
        ours: "bitsmith emit bitcode.a --cache cache -o out",
        peer: "bitsmith emit bitcode.a -o out",
        suits: |module| module.name == "sqlite-O2",
    },
];

fn any(_: &Module) -> bool {
    true
}
