//! `unique-kernels`

use std::path::{Path, PathBuf};

use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::target::{Mangler, Triple};
use bitsmith_bitcode::{Module, Name};
use foldhash::{HashMap, HashSet};

use crate::symbols::rename_globals;
use crate::{Change, OptionInfo, Pass, PassInfo, PassReport, Result};

pub(in crate::builtin) const INFO: PassInfo = PassInfo {
    name: "unique-kernels",
    summary: "Give every GPU kernel a name that no other function or module has",
    options: &[
        OptionInfo {
            name: "tag",
            value: "TEXT",
            help: "What to append, in place of a digest of the module",
        },
        OptionInfo { name: "map", value: "FILE", help: "Write the old and new names there" },
    ],
    add: |options, pipeline| {
        pipeline.push(UniqueKernels {
            tag: options.optional("tag")?.map(str::to_owned),
            map: options.optional("map")?.map(PathBuf::from),
        });
        Ok(())
    },
};

/// Runtimes and code generation find these by appending to a kernel's name.
const COMPANIONS: [&str; 4] = [".kd", "_kernel_environment", "_dynamic_environment", "_exec_mode"];
const ANNOTATIONS: &str = "nvvm.annotations";
/// Up to this release, `"kernel", 0` in an annotation overrides the calling convention.
const LAST_WITH_OVERRIDES: u32 = 19;

/// Renames each kernel that a module defines to `NAME_TAG`.
#[derive(Debug, Clone, Default)]
pub struct UniqueKernels {
    /// What tells this module from others. The default is a digest of its contents.
    pub tag: Option<String>,
    /// Where the old and new names are to be written.
    pub map: Option<PathBuf>,
}

impl Pass for UniqueKernels {
    fn name(&self) -> &str {
        INFO.name
    }

    fn map_file(&self) -> Option<&Path> {
        self.map.as_deref()
    }

    fn run(&self, module: &mut Module, report: &mut PassReport) -> Result<()> {
        let kernels = find_kernels(module)?;
        if kernels.is_empty() {
            return Ok(());
        }
        // It has no `_`, so that a name and a tag cannot be read in two ways.
        let tag = match &self.tag {
            Some(tag) => {
                legalized(tag.as_bytes(), |byte| byte.is_ascii_alphanumeric()).replace('_', "")
            }
            None => blake3::Hash::from(module.fingerprint()?).to_hex()[..16].to_owned(),
        };
        let mangler = Mangler::new(module);
        let mut taken = module
            .globals()
            .ids()
            .map(|id| mangler.symbol(id))
            .collect::<Result<HashSet<_>, _>>()?;
        let (mut renames, mut private) = (HashMap::default(), Vec::new());
        for kernel in kernels {
            let old = mangler.symbol(kernel)?;
            let stem = stem(&old);
            let candidates = (1..).map(|attempt| {
                if attempt == 1 {
                    format!("{stem}_{tag}")
                } else {
                    format!("{stem}_{attempt}_{tag}")
                }
            });
            let new = candidates
                .map(|name| Name::from(&name[..]))
                .find(|name| taken.insert(name.clone()))
                .expect("there are endless candidates");
            report.changes.push(Change::of(&old, Change::RENAMED).new_name(&new));
            for suffix in COMPANIONS {
                renames.insert(
                    [&old, suffix.as_bytes()].concat().into(),
                    [&new, suffix.as_bytes()].concat().into(),
                );
            }
            private.extend(
                (module.globals()[kernel].linkage == Linkage::Private)
                    .then(|| (kernel, new.clone())),
            );
            renames.insert(old, new);
        }
        rename_globals(module, &renames)?;
        // A private global has no symbol to rename it by.
        private.into_iter().for_each(|(kernel, name)| module.global_mut(kernel).set_name(name));
        Ok(())
    }
}

/// The old name as one that PTX accepts.
fn stem(name: &[u8]) -> String {
    let stem = legalized(name, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
    match stem.starts_with(|first: char| first.is_ascii_alphabetic()) {
        true => stem,
        false => {
            legalized(&[b"k.", name].concat(), |byte| byte.is_ascii_alphanumeric() || byte == b'_')
                .replacen("k_", "k", 1)
        }
    }
}

/// Replaces illegal bytes by `_`. Texts that differed only there still differ, by a digest.
fn legalized(text: &[u8], is_legal: fn(u8) -> bool) -> String {
    let legal: String =
        text.iter().map(|&byte| if is_legal(byte) { char::from(byte) } else { '_' }).collect();
    if text.iter().copied().all(is_legal) {
        legal
    } else {
        format!("{legal}_{}", &blake3::hash(text).to_hex()[..8])
    }
}

/// The kernels that a module defines.
fn find_kernels(module: &Module) -> Result<Vec<GlobalId>> {
    let mut annotated = HashMap::default();
    if module.has_named_metadata(&[ANNOTATIONS])? {
        let view = module.view()?;
        for entry in view.metadata.named(ANNOTATIONS).filter_map(|entry| view.tuple(entry)) {
            let Some((Some(subject), pairs)) = entry.split_first() else { continue };
            let function = view.wrapped(*subject).and_then(|subject| view.base_global(subject));
            for pair in pairs.as_chunks().0 {
                if let (Some(function), [Some(key), Some(value)]) = (function, *pair)
                    && view.string(key).is_some_and(|key| key == "kernel")
                    && let Some((value, _)) =
                        view.wrapped(value).and_then(|value| view.integer(value))
                {
                    annotated.entry(function).or_insert(value == 1);
                }
            }
        }
    }
    let can_override = module
        .producer()
        .and_then(|producer| producer.llvm_major())
        .is_some_and(|major| major <= LAST_WITH_OVERRIDES);
    let is_nvptx = Triple(&module.header().triple).is_nvptx();
    let is_kernel = |&id: &GlobalId| {
        let global = &module.globals()[id];
        let by_convention =
            global.as_function().is_some_and(|function| match function.convention {
                CallingConvention::PTX_KERNEL | CallingConvention::AMDGPU_KERNEL => true,
                convention => convention == CallingConvention::SPIR_KERNEL && !is_nvptx,
            });
        let is_marked = annotated
            .get(&id)
            .map_or(by_convention, |&marked| marked || (by_convention && !can_override));
        is_marked && global.linkage != Linkage::AvailableExternally
    };
    Ok(module.defined_functions().filter(is_kernel).collect())
}
