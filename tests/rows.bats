#!/usr/bin/env bats
# Files of rows, in every format and as people save them.
# shellcheck disable=SC2154 # run sets stderr
load common

# task [LINE]...: ./t, with these lines in its dataset block.
task() {
	mkdir -p t
	printf '%s\n' 'name: t' 'version: 1.0.0' "instruction: '{{q}}'" 'dataset:' '  source: none' \
		"${@/#/  }" >t/task.yaml
}

setup() {
	common_setup
	task
}

items() (
	entries=$(assay resolve --task ./t --dataset "$1") && assay expand "${@:2}" <<<"$entries"
)

rows() (
	set -o pipefail
	items "$@" | jq -c .row
)

# saved FILE BYTES: writes them, with printf's escapes, and prints the rows.
saved() {
	printf '%b' "$2" >"$1"
	rows "$1"
}

BOM='\xef\xbb\xbf'
TWO=$'{"q":"Two, plus two?","a":"4"}\n{"q":"café","a":"00420"}'

@test "a CSV file saved by a spreadsheet gives its one row" {
	same "$(saved s.csv "$BOM"'q,target\r\n"Top\nbottom, too",4\r\n\r\n,\r\n')" \
		'{"q":"Top\nbottom, too","target":"4"}'
	same "$(saved s.csv 'q;target\nTwo plus two?;4\n')" '{"q":"Two plus two?","target":"4"}'
	same "$(saved s.csv 'q\ttarget\nTwo plus two?\t4\n')" '{"q":"Two plus two?","target":"4"}'
}

@test "a table gives the same rows however it is saved" {
	for text in 'q,a\r"Two, plus two?",4\rcafé,00420' ' q , a \n"Two, plus two?","4"\n  \ncafé,00420\n' \
		'q, a\n"Two, plus two?", "4"\ncafé, 00420\n' 'q;a;\nTwo, plus two?;4;\n;;\ncafé;00420;\n' \
		'q,a\n"Two, plus two?",4,\ncafé,00420,\n' 'sep=|\r\nq|a\r\nTwo, plus two?|4\r\ncafé|00420\r\n' \
		'Questions;\n;\nq;a\nTwo, plus two?;4\ncafé;00420\n' \
		'q\ta\nTwo, plus two?\t4\n'"$BOM"'q\ta\ncafé\t00420\n'; do
		same "$(saved s.CSV "$text")" "$TWO"
	done
	same "$(saved s.tsv 'q,a\n"Two, plus two?",4\ncafé,00420\n')" "$TWO"
	same "$(saved s.tsv 'q\nA 5" nail, bent\n')" '{"q":"A 5\" nail, bent"}'
}

@test "what is taken for a title, and what looks like totals, is said" {
	run -0 --separate-stderr saved s.csv 'Report\n\nq,a\nx,1\nTotal,1\n'
	same "${#lines[@]}" 2
	has "$stderr" 's.csv: line 3 is taken as the header'
	has "$stderr" 's.csv: line 5 looks like a row of totals'
	run -0 --separate-stderr saved s.csv 'Exported,2024-01-05,\nid,q,a\n1,x,y\n'
	has "$stderr" 's.csv: line 2 has a value after the last column that has a name'
	task 'header_line: 3'
	run -0 --separate-stderr saved s.csv 'sep=,\nReport\nq\nx\n'
	same "$output$stderr" '{"q":"x"}'
}

@test "columns, delimiter and quoted say what a file does not" {
	task 'columns: [q, a]'
	same "$(saved s.csv '"Two, plus two?",4\ncafé,00420\n')" "$TWO"
	task "delimiter: '|'" 'quoted: false'
	same "$(saved s.csv 'q|a\n"Hi," he said|1\n')" '{"q":"\"Hi,\" he said","a":"1"}'
}

@test "JSON, YAML and gzip give the same rows, from a file or a pipe" {
	same "$(saved r.jsonl "$BOM${TWO/$'\n'/\\r\\n\\r\\n}")" "$TWO"
	jq -s . <<<"$TWO" >r.json
	printf '%s\n' '- {q: "Two, plus two?", a: "4"}' '- q: café' '  a: 00420' >r.yaml
	printf '%s\n' q,a '"Two, plus two?",4' café,00420 >r.csv
	for file in r.json r.yaml r.csv; do
		gzip -k "$file"
		same "$(rows "$file.gz")" "$TWO"
		same "$(rows - <"$file")" "$TWO"
	done
	same "$(saved r.jsonl '{"q": "NaN \\" NaN", "a": NaN}')" '{"q":"NaN \" NaN","a":null}'
}

@test "another encoding is refused by its line, and read once it is named" {
	serve
	printf 'q\ncaf\xe9\n' >old.csv
	refused 'old.csv: line 2: the text is not UTF-8' \
		assay evaluation create --task ./t --dataset old.csv --model openai/m
	has "$stderr" "'encoding:' in the dataset block"
	printf 'q\ncafé\n' | iconv -f utf-8 -t utf-16 >wide.csv
	refused 'wide.csv: line 1: the text is not UTF-8' items wide.csv
	task 'encoding: windows-1252'
	same "$(rows old.csv)" '{"q":"café"}'
	task 'encoding: utf-16'
	same "$(rows wide.csv)" '{"q":"café"}'

	task
	echo '{"task_name": "./t", "q": "café 東京"}' >rows.jsonl
	printf '%s\n' 'name: 東京' 'model: openai/m' 'dataset: {source: rows.jsonl}' >evaluation.yaml
	LC_ALL=C assay evaluation create --file .
	same "$(requests .prompt)" 'café 東京'
}

@test "a file that cannot be read is refused with its place and cause" {
	while IFS='|' read -r file text message; do
		refused "$message" saved "$file" "$text"
	done <<-'END'
		s.csv|q,a\nx,1\ny,2,3\n|s.csv: line 3: the row has 3 cells, but there are 2 columns
		s.csv|q,a\nx,1\n"y,2\nz,3\n|s.csv: line 3: a quote mark in this row is never closed
		s.csv|q,a,note\nx,1,\ny, z,2,\n|s.csv: line 3: the row has 4 cells, but there are 3 columns
		s.csv|q,a,note\ny, z,2,\nx,1,\n|s.csv: line 2: the row has 4 cells, but there are 3 columns
		s.csv|q,q\nx,1\n|two columns are called 'q'
		s.csv|q,a\n|'s.csv' gave no rows
		s.xlsx|PK\x03\x04|save the sheet as CSV
		r.jsonl|{"q":1}\n{"q":\n{"q":2}\n|r.jsonl: line 2: invalid JSON
		r.json|[{"q":1},|the file ends before the array's closing ']'
		r.yaml|q: 1|expected a list of rows
		r.jsonl.gz|\x1f\x8b\x08\x00\x00|the gzip data is cut short
		r.parquet|version https://git-lfs.github.com/spec/v1|a Git LFS pointer
	END
}

@test "a manifest, a task and a set are read as Windows saves them, and faults of pasting are named" {
	windows() { printf '%b' "$BOM" && printf '%s\r\n' "$@"; }
	windows 'name: t' 'version: 1.0.0' 'instruction: |' '  Café' '  {{q}}' 'dataset: {rows: [q: no]}' >t/task.yaml
	windows 'name: s' 'members:' '- local/t ' >task-set.yaml
	windows '---' 'model: exec/cat' 'task_set: s  # all' >evaluation.yaml
	assay task push t
	assay task-set push ./task-set.yaml
	assay evaluation create --file . --output run
	same "$(jq .output run/prediction_0.json | sed 's/\\n"/"/')" '"Café\nno"'
	printf 'name: n\nmodel:\xc2\xa0exec/cat\ntask: t\n' >evaluation.yaml
	refused 'line 2 has a no-break space' assay resolve --file .
	printf '%s\n' '```yaml' 'task: t' '```' >evaluation.yaml
	refused 'remove the lines of ```' assay resolve --file .
}

@test "a file is pinned by its SHA-256, and a limit leaves the rest unparsed" {
	printf '%s\n' '{"q":1}' '{"q":2}' 'not JSON' >r.jsonl
	same "$(items r.jsonl --limit-instances 2 | jq -c .dataset | uniq)" \
		"{\"source\":\"r.jsonl\",\"sha256\":\"$(sha256sum <r.jsonl | cut -c-64)\"}"
	refused 'line 3: expected a JSON object' items r.jsonl
	for size in 100 17M; do
		truncate -s "$size" r.jsonl
		assay resolve --task ./t --dataset r.jsonl >entries
		printf '{"q":9}' 1<>r.jsonl
		refused 'has changed since it was pinned' assay expand --limit-instances 1 <entries
		printf '{"q":1}' 1<>r.jsonl
	done
}

@test "rows go through expand in less memory than they take" {
	need_plain_build
	task 'id: id'
	row=$(printf '%0100000d' 0)
	for i in {1..300}; do echo "{\"id\": $i, \"q\": \"$row\"},"; done | sed '1s/^/[/; $s/,$/]/' >big.json
	assay resolve --task ./t --dataset big.json >entries
	same "$(/usr/bin/time -f %M -o peak assay expand <entries | wc -l)" 300
	[ "$(<peak)" -lt 24000 ]
}

@test "Parquet keeps long integers, decimals and text" {
	need_program duckdb
	serve
	duckdb -c "COPY (FROM (VALUES (1234567890123456789, 1234567890123456789.10, encode('café'), 'nan'::DOUBLE),
		(NULL, NULL, NULL, 0.5)) t(q, price, bytes, x)) TO 'rows.parquet'"
	mv rows.parquet "it's.parquet"
	has "$(items "it's.parquet")" '{"q":1234567890123456789,"price":1234567890123456789.10,"bytes":"café","x":null}'
	assay evaluation create --task ./t --dataset "it's.parquet" --model openai/m --limit-instances 1
	same "$(requests .prompt)" 1234567890123456789
	gif="{bytes: 'GIF89a\x02\x00\x01\x00'::BLOB, path: 'a'}"
	duckdb -c "COPY (SELECT $gif AS \"a \"\"@\", [$gif, NULL] AS one, {deep: $gif} AS given,
		if(false, $gif, NULL) AS none) TO 'images.parquet'"
	same "$(rows images.parquet | jq -c 'walk(.width? // .)')" '{"a \"@":2,"one":[2,null],"given":{"deep":2},"none":null}'
	head -c 100 "it's.parquet" >cut.parquet
	refused 'cut.parquet: duckdb cannot read it' items cut.parquet
	assay resolve --task ./t --dataset cut.parquet >entries
	refused "needs the program 'duckdb'" env PATH="$ASSAY_BUILD/bin" assay expand <entries

	mkdir old
	script old/duckdb '[ "$1" != --version ] || exec echo "v$VERSION 1f98600c2c"' \
		'printf "{}\n{\"q\": \"half"' 'echo "Out of Memory Error" >&2' 'exit 1'
	PATH=$PWD/old:$PATH
	refused "needs duckdb 1.1 or later, and '$PWD/old/duckdb' is version 1.0.0" \
		env VERSION=1.0.0 assay expand <entries
	for version in 1.1.0 1.10.2; do
		refused 'cannot read it: Out of Memory Error' env VERSION=$version assay expand <entries
	done
}

@test "Parquet columns whose names differ only in case keep them" {
	need_program duckdb
	# duckdb would not write such names, so they are put in afterwards.
	duckdb -c "COPY (SELECT 1 AS \"Answer\", 2 AS answeQ, 3 AS answer_1, [{'Deep': 4, 'deeQ': 5}] AS l,
		MAP {'k': {'Deep': 6, 'deeQ': 7}} AS m) TO 'rows.parquet'"
	LC_ALL=C sed -i 's/answeQ/answer/g; s/deeQ/deep/g' rows.parquet
	same "$(rows rows.parquet)" \
		'{"Answer":1,"answer":2,"answer_1":3,"l":[{"Deep":4,"deep":5}],"m":{"k":{"Deep":6,"deep":7}}}'
	has "$(assay resolve --task ./t --dataset rows.parquet | jq -c 'del(.task.revision)' | assay expand)" \
		'{"Answer":1,"answer_1":2,"answer_1_1":3,'
	task 'id: answer_1_1'
	same "$(items rows.parquet | jq -r .row_id)" 3
}

@test "a dataset in the registry is read by its version, which a resume keeps" {
	mkdir d
	printf 'name: d\nversion: 1.0.0\nsplits: {test: a.csv, train: b.csv}\n' >d/dataset.yaml
	printf 'q\nold\n' >d/a.csv
	printf 'q\ntrain\n' >d/b.csv
	assay dataset push d
	task 'split: test'
	sed -i 's,source: none,source: dataset://local/d,' t/task.yaml
	assay resolve --task ./t | assay expand | assay render | assay predict --model exec/cat --output run
	printf 'q\nnew\n' >d/a.csv
	sed -i s/1.0.0/1.1.0/ d/dataset.yaml
	assay dataset push d
	pinned() { assay resolve --task ./t "$@" | assay expand | jq -r '"\(.row.q) \(.dataset.ref)"'; }
	same "$(pinned)" 'new dataset://local/d:1.1.0'
	same "$(pinned --output run)" 'old dataset://local/d:1.0.0'
	same "$(pinned --dataset dataset://local/d:1.0.0)" 'old dataset://local/d:1.0.0'
	refused 2.0.0 assay resolve --task ./t --dataset dataset://local/d:2.0.0
}

@test "a spreadsheet gets to a score in two commands, whatever its columns are called" {
	printf '%s\r\n' 'N°;"The ""question"" \(.)";Right answer' '1;Paris;Paris' '2;Lima;Quito' >'my rows.csv'
	refused "did you mean 'Right answer'?" \
		assay task init quiz --dataset 'my rows.csv' --input N° --target 'right answer'
	[ ! -e quiz ]
	assay task init quiz --dataset 'my rows.csv' --input 'The "question" \(.)' --target 'Right answer'
	rm 'my rows.csv'
	assay evaluation create --task ./quiz --model exec/cat --output run --strict
	same "$(jq -c '[.total, .mean]' run/metrics.json)" '[2,0.5]'
}

@test "task init takes options, a judge, and what a file does not say" {
	printf 'Caf\xe9?,no,yes,B\nTea?,yes,no,a\n' >old.csv
	init=(assay task init --dataset old.csv --column={options,x,y,answer} --input options)
	refused 'here, pass --encoding' "${init[@]}" mc --target answer
	init+=(--encoding windows-1252)
	"${init[@]}" mc --target answer --option={x,y}
	script model 'echo "Answer: B"'
	assay evaluation create --task ./mc --model exec/./model --output run --strict
	same "$(jq -r .status run/scores.jsonl | xargs)" 'passed failed'
	has "$(jq -r '.messages[0].content' run/snapshot.jsonl)" $'Café?\n\nA. no\nB. yes\n\nEnd'
	"${init[@]}" by-text --target y --option={x,y}
	same "$(assay resolve --task ./by-text | assay expand | assay render | jq -r .target | xargs)" 'B B'

	refused "--method cannot be 'flag'" "${init[@]}" judged --target y --method flag
	has "$("${init[@]}" judged --target y --method judge)" --judge-model
	script judge 'echo "VERDICT: PASS"'
	assay evaluation create --task ./judged --model exec/cat --judge-model exec/./judge --min-score 1
}

@test "public CSV files read to their known figures" {
	need_data formats
	for file in "$DATA"/formats/csv-spectrum/csvs/*.csv; do
		expected=$(jq -c '[.] | flatten[]' "$DATA/formats/csv-spectrum/json/$(basename "$file" .csv).json")
		# That one expected file has another number than its CSV.
		[[ $file != *location* ]] || expected=${expected/1234567890/2095257564}
		same "$(rows "$file")" "$expected"
	done
	same "$(rows "$DATA/formats/truthfulqa/TruthfulQA.csv" | jq -sc '[length, (map(length) | unique),
		(group_by(.Type) | map(length)), (map(.Category) | unique | length)]')" '[790,[8],[425,365],37]'
	same "$(rows "$DATA/humaneval/HumanEval.jsonl.gz" | wc -l)" 164
	task 'columns: [q, a, b, c, d, answer]'
	same "$(rows "$DATA/formats/mmlu/college_computer_science_test.csv" | jq -sc '[length,
		(map(select(add | contains("\n"))) | length), (group_by(.answer) | map(length))]')" \
		'[100,34,[26,15,26,33]]'
}

@test "public Parquet files read to their known figures" {
	need_data formats
	need_program duckdb
	folder=$DATA/formats/parquet-testing
	for known in alltypes_plain:8,11 alltypes_plain.snappy:2,11 alltypes_dictionary:2,11 \
		datapage_v2.snappy:5,5 list_columns:3,2 nested_lists.snappy:3,2 nulls.snappy:8,1 \
		data_index_bloom_encoding_stats:14,1 delta_length_byte_array:1000,1; do
		same "$(rows "$folder/${known%:*}.parquet" | jq -sc '[length] + (map(length) | unique)')" "[${known#*:}]"
	done
	same "$(rows "$folder/delta_encoding_optional_column.parquet" | jq -c 'map(. // "" | tostring)')" \
		"$(rows "$folder/delta_encoding_optional_column_expect.csv" | jq -c 'map(.)')"
	same "$(items "$DATA/formats/ifbench/test-00000-of-00001.parquet" | jq -sc 'map(.row) | [length,
		(map(.key) | unique | length), .[0].key, .[1].key, (map(.prompt | utf8bytelength) | add),
		(map(.instruction_id_list[]) | length), (map(.messages[]) | length)]')" \
		'[1387,1387,5,7,3172979,1387,4161]'
}

@test "a sample that draws nothing from one task still verifies, whichever task that is" {
	for name in a b; do
		mkdir $name
		printf '%s\n' "name: $name" 'version: 1.0.0' 'instruction: "{{id}}"' \
			'dataset: {source: rows.jsonl, id: id}' "verification: {method: exact, target: '{{id}}'}" >$name/task.yaml
		seq 6 | jq -c '{id: .}' >$name/rows.jsonl
	done
	for seed in 1 2 3 4 5 6; do
		assay evaluation create both --task ./a --task ./b --model exec/cat --sample 1 --sample-seed $seed -q
		assay verify both
		same "$(assay evaluation get both --json | jq .selection.left_out)" 1
	done
}
