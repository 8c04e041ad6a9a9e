mod captures;
mod login;
mod maps;
mod pitfalls;
mod playing;
mod practice;
mod world;

const VERSIONS: [&str; 2] = ["dofus@2.10", "dofus@2.68"];
