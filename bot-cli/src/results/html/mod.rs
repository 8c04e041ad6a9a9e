//! Pages for a browser. Each is one file with nothing to fetch, and maud escapes all text.

mod axis;
mod chart;
mod charts;
mod history;
mod page;
mod plan;
mod report;
#[cfg(test)]
mod tests;

pub use charts::charts_of_both;
pub use page::{Tone, banner, page, table, toned_table};
pub use report::render;
