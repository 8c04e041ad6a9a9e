# One run over four pods, as an Indexed Job. Not run on a cluster.
# It needs an image with `sockbot`, a ConfigMap `sockbot` with the scenario and its scripts, and a shared volume claim.
# Set START_AT to a Unix second a minute or two ahead. When the Job is over: sockbot merge /results/shard-*.json
apiVersion: batch/v1
kind: Job
metadata:
  name: sockbot
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A shard that fails its verdict must neither be run again nor stop the others.
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: sockbot
          image: sockbot
          command: [sockbot, run, /scenario/scenario.toml, --start-at, "$(START_AT)", --summary, "/results/shard-{shard}.json"]
          env:
            # Kubernetes sets JOB_COMPLETION_INDEX, but not the number of completions.
            - { name: SOCKBOT_SHARDS, value: "4" }
            - { name: START_AT, value: "0" }
          volumeMounts:
            - { name: scenario, mountPath: /scenario }
            - { name: results, mountPath: /results }
      volumes:
        - { name: scenario, configMap: { name: sockbot } }
        - { name: results, persistentVolumeClaim: { claimName: sockbot-results } }
