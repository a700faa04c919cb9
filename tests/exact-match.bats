#!/usr/bin/env bats
# shellcheck disable=SC2016 # $ is jq's
# The method exact_match and its filters. tests/conformance holds them to the harness's own code.
load common

# score KEYS JQ: scores the records that the filter makes, by a rule with those keys.
score() { jq -nc "($2) + {verification: ({method: \"exact_match\"} + $1)}" | assay score --metrics m.json; }
scores() { score "$@" | jq .score | xargs; }
# filtered FILTER JQ: what the filter makes of each of the replies.
filtered() {
	score "{filters: [$1]}" "{output: ($2), target: \"\", row: {choices: [\"Red\", \" red wine\", \"1.5\"]}}" |
		jq -c .scored_output | paste -sd ' '
}

@test "nothing is trimmed or ignored unless it is asked, and any target will do" {
	same "$(scores '{}' '{output: ("a", " a", "A", "a\u200b", "7", ""), target: ["a", 7, ""]}')" '1 0 0 0 1 1'
	same "$(scores '{}' '{output: "a", target: []}')" 0
	same "$(scores '{ignore_case: true, ignore_punctuation: true, ignore_numbers: true}' \
		'{output: ("É-1", "é。", "é٣"), target: "é!"}')" '1 0 0'
}

@test "patterns are taken out of both sides, in order and before case is ignored" {
	same "$(scores '{regexes_to_ignore: [",", "X1000"], ignore_case: true}' '{output: ("X1,000a", "x1000a"), target: ",A"}')" '1 0'
}

@test "a text whose lower case is longer is cut to its old length, as numpy does" {
	same "$(scores '{ignore_case: true}' '{output: ("İab", "İax", "İxb"), target: "İab"}')" '1 1 0'
}

@test "regex takes a match by its number, and then its first group that is not empty" {
	same "$(filtered '{function: "regex"}' '"#### 1,2 #### 3", "none"')" '"1,2" null'
	same "$(filtered '{function: "regex", regex_pattern: "(a+)|( b )", group_select: -1}' '"aa b ", " b a"')" '"b" "a"'
	same "$(filtered '{function: "regex", regex_pattern: "x(a*)"}' '"x"')" '""'
	same "$(scores '{filters: [{function: "regex", regex_pattern: "(a?)(b?)", fallback: "none"}]}' '{output: "x", target: "none"}')" 1
	run score '{filters: [{function: "regex", regex_pattern: "a", group_select: 2}]}' '{output: "aa", target: "a"}'
	has "$output" "'group_select' is 2, but the pattern matches only 2 times"
	same "$(jq -c '[.errors, .scored]' m.json)" '[1,0]'
}

@test "multi_choice_regex tries the pattern, the longest choice, and a letter after a colon" {
	same "$(filtered '{function: "multi_choice_regex", regex_pattern: "\\([A-Z]\\)", ignore_case: true, ignore_punctuation: true}' \
		'"red (C)", "RED wine!", "a red one", "15", "so:\n B", "so: D"')" '"(C)" "(B)" "(A)" "(C)" "(B)" null'
}

@test "map gives a text's value, its default, or a wrong answer" {
	same "$(filtered '{function: "map", mapping_dict: {a: "b"}, default_value: "c"}' '"a", "z"')" '"b" "c"'
	same "$(filtered '{function: "map"}, {function: "lowercase"}' '""')" null
	same "$(jq -c '[.failed, .unparsed]' m.json)" '[1,1]'
}

@test "lowercase, uppercase and remove_whitespace are Python's on every character" {
	"$ROOT/tests/compare-with-python" text
}

@test "a vote goes to the commonest answer of a row, and a tie to the earliest" {
	replies='{r1: "abb", r2: "abab", r3: "baab"} | to_entries[] | .key as $row | .value | split("") | to_entries
		| reverse[] | {row_id: $row, repeat: .key, output: .value, target: "b"}'
	score '{checks: [{name: "all", filters: [{function: "majority_vote"}]},
		{name: "two", filters: [{function: "take_first_k", k: 2}, {function: "majority_vote"}]}]}' "$replies" >/dev/null
	same "$(jq -c '[.mean, .complete, (.corpus[] | .value * 3, .items)]' m.json)" '[null,true,2,3,1,3]'
}

@test "filters that cannot work are refused" {
	one='{output: "a", target: "a"}'
	refused "filter 1: its 'function' is missing or unknown" score '{filters: ["regex"]}' "$one"
	refused "did you mean 'fallback'?" score '{filters: [{function: "regex", fallbak: ""}]}' "$one"
	refused 'invalid regular expression' score '{filters: [{function: "regex", regex_pattern: "("}]}' "$one"
	refused 'invalid regular expression' score '{regexes_to_ignore: "("}' "$one"
	refused "'k' is missing" score '{filters: [{function: "take_first_k"}]}' "$one"
	refused 'and there is none' score '{filters: [{function: "take_first_k", k: 2}]}' "$one"
	refused 'not text' score '{filters: [{function: "map", mapping_dict: {a: 1}}]}' "$one"
	refused "the row's 'choices'" score '{filters: [{function: "multi_choice_regex"}]}' "$one"
	refused "neither 'extract'" score '{extract: "a"}' "$one"
	refused 'the target is no text' score '{}' '{output: "a", target: [["a"]]}'
}
