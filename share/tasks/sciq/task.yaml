# Welbl et al., "Crowdsourcing Multiple Choice Science Questions", 2017, arXiv:1707.06209.
# The prompt and the scoring follow `sciq` of lm-evaluation-harness 0.4.13.
name: sciq
version: 1.0.0
description: |-
  Science questions with a supporting passage, by likelihood.
  The right option always comes last, so it loses a tie.
source: https://allenai.org/data/sciq
license: CC-BY-NC-3.0
tags: [base-model, science, multiple-choice]
instruction: "{{support}}\nQuestion: {{question}}\nAnswer:"
dataset:
  source: hf://allenai/sciq
  split: test
  requires: [support, question, distractor1, distractor2, distractor3, correct_answer]
  map: |-
    {support: (.support | sub("\\A\\s+"; "")), question,
     choices: [.distractor1, .distractor2, .distractor3, .correct_answer]}
options: {from: choices, answer_index: 3, count_from: 0}
few_shot: {count: 0, split: train, seed: 1234}
verification: {method: likelihood, metrics: [acc, acc_norm]}
