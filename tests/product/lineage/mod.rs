mod captures;
mod layouts;
mod session;
mod world;
