//! The CPU and the features of a module as a whole.
//!
//! IR records them on each function, but module-level assembly, ELF flags, build attributes and
//! PTX headers follow the target machine.

use super::triple::{Arch, Triple, starts_with_any};
use crate::Options;
use crate::llvm::api::{self, Function, Module};
use crate::llvm::worker::Failure;

const CPU: &str = "target-cpu";
const TUNE_CPU: &str = "tune-cpu";
const FEATURES: &str = "target-features";

/// Prefixes of the features that state a convention and not what a CPU can do. They outlast a
/// change of CPU.
#[rustfmt::skip]
const CONVENTIONS: &[&str] = &[
    "aix-", "call-saved-", "cumode", "execute-only", "fix-", "harden-", "hard-float", "long-calls",
    "longcall", "lvi-", "nan2008", "no-", "noabicalls", "outline-atomics", "ptx", "read-tp-",
    "relax", "reserve-", "retpoline", "save-restore", "secure-plt", "seses", "soft-float",
    "sramecc", "strict-align", "tagged-globals", "thumb-mode", "tpidr-", "wavefrontsize", "xnack",
];

#[derive(Clone, Default)]
pub struct Subtarget {
    pub cpu: String,
    /// Each has a sign, and a later one beats an earlier one.
    pub features: Vec<String>,
}

impl Subtarget {
    /// What all of the module's functions have in common. A function that asks for more, as
    /// `__attribute__((target))` does, must not raise the level of the rest.
    pub fn of(module: &Module<'_>, triple: &Triple) -> Self {
        let mut functions: Vec<_> =
            module.functions().filter(|f| f.is_defined()).map(Self::of_function).collect();
        // Beside functions that name a CPU, one that names none was made up by the compiler.
        if functions.iter().any(|function| !function.cpu.is_empty()) {
            functions.retain(|function| !function.cpu.is_empty());
        }
        let enabled = |function: &&Self| function.features.iter().filter(|f| is_enabled(f)).count();
        let mut common = functions.iter().min_by_key(enabled).cloned().unwrap_or_default();
        common.features.retain(|feature| functions.iter().all(|f| f.features.contains(feature)));

        if common.cpu.is_empty() {
            common.cpu = default_cpu(triple).to_owned();
        }
        if common.features.is_empty() && triple.arch == Arch::RiscV {
            common.features = riscv_extensions(module, triple);
        }
        common
    }

    fn of_function(function: Function<'_>) -> Self {
        let features = split(&function.attribute(FEATURES).unwrap_or_default());
        Self { cpu: function.attribute(CPU).unwrap_or_default(), features }
    }

    /// Applies the user's CPU and features, both here and to every function.
    pub fn apply_overrides(
        &mut self,
        module: &Module<'_>,
        triple: &Triple,
        abi: Option<&str>,
        options: &Options,
    ) -> Result<(), Failure> {
        let mut wanted = Self::requested(options)?;
        let overridden = !wanted.cpu.is_empty() || !wanted.features.is_empty();
        wanted.features.splice(..0, features_of_abi(triple, abi));

        // Front ends spell out their CPU's features, which would overrule the new CPU's.
        let mut stale = Vec::new();
        if !wanted.cpu.is_empty() {
            stale.extend(self.features.iter().filter(|f| describes_cpu(f, triple)).cloned());
            self.cpu.clone_from(&wanted.cpu);
        }
        let update = |features: &mut Vec<String>| {
            features.retain(|feature| !stale.contains(feature));
            features.extend_from_slice(&wanted.features);
        };
        update(&mut self.features);

        // A function that lacks an attribute gets the machine's.
        for function in module.functions().filter(|_| overridden) {
            if !wanted.cpu.is_empty() && function.attribute(CPU).is_some() {
                function.set_attribute(CPU, &wanted.cpu);
                function.remove_attribute(TUNE_CPU);
            }
            if let Some(mut features) = function.attribute(FEATURES).as_deref().map(split) {
                update(&mut features);
                function.set_attribute(FEATURES, &features.join(","));
            }
        }
        Ok(())
    }

    fn requested(options: &Options) -> Result<Self, Failure> {
        let cpu = options.cpu.clone().unwrap_or_default();
        let features = split(options.features.as_deref().unwrap_or_default());
        if let Some(feature) = features.iter().find(|feature| !feature.starts_with(['+', '-'])) {
            return Err(Failure::Unsupported(format!("the feature '{feature}' needs a + or a -")));
        }
        match &*cpu {
            "native" => {
                let host = api::host();
                Ok(Self { cpu: host.cpu, features: [split(&host.features), features].concat() })
            }
            // LLVM would print its list of CPUs and carry on with none.
            "help" => Err(Failure::Unsupported("there is no CPU 'help'".into())),
            _ => Ok(Self { cpu, features }),
        }
    }
}

fn split(features: &str) -> Vec<String> {
    features.split(',').filter(|feature| !feature.is_empty()).map(str::to_owned).collect()
}

fn is_enabled(feature: &str) -> bool {
    !feature.starts_with('-')
}

/// Whether a front end wrote `feature` because of the CPU that it compiled for.
fn describes_cpu(feature: &str, triple: &Triple) -> bool {
    // Elsewhere only a user turns a feature off, as a kernel does the vector registers.
    let lists_missing_features = matches!(triple.arch, Arch::Arm | Arch::PowerPc | Arch::RiscV);
    (is_enabled(feature) || lists_missing_features)
        && !starts_with_any(feature.trim_start_matches(['+', '-']), CONVENTIONS)
}

/// clang's choice, where it differs from the back end's.
fn default_cpu(triple: &Triple) -> &'static str {
    match triple.arch {
        Arch::X86_64 if triple.arch_name() == "x86_64h" => "haswell",
        Arch::X86_64 if triple.is_apple() => "core2",
        Arch::X86_64 => "x86-64",
        Arch::Aarch64 if triple.system_is(&["macos"]) => "apple-m1",
        _ => "",
    }
}

/// The extensions in the "riscv-isa" flag, which reads like `rv64i2p1_m2p0_zicsr2p0`. Without it,
/// those that an operating system takes for granted.
fn riscv_extensions(module: &Module<'_>, triple: &Triple) -> Vec<String> {
    let Some(isa) = module.flag("riscv-isa").and_then(|flag| flag.operands().next()?.as_text())
    else {
        return split(if triple.is_bare_metal() { "" } else { "+m,+a,+f,+d,+c" });
    };
    let feature = |extension: &str| {
        let (name_and_major, _minor) = extension.rsplit_once('p')?;
        Some(format!("+{}", name_and_major.trim_end_matches(|c: char| c.is_ascii_digit())))
    };
    isa.split('_').skip(1).filter_map(feature).collect()
}

/// Without the registers that an ABI uses, LLVM would fall back to another ABI.
fn features_of_abi(triple: &Triple, abi: Option<&str>) -> Vec<String> {
    split(match (triple.arch, abi) {
        (Arch::RiscV, Some("ilp32d" | "lp64d")) => "+f,+d",
        (Arch::RiscV, Some("ilp32f" | "lp64f")) => "+f",
        _ => "",
    })
}
