//! Passes by name, and the syntax of a pipeline.

use serde::Serialize;

use crate::{Error, OptionInfo, Options, Pipeline, Result, builtin};

/// What a [`Registry`] knows of a pass.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct PassInfo {
    /// What a pipeline calls it.
    pub name: &'static str,
    /// What it does, in one line.
    pub summary: &'static str,
    /// The options that it takes. Others are refused before `add` is called.
    pub options: &'static [OptionInfo],
    /// Adds it, or the passes that it stands for, to a pipeline.
    #[serde(skip)]
    pub add: fn(&Options<'_>, &mut Pipeline) -> Result<()>,
}

/// The passes that a pipeline can name. The default has the built-in ones.
#[derive(Debug, Clone)]
pub struct Registry {
    passes: Vec<PassInfo>,
}

impl Default for Registry {
    fn default() -> Self {
        Self { passes: builtin::ALL.to_vec() }
    }
}

impl Registry {
    /// Adds a pass, in place of any other of that name.
    pub fn register(&mut self, pass: PassInfo) {
        self.passes.retain(|known| known.name != pass.name);
        self.passes.push(pass);
    }

    /// Every pass.
    pub fn passes(&self) -> &[PassInfo] {
        &self.passes
    }

    /// Builds a pipeline from text such as `strip-tbaa,undef-shared<nonzero=drop>`.
    pub fn parse(&self, text: &str) -> Result<Pipeline> {
        let mut pipeline = Pipeline::default();
        let mut rest = text.trim();
        while !rest.is_empty() {
            let (name, options);
            (name, options, rest) = split_first(rest)?;
            let pass = self
                .passes
                .iter()
                .find(|pass| pass.name == name)
                .ok_or_else(|| self.unknown(name))?;
            let added = Options::parse(options, pass.options)
                .and_then(|options| (pass.add)(&options, &mut pipeline));
            added.map_err(|error| match error {
                Error::Usage(message) => Error::Usage(format!("{name}: {message}")),
                other => other,
            })?;
        }
        Ok(pipeline)
    }

    fn unknown(&self, name: &str) -> Error {
        let names: Vec<_> = self.passes.iter().map(|pass| pass.name).collect();
        Error::Usage(format!("there is no pass `{name}`; the passes are {}", names.join(", ")))
    }
}

/// The name and the options of the first pass, and what follows its comma.
fn split_first(text: &str) -> Result<(&str, &str, &str)> {
    let (name, rest) = text.split_at(text.find([',', '<']).unwrap_or(text.len()));
    let name = name.trim();
    let (options, rest) = match rest.strip_prefix('<') {
        Some(inside) => {
            let mut depth = 1;
            let end = inside.find(|character| {
                depth += i64::from(character == '<') - i64::from(character == '>');
                depth == 0
            });
            let end =
                end.ok_or_else(|| Error::Usage(format!("the options of `{name}` lack their `>`")))?;
            (&inside[..end], inside[end + 1..].trim_start())
        }
        None => ("", rest),
    };
    match rest.strip_prefix(',') {
        Some(rest) => Ok((name, options, rest.trim_start())),
        None if rest.is_empty() => Ok((name, options, rest)),
        None => {
            Err(Error::Usage(format!("expected `,` after the options of `{name}`, not `{rest}`")))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(text: &str) -> Vec<String> {
        Registry::default()
            .parse(text)
            .unwrap()
            .passes()
            .map(|pass| pass.name().to_owned())
            .collect()
    }

    fn complaint(text: &str) -> String {
        match Registry::default().parse(text) {
            Err(Error::Usage(message)) => message,
            _ => panic!("`{text}` is no usage error"),
        }
    }

    #[test]
    fn pipelines_are_spelled_as_in_opt() {
        assert!(names("").is_empty());
        assert_eq!(
            names(" strip-tbaa , undef-shared< nonzero=drop; >"),
            ["strip-tbaa", "undef-shared"]
        );
        assert_eq!(
            names("repair<scope=module>"),
            ["strip-invalid-tbaa", "resolve-escapes", "undef-shared"]
        );
    }

    #[test]
    fn mistakes_are_named() {
        assert!(complaint("strip").contains("no pass `strip`"));
        assert!(complaint("repair,,repair").contains("no pass ``"));
        assert!(complaint("repair<scope=tag").contains("lack their `>`"));
        assert!(complaint("repair<scope=tag>x").contains("expected `,`"));
        assert!(complaint("repair<scope>").contains("scope=tag|module"));
        assert!(complaint("repair<scope=all>").contains("one of tag, module"));
        assert!(complaint("repair<scope=tag;scope=tag>").contains("twice"));
        assert!(complaint("reencode<fast=1>").contains("takes none"));
    }

    #[test]
    fn slips_do_not_become_names() {
        assert!(complaint("prefix-symbols<prefix=v2_,keep=main>").contains("before `keep=`"));
        assert!(complaint("entry-prologue<call=hook args=name>").contains("before `args=`"));
        assert!(complaint("prefix-symbols<prefix=\"v2_\">").contains("no quotes"));
        assert!(complaint("localize-symbols<keep=!main>").contains("only exceptions"));
        assert_eq!(names("localize-symbols<keep=a,operator=,*,!main>"), ["localize-symbols"]);
    }
}
