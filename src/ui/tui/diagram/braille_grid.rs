//! Lines on a grid of 2 by 4 dots to a cell, shown as Braille or as the nearest ASCII.

use ratatui::layout::Rect;

use crate::ui::tui::canvas::{Canvas, TextStyle};

/// A screen position in fractional columns and rows.
pub type ScreenPoint = (f64, f64);

/// The bit of each dot in a Braille pattern, by row and column.
const DOT_BITS: [[u8; 2]; 4] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];

pub struct BrailleGrid {
    area: Rect,
    cells: Vec<u8>,
}

impl BrailleGrid {
    pub fn new(area: Rect) -> Self {
        let cells = vec![0; area.area() as usize];
        Self { area, cells }
    }

    pub(crate) fn draw_polyline(&mut self, points: impl IntoIterator<Item = ScreenPoint>) {
        let mut last: Option<ScreenPoint> = None;
        for to in points {
            let from = last.replace(to).unwrap_or(to);
            let (dx, dy) = (to.0 - from.0, to.1 - from.1);
            let dots = (2.0 * dx.abs()).max(4.0 * dy.abs()).ceil().max(1.0);
            for dot in 1..=dots as usize {
                let fraction = dot as f64 / dots;
                self.set_dot((from.0 + fraction * dx, from.1 + fraction * dy));
            }
        }
    }

    fn set_dot(&mut self, (x, y): ScreenPoint) {
        let (width, height) = (usize::from(self.area.width), usize::from(self.area.height));
        if self.cells.is_empty() {
            return;
        }
        let column = ((2.0 * (x - f64::from(self.area.x))) as usize).min(2 * width - 1);
        let row = ((4.0 * (y - f64::from(self.area.y))) as usize).min(4 * height - 1);
        self.cells[row / 4 * width + column / 2] |= DOT_BITS[row % 4][column % 2];
    }

    /// Draws the dots on `canvas` and clears them. In ASCII, a cell with two or more dots shows
    /// `glyph`, or by default a character that matches the dots' height.
    pub(crate) fn flush(&mut self, canvas: &mut Canvas, style: TextStyle, glyph: Option<char>) {
        let width = usize::from(self.area.width);
        for (index, dots) in self
            .cells
            .iter_mut()
            .enumerate()
            .filter(|cell| *cell.1 != 0)
        {
            let dots = std::mem::take(dots);
            let symbol = if canvas.palette.unicode {
                char::from_u32(0x2800 + u32::from(dots))
            } else {
                (dots.count_ones() >= 2).then(|| glyph.unwrap_or_else(|| find_nearest_ascii(dots)))
            };
            if let Some(symbol) = symbol {
                let (x, y) = ((index % width) as u16, (index / width) as u16);
                canvas.set_cell(self.area.x + x, self.area.y + y, symbol, style);
            }
        }
    }
}

fn find_nearest_ascii(dots: u8) -> char {
    match DOT_BITS.map(|[left, right]| dots & (left | right) != 0) {
        [true, _, true, _] | [_, true, _, true] => ':',
        [true, _, false, false] => '\'',
        [false, true, _, false] => '-',
        _ => '.',
    }
}
