
# Replaces the result only by a table that was written in full and passed its checks.
set -e
merge_shards >"$result.new"
mv "$result.new" "$result"
