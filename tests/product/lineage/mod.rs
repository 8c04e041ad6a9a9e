mod captures;
mod hunt;
mod layouts;
mod session;
mod travel;
mod verbs;
mod world;
