//! Adapts a student's channel to the front ends: an event source, a line reader and a writer.

use std::cell::RefCell;
use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use crossterm::event::Event;
use tokio::time::Instant;

use super::blocking_channel::{BlockingChannel, ChannelEvent, OutputStream};

use super::line_editor::{LineEditor, LineEvent};
use crate::app::{StudentAccess, UserError};
use crate::ui::decoder::InputDecoder;
use crate::ui::tui::event_loop::{EventSource, InputEvent};

#[derive(Clone)]
pub struct TerminalInfo {
    /// The value of `TERM`.
    pub name: String,
    pub size: (u16, u16),
    /// False if the client echoes input locally.
    pub echoes: bool,
}

pub struct RemoteTerminal(RefCell<TerminalState>);

struct TerminalState {
    channel: BlockingChannel,
    student: Arc<StudentAccess>,
    terminal: Option<TerminalInfo>,
    decoder: InputDecoder,
    last_input_time: Instant,
    is_eof: bool,
}

impl RemoteTerminal {
    pub fn new(
        channel: BlockingChannel,
        student: Arc<StudentAccess>,
        terminal: Option<TerminalInfo>,
    ) -> Self {
        Self(RefCell::new(TerminalState {
            channel,
            student,
            terminal,
            decoder: InputDecoder::default(),
            last_input_time: Instant::now(),
            is_eof: false,
        }))
    }

    pub(crate) fn get_terminal_info(&self) -> Option<TerminalInfo> {
        self.0.borrow().terminal.clone()
    }

    pub(crate) fn send_bytes(&self, bytes: impl Into<Vec<u8>>) -> io::Result<()> {
        let sent = self
            .0
            .borrow()
            .channel
            .send(bytes.into(), OutputStream::Stdout);
        sent.map_err(io::Error::other)
    }

    /// On a terminal, adds carriage returns to `text` and ignores `stream`.
    pub(crate) fn print_text(&self, text: &str, stream: OutputStream) -> io::Result<()> {
        let state = self.0.borrow();
        let sent = match state.terminal {
            Some(_) => state
                .channel
                .send(text.replace('\n', "\r\n").into(), OutputStream::Stdout),
            None => state.channel.send(text.into(), stream),
        };
        sent.map_err(io::Error::other)
    }

    /// Keys typed ahead for one screen must not reach another.
    pub(crate) fn discard_pending_input(&self) {
        self.0.borrow_mut().decoder = InputDecoder::default();
    }

    pub(crate) fn close(self, status: u32) {
        self.0.into_inner().channel.close(status);
    }
}

impl TerminalState {
    fn next_event(&mut self, timeout: Option<Duration>) -> Result<InputEvent, UserError> {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        loop {
            if let Some(event) = self.decoder.pop_event() {
                return self
                    .student
                    .check_access()
                    .map(|()| InputEvent::Event(event));
            }
            if self.is_eof {
                return Ok(InputEvent::Closed);
            }
            let sequence_deadline = self
                .decoder
                .get_sequence_timeout()
                .map(|sequence_timeout| self.last_input_time + sequence_timeout);
            let earliest = deadline.into_iter().chain(sequence_deadline).min();
            let wait = earliest.map(|earliest| earliest.saturating_duration_since(Instant::now()));
            match self.channel.receive(wait)? {
                ChannelEvent::Bytes(bytes) => {
                    self.last_input_time = Instant::now();
                    if self.decoder.feed_bytes(&bytes) {
                        return Ok(InputEvent::Timeout);
                    }
                }
                ChannelEvent::Resize(columns, rows) => {
                    self.terminal
                        .iter_mut()
                        .for_each(|terminal| terminal.size = (columns, rows));
                    return Ok(InputEvent::Event(Event::Resize(columns, rows)));
                }
                ChannelEvent::Refresh => {
                    return self.student.check_access().map(|()| InputEvent::Refresh);
                }
                ChannelEvent::Timeout if earliest == deadline => return Ok(InputEvent::Timeout),
                // The rate limit may be delaying the rest of the sequence.
                ChannelEvent::Timeout if self.channel.is_throttled() => {
                    self.last_input_time = Instant::now()
                }
                ChannelEvent::Timeout => self.decoder.expire_sequence(),
                ChannelEvent::Eof => {
                    self.decoder.expire_sequence();
                    self.is_eof = true;
                }
            }
        }
    }

    /// Returns no bytes at the end of the input.
    fn next_bytes(&mut self) -> Result<Vec<u8>, UserError> {
        while !self.is_eof {
            match self.channel.receive(None)? {
                ChannelEvent::Bytes(bytes) if !bytes.is_empty() => return Ok(bytes),
                ChannelEvent::Eof => self.is_eof = true,
                _ => self.student.check_access()?,
            }
        }
        Ok(Vec::new())
    }
}

impl EventSource for &RemoteTerminal {
    fn next_event(&mut self, timeout: Option<Duration>) -> io::Result<InputEvent> {
        self.0
            .borrow_mut()
            .next_event(timeout)
            .map_err(io::Error::other)
    }

    fn is_escape_pending(&self) -> bool {
        self.0.borrow().decoder.is_escape_pending()
    }
}

/// Sends all that has been written at each flush, so that a frame is one message.
pub struct RemoteWriter<'a> {
    remote: &'a RemoteTerminal,
    buffer: Vec<u8>,
    is_text: bool,
}

impl<'a> RemoteWriter<'a> {
    pub(crate) fn for_frames(remote: &'a RemoteTerminal) -> Self {
        Self {
            remote,
            buffer: Vec::new(),
            is_text: false,
        }
    }

    pub(crate) fn for_lines(remote: &'a RemoteTerminal) -> Self {
        Self {
            is_text: true,
            ..Self::for_frames(remote)
        }
    }
}

impl Write for RemoteWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.buffer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        let bytes = std::mem::take(&mut self.buffer);
        if self.is_text {
            self.remote
                .print_text(&String::from_utf8_lossy(&bytes), OutputStream::Stdout)
        } else {
            self.remote.send_bytes(bytes)
        }
    }
}

/// Reports a lost connection as an error, not as end of input, so a partial line is never submitted.
pub struct RemoteLineReader<'a> {
    remote: &'a RemoteTerminal,
    editor: LineEditor,
    bytes: io::Cursor<Vec<u8>>,
}

impl<'a> RemoteLineReader<'a> {
    pub fn new(remote: &'a RemoteTerminal) -> Self {
        Self {
            remote,
            editor: LineEditor::default(),
            bytes: io::Cursor::default(),
        }
    }

    fn edit_line(&mut self, echoes: bool) -> io::Result<Vec<u8>> {
        loop {
            // A burst of keys is echoed in one message.
            let wait = (!self.editor.echo.is_empty()).then_some(Duration::ZERO);
            let edit_result = match self.remote.next_event(wait)? {
                InputEvent::Event(event) => match self.editor.handle_event(&event) {
                    None => continue,
                    edit_result => edit_result,
                },
                InputEvent::Closed => Some(LineEvent::Eof),
                InputEvent::Timeout | InputEvent::Refresh => None,
            };
            let echo = std::mem::take(&mut self.editor.echo);
            if echoes {
                self.remote.print_text(&echo, OutputStream::Stdout)?;
            }
            match edit_result {
                Some(LineEvent::Line(line)) => return Ok((line + "\n").into()),
                Some(LineEvent::Eof) => return Ok(Vec::new()),
                None => {}
            }
        }
    }
}

impl BufRead for RemoteLineReader<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.bytes.fill_buf()?.is_empty() {
            self.bytes = io::Cursor::new(match self.remote.get_terminal_info() {
                Some(terminal) => self.edit_line(terminal.echoes)?,
                None => self
                    .remote
                    .0
                    .borrow_mut()
                    .next_bytes()
                    .map_err(io::Error::other)?,
            });
        }
        self.remote
            .0
            .borrow()
            .student
            .check_access()
            .map_err(io::Error::other)?;
        self.bytes.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        self.bytes.consume(amount);
    }
}

impl Read for RemoteLineReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.bytes.read(buffer)
    }
}
