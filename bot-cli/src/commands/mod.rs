pub mod demo;
pub mod import;
pub mod merge;
pub mod packets;
pub mod query;
pub mod run;
pub mod serve;
pub mod transcode;
