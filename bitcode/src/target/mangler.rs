//! From the name of a global to its linker symbol, and back.

use std::sync::OnceLock;

use bstr::ByteSlice;

use super::{DataLayout, Triple, TypeLayouts};
use crate::ir::*;
use crate::{Error, Module, Name, Result};

/// A name that starts with this byte is its symbol, without the byte, on every target.
pub const ESCAPE: u8 = 1;

/// How a target spells symbols: the `m:` of a data layout.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mangling {
    /// Symbols are names.
    None,
    /// ELF and WebAssembly.
    Elf,
    /// z/OS.
    Goff,
    /// 32-bit MIPS.
    Mips,
    /// Mach-O.
    MachO,
    /// COFF on 32-bit x86.
    CoffX86,
    /// Any other COFF.
    Coff,
    /// AIX.
    Xcoff,
}

impl Mangling {
    /// What precedes every symbol.
    pub fn global_prefix(self) -> &'static [u8] {
        if matches!(self, Self::MachO | Self::CoffX86) { b"_" } else { b"" }
    }

    /// What precedes that for a private global. Some sections of Mach-O use `l` instead.
    pub fn private_prefix(self) -> &'static [u8] {
        match self {
            Self::None => b"",
            Self::Elf | Self::Coff => b".L",
            Self::Goff => b"L#",
            Self::Mips => b"$",
            Self::MachO | Self::CoffX86 => b"L",
            Self::Xcoff => b"L..",
        }
    }

    /// Whether the object format is COFF.
    pub fn is_coff(self) -> bool {
        matches!(self, Self::Coff | Self::CoffX86)
    }
}

/// Everything that a symbol depends on besides the global.
#[derive(Clone, Copy)]
struct Rules {
    mangling: Mangling,
    /// On COFF, a name that starts with `?` is already mangled. From LLVM 7.
    spares_question_mark: bool,
    /// Aliases are decorated like their functions, and `sret` takes no argument bytes. From LLVM
    /// 14.
    decorates_as_14: bool,
}

/// Gives the linker symbols of a module's globals.
pub struct Mangler<'a> {
    module: &'a Module,
    layout: &'a DataLayout,
    rules: Rules,
    by_target: Mangling,
    is_arm64ec: bool,
    is_nvptx: bool,
    sizes: OnceLock<TypeLayouts>,
    unnamed: OnceLock<Vec<GlobalId>>,
}

impl<'a> Mangler<'a> {
    /// Mangles as the module's own release does: by the data layout, or else by the triple.
    pub fn new(module: &'a Module) -> Self {
        let layout = module.data_layout();
        let triple = Triple(&module.header().triple);
        let by_target = triple.mangling();
        let major = module.source.llvm_major().unwrap_or(if module.source.has_string_table() {
            u32::MAX
        } else {
            3
        });
        let mangling =
            if module.header().data_layout.is_empty() { by_target } else { layout.mangling };
        let rules =
            Rules { mangling, spares_question_mark: major >= 7, decorates_as_14: major >= 14 };
        Self {
            module,
            layout,
            rules,
            by_target,
            is_arm64ec: triple.has_architecture(&["arm64ec"]),
            is_nvptx: triple.is_nvptx(),
            sizes: OnceLock::new(),
            unnamed: OnceLock::new(),
        }
    }

    /// How the module's symbols are spelled.
    pub fn mangling(&self) -> Mangling {
        self.rules.mangling
    }

    /// The symbol of a global. Unnamed ones are `__unnamed_N`, counted in the module's order.
    ///
    /// It fails only if a Windows calling convention needs types that cannot be decoded.
    pub fn symbol(&self, id: GlobalId) -> Result<Name> {
        let name = self.module.globals()[id].name();
        if name.is_empty() {
            let globals = self.module.globals();
            let unnamed = self.unnamed.get_or_init(|| {
                globals.ids().filter(|&id| globals[id].name().is_empty()).collect()
            });
            let number = unnamed.partition_point(|&earlier| earlier <= id);
            return self.spell(
                id,
                &format!("__unnamed_{number}").into_bytes().into(),
                None,
                self.rules,
            );
        }
        self.spell(id, name, self.convention(id, self.rules)?, self.rules)
    }

    /// The name that gives a global this symbol: a plain one if that is certain to work in every
    /// release that can read the module, or else an escaped one.
    pub fn name_for(&self, id: GlobalId, symbol: &Name) -> Result<Name> {
        // NVPTX spells out an escape in a local name, and has no prefixes to escape from.
        if self.is_nvptx && self.module.globals()[id].linkage.is_local() {
            return Ok(symbol.clone());
        }
        Ok(self
            .plain_name_for(id, symbol)?
            .unwrap_or_else(|| [&[ESCAPE], &symbol[..]].concat().into()))
    }

    /// The name without an escape that gives a global this symbol, if one is certain to.
    pub fn plain_name_for(&self, id: GlobalId, symbol: &Name) -> Result<Option<Name>> {
        let global = &self.module.globals()[id];
        let is_private = global.linkage == Linkage::Private;
        // These rewrite the raw name before mangling it, or choose the prefix by the section.
        if self.is_arm64ec
            || (self.is_nvptx && global.linkage.is_local())
            || (is_private && self.mangling() == Mangling::MachO)
        {
            return Ok(None);
        }
        // By far the most common case: nothing is added to any name.
        let is_usable =
            |name: &[u8]| !matches!(name, [] | [ESCAPE, ..]) && !name.starts_with(b"llvm.");
        let is_plain =
            |function: &Function| function.convention != CallingConvention::X86_VECTORCALL;
        let is_bare =
            (self.mangling(), self.by_target) == (Mangling::Elf, Mangling::Elf) && !is_private;
        if is_bare && (global.as_variable().is_some() || global.as_function().is_some_and(is_plain))
        {
            return Ok(is_usable(symbol).then(|| symbol.clone()));
        }
        let private_prefix = if is_private { self.mangling().private_prefix() } else { b"" };
        let Some(bare) = symbol.strip_prefix(private_prefix) else { return Ok(None) };
        let undecorated =
            bare.rfind_byte(b'@').map(|at| bare[..at].strip_suffix(b"@").unwrap_or(&bare[..at]));
        let stems = [Some(bare), undecorated].into_iter().flatten();
        for candidate in stems.flat_map(|stem| [Some(stem), stem.get(1..)]).flatten() {
            if is_usable(candidate) && self.always_gives(id, &symbol.part(candidate), symbol)? {
                return Ok(Some(symbol.part(candidate)));
            }
        }
        Ok(None)
    }

    /// Code generation goes by the triple whatever the data layout says, and may be of a later
    /// release.
    fn always_gives(&self, id: GlobalId, name: &Name, symbol: &[u8]) -> Result<bool> {
        let own = self.rules;
        let variants = [
            own,
            Rules { mangling: self.by_target, ..own },
            Rules { spares_question_mark: true, decorates_as_14: !own.decorates_as_14, ..own },
        ];
        for rules in variants {
            if *self.spell(id, name, self.convention(id, rules)?, rules)? != *symbol {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The function whose calling convention decorates a global's symbol, if any does.
    fn convention(
        &self,
        id: GlobalId,
        rules: Rules,
    ) -> Result<Option<(GlobalId, CallingConvention)>> {
        let globals = self.module.globals();
        let object = if rules.decorates_as_14 { self.module.aliasee_object(id)? } else { Some(id) };
        let found =
            object.and_then(|object| Some((object, globals[object].as_function()?.convention)));
        Ok(found.filter(|&(_, convention)| match convention {
            CallingConvention::X86_STDCALL | CallingConvention::X86_FASTCALL => {
                rules.mangling == Mangling::CoffX86
            }
            other => other == CallingConvention::X86_VECTORCALL,
        }))
    }

    fn spell(
        &self,
        id: GlobalId,
        name: &Name,
        convention: Option<(GlobalId, CallingConvention)>,
        rules: Rules,
    ) -> Result<Name> {
        if name.first() == Some(&ESCAPE) {
            return Ok(name.part(&name[1..]));
        }
        let is_spared =
            rules.spares_question_mark && rules.mangling.is_coff() && name.starts_with(b"?");
        let convention = convention.filter(|_| !is_spared);
        let (prefix, marker): (&[u8], &str) = match convention.map(|(_, convention)| convention) {
            Some(CallingConvention::X86_FASTCALL) => (b"@", ""),
            Some(CallingConvention::X86_VECTORCALL) => (b"", "@"),
            _ if is_spared => (b"", ""),
            _ => (rules.mangling.global_prefix(), ""),
        };
        let is_private = self.module.globals()[id].linkage == Linkage::Private;
        let private_prefix = if is_private { rules.mangling.private_prefix() } else { b"" };
        if convention.is_none() && prefix.is_empty() && private_prefix.is_empty() {
            return Ok(name.clone());
        }
        let bytes = convention
            .map(|(function, _)| self.argument_bytes(function, rules))
            .transpose()?
            .flatten();
        let suffix = bytes.map(|bytes| format!("@{bytes}")).unwrap_or_default();
        Ok([private_prefix, prefix, name, marker.as_bytes(), suffix.as_bytes()].concat().into())
    }

    /// How much stack a function's arguments take, unless its symbol does not say.
    fn argument_bytes(&self, function: GlobalId, rules: Rules) -> Result<Option<u64>> {
        let (types, attributes) = (self.module.types()?, self.module.attributes()?);
        let sizes = self.sizes.get_or_init(|| TypeLayouts::new(self.layout, types));
        let global = &self.module.globals()[function];
        let unsized_error =
            || Error::malformed(format_args!("`{}` has a parameter without a size", global.name()));
        let signature = types.signature(global.value_type).ok_or_else(unsized_error)?;
        let find =
            |index: u32, kind| attributes.find(global.attributes, Slot::Parameter(index), kind);

        let only_returns =
            signature.parameters.len() == 1 && find(0, AttributeKind::STRUCT_RETURN).is_some();
        if signature.variadic && !signature.parameters.is_empty() && !only_returns {
            return Ok(None);
        }
        let mut bytes = 0u64;
        for (index, &parameter) in (0..).zip(signature.parameters) {
            if rules.decorates_as_14 && find(index, AttributeKind::STRUCT_RETURN).is_some() {
                continue;
            }
            let copied =
                [AttributeKind::BY_VAL, AttributeKind::IN_ALLOCA, AttributeKind::PREALLOCATED];
            let passed =
                match (copied.into_iter().find_map(|kind| find(index, kind)), &types[parameter]) {
                    (Some(Attribute::Type(_, Some(pointee))), _)
                    | (Some(_), Type::TypedPointer { pointee, .. }) => *pointee,
                    _ => parameter,
                };
            let size = sizes.get(passed).ok_or_else(unsized_error)?.size;
            bytes = bytes.saturating_add(size.next_multiple_of(self.layout.pointer(0).size));
        }
        Ok(Some(bytes))
    }
}
