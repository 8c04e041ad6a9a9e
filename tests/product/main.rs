//! Whole-product tests, in one binary so that they link once.

mod dofus;
mod lineage;
mod minecraft;
mod mir2;
mod support;
