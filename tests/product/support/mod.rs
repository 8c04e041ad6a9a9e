pub mod captures;
pub mod program;
pub mod scene;
