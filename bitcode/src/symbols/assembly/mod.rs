//! Finding and renaming the symbols in GNU-style assembly, without assembling it.
//!
//! Directives say for certain which of their words are symbols. In an instruction, a word may as
//! well be a register or a keyword. Such a word is [uncertain](Role::Uncertain), and renaming a
//! symbol of that name is refused.

mod lexer;
mod registers;
mod roles;

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;

use crate::ir::AsmFlags;
use crate::target::{Mangling, Triple};
use crate::{Error, Name, Result};

/// A text of assembly, and the symbols that it mentions.
#[derive(Debug, Clone)]
pub struct Assembly<'a> {
    text: &'a [u8],
    is_inline: bool,
    mentions: Vec<Mention<'a>>,
    /// Why it may name symbols that cannot be seen.
    obscurity: Option<&'static str>,
}

/// A place where assembly names a symbol.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mention<'a> {
    /// The symbol.
    pub name: Cow<'a, [u8]>,
    /// What is said of it.
    pub role: Role<'a>,
    range: Range<usize>,
    /// Whether LLVM notices it when it lists a module's symbols without generating code.
    pub(super) is_seen_by_lto: bool,
}

impl Mention<'_> {
    /// Whether it is a label that the assembler keeps to itself.
    pub fn is_temporary(&self, mangling: Mangling) -> bool {
        let prefix = mangling.private_prefix();
        !prefix.is_empty() && self.name.starts_with(prefix)
    }
}

/// What assembly says of a symbol.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Role<'a> {
    /// A label or an assignment defines it.
    Defined,
    /// `.comm` defines it.
    Common,
    /// `.globl`
    Global,
    /// `.weak`
    Weak,
    /// `.local`
    Local,
    /// `.hidden`
    Hidden,
    /// An instruction or data refers to it.
    Used,
    /// A directive gives it a type, a size or the like.
    Described,
    /// It is the first part of a `.symver`'s new name.
    VersionOf {
        /// The symbol that gets the version.
        original: Cow<'a, [u8]>,
        /// The new name with its `@` and version.
        versioned: &'a [u8],
    },
    /// It may be a register, a keyword or a part of some other name instead.
    Uncertain,
    /// It is spelled as a register or a keyword, in a place where one belongs.
    Keyword,
}

impl<'a> Assembly<'a> {
    /// Reads module-level assembly.
    pub fn of_module(text: &'a [u8], triple: Triple<'_>) -> Self {
        roles::read(text, triple, None)
    }

    /// Reads the template of inline assembly.
    pub fn inline(text: &'a [u8], flags: AsmFlags, triple: Triple<'_>) -> Self {
        roles::read(text, triple, Some(flags))
    }

    /// Every mention, in order.
    pub fn mentions(&self) -> &[Mention<'a>] {
        &self.mentions
    }

    /// The text with symbols renamed, or `None` if it mentions none that has a new name.
    pub fn renamed(
        &self,
        mut new_name: impl FnMut(&Mention<'_>) -> Option<Name>,
    ) -> Result<Option<Name>> {
        if let Some(reason) = self.obscurity {
            return Err(Error::invalid_edit(format_args!(
                "symbols cannot be renamed in assembly that {reason}"
            )));
        }
        let (mut text, mut copied) = (Vec::new(), 0);
        for mention in &self.mentions {
            let Some(new) = new_name(mention) else { continue };
            let old = Name::escape(&mention.name);
            if matches!(mention.role, Role::Uncertain | Role::Keyword) {
                let line = Name::escape(self.line_at(mention.range.start));
                return Err(Error::invalid_edit(format_args!(
                    "cannot tell whether `{old}` is a symbol in the assembly `{line}`"
                )));
            }
            let unspellable = || {
                Error::invalid_edit(format_args!(
                    "`{old}` is used in assembly, which cannot spell `{new}`"
                ))
            };
            text.extend_from_slice(&self.text[copied..mention.range.start]);
            text.extend(self.spelling(&new, mention).ok_or_else(unspellable)?);
            copied = mention.range.end;
        }
        Ok((copied > 0).then(|| [&text, &self.text[copied..]].concat().into()))
    }

    fn line_at(&self, position: usize) -> &[u8] {
        let start = self.text[..position].rfind_byte(b'\n').map_or(0, |newline| newline + 1);
        self.text[start..].lines().next().unwrap_or_default().trim_ascii()
    }

    /// A name is data: it is quoted unless it is a plain word, and refused if quotes cannot hold
    /// it.
    fn spelling(&self, name: &[u8], mention: &Mention<'_>) -> Option<Vec<u8>> {
        let is_word =
            name.first().is_some_and(|first| first.is_ascii_alphabetic() || *first == b'_')
                && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(byte));
        let can_quote = !matches!(mention.role, Role::VersionOf { .. })
            && !name.iter().any(|byte| byte.is_ascii_control() || b"\"\\".contains(byte));
        let name = if self.is_inline { name.replace("$", "$$") } else { name.to_vec() };
        // The old quotes may be all that parts it from its neighbours.
        let was_quoted = self.text[mention.range.start] == b'"';
        match is_word && !was_quoted && !registers::may_be_register(&name) {
            true => Some(name),
            false if can_quote => Some([b"\"", &name[..], b"\""].concat()),
            false if was_quoted && self.text.get(mention.range.end) != Some(&b'@') => None,
            false => is_word.then_some(name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const X86: Triple<'_> = Triple(b"x86_64-linux-gnu");
    const ARM: Triple<'_> = Triple(b"aarch64-linux-gnu");

    fn renamed(assembly: Assembly<'_>, old: &str, new: &str) -> Result<String> {
        let text = assembly.renamed(|word| (*word.name == *old.as_bytes()).then(|| new.into()))?;
        Ok(text.as_deref().unwrap_or(assembly.text).as_bstr().to_string())
    }

    #[test]
    fn only_symbols_are_renamed() {
        for (triple, before, after) in [
            (
                X86,
                ".globl fun\n.type fun,@function\nfun: ret\n.size fun,.-fun",
                ".globl other\n.type other,@function\nother: ret\n.size other,.-other",
            ),
            (
                X86,
                "call fun@PLT # fun\nlock incl fun(%rip); movq $fun,%fun",
                "call other@PLT # fun\nlock incl other(%rip); movq $other,%fun",
            ),
            (
                X86,
                ".ascii \"fun\"; .quad fun, fun2; fun %eax",
                ".ascii \"fun\"; .quad other, fun2; fun %eax",
            ),
            (
                X86,
                ".section .text.fun,\"axG\",@progbits,fun,comdat",
                ".section .text.fun,\"axG\",@progbits,other,comdat",
            ),
            (X86, "{fun} vaddps fun, %zmm0 {fun}", "{fun} vaddps other, %zmm0 {fun}"),
            (X86, "cmpb $'\"', fun\nmovb $'#', fun", "cmpb $'\"', other\nmovb $'#', other"),
            (X86, ".quad '\\'', ';', fun /*/ fun */", ".quad '\\'', ';', other /*/ fun */"),
            (X86, ".reloc ., fun, fun", ".reloc ., fun, other"),
            (X86, ".symver fun, fun@@fun", ".symver other, other@@fun"),
            (
                ARM,
                "adrp x0, fun; add x0, x0, :lo12:fun // fun\nb.eq fun",
                "adrp x0, other; add x0, x0, :lo12:other // fun\nb.eq other",
            ),
        ] {
            assert_eq!(
                renamed(Assembly::of_module(before.as_bytes(), triple), "fun", "other").unwrap(),
                after
            );
        }
    }

    #[test]
    fn new_names_stay_data() {
        let inline = || Assembly::inline(b"movq $$fun, $0", AsmFlags::empty(), X86);
        assert_eq!(renamed(inline(), "fun", "a$1; b").unwrap(), "movq $$\"a$$1; b\", $0");
        assert!(renamed(inline(), "fun", "a\"\nb").is_err());
        assert_eq!(renamed(Assembly::of_module(b"bl fun", ARM), "fun", "x0").unwrap(), "bl \"x0\"");
    }

    #[test]
    fn a_quoted_name_stays_apart_from_its_neighbour() {
        let assembly = Assembly::of_module(b"call\"fun\"", X86);
        assert_eq!(renamed(assembly, "fun", "other").unwrap(), "call\"other\"");
    }

    #[test]
    fn punctuation_is_no_versioned_name() {
        assert_eq!(Assembly::of_module(b".symver fun, *fun@V1", X86).mentions().len(), 1);
    }

    #[test]
    fn doubt_is_refused() {
        for (triple, text, old) in [
            (ARM, "mrs x0, nzcv", "nzcv"),
            (X86, ".intel_syntax noprefix\nmov rax, 1", "rax"),
            (X86, ".macro entry name\n.globl \\name\n.endm", "fun"),
            (X86, ".section .a,\"a\",@progbits,unique,1", "unique"),
            (X86, ".symver real, \"fun\"joined@V1", "fun"),
            (X86, ".include \"more.s\"", "fun"),
            (X86, ".section .drectve\n.ascii \" /EXPORT:fun\"", "fun"),
        ] {
            assert!(
                renamed(Assembly::of_module(text.as_bytes(), triple), old, "other").is_err(),
                "{text}"
            );
        }
    }
}
