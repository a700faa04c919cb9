/* GPTNT's form of a player: a Hydra file, merged with the base and the providers around it. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "compat/fingerprint.h"
#include "compat/gptnt_settings.h"
#include "compat/hydra.h"
#include "spec/capabilities.h"
#include "spec/player.h"

#define AGENT "player.action_predictor.agent"
#define MODEL AGENT ".model"

static const struct model_class classes[] = {
	{ "OpenAIChatModel", "openai", "OPENAI_API_KEY", "openai-chat" },
	{ "OpenAIResponsesModel", "openai-responses", "OPENAI_API_KEY", "openai-responses" },
	{ "AnthropicModel", "anthropic", "ANTHROPIC_API_KEY", "anthropic-messages" },
	{ "GoogleModel", "google", "GOOGLE_API_KEY", "gemini" },
};

static const char default_capabilities[] =
	"{player_name: null, player_type: ai, thinking_method: null, structured_output_mode: null,"
	" include_schema_in_instructions: true, max_observations_per_request: 16,"
	" usage_limits: {request_limit: 50, tool_calls_limit: null, input_tokens_limit: null,"
	"  output_tokens_limit: null, total_tokens_limit: null, count_tokens_before_request: "
	"false},"
	" image_dimensions: {width: 640, height: 480}, tokens_per_image: 0,"
	" interaction_location_method: null, coordinate_mode: absolute, coordinate_scale: null,"
	" preserve_last_frame_for_n_turns: 1, enable_nobf_generation: true}";

static const char *const required_capabilities[] = { "player_name",
						     "thinking_method",
						     "interaction_location_method",
						     "usage_limits.input_tokens_limit",
						     "usage_limits.output_tokens_limit",
						     NULL };

static const struct capability_rules rules = { default_capabilities, required_capabilities, true };

struct composing {
	const struct document *file;
	char *directory;
	jv root;
	const char *provider; /* NULL if none is named */
	bool has_provider_file;
	const struct model_class *class;
	jv player;
};

/* The value at a dotted path, as it was written. */
static borrowed_jv written_at(jv node, const char *path)
{
	char *steps = xstrdup(path), *rest = steps, *step;

	while ((step = strsep(&rest, ".")))
		node = json_get(node, step);
	free(steps);
	return node;
}

/* Merges the file at `name` beside the player into the root. Returns 0 if it is not there. */
static int merge_file(struct composing *self, const char *name, const char *package,
		      struct error *err)
{
	char *path = xformat("%s/%s.yaml", self->directory, name);
	struct document document = { .name = NULL };
	struct buf text = BUF_INIT;
	int got = file_exists(path);

	if (got && (file_read(&text, path, MAX_YAML_BYTES, err) < 0 ||
		    yaml_parse_python(&document, span_of_buf(&text), path, err) < 0))
		got = -1;
	if (got > 0 && json_is_object(document.value))
		hydra_merge(&self->root, package, jv_copy(document.value));
	document_release(&document);
	buf_release(&text);
	free(path);
	return got;
}

/* A player that was copied without GPTNT's configs/player.yaml gets what a run needs of it. */
static int merge_base(struct composing *self, struct error *err)
{
	int got = merge_file(self, "../player", "", err);

	if (got == 0) {
		hydra_merge(&self->root, AGENT ".model_settings.max_tokens", jv_number(1000));
		hydra_merge(&self->root, AGENT ".model_settings.temperature", jv_number(0.6));
	}
	return got;
}

static int merge_provider(struct composing *self, struct error *err)
{
	if (!self->provider)
		return 0;

	char *name = xformat("provider/%s", self->provider);
	int got = merge_file(self, name, MODEL, err);

	self->has_provider_file = got > 0;
	free(name);
	return got;
}

/* Hydra merges a file after its `defaults`, unless they say where with `_self_`. */
static int compose(struct composing *self, struct error *err)
{
	bool self_first = self->provider, self_seen = false;
	jv entry;

	json_each(json_get(self->file->value, "defaults"), i, entry) {
		if (span_equal(json_span(entry), span_of("_self_"))) {
			self_seen = true;
		} else if (json_length(entry) == 1 && jv_is_valid(json_get(entry, "provider"))) {
			self_first = self_first || self_seen;
			if (!self->provider)
				self->provider = json_get_text(entry, "provider", NULL);
		} else {
			error_format(err, "assay cannot follow %s in 'defaults'",
				     json_excerpt(entry).text);
			return error_hint(err, "only _self_ and 'provider: NAME' may stand there");
		}
	}
	if (merge_base(self, err) < 0 || (!self_first && merge_provider(self, err) < 0))
		return -1;
	hydra_merge(&self->root, "player", jv_copy(self->file->value));
	return self_first ? merge_provider(self, err) : 0;
}

/* Keys beyond the NULL-terminated `known` would change the calls in ways that assay cannot. */
static int refuse_others(const struct composing *self, const char *path, const char *const *known,
			 struct error *err)
{
	jv key, value;

	json_each_member(written_at(self->root, path), key, value) {
		if (!json_given(value) || *json_text(key) == '_' ||
		    text_among(json_text(key), known))
			continue;
		error_format(err, "assay does not support '%s.%s'", path, json_text(key));
		return error_hint(err, "remove that key");
	}
	return 0;
}

static int find_class(struct composing *self, struct error *err)
{
	static const char *const agent_keys[] = { "model",	  "model_settings", "retries",
						  "end_strategy", "name",	    NULL };
	static const char *const model_keys[] = { "model_name", "provider", NULL };
	const char *target = json_span(written_at(self->root, MODEL "._target_")).data;
	const char *dot = strrchr(target, '.');

	for (size_t i = 0; i < ARRAY_SIZE(classes); i++) {
		if (strcmp(dot ? dot + 1 : target, classes[i].name) != 0)
			continue;
		self->class = &classes[i];
		return refuse_others(self, AGENT, agent_keys, err) < 0
			       ? -1
			       : refuse_others(self, MODEL, model_keys, err);
	}
	if (*target)
		error_format(err, "assay cannot call a '%s'", target);
	else
		error_format(err, "'action_predictor.agent.model' has no '_target_'");
	return error_hint(err,
			  "it must end in OpenAIChatModel, OpenAIResponsesModel, AnthropicModel "
			  "or GoogleModel");
}

static int refuse_written_secret(const char *path, struct error *err)
{
	error_format(err, "'%s' would put a secret into the run's records", path);
	return error_hint(err, "keep it in a variable, and write ${oc.env:VARIABLE} there");
}

static int read_key(jv *connection, const struct composing *self, const char *client,
		    struct error *err)
{
	static const char *const no_keys[] = {
		"", "EMPTY", "empty", "none", "None", "dummy", NULL
	};
	char *path = xformat("%s.api_key", client);
	jv key = jv_invalid(), variable;
	int result = hydra_get_secret(&key, &variable, self->root, path, err);
	jv named = jv_string_fmt("${%s}", json_span(variable).data);

	if (result == 0 && jv_is_valid(key)) {
		bool needed = json_equal(key, named);

		if (!needed && json_given(key) &&
		    !(json_is_text(key) && text_among(json_text(key), no_keys)))
			result = refuse_written_secret(path, err);
		json_set(connection, "key_env",
			 jv_is_valid(variable) ? JV_ARRAY(jv_copy(variable)) : jv_array());
		json_set(connection, "key_optional", jv_bool(!needed));
	}
	jv_free(named);
	jv_free(variable);
	jv_free(key);
	free(path);
	return result;
}

static int read_headers(jv *connection, const struct composing *self, const char *parent,
			const char *key, struct error *err)
{
	char *path = xformat("%s.%s", parent, key);
	jv headers = jv_invalid(), variable, name, value;
	int result = hydra_get_secret(&headers, &variable, self->root, path, err);

	json_each_member(headers, name, value) {
		jv text = json_scalar_text(value);

		if (json_span(text).len && hydra_names_secret(json_text(name)) &&
		    !strstr(json_text(text), "${"))
			result = refuse_written_secret(path, err);
		if (jv_is_valid(text))
			hydra_merge(connection, "headers", JV_OBJECT(jv_copy(name), text));
	}
	jv_free(variable);
	jv_free(headers);
	free(path);
	return result;
}

static int read_client(jv *connection, const struct composing *self, const char *client,
		       struct error *err)
{
	static const char *const keys[] = { "base_url",	       "api_key",
					    "default_headers", "http_client",
					    "openai_client",   "max_retries",
					    "timeout",	       NULL };
	char *path = xformat("%s.base_url", client);
	jv url = jv_invalid();
	int result = 0;

	if (refuse_others(self, client, keys, err) < 0 ||
	    hydra_get(&url, self->root, path, err) < 0 ||
	    read_key(connection, self, client, err) < 0 ||
	    read_headers(connection, self, client, "default_headers", err) < 0)
		result = -1;
	else if (strpbrk(json_span(url).data, "@?"))
		result = error_set(err, "'%s' holds a password or a query, which would be stored",
				   path);
	else if (json_is_text(url))
		json_set(connection, "base_url", jv_copy(url));
	jv_free(url);
	free(path);
	return result;
}

/* Pydantic AI's other providers each know an endpoint that the file does not name. */
static int check_provider_class(const struct composing *self, struct error *err)
{
	static const char *const plain[] = { "OpenAIProvider", "AnthropicProvider",
					     "GoogleProvider", NULL };
	jv provider = written_at(self->root, MODEL ".provider");
	const char *target = json_get_text(provider, "_target_", json_text(provider));
	const char *dot = target ? strrchr(target, '.') : NULL;

	if (!target || (dot && text_among(dot + 1, plain)) ||
	    strcmp(target, self->class->provider) == 0)
		return 0;
	error_format(err, "assay does not support the provider '%s'", target);
	return error_hint(err,
			  "use OpenAIProvider with a 'base_url', or take it out and pass one of "
			  "assay's own providers with --provider");
}

static int read_connection(struct composing *self, struct error *err)
{
	jv connection = jv_object();
	int result = 0;

	/* A provider without a file here is one of assay's own, which says all there is to say. */
	if (((!self->provider || self->has_provider_file) &&
	     (check_provider_class(self, err) < 0 ||
	      read_client(&connection, self, MODEL ".provider", err) < 0 ||
	      read_client(&connection, self, MODEL ".provider.openai_client", err) < 0)) ||
	    read_headers(&connection, self, AGENT ".model_settings", "extra_headers", err) < 0)
		result = -1;
	if (json_has(connection, "base_url")) {
		json_set(&connection, "protocol", jv_string(self->class->protocol));
		if (!json_has(connection, "key_env")) {
			json_set(&connection, "key_env", JSON_TEXTS(self->class->key_variable));
			json_set(&connection, "key_optional", jv_true());
		}
	}
	if (json_length(connection))
		json_set(&self->player, "connection", jv_copy(connection));
	jv_free(connection);
	return result;
}

static int read_model(struct composing *self, struct error *err)
{
	bool has_url = json_has(json_get(self->player, "connection"), "base_url");
	bool by_name = self->provider && (has_url || !self->has_provider_file);
	jv value;

	if (hydra_get(&value, self->root, MODEL ".model_name", err) < 0)
		return -1;

	jv name = json_scalar_text(value);

	jv_free(value);
	if (!jv_is_valid(name)) {
		error_format(err, "'action_predictor.agent.model' has no 'model_name'");
		return error_hint(err, "add the name by which its provider knows the model");
	}
	json_set(&self->player, "model",
		 jv_string_fmt("%s/%s", by_name ? self->provider : self->class->provider,
			       json_text(name)));
	jv_free(name);
	return 0;
}

static int read_settings(jv *counted, struct composing *self, struct error *err)
{
	jv given;

	/* They are in the connection now, with their variables unread. */
	if (json_given(written_at(self->root, AGENT ".model_settings.extra_headers")))
		hydra_merge(&self->root, AGENT ".model_settings.extra_headers", jv_null());
	if (hydra_get(&given, self->root, AGENT ".model_settings", err) < 0)
		return -1;

	int result = player_convert_settings(&self->player, counted, self->class, given, err);

	jv_free(given);
	return result;
}

/* Its errors name their file and line. */
static int read_capabilities(struct composing *self, jv counted, struct error *err)
{
	jv given, capabilities;

	/* Newer bases derive this key from the settings, as is done here. */
	hydra_merge(&self->root, "player.capabilities.model_settings", jv_null());
	if (hydra_get(&given, self->root, "player.capabilities", err) < 0)
		return error_prefix(err, "%s", self->file->name);

	int result = capabilities_read(&capabilities, self->file, given, &rules, err);

	jv_free(given);
	if (result < 0)
		return -1;
	if (json_length(counted))
		json_set(&capabilities, "model_settings", jv_copy(counted));
	json_set(&self->player, "capabilities", capabilities);
	return 0;
}

/* Only submissions use the identity, so a field that cannot be resolved is skipped. */
static void read_identity(struct composing *self)
{
	jv identity = jv_object(), value;

	for (const struct field *field = identity_fields; field->key; field++) {
		char *path = xformat("player.identity.%s", field->key);

		if (hydra_get(&value, self->root, path, ERROR_IGNORED) == 0)
			json_set(&identity, field->key, value);
		free(path);
	}
	json_set(&self->player, "identity", identity);
}

static int read_player(jv *out, const struct document *file, const char *provider,
		       struct error *err)
{
	struct composing self = { .file = file,
				  .directory = path_directory(file->name),
				  .root = jv_object(),
				  .provider = provider,
				  .player = jv_object() };
	jv counted = jv_invalid();
	int result;

	if (compose(&self, err) < 0 || find_class(&self, err) < 0 ||
	    read_connection(&self, err) < 0 || read_model(&self, err) < 0 ||
	    read_settings(&counted, &self, err) < 0) {
		result = error_prefix(err, "%s", file->name);
	} else if ((result = read_capabilities(&self, counted, err)) == 0) {
		read_identity(&self);
	}
	jv_free(counted);
	jv_free(self.root);
	free(self.directory);
	return json_return(out, self.player, result);
}

static bool recognizes(jv file)
{
	return jv_is_valid(json_get(file, "action_predictor")) ||
	       jv_is_valid(json_get(file, "defaults"));
}

static jv fingerprint(jv capabilities)
{
	return jv_string(capabilities_fingerprint(capabilities).hex);
}

const struct player_format gptnt_player_format = { recognizes, yaml_parse_python, read_player,
						   fingerprint };
