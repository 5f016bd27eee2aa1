//! Line charts with a linear or logarithmic y axis, rendered to SVG by plotters.

use std::path::Path;

use itertools::Itertools;
use plotters::prelude::*;

use crate::error::CliResult;
use crate::files;
use crate::report::replace_control_characters;

/// The font family of every SVG file.
pub const FONT: &str = "sans-serif";
const WIDTH_PIXELS: u32 = 760;
const HEIGHT_PIXELS: u32 = 480;
const MAX_TITLE_WIDTH: usize = 72;
const MAX_TICK_COUNT: usize = 16;
const LINEAR_TICK_COUNT: usize = 11;
/// The margin on each side of the data, as a fraction of the axis.
const AXIS_PADDING: f64 = 0.02;
/// The approximate size of the legend, as fractions of the plot area.
const LEGEND_WIDTH: f64 = 0.4;
const LEGEND_HEIGHT: f64 = 0.3;
/// Okabe and Ito's palette, whose colours stay distinct under colour blindness.
const PALETTE: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];

/// An x and a y coordinate.
type Point = (f64, f64);

/// A line chart over an integer x axis, such as depths, steps or threads.
pub struct Chart {
    /// The title, which may contain any text.
    pub title: String,
    /// The label of the x axis.
    pub x_label: &'static str,
    /// The label of the y axis.
    pub y_label: &'static str,
    /// The scale of the y axis.
    pub y_scale: YScale,
    /// The curves.
    pub series: Vec<Series>,
}

/// The scale of a chart's y axis.
#[derive(Clone, Copy, PartialEq)]
pub enum YScale {
    /// Linear, from zero.
    LinearFromZero,
    /// Linear, from the minimum value.
    LinearFromMin,
    /// Logarithmic. Points at or below zero are omitted.
    Logarithmic,
}

/// One curve.
pub struct Series {
    /// The entry in the legend, which may contain any text.
    pub name: String,
    /// The points, by increasing x.
    pub points: Vec<Point>,
    /// Bounds and ideal values are dashed. Results are solid, with a dot on each point.
    pub is_dashed: bool,
}

impl Series {
    /// Creates a solid curve called `name` through `points`.
    pub fn solid(name: &str, points: impl IntoIterator<Item = Point>) -> Self {
        Self {
            name: name.into(),
            points: points.into_iter().collect(),
            is_dashed: false,
        }
    }

    /// Creates a solid curve called `name` through `values`, at x = 0, 1, 2 and so on.
    pub fn from_values(name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        Self::solid(name, (0..).map(f64::from).zip(values))
    }

    /// Makes the curve dashed if `is_dashed`.
    pub fn with_dashes(self, is_dashed: bool) -> Self {
        Self { is_dashed, ..self }
    }
}

/// The interval of values along an axis, with `min < max`.
#[derive(Clone, Copy)]
struct AxisRange {
    min: f64,
    max: f64,
}

impl AxisRange {
    /// Returns the smallest range that contains `values`, or one of length 1 if they are all equal.
    fn from_values(values: impl Iterator<Item = f64>) -> Self {
        let (min, max) = values.minmax().into_option().unwrap_or_default();
        let max = if max > min { max } else { min + 1.0 };
        Self { min, max }
    }

    /// Extends the range to the limits that `scale` requires.
    fn extend_for_scale(self, scale: YScale) -> Self {
        match scale {
            YScale::LinearFromZero => Self {
                min: self.min.min(0.0),
                ..self
            },
            YScale::LinearFromMin => self,
            YScale::Logarithmic => Self {
                min: self.min.floor(),
                max: self.max.ceil(),
            },
        }
    }

    /// Returns the range with a margin on each side.
    fn to_padded_range(self) -> std::ops::Range<f64> {
        let padding = (self.max - self.min) * AXIS_PADDING;
        self.min - padding..self.max + padding
    }

    /// Returns a tick count that is small enough for every tick to be at an integer.
    fn count_integer_ticks(self) -> usize {
        ((self.max - self.min) as usize + 1).min(MAX_TICK_COUNT)
    }

    /// Maps `value` from the range to the unit interval.
    fn normalise_value(self, value: f64) -> f64 {
        (value - self.min) / (self.max - self.min)
    }
}

impl Chart {
    /// Writes the chart to `path`, atomically.
    pub fn save(&self, path: &Path) -> CliResult {
        let mut svg = String::new();
        self.render_svg(&mut svg)
            .expect("rendering to memory succeeds");
        files::write_atomically(path, svg)
    }

    /// Returns the points of `series` in axis coordinates, without those that the scale omits.
    fn scale_points(&self, series: &Series) -> Vec<Point> {
        let scale_y = |y: f64| match self.y_scale {
            YScale::Logarithmic => y.log10(),
            YScale::LinearFromZero | YScale::LinearFromMin => y,
        };
        let points = series.points.iter().map(|&(x, y)| (x, scale_y(y)));
        points.filter(|(_, y)| y.is_finite()).collect()
    }

    /// Appends the chart to `svg`.
    fn render_svg(&self, svg: &mut String) -> Result<(), DrawingAreaErrorKind<std::io::Error>> {
        let curves = self.series.iter().map(|series| self.scale_points(series));
        let curves = curves.collect_vec();
        let x_range = AxisRange::from_values(curves.iter().flatten().map(|&(x, _)| x));
        let y_range = AxisRange::from_values(curves.iter().flatten().map(|&(_, y)| y))
            .extend_for_scale(self.y_scale);
        let is_logarithmic = self.y_scale == YScale::Logarithmic;

        let area = SVGBackend::with_string(svg, (WIDTH_PIXELS, HEIGHT_PIXELS)).into_drawing_area();
        area.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&area)
            .caption(format_chart_title(&self.title), (FONT, 21))
            .margin(16)
            .x_label_area_size(48)
            .y_label_area_size(64)
            .build_cartesian_2d(x_range.to_padded_range(), y_range.to_padded_range())?;
        let format_y_tick = |&y: &f64| {
            if is_logarithmic {
                format_power_of_ten(y.round() as i32)
            } else {
                (y as f32).to_string()
            }
        };
        let y_tick_count = if is_logarithmic {
            y_range.count_integer_ticks()
        } else {
            LINEAR_TICK_COUNT
        };
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.1))
            .label_style((FONT, 16))
            .x_desc(self.x_label)
            .y_desc(self.y_label)
            .x_labels(x_range.count_integer_ticks())
            .y_labels(y_tick_count)
            .x_label_formatter(&|x| (x.round() as i64).to_string())
            .y_label_formatter(&format_y_tick)
            .draw()?;

        for ((series, curve), colour) in self.series.iter().zip(&curves).zip(PALETTE.iter().cycle())
        {
            let stroke = colour.stroke_width(2);
            let points = curve.iter().copied();
            let annotation = if series.is_dashed {
                chart.draw_series(DashedLineSeries::new(points, 6, 5, stroke))?
            } else {
                chart.draw_series(LineSeries::new(points, stroke.filled()).point_size(3))?
            };
            annotation
                .label(format_chart_title(&series.name))
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], stroke));
        }
        chart
            .configure_series_labels()
            .position(select_legend_corner(&curves, x_range, y_range))
            .label_font((FONT, 16))
            .background_style(WHITE.mix(0.85))
            .border_style(BLACK.mix(0.2))
            .draw()?;
        area.present()
    }
}

/// Returns the corner of `x_range` by `y_range` where the legend covers the minimum number of sample
/// points of `curves`.
fn select_legend_corner(
    curves: &[Vec<Point>],
    x_range: AxisRange,
    y_range: AxisRange,
) -> SeriesLabelPosition {
    let sample_segment = |(&start, &end): (&Point, &Point)| {
        [0.0, 0.25, 0.5, 0.75, 1.0].map(|fraction| {
            let x = start.0 + fraction * (end.0 - start.0);
            let y = start.1 + fraction * (end.1 - start.1);
            (x_range.normalise_value(x), y_range.normalise_value(y))
        })
    };
    let segments = curves.iter().flat_map(|curve| curve.iter().tuple_windows());
    let samples = segments.flat_map(sample_segment).collect_vec();
    let count_covered_samples = |(corner_x, corner_y): Point| {
        let is_covered = |&&(x, y): &&Point| {
            (x - corner_x).abs() < LEGEND_WIDTH && (y - corner_y).abs() < LEGEND_HEIGHT
        };
        samples.iter().filter(is_covered).count()
    };
    let corners = [
        ((0.0, 1.0), SeriesLabelPosition::UpperLeft),
        ((1.0, 1.0), SeriesLabelPosition::UpperRight),
        ((0.0, 0.0), SeriesLabelPosition::LowerLeft),
        ((1.0, 0.0), SeriesLabelPosition::LowerRight),
    ];
    let (_, position) = corners
        .into_iter()
        .min_by_key(|(corner, _)| count_covered_samples(*corner))
        .expect("corners is not empty");
    position
}

/// Truncates `title` to the width of a chart, and replaces the characters that XML cannot contain.
pub fn format_chart_title(title: &str) -> String {
    console::truncate_str(&replace_control_characters(title), MAX_TITLE_WIDTH, "…").into_owned()
}

/// Formats ten to the power `exponent` with superscript digits.
fn format_power_of_ten(exponent: i32) -> String {
    const SUPERSCRIPT_DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let to_superscript = |character: char| match character.to_digit(10) {
        Some(digit) => SUPERSCRIPT_DIGITS[digit as usize],
        None => '⁻',
    };
    if exponent == 0 {
        return "1".into();
    }
    let superscript: String = exponent.to_string().chars().map(to_superscript).collect();
    format!("10{superscript}")
}
