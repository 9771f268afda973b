//! What a transcript is about, from its first and last lines alone.

use std::io;
use std::path::Path;

use super::lines::Lines;
use crate::claude::{Body, Naming, Piece, Record, is_session_id, parse_json};
use crate::run::title;

const HEAD_LINES: usize = 500;
/// The CLI repeats a session's title near its end.
const TAIL_BYTES: u64 = 64 << 10;

#[derive(Default)]
pub struct Glance {
    pub session: Option<String>,
    pub cwd: Option<String>,
    pub title: String,
    naming: Naming,
    has_messages: bool,
}

impl Glance {
    /// `None` if the file holds no conversation.
    pub fn at(path: &Path) -> io::Result<Option<Self>> {
        let (mut glance, mut head) = (Self::default(), Lines::open(path, 0)?);
        let mut read = 0;
        while (read < HEAD_LINES || !glance.has_messages) && (glance.cwd.is_none() || glance.naming < Naming::Prompt) {
            let Some(line) = head.next()? else { break };
            glance.read(line);
            read += 1;
        }
        let mut tail = Lines::open(path, path.metadata()?.len().saturating_sub(TAIL_BYTES))?;
        let titled = memchr::memmem::Finder::new("-title\"");
        while let Some(line) = tail.next()? {
            if titled.find(line).is_some() {
                glance.read(line);
            }
        }
        Ok(Some(glance).filter(|glance| glance.has_messages))
    }

    fn read(&mut self, line: &[u8]) {
        if let Ok(record) = parse_json(line) {
            self.note(&Record::new(record));
        }
    }

    pub fn note(&mut self, record: &Record) {
        self.cwd = self.cwd.take().or_else(|| record.cwd.clone());
        self.session = self.session.take().or_else(|| record.session.clone().filter(|id| is_session_id(id)));
        self.has_messages |= matches!(&record.body, Body::Said(said) if !said.pieces.is_empty());
        let (naming, text) = match &record.body {
            Body::Title(naming, text) => (*naming, text),
            Body::Said(said) => match said.pieces.last() {
                Some(Piece::Prompt { text, .. }) if text.starts_with('/') => (Naming::Command, text),
                Some(Piece::Prompt { text, .. }) => (Naming::Prompt, text),
                _ => return,
            },
            _ => return,
        };
        // The first prompt counts, and the last title.
        if (naming > self.naming || naming == self.naming && naming > Naming::Prompt) && !text.trim().is_empty() {
            (self.naming, self.title) = (naming, text.trim().lines().next().unwrap_or_default().to_owned());
        }
    }

    /// A secret is taken out before the cut, which could leave half of it.
    pub fn short_title(&self, store: &crate::store::Store) -> String {
        if self.title.is_empty() { "Untitled".to_owned() } else { title(&store.redact(self.title.clone())) }
    }
}
