//! Input events from the local terminal.

#[cfg(unix)]
pub(crate) use unix::Keyboard;
#[cfg(windows)]
pub(crate) use windows::Keyboard;

/// crossterm's reader decodes an escape sequence split between two reads as Escape and letters.
#[cfg(unix)]
mod unix {
    use std::io::{self, Read};
    use std::os::unix::net::UnixStream;
    use std::time::{Duration, Instant};

    use crossterm::{event::Event, terminal};
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::io::Errno;
    use signal_hook::{consts::SIGWINCH, low_level::pipe};

    use crate::ui::decoder::InputDecoder;
    use crate::ui::tui::event_loop::{EventSource, InputEvent};

    pub struct Keyboard {
        decoder: InputDecoder,
        last_read: Instant,
        /// Receives a byte for each SIGWINCH.
        resize_pipe: UnixStream,
    }

    impl Keyboard {
        pub fn open() -> io::Result<Self> {
            let (resize_pipe, writer) = UnixStream::pair()?;
            pipe::register(SIGWINCH, writer)?;
            Ok(Self {
                decoder: InputDecoder::default(),
                last_read: Instant::now(),
                resize_pipe,
            })
        }

        /// Whether standard input and `resize_pipe` became readable before `deadline`.
        fn wait_until_readable(&self, deadline: Option<Instant>) -> io::Result<[bool; 2]> {
            let stdin = io::stdin();
            let mut descriptors = [
                PollFd::new(&stdin, PollFlags::IN),
                PollFd::new(&self.resize_pipe, PollFlags::IN),
            ];
            rustix::io::retry_on_intr(|| {
                let timeout = deadline.map(|end| end.saturating_duration_since(Instant::now()));
                let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
                poll(&mut descriptors, timeout.as_ref())
            })?;
            Ok(descriptors.map(|descriptor| !descriptor.revents().is_empty()))
        }
    }

    impl EventSource for Keyboard {
        fn next_event(&mut self, timeout: Option<Duration>) -> io::Result<InputEvent> {
            let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
            let mut buffer = [0; 4_096];
            loop {
                if let Some(event) = self.decoder.pop_event() {
                    return Ok(InputEvent::Event(event));
                }
                let sequence_deadline = self
                    .decoder
                    .get_sequence_timeout()
                    .map(|wait| self.last_read + wait);
                let earliest = deadline.into_iter().chain(sequence_deadline).min();
                match self.wait_until_readable(earliest)? {
                    [_, true] => {
                        let _signal_count = self.resize_pipe.read(&mut buffer)?;
                        let (columns, rows) = terminal::size()?;
                        return Ok(InputEvent::Event(Event::Resize(columns, rows)));
                    }
                    // Unbuffered, since `poll` cannot see bytes in `Stdin`'s buffer.
                    [true, _] => match rustix::io::read(io::stdin(), &mut buffer[..]) {
                        // A hang-up does not always raise SIGHUP.
                        Ok(0) | Err(Errno::IO) => return Ok(InputEvent::Closed),
                        Err(Errno::INTR | Errno::AGAIN) => {}
                        byte_count => {
                            self.last_read = Instant::now();
                            if self.decoder.feed_bytes(&buffer[..byte_count?]) {
                                return Ok(InputEvent::Timeout);
                            }
                        }
                    },
                    _ if earliest == deadline => return Ok(InputEvent::Timeout),
                    _ => self.decoder.expire_sequence(),
                }
            }
        }

        fn is_escape_pending(&self) -> bool {
            self.decoder.is_escape_pending()
        }
    }
}

/// The console reports key events, not bytes.
#[cfg(windows)]
mod windows {
    use std::io;
    use std::time::Duration;

    use crossterm::event;

    use crate::ui::tui::event_loop::{EventSource, InputEvent};

    pub struct Keyboard;

    impl Keyboard {
        pub fn open() -> io::Result<Self> {
            Ok(Self)
        }
    }

    impl EventSource for Keyboard {
        fn next_event(&mut self, timeout: Option<Duration>) -> io::Result<InputEvent> {
            match timeout {
                Some(timeout) if !event::poll(timeout)? => Ok(InputEvent::Timeout),
                _ => event::read().map(InputEvent::Event),
            }
        }
    }
}
