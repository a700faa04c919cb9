#!/usr/bin/env bats
load common
load providers

@test "a key that the server repeats reaches no file, commit, export or terminal" {
	serve
	key=$OPENAI_API_KEY
	export LAB_TOKEN=other-key/1111
	# shellcheck disable=SC2016 # assay fills them in
	provider lab 'protocol: openai-chat' "base_url: $SERVER/v1" 'key_env: OPENAI_API_KEY' \
		'headers: {X-Key: "${OPENAI_API_KEY}", X-Token: "${LAB_TOKEN}"}'
	echo_task t 5
	rules "{\"prompt\":\"q0\",\"content\":\"It is $key\",\"thoughts\":\"$LAB_TOKEN\"}" \
		"{\"prompt\":\"q1\",\"status\":400,\"body\":\"<p>$(printf '%0490d' 0)$key</p>\"}" \
		'{"prompt":"q2","status":400,"body":"{\"detail\":[\"other-key\\/1111\"]}"}' \
		"{\"prompt\":\"q3\",\"status\":401,\"body\":{\"error\":{\"message\":\"Bad key: $key\"}}}"
	run -3 assay evaluation create --task ./t -m lab/m -j 1 --verbose --stream
	has "$output" 'Bad key: [key]'
	same "$(requests '.headers | [.authorization, .["x-key"]]' | sort -u)" "[\"Bearer $key\",\"$key\"]"
	echo "$output" >terminal
	assay evaluation export t -o exported
	git cat-file --batch-all-objects --batch >objects
	run -1 grep -ra -e "${key:0:6}" -e other-key . "$ASSAY_CACHE"
	rules
	OPENAI_API_KEY=a-new-key-2222 assay evaluation create --task ./t -m lab/m
	same "$(calls) $(requests .headers.authorization | tail -1)" '8 Bearer a-new-key-2222'
}

@test "a key goes to no other provider, endpoint or program" {
	serve
	export ANTHROPIC_API_KEY=secret-1 GEMINI_API_KEY=secret-2 LAB_TOKEN=secret-3 PLAIN=seen
	# shellcheck disable=SC2016 # assay fills it in
	provider lab 'protocol: openai-chat' 'headers: {X-Token: "${LAB_TOKEN}"}'
	prompts a | VLLM_BASE_URL=$SERVER/v1 ask vllm/m
	jq -nc --arg url "$SERVER/other/v1" '{prompt: "a", evaluation: {model: "openai/m", connection: {base_url: $url}}}' >in
	assay predict <in
	same "$(requests .headers.authorization | paste -sd ' ')" 'null null'
	# Under these flags, a record has no say in where a call goes or which key it takes.
	echo 'model: openai/m' >mine.yaml
	for flag in --model=openai/m --player=./mine.yaml; do
		jq -c '.evaluation.connection.key_env = "ANTHROPIC_API_KEY"' in | assay predict "$flag"
		same "$(requests '[.path, .headers.authorization]' | tail -1)" "[\"/v1/chat/completions\",\"Bearer $OPENAI_API_KEY\"]"
	done
	run -0 ask exec/env < <(prompts a)
	has "$output" PLAIN=seen
	lacks "$output" secret-
	lacks "$output" "$OPENAI_API_KEY"
	OPENAI_API_KEY=$'k\r\nX-More: 1' refused 'holds a line break' ask openai/m < <(prompts a)
}

@test "a model's text sends no escape sequence to the terminal" {
	serve
	echo_task t 2
	rules '{"prompt":"q0","status":400,"body":{"error":{"message":"\u001b]0;x\u0007 \u009b2J"}}}' \
		'{"content":"\u001b[2J \u009b2J"}'
	{
		assay evaluation create --task ./t -m openai/m --verbose || true
		assay evaluation list-samples t
		assay evaluation get-sample t/1
		prompts a | ask openai/m
	} >terminal 2>&1
	[ "$(grep -c 2J terminal)" -ge 4 ]
	run -1 env LC_ALL=C grep -a -e $'\e' -e $'\a' -e $'\xc2\x9b' terminal
}

@test "the usual proxy variables are obeyed" {
	serve
	prompts a | OPENAI_BASE_URL=$SERVER/v1 http_proxy=$SERVER ask openai/m
	prompts a | http_proxy=$SERVER no_proxy=127.0.0.1 ask openai/m
	same "$(requests .path | paste -sd ' ')" "$SERVER/v1/chat/completions /v1/chat/completions"
}

@test "a proxy's password is not shown or stored, however the URL is written" {
	serve
	echo_task t 1
	host=${SERVER#http://}
	for proxy in "http://bob:hunter2#x@$host" "bob:hunter2/x@$host" "ftps://bob:hunter2@$host" \
		"http://bob:hunter2@${host}x" "http://bob:hunter2 $(printf '%0300d' 0)@$host" http://bob:hunter2; do
		https_proxy=$proxy OPENAI_BASE_URL=https://$host/v1 run -3 assay evaluation create --task ./t -m openai/m --retries 0 -v
		has "$output" 'the URL in https_proxy is malformed'
		echo "$output" >>terminal
	done
	assay remote add team "https://$host/x.git"
	for password in 'hunter2#x' x@hunter2; do
		https_proxy=http://bob:$password@$host run -2 assay sync
		echo "$output" >>terminal
	done
	# A proxy and a program that repeat it.
	export http_proxy=http://bob:hunter2%23x@$host
	token=$(printf 'bob:hunter2#x' | base64)
	rules "{\"status\":407,\"body\":\"No hunter2#x, Basic $token\"}"
	run -3 assay evaluation create --task ./t -m openai/m --fresh
	has "$output" 'No [key], Basic [key]'
	# shellcheck disable=SC2016 # the script expands it
	script fails 'echo "cannot use $http_proxy" >&2; exit 1'
	run -3 assay evaluation create --task ./t -m exec/./fails
	has "$output" 'cannot use [key]'
	assay evaluation create --task ./t -m exec/env
	git cat-file --batch-all-objects --batch >objects
	run -1 grep -ra -e hunter2 -e "$token" .
}

certificate() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj "/CN=$1" \
		-addext "subjectAltName=$2" -keyout "$1.key" -out "$1.pem" 2>/dev/null
}

@test "HTTPS and HTTP/2 work through nginx, and a wrong certificate is refused" {
	PATH=$PATH:/usr/sbin
	need_program nginx
	serve_all
	certificate right IP:127.0.0.1
	certificate other DNS:other.invalid
	read -r right other < <(python3 -c 'import socket
print(*(s.getsockname()[1] for s in [socket.create_server(("127.0.0.1", 0)) for _ in "ab"]))')
	cat >nginx.conf <<-EOF
		daemon off; master_process off; pid nginx.pid; error_log stderr crit; events {}
		http {
			log_format short '\$server_protocol \$connection'; access_log access.log short;
			client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
			proxy_http_version 1.1; proxy_buffering off;
			server { listen 127.0.0.1:$right ssl http2; ssl_certificate right.pem; ssl_certificate_key right.key;
				location / { proxy_pass $SERVER; } }
			server { listen 127.0.0.1:$other ssl; ssl_certificate other.pem; ssl_certificate_key other.key;
				location / { proxy_pass $SERVER; } }
		}
	EOF
	background nginx -p "$PWD" -c nginx.conf -e stderr
	await test -s nginx.pid
	export OPENAI_BASE_URL=https://127.0.0.1:$right/v1 ANTHROPIC_BASE_URL=https://127.0.0.1:$right
	unset CURL_CA_BUNDLE SSL_CERT_FILE SSL_CERT_DIR

	run -3 assay predict -m openai/m < <(prompts a)
	has "$output" CURL_CA_BUNDLE
	SSL_CERT_FILE=other.pem run -3 ask openai/m < <(prompts a)
	has "$output" '"kind":"certificate"'
	OPENAI_BASE_URL=https://127.0.0.1:$other/v1 SSL_CERT_FILE=other.pem run -3 ask openai/m < <(prompts a)
	has "$output" '"kind":"certificate"'
	same "$(calls)" 0

	SSL_CERT_FILE=right.pem run -0 ask openai/m -j 20 < <(numbered 40)
	same "$(each 'select(.output == .prompt) | 1' | wc -w)" 40
	CURL_CA_BUNDLE=right.pem run -0 ask anthropic/m --stream < <(prompts streamed)
	same "$(each .output)" streamed
	# One connection for each of the two runs.
	await awk 'END { exit NR < 41 }' access.log
	same "$(sort -u access.log | cut -d ' ' -f 1 | paste -sd ' ')" 'HTTP/2.0 HTTP/2.0'
}
