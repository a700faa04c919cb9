#!/usr/bin/env bats
# shellcheck disable=SC2154 # run sets stderr
load common
load providers

@test "a failure that may pass is tried again, and one about the item is not" {
	serve
	rules '{"prompt":"408","status":408,"body":"","times":1}' \
		'{"prompt":"409","status":409,"body":"","times":1}' \
		'{"prompt":"minute","status":429,"times":1,"body":{"error":{"code":429,"message":"You exceeded your quota, check billing"}}}' \
		'{"prompt":"502","status":502,"body":"<html>","times":1}' \
		'{"prompt":"529","status":529,"body":"","times":1}' \
		'{"prompt":"498","status":498,"body":"","times":1}' \
		'{"prompt":"reset","reset":true,"times":1}' '{"prompt":"half","half":true,"times":1}' \
		'{"prompt":"aborted","finish":"aborted","times":1}' \
		'{"prompt":"told","status":400,"body":"","headers":{"x-should-retry":"true"},"times":1}' \
		'{"prompt":"400","status":400,"body":""}' '{"prompt":"413","status":413,"body":""}' \
		'{"prompt":"422","status":422,"body":{"detail":"no"}}' \
		'{"prompt":"final","status":500,"body":"","headers":{"x-should-retry":"false"}}' \
		'{"prompt":"azure","status":400,"body":{"error":{"code":"content_filter"}}}' \
		'{"prompt":"moderated","status":403,"body":{"error":{"code":403,"metadata":{"reasons":["x"]}}}}' \
		'{"prompt":"gemini","body":{"promptFeedback":{"blockReason":"SAFETY"}}}' \
		'{"prompt":"long1","status":400,"body":{"error":{"code":"context_length_exceeded"}}}' \
		'{"prompt":"image","status":400,"body":{"error":{"code":"unsupported_value","param":"messages[0].content"}}}' \
		'{"prompt":"huge","status":429,"body":{"error":{"message":"The input or output tokens must be reduced"}}}' \
		'{"prompt":"long4","status":403,"body":{"error":{"message":"It must be less than the context length"}}}' \
		'{"prompt":"long2","status":400,"body":{"error":{"message":"prompt is too long: 9"}}}' \
		'{"prompt":"long3","status":400,"body":{"object":"error","message":"the maximum context length is 4"}}'
	run -0 ask openai/m --retries 1 -j 9 < <(prompts 408 409 minute 502 529 498 reset half aborted told)
	same "$(each .output) $(calls)" '408 409 minute 502 529 498 reset half aborted told 20'
	forget_calls
	run -3 --separate-stderr ask openai/m --retries 1 < <(prompts 400 413 422 image huge final azure moderated gemini long{1..4} fine)
	same "$(each '.error.kind // .output') $(calls)" \
		'request request request request request server blocked blocked blocked too_long too_long too_long too_long fine 14'
}

@test "a bad key, an unknown model or setting, no credit and a redirect stop the run at once" {
	serve
	numbered 3 >in
	while IFS='|' read -r code words body; do
		rules "{\"status\":$code,\"body\":$body,\"headers\":{\"Location\":\"$SERVER/v1/chat/completions\"}}"
		forget_calls
		run -3 --separate-stderr assay predict -m openai/m -j 1 -o run <in
		has "$stderr" "$words"
		same "$code $(calls)" "$code 1"
	done <<-'EOF'
		401|key was refused|""
		403|key was refused|""
		400|key was refused|{"error":{"details":[{"reason":"API_KEY_INVALID"}]}}
		404|/v1/chat/completions)|""
		400|no such model|{"error":{"message":"x/y is not a valid model ID"}}
		400|no such model|{"error":{"code":"model_decommissioned"}}
		400|refuses a setting|{"error":{"code":"unsupported_parameter","param":"max_tokens"}}
		400|refuses a setting|{"error":{"message":"`temperature` is deprecated for this model."}}
		400|refuses a setting|{"error":{"message":"max_tokens: 99000 > 64000, which is the maximum allowed number of output tokens"}}
		400|refuses a setting|{"error":{"message":"`max_tokens` must be greater than `thinking.budget_tokens`."}}
		400|refuses a setting|{"error":{"message":"max_tokens is too large: 99000.","param":"max_tokens"}}
		400|refuses a setting|{"error":{"message":"Unrecognized request argument supplied: top_k"}}
		400|refuses a setting|{"message":"\"auto\" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set"}
		400|refuses a setting|{"error":{"message":"Provider returned error","metadata":{"raw":"{\"error\":{\"param\":\"top_p\"}}"}}}
		400|'thinking_budget'|{"error":{"message":"This model does not support effort level 'xhigh'."}}
		400|'thinking_budget'|{"error":{"message":"adaptive thinking is not supported on this model"}}
		400|'thinking_budget'|{"error":{"message":"\"thinking.type.disabled\" is not supported for this model."}}
		400|'thinking_budget'|{"error":{"message":"Thinking level is not supported for this model."}}
		400|'thinking_budget'|{"error":{"message":"Budget 0 is invalid. This model only works in thinking mode."}}
		400|'thinking_budget'|{"error":{"message":"You can only set only one of thinking budget and thinking level."}}
		400|closed to this caller|{"error":{"message":"User location is not supported for the API use."}}
		400|quota is used up|{"error":{"code":"blocked_api_access"}}
		429|quota is used up|{"error":{"message":"Your project has exceeded its monthly spending cap."}}
		307|redirects|""
		402|quota is used up|""
		200|quota is used up|{"error":{"code":402}}
		429|quota is used up|{"error":{"type":"insufficient_quota"}}
		429|quota is used up|{"error":{"code":"project_spend_limit_exceeded"}}
		429|quota is used up|{"error":{"details":{"error_code":"enforced_spend_limit_reached"}}}
		400|quota is used up|{"error":{"message":"Your credit balance is too low"}}
		429|quota is used up|{"error":{"details":[{"violations":[{"quotaId":"RequestsPerDayPerModel"}]},{"retryDelay":"1s"}]}}
		429|over an hour|{"error":{"details":[{"retryDelay":"9000s"}]}}
	EOF
	rules
	assay predict -m openai/m -o run <in
	same "$(stored run)" 3
}

@test "filters, long prompts and bad images fail their own item once, in any wrapping" {
	serve_all
	while IFS='|' read -r kind code body; do
		echo "{\"prompt\":\"q$((count++))\",\"status\":$code,\"body\":$body}"
		echo "$kind" >>kinds
	done >lines <<-'EOF'
		blocked|200|{"status":"failed","output":[],"error":{"code":"bio_policy"}}
		request|200|{"status":"failed","output":[],"error":{"code":"image_too_large"}}
		blocked|400|{"error":{"code":"invalid_prompt"}}
		blocked|400|{"error":{"code":"cyber_policy"}}
		blocked|400|{"error":{"message":"Output blocked by content filtering policy"}}
		too_long|400|{"error":{"message":"input length and `max_tokens` exceed context limit: 199000 + 8192 > 200000"}}
		too_long|400|{"error":{"message":"max_tokens must be at least 1, got -25.","param":"max_tokens"}}
		request|400|{"error":{"message":"max_tokens leaves no room for this prompt"}}
		request|400|{"error":{"message":"messages.0.name: Extra inputs are not permitted"}}
		too_long|400|{"error":{"message":"Provider returned error","metadata":{"raw":"{\"error\":{\"message\":\"prompt is too long: 9\"}}"}}}
		request|400|{"error":{"message":"Provider returned error","metadata":{"raw":"Its credit balance is too low"}}}
	EOF
	rules "$(<lines)"
	run -3 --separate-stderr ask openai-responses/m --retries 1 < <(numbered "$(wc -l <kinds)")
	same "$(each .error.kind) $(calls)" "$(paste -sd ' ' kinds) $(wc -l <kinds)"
	has "$(each .error.message)" 'Provider returned error: prompt is too long: 9'
}

@test "the run stops when its first eight prompts are refused alike, and only then" {
	serve
	refusal='"status":400,"body":{"error":{"message":"Some new complaint."}}'
	rules "{$refusal}"
	run -3 --separate-stderr ask openai/m -j 1 -o run < <(numbered 20)
	has "$stderr" 'the first 8 prompts all failed alike: the request was refused (HTTP 400): Some new complaint.'
	same "$(calls)" 8
	# all_asked FILE [FLAG]...
	all_asked() {
		forget_calls
		run -3 --separate-stderr ask openai/m "${@:2}" <"$1"
		same "$(calls)" "$(wc -l <"$1")"
	}
	numbered 20 >in
	prompts a a a a a a a a a b >repeated
	all_asked repeated -j 1
	# A reply that is slower than the refusals around it.
	rules '{"prompt":"q0","delay":0.3}' "{$refusal}"
	all_asked in -j 4 -o other
	# The stored reply shows that the settings are taken.
	forget_calls
	run -3 ask openai/m -j 1 -o other <in
	same "$(calls)" 19
	rules '{"status":400,"body":{"error":{"message":"The image is too small."}}}'
	all_asked in -j 1
}

@test "an error that only says that the reply was cut off is a reply" {
	serve_all
	rules '{"status":400,"body":{"error":{"message":"Could not finish the message because max_tokens or model output limit was reached."}}}'
	run -0 ask openai/m --max-tokens-total 99 -j 1 < <(prompts a b)
	same "$(each '[.output, .finish]')" '["","length"] ["","length"]'
	rules '{"content":null,"thoughts":"Hm","finish":"CONTINUATION"}'
	same "$(prompts a | ask google/m | jq -c '[.thoughts, .finish]')" '["Hm","length"]'
}

@test "a server that sends nothing is warned of, and its slow reply is still taken" {
	serve
	rules "{\"hold\":\"$SCRATCH/go\"}"
	prompts a >in
	background sh -c 'assay predict -m openai/m --timeout 4 <in >out 2>said'
	await grep -qs "nothing has come from $SERVER/v1 for" said
	touch "$SCRATCH/go"
	wait "$PID"
	same "$(jq -r .output out) $(wc -l <said)" 'a 1'
}

@test "a failure sent as HTTP 200 is an error, never an answer, and is asked for again" {
	serve
	echo_task t 5
	rules '{"prompt":"q0","body":{"error":{"message":"backend busy"}}}' '{"prompt":"q1","body":{"choices":[]}}' \
		'{"prompt":"q2","body":"<html>Sign in</html>"}' '{"prompt":"q3","finish":"error"}'
	run -3 assay evaluation create --task ./t -m openai/m --retries 0 -o run
	same "$(jq -c '[.passed, .failed, .errors]' run/metrics.json) $(stored run)" '[1,0,4] 1'
	has "$(jq -r .error.message run/error_0.json)" 'backend busy'
	rules
	forget_calls
	assay evaluation create --task ./t -m openai/m -o run
	same "$(requests .prompt | sort | paste -sd ' ') $(jq .passed run/metrics.json)" 'q0 q1 q2 q3 5'
}

@test "a reply that the server broke off, or left empty for an unknown reason, is no answer" {
	serve_all
	rules '{"prompt":"empty","content":null,"finish":"NEW_REASON"}' '{"prompt":"full","finish":"NEW_REASON"}' \
		'{"prompt":"lost","events":[{"choices":[{"delta":{"content":"It is"},"finish_reason":""}]},"[DONE]"]}'
	for model in openai/m anthropic/m google/m; do
		run -3 --separate-stderr ask "$model" < <(prompts empty full)
		same "$(each '.error.kind // .finish')" 'bad_reply NEW_REASON'
	done
	run -3 ask openai/m --stream < <(prompts lost)
	has "$output" 'the stream ended with no finish reason'
}

@test "a stream that lacks its end, breaks, stalls or holds an error is a failed call" {
	serve_all
	rules '{"prompt":"unended","unended":true}' '{"prompt":"half","half":true}' \
		'{"prompt":"error","events":[{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}]}' \
		'{"prompt":"garbage","events":["{\"a\":","[DONE]"]}' '{"prompt":"empty","events":["[DONE]"]}' \
		'{"prompt":"stall","stall":true}' '{"prompt":"slow and steady, it wins","gap":0.1}'
	for model in "${MODELS[@]}"; do
		run -3 --separate-stderr ask "$model" --stream < <(prompts unended half error garbage empty)
		same "$(each '.error.kind, .output')" 'bad_reply null connection null server null bad_reply null bad_reply null'
	done
	run -3 --separate-stderr ask openai/m --stream --stall-timeout 1 < <(prompts stall 'slow and steady, it wins')
	same "$(each '.error.message // .finish')" 'nothing came for 1 s stop'
}

@test "an endless reply is cut at the limit, and not asked for again" {
	serve
	rules '{"endless":true}'
	for mode in --stream --no-stream; do
		run -3 --separate-stderr assay predict -m openai/m $mode < <(prompts a)
		same "$(each .error.message)" 'the reply is larger than the limit of 64 MiB'
	done
	same "$(calls)" 2
}

@test "a reply that escapes would make too long to read back is an error" {
	need_plain_build
	script nuls 'head -c 12000000 /dev/zero'
	run -3 --separate-stderr ask exec/./nuls < <(prompts a)
	same "$(each .error.kind)" too_large
}

@test "Retry-After is obeyed in each of its forms, and --verbose tells of it" {
	serve
	rules '{"prompt":"a","status":429,"body":"","times":1,"headers":{"Retry-After":2}}' \
		'{"prompt":"b","status":503,"body":"","times":1,"headers":{"Retry-After":"2.1"}}' \
		'{"prompt":"c","status":429,"body":"","times":1,"headers":{"Retry-After":0,"retry-after-ms":2000}}' \
		'{"prompt":"d","status":429,"body":"","times":1,"headers":{"Date":"Mon, 01 Jan 2024 00:00:00 GMT","Retry-After":"Mon, 01 Jan 2024 00:00:02 GMT"}}' \
		'{"prompt":"e","status":429,"times":1,"body":{"error":{"details":[{"retryDelay":"2s"}]}}}'
	run -0 --separate-stderr ask openai/m --retries 1 --verbose < <(prompts a b c d e)
	same "$(each .output)" 'a b c d e'
	same "$(jq -sc 'group_by(.prompt) | map(.[1].time - .[0].time >= 2)' "$SCRATCH/requests")" '[true,true,true,true,true]'
	has "$stderr" 'item 0: too many requests (HTTP 429); waiting 2.'
	has "$stderr" 'item 0: attempt 2'
	has "$stderr" 'item 0: replied in'
}

@test "an endpoint that cannot be reached stops the run, without trying every item" {
	serve
	kill "$PID"
	wait "$PID" || true
	run -3 --separate-stderr assay predict -m openai/m --retries 1 < <(numbered 5000)
	has "$stderr" "cannot reach $SERVER/v1"
	[ "${#lines[@]}" -le 64 ]
}

@test "calls that wait to share a TLS connection fail with it, and not one after another" {
	background python3 -uc 'import socket, time
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1])
while True:
    with server.accept()[0]:
        print("accepted")
        time.sleep(0.2)' >log
	await test -s log
	VLLM_BASE_URL=https://127.0.0.1:$(head -1 log) run -3 --separate-stderr ask vllm/m < <(numbered 8)
	same "$(each .error.kind | wc -w)" 8
	[ "$(grep -c accepted log)" -le 2 ]
}

# note_stored: the time, and then the replies that were stored by then.
note_stored() {
	echo "at $EPOCHREALTIME"
	find run -name 'prediction_*.json' -printf '%f\n'
}

@test "5,000 items, a third of the calls failing and twenty kills give a clean run's metrics" {
	need_plain_build
	awk 'BEGIN { for (i = 0; i < 5000; i++) printf "{\"prompt\":\"q%d\",\"target\":\"q%d\"}\n", i, i % 7 ? i : -1 }' >items
	predict=(assay predict -m openai/m -j 256 --retries 1)
	modes=(--stream --no-stream)
	serve --faults 7
	for round in {1..20}; do
		from=$(($(stat -c %s "$SCRATCH/requests") + 1))
		"${predict[@]}" -o run --stall-timeout 0.5 "${modes[round % 2]}" <items >/dev/null 2>&1 3>&- &
		PID=$!
		STARTED+=("$PID")
		tail -c "+$from" -s 0.02 -f --pid "$PID" "$SCRATCH/requests" | {
			head -n $((260 + round * 5)) >/dev/null
			kill -9 "$PID"
		}
		wait "$PID" 2>/dev/null || echo "$?" >>ends
		note_stored
	done >stored
	same "$(grep -c 137 ends)" 20
	for _ in {1..12}; do
		if "${predict[@]}" -o run --stall-timeout 0.5 <items >replies 2>/dev/null; then break; fi
		note_stored
	done >>stored
	assay score --method exact -o run <replies >/dev/null

	requests '"\(.prompt[1:]) \(.time) \(.fault)"' >asked
	same "$(cut -d ' ' -f 3 asked | sort -u | paste -sd ' ')" '429 500 529 error half html null reset stall'
	# The requests that came after their item's reply was seen to be stored.
	same "$(awk -F '[ _.]' 'FILENAME == "stored" && $1 == "at" { now = $2 "." $3; next }
		FILENAME == "stored" { if (!($2 in since)) since[$2] = now; next }
		$1 in since && ($2 "." $3) + 0 > since[$1] + 0' stored asked)" ''
	serve
	"${predict[@]}" <items | assay score --method exact --metrics clean.json >/dev/null
	same "$(jq -c '[.complete, .passed]' clean.json)" '[true,4285]'
	cmp run/metrics.json clean.json
}

@test "a parent that ignores SIGCHLD, or has closed stdout, hides no failure" {
	run -3 env --ignore-signal=CHLD assay predict --model exec/false <<<'{"prompt": "a"}'
	has "$output" '1 of 1 items ended in errors'
	run -3 sh -c 'assay predict --model exec/cat --output run >&-' <<<'{"prompt": "a"}'
	has "$output" stdout
	same "$(jq -r .output run/prediction_0.json)" a
}
