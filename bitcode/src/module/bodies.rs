//! Getting at bodies: one at a time, or all of them in parallel.

use super::{BodyEdit, Lazy, Module};
use crate::bitstream::Span;
use crate::codec::read::{AttachmentUse, BodyReader, Outline};
use crate::collections::Id;
use crate::ir::*;
use crate::{Error, FunctionEditor, Result, parallel};

/// A body: where it lies in the file, and what it is once it has been kept.
#[derive(Debug, Clone)]
pub(crate) struct BodySlot {
    pub function: GlobalId,
    signature: TypeId,
    span: Option<Span>,
    body: Lazy<Box<Body>>,
}

/// About how many bytes an instruction takes, for weighing bodies that are not in the file.
const INSTRUCTION_BYTES: usize = 8;

impl BodySlot {
    pub(super) fn unread(function: GlobalId, signature: TypeId, span: Span) -> Self {
        Self { function, signature, span: Some(span), body: Lazy::default() }
    }

    /// Where it lies, if the bytes there are still true.
    pub fn unedited_span(&self) -> Option<&Span> {
        self.span.as_ref().filter(|_| !self.body.is_edited())
    }

    /// Whether it is in memory.
    pub fn is_kept(&self) -> bool {
        self.body.decoded().is_some()
    }

    /// About how many bytes it takes.
    pub fn size(&self) -> usize {
        match (&self.span, self.body.decoded()) {
            (Some(span), _) => span.contents.len(),
            (None, body) => body.map_or(0, |body| body.instruction_count() * INSTRUCTION_BYTES),
        }
    }

    fn decode_into(&self, reader: &mut BodyReader<'_>, body: &mut Body) -> Result<()> {
        body.reset(self.signature);
        reader.read(
            self.function,
            self.span.as_ref().expect("a body that is not in the file is kept"),
            body,
        )
    }
}

/// Gives a look at one body after another. Those not kept share one buffer.
pub(crate) struct Loader<'a> {
    view: View<'a>,
    reader: BodyReader<'a>,
    scratch: Body,
}

impl<'a> Loader<'a> {
    pub fn new(view: View<'a>) -> Self {
        Self { view, reader: BodyReader::new(view), scratch: Body::new(TypeId::from_index(0)) }
    }

    pub fn load<'s>(&'s mut self, slot: &'s BodySlot) -> Result<FunctionView<'s>> {
        let body = match slot.body.decoded() {
            Some(body) => body,
            None => {
                slot.decode_into(&mut self.reader, &mut self.scratch)?;
                &self.scratch
            }
        };
        Ok(self.view.within(slot.function, body))
    }

    /// Decodes a body that is not kept, edits it in passing, and says whether that changed it.
    pub fn load_edited(
        &mut self,
        slot: &BodySlot,
        edit: &BodyEdit,
    ) -> Result<(FunctionView<'_>, bool)> {
        slot.decode_into(&mut self.reader, &mut self.scratch)?;
        let mut editor = FunctionEditor::new(self.view, slot.function, &mut self.scratch);
        edit(&mut editor)?;
        let is_edited = editor.finish();
        Ok((self.view.within(slot.function, &self.scratch), is_edited))
    }

    /// Lets a function edit a body, which is kept if it does.
    fn edit<R, E: From<Error>>(
        &mut self,
        slot: &mut BodySlot,
        edit: impl FnOnce(&mut FunctionEditor<'_>) -> Result<R, E>,
    ) -> Result<R, E> {
        if let Some(body) = slot.body.decoded_mut() {
            let mut editor = FunctionEditor::new(self.view, slot.function, body);
            let outcome = edit(&mut editor);
            if editor.finish() {
                slot.body.edit();
            }
            return outcome;
        }
        slot.decode_into(&mut self.reader, &mut self.scratch)?;
        let mut editor = FunctionEditor::new(self.view, slot.function, &mut self.scratch);
        let outcome = edit(&mut editor);
        if editor.finish() {
            slot.body = Lazy::edited(Box::new(self.scratch.take_fitted()));
        }
        outcome
    }
}

impl Module {
    /// The functions that have a body.
    pub fn defined_functions(&self) -> impl Iterator<Item = GlobalId> {
        self.body_slots().map(|slot| slot.function)
    }

    /// The body of a function, which is decoded now and kept. `None` for any other global.
    pub fn body(&self, function: GlobalId) -> Result<Option<FunctionView<'_>>> {
        let Some(slot) = self.bodies.get(function) else { return Ok(None) };
        let view = self.view()?;
        let body = slot.body.get_or_decode(|| {
            let mut body = Box::new(Body::new(slot.signature));
            slot.decode_into(&mut BodyReader::new(view), &mut body).map(|()| body)
        })?;
        Ok(Some(view.within(function, body)))
    }

    /// Gives a function a new body, or with `None` makes it a declaration. That loses what only a
    /// definition can have: a comdat, a personality, data, and any linkage but an external one.
    ///
    /// # Panics
    /// If the global is no function.
    pub fn set_body(&mut self, function: GlobalId, body: Option<Body>) {
        let global = self.global_mut(function);
        let own = global.as_function_mut().expect("only a function has a body");
        if std::mem::replace(&mut own.has_body, body.is_some()) && body.is_none() {
            (own.personality, own.prefix, own.prologue) = (None, None, None);
            (global.linkage, global.comdat) = (Linkage::External, None);
        }
        *self.bodies.entry(function) = body.map(|body| BodySlot {
            function,
            signature: body.signature,
            span: None,
            body: Lazy::edited(Box::new(body)),
        });
    }

    /// Looks at every body, in parallel, and gives the results in the order of the functions.
    /// Bodies that are decoded for this are not kept.
    pub fn inspect_bodies<R: Send, E: From<Error> + Send>(
        &self,
        inspect: impl Fn(FunctionView<'_>) -> Result<R, E> + Sync,
    ) -> Result<Vec<R>, E> {
        self.inspect_bodies_with(|_: &mut (), function| inspect(function))
    }

    /// Like [`Self::inspect_bodies`], with scratch state that passes from one body to the next.
    pub fn inspect_bodies_with<S: Default, R: Send, E: From<Error> + Send>(
        &self,
        inspect: impl Fn(&mut S, FunctionView<'_>) -> Result<R, E> + Sync,
    ) -> Result<Vec<R>, E> {
        self.inspect_some_bodies(|_| true, inspect)
    }

    pub(super) fn inspect_some_bodies<S: Default, R: Send, E: From<Error> + Send>(
        &self,
        select: impl Fn(GlobalId) -> bool,
        inspect: impl Fn(&mut S, FunctionView<'_>) -> Result<R, E> + Sync,
    ) -> Result<Vec<R>, E> {
        let mut slots: Vec<_> = self.body_slots().filter(|slot| select(slot.function)).collect();
        if slots.is_empty() {
            return Ok(Vec::new());
        }
        let view = self.view()?;
        let batches = parallel::map_batches(
            &mut slots,
            |slot| slot.size(),
            |slots| {
                let (mut loader, mut state) = (Loader::new(view), S::default());
                slots
                    .iter()
                    .map(|slot| inspect(&mut state, loader.load(slot)?))
                    .collect::<Result<Vec<R>, E>>()
            },
        )?;
        Ok(batches.into_iter().flatten().collect())
    }

    /// Edits the bodies of the selected functions, in parallel, while the rest of the module
    /// stands still. Gives the results in the order of the functions.
    ///
    /// A body that the editor leaves alone is still copied as bytes when the module is written.
    pub fn edit_bodies<R: Send, E: From<Error> + Send>(
        &mut self,
        mut select: impl FnMut(GlobalId) -> bool,
        edit: impl Fn(&mut FunctionEditor<'_>) -> Result<R, E> + Sync,
    ) -> Result<Vec<R>, E> {
        let mut bodies = std::mem::take(&mut self.bodies);
        let mut slots: Vec<_> = bodies.values_mut().filter(|slot| select(slot.function)).collect();
        let batches = match slots[..] {
            [] => Ok(Vec::new()),
            _ => self.view().map_err(E::from).and_then(|view| {
                parallel::map_batches(
                    &mut slots,
                    |slot| slot.size(),
                    |slots| {
                        let mut loader = Loader::new(view);
                        slots
                            .iter_mut()
                            .map(|slot| loader.edit(slot, &edit))
                            .collect::<Result<Vec<R>, E>>()
                    },
                )
            }),
        };
        self.bodies = bodies;
        Ok(batches?.into_iter().flatten().collect())
    }

    /// Edits the body of one function. `None` if it has none.
    pub fn edit_body<R, E: From<Error>>(
        &mut self,
        function: GlobalId,
        edit: impl FnOnce(&mut FunctionEditor<'_>) -> Result<R, E>,
    ) -> Result<Option<R>, E> {
        let Some(mut slot) = self.bodies.remove(function) else { return Ok(None) };
        let outcome =
            self.view().map_err(E::from).and_then(|view| Loader::new(view).edit(&mut slot, edit));
        self.bodies.insert(function, slot);
        outcome.map(Some)
    }

    /// The functions in which instructions have attachments of some kinds that pass a test.
    ///
    /// This is several times quicker than decoding the bodies. The test runs in parallel, once for
    /// each function that has such attachments, and `S` is scratch state as in
    /// [`Self::inspect_bodies_with`]. Its view has metadata and constants, but no instruction.
    pub fn find_by_attachments<S: Default>(
        &self,
        kinds: &[KindId],
        test: impl Fn(&mut S, View<'_>, &[AttachmentUse]) -> bool + Sync,
    ) -> Result<Vec<GlobalId>> {
        self.require_editable()?;
        let mut slots: Vec<_> = self.body_slots().filter(|_| !kinds.is_empty()).collect();
        let outlines = parallel::map_batches(
            &mut slots,
            |slot| slot.size(),
            |slots| {
                let mut skim = Outline::skimmer(&self.source, kinds);
                let mut found = Vec::new();
                for &mut slot in slots {
                    let outline = match (slot.body.decoded(), &slot.span) {
                        (Some(body), _) => Outline::of(body, kinds),
                        (None, span) => {
                            skim(span.as_ref().expect("a body that is not in the file is kept"))
                                .map_err(|error| self.blame(slot.function, error))?
                        }
                    };
                    found.extend((!outline.uses.is_empty()).then_some((slot, outline)));
                }
                Ok::<_, Error>(found)
            },
        )?;
        let mut outlines: Vec<_> = outlines.into_iter().flatten().collect();
        if outlines.is_empty() {
            return Ok(Vec::new());
        }

        let view = self.view()?;
        let found = parallel::map_batches(
            &mut outlines,
            |(slot, _)| slot.size(),
            |outlines| {
                let (mut loader, mut state, mut found) =
                    (Loader::new(view), S::default(), Vec::new());
                for (slot, outline) in outlines {
                    let tables = match slot.body.decoded() {
                        Some(body) => body,
                        None => {
                            loader.scratch.reset(slot.signature);
                            let outcome = loader.reader.complete(outline, &mut loader.scratch);
                            outcome.map_err(|error| self.blame(slot.function, error))?;
                            &loader.scratch
                        }
                    };
                    found.extend(
                        test(&mut state, *view.within(slot.function, tables), &outline.uses)
                            .then_some(slot.function),
                    );
                }
                Ok::<_, Error>(found)
            },
        )?;
        Ok(found.concat())
    }

    pub(crate) fn body_slots(&self) -> impl Iterator<Item = &BodySlot> {
        self.bodies.values()
    }

    pub(crate) fn edited_bodies(&self) -> impl Iterator<Item = (GlobalId, &Body)> {
        self.body_slots().filter_map(|slot| Some((slot.function, self.edited_body(slot.function)?)))
    }

    pub(crate) fn edited_body(&self, function: GlobalId) -> Option<&Body> {
        let body = &self.bodies.get(function)?.body;
        body.decoded().filter(|_| body.is_edited()).map(|body| &**body)
    }
}
