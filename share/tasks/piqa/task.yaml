# Bisk et al., "PIQA: Reasoning about Physical Commonsense in Natural Language", 2019, arXiv:1911.11641.
# The prompt and the scoring follow `piqa` of lm-evaluation-harness 0.4.13.
name: piqa
version: 1.0.0
description: |-
  Which of two ways reaches an everyday goal, by likelihood.
  The rows are the validation split, since the test split has no answers.
source: https://yonatanbisk.com/piqa
license: AFL-3.0
tags: [base-model, commonsense, multiple-choice]
instruction: "Question: {{goal}}\nAnswer:"
dataset:
  source: hf://baber/piqa
  split: validation
  requires: [goal, sol1, sol2, label]
  map: '{goal, choices: [.sol1, .sol2], answer: .["label"]}'
options: {from: choices, answer_index: answer, count_from: 0}
few_shot: {count: 0, split: train, seed: 1234}
verification: {method: likelihood, metrics: [acc, acc_norm]}
