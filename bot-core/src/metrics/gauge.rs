//! A level that is read now and then, such as a queue's length or a server's memory.

use serde::{Deserialize, Serialize};

/// All the readings of one name. Those of several bots, threads or shards are pooled, and not added up.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Written", into = "Written")]
pub struct Gauge {
    /// How many readings there were.
    pub count: u64,
    /// The lowest.
    pub min: f64,
    /// The highest.
    pub max: f64,
    sum: f64,
}

/// A gauge as a summary holds it.
#[derive(Serialize, Deserialize)]
struct Written {
    count: u64,
    min: f64,
    max: f64,
    avg: f64,
}

/// JSON has no infinity.
fn finite(sum: f64) -> f64 {
    sum.clamp(f64::MIN, f64::MAX)
}

impl Gauge {
    /// One reading.
    pub fn of(value: f64) -> Gauge {
        Gauge { count: 1, min: value, max: value, sum: value }
    }

    /// The mean of the readings.
    pub fn avg(&self) -> f64 {
        // Rounding must not move the mean of equal readings.
        (self.sum / self.count.max(1) as f64).max(self.min).min(self.max)
    }

    /// Adds all the readings of `other`.
    pub fn add(&mut self, other: &Gauge) {
        if self.count == 0 {
            *self = *other;
        } else if other.count > 0 {
            self.count = self.count.saturating_add(other.count);
            self.min = self.min.min(other.min);
            self.max = self.max.max(other.max);
            self.sum = finite(self.sum + other.sum);
        }
    }
}

impl From<Gauge> for Written {
    fn from(gauge: Gauge) -> Written {
        Written { count: gauge.count, min: gauge.min, max: gauge.max, avg: gauge.avg() }
    }
}

impl From<Written> for Gauge {
    fn from(Written { count, min, max, avg }: Written) -> Gauge {
        Gauge { count, min, max, sum: finite(avg * count as f64) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pooled(values: &[f64]) -> Gauge {
        let mut gauge = Gauge::default();
        for &value in values {
            gauge.add(&Gauge::of(value));
        }
        gauge
    }

    #[test]
    fn two_shards_that_read_one_server_give_the_figures_of_one() {
        let mut both = pooled(&[-2.0, -4.0, -9.0]);
        both.add(&Gauge::default());
        both.add(&pooled(&[-2.0, -4.0, -9.0]));
        assert_eq!((both.count, both.min, both.avg(), both.max), (6, -9.0, -5.0, -2.0));
    }

    #[test]
    fn the_mean_of_equal_readings_is_that_reading() {
        assert_eq!(pooled(&[0.1; 3]).avg(), 0.1);
        assert_eq!(pooled(&[f64::MAX; 3]).avg(), f64::MAX);
    }
}
