mod captures;
mod pitfalls;
