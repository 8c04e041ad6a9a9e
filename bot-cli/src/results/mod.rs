//! The result of a run, and the forms it is given in.

pub mod charting;
pub mod compare;
mod generator;
mod html;
mod junit;
mod load;
mod merge;
mod online;
mod outputs;
mod run_info;
pub mod statistic;
mod summary;
pub mod text;
mod timeline;
mod timing_kind;
mod totals;

pub use generator::generator_warnings;
pub use load::Load;
pub use merge::merge;
pub use online::OnlineSeries;
pub use outputs::{Delivery, Outputs, discard_named_in};
pub use run_info::RunInfo;
pub use summary::{KneeResult, Summary, TimingSummary};
pub use timeline::Timeline;
pub use timing_kind::TimingKind;
pub use totals::Totals;
