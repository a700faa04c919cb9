#!/usr/bin/env bats
load common
load registry

setup() {
	common_setup
	git config assay.org acme
}

@test "a version never changes, even after it is deleted" {
	pushed one 1.0.0 first
	before=$(tip)
	same "$(assay task push "$SCRATCH/tasks/one")" 'acme/one@1.0.0 is unchanged'
	same "$(tip)" "$before"
	task one 1.0.0 second
	touch "$SCRATCH/tasks/one/task.yaml~"
	refused 'raise the version' assay task push --force "$SCRATCH/tasks/one"
	# shellcheck disable=SC2154 # run sets it
	has "$stderr" $'\n  task.yaml  (changed)\n  task.yaml~  (new)\n'
	rm "$SCRATCH/tasks/one/task.yaml~"
	refused 'pass --yes' assay task delete one@1.0.0 </dev/null
	refused "name one, as in 'acme/one@1.0.0'" assay task delete -y one@1.0.0 one
	refused "leave '@1.0.0' out" assay task publish one one@1.0.0
	same "$(tip)" "$before"
	assay task delete -y one@1.0.0 -m 'It leaked.'
	refused "unknown task 'one'" assay task info one
	refused 'was once pushed with other content' assay task push "$SCRATCH/tasks/one"
	pushed one 1.0.0 first
	same "$(git log --format='%s%b' assay/registry | xargs)" \
		'Restore task acme/one@1.0.0 Delete task acme/one@1.0.0It leaked. Push task acme/one@1.0.0'
	same "$(git status --porcelain)" ''
}

@test "the latest version is the highest in semver order, now and at an earlier commit" {
	pushed one 1.9.0
	for version in 1.10.0 1.10.0-rc.10 1.10.0-rc.9 1.2.0; do pushed one "$version"; done
	same "$(assay task info one@latest --json | jq -r '.version, .versions[]' | xargs)" \
		'1.10.0 1.10.0 1.10.0-rc.10 1.10.0-rc.9 1.9.0 1.2.0'
	same "$(tasks --at assay/registry~4)" acme/one@1.9.0
	same "$(assay resolve --task one --at assay/registry~4 | jq -r '.task | .version, .source' | xargs)" \
		'1.9.0 registry'
	refused 'the highest version here is 1.10.0' assay resolve --task one@3.0.0
	refused 'names no commit' assay task list --at yesteryear
}

@test "pull gives back the files that were pushed, and replaces only a task, when told to" {
	task one 1.0.0
	cd "$SCRATCH/tasks/one"
	mkdir 'sub dir'
	printf '\0\377' >'sub dir/東京.bin'
	script run.sh true
	echo '# About' >README.md
	cd "$SCRATCH/work"
	assay task push "$SCRATCH/tasks/one"
	assay task pull acme/one
	diff -r one "$SCRATCH/tasks/one"
	[ -x one/run.sh ]
	same "$(assay task info one --readme)" '# About'
	touch one/stale one/.env
	refused 'pass --force' assay task pull one
	refused "would remove 'one/.env'" assay task pull one --force
	rm one/.env
	assay task pull one --force
	diff -r one "$SCRATCH/tasks/one"
	refused 'current directory' assay task pull one --force --output .
	refused 'is there already' assay task pull one --force --output "$SCRATCH/tasks"
}

@test "validate recurses, exits 1 on errors, and on warnings under --strict; push refuses errors" {
	echo_task tasks/good 2
	echo_task tasks/deep/untargeted 1
	echo '{"q": "x"}' >>tasks/deep/untargeted/rows.jsonl
	mkdir tasks/.hidden
	echo '[' >tasks/.hidden/task.yaml
	run -1 assay task validate tasks --json
	same "$(jq -r '.[] | "\(.path) \(.valid)"' <<<"$output" | xargs)" \
		'tasks/deep/untargeted false tasks/good true'
	has "$output" 'line 2'
	run -0 assay task validate tasks/good
	run -1 assay task validate tasks/good --strict
	refused 'line 2' assay task push tasks
	same "$(git for-each-ref)" ''

	mv tasks/good/rows.jsonl tasks
	sed -i 's|rows.jsonl|../rows.jsonl|' tasks/good/task.yaml
	refused "'../rows.jsonl' lies outside" assay task push tasks/good --skip-validate
	sed -i 's|../rows.jsonl|"dataset://rows:1.0.0"|' tasks/good/task.yaml
	refused 'write dataset://ORG/rows:1.0.0' assay task push tasks/good
}

@test "init makes tasks that validate and push, and writes over nothing" {
	printf 'question,answer\nsame,same\n' >rows.csv
	assay task init quiz --dataset rows.csv --input question --target answer
	assay task init hunt --tag web --initial-version 2.0.0
	refused 'is there already' assay task init hunt
	refused 'name it with --dataset' assay task init other --input question
	assay task push quiz hunt
	same "$(tasks --tag web)" acme/hunt@2.0.0
	rm -r quiz rows.csv
	same "$(assay evaluation create --task quiz -m exec/cat --json | jq .metrics.passed)" 1
}

@test "the caller's org is the flag, the variable, the setting, the only one here, or local" {
	git config --unset assay.org
	whose() { assay task push --json "$SCRATCH/tasks/one" "$@" | jq -r .org; }
	task one 1.0.0
	same "$(whose --org first)" first
	same "$(whose)" first
	git config assay.org second
	same "$(whose)" second
	same "$(ASSAY_ORG=third whose)" third
	same "$(ASSAY_ORG=third whose --org first)" first
	git config --unset assay.org
	same "$(whose)" local
	refused 'built-in tasks' assay task push --org assay "$SCRATCH/tasks/one"
	refused 'is not in your org' assay task publish first/one
}

@test "names that could lead elsewhere are refused by name, and nothing is written" {
	task one 1.0.0
	long=$(printf 'x%.0s' {1..5000})
	for name in ../x .git 'a b' A '' "$long"; do
		shown="'${name:0:20}"
		refused "$shown" assay task init -- "$name"
		refused "$shown" assay task-set init -- "$name"
		refused "$shown" assay remote add -- "$name" "$SCRATCH/nowhere"
		refused "$shown" assay task-set add web "acme/$name@1.0.0"
		sed -i "1c name: '$name'" "$SCRATCH/tasks/one/task.yaml"
		refused "$shown" assay task push "$SCRATCH/tasks/one"
	done
	task one 1.0.0
	refused "'../x' is not a valid org" assay task push --org ../x "$SCRATCH/tasks/one"
	refused "'../x' is not a valid task name" assay task push --name ../x "$SCRATCH/tasks/one"
	echo secret >"$SCRATCH/outside"
	ln -s ../../outside "$SCRATCH/tasks/one/link"
	refused "one/link' leads out of the task's folder" assay task push "$SCRATCH/tasks/one"
	same "$(ls -A)$(git for-each-ref)" .git
	[ ! -e ../x ]
}

@test "a registry that was cloned is checked before any of it is written" {
	for entry in '100644 ../x' '100644 ..|x' '100644 .git/config' '120000 link'; do
		forge assay/registry "${entry% *}" "acme/tasks/one/1.0.0/${entry#* }"
		refused 'acme/one@1.0.0 holds' assay task pull one --output out/one
		refused 'acme/one@1.0.0 holds' assay resolve --task one
	done
	same "$(ls -A)" .git
	same "$(find "$ASSAY_CACHE" -type f ! -name CACHEDIR.TAG)" ''
}

@test "a registry of a newer format is refused by name, and left as it is" {
	forge assay/registry 100644 acme/tasks/one/1.0.0/task.yaml 2
	before=$(tip)
	task two 1.0.0
	refused 'assay/registry has format 2' assay task list
	refused 'upgrade assay' assay task push "$SCRATCH/tasks/two"
	same "$(tip)" "$before"
}

@test "32 processes that push at once all land" {
	for i in {1..32}; do task "t$i" 1.0.0; done
	printf '%s\0' "$SCRATCH"/tasks/* | xargs -0 -n 1 -P 32 assay task push -q --public
	same "$(tasks --org other --include-public | wc -w)" 32
	same "$(git rev-list --count assay/registry)" 64
	same "$(git ls-tree assay/public:acme/tasks | wc -l)" 32
	git fsck --strict
}

@test "a push that is killed at any moment leaves the registry as before or as after" {
	pushed one 1.0.0
	assay task publish -q one
	landed=0 lost=0
	for ((ms = 2; landed < 3; ms += 1 + ms / 8)); do
		before=$(tip)
		task one "1.$ms.0"
		timeout --foreground -s KILL "${ms}e-3" assay task push -q "$SCRATCH/tasks/one" || true
		if [ "$(tip)" = "$before" ]; then
			lost=$((lost + 1))
		else
			same "$(git diff --name-status "$before" assay/registry)" \
				"A	acme/tasks/one/1.$ms.0/task.yaml"
			landed=$((landed + 1))
		fi
	done
	[ "$lost" -gt 0 ]
	git fsck --strict

	# The worst moments: git's lock is held, or only one of the two branches has moved.
	rm -f .git/refs/heads/assay/*.lock
	git update-ref refs/heads/assay/public "$(git rev-list --max-parents=0 assay/public)"
	touch -d '1 minute ago' .git/refs/heads/assay/{public,registry}.lock
	pushed two 1.0.0
	same "$(tip assay/public:acme/tasks/one)" "$(tip assay/registry:acme/tasks/one)"
}

@test "many names are published in one commit, and a mistake in one changes nothing" {
	pushed one 1.0.0
	pushed two 1.0.0
	pushed three 1.0.0
	assay task publish -q one
	before=$(tip)
	refused "unknown task" assay task publish two absent
	same "$(assay task publish one two three acme/two --json | jq -c 'map(.changed)')" '[false,true,true,false]'
	same "$(git log --format=%B "$before..assay/registry")" \
		$'Publish 2 tasks\n\nPublish task acme/two\nPublish task acme/three'
	assay task unpublish -q one three
	same "$(git ls-tree --name-only assay/public:acme/tasks)" two
}
