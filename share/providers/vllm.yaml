protocol: openai-chat
base_url: http://localhost:8000/v1
base_url_env: VLLM_BASE_URL
default_path: v1
key_env: VLLM_API_KEY
key_optional: true
likelihoods: echo
