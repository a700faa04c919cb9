protocol: openai-chat
base_url: http://localhost:30000/v1
base_url_env: SGLANG_BASE_URL
default_path: v1
key_env: SGLANG_API_KEY
key_optional: true
likelihoods: echo
