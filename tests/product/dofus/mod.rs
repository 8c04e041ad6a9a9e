mod attempts;
mod captures;
mod client_files;
mod descendants;
mod elements;
mod errands;
mod fight_rules;
mod fights;
mod import;
mod login;
mod maps;
mod pitfalls;
mod playing;
mod practice;
mod route;
mod verbs;
mod world;

const VERSIONS: [&str; 2] = ["dofus@2.10", "dofus@2.68"];
