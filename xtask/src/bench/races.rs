//! What is compared with what.

use super::corpus::Module;

/// A peer's command line, and ours that do as much or more.
///
/// A line reads `in.bc` or a file that is [derived](super::derived) from it. Any output must be
/// called `out`.
pub struct Race {
    pub peer: &'static str,
    /// The name and the command line of each row.
    pub rows: &'static [(&'static str, &'static str)],
    pub suits: fn(&Module) -> bool,
}

pub const RACES: &[Race] = &[
    Race {
        // `opt` at its fastest: it reads and writes, without the verifier or use-list orders.
        peer: "opt -disable-verify -preserve-bc-uselistorder=false in.bc -o out",
        rows: &[
            ("repair", "bitsmith rewrite in.bc -o out -p repair"),
            ("strip-invalid-tbaa", "bitsmith rewrite in.bc -o out -p strip-invalid-tbaa"),
            ("resolve-escapes", "bitsmith rewrite in.bc -o out -p resolve-escapes"),
            ("undef-shared", "bitsmith rewrite in.bc -o out -p undef-shared"),
            ("strip-tbaa", "bitsmith rewrite in.bc -o out -p strip-tbaa"),
            ("reencode", "bitsmith rewrite in.bc -o out -p reencode"),
            ("entry-prologue", "bitsmith rewrite in.bc -o out -p entry-prologue<call=hook>"),
            ("prefix-symbols", "bitsmith rewrite in.bc -o out -p prefix-symbols<prefix=p_>"),
            ("rename-symbols", "bitsmith rewrite in.bc -o out -p rename-symbols<map=names.map>"),
            ("localize-symbols", "bitsmith rewrite in.bc -o out -p localize-symbols<keep=*a>"),
            ("globalize-symbols", "bitsmith rewrite in.bc -o out -p globalize-symbols<only=*a>"),
            ("weaken-symbols", "bitsmith rewrite in.bc -o out -p weaken-symbols"),
            ("set-visibility", "bitsmith rewrite in.bc -o out -p set-visibility<to=protected>"),
        ],
        suits: any,
    },
    Race {
        peer: "opt -disable-verify -preserve-bc-uselistorder=false -strip-debug in.bc -o out",
        rows: &[("strip-debug", "bitsmith rewrite in.bc -o out -p strip-debug")],
        suits: Module::has_debug_info,
    },
    Race {
        peer: "opt -passes=verify -disable-output in.bc",
        rows: &[("check", "bitsmith check in.bc")],
        suits: any,
    },
    Race { peer: "llvm-bcanalyzer in.bc", rows: &[("info", "bitsmith info in.bc")], suits: any },
    Race {
        peer: "llvm-bcanalyzer -dump in.bc",
        rows: &[("dump", "bitsmith dump in.bc")],
        suits: any,
    },
    Race { peer: "llvm-nm in.bc", rows: &[("nm", "bitsmith nm in.bc")], suits: any },
    Race { peer: "llvm-nm native.a", rows: &[("nm-native", "bitsmith nm native.a")], suits: any },
    Race {
        peer: "llvm-objcopy --prefix-symbols=p_ native.a out",
        rows: &[("objcopy-native", "bitsmith objcopy --prefix-symbols=p_ native.a out")],
        suits: any,
    },
    Race {
        peer: "llvm-strip -g native.a -o out",
        rows: &[("strip-native", "bitsmith strip -g native.a -o out")],
        suits: Module::has_debug_info,
    },
    Race {
        peer: "llvm-objcopy -R .llvmbc fat.o out",
        rows: &[("remove-embedded", "bitsmith rewrite fat.o -o out -p remove-embedded-bitcode")],
        suits: any,
    },
    Race {
        peer: "llvm-ar x --output out bitcode.a",
        rows: &[("extract", "bitsmith extract bitcode.a -o out")],
        suits: any,
    },
    Race {
        peer: "llvm-ar qcL out bare.a",
        rows: &[("archive-index", "bitsmith rewrite bare.a -o out")],
        suits: any,
    },
    Race {
        peer: "llc -O0 -relocation-model=pic -filetype=obj plain.bc -o out",
        rows: &[("emit-native", "bitsmith emit plain.bc --engine native -O0 -o out")],
        suits: any,
    },
    Race {
        peer: "clang -O2 -c -x ir in.bc -o out",
        rows: &[("emit-llvm", "bitsmith emit in.bc -o out")],
        suits: Module::is_quick_to_optimise,
    },
    Race {
        peer: "bitsmith emit bitcode.a -j 1 -o out",
        rows: &[
            ("emit-archive", "bitsmith emit bitcode.a -o out"),
            ("emit-cached", "bitsmith emit bitcode.a --cache cache -o out"),
        ],
        suits: Module::is_quick_to_optimise,
    },
    Race {
        peer: "./llvm-bitcode-scan in.bc",
        rows: &[("library-scan", "./read scan in.bc")],
        suits: any,
    },
    Race {
        peer: "./llvm-ir-decode in.bc",
        rows: &[("library-decode", "./read decode in.bc")],
        suits: |module| module.release == crate::peers::LINKED,
    },
];

fn any(_: &Module) -> bool {
    true
}
