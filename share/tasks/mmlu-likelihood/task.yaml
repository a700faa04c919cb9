# Hendrycks et al., "Measuring Massive Multitask Language Understanding", 2021, arXiv:2009.03300.
# The prompt and the scoring follow `mmlu` of lm-evaluation-harness 0.4.13.
name: mmlu-likelihood
version: 1.0.0
description: |-
  Four-option questions in 57 subjects, by the likelihood of each letter.
  As in the paper, the five examples of the question's subject come first. The score is the mean over
  all questions.
source: https://github.com/hendrycks/test
license: MIT
tags: [base-model, knowledge, multiple-choice]
system: The following are multiple choice questions (with answers) about {{topic}}.
instruction: "{{question}}\nA. {{a}}\nB. {{b}}\nC. {{c}}\nD. {{d}}\nAnswer:"
continuation: ' {{option_letter}}'
dataset:
  source: hf://cais/mmlu
  config: all
  split: test
  requires: [question, subject, choices, answer]
  map: |-
    {subject, topic: (.subject | split("_") | join(" ")),
     question: (.question | sub("\\A\\s+"; "") | sub("\\s+\\z"; "")),
     a: .choices[0], b: .choices[1], c: .choices[2], d: .choices[3], choices, answer}
options: {from: choices, answer_index: answer, count_from: 0}
few_shot: {count: 5, split: dev, by: subject, fixed: true}
verification: {method: likelihood, metrics: [acc]}
group_by: [subject]
