title: Relevance
reader: {_target_: wlmc.pipeline.real_labels.class_readers.relevance}
downloads:
  - url: https://raw.githubusercontent.com/llm4eval/LLMJudge/81159c68260d383f8da1dad8a14f6d914a9054a9/data/llmjudge_test_qrel_idx.txt
    sha256: 3a2169a62cecf8725acf402be3222f53399fd5b3467f9f734aa3b2bbd583426c
  - url: https://raw.githubusercontent.com/llm4eval/LLMJudge-benchmark/968a1f9c962fddfc6508faa2d45e3e7edd1c3829/submissions/scores/NISTRetrieval-instruct0.txt
    sha256: e4b1d4dc953bed2aa510a111bb221d4c70864778f665b3b26b879f9dae8d8658
  - url: https://raw.githubusercontent.com/llm4eval/LLMJudge-benchmark/968a1f9c962fddfc6508faa2d45e3e7edd1c3829/submissions/scores/Olz-gpt4o.txt
    sha256: e65ddf334d30d653a1421824eed4fa931a04afd709fddba49a1efbbc41d0973e
  - url: https://raw.githubusercontent.com/llm4eval/LLMJudge-benchmark/968a1f9c962fddfc6508faa2d45e3e7edd1c3829/submissions/scores/RMITIR-llama38b.txt
    sha256: 0d36c19426faab14cff71d3179f10f5fd520b10a2944d75b54106d432df024b4
  - url: https://raw.githubusercontent.com/llm4eval/LLMJudge-benchmark/968a1f9c962fddfc6508faa2d45e3e7edd1c3829/submissions/scores/RMITIR-llama70B.txt
    sha256: 305113980beeb1e2b11e7bd8dc28e0ef9e29096280f4c1f675c846e34d8df5fe
  - url: https://raw.githubusercontent.com/llm4eval/LLMJudge-benchmark/968a1f9c962fddfc6508faa2d45e3e7edd1c3829/submissions/scores/TREMA-CoT.txt
    sha256: fa2be73efd8d936cabaeb40bda714c58063c37ec672c8e7a3ff2ed134ff55dad
  - url: https://raw.githubusercontent.com/llm4eval/LLMJudge-benchmark/968a1f9c962fddfc6508faa2d45e3e7edd1c3829/submissions/scores/h2oloo-zeroshot1.txt
    sha256: f817c0dddee9978133d217eebdefaf3bc6005e7366504767eb8323d5c8ad4a0d
  - url: https://raw.githubusercontent.com/llm4eval/LLMJudge-benchmark/968a1f9c962fddfc6508faa2d45e3e7edd1c3829/submissions/scores/prophet-setting1.txt
    sha256: 924d7adf598e7882363349cda31e64f4d43e9142c9625380e428466b34a72f88
  - url: https://raw.githubusercontent.com/llm4eval/LLMJudge-benchmark/968a1f9c962fddfc6508faa2d45e3e7edd1c3829/submissions/scores/willia-umbrela1.txt
    sha256: a7a40aca152a13313b7e39e5356d876f3f7b0d1d8f3ddadc3c4185bde350db01
