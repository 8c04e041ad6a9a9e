//! The names of an accounts file's columns.

pub(super) const USERNAME: &str = "username";
pub(super) const PASSWORD: &str = "password";

/// What else people call a password, beyond slips of a letter or two.
const OTHER_NAMES: &[&str] = &[
    "pass",
    "pw",
    "pwd",
    "psw",
    "pswd",
    "pwrd",
    "passw",
    "passphrase",
    "passcode",
    "secret",
    "kennwort",
    "motdepasse",
    "mdp",
    "contraseña",
    "contrasena",
    "senha",
    "hasło",
    "пароль",
    "密码",
    "密碼",
    "비밀번호",
    "パスワード",
];
/// Words that can stand beside it and still mean the account's own password, unlike `bank` or `hint`.
const QUALIFIERS: &[&str] = &["user", "account", "acc", "login", "bot", "game", "plaintext", "plain", "required"];

fn letters(name: &str) -> String {
    name.chars().filter(|it| it.is_alphanumeric()).collect()
}

/// The name by which a column is known.
pub(super) fn column_name(cell: &str) -> String {
    let name = cell.trim_start_matches('\u{feff}').trim().to_lowercase();
    let letters = letters(&name);
    if [USERNAME, PASSWORD].contains(&letters.as_str()) && !name.contains([',', ';', '\t']) { letters } else { name }
}

/// Whether a column was probably meant to be `password`.
pub(super) fn resembles_password(name: &str) -> bool {
    let letters = letters(name);
    let unqualified =
        QUALIFIERS.iter().filter_map(|word| letters.strip_prefix(word).or_else(|| letters.strip_suffix(word)));
    unqualified.chain([letters.as_str()]).any(|word| {
        let is_slip = word.len() <= 2 * PASSWORD.len() && strsim::osa_distance(word, PASSWORD) <= 2;
        OTHER_NAMES.contains(&word) || (is_slip && word != "passport")
    })
}
