#!/usr/bin/env bats
# The rows that assay finds in a dataset's files, against those that the `datasets` package finds.
load common

setup_file() { use_python datasets; }

# compare MODE [ARGUMENT]...: prints the number of cases, and fails if one differs.
compare() { HF_HUB_OFFLINE=1 "$PYTHON" "$ROOT/tests/conformance/compare-datasets" "$@"; }

@test "the listed layouts give the same rows, except where they say why not" {
	count=$(compare listed <"$ROOT/tests/layouts.jsonl")
	same "$count" "$(wc -l <"$ROOT/tests/layouts.jsonl")"
}

@test "made-up layouts have the same splits, with the same rows in the same order" {
	count=$(compare random 300)
	echo "# datasets reads $count of 300 layouts" >&3
	[ "$count" -ge 150 ]
}

@test "Parquet's column names and an image folder's images are the same" {
	need_program duckdb
	count=$(compare values)
	same "$count" 2
}
