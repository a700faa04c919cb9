#!/usr/bin/env bats
# Plain completions, a task's own settings, and the log-probabilities of a reply.
# shellcheck disable=SC2153 # serve_base sets MODEL
load common
load base-model

# plain PROMPT [SETTINGS]: the record of a completion.
plain() { jq -nc --arg prompt "$1" "{solver: \"completion\", \$prompt, settings: ${2:-null}} | del(.[] | nulls)"; }

# with_settings SETTINGS: the task t, with one row.
with_settings() {
	echo_task t 1
	echo "settings: $1" >>t/task.yaml
}

create() { assay evaluation create --task ./t --no-record "$@"; }

@test "a completion is one text with a token limit, streamed or not" {
	serve_base vllm
	for stream in --no-stream --stream; do
		plain $'Q: x\nA:' | assay predict -m "$MODEL" --max-tokens 2 "$stream" >out
		same "$(jq -c '[.output, .finish, .usage.output_tokens, .served_model]' out)" '[" the cat","length",2,"m"]'
	done
	forget_calls
	plain x | assay predict -m "$MODEL" >out
	same "$(requests '[.path, .body]')" '["/v1/completions",{"model":"m","prompt":"x","max_tokens":256}]'
	same "$(plain x | assay predict -m "$MODEL" --dry-run)" "$(requests .body)"
}

@test "a reply ends at the first stop sequence, though the server ignores it or takes only four" {
	serve_base vllm --quirk ignore-stop --says ' 4. Q: 5 END'
	record=$(plain x '{stop: ["END", "a", "b", "c", " Q:"], max_tokens: 9}')
	export OPENAI_BASE_URL=$SERVER/v1 OPENAI_API_KEY=none
	for model in vllm/m openai/m; do
		same "$(assay predict -m "$model" <<<"$record" | jq -c '[.output, .finish]')" '[" 4.","stop"]'
	done
	same "$(requests '.body.stop | length' | xargs)" '5 4'
	same "$(assay predict -m vllm/m --setting stop=. <<<"$record" | jq .output)" '" 4"'
}

@test "a program gets the text and the task's settings, and is cut at its stop sequences" {
	with_settings '{temperature: 0.5, max_tokens: 7, stop: ["\n"]}'
	# shellcheck disable=SC2016 # for the program
	script model 'echo "$(cat) $ASSAY_TEMPERATURE $ASSAY_MAX_TOKENS"; echo more'
	create -m exec/./model --plain --max-tokens 8 --output plain
	same "$(jq .output plain/prediction_0.json)" '"q0 0.5 8"'
	create -m exec/./model --output chat
	same "$(jq .output chat/prediction_0.json)" '"q0 0.5 7"'
}

@test "a flag wins over the player, and the player over the task, whose settings are its items' alone" {
	serve
	with_settings '{temperature: 0.1, top_p: 0.2, max_tokens: 3}'
	echo_task u 1
	printf '%s\n' 'model: openai/m' 'settings: {temperature: 0.4, top_p: 0.5}' >p.yaml
	create both --task ./u --player ./p.yaml --temperature 0.6 -j 1 --output run
	same "$(requests '.body | [.temperature, .top_p, .max_completion_tokens]' | xargs)" '[0.6,0.5,3] [0.6,0.5,null]'
}

@test "a task's setting that the protocol lacks is warned of, and its stop sequence still holds" {
	serve
	rules '{"content": "q0 END more"}'
	with_settings '{seed: 1, stop: [" END"]}'
	run -0 create -m openai-responses/m --output run
	has "$output" "has no setting 'seed', so the task's is not sent"
	same "$(jq .passed run/metrics.json)" 1
}

@test "--plain is refused where there are no completions, and for a setting of chats" {
	serve
	echo_task t 1
	refused 'has no plain completions' create -m openai-responses/m --plain
	refused "no setting 'reasoning_effort'" create -m openai/m --plain --reasoning-effort low
	same "$(calls)" 0
}

@test "a plain completion is verified in a sandbox" {
	need_sandbox
	serve_base vllm --quirk ignore-stop
	echo_task t 1
	sed -i '/^verification/d' t/task.yaml
	printf '%s\n' 'solver: reply' 'settings: {stop: [" sat"]}' 'verification: {method: script, script: check.sh}' >>t/task.yaml
	script t/check.sh true
	create -m "$MODEL" --plain --output run
	same "$(jq .output run/prediction_0.json)" '" the cat"'
	same "$(requests '[.path, .body.stop]')" '["/v1/completions",[" sat"]]'
}

@test "log-probabilities that were asked for are kept, in one form" {
	serve
	export GOOGLE_GEMINI_BASE_URL=$SERVER GOOGLE_API_KEY=none
	token='{"token":"a","logprob":-0.5,"top_logprobs":[{"token":"b","logprob":-0.25}]}'
	kept() { assay predict "$@" <<<'{"prompt": "x"}' | jq -c .logprobs; }
	same "$(kept -m openai/m)" null
	choice="\"finish_reason\": \"stop\", \"logprobs\": {\"content\": [$token]}"
	rules "{\"body\": {\"choices\": [{\"message\": {\"content\": \"a\"}, $choice}]}}"
	same "$(kept -m openai/m)" "[$token]"
	event="{\"choices\": [{\"delta\": {\"content\": \"a\"}, $choice}]}"
	rules "{\"events\": [$event, $event, \"[DONE]\"]}"
	same "$(kept -m openai/m --stream)" "[$token,$token]"
	rules "$(jq -nc "{body: {status: \"completed\", output: [{type: \"message\",
		content: [{type: \"output_text\", text: \"a\", logprobs: [$token]}]}]}}")"
	same "$(kept -m openai-responses/m)" "[$token]"
	body='{candidates: [{finishReason: "STOP", content: {parts: [{text: "a"}]}, logprobsResult: {
		chosenCandidates: [{token: "a", logProbability: -0.5}],
		topCandidates: [{candidates: [{token: "b", logProbability: -0.25}]}]}}]}'
	rules "$(jq -nc "{body: $body}")"
	same "$(kept -m google/m)" "[$token]"
	rules "$(jq -nc "{events: [$body]}")"
	same "$(kept -m google/m --stream)" "[$token]"
	serve_base vllm
	same "$(plain x | assay predict -m "$MODEL" --setting 'extra_body={"logprobs": 1}' |
		jq -c '[.logprobs[:2][] | .token, .top_logprobs[0].token]')" '[" the"," the"," cat"," cat"]'
}

@test "llama.cpp's own server completes a text, and reports log-probabilities in a chat" {
	load llama
	start_tiny_llama
	use_llama
	ask() { assay predict -m llama.cpp/tiny --max-tokens 3 --temperature 0 "$@"; }
	# The token 100 is the byte of "a".
	letters='"logit_bias": [[100, 100]]'
	for stream in --no-stream --stream; do
		same "$(plain x | ask "$stream" --setting "extra_body={$letters}" | jq -c '[.output, .finish]')" \
			'["aaa","length"]'
		same "$(ask "$stream" --setting "extra_body={$letters, \"logprobs\": true}" <<<'{"prompt": "x"}' |
			jq -c '.logprobs | map(.logprob < 0)')" '[true,true,true]'
	done
}
