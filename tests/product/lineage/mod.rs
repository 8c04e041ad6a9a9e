mod captures;
mod data;
mod hunt;
mod layouts;
mod session;
mod travel;
mod verbs;
mod world;
