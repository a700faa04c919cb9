/* A bundle may be a stranger's, so nothing in it is taken for granted. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/yaml.h"
#include "compat/fingerprint.h"
#include "compat/submission.h"
#include "run/run.h"
#include "store/provenance.h"
#include "store/registry.h"

#define ID_DIGITS 40

struct checking {
	const char *folder;
	const struct submission_checks *checks;
	jv manifest, errors, warnings;
};

#define note(list, ...) json_append(list, jv_string_fmt(__VA_ARGS__))

static bool is_git_id(jv value)
{
	return json_span(value).len == ID_DIGITS &&
	       strspn(json_text(value), "0123456789abcdef") == ID_DIGITS;
}

/* `keys` is all that the mapping must have, with a space on both sides of each. */
static void check_keys(struct checking *self, jv mapping, const char *what, const char *keys)
{
	jv key, value, wanted = jv_string_split(jv_string(keys), jv_string(" "));

	json_each_member(mapping, key, value) {
		char *spaced = xformat(" %s ", json_text(key));

		if (!strstr(keys, spaced) || strchr(json_text(key), ' '))
			note(&self->errors, "%s has the unknown key '%.80s'", what, json_text(key));
		free(spaced);
	}
	json_each(wanted, i, key) {
		if (json_span(key).len && !jv_is_valid(json_get_by(mapping, key)))
			note(&self->errors, "%s lacks '%s'", what, json_text(key));
	}
	jv_free(wanted);
}

static void check_shape(struct checking *self)
{
	jv manifest = self->manifest, players = json_get(manifest, "players");

	if (json_get_count(manifest, "schema_version") != SUBMISSION_SCHEMA) {
		note(&self->errors, "'schema_version' is not %d", SUBMISSION_SCHEMA);
		return;
	}
	if (json_has(json_get(manifest, "provenance"), "gptnt_version")) {
		note(&self->errors, "it is GPTNT's own bundle, for 'gptnt submission validate'");
		return;
	}
	check_keys(self, manifest, "the manifest",
		   " schema_version submission_id measured submitter players provenance run_date "
		   "run ");
	check_keys(self, json_get(manifest, "measured"), "'measured'",
		   " task_name hf_repo_id dataset_split requested_revision resolved_revision"
		   " dataset_sha256 allow_thinking ");
	check_keys(self, json_get(manifest, "submitter"), "'submitter'",
		   " name contact affiliation ");
	check_keys(self, json_get(manifest, "provenance"), "'provenance'",
		   " assay_version verified_by release_tag release_commit protected_content_digest"
		   " release_protected_content_digest protected_content_modified ");
	check_keys(self, json_get(manifest, "run"), "'run'",
		   " run_id commit tree model task metrics_sha256 dataset_replaced ");
	if (json_length(players) != 1 || !json_has_text(json_at(players, 0), "role", "defuser")) {
		note(&self->errors, "'players' must be exactly one, whose role is defuser");
		return;
	}
	check_keys(self, json_at(players, 0), "the player",
		   " role capabilities identity fingerprint ");
	check_keys(self, json_get(json_at(players, 0), "identity"), "'identity'",
		   " display_name organisation is_os_model url ");
}

static void check_names(struct checking *self)
{
	jv player = json_at(json_get(self->manifest, "players"), 0);
	struct fingerprint fingerprint = capabilities_fingerprint(json_get(player, "capabilities"));
	jv id = submission_id(self->manifest), name = submission_folder(self->manifest);
	char *real = realpath(self->folder, NULL);

	if (!json_has_text(player, "fingerprint", fingerprint.hex))
		note(&self->errors, "the fingerprint of those capabilities is %s", fingerprint.hex);
	if (!json_equal(id, json_get(self->manifest, "submission_id")))
		note(&self->errors, "'submission_id' should be %s", json_text(id));
	if (strcmp(path_name(real ? real : self->folder), json_text(name)) != 0)
		note(&self->errors, "the directory should be named %s", json_text(name));
	free(real);
	jv_free(name);
	jv_free(id);
}

static void check_submitter(struct checking *self)
{
	static const char *const keys[] = { "name", "contact" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		jv text =
			json_scalar_text(json_get(json_get(self->manifest, "submitter"), keys[i]));

		if (!span_trim(json_span(text)).len)
			note(&self->errors, "'submitter.%s' is blank", keys[i]);
		jv_free(text);
	}
}

static void check_provenance(struct checking *self)
{
	jv provenance = json_get(self->manifest, "provenance");
	jv digest = json_get(provenance, "protected_content_digest");

	if (json_has_text(provenance, "verified_by", "tag")) {
		if (!provenance_is_release(json_get_text(provenance, "release_tag", "")))
			note(&self->errors, "'release_tag' is not of the form vX.Y.Z");
		if (!is_git_id(json_get(provenance, "release_commit")))
			note(&self->errors, "'release_commit' is not 40 lower-case hex digits");
	} else if (!json_has_text(provenance, "verified_by", "catalogue") &&
		   !json_has_text(provenance, "verified_by", "registry")) {
		note(&self->errors, "'verified_by' is none of catalogue, registry and tag");
	}
	if (!span_starts(json_span(digest), "sha256:") ||
	    !digest_is_valid(json_text(digest) + strlen("sha256:")) ||
	    !json_equal(digest, json_get(provenance, "release_protected_content_digest")))
		note(&self->errors, "the task's digest is missing, or is not that of its release");
	if (!json_is_false(json_get(provenance, "protected_content_modified")))
		note(&self->errors, "the task was modified after its release");
}

static void check_dataset(struct checking *self)
{
	jv measured = json_get(self->manifest, "measured");

	if (!json_has(measured, "resolved_revision") && !json_has(measured, "dataset_sha256"))
		note(&self->warnings, "the dataset is not pinned, other than by the task's digest");
	if (json_is_true(json_get(json_get(self->manifest, "run"), "dataset_replaced")))
		note(&self->warnings,
		     "the rows came from --dataset or --dataset-split, and are not the task's own");
}

/* A link could lead to any of the reader's files, and a pipe would never end. */
static bool is_plain(struct checking *self, const char *path)
{
	struct stat info;

	if (lstat(path, &info) < 0)
		note(&self->errors, "%s is missing", path_name(path));
	else if (!S_ISREG(info.st_mode))
		note(&self->errors, "%s is not a plain file", path_name(path));
	else
		return true;
	return false;
}

static void check_metrics(struct checking *self)
{
	char *path = path_join(self->folder, RUN_METRICS_FILE);
	jv metrics = jv_invalid();
	struct digest digest;
	struct error err;

	if (file_exists_in(self->folder, "experiments.parquet"))
		note(&self->errors, "experiments.parquet has no place in a static bundle");
	if (!is_plain(self, path))
		goto cleanup;
	if (file_read_json(&metrics, path, &err) < 0 || digest_of_file(&digest, path, &err) < 0)
		note(&self->errors, "%s", err.message);
	else if (!json_has_text(json_get(self->manifest, "run"), "metrics_sha256", digest.hex))
		note(&self->errors, RUN_METRICS_FILE " is not the run's: its SHA-256 differs");
	else if (!json_is_true(json_get(metrics, "complete")))
		note(&self->errors, "the run is incomplete");
cleanup:
	jv_free(metrics);
	free(path);
}

/* The manifest is made again from the commit, so that no field of it goes unchecked. */
static void compare_commit(struct checking *self, const char *commit)
{
	struct buf metrics = BUF_INIT, changes = BUF_INIT;
	jv expected = jv_invalid(), key, value;
	struct error err;

	if (submission_describe(&expected, &metrics, self->checks->repo, commit, &err) < 0)
		note(&self->errors, "the run in its commit cannot be submitted: %s", err.message);
	json_each_member(expected, key, value) {
		if (strcmp(json_text(key), "submitter") != 0)
			json_describe_changes(&changes, json_text(key), value,
					      json_get_by(self->manifest, key));
	}
	if (changes.len)
		note(&self->errors, "the manifest differs from the run's commit:%s",
		     buf_text(&changes));
	jv_free(expected);
	buf_release(&changes);
	buf_release(&metrics);
}

static void check_commit(struct checking *self)
{
	jv run = json_get(self->manifest, "run");

	if (!is_git_id(json_get(run, "commit")) || !is_git_id(json_get(run, "tree"))) {
		note(&self->errors, "the run's commit or tree is not 40 lower-case hex digits");
		return;
	}

	const char *commit = json_get_text(run, "commit", "");
	jv found = self->checks->repo ? repo_commit_of(self->checks->repo, commit) : jv_invalid();

	if (jv_is_valid(found))
		compare_commit(self, commit);
	else
		note(self->checks->release ? &self->errors : &self->warnings,
		     "the run's commit %.12s is not here, so the bundle was checked against itself "
		     "alone; fetch the submitter's assay/runs branches",
		     commit);
	jv_free(found);
}

static int digest_installed(struct digest *out, const struct checking *self, struct error *err)
{
	const struct registry_options options = { .repo = self->checks->repo_path };
	const char *task = json_get_text(json_get(self->manifest, "run"), "task", "");
	struct registry *registry = NULL;
	jv entry = jv_invalid();
	int result = registry_open(&registry, &options, err) < 0 ||
				     registry_get(&entry, registry, REGISTRY_TASK, task, err) < 0
			     ? -1
			     : registry_cache(out, registry, entry, err);

	jv_free(entry);
	registry_free(registry);
	return result;
}

static void check_release(struct checking *self)
{
	jv provenance = json_get(self->manifest, "provenance");
	struct digest digest;
	struct error err;

	if (json_has_text(provenance, "verified_by", "tag")) {
		char *tag = xformat("refs/tags/%s", json_get_text(provenance, "release_tag", ""));
		jv commit = repo_commit_of(self->checks->repo, tag);

		if (!json_equal(commit, json_get(provenance, "release_commit")))
			note(&self->errors, "here, %s is missing or names another commit", tag);
		jv_free(commit);
		free(tag);
	} else if (digest_installed(&digest, self, &err) < 0) {
		note(&self->errors, "%s", err.message);
	} else if (!text_ends(json_get_text(provenance, "protected_content_digest", ""),
			      digest.hex)) {
		note(&self->errors, "the task of that name and version here has other files");
	}
}

static jv check_bundle(const char *folder, const struct submission_checks *checks)
{
	struct checking self = { folder, checks, jv_invalid(), jv_array(), jv_array() };
	char *path = path_join(folder, SUBMISSION_FILE);
	struct document document = { .name = NULL };
	struct error err;

	if (is_plain(&self, path) && yaml_load(&document, path, SUBMISSION_FILE, &err) < 0)
		note(&self.errors, "%s", err.message);
	self.manifest = document.value;
	if (!json_length(self.errors))
		check_shape(&self);
	if (!json_length(self.errors)) {
		check_names(&self);
		check_submitter(&self);
		check_provenance(&self);
		check_dataset(&self);
		check_metrics(&self);
		check_commit(&self);
	}
	if (!json_length(self.errors) && checks->release)
		check_release(&self);
	document_release(&document);
	free(path);

	jv valid = jv_bool(!json_length(self.errors));

	return JSON_OBJECT({ "path", jv_string(folder) }, { "valid", valid },
			   { "errors", self.errors }, { "warnings", self.warnings });
}

int submission_validate(jv *out, const char *path, const struct submission_checks *checks,
			struct error *err)
{
	if (!file_is_directory(path)) {
		error_format(err, "'%s' is not a directory", path);
		return error_hint(err, "name a bundle, or a directory of bundles");
	}

	bool is_bundle =
		file_exists_in(path, SUBMISSION_FILE) || file_exists_in(path, RUN_METRICS_FILE);
	jv names = is_bundle ? jv_array() : directory_names(path), name;

	*out = jv_array();
	json_each(names, i, name) {
		char *folder = path_join(path, json_text(name));

		if (*json_text(name) != '.' && file_is_directory(folder))
			json_append(out, check_bundle(folder, checks));
		free(folder);
	}
	jv_free(names);
	if (!json_length(*out))
		json_append(out, check_bundle(path, checks));
	return 0;
}
