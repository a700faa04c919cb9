# shellcheck shell=bash
# What every conformance file loads: tests/common.bash, and functions that install real peers and
# trained models into a cache outside the repository. They work in setup_file, in setup and in a
# test. A download that fails is a failure, not a skip.

load ../common
load ../llama

# shellcheck disable=SC2034 # for the files that load this one
SMOLLM=HuggingFaceTB/SmolLM2-135M-Instruct@12fd25f77366fa6b3b4b768ec3050bf629380bac
# shellcheck disable=SC2034
GPT2=openai-community/gpt2@607a30d783dfa663caf39e06633721c8d4cfcd7e

# Downloads need the caller's home, proxies and HF_* variables, which common_setup takes away.
mapfile -d '' CALLER_ENVIRONMENT < <(env -0)

# installed python|model|gguf NAME: prints its path; see tests/conformance/install.
installed() { env -i "${CALLER_ENVIRONMENT[@]}" "$ROOT/tests/conformance/install" "$@" 3>&-; }

# use_python NAME: puts python and the programs of requirements/NAME.txt in $PYTHON_BIN, and the
# first in $PYTHON. PATH is left alone, so that the stand-ins and assay do not come to use them.
use_python() {
	local folder
	if grep -q '^# conda-forge:' "$ROOT/tests/conformance/requirements/$1.txt"; then
		need_program micromamba
	fi
	folder=$(installed python "$1")
	export PYTHON_BIN=$folder/bin PYTHON=$folder/bin/python
}

# serve_model REPO@COMMIT [FLAG]...: starts llama-server with that model and those flags, and
# points llama.cpp/ at it. See start_llama for the rest.
serve_model() {
	local file
	need_program llama-server
	file=$(installed gguf "$1")
	start_llama "$file" --alias "${1%@*}" "${@:2}"
	use_llama
}

# Flags for serve_model that keep llama.cpp's attention in float32, as transformers has it.
# shellcheck disable=SC2034
FULL_PRECISION=(--cache-type-k f32 --cache-type-v f32 --flash-attn off)
