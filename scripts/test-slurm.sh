#!/usr/bin/env bash
# Runs sharded counts on a real single-node Slurm, which it starts on the loopback interface.
# It tests requeueing at the time limit, the resources that the scripts request, and the errors of
# NFS and Lustre, which strace injects.
# Usage: scripts/test-slurm.sh CUBECENSUS
set -euo pipefail
program=$(realpath "$1")
cd "$(dirname "$0")/.."
published_table=$PWD/data/published/3x3x3-qtm.csv
scripts/need.sh slurmctld slurmd slurm-client munge procps shellcheck strace
PATH=$PATH:/usr/sbin

NODE_CPU_COUNT=4
DEFAULT_MEBIBYTES_PER_CPU=25
test_directory=$(mktemp -d)
daemon_pids=()
export SLURM_CONF=$test_directory/slurm.conf
export XDG_STATE_HOME=$test_directory/user-state

# Usage: wait_until TIMEOUT_SECONDS COMMAND...
wait_until() {
    local deadline=$((SECONDS + $1))
    until "${@:2}"; do
        [ "$SECONDS" -lt "$deadline" ] || { echo "Timed out waiting for: ${*:2}" >&2 && return 1; }
        sleep 0.02
    done
}

# Usage: has_output EXPECTED COMMAND...
has_output() { [ "$("${@:2}")" = "$1" ]; }

# Usage: expect_input_error PATTERN COMMAND...
expect_input_error() {
    local exit_status=0
    "${@:2}" >/dev/null 2>"$test_directory/error.log" || exit_status=$?
    grep -- "$1" "$test_directory/error.log"
    [ "$exit_status" = 2 ]
}

# Usage: check_table CSV_FILE LAST_DEPTH
check_table() {
    diff <(cut -d , -f 1-4 "$1") <(head -n $(($2 + 2)) "$published_table")
}

# Usage: wait_for_table RUN_DIRECTORY LAST_DEPTH
wait_for_table() {
    wait_until 120 has_output "" squeue --noheader
    check_table "$1/result.csv" "$2"
}

# Usage: write_scripts RUN_DIRECTORY LAST_DEPTH OPTION...
write_scripts() {
    "$program" slurm --run-dir "$1" --depth "$2" --classes --format csv --partition cubes "${@:3}"
}

# Usage: inject_faults LOG_FILE FAULT... -- COMMAND..., with each FAULT as for `strace --inject`
inject_faults() {
    local options=(--follow-forks --output="$1")
    local system_calls=openat
    shift
    until [ "$1" = -- ]; do
        options+=(--inject="$1")
        system_calls+=,${1%%:*}
        shift
    done
    strace "${options[@]}" --trace="$system_calls" "$@"
}

start_slurm() {
    chmod 755 "$test_directory"
    cd "$test_directory"
    mkdir state spool
    cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$PWD/munge.sock
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=$(type -P true)
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=$DEFAULT_MEBIBYTES_PER_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
KillWait=5
NodeName=n1 NodeAddr=127.0.0.1 NodeHostname=localhost CPUs=$NODE_CPU_COUNT RealMemory=4000
PartitionName=other Nodes=n1 Default=YES State=DOWN
PartitionName=cubes Nodes=n1 State=UP
END
    mungekey --create --keyfile "$PWD/munge.key"
    munged --foreground --key-file="$PWD/munge.key" --socket="$PWD/munge.sock" \
        --pid-file="$PWD/munge.pid" --seed-file="$PWD/munge.seed" >munge.log 2>&1 &
    daemon_pids+=($!)
    wait_until 10 test -S munge.sock
    slurmctld -D >slurmctld.log 2>&1 &
    daemon_pids+=($!)
    slurmd -D -N n1 >slurmd.log 2>&1 &
    daemon_pids+=($!)
    wait_until 30 has_output idle sinfo --noheader --partition cubes --format %t
}

stop_slurm() {
    local exit_status=$?
    set +e
    [ "$exit_status" = 0 ] || tail "$test_directory"/*.log "$test_directory"/*/logs/* >&2
    scancel --partition cubes && wait_until 20 has_output "" squeue --noheader
    kill "${daemon_pids[@]}"
    wait
    rm -rf "$test_directory"
    exit "$exit_status"
}

test_requeue_at_time_limit() {
    local run="$PWD/it's a run"
    local task count_pid
    write_scripts "$run" 11 --table-depth 8 --shards 3 --recheck 3 --account census --time 10 \
        --threads 1 --memory 1GiB --submit
    task=$(squeue --noheader --name cubecensus-shards --format %F | head -n 1)_1
    has_output "cubes census 10:00 1 1G" squeue --noheader --job "$task" --format "%P %a %l %c %m"

    # Slurm checks time limits twice a minute. The count is suspended meanwhile, or it would finish.
    wait_until 60 grep --quiet --no-messages '"partial":{"next":[1-9]' \
        "$run/shards/1/cosets-tallies"
    count_pid=$(pgrep --full -- "--run-dir=$run/shards/1")
    kill -STOP "$count_pid"
    shellcheck "$run"/*.sbatch "$run/submit.sh"
    scontrol update JobId="$task" TimeLimit=1
    wait_until 45 grep --quiet "time limit is near" "$run/logs/shard-1.log"
    kill -CONT "$count_pid"

    # Slurm delays a requeued job by two minutes. A few seconds are necessary: the node rejects a
    # job that starts in the second in which its old credential was revoked.
    wait_until 30 has_output PENDING squeue --noheader --job "$task" --format %T
    has_output PENDING squeue --noheader --name cubecensus-merge --format %T
    scontrol update JobId="$task" TimeLimit=10 StartTime=now+5
    wait_for_table "$run" 11
    grep "Resuming the count" "$run/logs/shard-1.log"
    grep "Rechecked: *3 of" "$run/logs/merge.log"
}

test_smallest_accepted_memory_suffices() {
    local options=(--table-depth 8 --shards 2 --threads 1)
    local rejected_mebibytes=$DEFAULT_MEBIBYTES_PER_CPU
    local accepted_mebibytes=256
    local middle
    while [ $((accepted_mebibytes - rejected_mebibytes)) -gt 1 ]; do
        middle=$(((accepted_mebibytes + rejected_mebibytes) / 2))
        if write_scripts tight 9 "${options[@]}" --memory "${middle}MiB" &>/dev/null; then
            accepted_mebibytes=$middle
        else
            rejected_mebibytes=$middle
        fi
    done
    expect_input_error "of memory" \
        write_scripts tight 9 "${options[@]}" --memory "${rejected_mebibytes}MiB" --submit
    has_output "" squeue --noheader
    write_scripts tight 9 "${options[@]}" --memory "${accepted_mebibytes}MiB" --submit
    wait_for_table tight 9
}

# The previous test shows that this count does not fit in the cluster's default memory.
test_memory_is_requested_from_the_plan() {
    write_scripts planned 9 --table-depth 8 --shards 2 --threads 1 --submit
    wait_for_table planned 9
}

test_limits_of_submitting_job_are_not_inherited() {
    local core_count
    core_count=$(nproc)
    write_scripts nested 9 --table-depth 8 --shards 1
    sbatch --partition cubes --cpus-per-task 1 --mem 20M --output nested/logs/outer.log \
        --wrap "bash nested/submit.sh"
    wait_for_table nested 9
    grep -o "\"threads\":$((core_count < NODE_CPU_COUNT ? core_count : NODE_CPU_COUNT))," \
        nested/shards/0/cosets-tallies
}

test_memory_per_cpu_replaces_generated_option() {
    write_scripts per-cpu 8 --shards 1 --sbatch=--mem-per-cpu=100M --submit
    wait_for_table per-cpu 8
}

# As on Lustre without the flock mount option, or on NFS without a lock daemon.
test_shards_run_without_flock_or_fsync() {
    local faults="--inject=flock:error=ENOSYS --inject=fsync:error=EINVAL"
    faults+=" --inject=/^rename:error=ESTALE:when=1"
    write_scripts faulty 9 --table-depth 7 --shards 2 --threads 1
    sed -i "s|{ exec |&strace --follow-forks --output-separately --output=logs/strace $faults |" \
        faulty/shards.sbatch
    bash faulty/submit.sh
    wait_for_table faulty 9
    for error in ENOSYS EINVAL ESTALE; do
        grep --quiet "$error.*INJECTED" faulty/logs/strace.*
    done
    # NFS locks only a file that is open for writing, and Windows none that is append-only.
    grep --quiet 'cubecensus-lock", O_RDWR|O_CREAT|O_CLOEXEC' faulty/logs/strace.*
}

test_directory_without_flock_admits_one_process() {
    local count=("$program" count --depth 14 --table-depth 6 --threads 1)
    local fault=flock:error=ENOLCK
    local owner_files
    expect_input_error "--run-dir.*--no-checkpoint" inject_faults strace.log $fault -- "${count[@]}"

    inject_faults first.log $fault -- "${count[@]}" --run-dir owned >/dev/null &
    wait_until 30 test -e owned/cubecensus-run
    owner_files=(owned/cubecensus-owner-*)
    expect_input_error "another process may be counting" \
        inject_faults strace.log $fault -- "${count[@]}" --run-dir owned
    kill -KILL "${owner_files[0]##*-}"
    wait $! || true

    # The killed process could not remove its owner file, and the next one on this host does.
    inject_faults second.log $fault -- "${count[@]}" --run-dir owned >/dev/null &
    wait_until 30 test ! -e "${owner_files[0]}"
    owner_files=(owned/cubecensus-owner-*)
    kill -TERM "${owner_files[0]##*-}"
    wait $! || [ $? = 3 ]
    test ! -e "${owner_files[0]}"
}

# As on NFS before version 4.2, and on SMB.
test_engines_run_without_fallocate_or_fsync() {
    local count=("$program" count --moves "U,R" --depth 17 --format csv)
    local engine
    "${count[@]}" >expected.csv 2>/dev/null
    for engine in bitset levels cosets; do
        inject_faults "$engine.log" fallocate:error=EOPNOTSUPP fsync:error=EINVAL -- \
            "${count[@]}" --engine $engine --run-dir $engine 2>error.log | diff - expected.csv
        grep --quiet "EINVAL.*INJECTED" "$engine.log"
    done
    grep --quiet "EOPNOTSUPP.*INJECTED" bitset.log
}

trap stop_slurm EXIT
start_slurm
for test_name in \
    test_smallest_accepted_memory_suffices \
    test_memory_is_requested_from_the_plan \
    test_limits_of_submitting_job_are_not_inherited \
    test_memory_per_cpu_replaces_generated_option \
    test_shards_run_without_flock_or_fsync \
    test_directory_without_flock_admits_one_process \
    test_requeue_at_time_limit \
    test_engines_run_without_fallocate_or_fsync; do
    echo "-- $test_name (at $SECONDS s)"
    "$test_name"
done
echo "The Slurm and file system tests passed in $SECONDS s."
