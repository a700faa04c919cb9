protocol: openai-chat
base_url: http://localhost:8080/v1
base_url_env: LLAMA_BASE_URL
key_env: LLAMA_API_KEY
key_optional: true
concurrency: 8
likelihoods: llama.cpp
