//! `unique-kernels`

use std::path::{Path, PathBuf};

use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::target::{Mangler, Triple};
use bitsmith_bitcode::{Module, Name, Release};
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

/// What stands before and after a kernel's name in the symbols that belong to it.
const COMPANIONS: [(&[u8], &[u8]); 5] = [
    // AMD's kernel descriptor.
    (b"", b".kd"),
    // What OpenMP's runtime looks up.
    (b"", b"_kernel_environment"),
    (b"", b"_dynamic_environment"),
    (b"", b"_exec_mode"),
    // The callable twin that newer releases of clang give an OpenCL kernel.
    (b"__clang_ocl_kern_imp_", b""),
];
const ANNOTATIONS: &str = "nvvm.annotations";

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
        let tag = match &self.tag {
            Some(tag) => legal_tag(tag),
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
            for (prefix, suffix) in COMPANIONS {
                let companion = |kernel: &Name| [prefix, &kernel[..], suffix].concat().into();
                renames.insert(companion(&old), companion(&new));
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

/// The old name as one that PTX accepts. Names that had to change still differ, by a digest.
fn stem(name: &[u8]) -> String {
    let legal = |&byte: &u8| if byte.is_ascii_alphanumeric() { char::from(byte) } else { '_' };
    let prefix = if name.first().is_some_and(u8::is_ascii_alphabetic) { "" } else { "k" };
    let stem: String = prefix.chars().chain(name.iter().map(legal)).collect();
    if stem.as_bytes() == name { stem } else { format!("{stem}_{}", digest(name)) }
}

/// The tag without `_`, so that a name and a tag cannot be read in two ways.
fn legal_tag(tag: &str) -> String {
    let legal: String = tag.chars().filter(char::is_ascii_alphanumeric).collect();
    if legal == tag { legal } else { legal + &digest(tag.as_bytes()) }
}

fn digest(text: &[u8]) -> String {
    blake3::hash(text).to_hex()[..8].to_owned()
}

/// What `nvvm.annotations` says of functions: that each is a kernel, or that it is none.
fn annotations(module: &Module) -> Result<HashMap<GlobalId, bool>> {
    let mut annotated = HashMap::default();
    if !module.has_named_metadata(&[ANNOTATIONS])? {
        return Ok(annotated);
    }
    let view = module.view()?;
    for entry in view.metadata.named(ANNOTATIONS).filter_map(|entry| view.tuple(entry)) {
        let Some((Some(subject), pairs)) = entry.split_first() else { continue };
        let function = view.wrapped(*subject).and_then(|subject| view.base_global(subject));
        for pair in pairs.as_chunks().0 {
            if let (Some(function), [Some(key), Some(value)]) = (function, *pair)
                && view.string(key).is_some_and(|key| key == "kernel")
                && let Some((value, _)) = view.wrapped(value).and_then(|value| view.integer(value))
            {
                annotated.entry(function).or_insert(value == 1);
            }
        }
    }
    Ok(annotated)
}

/// The kernels that a module defines.
fn find_kernels(module: &Module) -> Result<Vec<GlobalId>> {
    let annotated = annotations(module)?;
    let can_override = Release::stated_by(module)
        .is_some_and(|release| release < Release::FINAL_KERNEL_CONVENTION);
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
