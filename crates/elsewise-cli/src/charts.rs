//! Charts as files: all of a report's in a folder, or a study's one picture.

use std::fs;
use std::path::{Path, PathBuf};

use elsewise::{Error, Result};
use elsewise_io::AtomicFile;
use elsewise_report::chart::ChartFile;
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg;

use crate::files::start_file;

/// Pixels for each of the chart's own, which gives 300 to the inch at the width of a page.
const SHARPNESS: f32 = 3.0;
/// A very long picture gets fewer.
const MOST_PIXELS: f32 = 5e7;

/// Replaces an earlier report's charts, which could show a figure that is now withheld. Other files stay.
pub fn write_all(folder: &Path, page: &str) -> Result<()> {
    let failed = |cause| Error::Failed(format!("cannot write the charts into {}: {cause}", folder.display()));
    fs::create_dir_all(folder).map_err(failed)?;
    for entry in fs::read_dir(folder).map_err(failed)? {
        let entry = entry.map_err(failed)?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_an_svg = name.ends_with(".svg") && entry.file_type().is_ok_and(|kind| kind.is_file());
        if is_an_svg && fs::read_to_string(entry.path()).is_ok_and(|svg| ChartFile { name, svg }.is_ours()) {
            fs::remove_file(entry.path()).map_err(failed)?;
        }
    }
    let write =
        |chart: &ChartFile| AtomicFile::create(folder.join(&chart.name))?.commit_with(chart.svg.as_bytes());
    ChartFile::of_a_page(page).iter().try_for_each(write)
}

pub struct Picture {
    file: AtomicFile,
    /// The fonts of a PNG.
    raster: Option<usvg::Options<'static>>,
}

fn with_a_font() -> Result<usvg::Options<'static>> {
    let mut options = usvg::Options::default();
    let fonts = options.fontdb_mut();
    fonts.load_system_fonts();
    let Some(any) = fonts.faces().find_map(|face| Some(face.families.first()?.0.clone())) else {
        return Err(Error::Input(
            "this computer has no font to write a PNG's text in: name an SVG file for `plot`".into(),
        ));
    };
    fonts.set_sans_serif_family(any);
    Ok(options)
}

fn png(svg: &str, options: &usvg::Options) -> std::result::Result<Vec<u8>, Box<dyn std::error::Error>> {
    let tree = usvg::Tree::from_str(svg, options)?;
    let size = tree.size();
    let scale = SHARPNESS.min((MOST_PIXELS / (size.width() * size.height())).sqrt());
    let mut pixels =
        Pixmap::new((scale * size.width()) as u32, (scale * size.height()) as u32).ok_or("it has no size")?;
    resvg::render(&tree, Transform::from_scale(scale, scale), &mut pixels.as_mut());
    Ok(pixels.encode_png()?)
}

impl Picture {
    pub fn start<'a>(out: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<Self> {
        let raster = match out.extension().map(|ending| ending.to_ascii_lowercase()) {
            Some(ending) if ending == "svg" => None,
            Some(ending) if ending == "png" => Some(with_a_font()?),
            _ => {
                return Err(Error::Input(format!(
                    "a `plot` is an SVG or a PNG file, and {} ends in neither",
                    out.display()
                )));
            }
        };
        Ok(Self { file: start_file(out, inputs)?, raster })
    }

    pub fn write(self, svg: &str) -> Result<()> {
        let bytes = match &self.raster {
            Some(options) => png(svg, options)
                .map_err(|cause| Error::Failed(format!("cannot draw the picture: {cause}")))?,
            None => svg.into(),
        };
        self.file.commit_with(&bytes)
    }
}
