# Merity et al., "Pointer Sentinel Mixture Models", 2016, arXiv:1609.07843.
# The prompt and the scoring follow `wikitext` of lm-evaluation-harness 0.4.13.
name: wikitext
version: 1.0.0
description: |-
  Perplexity on the Wikipedia articles of WikiText-2.
  The model reads each article without the spaces that the corpus puts around punctuation. Words and
  bytes are counted before those are removed. The figures depend on the model's context length.
source: https://huggingface.co/datasets/EleutherAI/wikitext_document_level
license: CC-BY-SA-3.0
tags: [base-model, language, perplexity]
continuation: '{{text}}'
dataset:
  source: hf://EleutherAI/wikitext_document_level
  config: wikitext-2-raw-v1
  split: test
  requires: [page]
  map: |-
    def swap($old; $new): split($old) | join($new);
    def tighten($open; $close):
      gsub("\\\($open)\\s*(?<inside>[^\\\($close)]*?)\\s*\\\($close)"; $open + .inside + $close);
    {page, text: (.page
      | swap("s '"; "s'") | gsub("/' [0-9]/"; "/'[0-9]/")
      | reduce ("-", ",", ".") as $mark (.; swap(" @\($mark)@ "; $mark))
      | reduce (":", ";", ".", "!", "?", ",") as $mark (.; swap(" \($mark) "; "\($mark) "))
      | tighten("("; ")") | tighten("["; "]") | tighten("{"; "}")
      | tighten("\""; "\"") | tighten("'"; "'")
      | swap("= = = ="; "====") | swap("= = ="; "===") | swap("= ="; "==")
      | swap(" ° "; "°") | swap(" \n"; "\n") | swap("\n "; "\n")
      | swap(" N "; " 1 ") | swap(" 's"; "'s"))}
verification: {method: perplexity, target: '{{page}}'}
