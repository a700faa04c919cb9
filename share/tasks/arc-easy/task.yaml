# Clark et al., "Think you have Solved Question Answering? Try ARC", 2018, arXiv:1803.05457.
# The prompt and the scoring follow `arc_easy` of lm-evaluation-harness 0.4.13.
name: arc-easy
version: 1.0.0
description: |-
  The easier of ARC's school science questions, by likelihood.
  The model is not shown the options. Papers most often report acc_norm.
source: https://allenai.org/data/arc
license: CC-BY-SA-4.0
tags: [base-model, science, multiple-choice]
instruction: "Question: {{question}}\nAnswer:"
dataset:
  source: hf://allenai/ai2_arc
  config: ARC-Easy
  split: test
  requires: [question, choices, answerKey]
  map: '.answerKey as $key | {question, choices: .choices.text, answer: (.choices["label"] | index([$key]))}'
options: {from: choices, answer_index: answer, count_from: 0}
few_shot: {count: 0, split: train, seed: 1234}
verification: {method: likelihood, metrics: [acc, acc_norm]}
