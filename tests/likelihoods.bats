#!/usr/bin/env bats
# Likelihoods from each kind of server: the tokens that are scored, the requests, and the probe.
load common
load base-model

DIALECTS=(vllm sglang llama.cpp)

# scores RECORD CONTEXT SCORED [FLAG]...: its first likelihood is that of those pieces.
scores() {
	got=$(likelihoods "${@:4}" <<<"$1")
	same "$(jq '.[0].tokens' <<<"$got")" "$(jq length <<<"$3")"
	near "$(jq '.[0].logprob' <<<"$got")" "$(value "$2" "$3")"
}

rolling() { pair '' "$1" | jq -c '.continuations[0].rolling = true'; }

@test "every server gives the sum over a continuation's tokens, and whether they are greedy" {
	for dialect in "${DIALECTS[@]}"; do
		serve_base "$dialect"
		scores "$(pair 'x' ' the dog sat')" '["x"]' '[" the", " dog", " sat"]'
		pair x ' the cat' ' the dog' ' cat' | assay predict -m "$MODEL" >out
		same "$(jq -c '[.output, .finish, .served_model, (.likelihoods | map([.tokens, .greedy]))]' out)" \
			'["","stop","m",[[2,true],[2,false],[1,false]]]'
	done
}

@test "white space, token boundaries and the first token follow the harness" {
	for dialect in vllm llama.cpp; do
		serve_base "$dialect"
		scores "$(pair 'x ' 'cat')" '["x"]' '[" cat"]'
		scores "$(pair $'x\n\x1c' 'y')" '["x"]' '["\n", "\u001c", "y"]'
		# The whole text is " cat" and "s", and the context's own tokens are two.
		scores "$(pair ' c' 'atsy')" '[" ", "c"]' '["y"]'
		scores "$(pair '' ' cat')" '["<|endoftext|>"]' '[" cat"]'
		scores "$(pair '' '<|endoftext|> cat')" '["<|endoftext|>"]' '[" cat"]'
		scores "$(pair ' ' 'cat')" '["<|endoftext|>"]' '[" cat"]'
		scores "$(pair '' ' cat')" '["A"]' '[" cat"]' --setting prefix_token_id=65
		scores "$(pair x ' cat' | jq -c '.continuations[0].context = "y"')" '["y"]' '[" cat"]'
		has "$(pair ' c' at | likelihoods)" 'continuation 1 adds no token to its context'
	done
}

@test "a BOS token is added only on request, and a model that expects one is warned of" {
	for dialect in vllm llama.cpp; do
		serve_base "$dialect" --adds-bos
		scores "$(pair x ' cat')" '["x"]' '[" cat"]' 2>warnings
		has "$(<warnings)" 'add_bos_token=true'
		scores "$(pair '' ' cat')" '["<s>"]' '[" cat"]' --setting add_bos_token=false 2>warnings
		scores "$(pair x ' cat')" '["<s>", "x"]' '[" cat"]' --setting add_bos_token=true 2>>warnings
		scores "$(pair '<s>x' ' cat')" '["<s>", "x"]' '[" cat"]' --setting add_bos_token=true
		lacks "$(<warnings)" BOS
	done
}

@test "a guess at the first token is told" {
	serve_base vllm --quirk no-info
	scores "$(pair '' ' cat')" '["<|endoftext|>"]' '[" cat"]' 2>warnings
	has "$(<warnings)" 'prefix_token_id=257'
}

@test "tokens that hold part of a character have the same values from llama.cpp" {
	serve_base vllm
	pair 'é' ' 日本語' ' 🙂 x' | likelihoods >echoed
	serve_base llama.cpp
	pair 'é' ' 日本語' ' 🙂 x' | likelihoods >forced
	same "$(<forced)" "$(<echoed)"
	same "$(scored .body.n_probs | sort -nu | xargs)" '1 256 4096'
}

@test "the chat template gives the context, with one BOS token" {
	record=$(pair x 'cat' | jq -c '.chat_template = true')
	open=$(jq -c '.messages = [{role: "user", content: "x"}, {role: "assistant", content: "y "}]' <<<"$record")
	for dialect in "${DIALECTS[@]}"; do
		serve_base "$dialect" --adds-bos
		scores "$record" '["<s>", "<turn>", "u", ":", "x", "<turn>", "a", ":"]' '["\n", "c", "at"]'
		scores "$open" '["<s>", "<turn>", "u", ":", "x", "<turn>", "a", ":", "y"]' '[" cat"]'
	done
	serve_base vllm --quirk no-template
	refused 'does not apply a chat template' assay predict -m "$MODEL" <<<"$record"
}

@test "a rolling text is scored once, in the harness's windows" {
	wanted="$(value '["<|endoftext|>"]' '["1","2","3","4"]') + $(value '["4"]' '["5","6","7","8"]') +
		$(value '["6","7","8"]' '["9","0"]')"
	for dialect in "${DIALECTS[@]}"; do
		serve_base "$dialect" --context 32
		got=$(rolling 1234567890 | likelihoods --setting max_length=4)
		near "$(jq '.[0].logprob' <<<"$got")" "$wanted"
		same "$(jq -c '.[0] | [.tokens, .window]' <<<"$got")" '[10,4]'
		same "$(rolling "$(seq -s '' 40)" | likelihoods | jq -c '.[0] | [.tokens, .window]')" '[71,30]'
		same "$(rolling '' | likelihoods | jq -c '.[0] | [.logprob, .tokens]')" '[0,0]'
		refused 'context of 32 tokens' assay predict -m "$MODEL" --setting max_length=32 < <(rolling 1)
	done
	serve_base vllm --quirk no-length
	refused 'max_length=N' assay predict -m "$MODEL" < <(rolling 1)
}

@test "an input that is too long fails before the model runs, or is cut on request and says so" {
	for dialect in vllm llama.cpp; do
		serve_base "$dialect"
		got=$(pair 12345 67 | likelihoods --setting max_length=4)
		has "$got" '"kind":"too_long","message":"continuation 1 and its context have 7 tokens, and there is room for 5'
		same "$(scored .path)" ''
		scores "$(pair 123 67)" '["1","2","3"]' '["6","7"]' --setting max_length=4
		scores "$(pair 12345 67)" '["3","4","5"]' '["6","7"]' --setting max_length=4 \
			--setting truncate=true 2>warnings
		same "$(jq '.[0].truncated' <<<"$got")" 2
		has "$(<warnings)" 'loses its first 2 tokens'
		has "$(pair 1 23456 | likelihoods --setting max_length=4 --setting truncate=true)" 'too long by itself'
	done
}

@test "an item's options go in one request, and no text is tokenized twice" {
	serve_base vllm
	pair x ' the cat' ' the dog' ' the cat' | likelihoods
	same "$(scored .pieces)" '[["x"," the"," cat"],["x"," the"," dog"],["x"," the"," cat"]]'
	same "$(requests '.body.prompt | strings | select(startswith("x"))' | sort | paste -sd,)" 'x,x the cat,x the dog'
	serve_base sglang
	pair x ' the cat' ' the dog' | likelihoods
	same "$(requests '.body.prompt | select(.[0]? == "x")')" '["x","x the cat","x the dog"]'
}

@test "one pass over the context serves letters, and one that is not listed is still exact" {
	serve_base sglang
	pair x ' A' ' B' ' C' ' D' | likelihoods >echoed
	serve_base vllm
	same "$(pair x ' A' ' B' ' C' ' D' | likelihoods)" "$(<echoed)"
	same "$(scored .pieces | paste -sd' ')" '["x"] [["x"," D"]]'
	serve_base llama.cpp
	same "$(pair x ' A' ' B' ' C' | likelihoods)" "$(jq -c '.[:3]' echoed)"
	same "$(scored .pieces)" '["x"]'
}

# How often the requests go from one item to another.
switches() { scored '.pieces[0]' | uniq | wc -l; }

@test "llama.cpp is asked about a shared start once" {
	serve_base llama.cpp
	pair c ' the A' ' the B sat' | likelihoods
	same "$(scored .pieces | paste -sd' ')" '["c"] ["c"," the"] ["c"," the"," B"]'
}

@test "llama.cpp gets no more items than it has slots, and no more tokens than one context holds" {
	serve_base llama.cpp --context 32
	for context in a b c; do pair "$context" 12345678901234567890; done >long
	likelihoods <long
	same "$(switches)" 3
	forget_calls
	likelihoods -j 8 <long
	[ "$(switches)" -gt 3 ]
	# The third of them starts when one of the two slots is free.
	[ "$(scored '.pieces[0]' | sed '/c/,$d' | wc -l)" -ge 20 ]
}

# is_refused TEXT MODEL: a run of a likelihood task is refused, and leaves nothing.
is_refused() {
	echo '{"text": "a b"}' >rows.jsonl
	refused "$1" assay evaluation create --task assay/lambada --dataset rows.jsonl -m "$2" --output run
	[ ! -e run ]
}

@test "a provider without likelihoods is refused before any call, with what to use" {
	serve
	script answer 'echo no'
	for model in openai/m exec/./answer; do
		is_refused 'gives no likelihoods' "$model"
		has "$stderr" 'vllm/NAME, sglang/NAME or llama.cpp/NAME'
	done
	refused 'gives no likelihoods' assay predict -m openai/m --dry-run < <(pair a b)
	same "$(calls)" 0
}

@test "the probe refuses a server that ignores echo, or is another than it is named" {
	serve_base vllm --quirk ignore-echo
	is_refused 'does not echo a prompt' vllm/m
	is_refused 'name the model as vllm/NAME' llama.cpp/m
	serve_base llama.cpp --quirk biased
	is_refused 'does not give the log-probability of a forced token' llama.cpp/m
	is_refused 'name the model as llama.cpp/NAME' vllm/m
	serve
	VLLM_BASE_URL=$SERVER/v1 is_refused 'does not tokenize' vllm/m
}

@test "a provider of one's own can name its calls, and a base URL may be the host alone" {
	serve_base vllm
	mkdir -p configs/provider
	printf '%s\n' 'protocol: openai-chat' "base_url: $SERVER/v1/" 'likelihoods: echo' >configs/provider/lab.yaml
	MODEL=lab/m scores "$(pair x ' cat')" '["x"]' '[" cat"]'
	VLLM_BASE_URL=$SERVER scores "$(pair x ' cat')" '["x"]' '[" cat"]'
	sed -i s/echo/eco/ configs/provider/lab.yaml
	is_refused "unknown 'likelihoods: eco'" lab/m
}

@test "--dry-run shows the pairs, and malformed continuations are refused" {
	run -0 assay predict -m vllm/m --dry-run < <(pair 'x ' a)
	same "$output" '{"model":"m","likelihoods":[{"context":"x","continuation":" a"}]}'
	for bad in null '[]' '["a"]' '[{"text": "a", "context": 1}]'; do
		refused "'continuations' is not a list" assay predict -m vllm/m --dry-run \
			< <(pair x a | jq -c ".continuations = $bad")
	done
}

@test "doctor tries likelihoods where the provider has them" {
	serve_base vllm --quirk no-template
	run -0 assay doctor -m "$MODEL" --json
	same "$(jq -c 'map(select(.check | IN("call", "likelihood")).status)' <<<"$output")" '["warning","ok"]'
	serve_base vllm --quirk ignore-echo
	run -0 assay doctor -m "$MODEL"
	has "$output" 'does not echo a prompt'
}

@test "llama.cpp's own server gives the values of its full distribution" {
	load llama
	start_tiny_llama
	use_llama
	MODEL=llama.cpp/tiny
	got=$(pair ab 'cé d' | likelihoods --setting add_bos_token=false --setting 'extra_body={"cache_prompt": false}')
	ask() { curl -fs --noproxy '*' "$LLAMA/$1" --json "$2"; }
	start=$(ask tokenize '{"content": "ab"}' | jq '.tokens | length')
	ids=$(ask tokenize '{"content": "abcé d"}' | jq -c .tokens)
	sum=0
	for ((i = start; i < $(jq length <<<"$ids"); i++)); do
		body=$(jq -c "{prompt: .[:$i], n_predict: 1, n_probs: 9999, cache_prompt: false, temperature: 0,
			logit_bias: [[.[-1], 1000]]}" <<<"$ids")
		sum+=+$(ask completion "$body" |
			jq ".completion_probabilities[0].top_logprobs[] | select(.id == ${ids}[$i]).logprob")
	done
	near "$(jq '.[0].logprob' <<<"$got")" "$sum" 1e-4
	VLLM_BASE_URL=$LLAMA/v1 is_refused 'name the model as llama.cpp/NAME' vllm/tiny
}
