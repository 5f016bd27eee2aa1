//! The options that select the output format and the plot file.

use std::path::{Path, PathBuf};

use crate::error::CliResult;
use crate::plot::Chart;
use crate::report::{Format, Report};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// The output format
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,

    /// The column that a b-file holds [default: the second]
    #[arg(long, value_name = "NAME")]
    pub column: Option<String>,
}

impl OutputArgs {
    /// Starts a report in the selected format.
    pub fn create_report(&self) -> CliResult<Report> {
        Report::new(self.format, self.column.as_deref())
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct PlotArgs {
    /// Also draw the result, as an SVG file
    #[arg(long, value_name = "FILE.svg", value_parser = parse_svg_path)]
    #[arg(value_hint = clap::ValueHint::FilePath)]
    pub plot: Option<PathBuf>,
}

impl PlotArgs {
    /// Returns whether `--plot` was given.
    pub fn is_requested(&self) -> bool {
        self.plot.is_some()
    }

    /// Saves the result of `build_chart`, if `--plot` was given.
    pub fn save_chart(&self, build_chart: impl FnOnce() -> Chart) -> CliResult {
        match &self.plot {
            Some(path) => build_chart().save(path),
            None => Ok(()),
        }
    }
}

/// Validates the plot path `text`, so that a mistake is reported before the work and not after it.
fn parse_svg_path(text: &str) -> Result<PathBuf, String> {
    let path = Path::new(text);
    let extension = path.extension().unwrap_or_default();
    if !extension.eq_ignore_ascii_case("svg") {
        return Err("plots are SVG, so the name must end in .svg".into());
    }
    if path.is_dir() {
        return Err("this path is a directory".into());
    }
    match path.parent() {
        Some(directory) if !directory.is_empty() && !directory.is_dir() => Err(format!(
            "the directory {} does not exist",
            directory.display()
        )),
        _ => Ok(path.into()),
    }
}
