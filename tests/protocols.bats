#!/usr/bin/env bats
# shellcheck disable=SC2154 # run sets stderr
load common
load providers

PNG=iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==

body() { assay predict --dry-run --no-stream --model "$@" | jq -Sc .; }

@test "each protocol gives the same records, streamed and not" {
	serve_all
	rules '{"prompt":"think","content":"café 東京 🙂","thoughts":"Let me see."}' \
		'{"prompt":"cut","content":null,"thoughts":"Hm","finish":"length"}' \
		'{"prompt":"no","content":"I cannot.","finish":"content_filter"}'
	for model in "${MODELS[@]}"; do
		for mode in --stream --no-stream; do
			run -0 ask "$model" "$mode" < <(prompts think cut no)
			same "$model $mode $(each '[.output, .thoughts, .finish, .usage.input_tokens, .usage.output_tokens, .cost]')" \
				"$model $mode "'["café 東京 🙂","Let me see.","stop",1,3,null] ["","Hm","length",1,0,null] ["I cannot.",null,"refusal",1,2,null]'
		done
	done
	same "$(requests 'select(.body.stream or (.path | test("sse"))) | 1' | wc -l)" 12
}

@test "--dry-run prints each protocol's body with no key, and no sampling field that was not set" {
	echo '{"system":"Be brief.","prompt":"hi"}' >in
	same "$(body openai/m <in)" \
		'{"messages":[{"content":"Be brief.","role":"system"},{"content":"hi","role":"user"}],"model":"m"}'
	same "$(body openai-responses/m <in)" \
		'{"input":[{"content":"hi","role":"user","type":"message"}],"instructions":"Be brief.","model":"m","store":false}'
	same "$(body anthropic/m <in)" \
		'{"max_tokens":32000,"messages":[{"content":"hi","role":"user"}],"model":"m","system":"Be brief."}'
	same "$(body google/m --output run <in)" \
		'{"contents":[{"parts":[{"text":"hi"}],"role":"user"}],"generationConfig":{"thinkingConfig":{"includeThoughts":true}},"systemInstruction":{"parts":[{"text":"Be brief."}]}}'
	same "$(body exec/cat <in)" '{"stdin":"Be brief.\n\nhi"}'
	[ ! -e run ]
}

@test "settings go where each protocol has them, and one that it lacks is refused" {
	with() { jq -nc "{prompt: \"hi\", evaluation: {settings: $1}}"; }
	rest() { body "$1" <in | jq -c 'del(.model, .messages, .input, .contents, .store)'; }
	with '{temperature: 0, max_tokens: 9, reasoning_effort: "low", extra_body: {reasoning: {summary: "auto"}}}' >in
	same "$(rest openai/m)" '{"max_completion_tokens":9,"reasoning":{"summary":"auto"},"reasoning_effort":"low","temperature":0}'
	has "$(rest ollama/m)" '"max_tokens":9'
	same "$(rest openai-responses/m)" '{"max_output_tokens":9,"reasoning":{"effort":"low","summary":"auto"},"temperature":0}'
	with '{stop: ["x"], max_tokens: 9, reasoning_effort: "low"}' >in
	same "$(rest anthropic/m)" '{"max_tokens":9,"output_config":{"effort":"low"},"stop_sequences":["x"],"thinking":{"display":"summarized","type":"adaptive"}}'
	same "$(rest google/m)" '{"generationConfig":{"maxOutputTokens":9,"stopSequences":["x"],"thinkingConfig":{"includeThoughts":true,"thinkingLevel":"LOW"}}}'
	refused "openai-responses has no setting 'stop'" assay predict --dry-run -m openai-responses/m <in
	with '{thinking_budget: 10000}' >in
	same "$(rest anthropic/m)" '{"max_tokens":42000,"thinking":{"budget_tokens":10000,"display":"summarized","type":"enabled"}}'
}

@test "an image reaches each protocol in its own form, and a lost one is an error" {
	serve_all
	mkdir -p "$ASSAY_CACHE/images"
	digest=$(base64 -d <<<"$PNG" | sha256sum | cut -c -64)
	base64 -d <<<"$PNG" >"$ASSAY_CACHE/images/$digest"
	jq -nc --arg d "$digest" '{messages: [{role: "user", content: [{type: "text", text: "What?"},
		{type: "image", digest: $d, media_type: "image/png", width: 1, height: 1}]}]}' >in
	for model in "${MODELS[@]}"; do
		same "$(ask "$model" <in | jq -r .output)" 'What?'
	done
	same "$(requests '.body | (.messages // .input // .contents)[0] | (.content // .parts)[1]')" \
		"$(printf '%s\n' '{"type":"image_url","image_url":{"url":"data:image/png;base64,'$PNG'"}}' \
			'{"type":"input_image","image_url":"data:image/png;base64,'$PNG'"}' \
			'{"type":"image","source":{"type":"base64","media_type":"image/png","data":"'$PNG'"}}' \
			'{"inlineData":{"mimeType":"image/png","data":"'$PNG'"}}')"
	# shellcheck disable=SC2016 # the script expands it
	script see 'base64 -w0 "$ASSAY_IMAGES"'
	same "$(ask exec/./see <in | jq -r .output)" "$PNG"
	rm "$ASSAY_CACHE/images/$digest"
	run ask openai/m <in
	[ "$status" -ge 2 ]
	has "$output" 'not in the cache'
	same "$(calls)" 4
}

@test "tool calls make the round trip on each protocol, with their signatures" {
	serve_all
	rules '{"thoughts":"Look first.","script":[["echo \"é\"",{"name":"python","arguments":{}},{"name":"shell","arguments":{"cmd":1}}]],"content":"done"}'
	for model in "${MODELS[@]}"; do
		for stream in true false; do
			forget_calls
			run -0 "$ASSAY_BUILD/unit/tool_calls" "{\"model\":\"$model\",\"stream\":$stream}"
			same "$(each '[.finish, .output, (.tool_calls[] | .command // .error[:13])]')" \
				'["tool_calls","","echo \"é\"","The only tool","The arguments"] ["stop","done"]'
			same "$(requests .prompt | paste -sd ' ')" 'go result 2'
		done
	done
}

@test "cached and reasoning tokens are counted alike, and priced" {
	serve_all
	usages=('{"prompt_tokens":1000,"completion_tokens":50,"prompt_tokens_details":{"cached_tokens":600},"completion_tokens_details":{"reasoning_tokens":30}}'
		'{"input_tokens":1000,"output_tokens":50,"input_tokens_details":{"cached_tokens":600},"output_tokens_details":{"reasoning_tokens":30}}'
		'{"input_tokens":300,"cache_creation_input_tokens":100,"cache_read_input_tokens":600,"output_tokens":50,"output_tokens_details":{"thinking_tokens":30}}'
		'{"promptTokenCount":1000,"cachedContentTokenCount":600,"candidatesTokenCount":20,"thoughtsTokenCount":30}')
	for i in 0 1 2 3; do
		rules "{\"usage\":${usages[i]}}"
		run -0 ask "${MODELS[i]}" <<<'{"prompt":"a","evaluation":{"prices":{"input":2,"cached_input":0.5,"output":10}}}'
		same "$(each '[(.usage | .input_tokens, .cached_tokens, .output_tokens, .reasoning_tokens), .cost]')" \
			'[1000,600,50,30,0.0016]'
	done
	rules '{"usage":{"prompt_tokens":32,"completion_tokens":9,"total_tokens":135}}'
	same "$(prompts a | ask openai/m | jq .usage.output_tokens)" 103
}

@test "the stand-in rejects what the real services reject" {
	serve_all
	post() { curl -s -o /dev/null -w '%{http_code} ' "$SERVER/$1" -d "$2" -H 'x-api-key: k' -H 'x-goog-api-key: k' "${@:3}"; }
	user='[{"role":"user","content":"a"}]'
	same "$(
		post v1/chat/completions '{"model":"o3","max_tokens":1,"messages":'"$user}"
		post v1/chat/completions '{"model":"m","messages":[{"role":"tool","tool_call_id":"x","content":""}]}'
		post v1/responses '{"model":"m","seed":1,"input":'"$user}"
		post v1/messages '{"model":"m","max_tokens":1,"messages":'"$user}"
		post v1/messages '{"model":"m","messages":'"$user}" -H 'anthropic-version: 1'
		post v1beta/models/m:generateContent '{"contents":[{"role":"assistant","parts":[{"text":"a"}]}]}'
		post v1/chat/completions '{"model":"o3","stop":["x"],"messages":'"$user}"
		post v1/chat/completions '{"model":"m","temperature":3,"messages":'"$user}"
		post v1/messages '{"model":"m","max_tokens":1,"temperature":0,"thinking":{"type":"adaptive"},"messages":'"$user}" -H 'anthropic-version: 1'
		post v1/messages '{"model":"claude-opus-4-7","max_tokens":1,"top_k":1,"messages":'"$user}" -H 'anthropic-version: 1'
	)" '400 400 400 400 400 400 400 400 400 400 '
	prompts a | ask openai/o3 --max-tokens 1
}

@test "reasoning inside the reply is kept and not scored, and a cut-off reply is no error" {
	serve
	rules '{"prompt":"a","content":"<think>Perhaps Lyon.</think>\nParis"}' \
		'{"prompt":"b","content":"Perhaps Lyon.</think>\nParis"}' \
		'{"prompt":"c","content":"<think>It might be 12","finish":"length"}' \
		'{"prompt":"d","content":null,"thoughts":"It is 9","finish":"length","usage":{"prompt_tokens":1,"completion_tokens":77}}' \
		'{"prompt":"e","content":"The total is 9","finish":"length"}'
	printf '{"prompt":"%s","target":"%s","verification":{"method":"%s"}}\n' \
		a Paris exact b Paris exact c 12 number d 9 number e 9 number >in
	assay predict -m openai/m --keep-order <in | assay score --metrics metrics.json >out
	run cat out
	same "$(each .status)" 'passed passed failed failed passed'
	same "$(each 'select(.index == 0) | [.raw_output, .thoughts]')" '["<think>Perhaps Lyon.</think>\nParis","Perhaps Lyon."]'
	same "$(each 'select(.index == 3) | .usage.output_tokens')" 77
	same "$(jq -c '[.truncated, .errors]' metrics.json) $(calls)" '[3,0] 5'
}

@test "other families' marks are read too, and reasoning repeated as a cut-off content is no answer" {
	serve
	marked='<|channel|>analysis<|message|>Lyon?<|end|><|start|>assistant<|channel|>final<|message|>Paris'
	rules '{"prompt":"cut","content":"It might be 12","thoughts":"It might be 12","finish":"length"}' \
		'{"prompt":"whole","content":"12","thoughts":"12"}'
	for model in openai/m exec/cat; do
		run -0 ask $model < <(prompts "$marked")
		same "$(each '.output, .thoughts, .raw_output')" "Paris Lyon? $marked"
	done
	run -0 ask openai/m < <(prompts cut whole)
	same "$(each '[.output, .thoughts]')" '["","It might be 12"] ["12","12"]'
}

@test "reasoning among the content's parts, and commentary, are kept apart from the answer" {
	serve_all
	parts='[{"type":"thinking","thinking":[{"type":"text","text":"Maybe 3."}]},{"type":"text","text":"4"}]'
	rules '{"prompt":"whole","message":{"content":'"$parts"'}}' \
		'{"prompt":"streamed","events":[{"choices":[{"delta":{"content":'"$parts"'},"finish_reason":"stop"}]},"[DONE]"]}' \
		"$(jq -nc '{body: {status: "completed", output: ([["commentary", "Maybe 3."], ["final_answer", "4"]] |
			map({type: "message", phase: .[0], content: [{type: "output_text", text: .[1]}]}))}}')"
	output=$(prompts whole streamed | ask openai/m && prompts a | ask openai-responses/m)
	same "$(each '[.thoughts, .output]')" '["Maybe 3.","4"] ["Maybe 3.","4"] ["Maybe 3.","4"]'
}

@test "half a surrogate pair, a NUL and invalid UTF-8 are stored as valid JSON and scored" {
	serve
	reply='{\"choices\":[{\"finish_reason\":\"stop\",\"message\":{\"content\":\"\udcff\udcc3 4\"}}]}'
	rules '{"prompt":"a","content":"\ud83d 4"}' '{"prompt":"b","content":"x\u0000 4"}' \
		"{\"prompt\":\"c\",\"body\":\"$reply\"}"
	for mode in --stream --no-stream; do
		prompts a b c | jq -c '.target = "4"' | ask openai/m $mode -o "run$mode" | assay score --method number >out
		same "$(jq -r .status out | sort -u)" passed
		python3 -c 'import json, sys
texts = [json.load(open(name, encoding="utf-8"))["output"] for name in sys.argv[1:]]
assert texts == ["\ufffd 4", "x\0 4", "\ufffd\ufffd 4"], texts' "run$mode"/prediction_*.json
	done
}

@test "a user's provider is five lines, and the built-in ones send their own keys" {
	serve
	# shellcheck disable=SC2016 # assay fills it in
	provider lab 'protocol: openai-chat' "base_url: $SERVER/v1?tenant=7" 'key_env: LAB_KEY' \
		'headers: {X-Team: evals, X-Token: "t ${LAB_TOKEN}"}' 'prices: {m: {input: 1000000, output: 2000000}}'
	refused 'LAB_KEY is not set' ask lab/m < <(prompts a)
	LAB_KEY=k refused "the header 'X-Token': LAB_TOKEN is not set" ask lab/m < <(prompts a)
	for line in 'api_key: madeUp' 'api_key_env: LAB_KEY' 'key_env: sk-madeUp' 'key_env: gsk_madeUp0123456789madeUp0123456789'; do
		provider wrong 'protocol: openai-chat' "$line"
		refused "line 2: a key is read only from the variable whose name is in 'key_env'" ask wrong/m < <(prompts a)
		lacks "$stderr" madeUp
	done
	provider wrong 'protocol: openai-chat' 'prices: {input: 1, output: 2}'
	refused "'prices' must name each model" ask wrong/m < <(prompts a)
	same "$(prompts a | LAB_KEY=k LAB_TOKEN=v ask lab/m | jq .cost)" 3
	same "$(requests '[.path, (.headers | .authorization, .["x-team"], .["x-token"])]')" \
		'["/v1/chat/completions?tenant=7","Bearer k","evals","t v"]'
	forget_calls
	for name in openrouter groq together deepseek vllm; do
		prompts a | env "${name^^}_BASE_URL=$SERVER/v1" "${name^^}_API_KEY=$name" assay predict -m "$name/org/m"
	done
	prompts a | OLLAMA_BASE_URL=$SERVER/v1 ask ollama/m
	prompts a | AZURE_OPENAI_ENDPOINT=$SERVER/ AZURE_OPENAI_API_KEY=azure ask azure/m
	same "$(requests '.headers | .authorization // .["api-key"]' | paste -sd ,)" \
		'Bearer openrouter,Bearer groq,Bearer together,Bearer deepseek,Bearer vllm,null,azure'
	same "$(requests .path | tail -1)" /openai/v1/chat/completions
}
