protocol: openai-chat
base_url: http://localhost:11434/v1
base_url_env: OLLAMA_BASE_URL
default_path: v1
concurrency: 8
