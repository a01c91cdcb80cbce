//! The files that are made when a command line first names them.

use anyhow::Result;

use crate::lab::Lab;
use crate::{peers, project};

/// Each file, and the script that makes it from `in.bc` or from a later file.
const SCRIPTS: &[(&str, &str)] = &[
    ("native.a", "bitsmith emit bitcode.a -O0 --codegen-only --engine llvm -o native.a"),
    ("bare.a", "llvm-ar qcLS bare.a bitcode.a"),
    ("bitcode.a", "llvm-split -j 16 in.bc -o part && llvm-ar rc bitcode.a part*"),
    (
        "fat.o",
        "bitsmith emit plain.bc -O0 -o fat.o && llvm-objcopy --add-section .llvmbc=in.bc fat.o",
    ),
    ("plain.bc", "opt -strip-debug in.bc -o plain.bc"),
    ("names.map", r#"llvm-nm -gjU in.bc | awk 'NR % 2 { print $1, "new_" $1 }' > names.map"#),
];

/// Makes whatever a command line or a script needs.
pub fn make_for(lab: &Lab, line: &str) -> Result<()> {
    for (file, script) in SCRIPTS {
        let is_needed = line.contains(file) && line != *script;
        if is_needed && !lab.path(file).exists() {
            make_for(lab, script)?;
            lab.shell(script)?;
        }
    }
    match line.strip_prefix("./").and_then(|line| line.split(' ').next()) {
        Some(program) if lab.path(program).exists() => {}
        Some("read") => {
            _ = lab.import(&project::build_release_example("bitsmith-bitcode", "read")?)?
        }
        Some(peer) => _ = lab.import(&peers::build(peer, "release")?)?,
        None => {}
    }
    Ok(())
}
