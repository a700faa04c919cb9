#!/usr/bin/env bats
# shellcheck disable=SC2154 # run sets $stderr
load common
load reading

exported_run() {
	answering t number <<-'END'
		{"said": "It is 4.", "target": "4"}
		{"said": "It is 6.", "target": "5"}
		{"said": "crash", "target": "7"}
	END
	create t
	assay evaluation export t --format tree --output original
}

# differs TEXT FILE SED-SCRIPT: verify fails on a copy of the tree so edited, and says TEXT.
differs() {
	rm -rf tree
	cp -R original tree
	sed -i "$3" "tree/$2"
	run -1 --separate-stderr assay verify tree
	has "$stderr" "$1"
}

@test "a clone, and a tree outside any repository, verify without the task, a cache or the model" {
	exported_run
	git clone -q . ../clone
	mv original ../tree
	rm -rf t model output "$ASSAY_CACHE"
	cd ../clone
	run -0 assay verify t
	has "$output" '3 rendered again'
	cd "$SCRATCH"
	rm -rf work clone "$ASSAY_CACHE"
	same "$(assay verify tree --json | jq -c '[.verified, .checked.replies]')" '[true,2]'
	same "$(assay verify tree --quiet 2>&1)" ''
}

@test "a changed reply is named, even where its verdict stands" {
	exported_run
	differs 'item 1: its reply is not the one that was scored' predictions/0000.jsonl 's/It is 6/It is 5/'
	differs 'item 0: its reply is not the one that was scored' predictions/0000.jsonl 's/It is 4/Surely 4/'
	differs 'item 1: it has a verdict, but no reply' predictions/0000.jsonl 2d
	differs 'doubled' predictions/0000.jsonl 1p
	differs "item 1: its reply sets 'target'" predictions/0000.jsonl '2s/^{/{"target":"6",/'
}

@test "a changed target, row, prompt or task is named" {
	exported_run
	differs "item 1: it does not follow from its task and row: 'target' is stored as \"6\"" \
		snapshot/0000.jsonl '2s/"target":"5"/"target":"6"/2'
	differs 'item 1: its messages, row, target and verification have the digest' \
		snapshot/0000.jsonl '2s/"target":"5"/"target":"6"/g'
	differs "'messages[0].content'" snapshot/0000.jsonl '1s/"content":"It/"content":"Hint: it/'
	differs 'the files in tasks/t are not those of the task that ran' tasks/t/task.yaml s/number/includes/
}

@test "a changed figure, verdict, model or count is named" {
	exported_run
	differs "metrics.json: 'mean' is stored as 0.51, but comes out as 0.5" metrics.json '0,/"mean": 0.5/s//&1/'
	differs "'groups.topic.all.passed' is stored as 2" metrics.json '/^  "groups"/,/"passed"/s/"passed": 1/"passed": 2/'
	differs "'tasks.t.groups.topic.all.passed' is stored as 2" metrics.json '/"groups"/,/"passed"/s/"passed": 1/"passed": 2/'
	differs 'item 1: its verdict does not follow from its reply' scores/0000.jsonl '2s/"failed"/"passed"/'
	differs "names 'openai/better'" run_meta.json 's,"model": "exec/./model","model": "openai/better",'
	differs 'item 2: it is beyond the 2 items' run_meta.json 's/"total": 3/"total": 2/'
}

@test "a figure that was removed or made up is named, and a gate is not vouched for" {
	exported_run
	has "$(jq .added original/metrics.json)" 'metrics.tasks.*.groups'
	differs "'errors' is not stored, but comes out as 1" metrics.json '0,/"errors": 1,/{//d}'
	differs "'groups.topic.all.stderr' is not stored" metrics.json '/^  "groups"/,/"stderr"/{/"stderr"/d}'
	differs "'groups.topic.all' is not stored" metrics.json '/^  "groups"/,$s/"all"/"other"/'
	differs "item 1: its verdict does not follow from its reply: 'score' is not stored" \
		scores/0000.jsonl '2s/"score":0,//'
	sed -i 's/"assay_version": "[^"]*"/"gate": {"passed": true}, "assay_version": "99.0.0"/' original/run_meta.json
	differs "'median' is stored as 1, but nothing of that name comes out" metrics.json '1s/{/{"median": 1,/'
	has "$stderr" 'made by assay 99.0.0'
	run -0 assay verify original
	same "$(grep -w gate <<<"$output")" "  gate      not checked; 'assay evaluation compare' judges it again"
}

@test "a commit that was tampered with fails, and the one before it still verifies" {
	exported_run
	good=$(assay evaluation get t --json | jq -r .commit)
	sed -i '0,/"passed": 1/s//"passed": 2/' original/metrics.json
	GIT_INDEX_FILE=$SCRATCH/index git --work-tree=original add -A
	bad=$(user_git commit-tree -m Better "$(GIT_INDEX_FILE=$SCRATCH/index git write-tree)")
	run -1 --separate-stderr assay verify "$bad" --json
	same "$(jq -r .difference <<<"$output")" "metrics.json: 'passed' is stored as 2, but comes out as 1"
	assay verify "$good"
}

@test "a link in a stranger's tree is not followed" {
	exported_run
	mv original/predictions/0000.jsonl outside
	ln -s "$PWD/outside" original/predictions/0000.jsonl
	refused 'neither a plain file nor a directory' assay verify original
}

@test "a run that was scored by another rule, or made of bare prompts, says so" {
	echo '{"prompt": "It is 4.", "target": "4"}' | assay predict --model exec/cat --output run |
		assay score --method number --output run
	run -0 assay verify run
	has "$output" '1 came from no task'
	has "$output" "1 scored by a rule that was given to 'assay score'"
}

@test "a judge's stored replies are scored again, its failures included, and it is not asked" {
	serve
	rules '{"match": "plum", "content": "VERDICT: PASS"}' '{"match": "pear", "content": "Hard to say."}' \
		'{"status": 500, "body": "down"}'
	printf '{"said": "%s"}\n' plum pear fig | answering t 'judge, judge: {model: openai/j, rubric: A fruit.}'
	create t
	assay evaluation export t --format tree --output original
	forget_calls
	same "$(assay verify original --json | jq -c '[.verified, .checked.judged]')" '[true,3]'
	differs "item 0: its verdict does not follow from its reply: 'status'" judgements/0000.jsonl 1s/PASS/FAIL/
	sed -i 's/has no verdict of its own/is in other words/' original/scores/0000.jsonl
	assay verify original
	same "$(calls)" 0
}

@test "a run that a program scored verifies without that program" {
	script scorer 'echo 1'
	echo '{"prompt": "a"}' | assay predict --model exec/cat --output run | assay score --exec ./scorer --output run
	rm scorer
	assay verify run
}

@test "an agent's run verifies without a sandbox, and its transcript is shown and covered" {
	need_sandbox
	serve
	rules '{"content": "Done.", "script": ["echo plum >/tmp/result.txt; echo written"]}'
	assay evaluation create t --task flag-file-http --model openai/m
	assay evaluation export t --format tree --output original
	PATH=$ASSAY_BUILD/bin assay verify original
	differs 'item 0: its reply is not the one that was scored' predictions/0000.jsonl s/written/edited/
	run -0 assay evaluation get-sample t/0
	has "$output" $'[command]\necho plum >/tmp/result.txt; echo written\n\n[tool, exit 0]\nwritten'
	has "$output" $'[flag file]\nplum'
	has "$(assay report t)" '["tool, exit 0","written\n"]'
	same "$(assay evaluation export t --no-transcripts | jq -c '[.transcript, .output]')" '[null,"Done."]'
}
