//! Reading a target triple.

use super::Mangling;

const APPLE_SYSTEMS: [&str; 9] =
    ["darwin", "macos", "ios", "tvos", "watchos", "xros", "visionos", "bridgeos", "driverkit"];

/// A target triple, such as `x86_64-unknown-linux-gnu`, in any spelling that LLVM accepts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Triple<'a>(pub &'a [u8]);

impl<'a> Triple<'a> {
    fn parts(self) -> impl Iterator<Item = &'a [u8]> {
        self.0.split(|&byte| byte == b'-')
    }

    /// Whether the architecture starts with one of these.
    pub fn has_architecture(self, prefixes: &[&str]) -> bool {
        self.parts()
            .take(1)
            .any(|part| prefixes.iter().any(|prefix| part.starts_with(prefix.as_bytes())))
    }

    /// Whether the vendor, the system or the environment starts with one of these.
    pub fn mentions(self, prefixes: &[&str]) -> bool {
        self.parts()
            .skip(1)
            .any(|part| prefixes.iter().any(|prefix| part.starts_with(prefix.as_bytes())))
    }

    /// Whether it is x86 with 32-bit registers.
    pub fn is_32_bit_x86(self) -> bool {
        self.has_architecture(&["i386", "i486", "i586", "i686"])
    }

    /// Whether it is NVIDIA's PTX.
    pub fn is_nvptx(self) -> bool {
        self.has_architecture(&["nvptx"])
    }

    /// Whether it is one of AMD's GPUs.
    pub fn is_amdgpu(self) -> bool {
        self.has_architecture(&["amdgcn", "amdgpu", "r600"])
    }

    /// Whether it is SPIR or SPIR-V.
    pub fn is_spir(self) -> bool {
        self.has_architecture(&["spir"])
    }

    /// Whether the system is one of Apple's.
    pub fn is_apple(self) -> bool {
        self.mentions(&APPLE_SYSTEMS)
    }

    /// Whether it is Windows with GNU's tools, where `main` runs the constructors itself.
    pub fn is_mingw_or_cygwin(self) -> bool {
        self.mentions(&["mingw", "cygwin", "msys"])
            || (self.mentions(&["windows"]) && self.mentions(&["gnu", "cygnus"]))
    }

    /// How code generation for it spells symbols. An empty triple means this machine.
    pub fn mangling(self) -> Mangling {
        let is_windows =
            self.mentions(&["windows", "win32", "mingw", "cygwin", "msys", "uefi", "coff"]);
        match () {
            () if self.0.is_empty() && cfg!(target_vendor = "apple") => Mangling::MachO,
            () if self.is_nvptx() || self.is_spir() => Mangling::None,
            () if self.0.ends_with(b"macho") => Mangling::MachO,
            () if self.0.ends_with(b"elf") => Mangling::Elf,
            () if self.is_apple() => Mangling::MachO,
            () if is_windows && self.is_32_bit_x86() => Mangling::CoffX86,
            () if is_windows => Mangling::Coff,
            () if self.mentions(&["aix"]) => Mangling::Xcoff,
            () if self.mentions(&["zos"]) => Mangling::Goff,
            () if self.has_architecture(&["mips"])
                && !self.has_architecture(&["mips64", "mipsisa64"]) =>
            {
                Mangling::Mips
            }
            () => Mangling::Elf,
        }
    }
}
