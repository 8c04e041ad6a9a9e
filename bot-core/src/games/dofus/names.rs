//! Makes nicknames and character names out of logins. Servers allow only letters, and a capital only at the start.

const SHORTEST: usize = 4;
/// Giny's longest nickname.
const LONGEST: usize = 15;
const DIGITS: [&str; 10] = ["zo", "ba", "de", "fi", "ko", "lu", "ma", "ne", "pi", "ru"];
const RANDOM_SYLLABLES: usize = 3;

/// `bot12` gives `Botbade`. Of a long login the end is kept, since that is where the number of a bot is.
pub(super) fn from_login(login: &str) -> String {
    let mut letters = String::new();
    for character in login.chars().filter(char::is_ascii_alphanumeric) {
        match character.to_digit(10) {
            Some(digit) => letters += DIGITS[digit as usize],
            None => letters.push(character.to_ascii_lowercase()),
        }
    }
    while letters.len() < SHORTEST {
        letters += "ya";
    }
    let mut name = letters.split_off(letters.len().saturating_sub(LONGEST));
    name[..1].make_ascii_uppercase();
    name
}

/// Another name, for when the server has refused the one before.
pub(super) fn variant(login: &str, random: &mut fastrand::Rng) -> String {
    let mut name = from_login(login);
    name.truncate(LONGEST - 2 * RANDOM_SYLLABLES);
    name.extend((0..RANDOM_SYLLABLES).map(|_| DIGITS[random.usize(..DIGITS.len())]));
    name
}

#[test]
fn any_login_gives_a_legal_name() {
    let names = ["bot12", "LOAD_test-000123456", "é", "x"].map(from_login);
    assert_eq!(names, ["Botbade", "Ozobadefikoluma", "Yaya", "Xyaya"]);
    let other = variant("averylongloginname", &mut fastrand::Rng::with_seed(1));
    assert!(other.len() == LONGEST && other.starts_with("Rylonglog"), "{other}");
}
