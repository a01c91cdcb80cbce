//! Telling registers and keywords from symbols, where both are bare words.

use bstr::ByteSlice;

use super::lexer::is_among;

/// Registers and keywords that look like no register.
const KEYWORDS: &[&str] = &[
    "zero", "byte", "word", "dword", "qword", "tbyte", "xmmword", "ymmword", "zmmword", "ptr",
    "offset", "flat", "short", "rip", "eip", "wzr", "xzr", "wsp", "sil", "dil", "bpl", "spl",
];

/// The registers of two letters.
const SHORT_REGISTERS: &str =
    "ah al ax bh bl bp bx ch cl cs cx dh di dl ds dx es fp fs gp gs ip lr pc ra si sp ss st tp";

/// Whether a word is so like a register or a keyword that nobody would name a symbol so.
pub(super) fn is_surely_register(word: &[u8]) -> bool {
    // Vectors have their shape behind a dot.
    let word = word.split_str(".").next().unwrap_or_default().to_ascii_lowercase();
    match &word[..] {
        [_, b'm', b'm', number @ ..] | [b'a'..=b'z', number @ ..] if is_register_number(number) => {
            true
        }
        [b'r', number @ .., b'b' | b'w' | b'd'] if is_register_number(number) => true,
        [b'e' | b'r', short @ ..] if short.len() == 2 => {
            is_short_register(short) || is_among(&word, KEYWORDS)
        }
        word => is_short_register(word) || is_among(word, KEYWORDS),
    }
}

fn is_register_number(digits: &[u8]) -> bool {
    (1..=2).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit)
}

fn is_short_register(word: &[u8]) -> bool {
    SHORT_REGISTERS.split(' ').any(|register| register.as_bytes() == word)
}

/// Whether a word is a register or a keyword on some target whose registers are bare words.
pub(super) fn may_be_register(word: &[u8]) -> bool {
    let word = word.to_ascii_lowercase();
    let letters = word.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    let digits = word[letters..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_numbered = (1..=3).contains(&letters)
        && (1..=2).contains(&digits)
        && word.len() - letters - digits <= 1;
    let is_x86 = matches!(word[..], [b'e' | b'r', _, b'x' | b'i' | b'p']);
    is_numbered || is_x86 || word.len() == 2 || is_among(&word, KEYWORDS)
}
