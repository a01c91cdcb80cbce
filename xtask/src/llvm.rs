//! Finding the programs of an LLVM release.

use std::env;
use std::path::PathBuf;

use anyhow::{Result, ensure};

/// The releases that Debian 12 packages. Others come from conda-forge.
const IN_DEBIAN: &[u32] = &[14, 15, 16, 19, 22];

/// One major release of LLVM.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Llvm(pub u32);

impl Llvm {
    /// The release that judges when any would do, and that benchmarks compare with.
    pub const CURRENT: Self = Self(22);

    /// The path of one of its programs, or an error that says how to install it.
    pub fn tool(self, name: &str) -> Result<PathBuf> {
        let Self(major) = self;
        let folder = env::var_os(self.variable())
            .map_or_else(|| format!("/usr/lib/llvm-{major}/bin").into(), PathBuf::from);
        let tool = folder.join(name);
        ensure!(tool.exists(), "{} is missing. {}", tool.display(), self.installation_advice());
        Ok(tool)
    }

    fn variable(self) -> String {
        format!("LLVM_{}_BIN", self.0)
    }

    fn installation_advice(self) -> String {
        let (Self(major), variable) = (self, self.variable());
        let command = match major {
            _ if IN_DEBIAN.contains(&major) => {
                format!("apt-get install llvm-{major} llvm-{major}-dev clang-{major} lld-{major}")
            }
            ..8 => format!("micromamba create -p DIR -c conda-forge llvmdev={major}"),
            _ => format!("micromamba create -p DIR -c conda-forge clang={major}"),
        };
        format!(
            "Install LLVM {major} with `{command}`. If its programs are elsewhere, set {variable} \
             to their folder."
        )
    }
}
