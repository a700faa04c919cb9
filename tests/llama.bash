# shellcheck shell=bash
# llama.cpp's real server, on loopback.

# start_llama FILE [FLAG]...: serves that GGUF file, and sets $LLAMA to its address and $LLAMA_LOG
# to its log. Started in setup_file it serves the whole file, and started in a test, that test.
start_llama() {
	local port
	port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
	export LLAMA=http://127.0.0.1:$port LLAMA_LOG=$BATS_FILE_TMPDIR/llama-$port.log
	background llama-server --model "$1" --host 127.0.0.1 --port "$port" "${@:2}" >"$LLAMA_LOG" 2>&1
	await curl -fs --noproxy '*' -o /dev/null "$LLAMA/health" || {
		tail "$LLAMA_LOG" >&2
		return 1
	}
}

# A model with random weights: its answers are noise, but its stop reasons, token counts and errors
# are real.
start_tiny_llama() {
	need_program llama-server
	"$ROOT/tests/server/tiny-gguf" "$BATS_FILE_TMPDIR/tiny.gguf"
	start_llama "$BATS_FILE_TMPDIR/tiny.gguf" --ctx-size 2048 --threads 1 --chat-template chatml
}

# Points llama.cpp/ at the server. A test calls it, since each starts without such variables.
use_llama() { export LLAMA_BASE_URL=$LLAMA/v1; }
