//! Deciding which words of a statement are symbols, and what it says of them.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::lexer::{Kind, Syntax, Token, is_among, statements};
use super::registers::{is_surely_register, may_be_register};
use super::{Assembly, Mention, Role};
use crate::ir::AsmFlags;
use crate::symbols::linker_options;
use crate::target::{Mangling, Triple};

/// Directives none of whose operands is a symbol.
const WITHOUT_SYMBOLS: &[&str] = &[
    ".abiversion",
    ".arch",
    ".arch_extension",
    ".attribute",
    ".build_version",
    ".code",
    ".cpu",
    ".eabi_attribute",
    ".endef",
    ".error",
    ".file",
    ".fpu",
    ".ident",
    ".incbin",
    ".loc",
    ".machine",
    ".module",
    ".option",
    ".pad",
    ".print",
    ".purgem",
    ".save",
    ".scl",
    ".setfp",
    ".syntax",
    ".vsave",
    ".warning",
];
/// Directives that describe their first operand, and then speak of something else.
const DESCRIBING_FIRST: &[&str] =
    &[".type", ".def", ".functype", ".globaltype", ".seh_proc", ".seh_handler"];
/// Directives that describe each of their operands.
const DESCRIBING: &[&str] = &[
    ".addrsig_sym",
    ".extern",
    ".lto_discard",
    ".lto_set_conditional",
    ".no_dead_strip",
    ".protected",
    ".size",
    ".thumb_func",
    ".variant_pcs",
];
/// Directives that LLVM passes over when it lists symbols without generating code.
const UNSEEN_BY_LTO: &[&str] = &[
    ".cfi_lsda",
    ".cfi_personality",
    ".lcomm",
    ".reference",
    ".reloc",
    ".tbss",
    ".weak_def_can_be_hidden",
    ".weak_definition",
    ".weak_reference",
    ".weakref",
];
/// The bare words of a `.section` that do not name its group.
const SECTION_KEYWORDS: &[&str] = &[
    "comdat",
    "unique",
    "associative",
    "discard",
    "largest",
    "newest",
    "one_only",
    "same_contents",
    "same_size",
];
/// Words that precede the mnemonic on x86.
const X86_PREFIXES: &[&str] = &[
    "lock", "rep", "repe", "repz", "repne", "repnz", "notrack", "data16", "addr32", "rex64", "bnd",
    "xacquire", "xrelease",
];
/// Instructions whose last operand is an address, where registers are bare words.
const TAKING_ADDRESS: &[&str] = &[
    "adr",
    "adrp",
    "b",
    "bal",
    "bl",
    "blx",
    "brasl",
    "call",
    "cbnz",
    "cbz",
    "dla",
    "j",
    "jal",
    "jg",
    "la",
    "la.local",
    "la.global",
    "larl",
    "lla",
    "tail",
    "tbnz",
    "tbz",
];
/// How instructions write their operands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    /// Registers have a `%`, so every bare word is a symbol.
    Att,
    Intel,
    /// Any other target.
    Other,
}

struct Reader<'a> {
    assembly: Assembly<'a>,
    dialect: Dialect,
    mangling: Mangling,
    has_macros: bool,
    may_hold_linker_options: bool,
}

/// `inline` holds the flags of inline assembly.
pub(super) fn read<'a>(
    text: &'a [u8],
    triple: Triple<'_>,
    inline: Option<AsmFlags>,
) -> Assembly<'a> {
    let dialect = match inline.is_some_and(|flags| flags.contains(AsmFlags::INTEL_DIALECT)) {
        true => Dialect::Intel,
        false if triple.is_32_bit_x86() || triple.has_architecture(&["x86", "amd64"]) => {
            Dialect::Att
        }
        false => Dialect::Other,
    };
    let assembly =
        Assembly { text, is_inline: inline.is_some(), mentions: Vec::new(), obscurity: None };
    let mangling = triple.mangling();
    let may_hold_linker_options = mangling.is_coff() || text.contains_str(".drectve");
    let mut reader =
        Reader { assembly, dialect, mangling, has_macros: false, may_hold_linker_options };
    for mut statement in statements(text, Syntax::new(triple, inline.is_some())) {
        if dialect != Dialect::Other {
            remove_decorations(&mut statement);
        }
        reader.statement(&statement);
    }
    reader.assembly
}

/// The operand at an index, or no tokens if there is none.
fn operand(operands: &[Token], index: usize) -> &[Token] {
    operands.split(|token| token.kind == Kind::Punctuation(b',')).nth(index).unwrap_or_default()
}

/// On x86, braces hold masks, rounding modes and choices of encoding, and never a symbol.
fn remove_decorations(statement: &mut Vec<Token>) {
    let mut is_inside = false;
    statement.retain(|token| {
        is_inside |= token.kind == Kind::Punctuation(b'{');
        let is_kept = !is_inside;
        is_inside &= token.kind != Kind::Punctuation(b'}');
        is_kept
    });
}

impl<'a> Reader<'a> {
    fn text(&self, token: &Token) -> &'a [u8] {
        &self.assembly.text[token.range.clone()]
    }

    fn statement(&mut self, mut tokens: &[Token]) {
        // A label may be put together from several tokens, with no space between them.
        while let Some(colon) = tokens
            .iter()
            .take_while(|token| token.kind != Kind::Punctuation(b','))
            .take(4)
            .position(|token| token.kind == Kind::Punctuation(b':'))
            && tokens[..colon].windows(2).all(|pair| pair[0].range.end == pair[1].range.start)
            && (colon == 1
                || tokens[colon.saturating_sub(1)].range.end == tokens[colon].range.start)
        {
            self.words(&tokens[..colon], &Role::Defined);
            tokens = &tokens[colon + 1..];
        }
        match tokens {
            [name, Token { kind: Kind::Punctuation(b'='), .. }, value @ ..] => {
                self.words(std::slice::from_ref(name), &Role::Defined);
                self.words(value, &Role::Used);
            }
            [first, operands @ ..] if self.text(first).starts_with(b".") => {
                self.directive(self.text(first), operands)
            }
            [first, rest @ ..]
                if self.dialect != Dialect::Other && is_among(self.text(first), X86_PREFIXES) =>
            {
                let prefixes = rest
                    .iter()
                    .take_while(|token| is_among(self.text(token), X86_PREFIXES))
                    .count();
                self.instruction(&rest[prefixes..]);
            }
            _ => self.instruction(tokens),
        }
    }

    fn directive(&mut self, name: &[u8], operands: &[Token]) {
        let name = name.to_ascii_lowercase();
        let comma = operands.iter().position(|token| token.kind == Kind::Punctuation(b','));
        let (first, rest) = operands.split_at(comma.unwrap_or(operands.len()));
        let known = self.assembly.mentions.len();
        match &name[..] {
            b".local" => self.words(operands, &Role::Local),
            b".globl" | b".global" => self.words(operands, &Role::Global),
            b".weak" | b".weak_definition" | b".weak_reference" | b".weak_def_can_be_hidden" => {
                self.words(operands, &Role::Weak)
            }
            b".hidden" | b".internal" | b".private_extern" => self.words(operands, &Role::Hidden),
            b".comm" => self.words(first, &Role::Common),
            b".lcomm" | b".tbss" => self.words(first, &Role::Defined),
            b".zerofill" => self.words(operand(operands, 2), &Role::Defined),
            b".reloc" => self.words(operand(operands, 2), &Role::Used),
            // Without a value, MIPS sets an option of the assembler.
            b".set" if rest.is_empty() => {}
            b".set" | b".equ" | b".equiv" | b".thumb_set" | b".weakref" => {
                self.words(first, &Role::Defined);
                self.words(rest, &Role::Used);
            }
            b".symver" => self.version(first, rest),
            b".section" | b".pushsection" if self.mangling == Mangling::MachO => {}
            b".section" | b".pushsection" => self.section(rest.get(2..).unwrap_or_default()),
            b".ascii" | b".asciz" | b".string" if self.may_hold_linker_options => {
                operands.iter().for_each(|token| self.linker_options(token));
            }
            b".ascii" | b".asciz" | b".string" => {}
            b".intel_syntax" => self.dialect = Dialect::Intel,
            b".att_syntax" => self.dialect = Dialect::Att,
            b".include" => self.assembly.obscurity = Some("includes another file"),
            b".macro" => self.has_macros = true,
            b".irp" | b".irpc" => self.words(rest, &Role::Uncertain),
            b".cfi_personality" | b".cfi_lsda" => self.words(operands, &Role::Used),
            _ if is_among(&name, DESCRIBING_FIRST) => self.words(first, &Role::Described),
            _ if is_among(&name, DESCRIBING) => self.words(operands, &Role::Described),
            _ if is_among(&name, WITHOUT_SYMBOLS)
                || name.starts_with(b".cfi_")
                || name.starts_with(b".seh_") => {}
            _ => self.words(operands, &Role::Used),
        }
        if is_among(&name, UNSEEN_BY_LTO) {
            self.assembly.mentions[known..].iter_mut().for_each(|new| new.is_seen_by_lto = false);
        }
    }

    /// After a section's name and flags, the only bare word that is no keyword names its group.
    fn section(&mut self, properties: &[Token]) {
        for (index, token) in properties.iter().enumerate() {
            let is_keyword = is_among(self.text(token), SECTION_KEYWORDS);
            self.word(
                properties,
                index,
                if is_keyword { &Role::Keyword } else { &Role::Described },
            );
        }
    }

    /// `.symver original, name@version`
    fn version(&mut self, original: &[Token], rest: &[Token]) {
        self.words(original, &Role::Described);
        let end =
            rest.iter().skip(1).take_while(|token| token.kind != Kind::Punctuation(b',')).last();
        if let ([original], [_, name, ..], Some(end)) = (original, rest, end)
            && matches!(name.kind, Kind::Word | Kind::Quoted)
        {
            let versioned = &self.assembly.text[name.range.start..end.range.end];
            self.mention(name, Role::VersionOf { original: self.name(original), versioned });
        }
    }

    fn linker_options(&mut self, token: &Token) {
        let text = self.text(token).trim_with(|character| character == '"').replace("\\\"", "\"");
        for name in linker_options::symbol_names(&text, self.mangling.global_prefix()) {
            self.assembly.mentions.push(Mention {
                name: name.into(),
                role: Role::Uncertain,
                range: token.range.clone(),
                is_seen_by_lto: true,
            });
        }
    }

    fn instruction(&mut self, tokens: &[Token]) {
        let [mnemonic, operands @ ..] = tokens else { return };
        let mnemonic = self.text(mnemonic);
        let is_branch = is_among(mnemonic, TAKING_ADDRESS) || mnemonic.starts_with(b"b.");
        let last =
            operands.iter().rposition(|token| token.kind == Kind::Punctuation(b',')).unwrap_or(0);
        for (index, token) in operands.iter().enumerate() {
            let kind_at = |offset| {
                index
                    .checked_add_signed(offset)
                    .and_then(|at| operands.get(at))
                    .map(|token| token.kind)
            };
            // `:lo12:name`, `=name`, `%lo(name)` and `name@page`
            let has_relocation = matches!(kind_at(-1), Some(Kind::Punctuation(b':' | b'=')))
                || (kind_at(-1), kind_at(-3))
                    == (Some(Kind::Punctuation(b'(')), Some(Kind::Punctuation(b'%')))
                || kind_at(1) == Some(Kind::Punctuation(b'@'));
            let is_free = token.kind == Kind::Quoted || !may_be_register(self.text(token));
            let is_address = has_relocation || (is_branch && index >= last);
            let role = match self.dialect {
                // The operands of a macro can become anything.
                _ if self.has_macros => Role::Uncertain,
                Dialect::Att => Role::Used,
                Dialect::Intel if is_free => Role::Used,
                Dialect::Other if is_free && is_address => Role::Used,
                _ if !is_address && is_surely_register(self.text(token)) => Role::Keyword,
                _ => Role::Uncertain,
            };
            self.word(operands, index, &role);
        }
    }

    fn words(&mut self, tokens: &[Token], role: &Role<'a>) {
        (0..tokens.len()).for_each(|index| self.word(tokens, index, role));
    }

    fn word(&mut self, tokens: &[Token], index: usize, role: &Role<'a>) {
        let token = &tokens[index];
        let text = self.assembly.text;
        let is_parameter = |token: &Token| text[token.range.start] == b'\\';
        if is_parameter(token) && matches!(role, Role::Global | Role::Weak | Role::Common) {
            self.assembly.obscurity = Some("declares them through a macro");
        }
        let before = index
            .checked_sub(1)
            .map(|at| &tokens[at])
            .filter(|before| before.range.end == token.range.start);
        let after = tokens.get(index + 1).filter(|after| after.range.start == token.range.end);
        let is_modifier =
            matches!(before.map(|before| before.kind), Some(Kind::Punctuation(b'%' | b'@')))
                || [before, after]
                    .iter()
                    .all(|side| side.is_some_and(|side| side.kind == Kind::Punctuation(b':')));
        if !matches!(token.kind, Kind::Word | Kind::Quoted)
            || is_modifier
            || self.text(token) == b"."
        {
            return;
        }
        let mut joined =
            before.into_iter().chain(after).filter(|side| side.kind == Kind::Substitution);
        let is_fragment = joined.clone().next().is_some();
        if joined.any(is_parameter)
            && self.text(token).len() > 3
            && !self.text(token).starts_with(b".L")
        {
            self.assembly.obscurity = Some("puts names together in a macro");
        }
        self.mention(token, if is_fragment { Role::Uncertain } else { role.clone() });
    }

    fn mention(&mut self, token: &Token, role: Role<'a>) {
        self.assembly.mentions.push(Mention {
            name: self.name(token),
            role,
            range: token.range.clone(),
            is_seen_by_lto: true,
        });
    }

    fn name(&self, token: &Token) -> Cow<'a, [u8]> {
        let text = self.text(token);
        let name = if token.kind == Kind::Quoted {
            text[1..].strip_suffix(b"\"").unwrap_or_default()
        } else {
            text
        };
        if self.assembly.is_inline && name.contains(&b'$') {
            name.replace("$$", "$").into()
        } else {
            name.into()
        }
    }
}
