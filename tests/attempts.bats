#!/usr/bin/env bats
# One run that is continued in several clones, and the order of runs when clocks disagree.
load common
load registry

# A model that notes each prompt in $SCRATCH/asked. It fails unless the item's number is in $ONLY,
# and answers wrongly if $WRONG is set.
setup() {
	common_setup
	# shellcheck disable=SC2016 # for the script
	script "$SCRATCH/model" 'read -r q' 'case " $ONLY " in *" ${q#q} "*) ;; *) exit 1 ;; esac' \
		"echo \"\$q\" >>'$SCRATCH/asked'" '[ -z "$HOLD" ] || until [ -e "$HOLD" ]; do sleep 0.02; done' \
		'echo "$WRONG$q"'
	MODEL=(--model "exec/$SCRATCH/model" --retries 0 --quiet)
	ALL='0 1 2 3 4 5'
}

# answer ITEMS VERB ARGUMENT...: runs `assay evaluation VERB` with a model that knows those items.
answer() { ONLY=$1 assay evaluation "${@:2}" "${MODEL[@]}" >/dev/null || [ $? = 3 ]; }
asked() { sort "$SCRATCH/asked" | xargs && : >"$SCRATCH/asked"; }
# What each listed run shows: its commit, how many items passed, and how many were scored.
shown() { assay evaluation list --json | jq -r '.[] | "\(.commit) \(.metrics.passed)/\(.metrics.scored)"'; }

# Ann has synced a run with item 0 answered, and Bob has it too.
share_partial_run() {
	teammate ann
	echo_task t 6
	answer 0 create --task ./t
	assay sync -q
	teammate bob
	echo_task t 6
	assay sync -q
	asked >/dev/null
}

@test "a complete attempt stands over a later partial one, and the clash is named" {
	share_partial_run
	answer "$ALL" retry t
	assay sync
	complete=$(shown)
	cd "$SCRATCH/ann"
	sleep 1 # so that this commit has the later time
	answer 1 retry t
	run -0 --separate-stderr assay sync --json
	# shellcheck disable=SC2154 # run sets it
	has "$stderr" "continued in two places: the commit ${complete:0:12} stands (1.0000 on 6 of 6 items)"
	same "$(jq -r '.[0].clashes[]' <<<"$output")" "run $(assay evaluation get t --json | jq -r .run_id)"
	same "$(shown)" "$complete"
	same "$(git show "$(git branch --format '%(refname)' --list 'assay/runs/*'):metrics.json" | jq .passed)" 6
	same "$(assay sync 2>&1)" 'acme: nothing new'
	same "$(assay record output/*/*)" "${complete% *}"

	git clone -q "$SCRATCH/team.git" "$SCRATCH/third"
	cd "$SCRATCH/third"
	same "$(shown)" "$complete"
	asked >/dev/null
	answer "$ALL" retry t
	same "$(asked)" ''
}

@test "of two complete attempts the first one shared stands in every clone, and stays" {
	share_partial_run
	WRONG=no answer "$ALL" retry t
	cd "$SCRATCH/ann"
	answer "$ALL" retry t
	assay sync
	first=$(shown)
	id=$(assay evaluation get t --json | jq -r .run_id)
	for name in bob ann; do
		cd "$SCRATCH/$name"
		has "$(assay sync 2>&1)" 'continued in two places'
		same "$(shown)" "$first"
		has "$(assay evaluation get "$id" 2>&1)" 'has 0.1667 on 6 of 6 items'
	done
	cd "$SCRATCH/bob"
	answer "$ALL" create --task ./t
	assay sync
	as ann assay sync
	same "$(shown | tail -1) $(as ann shown | tail -1)" "$first $first"
	assay verify "$id"
}

@test "a retry takes the replies of both partial attempts, in any clone" {
	share_partial_run
	answer '1 2 3' retry t
	assay sync
	cd "$SCRATCH/ann"
	WRONG=no answer '3 4' retry t
	assay sync
	teammate third
	for name in third ann bob; do
		cd "$SCRATCH/$name"
		assay sync --fetch-only
		asked >/dev/null
		answer "$ALL" retry t
		same "$name $(asked) $(shown | cut -d ' ' -f 2)" "$name q5 5/6"
		assay verify t
	done
}

@test "replies that only a directory has are kept when a teammate's commit arrives" {
	share_partial_run
	cp -R "$SCRATCH/ann/output" "$SCRATCH/ann/copy"
	answer '1 2' retry t
	assay sync
	cd "$SCRATCH/ann"
	# One directory has come less far than the commit, and the other further.
	answer 3 create --task ./t --no-record
	WRONG=no answer '2 3 4' create --task ./t --no-record --output copy/*/*
	assay sync
	cp -R .git ../copy.git
	asked >/dev/null
	answer "$ALL" create --task ./t
	same "$(asked)" 'q4 q5'
	ASSAY_REPO=../copy.git answer "$ALL" create --task ./t --output copy/*/*
	same "$(asked) $(jq .passed copy/*/*/metrics.json)" 'q5 4'
}

@test "an attempt that was under way when a complete one arrived does not hide it" {
	share_partial_run
	answer "$ALL" retry t
	assay sync
	complete=$(shown)
	cd "$SCRATCH/ann"
	asked >/dev/null
	HOLD=$PWD/go WRONG=no background answer 1 retry t
	await test -s "$SCRATCH/asked"
	assay sync
	touch go
	wait "$PID"
	same "$(shown)" "$complete"
	assay sync
	as bob assay sync
	same "$(as bob shown)" "$complete"
}

# redate DATE DIR: records the run in DIR as a machine whose clock says DATE would have.
redate() {
	local branch
	jq --arg date "$1.000000Z" '.run_date = $date' "$2/run_meta.json" >meta && mv meta "$2/run_meta.json"
	assay record "$2" >/dev/null
	branch=$(git branch --format '%(refname)' --list 'assay/runs/*')
	git update-ref "$branch" "$(git cat-file commit "$branch" |
		sed -E "/^committer /s/[0-9]+ [-+][0-9]{4}$/$(date -ud "$1" +%s) +0000/" |
		git hash-object -t commit -w --stdin)"
}

@test "runs are in the order of their branch when a clock was fast or slow, with a warning" {
	echo_task t 6
	future=$(date -ud '+1 hour' +%FT%T) past=$(date -ud '-1 hour' +%FT%T)
	for wrong_clock in "good $future" "bad $past"; do
		rm -rf .git good bad output
		git init -q --template=
		answer "$ALL" create --task ./t --no-record --output good
		WRONG=no answer "$ALL" create --task ./t --no-record --output bad
		for name in good bad; do
			if [ "$name" = "${wrong_clock% *}" ]; then
				redate "${wrong_clock#* }" "$name"
			else
				assay record "$name" >/dev/null
			fi
		done
		run -1 assay evaluation compare t~1 t --fail-on-regression
		has "$output" 'counts as the later one, though its date is earlier'
		run -0 --separate-stderr assay evaluation list --json
		same "$(jq -c 'map(.metrics.passed)' <<<"$output")" '[0,6]'
		has "$stderr" 'a clock was wrong'
		same "$(assay evaluation list --limit 1 --json | jq -c 'map(.metrics.passed)')" '[0]'
		WRONG=no ONLY=$ALL assay evaluation create --task ./t "${MODEL[@]}" --baseline t --max-drop 0.1
	done
}

@test "a retry or a rescore leaves an older run in its place, and a date in the future is warned of" {
	echo_task t 6
	answer 0 create --task ./t --output old
	WRONG=no answer "$ALL" create --task ./t --output new
	answer "$ALL" retry old
	echo "description: mended" >>t/task.yaml
	assay evaluation rescore old --task ./t --quiet
	run -0 assay evaluation list --json
	same "$(jq -c 'map([.metrics.passed, .rescore != null])' <<<"$output")" '[[0,false],[6,true],[6,false]]'

	answer "$ALL" create --task ./t --no-record --output fast
	redate 2099-01-01T00:00:00 fast
	assay evaluation create --task ./t --model exec/cat --quiet
	has "$(assay evaluation compare t~1 t 2>&1)" 'lies in the future'
}
