//! Renders the cross-shaped net of a cube, as a character grid and as SVG.

use console::Style;
use cubecensus_puzzle::Face;
use itertools::Itertools;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::plot::{FONT, format_chart_title};

/// The column and the row of each face in the net, in the order of [`Face::ALL`].
const FACE_CELLS: [(usize, usize); 6] = [(1, 0), (2, 1), (1, 1), (1, 2), (0, 1), (3, 1)];
const COLUMN_COUNT: usize = 4;
const ROW_COUNT: usize = 3;

/// The colour of each face: white on top and green in front, as on a competition cube.
const SVG_COLOURS: [RGBColor; 6] = [
    RGBColor(255, 255, 255),
    RGBColor(235, 60, 60),
    RGBColor(40, 180, 85),
    RGBColor(255, 220, 30),
    RGBColor(255, 150, 30),
    RGBColor(65, 135, 245),
];
/// The index of each of [`SVG_COLOURS`] in a terminal's 256-colour palette.
const TERMINAL_COLOURS: [u8; 6] = [231, 196, 40, 226, 208, 33];
const TERMINAL_BLACK: u8 = 16;

const FACE_PIXELS: usize = 180;
const MIN_FACELET_PIXELS: usize = 8;
/// A smaller facelet is drawn without its letter.
const MIN_LETTERED_FACELET_PIXELS: usize = 18;
const GAP_PIXELS: usize = 8;
const TITLE_HEIGHT_PIXELS: usize = 40;
const TITLE_FONT_PIXELS: usize = 20;

/// The facelets of a cube.
pub struct Net<'a> {
    /// The N of N×N×N.
    pub layer_count: usize,
    /// The colour of each facelet, in the order of a facelet string.
    pub colours: &'a [Face],
}

impl Net<'_> {
    /// Renders rows of letters, coloured if standard output supports that, with the widest facelets
    /// that fit in `max_width` columns.
    pub fn render_text(&self, max_width: Option<usize>) -> String {
        let layer_count = self.layer_count;
        let does_fit = |&facelet_width: &usize| {
            max_width.is_none_or(|width| COLUMN_COUNT * (layer_count * facelet_width + 1) <= width)
        };
        let max_facelet_width = if console::colors_enabled() { 3 } else { 2 };
        let facelet_width = (1..=max_facelet_width).rev().find(does_fit).unwrap_or(1);
        let render_facelet = |&colour: &Face| {
            let style = Style::new()
                .color256(TERMINAL_BLACK)
                .on_color256(TERMINAL_COLOURS[colour as usize]);
            style.apply_to(format!("{:^facelet_width$}", colour.letter()))
        };
        let render_line = |line_index: usize| {
            let render_face_row = |column| {
                let cell = (column, line_index / layer_count);
                let Some(face_index) = FACE_CELLS.iter().position(|&other| other == cell) else {
                    return " ".repeat(layer_count * facelet_width);
                };
                let row_index = face_index * layer_count + line_index % layer_count;
                let row = &self.colours[row_index * layer_count..][..layer_count];
                row.iter().map(render_facelet).join("")
            };
            let line = (0..COLUMN_COUNT).map(render_face_row).join(" ");
            format!("{}\n", line.trim_end())
        };
        (0..ROW_COUNT * layer_count).map(render_line).collect()
    }

    /// Renders an SVG document under `title`.
    pub fn render_svg(&self, title: &str) -> String {
        let mut svg = String::new();
        self.draw_svg(title, &mut svg)
            .expect("drawing into memory succeeds");
        svg
    }

    /// Draws the net under `title` into `svg`.
    fn draw_svg(
        &self,
        title: &str,
        svg: &mut String,
    ) -> Result<(), DrawingAreaErrorKind<std::io::Error>> {
        let layer_count = self.layer_count;
        let side = (FACE_PIXELS / layer_count).max(MIN_FACELET_PIXELS);
        let compute_offset =
            |face_count: usize| 2 * GAP_PIXELS + face_count * (layer_count * side + GAP_PIXELS);
        let width = compute_offset(COLUMN_COUNT) + GAP_PIXELS;
        let height = TITLE_HEIGHT_PIXELS + compute_offset(ROW_COUNT) + GAP_PIXELS;
        let area = SVGBackend::with_string(svg, (width as u32, height as u32)).into_drawing_area();
        let to_point = |x: usize, y: usize| (x as i32, y as i32);
        let draw_centred_text = |text: &str, font_pixels: usize, centre| {
            let style = TextStyle::from((FONT, font_pixels as u32));
            area.draw_text(
                text,
                &style.pos(Pos::new(HPos::Center, VPos::Center)),
                centre,
            )
        };
        area.fill(&WHITE)?;
        let title_centre = to_point(width / 2, TITLE_HEIGHT_PIXELS / 2 + GAP_PIXELS);
        draw_centred_text(&format_chart_title(title), TITLE_FONT_PIXELS, title_centre)?;
        for (facelet, &colour) in self.colours.iter().enumerate() {
            let (column, row) = FACE_CELLS[facelet / layer_count.pow(2)];
            let x = compute_offset(column) + facelet % layer_count * side;
            let y = TITLE_HEIGHT_PIXELS
                + compute_offset(row)
                + facelet / layer_count % layer_count * side;
            let corners = [to_point(x, y), to_point(x + side, y + side)];
            area.draw(&Rectangle::new(
                corners,
                SVG_COLOURS[colour as usize].filled(),
            ))?;
            area.draw(&Rectangle::new(corners, BLACK))?;
            if side >= MIN_LETTERED_FACELET_PIXELS {
                let centre = to_point(x + side / 2, y + side / 2);
                draw_centred_text(&colour.to_string(), 6 + side / 3, centre)?;
            }
        }
        area.present()
    }
}
