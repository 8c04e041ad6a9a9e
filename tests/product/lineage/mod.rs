mod captures;
mod layouts;
mod session;
