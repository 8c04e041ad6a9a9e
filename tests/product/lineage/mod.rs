mod captures;
mod layouts;
