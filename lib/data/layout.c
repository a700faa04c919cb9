/*
 * Finds splits as the `datasets` package does. Until its files are asked for, a config has the
 * `prefix` of its folder and the card's `data_files`, and a split has the `patterns` of its files.
 */
#include "data/layout.h"

#include <fnmatch.h>
#include <string.h>

#include "base/file.h"
#include "data/card.h"
#include "data/paths.h"

#define DIGITS "[0-9][0-9][0-9][0-9][0-9]"
#define SHARD "-" DIGITS "-of-" DIGITS "*.*"
#define EDGE "[-._ 0-9]"
#define TRY_CONVERSION "on the Hub, try the revision refs/convert/parquet"

static const char *const keywords[][5] = {
	{ "train", "training" },
	{ "validation", "valid", "dev", "val" },
	{ "test", "testing", "eval", "evaluation" },
};

/* What comes before and after a keyword in a pattern. Each table ends with NULL. */
static const char *const in_folder[][2] = {
	{ "**/", "/**" },
	{ "**/", EDGE "*/**" },
	{ "**/*" EDGE, "/**" },
	{ "**/*" EDGE, EDGE "*/**" },
	{ NULL },
};
static const char *const in_name[][2] = { { "**/", EDGE "*" },
					  { "**/*" EDGE, EDGE "*" },
					  { NULL } };

bool layout_is_image_metadata(const char *path)
{
	static const char *const names[] = { "metadata.csv", "metadata.jsonl", "metadata.parquet",
					     NULL };

	return text_among(path_name(path), names);
}

static const char *without_dot(const char *path)
{
	return text_starts(path, "./") ? path + 2 : strcmp(path, ".") == 0 ? "" : path;
}

/* The paths in the config's folder that fit the pattern. */
static jv fitting(jv paths, jv config, const char *pattern)
{
	const char *prefix = json_get_text(config, "prefix", "");
	jv found = jv_array(), path;

	json_each(paths, i, path) {
		if (text_starts(json_text(path), prefix) &&
		    path_fits(without_dot(pattern), json_text(path) + strlen(prefix)))
			json_append(&found, jv_copy(path));
	}
	return found;
}

/* The paths whose kinds are from `first` to `last`. */
static jv of_kinds(jv paths, enum file_kind first, enum file_kind last)
{
	jv found = jv_array(), path;

	json_each(paths, i, path) {
		enum file_kind kind = file_kind_of(json_text(path));

		if (kind >= first && kind <= last)
			json_append(&found, jv_copy(path));
	}
	return found;
}

static int count_kinds(jv paths, enum file_kind first, enum file_kind last)
{
	jv found = of_kinds(paths, first, last);
	int count = json_length(found);

	jv_free(found);
	return count;
}

/* YAML is taken for rows only where there is nothing else. */
static jv row_files(owned_jv paths)
{
	jv files = of_kinds(paths, FILE_PARQUET, FILE_CSV);

	if (!json_length(files))
		json_replace(&files, of_kinds(paths, FILE_YAML, FILE_YAML));
	jv_free(paths);
	return files;
}

static jv config_of(jv declared)
{
	const char *folder = without_dot(json_get_text(declared, "data_dir", ""));
	jv name = json_scalar_text(json_get(declared, "config_name"));
	jv prefix = jv_string_fmt("%s%s", folder, *folder && !text_ends(folder, "/") ? "/" : "");

	return JSON_OBJECT({ "name", jv_is_valid(name) ? name : jv_string("default") },
			   { "default", jv_copy(json_get(declared, "default")) },
			   { "prefix", prefix },
			   { "data_files", jv_copy(json_get(declared, "data_files")) },
			   { "settings", card_settings(declared) });
}

static bool has_path(const struct repository *repository, owned_jv path)
{
	bool found = json_contains(repository->paths, path);

	jv_free(path);
	return found;
}

jv layout_configs(const struct repository *repository)
{
	jv declared = json_as_list(json_get(repository->card, "configs")), one;
	jv files = row_files(fitting(repository->paths, jv_invalid(), "**"));
	jv configs = layout_converted_configs(files);
	/* A conversion has no card of its own, whatever the Hub says of the dataset. */
	bool has_card = has_path(repository, jv_string("README.md")) ||
			has_path(repository, jv_string(CARD_FILE));

	if (json_is_object(json_at(declared, 0)) && (has_card || !json_length(configs))) {
		json_replace(&configs, jv_array());
		json_each(declared, i, one)
			json_append(&configs, config_of(one));
	} else if (!json_length(configs)) {
		json_replace(&configs,
			     json_length(files) ? JV_ARRAY(config_of(jv_invalid())) : jv_invalid());
	}
	jv_free(files);
	jv_free(declared);
	return configs;
}

static jv split_of(owned_jv name, owned_jv patterns)
{
	return JSON_OBJECT({ "name", jv_is_valid(name) ? name : jv_string("train") },
			   { "patterns", patterns });
}

static jv declared_splits(jv declared)
{
	jv splits = jv_array(), split, patterns;

	if (json_is_object(declared)) {
		json_each_member(declared, split, patterns)
			json_append(&splits, split_of(jv_copy(split), json_as_list(patterns)));
	} else if (json_is_object(json_at(declared, 0))) {
		json_each(declared, i, split)
			json_append(&splits, split_of(json_scalar_text(json_get(split, "split")),
						      json_as_list(json_get(split, "path"))));
	} else {
		json_append(&splits, split_of(jv_invalid(), json_as_list(declared)));
	}
	return splits;
}

/* The files that fit any of the split's patterns, as a set, in the patterns' order. */
static jv fitting_split(jv files, jv config, jv split)
{
	jv set = jv_object(), pattern, path;

	json_each(json_get(split, "patterns"), p, pattern) {
		jv found = fitting(files, config, json_text(pattern));

		json_each(found, i, path)
			set = jv_object_set(set, jv_copy(path), jv_true());
		jv_free(found);
	}
	return set;
}

/* Adds the split if it has any of the files. */
static void add_if_found(jv *splits, owned_jv split, jv files, jv config)
{
	jv found = fitting_split(files, config, split);

	if (json_length(found))
		json_append(splits, jv_copy(split));
	jv_free(found);
	jv_free(split);
}

static void add_by_keyword(jv *splits, jv files, jv config, const char *const places[][2])
{
	for (size_t k = 0; k < ARRAY_SIZE(keywords); k++) {
		jv patterns = jv_array();

		for (const char *const *word = keywords[k]; *word; word++) {
			for (size_t p = 0; places[p][0]; p++)
				json_append(&patterns, jv_string_fmt("%s%s%s", places[p][0], *word,
								     places[p][1]));
		}
		add_if_found(splits, split_of(jv_string(keywords[k][0]), patterns), files, config);
	}
}

/* The usual splits come first, in their usual order. */
static void add_shards(jv *splits, jv files, jv config)
{
	jv shards = fitting(files, config, "data/?*" SHARD), names = jv_object(), path, name,
	   unused;

	for (size_t k = 0; k < ARRAY_SIZE(keywords); k++)
		json_set(&names, keywords[k][0], jv_true());
	json_each(shards, i, path) {
		struct span start = { path_name(json_text(path)), 1 };

		while (start.data[start.len] && fnmatch(SHARD, start.data + start.len, 0) != 0)
			start.len++;
		names = jv_object_set(names, json_from_span(start), jv_true());
	}
	json_each_member(names, name, unused)
		add_if_found(splits,
			     split_of(jv_copy(name),
				      JV_ARRAY(jv_string_fmt("data/%s" SHARD, json_text(name)))),
			     shards, config);
	jv_free(names);
	jv_free(shards);
}

jv layout_splits(const struct repository *repository, jv config)
{
	if (json_has(config, "data_files"))
		return declared_splits(json_get(config, "data_files"));

	jv files = row_files(fitting(repository->paths, config, "**")), splits = jv_array();

	add_shards(&splits, files, config);
	if (!json_length(splits))
		add_by_keyword(&splits, files, config, in_folder);
	if (!json_length(splits))
		add_by_keyword(&splits, files, config, in_name);
	if (!json_length(splits))
		json_append(&splits, split_of(jv_invalid(), JSON_TEXTS("**")));
	jv_free(files);
	return splits;
}

static bool is_packed(const char *path)
{
	return path[path_unpacked_length(path)];
}

static int refuse_format(const char *path, struct error *err)
{
	error_format(err, "'%s' belongs to the split, but is in a format that assay does not read",
		     path);
	return error_hint(err, "assay reads Parquet, JSON Lines, JSON, YAML, CSV and TSV, plain or "
			       "gzipped; " TRY_CONVERSION);
}

/* Adds the files of rows that one of the card's patterns names to a set. */
static int add_declared(jv *set, const struct repository *repository, jv config,
			const char *pattern, struct error *err)
{
	jv found = fitting(repository->paths, config, pattern), path;
	const char *ending = strrchr(path_name(pattern), '.');
	bool is_literal = !strpbrk(pattern, "*?[");
	bool says_format = is_literal || (ending && !strpbrk(ending, "*?]"));
	jv files =
		says_format ? of_kinds(found, FILE_PARQUET, FILE_YAML) : row_files(jv_copy(found));
	int result = 0;

	if (!json_length(found) && is_literal) {
		error_format(err, "the card names the file '%s%s', which is not there",
			     json_get_text(config, "prefix", ""), pattern);
		result = error_hint(err, "correct the card, or name a revision that has the file");
	} else if (!json_length(found) && repository->warn) {
		warning("%s: no file fits the card's pattern '%s'", repository->name, pattern);
	}
	json_each(found, i, path) {
		const char *name = json_text(path);
		enum file_kind kind = file_kind_of(name);

		if (result == 0 &&
		    (kind <= FILE_YAML ? is_packed(name)
				       : kind == FILE_TABLE || (says_format && kind != FILE_IMAGE)))
			result = refuse_format(name, err);
	}
	json_each(files, i, path)
		*set = jv_object_set(*set, jv_copy(path), jv_true());
	jv_free(files);
	jv_free(found);
	return result;
}

/* JSON Lines and JSON are one format to `datasets`. */
static enum file_kind format_of(enum file_kind kind)
{
	return kind == FILE_JSON ? FILE_JSON_LINES : kind;
}

/* Lists those files of the set that are in the commonest format, since the same rows are often
 * there in two. An image folder's metadata counts only where there is nothing else, or nothing but
 * JSON beside its images. */
static jv in_commonest_format(owned_jv set, bool has_images)
{
	int counts[2][FILE_OTHER + 1] = { { 0 } }, others = 0, metadata = 0;
	jv kept = jv_array(), path, unused;
	enum file_kind best = FILE_PARQUET;

	json_each_member(set, path, unused) {
		bool is_metadata = layout_is_image_metadata(json_text(path));
		enum file_kind kind = file_kind_of(json_text(path));

		counts[is_metadata][kind]++;
		metadata += is_metadata;
		others += !is_metadata && !(has_images && kind == FILE_JSON);
	}

	bool only_metadata = metadata && !others;

	for (enum file_kind kind = best; kind <= FILE_YAML; kind++)
		best = counts[only_metadata][kind] > counts[only_metadata][best] ? kind : best;
	json_each_member(set, path, unused) {
		const char *name = json_text(path);
		jv unpacked = json_from_span((struct span){ name, path_unpacked_length(name) });

		if (format_of(file_kind_of(name)) == format_of(best) &&
		    (!only_metadata || layout_is_image_metadata(name)) &&
		    !(is_packed(name) && json_given(json_get_by(set, unpacked))))
			json_append(&kept, jv_copy(path));
		jv_free(unpacked);
	}
	jv_free(set);
	return kept;
}

/* The number of files that are more likely than JSON to be the data, but are in no split. */
static int count_unused(jv all, jv config, jv splits)
{
	jv used = jv_object(), split, path;
	int count = 0;

	json_each(splits, i, split)
		used = jv_object_merge(used, fitting_split(all, config, split));
	json_each(all, i, path) {
		enum file_kind kind = file_kind_of(json_text(path));

		if (kind >= FILE_YAML)
			count += kind <= FILE_DOCUMENT;
		else
			count += kind != FILE_JSON && !json_given(json_get_by(used, path));
	}
	jv_free(used);
	return count;
}

/* Beside a loading script or data in another format, a JSON or YAML file is usually metadata.
 * Refuses one whose name marks no split, and warns of other doubtful cases. */
static int check_inferred_files(const struct repository *repository, jv all, jv config, jv splits,
				jv files, struct error *err)
{
	const char *first = json_text(json_at(files, 0));
	jv pattern = json_at(json_get(json_at(splits, 0), "patterns"), 0);
	int json = count_kinds(files, FILE_JSON, FILE_JSON);
	bool is_weak = json + count_kinds(files, FILE_YAML, FILE_YAML) == json_length(files);
	bool is_unmarked = strcmp(json_text(pattern), "**") == 0 ||
			   strcmp(path_name(first), "state.json") == 0;
	bool is_scripted =
		has_path(repository, jv_string_fmt("%s.py", path_name(repository->name)));
	bool has_tables = count_kinds(all, FILE_TABLE, FILE_TABLE);

	if (is_weak && is_unmarked && (is_scripted || has_tables)) {
		error_format(err, "its rows %s, and nothing says that '%s' holds any",
			     is_scripted
				     ? "are made by a loading script, which assay does not run"
				     : "are in a format that assay does not read, such as Arrow",
			     first);
		return error_hint(err, TRY_CONVERSION "; on this machine, name the file itself");
	}
	if (!repository->warn)
		return 0;
	if (is_scripted)
		warning("%s: its loading script is not run, so the rows are those of '%s' as they "
			"are",
			repository->name, first);
	else if (json == json_length(files) &&
		 (has_tables || count_unused(all, config, splits) > json))
		warning("%s: the rows are read from '%s', though most of its files are in other "
			"formats; see that they are the right ones",
			repository->name, first);
	return 0;
}

static int inferred_files(jv *out, const struct repository *repository, jv config, jv splits,
			  jv split, struct error *err)
{
	jv all = fitting(repository->paths, config, "**"), rows = row_files(jv_copy(all)), path;
	int result = 0;

	*out = in_commonest_format(fitting_split(rows, config, split),
				   count_kinds(all, FILE_IMAGE, FILE_IMAGE));
	json_each(*out, i, path) {
		if (result == 0 && is_packed(json_text(path)))
			result = refuse_format(json_text(path), err);
	}
	if (result == 0 && json_length(*out))
		result = check_inferred_files(repository, all, config, splits, *out, err);
	jv_free(rows);
	jv_free(all);
	return result;
}

int layout_files(jv *out, const struct repository *repository, jv config, jv splits, jv split,
		 struct error *err)
{
	jv set = jv_object(), files = jv_invalid(), pattern;
	int result = 0;

	if (json_has(config, "data_files")) {
		json_each(json_get(split, "patterns"), i, pattern) {
			if (result == 0)
				result = add_declared(
					&set, repository, config,
					json_is_text(pattern) ? json_text(pattern) : "", err);
		}
		files = jv_keys_unsorted(jv_copy(set));
	} else {
		result = inferred_files(&files, repository, config, splits, split, err);
	}
	jv_free(set);
	return json_return(out, files, result);
}
