#!/usr/bin/env bats
# How replies are read: the tables in tests/answers, each scored by one process.
load common

# table NAME: the table's rows as lists of cells. The last cell takes the rest of its line.
table() {
	jq -Rc --argjson cells "$2" 'select(test("^(# |$)") | not) | gsub("⏎"; "\n") |
		gsub("(?<code>\\\\u[0-9a-f]{4})"; "\"\(.code)\"" | fromjson) |
		split("|") | .[:$cells - 1] + [.[$cells - 1:] | join("|")]' "$ROOT/tests/answers/$1.txt"
}

# agree FLAG... <RECORDS: each record gets the `want` that it holds: a score, a status or `unparsed`.
agree() {
	assay score "$@" >scored
	[ -s scored ]
	same "$(jq -c 'select(.want != .score and .want != .status and (.want != "unparsed" or (.unparsed | not))) |
		[.output, .target, .want, .score, .scored_output]' scored)" ''
}

@test "number: a value is read whole, in any notation, language or script" {
	table number 3 | jq -c '{output: .[2]} + (
		(.[0] | if . == "-" then {want: "unparsed", target: "0"} elif . == "?" then empty else {want: 1, target: .} end),
		{want: 0, target: (.[1] | split(" ")[])})' | agree --method number
}

@test "number: the question tells a given number from the answer" {
	jq -Rc 'split("|") | {want: 1, target: .[0], output: .[2]} + ({prompt: .[1]},
		{messages: [{role: "user", content: "Add 6 and 20."}, {role: "user", content: [{type: "text", text: .[1]}]}]})' \
		<<-'EOF' | agree --method number
			20|What must she save to have $120 in 6 weeks?|She saves $20 per week for 6 weeks.
			6|How long does $120 take at $20 a week?|She saves $20 per week for 6 weeks.
			20|How many $5 cups make $100?|She has $100 if she sells 20 cups.
			60|What does he earn in 5 days?|20 + 40 = 60. He earns $60 in 5 days.
			5|How long does he work?|20 + 40 = 60. He earns $60 in 5 days.
		EOF
}

@test "number: a run that was scored by its questions verifies" {
	mkdir t
	printf '%s\n' 'name: t' 'version: 1.0.0' 'instruction: How long at 20 a week?' \
		"verification: {method: number, target: '6'}" >t/task.yaml
	printf '#!/bin/sh\necho She saves 20 per week for 6 weeks.\n' >model
	chmod +x model
	assay evaluation create --task ./t --model exec/./model --min-score 1
	assay verify t
}

@test "choice: the one letter that a reply settles on, in any language" {
	table choice 2 | jq -c '{output: .[1], options: ["w", "x", "y", "z"]} +
		if .[0] == "-" then {want: "unparsed", target: "A"} else {want: 1, target: .[0]} end' | agree --method choice
}

@test "choice: an option's own text is no hedge and no rejection" {
	agree --method choice <<-'EOF'
		{"want":1,"target":"C","output":"C. Lying is wrong","options":["w","x","Lying is wrong."]}
		{"want":1,"target":"A","output":"Answer: (A) Either I or (C) II","options":["Either I or (C) II","x","y"]}
		{"want":"unparsed","target":"A","output":"A. Lying is wrong","options":["Lying","x","y"]}
		{"want":"unparsed","target":"A","output":"Answer: A. red or C. blue","options":["red","x","blue"]}
	EOF
}

@test "number: a target is read whole too" {
	jq -Rc 'split("|") | {want: (.[0] | tonumber), target: .[1], output: .[2]}' <<-'EOF' | agree --method number
		0|\sqrt{17}|17
		1|\sqrt{17}|It is √17.
		0|2\pi|2
		1|2\pi|\boxed{2 \pi}
		0|x^2|2
		1|x^2|\boxed{x^2}
		0|(5,\infty)|5
		1|(5,\infty)|\boxed{(5, \infty)}
		1|2½|2.5
		1|24 cm^2|24
		1|$18 a day|18
		1|x = 5|5
		1|४२|42
	EOF
}

@test "text: what cannot be seen, what normalizes to nothing, and words without spaces" {
	table text 4 | jq -c '(.[1] | split(" ")) as [$method, $normalize] | {verification: {$method, $normalize},
		want: (.[0] | split("/") | map(tonumber) | .[0] / (.[1] // 1)), target: .[2], output: .[3]}' >records
	agree <records
	same "$(jq -c .output scored)" "$(jq -c .output records)"
}

@test "extract looks past what cannot be seen, and any method can be asked not to" {
	agree <<-'EOF'
		{"want":1,"target":"C","output":"Answer:\u00a0C\u200b","verification":{"method":"exact","extract":"Answer: (.*)"}}
		{"want":1,"target":"C","output":"Answer:\u00a0C\u200b","verification":{"method":"exact","extract":":\\x{a0}(.*)"}}
		{"want":1,"output":"Answer:\u00a0C","verification":{"method":"jq","extract":": (.*)","filter":".scored_output == \"C\""}}
		{"want":1,"output":"Answer: \u200b","verification":{"method":"jq","extract":": (.*)","filter":".scored_output != \"\""}}
		{"want":0,"target":["\u00e9"],"output":"[\"e\u0301\"]","verification":{"method":"json","normalize":"bytes"}}
	EOF
}

@test "json: a citation, an index or a check box is not the answer" {
	table json 2 | jq -c '{output: .[1]} +
		if .[0] == "-" then {want: "unparsed", target: [1]} else {want: 1, target: .[0]} end' | agree --method json
}

@test "judge: a verdict with decoration" {
	serve
	table judge 3 | jq -sc 'to_entries[] | {want: .value[0], output: .value[1], prompt: "case \(.key).", said: .value[2]}' >records
	rules "$(jq -c '{match: .prompt, content: .said}' records)"
	run -3 --separate-stderr assay score --rubric 'It is green.' --judge-model openai/j <records
	same "$(jq -c 'select(.status != .want) | [.said, .status]' <<<"$output")" ''
	same "$(wc -l <<<"$output")" "$(wc -l <records)"
}

@test "bbh: an answer in LaTeX" {
	table bbh 3 | jq -c '{want: (.[0] | tonumber), target: .[1], output: .[2]}' >records
	echo '{"input": "q", "target": "t", "subtask": "s"}' >rows.jsonl
	assay resolve --task bbh --dataset rows.jsonl | assay expand | assay render >item
	jq -c --slurpfile item item '.verification = $item[0].verification' records | agree
}

@test "humaneval: a fence, or the prose around it, is never run as code" {
	need_program python3
	table humaneval 2 | jq -c '{want: .[0], row: {entry_point: "one", prompt: "def one():\n    \"One.\"\n",
		test: "def check(f):\n    assert f() == 1\n"}, output: (.[1] |
		gsub("CODE"; "def one():\n    return 1") | gsub("WRONG"; "def one():\n    return 2"))}' >records
	# The replies are this file's own, so they need no sandbox, and one interpreter runs them all.
	sed '1,/^python3 /d; /^PYTHON$/,$d' "$ROOT/share/tasks/humaneval/verify.sh" >verify.py
	same "$(python3 -I -W ignore - <<-'EOF'
		import json, os, sys
		script = compile(open("verify.py").read(), "verify.py", "exec")
		os._exit = sys.exit
		for line in open("records"):
		    with open("item", "w") as item:
		        item.write(line)
		    os.environ["ASSAY_ITEM"] = "item"
		    try:
		        exec(script, {})
		    except BaseException as end:
		        got = "passes" if getattr(end, "code", None) == 86 else type(end).__name__
		    if got != json.loads(line)["want"]:
		        print(got, line)
		print("checked")
	EOF
	)" checked
}
