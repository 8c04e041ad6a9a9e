mod captures;
mod login;
mod pitfalls;
mod playing;
mod practice;

const VERSIONS: [&str; 2] = ["dofus@2.10", "dofus@2.68"];
