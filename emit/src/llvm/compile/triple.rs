//! The facts about a target triple that the C API keeps to itself.

use bitsmith_bitcode::target::{self, Mangling};

use crate::llvm::api::{self, Module};

/// The architectures that need special treatment somewhere.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arch {
    Aarch64,
    Amdgpu,
    Arm,
    Avr,
    Hexagon,
    Nvptx,
    PowerPc,
    RiscV,
    Shader,
    Wasm,
    X86,
    X86_64,
    XCore,
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ObjectFormat {
    Coff,
    Elf,
    Goff,
    MachO,
    Wasm,
    Xcoff,
    /// PTX, SPIR-V and DXIL, which have no sections.
    None,
}

/// The first match wins.
const ARCH_PREFIXES: &[(&[&str], Arch)] = &[
    (&["aarch64", "arm64"], Arch::Aarch64),
    (&["amdgcn", "amdgpu", "r600"], Arch::Amdgpu),
    (&["arm", "thumb", "xscale"], Arch::Arm),
    (&["avr"], Arch::Avr),
    (&["hexagon"], Arch::Hexagon),
    (&["nvptx"], Arch::Nvptx),
    (&["powerpc", "ppc"], Arch::PowerPc),
    (&["riscv"], Arch::RiscV),
    (&["spir", "dxil"], Arch::Shader),
    (&["wasm"], Arch::Wasm),
    (&["i386", "i486", "i586", "i686"], Arch::X86),
    (&["x86_64", "amd64"], Arch::X86_64),
    (&["xcore"], Arch::XCore),
];

pub struct Triple {
    normalized: String,
    pub arch: Arch,
}

impl Triple {
    /// The module's triple, or the host's if it has none.
    pub fn of(module: &Module<'_>) -> Self {
        let named = Some(module.triple()).filter(|triple| !triple.is_empty());
        let normalized = api::normalize_triple(&named.unwrap_or_else(|| api::host().triple));
        let arch =
            ARCH_PREFIXES.iter().find(|(prefixes, _)| starts_with_any(&normalized, prefixes));
        Self { arch: arch.map_or(Arch::Other, |&(_, arch)| arch), normalized }
    }

    pub fn as_str(&self) -> &str {
        &self.normalized
    }

    fn spelling(&self) -> target::Triple<'_> {
        target::Triple(self.normalized.as_bytes())
    }

    fn component(&self, index: usize) -> &str {
        self.normalized.splitn(4, '-').nth(index).unwrap_or("unknown")
    }

    pub fn arch_name(&self) -> &str {
        self.component(0)
    }

    /// Whether the system is one of `names`, in any version.
    pub fn system_is(&self, names: &[&str]) -> bool {
        starts_with_any(self.component(2), names)
    }

    /// Whether the environment is one of `names`, in any version.
    pub fn environment_is(&self, names: &[&str]) -> bool {
        starts_with_any(self.component(3), names)
    }

    pub fn is_apple(&self) -> bool {
        self.spelling().is_apple()
    }

    pub fn is_bare_metal(&self) -> bool {
        self.system_is(&["unknown", "none"])
    }

    /// The API level of an Android triple, or 0 if it names none.
    pub fn android_level(&self) -> Option<u32> {
        let level = self.component(3).strip_prefix("android")?.trim_start_matches("eabi");
        Some(level.split('.').next()?.parse().unwrap_or(0))
    }

    pub fn object_format(&self) -> ObjectFormat {
        match (self.arch, self.spelling().mangling()) {
            (Arch::Nvptx | Arch::Shader, _) => ObjectFormat::None,
            (Arch::Wasm, _) => ObjectFormat::Wasm,
            (_, Mangling::MachO) => ObjectFormat::MachO,
            (_, Mangling::Coff | Mangling::CoffX86) => ObjectFormat::Coff,
            (_, Mangling::Xcoff) => ObjectFormat::Xcoff,
            (_, Mangling::Goff) => ObjectFormat::Goff,
            _ if self.normalized.ends_with("xcoff") => ObjectFormat::Xcoff,
            _ if self.normalized.ends_with("goff") => ObjectFormat::Goff,
            (_, Mangling::Elf | Mangling::Mips | Mangling::None) => ObjectFormat::Elf,
        }
    }
}

pub fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}
