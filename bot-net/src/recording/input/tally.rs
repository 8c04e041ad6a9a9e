//! Counts the lines or packets that share a fate, to report them in one note.

/// So many places are listed.
const LISTED: usize = 5;

#[derive(Default)]
pub(super) struct Tally {
    count: u64,
    first_places: Vec<u64>,
}

impl Tally {
    pub fn add(&mut self, place: u64) {
        self.count += 1;
        self.first_places.insert(self.first_places.partition_point(|it| *it < place), place);
        self.first_places.truncate(LISTED);
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn first(&self) -> Option<u64> {
        self.first_places.first().copied()
    }

    /// As in `line 4`, or `lines 1, 4, 5, 7, 9 and 3 more`.
    pub fn describe(&self, unit: &str) -> String {
        let places: Vec<String> = self.first_places.iter().map(u64::to_string).collect();
        let plural = if self.count == 1 { "" } else { "s" };
        let more = match self.count - places.len() as u64 {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        format!("{unit}{plural} {}{more}", places.join(", "))
    }
}
