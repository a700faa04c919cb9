#include "data/splits.h"

#include <fnmatch.h>
#include <string.h>

#include "data/layout.h"
#include "spec/revision.h"

/* `name` is NULL if none was asked for. */
static int refuse_choice(jv all, const char *what, const char *name, struct error *err)
{
	struct nearest search = { .word = name ? name : "" };
	struct buf names = BUF_INIT;
	jv element;

	json_each(all, i, element) {
		const char *its = json_get_text(element, "name", "");

		nearest_offer(&search, its);
		if (names.len < 300)
			buf_format(&names, "%s%.60s", i ? ", " : "", its);
		else if (i == json_length(all) - 1)
			buf_add_text(&names, " and more");
	}
	if (name)
		error_format(err, "there is no %s '%s'", what, name);
	else
		error_format(err, "there are several %ss, and none is chosen", what);
	if (name && search.best)
		error_format_hint(err, "did you mean '%s'?", search.best);
	else
		error_format_hint(err, "set '%s:' to one of: %s", what, buf_text(&names));
	buf_release(&names);
	return -1;
}

static bool is_default(jv config)
{
	return json_is_true(json_get(config, "default")) ||
	       json_has_text(config, "name", "default");
}

/* Returns how many fit the pattern. None is added twice. */
static int add_fitting(jv *chosen, jv all, const char *pattern)
{
	jv element;
	int count = 0;

	json_each(all, i, element) {
		const char *name = json_get_text(element, "name", "");

		if (pattern ? strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0
			    : json_length(all) == 1 || (!count && is_default(element))) {
			json_set(chosen, name, jv_copy(element));
			count++;
		}
	}
	return count;
}

/* Sets *chosen to the configs or splits that are wanted, by name, in the order asked for. */
static int choose(jv *chosen, jv all, jv wanted, const char *what, struct error *err)
{
	jv names = json_as_list(json_get(wanted, what)), name;
	int result = 0;

	json_replace(chosen, jv_object());
	if (!json_length(names))
		json_append(&names, jv_null());
	json_each(names, i, name) {
		if (result < 0 || add_fitting(chosen, all, json_text(name)))
			continue;
		if (span_equal(json_span(name), span_of("all")))
			add_fitting(chosen, all, "*");
		else
			result = refuse_choice(all, what, json_text(name), err);
	}
	jv_free(names);
	return result;
}

static jv file_of(const struct repository *repository, jv config, jv path)
{
	jv file = JSON_OBJECT({ "path", jv_copy(path) },
			      { "config", jv_copy(json_get(config, "name")) },
			      { "settings", jv_copy(json_get(config, "settings")) });

	if (repository->revision >= REVISION_2 && layout_is_image_metadata(json_text(path)))
		json_set(&file, "has_images", jv_true());
	return file;
}

static int add_split(jv *files, const struct repository *repository, jv config, jv splits, jv split,
		     struct error *err)
{
	jv paths = jv_copy(json_get(split, "files")), path;
	int result = 0;

	if (!jv_is_valid(paths) && layout_files(&paths, repository, config, splits, split, err) < 0)
		return -1;
	if (!json_length(paths)) {
		error_format(err, "the split '%s' has no file of rows",
			     json_get_text(split, "name", ""));
		result =
			error_hint(err, "assay reads Parquet, JSON Lines, JSON, YAML, CSV and TSV, "
					"and runs no loading script");
	}
	json_each(paths, i, path)
		json_append(files, file_of(repository, config, path));
	jv_free(paths);
	return result;
}

static int add_config(jv *files, const struct repository *repository, jv config, jv wanted,
		      struct error *err)
{
	jv known = json_get(config, "splits"), chosen = jv_invalid(), name, split;
	jv splits = jv_is_valid(known) ? jv_copy(known) : layout_splits(repository, config);
	int result = choose(&chosen, splits, wanted, "split", err);

	json_each_member(chosen, name, split) {
		if (result == 0)
			result = add_split(files, repository, config, splits, split, err);
	}
	jv_free(chosen);
	jv_free(splits);
	return result;
}

int splits_choose(jv *out, const struct repository *repository, jv wanted, struct error *err)
{
	jv configs = repository->revision < REVISION_2 ? layout_configs_v1(repository)
						       : layout_configs(repository);
	jv chosen = jv_invalid(), files = jv_array(), name, config;
	int result = -1;

	if (jv_is_valid(configs)) {
		result = choose(&chosen, configs, wanted, "config", err);
	} else {
		error_format(err, "there is no file of rows in it");
		error_format_hint(err,
				  "assay reads Parquet, JSON Lines, JSON, YAML, CSV and TSV; on "
				  "the Hub, try the revision refs/convert/parquet");
	}
	json_each_member(chosen, name, config) {
		if (result == 0 &&
		    (result = add_config(&files, repository, config, wanted, err)) < 0 &&
		    json_length(configs) > 1)
			error_format_prefix(err, "the config '%s'", json_text(name));
	}
	jv_free(chosen);
	jv_free(configs);
	return json_return(out, files, result < 0 ? error_prefix(err, "%s", repository->name) : 0);
}
