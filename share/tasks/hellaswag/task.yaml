# Zellers et al., "HellaSwag", 2019, arXiv:1905.07830.
# The prompt and the scoring follow `hellaswag` of lm-evaluation-harness 0.4.13.
name: hellaswag
version: 1.0.0
description: |-
  Which of four endings continues a scene, by likelihood.
  The rows are the validation split, since the test split has no answers. WikiHow's bracketed marks
  are removed. Papers most often report acc_norm.
source: https://github.com/rowanz/hellaswag
license: MIT
tags: [base-model, commonsense, multiple-choice]
instruction: '{{scene}}'
dataset:
  source: hf://Rowan/hellaswag
  split: validation
  requires: [activity_label, ctx_a, ctx_b, endings, label]
  map: |-
    def swap($old; $new): split($old) | join($new);
    def tidy: sub("\\A\\s+"; "") | sub("\\s+\\z"; "")
      | swap(" [title]"; ". ") | gsub("\\[.*?\\]"; "") | swap("  "; " ");
    def capitalized: (.[:1] | ascii_upcase) + (.[1:] | ascii_downcase);
    {scene: (.activity_label + ": " + .ctx_a + " " + (.ctx_b | capitalized) | tidy),
     choices: (.endings | map(tidy)), answer: .["label"]}
options: {from: choices, answer_index: answer, count_from: 0}
few_shot: {count: 0, split: train, seed: 1234}
verification: {method: likelihood, metrics: [acc, acc_norm]}
