providers:
  openai: {adapter: openai_compat, base_url: "https://api.openai.com/v1", api_key_env: OPENAI_API_KEY}
  offline: {adapter: fake, base_url: "http://localhost"}
aliases:
  cheap: {targets: ["openai:small-model"], params: {temperature: 0, max_output_tokens: 1200}, context_tokens: 16000}
  strong: {targets: ["openai:large-model"], params: {temperature: 0.2, max_output_tokens: 4000}}
embedding: {provider: offline, model: hashes, dimensions: 1536, space: default-v1}
defaults: {derivation: strong, fold: cheap}
