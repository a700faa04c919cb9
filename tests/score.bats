#!/usr/bin/env bats
load common

# verdicts FLAG... <<< 'STATUS|OUTPUT|TARGET': each line must get its status.
verdicts() {
	cat >table
	jq -Rc 'split("|") | {want: .[0], output: .[1], target: .[2]}' table | assay score "$@" >scored
	same "$(jq -r '[.status, .output, .target] | join("|")' scored)" "$(cat table)"
}

@test "number: one number written in several ways" {
	verdicts --method number <<-'EOF'
		passed|She pays $18.00.|18
		passed|That makes 1,250,000 seeds, all told.|1250000
		passed|So we get **64**!|64
		passed|\boxed{1{,}000}|1,000
		passed|Half, so .5|0.50
		passed|It is 3/4|0.75
		passed|\boxed{\frac{3}{4}}|0.75
		passed|$-\dfrac{1}{2}$|\frac{-2}{4}
		failed|\boxed{\frac{1}{2}}|2
		failed|\frac{1}{2x}|0.5
		passed|About 2e3|2000
		passed|0|0
		failed|It is 18.5|18
		failed|First 18, then 19|18
		failed|The list is 1,2,3|123
	EOF
}

@test "number: signs and shared digits" {
	verdicts --method number <<-'EOF'
		passed|It falls to -7.|-7
		passed|It falls to −7.|-7
		passed|A loss of -$7|-7
		passed|See pages 3-7|7
		failed|It falls to 7.|-7
		failed|It falls to -7.|7
		failed|There are 138.|38
		failed|12345678901234567890|12345678901234567891
	EOF
	refused "the target 'many' is not a number" assay score --method number \
		<<<'{"output":"4","target":"many"}'
}

@test "exact, includes and regex" {
	verdicts --method exact <<<$'passed| Paris |Paris\npassed|0|0\nfailed|paris|Paris\nfailed|Paris.|Paris'
	verdicts --method includes <<<$'passed|It is Paris.|Paris\nfailed|It is Lyon.|Paris\nfailed||Paris'
	verdicts --method regex <<<$'passed|colour|^colou?r$\nfailed|colours|^colou?r$'
	same "$(assay score <<<'{"output":"b","target":["a","b"]}' | jq -r .status)" passed
	refused 'stdin: line 1' assay score --method regex <<<'{"output":"a","target":"("}'
	refused "did you mean 'exact'" assay score --method exakt </dev/null
}

@test "extract scores the first group of the last match, and no match is wrong and unparsed" {
	verdicts --extract 'Answer: (\w+)' --metrics m.json <<-'EOF'
		passed|Answer: no. Rather, Answer: yes|yes
		failed|Answer: yes. Rather, Answer: no|yes
		failed|yes|yes
	EOF
	same "$(jq -sc 'map(.scored_output)' scored)" '["yes","no",null]'
	same "$(jq -c '[.passed, .failed, .unparsed, .errors]' m.json)" '[1,2,1,0]'
}

@test "patterns have Perl's calls, names, references and classes" {
	jq -Rc 'split("\t") | {verification: {method: "exact", extract: .[0]}, output: .[1], target: .[2]}' <<-'EOF' |
		\\boxed\{((?:[^{}]|\{(?1)\})*)\}	So \boxed{\frac{1}{2^{3}}}.	\frac{1}{2^{3}}
		\\boxed(\{(?:[^{}]|(?-1))*\})	\boxed{a{b}}	{a{b}}
		(\d+)-(?1)	12-34	12
		(?+1)-(\d+)	12-34	34
		(?<n>\d+)-(?&n)	12-34	12
		(?P<n>\d+)-(?P>n)	12-34	12
		(?x) (\d+) - (?1) # the first (of two	12-34	12
		((\w)\2)-(?1)	aa-bc aa-bb cc-de	aa
		(a)?x|-(?1)	-a	-a
		(?(DEFINE)(?<n>\d+))<(?&n)>	<12>	<12>
		<(?0)?>	<<>>	<<>>
		(?P<c>\w)(?P=c)	abbc	b
		(\w)\g1	abbc	b
		(\w)\g{-1}	abbc	b
		(?<c>\w)\k{c}	abbc	b
		is\h+(\H+)	it is 4 h	4
		:[\h]*(\V+)	: a b	a b
		(\pL+)\PL	été1	été
		\N{U+61}(.)	ab	b
		([(?1)]+)	a(?1)	(?1)
		(\(?1\))	(1)	(1)
		(\Q(?1)\h\E)	(?1)\h	(?1)\h
		(\\h)	a\h	\h
	EOF
		assay score >scored
	same "$(jq -c 'select(.score != 1) | [.verification.extract, .scored_output]' scored)" ''
	refused "what of Perl's syntax is missing" assay score --extract '(?|(a)|(b))' </dev/null
	refused 'groups that the pattern has' assay score --extract '(a)(?3)' </dev/null
}

@test "errors are no wrong answers, and both denominators are shown" {
	serve
	echo_task t 10
	rules '{"prompt":"q0","content":"no"}' '{"prompt":"q1","content":"no"}' \
		'{"prompt":"q2","status":400}' '{"prompt":"q3","status":400}'
	run -3 assay evaluation create --task ./t --model openai/m --output run
	has "$output" '0.7500  6/8 of scored items'
	has "$output" '0.6000  6/10 of all items'
	has "$output" '6 passed, 2 failed, 2 errors'
	same "$(jq -c '[.mean, .mean_all, .failed, .errors, .complete]' run/metrics.json)" \
		'[0.75,0.6,2,2,false]'
}

@test "what cannot be computed is null" {
	assay score --metrics one.json <<<'{"output":"a","target":"a"}'
	same "$(jq -c '[.mean, .stderr, .cost]' one.json)" '[1,null,null]'
	run -3 assay score --metrics none.json <<<'{"error":{"message":"down"},"target":"a"}'
	same "$(jq -c '[.mean, .mean_all, .stderr, .ci95]' none.json)" '[null,0,null,null]'
	assay score --metrics unscored.json <<<'{"output":"a"}'
	same "$(jq -c '[.unscored, .mean, .mean_all, .complete]' unscored.json)" '[1,null,null,true]'
	lacks "$(cat ./*.json | tr '[:upper:]' '[:lower:]')" nan
}

@test "the published GSM8K solutions score as published" {
	need_data gsm8k
	for pair in 6b_finetuning:286 6b_verification:515 175b_finetuning:458 175b_verification:742; do
		jq -c --arg key "${pair%:*}" '{output: .[$key].solution, want: .[$key].is_correct,
			target: (.ground_truth | split("A: ") | last)}' \
			"$DATA/gsm8k/example_model_solutions.jsonl" | assay score -m number --metrics m.json >scored
		same "$(jq -r '"\(.passed) of \(.total)"' m.json)" "${pair#*:} of 1319"
		# Not the totals alone: each verdict is the published one.
		same "$(jq -c 'select(.want != (.status == "passed"))' scored)" ''
	done
	same "$(jq -c '[.stderr * 1e5, .ci95[] * 1e4] | map(round)' m.json)" '[1366,5356,5891]'
}

# scores FLAG... <<< RECORDS: each record must get the `want` that it holds, a score or a status.
scores() {
	assay score "$@" >scored || [ $? = 3 ]
	[ -s scored ]
	same "$(jq -c 'select(.want != .score and .want != .status)' scored)" ''
}

@test "choice: a decorated letter, the last one stated, and never a word or a hedge" {
	jq -Rc 'split("|") | {want: .[0], output: (.[1] | gsub("\\\\n"; "\n")), target: "B"}' <<-'EOF' |
		B|**Answer: B**
		B|**Answer:** (B)
		B|Answer: $B$
		B|answer: b.
		B|A square has four sides, so the answer is B.
		B|Answer: C\nNo, I misread.\nAnswer: B
		B|B
		B|(b)
		B|B. four
		B|**B)** four
		B|So it is \boxed{\text{B}}.
		B|The correct option is **B** because of the sides.
		B|The answer is option B, not A.
		B|Final answer:\n\nB
		B|A) has three\nC) has five\n\nB
		B|{"answer": "B"}
		B|<answer>B</answer>
		B|The answer is B. Answer A is a triangle.
		A|The answer is A because it has four.
		I|Answer: I
		-|The answer is a square.
		-|Answer: I think it has four.
		-|The answer is Berlin.
		-|Answer: A or B
		-|Answer: B, C
		-|A. three\nB. four
		-|A\nB
		-|A square has four sides.
		-|The answer is not B.
		-|
	EOF
		assay score --method choice >scored
	same "$(jq -c 'select((.scored_output // "-") != .want or (.score == 1) != (.want == "B") or
		(.unparsed // false) != (.want == "-")) | [.output, .scored_output]' scored)" ''
	same "$(assay score -m choice <<<'{"output":"E","target":"A","options":[1,2]}' | jq .unparsed)" true
	refused "the target 'four' is not an option's letter" assay score --method choice \
		<<<'{"output":"B","target":"four"}'
}

@test "the options of the text methods, and F1" {
	verdicts --ignore-case <<<$'passed|PARIS|Paris\npassed|STRASSE|Straße\nfailed|Paris.|Paris'
	verdicts --normalize squad <<<$'passed|The  Eiffel Tower!|eiffel tower\npassed|ÉTÉ|été\nfailed|theatre|atre'
	verdicts -m includes --normalize squad <<<$'passed|It is U.S. soil|us soil\nfailed|Lyon|The'
	verdicts -m regex -i <<<$'passed|YES|^yes$\nfailed|y s|^y\\Ss$'
	scores --method f1 --normalize squad --metrics m.json <<-'EOF'
		{"want":1,"output":"The cat.","target":"cat"}
		{"want":0.5,"output":"cat cat cat","target":"cat"}
		{"want":0.8,"output":"red big dog","target":["a cat","big dog"]}
		{"want":0,"output":"","target":"cat"}
	EOF
	same "$(jq -c '[.mean, .passed]' m.json)" '[0.575,1]'
	verdicts -m f1 --threshold 0.8 <<<$'passed|red big dog|big dog\nfailed|dog|big dog'
	refused "unknown 'normalize' form 'sqad'" assay score --normalize sqad </dev/null
}

@test "GPTNT's form of reply, and its rules for text" {
	jq -c '.verification += {method: "exact", parse: "gptnt"} | .verification.normalize //= "gptnt"' <<-'EOF' | scores
		{"want":1,"target":"b","output":"<Thought a=1>Not <action>A</action></think><action> </action><ACTION>B"}
		{"want":1,"target":"B","output":"<|begin_of_box|>```json\n<B>\n```<|end_of_box|>"}
		{"want":1,"target":"B","output":"Red.\nFinal answer - B\n<thinking>or C"}
		{"want":0,"target":"B","output":"<action>B.</action>"}
		{"want":1,"target":"3.505","output":"3.505 MHz","row":{"u":"mhz"},"verification":{"delete":"{{u}}"}}
		{"want":0,"target":"3.505","output":"3.505 MHz","row":{"u":null},"verification":{"delete":"{{u}}"}}
		{"want":1,"target":"what? 3.505 ★","output":"WHAT?<br/>3.505,  ★!","verification":{"normalize":"gptnt-ocr"}}
		{"want":0,"target":"what?","output":"what","verification":{"normalize":"gptnt-ocr"}}
	EOF
}

@test "json: equal as values" {
	scores --method json <<-'EOF'
		{"want":1,"output":"{\"b\": 1.0, \"a\": [\"x\"]}","target":{"a":["x"],"b":1}}
		{"want":1,"output":"Here:\n```json\n[1, 2]\n```\nSee [3].","target":"[1,2]"}
		{"want":1,"output":"Not {this}, but {\"a\": \"}\"}.","target":{"a":"}"}}
		{"want":1,"output":"[1,2]","target":[1,2]}
		{"want":0,"output":"1","target":[1,2]}
		{"want":1,"output":"1","target":[1,2],"verification":{"any_of":true}}
		{"want":0,"output":"[2,1]","target":[1,2]}
		{"want":0,"output":"{\"a\":null}","target":{}}
		{"want":0,"output":"{\"a\":\"1\"}","target":{"a":1}}
		{"want":0,"output":"[12345678901234567890]","target":"[12345678901234567891]"}
		{"want":0,"output":"no idea","target":{}}
		{"want":0,"output":"{\"x\": {\"a\":1}, \"y\": ","target":{"a":1}}
		{"want":0,"output":"[{\"a\":1}, {\"a\":1}, {\"a","target":{"a":1}}
		{"want":1,"output":"It is in [0, 5), so: {\"a\":1}","target":{"a":1}}
	EOF
	same "$(jq -s 'map(select(.unparsed)) | length' scored)" 3
	refused 'the target "{a" is not JSON' assay score -m json <<<'{"output":"1","target":"{a"}'
}

@test "point: on the mask, off it, out of bounds, scaled, and where text is the answer" {
	jq -c '.verification.method = "point" | .target //= {mask: "000000110000", width: 4, height: 3}' \
		<<-'EOF' | scores --metrics m.json
			{"want":1,"output":"<action>{\"x\": 2, \"y\": 1}</action>"}
			{"want":0,"output":"{x: 0, 'y': 0,}"}
			{"want":1,"output":"{\"y\":1,\"x\":4}"}
			{"want":0,"output":"{\"x\":5,\"y\":1}"}
			{"want":0,"output":"{\"x\":2.5,\"y\":1}"}
			{"want":1,"output":"{\"x\":999,\"y\":500}","parameters":{"m":1000},"verification":{"x_max":"{{m}}","y_max":1000}}
			{"want":1,"output":"{\"x\":20,\"y\":10}","verification":{"width":40,"height":30}}
			{"want":0,"output":"{\"x\":19,\"y\":10}","verification":{"width":40,"height":30}}
			{"want":1,"output":"{\"x\":1,\"y\":0}","target":[[0,1],[0,0]]}
			{"want":1,"output":"<action>none</action>","target":"None"}
			{"want":0,"output":"More information needed","target":"None","verification":{"width":4,"height":3}}
		EOF
	same "$(jq -c '[.checks[0].reason, (.checks[1:][].score * 1000 | round)]' scored | sed -n '2p;4p;5p;11p')" \
		'[null,1000,447,3000]
["out_of_bounds",0,1000,7000]
["invalid_format",0,1000,7000]
[null,1000,1000,7000]'
	same "$(jq -c '.checks["point.absolute_distance"] | [.scored, .passed, (.mean * 11 | round)]' m.json)" '[11,null,25]'
	refused 'neither text nor a mask' assay score -m point \
		<<<'{"output":"","target":{"mask":[1],"width":2,"height":2}}'
}

@test "jq: a boolean or a number is the score, and all else is that item's error" {
	scores --filter '.row.give | if . == "two" then true, true elif . == "none" then empty
		elif . == "env" then env else . end' <<-'EOF'
			{"want":1,"output":"","row":{"give":true}}
			{"want":0,"output":"","row":{"give":false}}
			{"want":"infra_error","output":"","row":{"give":"two"}}
			{"want":0.25,"output":"","row":{"give":0.25}}
			{"want":"infra_error","output":"","row":{"give":"none"}}
			{"want":"infra_error","output":"","row":{"give":null}}
			{"want":"infra_error","output":"","row":{"give":"env"}}
			{"want":1,"output":"","row":{"give":{"score":true,"reason":"fine"}}}
		EOF
	# An error of scoring does not stick to a reply that is scored anew.
	same "$(assay score --filter true <scored | jq -sc 'map([.status, .error]) | unique')" '[["passed",null]]'
	# Several results are that item's fault alone, however many such items come in a row.
	printf '{"output":"%s"}\n' 1,2 1,2 1,2 1,2 1,2 1,2 1 >records
	run -3 --separate-stderr assay score --filter '.output | split(",")[] == "1"' <records
	same "$(jq -sc 'map(.score)' <<<"$output")" '[null,null,null,null,null,null,1]'
	refused "the filter '.a |'" assay score --filter '.a |' </dev/null
	refused "the method 'jq' has no 'filter'" assay score -m jq <<<'{"output":""}'
}

@test "a filter or a pattern that runs away is stopped and named, and the other items are scored" {
	rule='{"method":"jq","timeout":0.05,"filter":"if .output == \"spin\" then until(false; .) else true end"}'
	printf '{"output":"%s","verification":%s}\n' spin "$rule" ok "$rule" >records
	run -3 --separate-stderr assay score <records
	same "$(jq -r .status <<<"$output" | xargs)" 'infra_error passed'
	has "$stderr" "item 0: the filter 'if .output"
	has "$stderr" 'it ran for more than 0.05 seconds'

	printf '{"output":"%s","target":"^(a|a)+$"}\n' "$(printf 'a%.0s' {1..50})!" aa >records
	run -3 --separate-stderr assay score --method regex <records
	same "$(jq -r .status <<<"$output" | xargs)" 'infra_error passed'
	has "$stderr" "the regular expression '^(a|a)+\$' ran away"
}

@test "one process runs a filter for all the items, so it is compiled once" {
	need_program pgrep
	mkfifo in
	background bash -c "exec assay score --filter '.output | split(\",\")[] == \"1\"' <in >out"
	exec 4>in
	for reply in 1 1,2 2; do
		echo "{\"output\":\"$reply\"}" >&4
		await grep -q "\"output\":\"$reply\"" out
		pgrep -P "$PID" >>children
	done
	exec 4>&-
	same "$(uniq -c children | awk '{ print $1 }')" 3
}

@test "--exec scores with a program, whose failure is an error, and which no record can name" {
	script check 'read -r record; case $record in' '*\"good\"*) echo true ;;' \
		'*\"half\"*) echo "{\"score\": 0.5, \"reason\": \"so-so\"}" ;;' '*\"bad\"*) echo 0 ;;' \
		'*\"odd\"*) sleep 0.1; echo maybe ;;' '*) echo broken >&2; exit 1 ;;' 'esac'
	printf '{"output":"%s"}\n' good half bad odd other >records
	run -3 --separate-stderr assay score --exec ./check <records
	same "$(jq -sc 'map(.score)' <<<"$output")" '[1,0.5,0,null,null]'
	has "$output" 'exited with status 1: broken'
	has "$stderr" 'item 3: the scoring program: it gave "maybe"'
	head -1 <<<"$output" >scored
	refused 'a record cannot name a program' assay score <scored
	script check 'echo false'
	same "$(assay score --exec ./check <scored | jq .score)" 0
	refused nowhere assay score --exec ./nowhere <records
	refused 'write --exec ./check' assay score --exec check <records
}

@test "named checks: the first decides, and all are in the metrics, by group too" {
	mkdir t
	cat >t/task.yaml <<-'EOF'
		name: t
		version: 1.0.0
		instruction: '{{q}}'
		group_by: kind
		dataset:
		  rows:
		    - {q: The big dog, a: big dog, kind: x, word: dog}
		    - {q: red big dog, a: big dog, kind: y, word: cat}
		verification:
		  target: '{{a}}'
		  normalize: squad
		  checks:
		    - {name: em, method: exact}
		    - {method: f1}
		    - {name: names, method: includes, target: '{{word}}'}
		    - {name: length, method: jq, filter: .output | length}
	EOF
	assay evaluation create --task ./t --model exec/cat --output run
	same "$(jq -c '[.mean, (.checks | map_values(.mean)), .groups.kind.y.checks.f1.mean]' run/metrics.json)" \
		'[0.5,{"em":0.5,"f1":0.9,"length":11,"names":0.5},0.8]'
	assay verify run

	cp t/task.yaml good
	for slip in 's/name: names/name: em/|an earlier check is called' \
		's/{method: f1}/{method: f1, treshold: 1}/|did you mean '\'threshold \
		's/{method: f1}/{method: number, ignore_case: true}/|does not take' \
		's/{{word}}/{{wort}}/|{{wort}} cannot be filled'; do
		sed "${slip%|*}" good >t/task.yaml
		refused "${slip#*|}" assay evaluation create --task ./t --model exec/false --output new
	done
}

@test "100,000 records are scored and totalled in 64 MiB" {
	need_plain_build
	awk 'BEGIN { for (i = 0; i < 100000; i++) printf "{\"output\":\"a%d\",\"target\":\"1\",\"row_id\":%d}\n", i % 4, i }' >records
	python3 -c 'import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)' \
		assay score --extract 'a(\d)' --metrics m.json <records >peak
	same "$(jq -c '[.total, .mean]' m.json)" '[100000,0.25]'
	[ "$(cat peak)" -lt 65536 ]
}

@test "--output takes a directory that holds no run" {
	echo '{"output": "a", "target": "a"}' | assay score --method exact --output totals
	same "$(jq .mean totals/metrics.json)" 1
}
