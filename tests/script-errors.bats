#!/usr/bin/env bats
# Verification scripts that are broken, as opposed to replies that are wrong.
load common
load sandbox

# code_task RULE_KEYS LINE...: a task of three items whose script has these lines.
code_task() {
	task t 'solver: reply' "verification: {method: script, script: v.sh$1}"
	commands t one two three
	script t/v.sh "${@:2}"
}

@test "a script that could not check leaves an error, which resuming checks again without a call" {
	serve
	code_task ', error_exit_code: 99' 'grep -q three "$ASSAY_ITEM" && exit 98' \
		'grep -q two "$ASSAY_ITEM" && [ -e /tmp/broken ] || exit 0' 'echo no sympy; exit 99'
	# A secret is the one way to change what a sandbox finds without changing the task.
	echo 'provision: {script: p.sh}' >>t/task.yaml
	script t/p.sh '[ "${HOST_STATE:0:2}" = re ] || touch /tmp/broken'
	HOST_STATE=unrepaired run -3 evaluate --task ./t --model openai/m --secret HOST_STATE
	same "$(verdicts .status)" 'passed infra_error failed'
	same "$(predicted 1 '[.output, .error.kind, .error.message]')" \
		'["two","verification","the verification script could not check the item (status 99): no sympy"]'
	assay verify run

	HOST_STATE=repaired evaluate --task ./t --model openai/m --secret HOST_STATE
	same "$(verdicts .status) $(calls)" 'passed passed failed 3'
	assay verify run
}

@test "error_exit_code holds for stored results too, and is only for scripts" {
	run -3 --separate-stderr assay score <<<'{"output":"","sandbox":{"script":{"exit_code":99}},"verification":{"method":"script","script":"v.sh","error_exit_code":99}}'
	same "$(jq -c '[.status, .score]' <<<"$output")" '["infra_error",null]'
	code_task ', error_exit_code: 0' true
	refused error_exit_code evaluate --task ./t
	task t 'instruction: hi' 'verification: {method: flag, path: /tmp/f, value: x, error_exit_code: 9}'
	refused "would not use 'error_exit_code'" evaluate --task ./t
}

@test "a run whose scripts all fail alike is warned of, and no other" {
	code_task '' 'head -c 300 "$ASSAY_ITEM"; echo; echo "No module named sympy" >&2; exit 1'
	run -0 evaluate --task ./t --model exec/cat
	has "$output" "the task 't': the verification script failed all 3 items alike: it exited with status 1 after 'No module named sympy'"
	same "$(verdicts .status)" 'failed failed failed'

	for line in 'grep -o "one\|two\|three" "$ASSAY_ITEM" | head -1; exit 1' 'grep -q three "$ASSAY_ITEM"'; do
		rm -r run
		code_task '' "$line"
		run -0 evaluate --task ./t --model exec/cat
		lacks "$output" alike
	done
}
