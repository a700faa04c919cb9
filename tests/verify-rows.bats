#!/usr/bin/env bats
# verify holds the items against the rows that are stored with a run.
load common
load reading

# Six right answers and two wrong ones, in the directory `run`.
eight_items() {
	printf '{"said": "%s", "target": "%s"}\n' a a b b c c d d e e f f g x h x | answering t
	create t --output run
}

@test "a run whose wrong answers were deleted or replaced fails, since its rows are stored" {
	eight_items
	same "$(assay verify t --json | jq -c '.checked | [.rows, .rows_unchecked]')" '[8,null]'
	cp -R run whole
	rm run/prediction_[67].json run/metrics.json
	sed -i 7,8d run/snapshot.jsonl
	sed -i 's/"total": 8/"total": 6/' run/run_meta.json
	assay record run
	run -1 assay verify t
	has "$output" 'give 8 items, but the run has 6'

	jq -c '.index = 7' whole/prediction_1.json >whole/prediction_7.json
	{ head -7 whole/snapshot.jsonl && sed -n 2p whole/snapshot.jsonl | jq -c '.index = 7'; } >forged
	mv forged whole/snapshot.jsonl
	rm whole/metrics.json
	assay record whole
	run -1 assay verify t
	has "$output" "item 7 is not the one that its task's rows"
}

@test "every honest selection of rows verifies, and says what was checked" {
	eight_items
	rows() { assay verify t --json | jq -c '.checked | [.rows, .rows_differing, .rows_unchecked]'; }
	for case in '3 --limit-instances 3' '8 --sample 4 --sample-seed 9 --repeats 2' \
		'16 --task ./t' '28 --task arithmetic' '10 --task capitals --sample 10'; do
		# shellcheck disable=SC2086 # flags
		create t ${case#* }
		same "$(rows)" "[${case%% *},0,null]"
	done
	head -2 t/rows.jsonl >rows.jsonl
	create t --dataset rows.jsonl
	same "$(rows)" '[0,0,"their rows are not stored with the run"]'

	piped() {
		rm -rf run
		assay resolve --task ./t --model exec/./model | assay expand | jq -c "$1" | assay render |
			assay predict --output run >/dev/null
		assay record run
	}
	piped 'select(.index < 6) | del(.index, .total)'
	has "$(assay verify t)" '6 taken as stored, since they were picked or numbered in a pipe'
	piped 'if .index > 5 then .row.target = .row.said else . end'
	same "$(rows)" '[6,2,null]'
	has "$(assay verify t)" '2 DIFFER'
}
