/* The settings are those of the `datasets` package, and for tables those of pandas' read_csv. */
#include "data/card.h"

#include <string.h>
#include <strings.h>

#include "base/yaml.h"
#include "data/paths.h"
#include "spec/dataset.h"

#define QUOTE_NONE 3

static const char *const setting_keys[] = {
	"sep",	       "delimiter",	 "column_names", "names",      "header",
	"skiprows",    "encoding",	 "quoting",	 "field",      "nrows",
	"skipfooter",  "comment",	 "dialect",	 "escapechar", "quotechar",
	"doublequote", "lineterminator", "filters",	 NULL
};

/* The settings that assay cannot follow, with the value at which each changes nothing. */
static const struct {
	const char *key, *harmless;
	enum file_kind kind;
} unsupported[] = {
	{ "nrows", "", FILE_CSV },	     { "skipfooter", "0", FILE_CSV },
	{ "comment", "", FILE_CSV },	     { "dialect", "excel", FILE_CSV },
	{ "escapechar", "", FILE_CSV },	     { "quotechar", "\"", FILE_CSV },
	{ "doublequote", "true", FILE_CSV }, { "lineterminator", "\n", FILE_CSV },
	{ "filters", "", FILE_PARQUET },
};

jv card_settings(jv config)
{
	jv settings = json_pick(config, setting_keys);

	if (!json_length(settings))
		json_replace(&settings, jv_invalid());
	return settings;
}

static int refuse_setting(jv settings, const char *key, const char *advice, struct error *err)
{
	error_format(err, "the dataset's card reads it with '%s: %s', which assay cannot follow",
		     key, json_excerpt(json_get(settings, key)).text);
	return error_hint(err, "%s",
			  advice ? advice
				 : "on the Hub, try the revision refs/convert/parquet; on this "
				   "machine, name the file itself");
}

static int check_supported(jv settings, enum file_kind kind, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(unsupported); i++) {
		jv value = json_get(settings, unsupported[i].key), text = json_scalar_text(value);
		bool is_harmless = !json_given(value) ||
				   (jv_is_valid(text) &&
				    strcasecmp(json_text(text), unsupported[i].harmless) == 0);

		jv_free(text);
		if (kind == unsupported[i].kind && !is_harmless)
			return refuse_setting(settings, unsupported[i].key, NULL, err);
	}
	return 0;
}

static int add_delimiter(jv *made, jv settings, struct error *err)
{
	const char *key = json_has(settings, "delimiter") ? "delimiter" : "sep";
	const char *delimiter = json_get_text(settings, key, NULL);

	if (!delimiter)
		return 0;
	if (strlen(delimiter) != 1 && strcmp(delimiter, "\\t") != 0)
		return refuse_setting(settings, key, "set 'delimiter:' to one character", err);
	json_set(made, "delimiter", jv_string(delimiter));
	return 0;
}

/* With `columns`, `header_line` is the last line that is left out. */
static int add_header(jv *made, jv settings, struct error *err)
{
	static const char advice[] = "set 'columns:' or 'header_line:' in the dataset block";
	const char *key = json_has(settings, "column_names") ? "column_names" : "names";
	jv names = json_get(settings, key), header = json_get(settings, "header");
	int64_t skipped = json_get_count(settings, "skiprows");
	int64_t line = json_get_count(settings, "header");
	bool is_inferred = !jv_is_valid(header) || span_equal(json_span(header), span_of("infer"));
	struct field columns = { .key = key, .kind = FIELD_TEXTS };
	jv texts;

	if (skipped < 0 && json_has(settings, "skiprows"))
		return refuse_setting(settings, "skiprows", advice, err);
	if (line < 0 && !is_inferred && (json_given(header) || !json_given(names)))
		return refuse_setting(settings, "header", advice, err);
	if (json_given(names)) {
		if (field_read(&texts, &columns, names, err) < 0)
			return refuse_setting(settings, key, advice, err);
		json_set(made, "columns", texts);
	} else if (line < 0 && skipped > 0) {
		line = 0;
	}
	line += 1 + (skipped > 0 ? skipped : 0);
	if (line)
		json_set(made, "header_line", json_from_count(line));
	return 0;
}

static int add_table_keys(jv *made, jv block, jv settings, struct error *err)
{
	if (json_get_count(settings, "quoting") == QUOTE_NONE)
		json_set(made, "quoted", jv_false());
	if (!json_has(block, "delimiter") && add_delimiter(made, settings, err) < 0)
		return -1;
	return json_has(block, "columns") || json_has(block, "header_line")
		       ? 0
		       : add_header(made, settings, err);
}

int card_apply(jv *out, jv block, jv settings, const char *name, struct error *err)
{
	enum file_kind kind = file_kind_of(name);
	const char *field = json_get_text(settings, "field", NULL);
	const char *encoding = json_get_text(settings, "encoding", NULL);
	jv made = jv_object();

	if (check_supported(settings, kind, err) < 0 ||
	    (kind == FILE_CSV && add_table_keys(&made, block, settings, err) < 0)) {
		jv_free(made);
		return error_prefix(err, "%s", name);
	}
	/* Python has its own names for two of them. */
	if (encoding && strcasecmp(encoding, "utf-8-sig") != 0)
		json_set(&made, "encoding",
			 jv_string(strcasecmp(encoding, "latin-1") ? encoding : "latin1"));
	/* A `map` that reaches into the field takes the rows out by itself. */
	if (field && (kind == FILE_JSON || kind == FILE_JSON_LINES) &&
	    !dataset_map_mentions(block, field))
		json_set(&made, "field", jv_string(field));
	*out = jv_object_merge(made, jv_copy(block));
	return 0;
}

int card_overlay(jv *card, const char *path, const char *name, struct error *err)
{
	struct document document;

	if (yaml_load(&document, path, name, err) < 0)
		return -1;
	if (json_is_object(document.value))
		json_replace(card, jv_object_merge(json_as_object(*card), jv_copy(document.value)));
	document_release(&document);
	return 0;
}
