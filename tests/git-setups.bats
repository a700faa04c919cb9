#!/usr/bin/env bats
# Repositories that several users share, and other set-ups that git accepts.
load common
load registry

create() { assay evaluation create --task ./t --model exec/cat --quiet "$@"; }

teardown() {
	[ -z "${OUTSIDE-}" ] || rm -rf "$OUTSIDE"
	common_teardown
}

# Moves to a directory that other users can reach, with a copy of the programs.
among_users() {
	[ "$(id -u)" = 0 ] || skip 'only root can act as other users'
	need_program setpriv
	OUTSIDE=$(mktemp -d /tmp/assay-test-XXXXXX)
	chmod 777 "$OUTSIDE"
	mkdir "$OUTSIDE/bin"
	cp "$ASSAY_BUILD"/bin/assay{,-evaluation,-task} "$OUTSIDE/bin"
	# Libraries that are not the system's may lie in root's home.
	ldd "$OUTSIDE/bin/assay-evaluation" | awk '$3 ~ /^\// && $3 !~ /^(\/usr)?\/lib/ { print $3 }' |
		xargs -r cp -t "$OUTSIDE/bin"
	export HOME=$OUTSIDE
	cd "$OUTSIDE" || return
}

# user ID COMMAND...: runs it as that user, in the group 4200.
user() {
	PATH=$OUTSIDE/bin:/usr/bin:/bin LD_LIBRARY_PATH=$OUTSIDE/bin ASSAY_CACHE=$OUTSIDE/cache-$1 \
		ASAN_OPTIONS=detect_leaks=0 UBSAN_OPTIONS=halt_on_error=1 \
		setpriv --reuid "$1" --regid "$1" --groups 4200 "${@:2}"
}

@test "all that assay writes in a shared repository has the permissions that git gives" {
	bare team.git
	repository other other
	pushed theirs 1.0.0
	assay task publish -q theirs
	while read -r mask shared directories files; do
		umask "$mask"
		git init -q --template= --shared="$shared" "$SCRATCH/$shared"
		cd "$SCRATCH/$shared"
		echo_task t 2
		assay task push -q --public t
		create --output run
		assay remote add -q local ../team.git
		assay remote add -q other ../other
		assay sync -q
		same "$shared $(find .git -mindepth 1 -type d -printf '%m\n' | grep -o '...$' | sort -u)" "$shared $directories"
		same "$(find .git -type f -not -path '*/objects/*' -printf '%m\n' | sort -u)" "$files"
		same "$(find .git/objects -type f -printf '%m\n' | sort -u)" "${files//6/4}"
		same "$(stat -c %a run/run_meta.json)" "$(printf %o $((0666 & ~0$mask)))"
		rm -r ../team.git
		bare team.git
	done <<-'END'
		022 group 775 664
		077 all 775 664
		022 0640 750 640
		077 false 700 600
	END
}

@test "two users of a shared repository take turns with assay and git" {
	among_users
	git config --global safe.directory '*'
	install -d -o 4201 -g 4200 -m 2775 shared
	cd shared
	user 4201 git init -q --template= --shared=group
	echo_task t 2
	mkdir many
	seq 100 | split -l 1 - many/
	for id in 4201 4202 4201; do
		user "$id" assay evaluation create --task ./t --model exec/cat --quiet
		user "$id" assay task push -q t --name "by-$id"
	done
	user 4202 git add many
	same "$(git rev-list --count assay/runs/t/exec-cat)" 3
}

@test "another user's repository is used when git trusts it, and a home that cannot be read is no obstacle" {
	among_users
	user 4201 git init -q --template= own
	cd own
	refused 'belongs to another user' user 4202 assay task list
	GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory GIT_CONFIG_VALUE_0='*' user 4202 assay task list
	git config --global safe.directory '*'
	user 4202 assay task list --repo .

	echo_task t 1
	mkdir -m 700 ../closed
	HOME=$OUTSIDE/closed user 4201 assay evaluation create --task ./t --model exec/cat --quiet
	git rev-parse --verify assay/runs/t/exec-cat
}

@test "git's variables say where the repository is" {
	echo_task t 1
	bare apart.git
	bare team.git
	GIT_WORK_TREE=$PWD create one
	GIT_WORK_TREE=. GIT_DIR=../apart.git create two
	(
		export GIT_WORK_TREE=. GIT_DIR=../apart.git
		assay remote add -q local ../team.git
		assay sync -q
	)
	same "$(git -C ../team.git branch --format '%(refname:short)')" assay/runs/two/exec-cat
	mkdir ../linked
	cp .git/HEAD ../linked
	GIT_DIR=../linked GIT_COMMON_DIR=$PWD/.git create three
	# A hook is given the index, which may be of a kind that only git reads.
	git add t
	git update-index --split-index
	GIT_INDEX_FILE=.git/index create four
	same "$(git branch --format '%(refname:lstrip=4)' | xargs)" 'four/exec-cat one/exec-cat three/exec-cat'
}

@test "a full disk under the repository is named, whichever write meets it" {
	mkdir disk
	unshare -rm mount -t tmpfs none disk 2>/dev/null || skip 'mount namespaces are not allowed'
	echo_task t 0
	head -c 90000 /dev/urandom | base64 -w 4000 | sed 's/.*/{"q":"&","a":"a"}/' >t/rows.jsonl
	create --no-record --output run
	for size in 12 16 60 130 200 380 460; do
		refused 'No space left on device' unshare -rm sh -c \
			"mount -t tmpfs -o size=${size}k none disk && git init -q --template= disk && assay record run --repo disk"
		# shellcheck disable=SC2154 # refused sets it
		has "$stderr" 'the disk that holds the git repository'
	done
	assay record run
}
