//! Splitting assembly into statements of tokens.

use std::ops::Range;

use bstr::ByteSlice;

use crate::target::{Mangling, Triple};

/// What differs between targets at the level of tokens.
#[derive(Clone, Copy)]
pub(super) struct Syntax {
    comment: &'static [u8],
    separator: &'static [u8],
    /// Whether `$` starts an operand to be substituted, and is itself written `$$`.
    pub is_inline: bool,
}

impl Syntax {
    pub fn new(triple: Triple<'_>, is_inline: bool) -> Self {
        let is_arm64 = triple.has_architecture(&["aarch64", "arm64"]);
        let (comment, separator): (&[u8], &[u8]) = match () {
            () if is_arm64 && triple.mangling() == Mangling::MachO => (b";", b"%%"),
            () if is_arm64 || triple.is_nvptx() || triple.has_architecture(&["hexagon"]) => {
                (b"//", b";")
            }
            () if triple.has_architecture(&["arm", "thumb"]) => (b"@", b";"),
            () if triple.is_amdgpu() || triple.has_architecture(&["avr", "msp430"]) => {
                (b";", b"\n")
            }
            () if triple.has_architecture(&["sparc"]) => (b"!", b";"),
            () => (b"#", b";"),
        };
        Self { comment, separator, is_inline }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    /// With its quotes.
    Quoted,
    Number,
    /// An operand of inline assembly, or a parameter of a macro.
    Substitution,
    Punctuation(u8),
}

#[derive(Clone)]
pub(super) struct Token {
    pub kind: Kind,
    pub range: Range<usize>,
}

/// Whether a word is one of these, in any case.
pub(super) fn is_among(word: &[u8], words: &[&str]) -> bool {
    words.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.') || !byte.is_ascii()
}

/// The statements of a text, without comments.
pub(super) fn statements(text: &[u8], syntax: Syntax) -> Vec<Vec<Token>> {
    let (mut statements, mut current) = (Vec::new(), Vec::new());
    let mut start = 0;
    while let Some(&first) = text.get(start) {
        let rest = &text[start..];
        let until = |end: &[u8]| rest.find(end).unwrap_or(rest.len());
        let is_comment = rest.starts_with(syntax.comment)
            || rest.starts_with(b"//")
            || (first == b'#' && current.is_empty());
        // `$(`, `$|` and `$)` enclose one alternative for each dialect.
        let is_alternative = syntax.is_inline && matches!(rest, [b'$', b'(' | b'|' | b')', ..]);
        let (length, kind) = match first {
            _ if is_comment => (until(b"\n"), None),
            b'/' if rest.starts_with(b"/*") => {
                (rest[2..].find(b"*/").map_or(rest.len(), |end| end + b"/**/".len()), None)
            }
            _ if first == b'\n' || is_alternative || rest.starts_with(syntax.separator) => {
                statements.extend((!current.is_empty()).then(|| std::mem::take(&mut current)));
                match first {
                    b'\n' => (1, None),
                    _ if is_alternative => (2, None),
                    _ => (syntax.separator.len(), None),
                }
            }
            _ if first.is_ascii_whitespace() => (1, None),
            b'\'' if let Some(length) = character_length(rest) => (length, Some(Kind::Number)),
            b'"' => (quoted_length(rest), Some(Kind::Quoted)),
            b'\\' => (
                1 + rest[1..]
                    .iter()
                    .take_while(|&&byte| is_word_byte(byte) || matches!(byte, b'(' | b')' | b'@'))
                    .count(),
                Some(Kind::Substitution),
            ),
            b'$' if syntax.is_inline => match rest.get(1) {
                Some(b'$') => (2, Some(Kind::Punctuation(b'$'))),
                Some(b'{') => ((until(b"}") + 1).min(rest.len()), Some(Kind::Substitution)),
                _ => (
                    1 + rest[1..].iter().take_while(|byte| byte.is_ascii_digit()).count(),
                    Some(Kind::Substitution),
                ),
            },
            _ if first.is_ascii_digit() => (word_length(rest, syntax), Some(Kind::Number)),
            _ if is_word_byte(first) => (word_length(rest, syntax), Some(Kind::Word)),
            _ => (1, Some(Kind::Punctuation(first))),
        };
        current.extend(kind.map(|kind| Token { kind, range: start..start + length }));
        start += length;
    }
    statements.extend((!current.is_empty()).then_some(current));
    statements
}

fn word_length(text: &[u8], syntax: Syntax) -> usize {
    let mut length = 0;
    loop {
        length += match text[length..] {
            [b'$', b'$', ..] if syntax.is_inline => 2,
            [b'$', ..] if !syntax.is_inline => 1,
            [byte, ..] if is_word_byte(byte) => 1,
            _ => return length,
        };
    }
}

/// A constant such as `'#'` or `'\n'`, whose character must start no comment, string or name.
fn character_length(text: &[u8]) -> Option<usize> {
    match text {
        [_, b'\\', _, b'\'', ..] => Some(4),
        [_, _, b'\'', ..] => Some(3),
        _ => None,
    }
}

fn quoted_length(text: &[u8]) -> usize {
    let mut is_escaped = true;
    let end = text.iter().position(|&byte| {
        let closes = !is_escaped && byte == b'"';
        is_escaped = !is_escaped && byte == b'\\';
        closes
    });
    end.map_or(text.len(), |end| end + 1)
}
