#!/usr/bin/env bats
# Response bodies that hosted services really sent, replayed from the stand-in.
load common
load providers

@test "each recorded body gives the reply or the error that it means" {
	need_data recorded/cases.jsonl
	serve_all
	cases=$DATA/recorded/cases.jsonl
	python3 - "$cases" >lines <<-'EOF'
		import json, pathlib, sys
		cases = pathlib.Path(sys.argv[1])
		for case in map(json.loads, cases.read_bytes().splitlines()):
		    kind = "text/event-stream" if case["stream"] else "application/json"
		    body = (cases.parent / case["file"]).read_bytes().decode()
		    print(json.dumps({"prompt": case["file"], "status": case["status"], "body": body,
		                      "headers": {"Content-Type": kind}}))
	EOF
	rules "$(<lines)"
	# An error that stops a run gets one of its own.
	jq -rs 'group_by([.protocol, if .expect.error then .file else null end])[] | [.[0].protocol, .[].file] | join(" ")' \
		"$cases" >batches
	declare -A model=([openai-chat]=openai [openai-responses]=openai-responses [anthropic-messages]=anthropic [gemini]=google)
	while read -ra batch; do
		prompts "${batch[@]:1}" | ask "${model[${batch[0]}]}/m" || true
	done <batches >records
	same "$(wc -l <records) $(calls)" "$(wc -l <"$cases") $(wc -l <"$cases")"
	same "$(jq -c --slurpfile records records '.file as $file | ($records[] | select(.prompt == $file)) as $got |
		if .expect.error then {error: $got.error.kind}
		elif .expect.bad_tool_call then {bad_tool_call: ($got.finish == "tool_calls" and $got.tool_calls[0].name != null)}
		else ($got | {output, thoughts, finish}) + {usage: (.expect.usage | with_entries(.value = ($got.usage[.key] // 0)))}
		end as $read | select($read != .expect) | {$file, $read}' "$cases")" ''
	has "$(grep upstream-limit records)" 'is temporarily rate-limited upstream'
	same "$(jq 'select(.prompt == "chat/openrouter-stream-reasoning.sse").cost' records)" 0.000669
}
