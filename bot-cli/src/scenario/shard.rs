//! Which shard this process is, by the variables that schedulers set.

use std::path::{Path, PathBuf};

use bot_core::Shard;

use crate::Error;

/// Puts the shard's number for `{shard}`.
pub fn name_file(path: &Path, shard: Shard) -> PathBuf {
    path.to_str().map_or(path.into(), |name| name.replace("{shard}", &shard.index.to_string()).into())
}

/// Which of how many, from 0.
type Place = (u64, u64);

struct Variables<F>(F);

impl<F: Fn(&str) -> Option<String>> Variables<F> {
    fn number(&self, name: &str) -> Result<Option<u64>, String> {
        let parse = |text: String| text.trim().parse().map_err(|_| format!("{name} is `{text}`, not a number"));
        self.0(name).map(parse).transpose()
    }

    fn slurm_task(&self) -> Result<Option<Place>, String> {
        // A batch script has SLURM_PROCID too, but is one process however many tasks the job has. Only srun sets a step.
        let is_batch_script = self.0("SLURM_JOB_ID").is_some() && self.0("SLURM_STEP_ID").is_none();
        let tasks = self.number("SLURM_STEP_NUM_TASKS")?.or(self.number("SLURM_NTASKS")?);
        Ok(self.number("SLURM_PROCID")?.zip(tasks.filter(|&tasks| tasks > 1 && !is_batch_script)))
    }

    fn slurm_array(&self) -> Result<Option<Place>, String> {
        let of_array = |name| self.number(&format!("SLURM_ARRAY_TASK_{name}"));
        let Some((id, count)) = of_array("ID")?.zip(of_array("COUNT")?) else { return Ok(None) };
        let first = of_array("MIN")?.unwrap_or(0);
        let step = of_array("STEP")?.unwrap_or(1).max(1);
        let rank_of = |id: u64| id.saturating_sub(first) / step;
        if of_array("MAX")?.is_some_and(|last| rank_of(last).saturating_add(1) != count) {
            return Err("the job array's indexes are not evenly spaced, so they give no shard; add --shard".into());
        }
        Ok(Some((rank_of(id), count)))
    }

    fn kubernetes(&self) -> Result<Option<Place>, String> {
        let Some(index) = self.number("JOB_COMPLETION_INDEX")? else { return Ok(None) };
        let unknown = "JOB_COMPLETION_INDEX is set, but Kubernetes does not say of how many; set SOCKBOT_SHARDS to the Job's completions";
        Ok(Some((index, self.number("SOCKBOT_SHARDS")?.ok_or(unknown)?)))
    }
}

/// `given` is the value of `--shard`.
pub fn given_or_scheduled(given: Option<Shard>) -> Result<Shard, Error> {
    match given {
        Some(shard) => Ok(shard),
        None => from_environment(|name| std::env::var(name).ok()).map_err(Error::Usage),
    }
}

fn from_environment(variable: impl Fn(&str) -> Option<String>) -> Result<Shard, String> {
    let set = Variables(variable);
    let (source, (rank, of)) = match (set.slurm_array()?, set.slurm_task()?) {
        (None, None) => ("JOB_COMPLETION_INDEX", set.kubernetes()?.unwrap_or((0, 1))),
        // Each job of an array may have several tasks.
        (job, task) => {
            let [(job, jobs), (task, tasks)] = [job, task].map(|it| it.unwrap_or((0, 1)));
            ("Slurm", (job.saturating_mul(tasks).saturating_add(task), jobs.saturating_mul(tasks)))
        }
    };
    format!("{}/{of}", rank.saturating_add(1)).parse().map_err(|problem| format!("{source} gives no shard: {problem}"))
}

#[test]
fn schedulers_count_from_zero() {
    let shard = |set: &str| {
        let variable =
            |name: &str| set.split(' ').find_map(|it| Some(it.strip_prefix(name)?.strip_prefix('=')?.into()));
        from_environment(variable).map(|shard| shard.to_string())
    };
    assert_eq!(shard("").unwrap(), "1/1");
    assert_eq!(shard("SLURM_PROCID=2 SLURM_NTASKS=4").unwrap(), "3/4");
    assert_eq!(
        shard("SLURM_JOB_ID=9 SLURM_STEP_ID=0 SLURM_PROCID=1 SLURM_NTASKS=8 SLURM_STEP_NUM_TASKS=2").unwrap(),
        "2/2"
    );
    assert_eq!(shard("SLURM_JOB_ID=9 SLURM_PROCID=0 SLURM_NTASKS=4").unwrap(), "1/1");
    assert_eq!(shard("SLURM_ARRAY_TASK_ID=1 SLURM_ARRAY_TASK_MIN=1 SLURM_ARRAY_TASK_COUNT=3").unwrap(), "1/3");
    let array = |[id, first, last, step]: [u8; 4], more: &str| {
        let parts = [("ID", id), ("MIN", first), ("MAX", last), ("STEP", step), ("COUNT", 3)];
        shard(&(parts.map(|(name, value)| format!("SLURM_ARRAY_TASK_{name}={value} ")).concat() + more))
    };
    assert_eq!(array([4, 0, 8, 4], "").unwrap(), "2/3");
    assert_eq!(array([2, 1, 3, 1], "SLURM_PROCID=1 SLURM_NTASKS=2").unwrap(), "4/6");
    assert!(array([1, 1, 7, 1], "").unwrap_err().contains("evenly spaced"));
    assert_eq!(shard("JOB_COMPLETION_INDEX=3 SOCKBOT_SHARDS=4").unwrap(), "4/4");
    assert!(shard("JOB_COMPLETION_INDEX=3").unwrap_err().contains("SOCKBOT_SHARDS"));
    assert!(shard("JOB_COMPLETION_INDEX=4 SOCKBOT_SHARDS=4").is_err());
}
