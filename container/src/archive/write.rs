//! Laying an archive out again around its edited members.

use super::header::{self, LongNames, Stamp};
use super::index::Index;
use super::{Archive, Dialect, Width};
use crate::container::{Node, Rendered, ThinOutput, WriteOptions};
use crate::error::{Error, Result, fit_u32, refused};
use crate::leaf::Leaf;
use crate::rope::Rope;
use foldhash::HashMap;
use object::archive::{MAGIC, THIN_MAGIC};

/// Everything after the index.
struct Body {
    long_names: bytes::Bytes,
    members: Rope,
    /// Where each header is in `members`.
    offsets: Vec<u64>,
}

impl Archive {
    pub fn render(&self, leaves: &[Leaf], options: &WriteOptions) -> Result<Rendered, Error> {
        let contents = self.members.iter().map(|member| member.content.render(leaves, options));
        let contents = contents.collect::<Result<Vec<_>, _>>()?;
        let edited = contents.iter().any(|content| content.changed);
        let thin = self.is_thin()
            && match options.thin {
                ThinOutput::RegularIfEdited => !edited,
                ThinOutput::Regular => false,
                ThinOutput::Thin => true,
            };
        let stamps = self.stamps(options.deterministic);
        let restamped =
            self.members.iter().zip(&stamps).any(|(member, stamp)| member.stamp != *stamp);
        if !(edited || restamped || options.rebuild_index || thin != self.is_thin()) {
            return Ok(Rendered::unchanged(&self.original));
        }

        let is_indexed = self.index_width.is_some() || options.rebuild_index;
        let symbols = is_indexed.then(|| self.member_symbols(leaves)).transpose()?;
        let index = symbols.as_deref().map(|symbols| Index::new(self.dialect, symbols));
        let body = self.body(contents, &stamps, thin);
        let rope = body.and_then(|body| self.assemble(body, index.as_ref(), thin));
        Ok(Rendered { rope: rope.map_err(|cause| cause.at(&self.path))?, changed: true })
    }

    fn stamps(&self, deterministic: bool) -> Vec<Stamp> {
        if !deterministic {
            return self.members.iter().map(|member| member.stamp).collect();
        }
        // Apple's debuggers tell members of one name apart by date, so those count up from one.
        let mut next_date = HashMap::<&[u8], u32>::default();
        if self.dialect == Dialect::Darwin {
            for member in &self.members {
                next_date.entry(&member.name).and_modify(|date| *date = 1).or_insert(0);
            }
        }
        let mut take_date =
            |name| next_date.get_mut(name).map_or(0, |date| std::mem::replace(date, *date + 1));
        self.members.iter().map(|member| Stamp::deterministic(take_date(&*member.name))).collect()
    }

    fn body(&self, contents: Vec<Rendered>, stamps: &[Stamp], thin: bool) -> Result<Body> {
        let mut long_names = LongNames::new(self.dialect, thin);
        let (mut members, mut offsets) = (Rope::default(), Vec::new());
        for ((member, content), &stamp) in self.members.iter().zip(contents).zip(stamps) {
            if thin && content.changed && !matches!(member.content, Node::Leaf(_)) {
                return Err(refused!(
                    "an edited archive within a thin archive cannot stay outside it"
                ));
            }
            let name = if self.is_thin() && !thin { file_name(&member.name) } else { &member.name };
            let mut data = content.rope;
            if self.dialect == Dialect::Darwin {
                data.pad(8, b'\n');
            }
            offsets.push(members.len());
            members.push(if self.dialect.is_bsd_like() {
                // A BSD index ends on a multiple of eight, so it cannot upset this alignment.
                header::bsd(name, stamp, data.len(), members.len())?
            } else {
                header::plain(&long_names.field(name)?, stamp, data.len())?
            });
            if !thin {
                members.append(data);
                members.pad(2, b'\n');
            }
        }
        Ok(Body { long_names: long_names.into_member()?.into(), members, offsets })
    }

    fn assemble(&self, body: Body, index: Option<&Index>, thin: bool) -> Result<Rope> {
        let front = |width, front_size: u64| -> Result<Rope> {
            let offsets: Vec<_> = body.offsets.iter().map(|offset| front_size + offset).collect();
            let mut front = Rope::default();
            front.push(if thin { &THIN_MAGIC[..] } else { &MAGIC[..] });
            index.map(|index| index.push_main(&mut front, width, &offsets)).transpose()?;
            front.push(body.long_names.clone());
            index.map(|index| index.push_ec(&mut front)).transpose()?;
            Ok(front)
        };
        // The index holds offsets that depend on its own size, so it is encoded once to measure it.
        let mut width = self.index_width.unwrap_or(Width::Bits32);
        let mut front_size = front(width, 0)?.len();
        if let Err(too_large) = fit_u32(front_size + body.offsets.last().unwrap_or(&0)) {
            if self.dialect == Dialect::Coff {
                return Err(too_large);
            }
            width = Width::Bits64;
            front_size = front(width, 0)?.len();
        }
        let mut archive = front(width, front_size)?;
        archive.append(body.members);
        Ok(archive)
    }
}

/// A regular archive names its members without their directories.
fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or(path)
}
