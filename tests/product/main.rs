//! Whole-product tests, in one binary so that they link once.

mod attempts;
mod binding;
mod commands;
mod comparing;
mod crowd;
mod dofus;
mod failures;
#[cfg(target_os = "linux")]
mod full_disk;
mod fuzz;
mod judging;
mod lab;
mod layers;
mod libraries;
mod lineage;
mod load_testing;
#[cfg(unix)]
mod manual;
mod merging;
mod messages;
mod minecraft;
mod mir2;
mod misbehaving;
mod own_protocol;
mod query;
mod rehearsal;
mod repl;
mod runaway;
mod rust;
mod safety;
mod saved_files;
mod scripting;
mod sending;
mod server_load;
mod staying_on;
mod stores;
mod support;
mod thresholds;
mod transports;
mod unfinished_runs;
mod watching;
mod web;
