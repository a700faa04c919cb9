#!/usr/bin/env bats
# The converted models, served by llama.cpp, compute what transformers does from the originals.
load common

# agrees REPO@COMMIT TOLERANCE: see compare-model for what is compared.
agrees() {
	use_python transformers
	folder=$(installed model "$1")
	serve_model "$1" "${FULL_PRECISION[@]}" --ctx-size 1024 --parallel 1
	run -0 "$PYTHON" "$ROOT/tests/conformance/compare-model" "$folder" "$LLAMA" "$2"
	echo "# ${lines[-1]}" >&3
}

# The tolerance is wider, as llama.cpp looks up GELU in a table of float16 values.
@test "GPT-2 has the tokens and log-probabilities of transformers" {
	agrees "$GPT2" 0.01
}

@test "SmolLM2 has the tokens, log-probabilities and chat template of transformers" {
	agrees "$SMOLLM" 0.001
}
