//! COFF's linker options, some of which name symbols. An object holds them in `.drectve`, and a
//! module in `llvm.linker.options`.

use std::ops::Range;

use bstr::ByteSlice;

use crate::{Error, Name, Result};

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// What has become of a symbol.
pub enum Fate<'a> {
    /// Nothing.
    Unchanged,
    /// It has this name now.
    Renamed(&'a [u8]),
    /// Other objects no longer see it.
    Localized,
}

/// One option that names symbols. Ranges index the section.
struct Directive {
    span: Range<usize>,
    names: Vec<Range<usize>>,
    /// MinGW spells the names in some options as C does, without their underscore.
    omits_prefix: bool,
    /// Whether it only says something about one symbol, and so is moot once that is local.
    is_attribute: bool,
}

impl Directive {
    fn parse(text: &[u8], span: Range<usize>) -> Option<Directive> {
        let colon = span.start + text[span.clone()].find_byte(b':')?;
        let option = text[span.start..colon].trim_start_with(|c| c == '"').to_ascii_lowercase();
        let (&dash, option) = option.split_first().filter(|(dash, _)| b"/-".contains(dash))?;
        let value = colon + 1..span.end;
        let list: Vec<_> = split(text, value.clone(), |byte| byte == b',').collect();
        let (names, omits_prefix, is_attribute) = match option {
            // In `external=internal`, only the second is a symbol.
            b"export" => (
                Vec::from_iter(split(text, list.first()?.clone(), |b| b == b'=').last()),
                dash == b'-',
                true,
            ),
            b"exclude-symbols" => (list.clone(), true, list.len() == 1),
            b"include" => (vec![value], false, true),
            b"aligncomm" => (vec![list.first()?.clone()], false, true),
            b"entry" => (vec![value], true, false),
            b"alternatename" => (split(text, value, |byte| byte == b'=').collect(), false, false),
            _ => return None,
        };
        let names = names.into_iter().filter_map(|name| unquote(text, name)).collect();
        Some(Directive { span, names, omits_prefix, is_attribute })
    }

    /// The prefix that turns `spelled` into a linker symbol. Decorated names have none.
    fn prefix<'p>(&self, spelled: &[u8], global_prefix: &'p [u8]) -> &'p [u8] {
        let is_decorated =
            matches!(spelled.first(), Some(b'?' | b'@')) || spelled.contains_str("@@");
        if self.omits_prefix && !is_decorated { global_prefix } else { b"" }
    }

    fn symbol(&self, spelled: &[u8], global_prefix: &[u8]) -> Vec<u8> {
        let name = spelled.replace("\"", "");
        [self.prefix(&name, global_prefix), &name].concat()
    }
}

/// The non-empty ranges between separators.
fn split(
    text: &[u8],
    range: Range<usize>,
    mut is_separator: impl FnMut(u8) -> bool,
) -> impl Iterator<Item = Range<usize>> {
    let pieces = text[range.clone()].split(move |&byte| is_separator(byte));
    let ranges = pieces.scan(range.start, |next, piece| {
        let start = std::mem::replace(next, *next + piece.len() + 1);
        Some(start..start + piece.len())
    });
    ranges.filter(|range| !range.is_empty())
}

fn unquote(text: &[u8], range: Range<usize>) -> Option<Range<usize>> {
    let start = range.clone().find(|&at| text[at] != b'"')?;
    Some(start..range.rev().find(|&at| text[at] != b'"')? + 1)
}

fn directives(text: &[u8]) -> impl Iterator<Item = Directive> {
    let start = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let mut is_quoted = false;
    let words = split(text, start..text.len(), move |byte| {
        is_quoted ^= byte == b'"';
        !is_quoted && (byte == 0 || byte.is_ascii_whitespace())
    });
    words.filter_map(|span| Directive::parse(text, span))
}

/// The linker symbols that the options name.
pub fn symbol_names(text: &[u8], global_prefix: &[u8]) -> Vec<Vec<u8>> {
    let mut names = Vec::new();
    for directive in directives(text) {
        names.extend(
            directive.names.iter().map(|name| directive.symbol(&text[name.clone()], global_prefix)),
        );
    }
    names
}

/// The options with their symbols brought up to date. All else stays as it was spelled.
pub fn rewrite<'a>(
    text: &[u8],
    global_prefix: &[u8],
    fate: impl Fn(&[u8]) -> Fate<'a>,
) -> Result<Vec<u8>> {
    let (mut out, mut copied) = (Vec::new(), 0);
    for directive in directives(text) {
        let whole = Name::escape(&text[directive.span.clone()]);
        for name in &directive.names {
            let (replaced, new) = match fate(&directive.symbol(&text[name.clone()], global_prefix))
            {
                Fate::Unchanged => continue,
                Fate::Localized if directive.is_attribute => (&directive.span, &[][..]),
                Fate::Localized => {
                    return Err(Error::invalid_edit(format_args!(
                        "cannot localize a symbol that `{whole}` needs"
                    )));
                }
                Fate::Renamed(new) => {
                    let spelled = new.strip_prefix(directive.prefix(new, global_prefix));
                    let spelled =
                        spelled.filter(|spelled| spelled.find_byteset(b"\",= \t\r\n").is_none());
                    (
                        name,
                        spelled.ok_or_else(|| {
                            Error::invalid_edit(format_args!(
                                "cannot spell `{}` in `{whole}`",
                                Name::escape(new)
                            ))
                        })?,
                    )
                }
            };
            out.extend(&text[copied..replaced.start]);
            out.extend(new);
            if replaced == name {
                // A quote inside the old name may pair with one outside it.
                out.extend(text[name.clone()].iter().filter(|&&byte| byte == b'"'));
            }
            copied = replaced.end;
        }
    }
    out.extend(&text[copied..]);
    Ok(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(text: &str, global_prefix: &str) -> Result<String> {
        let fate = |name: &[u8]| match name {
            b"f" => Fate::Renamed(b"new"),
            b"_f" => Fate::Renamed(b"_new"),
            b"_bare" => Fate::Renamed(b"bare"),
            b"gone" => Fate::Localized,
            _ => Fate::Unchanged,
        };
        rewrite(text.as_bytes(), global_prefix.as_bytes(), fate)
            .map(|text| text.as_bstr().to_string())
    }

    #[test]
    fn only_symbols_are_renamed() {
        for (before, after) in [
            (r#" /EXPORT:"f",DATA /DEFAULTLIB:f"#, r#" /EXPORT:"new",DATA /DEFAULTLIB:f"#),
            ("/export:f=f,@1 /export:f=g", "/export:f=new,@1 /export:f=g"),
            (r#""/alternatename:f=f" /INCLUDE:f"#, r#""/alternatename:new=new" /INCLUDE:new"#),
            (r#"/DEFAULTLIB:"a /include:f""#, r#"/DEFAULTLIB:"a /include:f""#),
            (
                r#"-aligncomm:"f",4 -exclude-symbols:g,f"#,
                r#"-aligncomm:"new",4 -exclude-symbols:g,new"#,
            ),
            (r#"/include:_"f" /include:"_"f"#, r#"/include:_new"" /include:"_new""#),
            ("/EXPORT:gone,DATA /INCLUDE:g", " /INCLUDE:g"),
        ] {
            assert_eq!(rewritten(before, "").unwrap(), after);
        }
    }

    #[test]
    fn mingw_omits_the_underscore() {
        assert_eq!(rewritten("-export:f /EXPORT:_f", "_").unwrap(), "-export:new /EXPORT:_new");
        assert!(rewritten("-export:bare", "_").is_err());
    }

    #[test]
    fn an_alternate_name_needs_a_global() {
        assert!(rewritten("/alternatename:f=gone", "").is_err());
    }
}
