mod captures;
mod layouts;
mod session;
mod verbs;
mod world;
