//! Which shard this process is, by the variables that schedulers set.

use std::path::{Path, PathBuf};

use bot_core::Shard;

/// Puts the shard's number for `{shard}`.
pub fn name_file(path: &Path, shard: Shard) -> PathBuf {
    path.to_str().map_or(path.into(), |name| name.replace("{shard}", &shard.index.to_string()).into())
}

pub fn from_environment(variable: impl Fn(&str) -> Option<String>) -> Result<Shard, String> {
    let number = |name: &str| {
        let parsed = variable(name)
            .map(|text| text.trim().parse::<u64>().map_err(|_| format!("{name} is `{text}`, not a number")));
        parsed.transpose()
    };
    // A batch script has SLURM_PROCID too, but is one process however many tasks the job has. Only srun sets a step.
    let is_batch_script = variable("SLURM_JOB_ID").is_some() && variable("SLURM_STEP_ID").is_none();
    let tasks =
        number("SLURM_STEP_NUM_TASKS")?.or(number("SLURM_NTASKS")?).filter(|&tasks| tasks > 1 && !is_batch_script);
    let (source, rank, of) = if let (Some(rank), Some(tasks)) = (number("SLURM_PROCID")?, tasks) {
        ("SLURM_PROCID", rank, tasks)
    } else if let (Some(id), Some(count)) = (number("SLURM_ARRAY_TASK_ID")?, number("SLURM_ARRAY_TASK_COUNT")?) {
        ("SLURM_ARRAY_TASK_ID", id.saturating_sub(number("SLURM_ARRAY_TASK_MIN")?.unwrap_or(0)), count)
    } else if let Some(index) = number("JOB_COMPLETION_INDEX")? {
        let unknown = "JOB_COMPLETION_INDEX is set, but Kubernetes does not say of how many; set SOCKBOT_SHARDS to the Job's completions";
        ("JOB_COMPLETION_INDEX", index, number("SOCKBOT_SHARDS")?.ok_or(unknown)?)
    } else {
        return Ok(Shard::WHOLE);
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
    assert_eq!(shard("JOB_COMPLETION_INDEX=3 SOCKBOT_SHARDS=4").unwrap(), "4/4");
    assert!(shard("JOB_COMPLETION_INDEX=3").unwrap_err().contains("SOCKBOT_SHARDS"));
    assert!(shard("JOB_COMPLETION_INDEX=4 SOCKBOT_SHARDS=4").is_err());
}
