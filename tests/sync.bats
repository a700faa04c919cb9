#!/usr/bin/env bats
load common
load registry

branches() { git -C "$SCRATCH/$1" for-each-ref --format='%(refname:short)' refs/heads refs/tags | xargs; }

@test "teammates who pushed different things and ran the same evaluation both keep their work" {
	for name in ann bob; do
		teammate "$name"
		# In this order, since the same push within one second would be one commit to both.
		pushed "$name" 1.0.0
		pushed shared 1.0.0
		assay task publish -q "$name"
		assay evaluation create -q nightly --task shared -m exec/cat
	done
	as ann assay sync
	assay task delete -y shared@1.0.0
	assay sync
	as ann assay sync
	for name in ann bob; do
		cd "$SCRATCH/$name"
		same "$(tasks)" 'acme/ann@1.0.0 acme/bob@1.0.0 acme/shared@1.0.0'
		same "$(git ls-tree --name-only assay/public:acme/tasks | xargs)" 'ann bob'
		same "$(assay evaluation list --json | jq length)" 2
		same "$(assay sync)" 'acme: nothing new'
		git fsck --strict
	done
	same "$(as ann tip)" "$(as bob tip)"

	# A deletion and an unpublishing travel too, past what the other did meanwhile.
	as ann assay task delete -y shared@1.0.0
	as ann assay task unpublish -q ann
	as ann assay sync
	pushed ann 2.0.0 private
	assay sync
	same "$(tasks)" 'acme/ann@2.0.0 acme/bob@1.0.0'
	lacks "$(git log -p assay/public)" private
	task shared 1.0.0 other
	refused 'was once pushed' assay task push "$SCRATCH/tasks/shared"
}

@test "a clash is named and loses nothing, and the runs are shared all the same" {
	teammate ann
	set_of web acme/a
	assay sync
	teammate bob
	assay sync
	for name in ann bob; do
		cd "$SCRATCH/$name"
		pushed one 1.0.0 "by $name"
		assay task-set add web "acme/$name"
	done
	as ann assay sync
	assay evaluation create -q --task one -m exec/cat
	ours=$(tip) theirs=$(as ann tip)
	run -2 assay sync
	has "$output" $'\n  task set acme/web\n  task acme/one@1.0.0'
	has "$output" "--at ${theirs:0:12}"
	same "$(tip) $(as team.git tip)" "$ours $theirs"
	has "$(branches team.git)" assay/runs/one/exec-cat
	has "$(assay task info one --at "$theirs")" 'by ann'
	run -2 assay sync --prefer ours
	pushed one 1.0.1 'by bob'
	assay sync --prefer theirs
	has "$(assay task info one@1.0.0)" 'by ann'
	has "$(members web)" acme/ann
	has "$(members web --at "$ours")" acme/bob

	as ann assay task-set remove web acme/a
	as ann assay sync
	assay task-set add web acme/last
	assay sync --prefer ours
	as ann assay sync
	same "$(as ann members web)" 'acme/a not_found null, acme/ann not_found null, acme/last not_found null'
}

@test "a push that loses the race with a teammate's is made again" {
	teammate ann
	pushed first 1.0.0
	teammate bob
	pushed second 1.0.0
	mkdir .git/hooks
	# shellcheck disable=SC2016 # for the script
	script .git/hooks/pre-push 'rm "$0"' 'unset GIT_DIR' "assay sync -q --repo '$SCRATCH/ann'"
	assay sync
	same "$(as team.git git ls-tree --name-only assay/registry:acme/tasks | xargs)" 'first second'
}

@test "a shallow clone is told to fetch, and origin gets nothing until it is bound" {
	teammate ann
	user_git commit -q --allow-empty -m one
	user_git commit -q --allow-empty -m two
	git push -q "$SCRATCH/team.git" main
	pushed one 1.0.0
	set_of web acme/one
	assay sync
	# libgit2 1.5 leaks when it opens a repository of the format that partial clones have.
	ASAN_OPTIONS+=:detect_leaks=0
	git -C "$SCRATCH/team.git" config uploadpack.allowFilter true
	git clone -q --filter=blob:none "file://$SCRATCH/team.git" "$SCRATCH/partial"
	refused 'this is a partial clone' as partial assay task list
	git clone -q --depth 1 --filter=blob:none "file://$SCRATCH/team.git" "$SCRATCH/ci"
	cd "$SCRATCH/ci"
	refused "assay sync --fetch-only" assay resolve --task-set acme/web
	assay sync --fetch-only
	assay evaluation create -q --task-set web -m exec/cat
	same "$(git rev-list --count main)" 1
	git tag mine
	run -0 assay sync
	has "$output" 'nothing is sent there'
	same "$(branches team.git)" 'assay/registry main'
	assay remote add acme origin
	assay sync
	same "$(branches team.git)" 'assay/registry assay/runs/web/exec-cat main'
}

@test "the public remote gets assay/public alone, and no slip sends it more" {
	bare public.git
	teammate ann
	pushed open 1.0.0
	pushed secret 1.0.0
	assay task publish -q open
	assay evaluation create -q --task secret -m exec/cat
	refused 'cannot be both' assay remote add --public ../team.git
	refused 'cannot be both' assay remote add --public "file://$SCRATCH/team.git/"
	assay remote add --public ../public.git
	assay sync
	run ! git -C "$SCRATCH/public.git" cat-file -e "$(tip assay/registry:acme/tasks/secret)"

	repository beta beta
	pushed theirs 1.0.0
	assay remote add acme "$SCRATCH/public.git"
	refused 'gets none of your private branches' assay sync --org acme
	repository bob acme
	pushed mine 1.0.0
	assay remote add acme "$SCRATCH/public.git"
	refused 'gets none of your private branches' assay sync
	# Nor does a registry that is behind withdraw what a teammate has published.
	assay remote remove acme
	assay remote add --public "$SCRATCH/public.git"
	refused 'changes that your registry has not seen' assay sync
	same "$(branches public.git)" assay/public
	same "$(as public.git tip assay/public)" "$(as ann tip assay/public)"
}

@test "what was withdrawn before it was sent never leaves, and what was sent keeps its history" {
	bare public.git
	repository ann acme
	assay remote add --public ../public.git
	pushed open 1.0.0
	pushed zebra 1.0.0
	assay task publish -q zebra
	assay task unpublish -q zebra
	assay sync
	same "$(branches public.git)" ''
	assay task publish -q open
	assay sync
	sent=$(tip assay/public)

	bare team.git
	assay remote add acme ../team.git
	pushed open 2.0.0 zebra
	assay task delete -y open@2.0.0
	pushed open 2.0.1
	set_of web acme/open acme/zebra
	assay task-set publish -q web
	assay task-set remove web acme/zebra
	assay sync
	public=$(as public.git git log -p assay/public)
	has "$public" 'open 2.0.1'
	lacks "$public" zebra
	git merge-base --is-ancestor "$sent" "$(as public.git tip assay/public)"
	assay sync
	same "$(assay sync)" $'acme: nothing new\npublic: nothing new'
}

@test "a run that a teammate finished is not paid for again, nor hidden by the older attempt" {
	serve
	rules '{"prompt": "q1", "status": 500, "body": "down", "times": 1}' \
		'{"prompt": "q2", "status": 500, "body": "down", "times": 3}'
	teammate ann
	echo_task quiz 3
	run -3 assay evaluation create --task ./quiz -m openai/m --retries 0
	assay sync
	teammate bob
	assay sync
	run -3 assay evaluation retry quiz --retries 0
	assay sync
	as ann assay sync
	forget_calls
	run -3 as ann assay evaluation create --task ./quiz -m openai/m --retries 0
	same "$(requests .prompt)" q2

	assay evaluation retry quiz
	assay sync
	cd "$SCRATCH/ann"
	assay sync
	passed() { assay evaluation list --json | jq -c '[.[].metrics.passed]'; }
	same "$(passed)" '[3]'
	assay evaluation create --task ./quiz -m openai/m --fresh
	same "$(passed)" '[3,3]'
}

@test "a remote speaks only for its org, cannot change a version, and goes when it is removed" {
	repository acme acme
	pushed one 1.0.0
	ASSAY_ORG=gamma pushed other 1.0.0
	ASSAY_ORG=beta pushed planted 1.0.0
	assay task publish -q one
	assay task publish -q other --org gamma
	assay task publish -q planted --org beta
	repository beta beta
	assay remote add acme ../acme
	assay sync
	same "$(tasks --include-public)" acme/one@1.0.0
	run ! git cat-file -e "$(as acme tip)"
	# --at reads another org as it was on that commit's date.
	dated() { GIT_COMMITTER_DATE="$1 00:00Z" user_git commit-tree -m "$1" 'refs/assay/orgs/acme^{tree}'; }
	refused 'unknown task' assay task info acme/one --at "$(dated 2001-01-01)"
	assay task info acme/one --at "$(dated 2099-01-01)"

	as acme git branch -q -D assay/registry assay/public
	as acme pushed one 1.0.0 swapped
	as acme assay task publish -q one
	refused 'acme/one@1.0.0 has other content than it had' assay sync
	lacks "$(assay task info acme/one)" swapped
	assay remote remove acme
	same "$(tasks --include-public)$(git for-each-ref)" ''
}

@test "a fetched tree with a bad name, a link or a newer format is refused, and none of it is seen" {
	repository acme acme
	repository beta beta
	assay remote add acme ../acme
	printf -v long 'x%04999d' 0
	while read -r mode path message; do
		path=${path/LONG/$long}
		as acme forge assay/public "$mode" "acme/${path//_/ }"
		refused "$message" assay sync
	done <<-'END'
		100644 tasks/../1.0.0/x '..' is not a valid name
		100644 tasks/.git/1.0.0/x '.git' is not a valid name
		100644 tasks/a_b/1.0.0/x 'a b' is not a valid name
		100644 task-sets/A.yaml 'A' is not a valid task set name
		100644 tasks/one/../x '..' is not a valid version
		100644 tasks/one/1.0.0/..|..|x '../../x', which is no safe name
		100644 tasks/one/1.0.0/.GIT/config '.GIT', which is no safe name
		100644 tasks/one/1.0.0/.gitmodules '.gitmodules', which is no safe name
		100644 tasks/LONG/1.0.0/x is longer than the limit
		100644 task-sets/LONG.yaml is longer than the limit
		100644 tasks/one/1.0.0-LONG/x is not a valid version
		100644 tasks/one/1.0.0/LONG which is no safe name
		100644 task-sets/.yaml '' is not a valid task set name
		100644 tasks//1.0.0/x empty filename
		100644 tasks/one/1.0.0/ empty filename
		120000 tasks/one/1.0.0/link the link 'link'
		120000 task-sets/web.yaml it is no plain file
	END
	as acme forge assay/public 100644 acme/tasks/one/1.0.0/x 2
	refused 'has format 2' assay sync
	same "$(ls -A)$(git for-each-ref refs/assay/orgs refs/heads)" .git

	as acme git branch -q -D assay/public
	as acme forge assay/registry 120000 acme/tasks/one/1.0.0/link
	repository bob acme
	assay remote add acme ../acme
	refused "the link 'link'" assay sync
	same "$(branches bob)" ''
}

@test "remotes are listed without their passwords, and one that fails does not stop the others" {
	refused 'there is no remote' assay sync
	assay remote add -q far https://me:hunter2@git.invalid/x.git
	same "$(assay remote list --json | jq -c .)" '[{"org":"far","role":"other","url":"https://***@git.invalid/x.git"}]'
	refused 'has another URL' assay remote add far elsewhere
	refused 'is no URL' assay remote add -- near --upload-pack=x
	assay remote add -q local git@git.invalid:us/evals.git
	refused 'cannot be both' assay remote add --public https://git.invalid/us/evals
	teammate ann
	assay remote add aaa "$SCRATCH/gone.git"
	pushed one 1.0.0
	run -2 assay sync
	has "$output" "the remote 'aaa'"
	same "$(branches team.git)" assay/registry
}

@test "what only the team ever had stays out of the history of a public remote that is added later" {
	teammate ann
	pushed open 1.0.0
	pushed zebra 1.0.0
	assay task publish -q open zebra
	assay sync
	assay task unpublish -q zebra
	assay sync
	bare public.git
	assay remote add --public ../public.git
	assay sync
	same "$(assay sync)" $'acme: nothing new\npublic: nothing new'

	# A teammate who has no public remote does the same, and another clone sends on.
	teammate bob
	assay sync
	pushed open 2.0.0 zebra
	assay sync
	assay task delete -y open@2.0.0
	pushed open 2.0.1
	assay sync
	git clone -q "$SCRATCH/team.git" "$SCRATCH/third"
	cd "$SCRATCH/third"
	assay remote add acme origin
	assay remote add --public ../public.git
	assay sync
	as ann assay sync
	same "$(as ann assay sync)" $'acme: nothing new\npublic: nothing new'
	lacks "$(as public.git git cat-file --batch-all-objects --batch | tr -d '\0')" zebra
	repository beta beta
	assay remote add acme ../public.git
	assay sync
	same "$(tasks --include-public)" acme/open@2.0.1

	as ann assay task publish -q zebra
	as ann assay sync
	assay sync
	same "$(tasks --include-public)" 'acme/open@2.0.1 acme/zebra@1.0.0'
}

# refuse_pushes TEST: the team's remote refuses a whole push if the shell test holds for a $ref and $new.
refuse_pushes() {
	mkdir -p "$SCRATCH/team.git/hooks"
	script "$SCRATCH/team.git/hooks/pre-receive" \
		"while read -r _ new ref; do if $1; then echo 'not here'; exit 1; fi; done"
}

@test "a branch that the remote refuses is named and left behind, and the others go" {
	bare public.git
	teammate ann
	assay remote add --public ../public.git
	pushed one 1.0.0
	assay task publish -q one
	assay evaluation create -q small --task one -m exec/cat
	id=$(assay evaluation create -q big --task one -m exec/cat --json | jq -r .run_id)
	# As the first release stored long replies.
	blob=$(head -c 101000000 /dev/zero | git -c core.compression=1 hash-object -w --stdin)
	tree=$({ git ls-tree assay/runs/big/exec-cat && printf '100644 blob %s\tlong.jsonl\n' "$blob"; } | git mktree)
	git update-ref refs/heads/assay/runs/big/exec-cat "$(user_git commit-tree -m big -m "Run-Id: $id" "$tree")"
	# shellcheck disable=SC2016 # for the hook
	refuse_pushes '[ "$ref" = refs/heads/assay/runs/big/exec-cat ]'
	git config core.compression 1
	run -2 --separate-stderr assay sync --json
	# shellcheck disable=SC2154 # run sets it
	has "$stderr" "assay/runs/big/exec-cat, with the run ${id:0:8};"
	has "$stderr" 'long.jsonl has 101 MB'
	has "$stderr" 'not here'
	same "$(jq -c '.[0].left_behind | map([.runs, .large_file.path])' <<<"$output")" "[[[\"$id\"],\"long.jsonl\"]]"
	same "$(branches team.git)" 'assay/public assay/registry assay/runs/small/exec-cat'
	same "$(branches public.git)" assay/public
	git branch -m assay/runs/big/exec-cat too-large
	assay sync

	# Nothing is published from a registry that the team lacks.
	# shellcheck disable=SC2016 # for the hook
	refuse_pushes '[ "$ref" = refs/heads/assay/registry ]'
	published=$(tip assay/public)
	pushed one 2.0.0
	assay evaluation create -q small --task one -m exec/cat
	run -2 assay sync
	same "$(as team.git tip assay/public) $(as public.git tip assay/public)" "$published $published"
	same "$(as team.git tip assay/runs/small/exec-cat)" "$(tip assay/runs/small/exec-cat)"
}

@test "a sync recovers from the lock files that a killed one left" {
	teammate ann
	pushed one 1.0.0
	assay evaluation create -q --task one -m exec/cat
	assay sync
	teammate bob
	mkdir .git/hooks
	# shellcheck disable=SC2016 # for the script
	script .git/hooks/reference-transaction '[ "$1" != prepared ] || kill -9 0'
	run ! setsid --wait assay sync
	rm .git/hooks/reference-transaction
	[ -n "$(find .git/refs/assay/incoming -name '*.lock')" ]
	touch .git/packed-refs.lock
	find .git -name '*.lock' -exec touch -d '-1 minute' {} +
	assay sync
	same "$(tasks)$(find .git -name '*.lock')" acme/one@1.0.0

	# After a sync that came to its end, this one is somebody else's; and so is a remote's.
	touch -d '-1 minute' .git/packed-refs.lock "$SCRATCH/team.git/refs/heads/assay/registry.lock"
	pushed two 1.0.0
	run -2 assay sync
	has "$output" 'remove it and sync again'
	[ -e .git/packed-refs.lock ]
}
