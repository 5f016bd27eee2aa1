
# Submits the shards, and the merge that waits for them. Run it again to resume unfinished shards.
set -euo pipefail
cd "$(dirname "$0")"

# In a federation of clusters, the job id is followed by ";CLUSTER".
shards_job=$(sbatch --parsable shards.sbatch)
echo "The shards are job ${shards_job%%;*}."
merge_job=$(sbatch --parsable --dependency="afterok:${shards_job%%;*}" merge.sbatch)
echo "Their merge is job ${merge_job%%;*}."
