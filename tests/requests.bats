#!/usr/bin/env bats
# What assay puts in a request unasked: limits, thoughts, caching, seeds and paths.
# shellcheck disable=SC2154 # run sets stderr
load common
load providers

# sent MODEL SETTINGS FILTER: the jq filter over the request for these settings.
sent() { jq -nc "{prompt: \"a\", evaluation: {settings: $2}}" | assay predict --dry-run -m "$1" | jq -c "$3"; }

@test "Claude gets room to think within its own limit, and is asked for thoughts only if it thinks" {
	while IFS='|' read -r name settings expected; do
		same "$name $(sent "anthropic/$name" "$settings" '[.max_tokens, .thinking[]?]')" "$name $expected"
	done <<-'EOF'
		claude-opus-5|{}|[32000,"adaptive","summarized"]
		claude-fable-5-1|{reasoning_effort: "max"}|[64000,"adaptive","summarized"]
		claude-opus-5|{max_tokens: 9, reasoning_effort: "none"}|[9,"disabled"]
		claude-sonnet-5|{extra_body: {thinking: {type: "disabled"}}}|[32000,"disabled"]
		claude-sonnet-5|{extra_body: {thinking: {display: "omitted"}}}|[32000,"adaptive","omitted"]
		claude-opus-4-8|{}|[32000]
		claude-sonnet-4-20250514|{}|[32000]
		claude-haiku-4-5-20251001|{thinking_budget: 50000}|[64000,"enabled",50000,"summarized"]
		us.anthropic.claude-opus-4-1-20250805-v1:0|{thinking_budget: 2000}|[32000,"enabled",2000,"summarized"]
		claude-3-5-haiku-latest|{}|[8192]
		claude-3-haiku-20240307|{}|[4096]
	EOF
}

@test "Gemini is asked for thoughts only if it thinks" {
	while IFS='|' read -r name settings expected; do
		same "$name $(sent "google/$name" "$settings" .generationConfig.thinkingConfig)" "$name $expected"
	done <<-'EOF'
		gemini-2.5-pro|{}|{"includeThoughts":true}
		gemini-3-flash-preview|{}|{"includeThoughts":true}
		gemini-2.5-flash|{thinking_budget: 0}|{"thinkingBudget":0}
		gemini-2.5-flash|{extra_body: {generationConfig: {thinkingConfig: {thinkingBudget: 0}}}}|{"thinkingBudget":0}
		gemini-2.5-flash-lite|{}|null
		gemini-2.0-flash|{}|null
		gemma-3-27b-it|{}|null
	EOF
}

@test "a default that the server refuses is left out, and the user's own setting is not" {
	serve_all
	refuse() { jq -nc --arg prompt "$1" --arg sent "$2" --arg message "$3" '{match: $prompt, $sent, status: 400, body: {error: {$message}}}'; }
	rules "$(refuse long 32000 'input length and max_tokens exceed context limit: 180000 + 32000 > 200000')" \
		"$(refuse small 32000 'max_tokens: 32000 > 16000, which is the maximum')" \
		"$(refuse '' cache_control 'cache_control: Extra inputs are not permitted')" \
		"$(refuse '' includeThoughts 'include_thoughts is only enabled when thinking is enabled.')"
	run -0 --separate-stderr ask anthropic/m -j 1 < <(prompts long a small b)
	same "$(requests '"\(.prompt):\(.body.max_tokens)"' | xargs)" 'long:32000 long:8192 a:32000 small:32000 small:8192 b:8192'
	same "$(grep -c 'refused the default limit of 32000 tokens' <<<"$stderr")" 1
	forget_calls
	run -3 ask anthropic/m --max-tokens 32000 < <(prompts small)
	same "$(calls)" 1
	forget_calls
	run -0 ask google/m -j 1 < <(prompts a b)
	same "$(requests '.body | has("generationConfig")' | xargs)" 'true false false'
	forget_calls
	run -0 "$ASSAY_BUILD/unit/tool_calls" '{"model":"anthropic/m"}'
	same "$(requests .body.cache_control | paste -sd ' ')" '{"type":"ephemeral"} null'
}

@test "each repeat has the seed plus its number, wherever the seed is given" {
	serve_all
	echo_task t 1
	while IFS='|' read -r model settings expected; do
		forget_calls
		echo "{name: s, task: ./t, model: $model, settings: $settings}" >s.yaml
		assay evaluation create -f s.yaml --repeats 3 -j 1 --fresh -o run
		same "$(grep -oE 'seed": [-0-9]+' "$SCRATCH/requests" | cut -d ' ' -f 2 | xargs)" "$expected"
	done <<-'EOF'
		google/m|{seed: 2147483646}|2147483646 2147483647 0
		google/m|{extra_body: {generationConfig: {seed: 5}}}|5 6 7
		openai/m|{extra_body: {seed: 9007199254740993}}|9007199254740993 9007199254740994 9007199254740995
		openai/m|{temperature: 1}|
		openai/m|{seed: 1234}|1234 1235 1236
	EOF
	same "$(jq -c .settings run/run_meta.json)" '{"seed":1234}'
}

@test "a resumed run of revision 1 asks and reads as it began" {
	serve_all
	marked='analysisPerhaps Lyon.assistantfinalParis'
	jq -nc '{prompt: "a", repeat: 1, evaluation: {settings: {seed: 7}}}' >google.in
	prompts a >anthropic.in
	for name in anthropic google; do
		rules '{"status":402,"body":""}'
		run -3 ask "$name/claude-opus-5" -o "$name" <"$name.in"
		jq 'del(.revision)' "$name/run_meta.json" >meta
		mv meta "$name/run_meta.json"
		rules "{\"content\":\"$marked\"}"
		same "$(ask "$name/claude-opus-5" -o "$name" <"$name.in" | jq -r .output)" "$marked"
	done
	same "$(requests '.body | .generationConfig // [.max_tokens, .thinking]' | paste -sd ' ')" \
		'[32000,{"type":"adaptive","display":"summarized"}] [8192,null] {"thinkingConfig":{"includeThoughts":true},"seed":8} {"seed":7}'
}

@test "a base URL without a path gets the provider's, unless the server has none" {
	serve
	export GROQ_API_KEY=k
	for base in "$SERVER" "$SERVER/" "$SERVER/openai/v1" "$SERVER/v1"; do
		prompts a | GROQ_BASE_URL=$base ask groq/m
	done
	prompts a | OLLAMA_BASE_URL=$SERVER ask ollama/m
	same "$(requests .path | sed s,/chat/completions,, | xargs)" '/openai/v1 /openai/v1 /openai/v1 /v1 /v1'
	forget_calls
	provider lab 'protocol: anthropic-messages' "base_url: $SERVER" 'default_path: api' 'key_env: GROQ_API_KEY'
	rules '{"status":404,"body":"","times":1}'
	prompts a b | ask lab/m -j 1
	same "$(requests .path | xargs)" '/api/v1/messages /v1/messages /v1/messages'
}

@test "a task whose judge is sent tools through extra_body is warned of, and runs" {
	serve
	rules '{"match":"VERDICT","content":"VERDICT: PASS"}'
	judged() {
		echo_task t 2
		sed -i '/^verification/d' t/task.yaml
		echo "verification: {method: judge, judge: {model: openai/j, rubric: r, model_params: {extra_body: $1}}}" >>t/task.yaml
		assay task validate t
		assay evaluation create --task ./t -m openai/m --fresh
	}
	run -0 judged '{web_search_options: {}, min_p: 0.1}'
	same "$(grep -c "extra_body' sends 'web_search_options' to the judge's provider" <<<"$output")" 2
	run -0 judged '{chat_template_kwargs: {enable_thinking: false}}'
	lacks "$output" extra_body
}
