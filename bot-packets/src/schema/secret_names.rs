//! Tells from the name of a column, a variable or a setting that its value is a secret.

use heck::ToSnakeCase;

/// A name that ends with one of these is a secret's, however its words are joined.
const ENDINGS: &[&str] = &["password", "passwd", "passphrase", "passcode", "token", "secret", "ticket"];
/// These count only as a word of their own, since `compass` and `spin` are no secrets.
const LAST_WORDS: &[&str] = &["pass", "pwd", "pw", "pin", "otp", "cookie", "jwt"];
/// What makes a `key` a secret, and not one of a table or a keyboard.
const KEYS: &[&str] = &["api", "aes", "access", "auth", "private", "secret", "session", "shared", "license"];

/// Whether a name is such as `password`, `access_token`, `apiKey` or `pin2`. `token_env` and `max_tokens` are not.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_snake_case();
    let name = name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '_');
    let last_word = name.rsplit('_').next().unwrap_or_default();
    let joined = name.replace('_', "");
    ENDINGS.iter().any(|ending| joined.ends_with(ending))
        || LAST_WORDS.contains(&last_word)
        || joined.strip_suffix("key").is_some_and(|kind| KEYS.iter().any(|it| kind.ends_with(it)))
        || ["passwords", "passwordhash", "secretanswer"].contains(&joined.as_str())
        || is_mistyped_password(last_word)
}

/// One slip leaves either half of the word alone, which is far quicker to see than the slip is.
fn is_mistyped_password(word: &str) -> bool {
    (word.starts_with("pas") || word.ends_with("ord")) && strsim::damerau_levenshtein(word, "password") == 1
}

/// Where the first secret's name in a line of TOML ends. The line may be malformed, so all that follows may be the secret.
pub(super) fn end_of_secret_name(line: &str) -> Option<usize> {
    let mut start = 0;
    for word in line.split_inclusive(|it: char| !it.is_alphanumeric() && it != '_') {
        let name = word.trim_end_matches(|it: char| !it.is_alphanumeric() && it != '_');
        let end = start + name.len();
        if is_secret_name(name) {
            return Some(end);
        }
        start += word.len();
    }
    None
}

#[test]
fn names_of_secrets_are_told_from_others() {
    for name in ["password", "Password 2", "access_token", "accessToken", "API_KEY", "pin", "pasword", "authtoken"] {
        assert!(is_secret_name(name), "{name}");
    }
    for name in ["apssword", "assword", "psasword", "paswsord", "passowrd", "passwodr", "passwor"] {
        assert!(is_secret_name(name), "{name}");
    }
    for name in ["username", "password_env", "token_command", "max_tokens", "compass", "key", "credentials", ""] {
        assert!(!is_secret_name(name), "{name}");
    }
}
