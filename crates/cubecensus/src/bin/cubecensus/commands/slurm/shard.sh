
# Counts one shard. Slurm sends USR1 shortly before the time limit, and TERM to end the job.
run_directory="$PWD/shards/$SLURM_ARRAY_TASK_ID"
checksum_checkpoint() { cksum "$run_directory/cosets-tallies" 2>/dev/null; }
initial_checksum=$(checksum_checkpoint)

# On a file system without locks, a task whose node failed leaves its owner file behind.
if [ "${SLURM_RESTART_COUNT:-0}" -gt 0 ]; then
    rm -f "$run_directory"/cubecensus-owner-*
fi

count_shard --shard="$SLURM_ARRAY_TASK_ID/$shard_count" --run-dir="$run_directory" &
count_pid=$!
is_near_time_limit=
trap 'is_near_time_limit=yes; echo "The time limit is near." >&2; kill -TERM "$count_pid"' USR1
trap 'kill -TERM "$count_pid"' TERM

# A trapped signal interrupts `wait`, so only the last call returns the exit status.
while kill -0 "$count_pid" 2>/dev/null; do wait "$count_pid"; done
wait "$count_pid"
exit_status=$?

# Exit status 3 means that the count stopped early, and saved its checkpoint.
if [ "$exit_status" = 3 ] && [ -n "$is_near_time_limit" ]; then
    if [ "$(checksum_checkpoint)" = "$initial_checksum" ]; then
        echo "No coset was finished in the time allowed; submit again with a longer --time." >&2
    else
        trap '' TERM
        scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
    fi
fi
exit "$exit_status"
