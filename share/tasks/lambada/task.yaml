# Paperno et al., "The LAMBADA dataset", 2016, arXiv:1606.06031.
# The prompt and the scoring follow `lambada_openai` of lm-evaluation-harness 0.4.13.
name: lambada
version: 1.0.0
description: |-
  The last word of a passage from a novel, by likelihood.
  This is OpenAI's copy of the test set. An item passes if each token of the word is the model's
  likeliest. The GPT-2 paper's figures are by another rule.
source: https://huggingface.co/datasets/EleutherAI/lambada_openai
license: MIT
tags: [base-model, language]
instruction: '{{context}}'
continuation: ' {{word}}'
dataset:
  source: hf://EleutherAI/lambada_openai
  config: default
  split: test
  requires: [text]
  map: '.text | split(" ") | {context: (.[:-1] | join(" ")), word: last}'
few_shot: {count: 0, split: test, seed: 1234}
verification: {method: likelihood}
