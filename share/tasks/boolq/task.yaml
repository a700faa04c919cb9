# Clark et al., "BoolQ", 2019, arXiv:1905.10044.
# The prompt and the scoring follow `boolq` of lm-evaluation-harness 0.4.13.
name: boolq
version: 1.0.0
description: |-
  Yes-or-no questions about a passage, by likelihood.
  The rows are SuperGLUE's validation split, since the test split has no answers.
source: https://github.com/google-research-datasets/boolean-questions
license: CC-BY-SA-3.0
tags: [base-model, reading, multiple-choice]
instruction: "{{passage}}\nQuestion: {{question}}?\nAnswer:"
dataset:
  source: hf://aps/super_glue
  config: boolq
  split: validation
  requires: [passage, question, label]
  map: '{passage, question, choices: ["no", "yes"], answer: .["label"]}'
options: {from: choices, answer_index: answer, count_from: 0}
few_shot: {count: 0, split: train, seed: 1234}
verification: {method: likelihood, metrics: [acc]}
