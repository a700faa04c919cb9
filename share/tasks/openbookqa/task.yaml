# Mihaylov et al., "Can a Suit of Armor Conduct Electricity?", 2018, arXiv:1809.02789.
# The prompt and the scoring follow `openbookqa` of lm-evaluation-harness 0.4.13.
name: openbookqa
version: 1.0.0
description: |-
  Elementary science questions, by likelihood.
  The model is shown neither the options nor the book of facts. Papers most often report acc_norm.
source: https://github.com/allenai/OpenBookQA
license: Apache-2.0
tags: [base-model, science, multiple-choice]
instruction: '{{question}}'
dataset:
  source: hf://allenai/openbookqa
  config: main
  split: test
  requires: [question_stem, choices, answerKey]
  map: |-
    (.answerKey | sub("\\A\\s+"; "")) as $key
    | {question: .question_stem, choices: .choices.text, answer: (.choices["label"] | index([$key]))}
options: {from: choices, answer_index: answer, count_from: 0}
few_shot: {count: 0, split: train, seed: 1234}
verification: {method: likelihood, metrics: [acc, acc_norm]}
