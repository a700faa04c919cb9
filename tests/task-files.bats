#!/usr/bin/env bats
# Which of a folder's files are committed with its task, and that no secret ever is.
load common
load registry

KEY=sk-proj-7Hq2made9up4Zx

create() { assay evaluation create --task ./t --model exec/cat --quiet "$@"; }
# files FILE...: makes each below t, holding its own name.
files() {
	local file
	for file; do
		mkdir -p "t/$(dirname "$file")" && echo "$file" >"t/$file"
	done
}
stored() { git ls-tree -r --name-only "${1:-assay/runs/t/exec-cat:tasks/t}" | LC_ALL=C sort | paste -sd ' '; }
# Pushes t in place of any earlier push, and prints the files that were stored.
pushed_files() {
	git update-ref -d refs/heads/assay/registry
	assay task push -q --skip-validate t
	stored assay/registry:local/tasks/t/1.0.0
}
no_object_holds() { ! git cat-file --batch-all-objects --batch | grep -qaF "$1"; }

@test "files that git ignores are left out of runs and pushes, unless the task uses them" {
	export OPENAI_API_KEY=$KEY
	echo_task t 2
	files private/notes.txt a.log tracked.log keep.log sub/b.tmp by-exclude by-global README.md
	echo "OPENAI_API_KEY=$KEY" | tee t/.env.local >t/.envrc
	printf '%s\n' '.env*' private/ '*.log' '!keep.log' '*.jsonl' >.gitignore
	echo '*.tmp' >t/sub/.gitignore
	mkdir -p .git/info "$HOME/.config/git"
	echo by-exclude >.git/info/exclude
	echo by-global >"$HOME/.config/git/ignore"
	git add -f t/tracked.log
	ln -s /usr/bin/env t/private/link-that-leads-out
	kept='README.md keep.log rows.jsonl sub/.gitignore task.yaml tracked.log'
	create --output run
	same "$(stored)" "$kept"
	run -0 assay task push t --public
	has "$output" 't/.env.local  (git ignores it)'
	same "$(stored assay/public:local/tasks/t/1.0.0)" "$kept"
	no_object_holds "$KEY"
	assay verify t

	# The copy in a run's directory lies under a .gitignore of '*', and is the same task.
	digest() { assay resolve --task "$1" | jq -r .task.digest; }
	same "$(digest ./run/tasks/t) $(digest t)" "$(digest ./t) $(digest ./t)"
	git update-index --split-index
	user_git commit -qm tracked
	same "$(pushed_files)" "$kept"
}

@test "a task keeps the ignored rows, examples and images that it names" {
	echo '*' >.gitignore
	files data/train.jsonl data/README.md data/notes.txt shots.csv other.csv pictures/a.PNG
	printf '%s\n' 'name: t' 'version: 1.0.0' 'instruction: x' 'dataset: {source: ./data/}' \
		"few_shot: {count: 1, source: shots.csv, answer: a}" 'images: {fields: picture}' >t/task.yaml
	same "$(pushed_files)" 'data/README.md data/train.jsonl pictures/a.PNG shots.csv task.yaml'
}

@test "a task's scripts keep the ignored files that they name, and the others are warned of" {
	files files/given.bin lib.sh by-lib.txt helper.py package/part.py site/index.html cases/1.in \
		case_1.txt 'my data.bin' by-row.txt data/used.txt data/unused.txt private/notes.txt .env.local
	printf '%s\n' 'name: t' 'version: 1.0.0' 'instruction: x' 'verification: {script: verify.sh}' \
		'dataset: {rows: [{file: by-row.txt, about: private notes}]}' >t/task.yaml
	cat >t/verify.sh <<-'END'
		. "$(dirname "$0")/lib.sh"
		python3 -c 'import helper, package.part'
		python3 -m http.server --directory site
		case $1 in *) cat "cases/$n.in" case_"$n".txt 'my data.bin' "$HERE"/data/used.txt ;; esac
		/usr/bin/env echo $((2 * 3)) "$*"
	END
	echo 'cat by-lib.txt' >t/lib.sh
	echo '*' >.gitignore
	kept=(by-lib.txt by-row.txt case_1.txt cases/1.in data/used.txt files/given.bin helper.py lib.sh
		'my data.bin' package/part.py site/index.html task.yaml verify.sh)
	same "$(pushed_files)" "${kept[*]}"
	has "$(assay resolve --task ./t 2>&1)" $'name in one any that it needs:\n  ./t/.env.local  (git'

	# A rule for the whole folder says nothing of what its scripts need.
	printf '%s\n' /t '.env*' >.gitignore
	has "$(pushed_files)" 'data/unused.txt'
	lacks "$(pushed_files)" .env
}

@test "a file that holds a secret is left out, or refused before any call if the task uses it" {
	serve
	export OPENAI_API_KEY=$KEY HF_TOKEN=hf_made0up1token DB_PASSWORD='pass"word\1' LAB=sesame
	echo_task t 2
	echo "$KEY" | iconv -t UTF-16 >t/wide.ps1
	echo "$HF_TOKEN" | gzip >t/old.gz
	{ head -c 262140 /dev/zero && echo "$KEY"; } >t/straddles
	jq -n env.DB_PASSWORD >t/config.json
	echo "$LAB" >t/named
	run -0 create --secret 'la*'
	has "$output" 't/wide.ps1  (it holds the value of OPENAI_API_KEY)'
	same "$(stored)" 'rows.jsonl task.yaml'
	same "$(pushed_files)" 'named rows.jsonl task.yaml'

	paid() { assay evaluation create --task ./t --model openai/m "$@"; }
	echo "{\"q\":\"$KEY\",\"a\":\"a\"}" >leaky.jsonl
	refused 'item 0 holds the value of OPENAI_API_KEY' paid --dataset leaky.jsonl
	printf '%s\n' 'model: openai/m' "settings: {extra_body: {key: $KEY}}" >player.yaml
	refused "settings holds the value of OPENAI_API_KEY" assay evaluation create --task ./t --player ./player.yaml
	echo "description: $HF_TOKEN" >>t/task.yaml
	refused "'task.yaml' of the task 't' holds the value of HF_TOKEN" paid
	refused "'t/task.yaml' holds the value of HF_TOKEN" assay task push t --name other --skip-upload
	refused "'leaky.jsonl' holds the value of OPENAI_API_KEY" assay dataset push leaky.jsonl
	gzip leaky.jsonl
	refused "'leaky.jsonl.gz' holds the value" assay dataset push leaky.jsonl.gz
	refused "message holds the value" assay task publish t -m "$KEY"
	same "$(calls)" 0
	create --no-record --output plain
	refused 'holds the value of HF_TOKEN' assay record plain
	no_object_holds "$KEY"
	no_object_holds "$HF_TOKEN"
}

@test "env files at any depth are left out with a warning, unless the task uses them" {
	echo_task t 1
	files .env.example sub/notes.txt
	echo "A_API_KEY=$KEY" | tee t/.env.local t/sub/.env t/sub/prod.env >t/.envrc
	run -0 create
	has "$output" 't/sub/.env  (it is an env file'
	same "$(stored) $(pushed_files)" "$(stored) .env.example rows.jsonl sub/notes.txt task.yaml"
	no_object_holds "$KEY"

	rm -r t
	files files/app/.env named.env unused.env app/.env app/server.py
	printf '%s\n' 'name: t' 'version: 1.0.0' 'instruction: x' 'verification: {script: verify.sh}' >t/task.yaml
	echo '. named.env; python3 app/server.py' >t/verify.sh
	same "$(pushed_files)" 'app/server.py files/app/.env named.env task.yaml verify.sh'
	echo 'import dotenv' >t/app/server.py
	has "$(pushed_files)" 'app/.env app/server.py'
}

@test "the password in a proxy's or an endpoint's URL is a secret" {
	echo_task t 1
	echo '# Pr0xy/Pass12345' >>t/task.yaml
	mkdir -p configs/provider
	printf '%s\n' 'protocol: openai-chat' 'base_url_env: LAB' >configs/provider/lab.yaml
	for setting in https_proxy=http://bob:Pr0xy/Pass12345@127.0.0.1:3128 ALL_PROXY=bob:Pr0xy%2FPass12345@127.0.0.1 \
		{OPENAI_BASE_URL,HF_ENDPOINT,LAB}=http://bob:Pr0xy%2FPass12345@127.0.0.1/v1 \
		'VLLM_BASE_URL=http://127.0.0.1/v1?api-key=Pr0xy/Pass12345'; do
		refused "the password in ${setting%%=*}" env "$setting" assay evaluation create --task ./t --model exec/cat
		refused "the password in ${setting%%=*}" env "$setting" assay task push t
	done
	no_object_holds Pass12345

	echo '# password 8000/workers1' >>t/task.yaml
	https_proxy=http://bob:password@127.0.0.1 TARGET_URL=http://admin:Pr0xy%2FPass12345@127.0.0.1 \
		OPENAI_BASE_URL=http://127.0.0.1:8000/workers1@cf create
}

@test "a key that is written in task.yaml is warned of, and not repeated" {
	for line in "api_key: $KEY" "model: {headers: [{X-Api-Key: $KEY}]}" "token: $KEY"; do
		echo_task t 1
		echo "$line" >>t/task.yaml
		run -0 assay task validate t
		has "$output" 'seems to hold a secret'
		lacks "$output" "$KEY"
	done
	has "$(create --no-record 2>&1)" 'seems to hold a secret'
	# shellcheck disable=SC2016 # the name of a variable
	for line in 'api_key: none' 'api_key: ${OPENAI_API_KEY}' 'key: correct_answer' "notes: $KEY"; do
		echo_task t 1
		echo "$line" >>t/task.yaml
		lacks "$(assay task validate t 2>&1)" secret
	done
}

@test "a stand-in for a key is no secret" {
	echo_task t 1
	values=(none EMPTY dummy not-needed lm-studio sk-no-key-required token-abc123 your_api_key_here
		sk-xxxxxxxxxxxxxxxx 12345678 postgres '<|endoftext|>' /run/secrets/token1)
	echo "description: '${values[*]}'" >>t/task.yaml
	for i in "${!values[@]}"; do
		export "SERVICE${i}_API_KEY=${values[i]}"
	done
	OPENAI_API_KEY=sk-no-key-required VLLM_API_KEY=EMPTY create
	same "$(stored)" 'rows.jsonl task.yaml'
}

@test "a run whose reply holds a secret is kept but not recorded, and does not block the next" {
	echo_task t 1
	export GITHUB_TOKEN=ghp_made0up1token
	script tell 'printenv GITHUB_TOKEN'
	run -3 assay evaluation create --task ./t --model exec/./tell --output run
	has "$output" "not recorded: 'predictions' holds the value of GITHUB_TOKEN"
	create --output run --fresh
	grep -q "$GITHUB_TOKEN" run/earlier/*/prediction_0.json
	no_object_holds "$GITHUB_TOKEN"
}

# Leaves an unfinished run of t in ./run, as the first release made it: with every file.
begin_as_revision_1() {
	serve
	rules '{"prompt": "q1", "status": 500, "body": "down", "times": 1}'
	run -3 assay evaluation create --task ./t --model openai/m --retries 0 --output run --no-record
	jq 'del(.revision, .tasks[].revision)' run/run_meta.json >meta && mv meta run/run_meta.json
	echo '*.local' >.gitignore
}

@test "an unfinished run of the first release resumes with the ignored files that it began with" {
	echo_task t 2
	files keys.local
	begin_as_revision_1
	assay evaluation create --task ./t --model openai/m --output run
	same "$(calls) $(stored assay/runs/t/openai-m:tasks/t)" '3 keys.local rows.jsonl task.yaml'
	assay verify t
}

@test "if one of those files holds a key, the run is finished and rescore records it without" {
	echo_task t 2
	echo "$KEY" >t/keys.local
	begin_as_revision_1
	export OPENAI_API_KEY=$KEY
	run -3 assay evaluation create --task ./t --model openai/m --output run
	has "$output" "'assay evaluation rescore run --task TASK'"
	assay evaluation rescore run --task ./t
	same "$(calls) $(stored assay/runs/t/openai-m:tasks/t)" '3 rows.jsonl task.yaml'
	assay verify t
	no_object_holds "$KEY"
}

@test "a version that was pushed with ignored files is unchanged, and is not published or run with a key" {
	echo_task t 1
	echo "$KEY" >t/keys.local
	assay task push -q t
	echo '*.local' >.gitignore
	export OPENAI_API_KEY=$KEY
	run -0 assay task push t
	has "$output" 'local/t@1.0.0 is unchanged'
	has "$output" 'was pushed with files that are now left out'
	refused "'keys.local' of t@1.0.0 holds the value of OPENAI_API_KEY" assay task publish t
	refused "'keys.local' of the task 't' holds" assay evaluation create --task t --model exec/cat
	same "$(git branch --format '%(refname:short)')" assay/registry
}

@test "a task or dataset in a subfolder is not published with the task around it" {
	echo_task t 1
	echo_task t/nested 1
	echo '{"q":"zebra","a":"zebra"}' >t/nested/rows.jsonl
	files held-out/dataset.yaml held-out/rows.csv files/task.yaml
	assay task push -q t/nested
	run -0 assay task push t --public
	has "$output" 't/nested/rows.jsonl  (it belongs to nested/task.yaml)'
	same "$(stored assay/public:local/tasks)" 't/1.0.0/files/task.yaml t/1.0.0/rows.jsonl t/1.0.0/task.yaml'

	sed -i 's/1.0.0/2.0.0/; s,rows.jsonl,nested/rows.jsonl,' t/task.yaml
	run -0 assay task push t
	has "$output" $'whoever can read it can read them:\n  t/nested/rows.jsonl'
}
