//! Turning an input's bitcode into machine code.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::{Document, Member, Output};
use crate::container::{ContainerKind, Edits, Kind, Leaf};
use crate::emit::{Emitter, Engine, FileType, Options};
use crate::error::InFile;
use crate::{Cause, Result};

/// How far the compiling of an input has got.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    /// The members that are compiled.
    pub done: usize,
    /// The members to compile in all.
    pub total: usize,
}

/// Which engine compiled a module.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Compiled {
    /// The file or the member.
    pub module: String,
    /// The engine.
    pub engine: Engine,
    /// Why that one, if it was chosen automatically.
    pub reason: Option<String>,
}

impl Document {
    /// Compiles it. An archive gives an archive of machine code, its members compiled in parallel.
    ///
    /// A member that has machine code already keeps it and loses its embedded bitcode, unless a
    /// pass has changed what that bitcode does. Afterwards the document holds the result.
    pub fn emit(&mut self, emitter: &dyn Emitter, options: &Options) -> Result<Output> {
        self.emit_with_progress(emitter, options, |_| {})
    }

    /// Like [`Self::emit`], and tells a function after each member.
    pub fn emit_with_progress(
        &mut self,
        emitter: &dyn Emitter,
        options: &Options,
        tell: impl Fn(Progress) + Sync,
    ) -> Result<Output> {
        self.require_unspent()?;
        self.require_bitcode()?;
        let is_single = self.kind() == ContainerKind::Single;
        if !is_single && options.file_type != FileType::Object {
            let reason = "assembly is written for one module at a time; take the members out \
                          with `bitsmith extract`";
            return Err(Cause::Refused(reason.to_owned())).in_file(self.name());
        }
        let needs_code = |member: &Member| {
            is_single || member.kind == Kind::Bitcode || member.outdated_by.is_some()
        };
        let (total, done) =
            (self.members.iter().filter(|member| needs_code(member)).count(), AtomicUsize::new(0));

        // The largest first, so that no thread is left with a long job at the end.
        let mut jobs: Vec<_> =
            self.members.iter_mut().zip(self.container.leaves_mut()).enumerate().collect();
        jobs.sort_by_key(|(_, (_, leaf))| std::cmp::Reverse(leaf.bytes().len()));
        let work = |(index, (member, leaf)): (usize, (&mut Member, &mut Leaf))| {
            let outcome = if needs_code(member) {
                member
                    .compile(leaf, emitter, options)
                    .inspect(|_| tell(Progress { done: done.fetch_add(1, Relaxed) + 1, total }))
                    .map(Some)
            } else {
                member.drop_bitcode(leaf).map(|()| None)
            };
            (index, outcome)
        };
        let mut outcomes: Vec<_> = if is_single {
            jobs.into_iter().map(work).collect()
        } else {
            jobs.into_iter().par_bridge().map(work).collect()
        };
        outcomes.sort_by_key(|(index, _)| *index);

        let mut output = Output::default();
        for (_, outcome) in outcomes {
            if let Some((compiled, warnings)) = outcome? {
                output.compiled.push(compiled);
                output.warnings.extend(warnings);
            }
        }
        self.assemble(output)
    }
}

impl Member {
    /// Replaces its file with machine code, and says how, with what the user should hear about.
    fn compile(
        &mut self,
        leaf: &mut Leaf,
        emitter: &dyn Emitter,
        options: &Options,
    ) -> Result<(Compiled, Vec<String>)> {
        let [file] = &mut self.bitcode[..] else {
            return self
                .refuse("it embeds several bitcode files; take them out with `bitsmith extract`");
        };
        let emitted = emitter.emit(file, options).in_file(&self.path)?;
        leaf.replace(emitted.bytes);
        (self.kind, self.outdated_by) = (leaf.kind(), None);
        self.bitcode.clear();
        let warnings = emitted.warnings.iter().map(|warning| format!("{}: {warning}", self.path));
        let (module, engine, reason) = (self.path.to_string(), emitted.engine, emitted.reason);
        Ok((Compiled { module, engine, reason }, warnings.collect()))
    }

    fn drop_bitcode(&mut self, leaf: &mut Leaf) -> Result<()> {
        if !std::mem::take(&mut self.bitcode).is_empty() {
            leaf.edit(&Edits { remove_bitcode: true, ..Edits::default() })?;
        }
        Ok(())
    }
}
