mod accounts;
mod blocks;
mod captures;
mod controls;
mod dialogs;
mod duties;
mod fighting;
mod forks;
mod hands;
mod hearing;
mod items;
mod layouts;
mod networks;
mod paths;
mod physics;
mod practice;
mod screen;
mod session;
mod strip;
mod tables;
mod terrain;
mod typed;
mod unreadable;
mod verbs;
mod windows;
mod workshop;
mod world;

#[test]
fn the_demo_plays_in_old_and_new_versions() {
    std::thread::scope(|scope| {
        for version in ["1.8.9", "1.16.5", "1.19", "1.19.2", "1.20.2", "26.1", "26.2"] {
            scope.spawn(move || crate::support::program::assert_demo_plays(&format!("minecraft@{version}")));
        }
    });
}
