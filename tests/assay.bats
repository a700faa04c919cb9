#!/usr/bin/env bats
load common

@test "every program is listed, and has --help, --version and a manual page" {
	listed=$(assay --help)
	for program in "$ASSAY_BUILD"/bin/assay-*; do
		name=${program##*/assay-}
		# Only assay and its agents run the two programs of the sandbox.
		[[ $name == sandbox-* ]] || has "$listed" "  $name "
		has "$(assay "$name" --help)" "usage: assay $name"
		same "$(assay "$name" --version)" "$(assay --version)"
		grep -qF "assay-$name " "$ASSAY_BUILD/man/assay-$name.1"
	done
}

@test "a long help has headings, with the common options first, and lists each option once" {
	for command in 'evaluation create' 'evaluation retry' statics predict score 'task init'; do
		read -ra words <<<"$command"
		help=$(assay "${words[@]}" --help)
		headings=$(grep -E '^[A-Z][^.:]*:$' <<<"$help")
		same "$(sed -n '1p;$p' <<<"$headings" | xargs)" 'Common options: General:'
		same "$({ echo "$headings" && grep -oP '^  (-., |    )\K--\S+' <<<"$help"; } | sort | uniq -d)" ''
	done
	common=$(assay evaluation create --help | sed -n '/^Common/,/^$/p')
	has "$common" '--task REF'
	has "$common" '--model MODEL'
	has "$(assay evaluation get --help)" $'\nOptions:\n'
}

@test "--budget is an option of the model, and a key of a manifest" {
	printf '%s\n' 'task: arithmetic' 'budget: 2.5' >evaluation.yaml
	same "$(assay resolve -f . </dev/null | jq .evaluation.budget)" 2.5
	same "$(assay resolve -f . --budget 1 </dev/null | jq .evaluation.budget)" 1
	refused '--budget: expected a number' assay score --budget much
}

@test "assay runs a program of the user's from PATH, with its arguments and exit status" {
	script assay-hello 'echo "hello $1"' 'exit 7'
	PATH=$PATH:$PWD run -7 assay hello there
	same "$output" 'hello there'
}

@test "a misspelt command, verb or option is refused with the nearest one" {
	refused "did you mean 'evaluation'" assay evaluaton
	refused "did you mean 'create'" assay evaluation craete
	refused "did you mean '--model'" assay evaluation create --modle x
	refused 'as in -q -v' assay predict -qv
	refused '--model needs a value' assay evaluation create --model ''
	refused '--output needs a value' assay evaluation create -t arithmetic -m exec/cat --output -q
	refused '--concurrency: expected a whole number from 1 to 4096' assay predict --concurrency 4097
}

@test "an option given twice, and one of dn that has no effect, are warned of" {
	run -0 --separate-stderr assay evaluation create -t arithmetic -t dates --name n \
		-m exec/false -m exec/cat --engine e --timeout-sec 5 --egress a --egress b
	has "$output" 'n on exec/cat: completed'
	same "$(cut -d: -f3 <<<"$stderr")" "$(printf ' %s\n' \
		"--model takes one value, so 'exec/cat' replaces 'exec/false'" \
		--{engine,timeout-sec,egress,egress}' has no effect in assay')"
	has "$(assay evaluation list --project-id p 2>&1)" '--project-id has no effect'
	refused 'name a model in its place' assay evaluation create -t arithmetic --capability c
	refused "the word after 'create' only names" assay evaluation create evaluation.yaml
}

@test "assay(1) lists every page, or assay-evaluation(1) does" {
	cd "$ROOT/man"
	for page in assay-*.md; do
		name=${page%.?.md} section=${page%.md}
		grep -qF "$name(${section##*.})" assay.1.md assay-evaluation.1.md || mismatch "$page" 'in' 'assay(1)'
	done
}

@test "get tells one org's task from another's of the same name" {
	echo_task t 1
	assay task push ./t --org acme
	assay evaluation create -t acme/t --org acme -m exec/cat
	has "$(assay evaluation get t)" 'tasks     acme/t@1.0.0'
}

@test "the demo scores a run, shows its commit, and leaves nothing behind" {
	run -0 "$ROOT/share/examples/demo/run"
	has "$output" 'no language model'
	has "$output" '0.8000  16/20'
	has "$output" 'demo on exec/./calculator: 0.8000 (16 of 20)'
	has "$output" '--model openai/'
	same "$(ls -A)$(git for-each-ref)" .git
}

@test "a folder of lib/ includes only those before it, and only two know libcurl and libgit2" {
	cd "$ROOT/lib"
	allowed=none
	folders=$(sed -n 's/^| `\([a-z]*\)` | .*/\1/p' ../man/assay-architecture.7.md)
	for folder in $folders; do
		allowed+="|$folder"
		same "$(grep -r '^#include "' "$folder" | grep -vE "\"($allowed)/")" ''
	done
	same "$(tr '|' '\n' <<<"${allowed#none|}" | sort)" "$(ls)"
	same "$(grep -rl '<curl/' . ../cmd | cut -d/ -f2 | uniq)" net
	same "$(grep -rlE '<git2|store/git.h' . ../cmd | cut -d/ -f2 | uniq)" store
}

@test "no files of lib/ and cmd/ call each other in a circle" {
	need_program nm
	# The list comes from the sources, as the build keeps the objects of files that are gone.
	objects=$(cd "$ROOT" && printf '%s\n' lib/*/*.c cmd/*.c cmd/*/*.c | sed 's/c$/o/')
	for object in $objects; do
		[ -f "$ASSAY_BUILD/obj/$object" ] || skip "the build has no $object"
	done
	(cd "$ASSAY_BUILD/obj" && xargs nm -APg <<<"$objects") >symbols
	# A line "CALLER: CALLEE:" for each function that one file takes from another.
	awk '$3 == "T" { file_of[$2] = $1 }
		$3 == "U" { caller[NR] = $1; name[NR] = $2 }
		END { for (i in name) if (name[i] in file_of) print caller[i], file_of[name[i]] }' \
		symbols >calls
	grep -qx 'lib/base/json.o: lib/base/text.o:' calls
	# If tsort fails, it names the files of each circle.
	tsort calls >/dev/null
}

@test "outside lib/cli, only a forked child exits, and only out_of_memory aborts" {
	cd "$ROOT/lib"
	calling() { grep -rlE "(^|[^[:alnum:]_])($1)\\(" . --exclude-dir cli | sort; }
	same "$(calling 'exit|_Exit|quick_exit|v?errx?')" ''
	same "$(calling abort)" ./base/util.c
	same "$(calling _exit | xargs grep -L 'fork()')" ''
}

@test "without libcurl, a model over HTTP is refused with advice, and a program still runs" {
	echo_task t 1
	mkdir broken && echo 'not a library' >broken/libcurl.so.4
	export LD_LIBRARY_PATH=$PWD/broken OPENAI_API_KEY=none OPENAI_BASE_URL=http://127.0.0.1:1/v1
	refused 'Debian calls it libcurl4' assay evaluation create --task ./t --model openai/m
	HF_ENDPOINT=http://127.0.0.1:1 refused 'HTTP needs libcurl' assay resolve --task ./t --dataset hf://a/b
	assay evaluation create --task ./t --model exec/cat
}
