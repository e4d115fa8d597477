//! Tracks a terminal's contents and sends only the cells that change.
//!
//! ratatui's own backend addresses every run of cells afresh and resets the style after each
//! frame, which doubles the bytes of a typical keystroke.

use std::io::{self, Write};

use jiff::Timestamp;
use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::Position;
use ratatui::style::{Color, Modifier};

use super::app::App;
use super::canvas::Canvas;
use crate::text;

/// Moving the cursor costs more bytes than writing this many cells again.
const MAX_REWRITE_GAP: usize = 4;
/// Erasing costs fewer bytes than writing this many spaces.
const MIN_ERASE_CELLS: usize = 10;
/// The same when the rest of the row is blank.
const MIN_ERASE_LINE_CELLS: usize = 4;

/// The foreground colour and text attributes.
type CellStyle = (Color, Modifier);
const DEFAULT_STYLE: CellStyle = (Color::Reset, Modifier::empty());

#[derive(Default)]
pub struct DiffRenderer {
    previous_frame: Buffer,
    caret: Option<Position>,
    style: CellStyle,
    /// The column and row of the terminal's cursor, if known.
    cursor: Option<(usize, usize)>,
}

impl DiffRenderer {
    /// Writes and flushes once, or not at all if nothing has changed.
    pub fn render(
        &mut self,
        app: &mut App,
        now: Timestamp,
        terminal: &mut impl Write,
    ) -> io::Result<()> {
        let Canvas { buffer, caret, .. } = app.draw(now);
        let (mut out, mut previous) = (Vec::new(), std::mem::take(&mut self.previous_frame));
        if std::mem::take(&mut app.needs_repaint) || buffer.area != previous.area {
            out.extend(b"\x1b[m\x1b[2J");
            (previous, self.style, self.cursor) = (
                Canvas::create_blank_buffer(buffer.area),
                DEFAULT_STYLE,
                None,
            );
        }
        let width = usize::from(buffer.area.width).max(1);
        let rows = previous
            .content
            .chunks(width)
            .zip(buffer.content.chunks(width));
        for (y, (old, new)) in rows.enumerate() {
            self.write_row(&mut out, y, old, new)?;
        }
        if let Some(Position { x, y }) = caret {
            self.move_cursor(&mut out, x.into(), y.into())?;
        }
        match (self.caret, caret) {
            (None, Some(_)) => out.extend(b"\x1b[?25h"),
            (Some(_), None) => out.extend(b"\x1b[?25l"),
            _ => {}
        }
        (self.previous_frame, self.caret) = (buffer, caret);
        if out.is_empty() {
            return Ok(());
        }
        terminal.write_all(&out)?;
        terminal.flush()
    }

    fn write_row(
        &mut self,
        out: &mut Vec<u8>,
        y: usize,
        old: &[Cell],
        new: &[Cell],
    ) -> io::Result<()> {
        let differs = |x: usize| {
            get_cell_style(&old[x]) != get_cell_style(&new[x]) || old[x].symbol() != new[x].symbol()
        };
        // Overwriting half of a wide character leaves its other half undefined.
        let (mut x, mut is_dirty) = (0, false);
        while let Some(cell) = new.get(x) {
            let width = get_cell_width(cell);
            if !is_dirty && !differs(x) {
                x += width;
                continue;
            }
            match self.cursor {
                Some((from, row))
                    if row == y && from < x && self.can_rewrite_gap(&new[from..x]) =>
                {
                    new[from..x]
                        .iter()
                        .for_each(|cell| out.extend(cell.symbol().bytes()));
                }
                _ => self.move_cursor(out, x, y)?,
            }
            self.set_style(out, cell)?;
            let blanks = new[x..].iter().take_while(|cell| is_blank(cell)).count();
            let erased_count = (x..x + blanks)
                .rev()
                .find(|&x| differs(x))
                .map_or(0, |last| last + 1 - x);
            if erased_count >= MIN_ERASE_LINE_CELLS && x + blanks == new.len() {
                out.extend(b"\x1b[K");
                self.cursor = Some((x, y));
                break;
            } else if erased_count >= MIN_ERASE_CELLS {
                write!(out, "\x1b[{erased_count}X")?;
                self.cursor = Some((x, y));
                x += erased_count;
            } else {
                out.extend(cell.symbol().bytes());
                x += width;
                self.cursor = Some((x, y)).filter(|_| x < new.len());
            }
            is_dirty = old.get(x - 1).is_some_and(|cell| get_cell_width(cell) > 1);
        }
        Ok(())
    }

    fn matches_style(&self, cell: &Cell) -> bool {
        get_cell_style(cell) == self.style
            || (is_blank(cell) && !self.style.1.contains(Modifier::REVERSED))
    }

    fn can_rewrite_gap(&self, cells: &[Cell]) -> bool {
        let is_cheap = |cell: &Cell| cell.symbol().len() == 1 && self.matches_style(cell);
        cells.len() <= MAX_REWRITE_GAP && cells.iter().all(is_cheap)
    }

    fn move_cursor(&mut self, out: &mut Vec<u8>, x: usize, y: usize) -> io::Result<()> {
        match self.cursor.replace((x, y)) {
            Some(position) if position == (x, y) => Ok(()),
            Some((from, row))
                if row == y && x > from && count_digits(x - from) < count_digits(x + 1) =>
            {
                write!(out, "\x1b[{}C", x - from)
            }
            Some((from, row)) if row + 1 == y && (x..x + 4).contains(&from) => {
                write!(out, "\x1b[B{}", "\x08".repeat(from - x))
            }
            // The column is absolute, since a line feed may or may not imply a carriage return.
            Some((_, row)) if (row..=row + count_digits(y + 1)).contains(&y) => {
                write!(out, "{}\x1b[{}G", "\n".repeat(y - row), x + 1)
            }
            _ => write!(out, "\x1b[{};{}H", y + 1, x + 1),
        }
    }

    fn set_style(&mut self, out: &mut Vec<u8>, cell: &Cell) -> io::Result<()> {
        if self.matches_style(cell) {
            return Ok(());
        }
        let attributes = [
            (Modifier::BOLD, "1"),
            (Modifier::DIM, "2"),
            (Modifier::REVERSED, "7"),
        ];
        let (colour, active) = self.style;
        let only_adds =
            cell.modifier.contains(active) && (colour == Color::Reset || cell.fg != Color::Reset);
        let (colour, active) = if only_adds { self.style } else { DEFAULT_STYLE };
        let added = cell.modifier.difference(active);
        let set = attributes
            .iter()
            .filter(|(attribute, _)| added.contains(*attribute));
        // An empty code resets.
        let mut codes: Vec<String> = (!only_adds).then(String::new).into_iter().collect();
        codes.extend(set.map(|(_, code)| (*code).to_owned()));
        if let Color::Indexed(index) = cell.fg
            && cell.fg != colour
        {
            codes.push(format!("38;5;{index}"));
        }
        self.style = get_cell_style(cell);
        write!(out, "\x1b[{}m", codes.join(";"))
    }
}

fn count_digits(number: usize) -> usize {
    number.ilog10() as usize + 1
}

fn get_cell_style(cell: &Cell) -> CellStyle {
    (cell.fg, cell.modifier)
}

fn is_blank(cell: &Cell) -> bool {
    cell.symbol() == " " && !cell.modifier.contains(Modifier::REVERSED)
}

fn get_cell_width(cell: &Cell) -> usize {
    match cell.symbol() {
        narrow if narrow.len() == 1 => 1,
        symbol => text::measure_width(symbol).max(1),
    }
}
