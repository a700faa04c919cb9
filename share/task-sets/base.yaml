name: base
description: The customary likelihood and perplexity benchmarks for a base model.
source: assay
tags: [base-model]
is_public: true
members:
  - assay/lambada
  - assay/arc-easy
  - assay/arc-challenge
  - assay/winogrande
  - assay/piqa
  - assay/hellaswag
  - assay/boolq
  - assay/openbookqa
  - assay/sciq
  - assay/wikitext
  - assay/mmlu-likelihood
