#!/usr/bin/env bats
# A run's directory that fills up, is tidied or is removed.
# shellcheck disable=SC2154 # run sets $stderr
load common

RUN=output/t_predictions/openai-m
create() { assay evaluation create --task ./t --model openai/m "$@"; }

judged_task() {
	echo_task t "$1"
	sed -i '/^verification/d' t/task.yaml
	echo 'verification: {method: judge, judge: {model: openai/judge, rubric: Is it fine?}}' >>t/task.yaml
}

# on_small_disk SIZE ARGUMENT...: a run that fills a disk of that size, and then its resume.
on_small_disk() {
	mkdir small
	unshare -Urm mount -t tmpfs small small || skip 'a file system cannot be mounted here'
	# shellcheck disable=SC2016 # for the inner shell to expand
	unshare -Urm sh -c 'mount -t tmpfs -o "size=$1" small small; shift
		"$@" 2>first; echo $? >status; mount --options-mode ignore -o remount,size=200m small; "$@"' - "$1" \
		assay evaluation create --task ./t --model openai/m --output small/run "${@:2}"
	same "$(cat status)" 3
	has "$(cat first)" 'No space left'
	lacks "$(cat first)" 'asked for again'
	same "$(compgen -G "$ASSAY_CACHE/assay-replies-*")" ''
	assay verify t --quiet
}

@test "a full disk loses no reply, however many large ones are in flight" {
	serve
	echo_task t 120
	rules "{\"content\": \"$(printf '%050000d' 0)\", \"delay\": 0.2}"
	on_small_disk 1m -j 100
	has "$(cat first)" "are kept in '$ASSAY_CACHE/assay-replies-"
	same "$(calls)" 120
}

@test "a full disk loses no judge's reply" {
	serve
	judged_task 60
	rules "{\"match\": \"<answer-\", \"content\": \"$(printf '%050000d' 0)\\nVERDICT: PASS\", \"delay\": 0.2}"
	on_small_disk 1m -j 40
	same "$(calls)" 120
}

@test "a recorded run stays as it was committed, whatever is tidied out of its directory" {
	serve
	judged_task 3
	rules '{"match": "<answer-", "content": "VERDICT: PASS"}'
	for tidy in "rm $RUN/prediction_*" "rm $RUN/judgement_* $RUN/metrics.json" "rm -r $RUN/tasks" \
		"rm $RUN/scores.jsonl" "sed -i s/q1/q7/ $RUN/prediction_1.json"; do
		create --quiet
		id=$(jq -r .run_id $RUN/run_meta.json)
		commit=$(git rev-parse assay/runs/t/openai-m)
		eval "$tidy"
		create --quiet
		same "$(assay evaluation get "$id" --json | jq -r .commit)" "$commit"
	done
	has "$(cat $RUN/earlier/*/prediction_1.json)" q7
}

@test "record refuses totals that the replies belie, and puts back replies that a commit has" {
	serve
	echo_task t 3
	create --no-record --quiet --output run
	cp -R run good
	sed -i s/q1/q7/ run/prediction_1.json
	refused "item 1 in 'run' is not the one that was scored" assay record run
	rm run/prediction_1.json
	refused "item 1 in 'run' has been removed" assay record run
	commit=$(assay record good)
	same "$(assay record run)" "$commit"
}

@test "record scores the replies that a pipe left without verdicts" {
	serve
	echo_task t 3
	assay resolve --task ./t --model openai/m | assay expand | assay render |
		assay predict --output run >replies
	run -3 assay score --output run < <(head -1 replies)
	assay record run
	same "$(assay verify t --json | jq .checked.replies)" 3
}

@test "an unfinished run whose replies were all tidied away buys none of them again" {
	serve
	echo_task t 4
	rules '{"match": "q3", "status": 400, "times": 1}'
	run -3 create
	rm $RUN/prediction_*
	create --quiet
	same "$(calls)" 5
}

@test "a run whose directory is removed under it does not say that its replies are kept" {
	serve
	echo_task t 2
	rules "{\"match\": \"q1\", \"hold\": \"$SCRATCH/go\"}"
	create >log 2>&1 3>&- &
	await test -e $RUN/prediction_0.json
	rm -r output
	touch "$SCRATCH/go"
	wait $! || same $? 3
	has "$(cat log)" "removed the run's directory"
	lacks "$(cat log)" kept
}
