#include "spec/capabilities.h"

#include <stdlib.h>
#include <string.h>

#include "spec/schema.h"

#define USUAL_SCALE 1000
#define COUNT(key_, min_) .key = (key_), .kind = FIELD_INTEGER, .min = (min_), .max = 1e12

static const struct field limit_fields[] = {
	{ COUNT("request_limit", 0) },
	{ COUNT("tool_calls_limit", 0) },
	{ COUNT("input_tokens_limit", 0) },
	{ COUNT("output_tokens_limit", 0) },
	{ COUNT("total_tokens_limit", 0) },
	{ .key = "count_tokens_before_request", .kind = FIELD_BOOLEAN },
	{ .key = NULL },
};

static const struct field dimension_fields[] = {
	{ .key = "width", .kind = FIELD_INTEGER, .required = true, .min = 1, .max = 8192 },
	{ .key = "height", .kind = FIELD_INTEGER, .required = true, .min = 1, .max = 8192 },
	{ .key = NULL },
};

static const struct field capability_fields[] = {
	{ .key = "player_name" },
	{ .key = "player_type" },
	{ .key = "thinking_method" },
	{ .key = "structured_output_mode" },
	{ .key = "include_schema_in_instructions", .kind = FIELD_BOOLEAN },
	{ COUNT("max_observations_per_request", 1) },
	{ .key = "usage_limits", .kind = FIELD_MAPPING, .fields = limit_fields },
	{ .key = "image_dimensions", .kind = FIELD_MAPPING, .fields = dimension_fields },
	{ COUNT("tokens_per_image", 0) },
	{ .key = "interaction_location_method" },
	{ .key = "coordinate_mode" },
	{ COUNT("coordinate_scale", 1) },
	{ COUNT("preserve_last_frame_for_n_turns", 0) },
	{ .key = "enable_nobf_generation", .kind = FIELD_BOOLEAN },
	/* Ignored: it is rebuilt from the settings that are sent. */
	{ .key = "model_settings", .kind = FIELD_ANY },
	{ .key = NULL },
};

static int blame(const struct document *document, const char *key, struct error *err)
{
	char *path = xformat("capabilities.%s", key);

	error_format_prefix(err, "'%s'", path);
	document_blame(document, path, err);
	free(path);
	return -1;
}

/* Refuses unknown keys, since a misspelt one would leave the player with the wrong fingerprint. */
static int refuse_unknown(const struct document *document, jv given, const struct field *fields,
			  struct error *err)
{
	jv key, value;

	json_each_member(given, key, value) {
		const struct field *field = field_find(fields, json_text(key));

		if (field && field->fields &&
		    refuse_unknown(document, value, field->fields, err) < 0)
			return -1;
		if (field)
			continue;

		const char *meant = field_nearest(fields, json_text(key));

		error_format(err, "'capabilities' has the unknown key '%s'", json_text(key));
		if (meant)
			error_format_hint(err, "did you mean '%s'?", meant);
		else
			error_format_hint(err, "'man assay-player' lists the keys");
		return document_blame(document, "capabilities", err);
	}
	return 0;
}

static int check_words(const struct document *document, jv capabilities, struct error *err)
{
	static const struct {
		const char *key, *words[4];
	} choices[] = {
		{ "thinking_method", { "thinking-out-loud", "inner-monologue" } },
		{ "structured_output_mode", { "native", "tool", "prompted" } },
		{ "interaction_location_method", { "set-of-marks", "coordinates" } },
		{ "coordinate_mode", { "absolute", "normalised" } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(choices); i++) {
		const char *word = json_get_text(capabilities, choices[i].key, NULL);
		const char *const *words = choices[i].words;

		if (!word || text_among(word, words))
			continue;
		error_format(err, "unknown value '%s'", word);
		error_format_hint(err, "use %s%s%s or %s", words[2] ? words[2] : "",
				  words[2] ? ", " : "", words[0], words[1]);
		return blame(document, choices[i].key, err);
	}
	return 0;
}

static int check_required(const struct document *document, jv given, const char *const *paths,
			  struct error *err)
{
	for (; paths && *paths; paths++) {
		const char *dot = strchr(*paths, '.');

		if (json_given(dot ? json_get(json_get(given, "usage_limits"), dot + 1)
				   : json_get(given, *paths)))
			continue;
		error_format(err, "it is required");
		error_format_hint(err, "give it a value in the player's file");
		return blame(document, *paths, err);
	}
	return 0;
}

static int check_output_mode(const struct document *document, jv capabilities, struct error *err)
{
	if (json_has(capabilities, "structured_output_mode") &&
	    json_has_text(capabilities, "thinking_method", "thinking-out-loud")) {
		error_format(err, "a structured reply leaves no room for thinking-out-loud");
		error_format_hint(err, "set it to null, or 'thinking_method' to inner-monologue");
	} else if (json_has_text(capabilities, "structured_output_mode", "prompted") &&
		   json_is_false(json_get(capabilities, "include_schema_in_instructions"))) {
		error_format(err, "prompted needs the schema in the instructions");
		error_format_hint(err, "set 'include_schema_in_instructions' to true");
	} else {
		return 0;
	}
	return blame(document, "structured_output_mode", err);
}

/* Fills in the coordinate mode and scale. Absolute coordinates need the size of the image. */
static int normalize_coordinates(jv *capabilities, const struct document *document, bool warn,
				 struct error *err)
{
	bool scaled = json_has(*capabilities, "coordinate_scale");
	bool sized = json_has(*capabilities, "image_dimensions");

	if (!json_has(*capabilities, "coordinate_mode"))
		json_set(capabilities, "coordinate_mode",
			 jv_string(sized && !scaled ? "absolute" : "normalised"));
	if (json_has_text(*capabilities, "coordinate_mode", "normalised")) {
		if (!scaled && warn)
			warning("%s: 'capabilities.coordinate_scale' is missing, and is taken as "
				"%d",
				document->name, USUAL_SCALE);
		if (!scaled)
			json_set(capabilities, "coordinate_scale", jv_number(USUAL_SCALE));
		return 0;
	}
	if (sized && !scaled)
		return 0;
	error_format(err,
		     "absolute coordinates need 'image_dimensions', and no 'coordinate_scale'");
	error_format_hint(err, "correct that, or set it to normalised");
	return blame(document, "coordinate_mode", err);
}

int capabilities_read(jv *out, const struct document *document, jv given,
		      const struct capability_rules *rules, struct error *err)
{
	struct document defaults;
	jv known;

	if (refuse_unknown(document, given, capability_fields, err) < 0 ||
	    check_required(document, given, rules->required, err) < 0 ||
	    yaml_parse(&defaults, span_of(rules->defaults), "", err) < 0)
		return -1;

	jv capabilities = jv_copy(defaults.value);
	int result =
		schema_read(&known, document, "capabilities", given, capability_fields, true, err);

	document_release(&defaults);
	if (result == 0)
		capabilities = jv_object_merge_recursive(capabilities, known);
	if (result < 0 || check_words(document, capabilities, err) < 0 ||
	    check_output_mode(document, capabilities, err) < 0 ||
	    normalize_coordinates(&capabilities, document, rules->expects_scale, err) < 0)
		result = -1;
	json_set(&capabilities, "model_settings", jv_invalid());
	return json_return(out, capabilities, result);
}

static const char *reasoning_request(jv capabilities, bool thinking)
{
	if (!thinking)
		return "Reply with the answer alone.";
	if (json_has_text(capabilities, "thinking_method", "inner-monologue"))
		return "Think it over in private, and reply with the answer alone.";
	return "Think briefly inside <thought></thought>, then put the answer alone inside "
	       "<action></action>.";
}

static jv player_parameters(jv evaluation)
{
	bool thinking = !json_is_false(json_get(evaluation, "thinking"));
	jv capabilities = json_get(evaluation, "capabilities");
	jv size = json_get(capabilities, "image_dimensions");
	jv scale = json_given(capabilities) ? json_get(capabilities, "coordinate_scale")
					    : jv_number(USUAL_SCALE);
	jv wide = json_get(size, "width"), high = json_get(size, "height");
	bool upright = json_number(high) > json_number(wide);
	jv width = upright ? high : wide, height = upright ? wide : high;

	return JSON_OBJECT(
		{ "player_reasoning", jv_string(reasoning_request(capabilities, thinking)) },
		{ "player_x_max", json_or_null(json_given(scale) ? scale : width) },
		{ "player_y_max", json_or_null(json_given(scale) ? scale : height) });
}

static bool mentions(jv task, struct span name)
{
	return span_find(json_span(json_get(task, "system")), name) ||
	       span_find(json_span(json_get(task, "instruction")), name);
}

void capabilities_add_parameters(jv *item, jv task)
{
	jv evaluation = json_get(*item, "evaluation"), name, value;

	if (!mentions(task, span_of("player_")) || json_has(*item, "parameters"))
		return;

	jv all = player_parameters(evaluation);
	jv used = jv_object();

	json_set(&all, "player_manual", jv_copy(json_get(evaluation, "manual")));
	json_each_member(all, name, value) {
		if (mentions(task, json_span(name)))
			json_set(&used, json_text(name), jv_copy(value));
	}
	if (json_length(used))
		json_set(item, "parameters", jv_copy(used));
	jv_free(used);
	jv_free(all);
}

bool capabilities_suit(jv parameters, jv evaluation)
{
	jv own = player_parameters(evaluation), name, value;
	bool suited = true;

	json_each_member(own, name, value) {
		jv used = json_get_by(parameters, name);

		suited = suited && (!jv_is_valid(used) || json_equal(used, value));
	}
	jv_free(own);
	return suited;
}
