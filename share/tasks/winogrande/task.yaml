# Sakaguchi et al., "WinoGrande", 2019, arXiv:1907.10641.
# The prompt and the scoring follow `winogrande` of lm-evaluation-harness 0.4.13.
name: winogrande
version: 1.0.0
description: |-
  Which of two words fills the blank in a sentence, by likelihood.
  Each option is put in the blank, and the rest of the sentence is scored after it. The rows are the
  validation split, since the test split has no answers.
source: https://github.com/allenai/winogrande
license: CC-BY
tags: [base-model, commonsense, multiple-choice]
instruction: '{{before}}{{option}}'
continuation: ' {{after}}'
dataset:
  source: hf://allenai/winogrande
  config: winogrande_xl
  split: validation
  requires: [sentence, option1, option2, answer]
  map: |-
    (.sentence | split("_")) as $parts
    | {before: $parts[0], option1, option2, answer,
       after: ($parts[1:] | join("_") | sub("\\A\\s+"; "") | sub("\\s+\\z"; ""))}
options: {from: [option1, option2], answer_index: answer, count_from: 1}
few_shot: {count: 0, split: train, seed: 1234}
verification: {method: likelihood, metrics: [acc]}
