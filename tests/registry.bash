# shellcheck shell=bash
# What the tests of the registry share. Load common first.

# task NAME VERSION [PROMPT [TARGET]]: writes a task of one item to $SCRATCH/tasks/NAME. A model that
# repeats the prompt gets it right, unless TARGET differs. The target "-" leaves verification out.
task() {
	local folder=$SCRATCH/tasks/$1 prompt=${3:-$1 $2}
	mkdir -p "$folder"
	printf '%s\n' "name: $1" "version: $2" "instruction: $prompt" >"$folder/task.yaml"
	[ "${4-}" = - ] || echo "verification: {method: exact, target: ${4:-$prompt}}" >>"$folder/task.yaml"
}

# pushed NAME VERSION [PROMPT [TARGET]]: writes such a task and pushes it.
pushed() {
	task "$@"
	assay task push -q "$SCRATCH/tasks/$1"
}

# set_of NAME MEMBER...: creates or replaces a set.
set_of() {
	{
		printf 'name: %s\nmembers:\n' "$1"
		printf '  - %s\n' "${@:2}"
	} >"$SCRATCH/task-set.yaml"
	assay task-set push -q "$SCRATCH/task-set.yaml"
}

# members SET [OPTION]...: "REF RESOLUTION VERSION" for each, joined by commas.
members() {
	assay task-set info --json "$@" | jq -r '[.members[] | "\(.ref) \(.resolution) \(.version)"] | join(", ")'
}

# tasks [OPTION]...: the references that `task list` gives, without the built-in ones.
tasks() { assay task list --json "$@" | jq -r '[.[] | select(.org != "assay").ref] | join(" ")'; }

# repository NAME ORG: makes $SCRATCH/NAME for that org, and goes there.
repository() {
	git init -q --template= -b main "$SCRATCH/$1"
	cd "$SCRATCH/$1" || return
	git config assay.org "$2"
}

bare() { git init -q --template= -b main --bare "$SCRATCH/$1"; }
tip() { git rev-parse "${1:-assay/registry}"; }

# teammate NAME: a repository of the org acme, bound to the team's remote.
teammate() {
	[ -d "$SCRATCH/team.git" ] || bare team.git
	repository "$1" acme
	assay remote add -q acme "$SCRATCH/team.git"
}

# as NAME COMMAND...: runs it in that repository.
as() { (cd "$SCRATCH/$1" && "${@:2}"); }

# outcome COMMAND...: its stdout, stderr and exit status.
outcome() {
	"$@" 2>"$SCRATCH/stderr" && echo "status 0" || echo "status $?"
	cat "$SCRATCH/stderr"
}

# tree_with MODE PATH ID: a tree that holds just that, whatever the names in PATH are. A "|" in a
# name stands for a slash.
tree_with() {
	local mode=$1 path=$2 id=$3 name
	while :; do
		name=${path##*/}
		id=$({
			printf '%s %s\0' "$mode" "${name//|//}"
			# shellcheck disable=SC2001 # each pair of digits becomes a byte
			printf '%b' "$(sed 's/../\\x&/g' <<<"$id")"
		} | git hash-object -t tree -w --literally --stdin)
		mode=40000
		[[ $path == */* ]] || break
		path=${path%/*}
	done
	echo "$id"
}

# forge BRANCH MODE PATH [FORMAT]: makes the branch a registry with one file, as no assay would.
forge() {
	local blob about top
	blob=$(echo "$SCRATCH/victim" | git hash-object -w --stdin)
	about=$(echo "{\"format\": ${4:-1}}" | git hash-object -w --stdin)
	top=$(printf '100644 blob %s\tregistry.json\n040000 tree %s\t%s\n' "$about" \
		"$(tree_with "$2" "${3#*/}" "$blob")" "${3%%/*}" | git mktree)
	git update-ref "refs/heads/$1" "$(user_git commit-tree -m forged "$top")"
}
