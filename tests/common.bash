# shellcheck shell=bash
# What every test file loads. Each test starts in an empty git repository of its own, with a home
# and a cache of its own and none of the caller's keys. A file that defines setup or teardown calls
# common_setup or common_teardown there, and one that defines teardown_file, stop_started.

bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
DATA=${ASSAY_TEST_DATA:-$ROOT/../shared/data}
ASSAY_BUILD=${ASSAY_BUILD:-$ROOT/build}

STARTED=()

# A skip in setup_file skips each test of the file. Debian's bats would call it a failure, so there
# it is replaced by one that notes the reason for common_setup, and returns from every function up
# to and including setup_file.
if [ -z "${BATS_TEST_NAME-}" ]; then
	skip() {
		export FILE_SKIPPED=${1:-skipped}
		trap 'if [ "${FUNCNAME[0]}" = setup_file ]; then return 0; else return 1; fi' ERR
		return 1
	}
fi

common_setup() {
	SCRATCH=$BATS_TEST_TMPDIR
	[ -z "${FILE_SKIPPED-}" ] || skip "$FILE_SKIPPED"
	# bats notes a stack trace before every command. It is much cheaper to do that only for a test's
	# own lines, and not within the functions that they call.
	[ -z "${TEST_SHORT_TRACES-}" ] || set +T
	# shellcheck disable=SC2046 # one word for each name
	unset $(compgen -e | grep -vxE 'ASSAY_(BUILD|TEST_.*)' |
		grep -xE '(ASSAY_|GIT_|HF_|XDG_|MAKE).*|.*_(API_KEY|BASE_URL|proxy|PROXY)|MFLAGS|BUILD')
	export PATH=$ASSAY_BUILD/bin:$PATH HOME=$SCRATCH/home ASSAY_CACHE=$SCRATCH/cache
	export GIT_CONFIG_NOSYSTEM=1 GIT_CEILING_DIRECTORIES=$SCRATCH
	# A test that forgets its stand-in fails here, and reaches no real service.
	export OPENAI_BASE_URL=none://no-stand-in HF_ENDPOINT=none://no-stand-in
	# A sanitizer's report fails the test even where the program was meant to fail.
	export ASAN_OPTIONS=log_path=$SCRATCH/sanitizer UBSAN_OPTIONS=log_path=$SCRATCH/sanitizer
	export TSAN_OPTIONS=log_path=$SCRATCH/sanitizer
	export LSAN_OPTIONS=suppressions=$ROOT/tests/leaks.supp:print_suppressions=0
	mkdir "$HOME" "$SCRATCH/work"
	cd "$SCRATCH/work" || return
	git init -q --template= -b main
}

stop_started() {
	if [ ${#STARTED[@]} -gt 0 ]; then
		kill -9 "${STARTED[@]}" || true
		wait "${STARTED[@]}" || true
	fi 2>/dev/null
}

common_teardown() {
	stop_started
	if compgen -G "$SCRATCH/sanitizer.*" >/dev/null; then
		! grep -h -A 30 -E 'ERROR: |WARNING: Thread|runtime error' "$SCRATCH"/sanitizer.*
	fi
}

setup() { common_setup; }
teardown() { common_teardown; }
teardown_file() { stop_started; }

# background COMMAND...: starts it, sets $PID, and kills it when the test ends, or in setup_file,
# when the file does.
background() {
	"$@" 3>&- &
	PID=$!
	STARTED+=("$PID")
}

# await COMMAND...: waits until it succeeds, for $AWAIT_SECONDS (30) at most.
await() {
	local end=$((SECONDS + ${AWAIT_SECONDS:-30}))
	until "$@"; do
		[ "$SECONDS" -lt "$end" ] || {
			echo "gave up waiting for: $*" >&2
			return 1
		}
		sleep 0.02
	done
}

# serve [FLAG]...: starts the stand-in for a model server, and points openai/ at it.
serve() {
	rm -f "$SCRATCH/port"
	touch "$SCRATCH/rules" "$SCRATCH/requests"
	background "$ROOT/tests/server/model" --port-file "$SCRATCH/port" --rules "$SCRATCH/rules" \
		--log "$SCRATCH/requests" "$@"
	await test -s "$SCRATCH/port"
	SERVER=http://127.0.0.1:$(<"$SCRATCH/port")
	export OPENAI_BASE_URL=$SERVER/v1 OPENAI_API_KEY=test-key-0000-made-up
}

# rules [JSON]...: replaces the stand-in's rules, which tests/server/model describes.
rules() {
	printf '%s\n' "$@" >"$SCRATCH/rules.new"
	mv "$SCRATCH/rules.new" "$SCRATCH/rules"
}

# The stand-in's log: how many calls it has had, a jq filter over each, and starting it anew.
calls() { wc -l <"$SCRATCH/requests"; }
calls_reach() { [ "$(calls)" -ge "$1" ]; }
requests() { jq -rc "$1" "$SCRATCH/requests"; }
forget_calls() { : >"$SCRATCH/requests"; }

# echo_task DIR COUNT: a task whose prompts and targets are q0, q1 and so on, so that a model that
# repeats the prompt, as the stand-in does, gets them all right.
echo_task() {
	mkdir -p "$1"
	printf '%s\n' "name: ${1##*/}" 'version: 1.0.0' "instruction: '{{q}}'" \
		'dataset: {source: rows.jsonl}' "verification: {method: exact, target: '{{a}}'}" \
		>"$1/task.yaml"
	awk -v n="$2" 'BEGIN { for (i = 0; i < n; i++) printf "{\"q\":\"q%d\",\"a\":\"q%d\"}\n", i, i }' \
		>"$1/rows.jsonl"
}

# script FILE LINE...: writes a shell script.
script() {
	printf '%s\n' '#!/bin/sh' "${@:2}" >"$1"
	chmod +x "$1"
}

# git, with an identity for the commits that a test makes as the user.
user_git() { git -c user.name=test -c user.email=test@localhost "$@"; }

need_data() { [ -e "$DATA/$1" ] || skip "the public data '$1' is not in $DATA"; }
need_program() { command -v "$1" >/dev/null || skip "$1 is not installed"; }
# In many containers, and under some security modules, bubblewrap is there but cannot work.
sandbox_works() { bwrap --unshare-all --unshare-user --disable-userns --ro-bind / / --proc /proc true 2>/dev/null; }
need_sandbox() {
	need_program bwrap
	sandbox_works || skip 'bubblewrap cannot make namespaces here'
}
# For tests that cap or measure memory, or that take very long. A sanitizer multiplies both.
need_plain_build() { ! grep -q '__[at]san_init' "$ASSAY_BUILD/bin/assay" || skip 'built with a sanitizer'; }

# Assertions that say what they saw.
same() { [ "$1" = "$2" ] || mismatch "$1" 'exactly' "$2"; }
has() { [[ $1 == *"$2"* ]] || mismatch "$1" 'to hold' "$2"; }
lacks() { [[ $1 != *"$2"* ]] || mismatch "$1" 'not to hold' "$2"; }
mismatch() {
	printf 'got:\n%s\nexpected %s:\n%s\n' "$@" >&2
	return 1
}

# refused TEXT COMMAND...: it exits with 2, prints nothing on stdout, and has TEXT in its message,
# which is then in $stderr.
refused() {
	run --separate-stderr "${@:2}"
	# shellcheck disable=SC2154 # run sets these
	same "$status:$output" 2: && has "$stderr" "$1"
}
