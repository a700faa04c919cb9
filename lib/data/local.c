#include "data/local.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/places.h"
#include "base/writer.h"
#include "base/yaml.h"
#include "data/card.h"
#include "data/splits.h"
#include "spec/revision.h"

/* From this size on, a file is checked by its stat data. Reading it outlasts a tick of the ctime
 * clock, so a later change always shows. */
#define STAMPED_BYTES (16 << 20)

/* The file's device, inode, size and ctime, so that a large file is digested only once. Absent for
 * a small one. */
static jv stamp_of(int fd)
{
	struct stat info;

	if (fstat(fd, &info) < 0 || info.st_size < STAMPED_BYTES)
		return jv_invalid();
	return jv_string_fmt("%llx %llx %llx %llx.%lx", (unsigned long long)info.st_dev,
			     (unsigned long long)info.st_ino, (unsigned long long)info.st_size,
			     (unsigned long long)info.st_ctim.tv_sec,
			     (unsigned long)info.st_ctim.tv_nsec);
}

/* A pipe can be read only once, so its contents are kept in the cache. */
static int keep_copy(char **out, struct digest *digest, int fd, const char *name, struct error *err)
{
	struct writer *file = NULL;
	char *cache;
	int result = -1;

	if (place_in_cache(&cache, "rows", err) < 0)
		return -1;

	char *draft = writer_draft_path(cache);

	if (writer_create(&file, draft, err) == 0 &&
	    file_read_chunks(fd, name, writer_add, file, err) == 0 &&
	    writer_commit(file, false, err) == 0 && digest_of_file(digest, draft, err) == 0) {
		*out = path_join(cache, digest->hex);
		result = file_rename(draft, *out, err);
	}
	writer_free(file);
	free(draft);
	free(cache);
	return result;
}

int local_add(jv *files, const char *name, const char *path, jv chosen, struct error *err)
{
	bool is_stdin = strcmp(path, "-") == 0;
	int fd = is_stdin ? dup(STDIN_FILENO) : file_open(path, err), result;

	if (fd < 0)
		return is_stdin ? error_system(err, "cannot read standard input") : -1;

	char *real = is_stdin ? NULL : realpath(path, NULL);
	struct digest digest;
	jv file = json_as_object(chosen);

	if (real && file_is_regular(real)) {
		json_set(&file, "stamp", stamp_of(fd));
		result = digest_of_descriptor(&digest, fd, path, err);
	} else {
		free(real);
		real = NULL;
		result = keep_copy(&real, &digest, fd, path, err);
	}
	if (result == 0) {
		json_set(&file, "name", jv_string(name));
		json_set(&file, "path", jv_string(real));
		json_set(&file, "sha256", jv_string(digest.hex));
		json_append(files, jv_copy(file));
	}
	jv_free(file);
	close(fd);
	free(real);
	return result;
}

struct path_listing {
	const char *root, *below;
	jv *paths; /* an object, as a set */
};

static int note_name(void *context, const char *name, struct error *err)
{
	const struct path_listing *walk = context;
	char *relative = *walk->below ? path_join(walk->below, name) : xstrdup(name);
	char *path = path_join(walk->root, relative);
	struct path_listing inner = { walk->root, relative, walk->paths };
	struct stat info;
	int result = 0;

	if (*name != '.' && lstat(path, &info) == 0 && S_ISDIR(info.st_mode))
		result = directory_each(path, note_name, &inner, err);
	else if (strcmp(relative, "task.yaml") != 0 && strcmp(relative, "dataset.yaml") != 0)
		json_set(walk->paths, relative, jv_true());
	free(path);
	free(relative);
	return result;
}

/* The YAML between the first two lines of "---" in README.md, if there is such a thing. */
static int read_card(struct document *out, const char *directory, struct error *err)
{
	char *path = path_join(directory, "README.md");
	struct buf text = BUF_INIT;
	int result = file_exists(path) ? file_read(&text, path, MAX_YAML_BYTES, err) : 0;
	const char *start = buf_text(&text), *end = strstr(start, "\n---");

	if (result == 0 && text_starts(start, "---") && end)
		result = yaml_parse(out, (struct span){ start, (size_t)(end - start) }, path, err);
	buf_release(&text);
	free(path);
	return result;
}

static int choose_files(jv *out, const char *name, const char *directory, jv wanted, int revision,
			struct error *err)
{
	struct document card = { .name = NULL };
	jv found = jv_object();
	struct path_listing walk = { directory, "", &found };
	char *overlay = path_join(directory, CARD_FILE), *shown = xstrdup(name);
	int result = -1;

	for (size_t len = strlen(shown); len > 1 && shown[len - 1] == '/';)
		shown[--len] = '\0';
	if (directory_each(directory, note_name, &walk, err) == 0 &&
	    read_card(&card, directory, err) == 0) {
		struct repository repository = { shown, json_sorted_keys(found),
						 jv_copy(card.value), revision, true };

		if (revision < REVISION_2 || !file_exists(overlay) ||
		    card_overlay(&repository.card, overlay, overlay, err) == 0)
			result = splits_choose(out, &repository, wanted, err);
		jv_free(repository.card);
		jv_free(repository.paths);
	}
	document_release(&card);
	jv_free(found);
	free(shown);
	free(overlay);
	return result;
}

int local_pin(jv *out, const char *name, const char *path, jv wanted, int revision,
	      struct error *err)
{
	jv files = jv_array(), chosen = jv_invalid(), file;
	int result = file_is_directory(path)
			     ? choose_files(&chosen, name, path, wanted, revision, err)
			     : local_add(&files, name, path, jv_invalid(), err);

	json_each(chosen, i, file) {
		char *shown = path_join(name, json_get_text(file, "path", ""));
		char *whole = path_join(path, json_get_text(file, "path", ""));

		if (result == 0)
			result = local_add(&files, shown, whole, file, err);
		free(whole);
		free(shown);
	}
	jv_free(chosen);
	return json_return(out, files, result);
}

jv local_digest(jv files)
{
	if (json_length(files) == 1 && !json_has(json_at(files, 0), "settings"))
		return jv_copy(json_get(json_at(files, 0), "sha256"));

	jv all = jv_array(), file;

	json_each(files, i, file)
		json_append(&all, JSON_PICK(file, "sha256", "config", "settings"));

	struct digest digest = digest_of_json(all);

	jv_free(all);
	return jv_string(digest.hex);
}

int local_open(jv file, struct error *err)
{
	const char *name = json_get_text(file, "name", "");
	int fd = file_open(json_get_text(file, "path", ""), err);
	struct digest digest;

	if (fd < 0)
		return -1;

	jv stamp = stamp_of(fd);
	bool is_untouched = jv_is_valid(stamp) && json_equal(stamp, json_get(file, "stamp"));

	jv_free(stamp);
	if (is_untouched)
		return fd;
	if (digest_of_descriptor(&digest, fd, name, err) == 0) {
		lseek(fd, 0, SEEK_SET);
		if (json_has_text(file, "sha256", digest.hex))
			return fd;
		error_format(err, "'%s' has changed since it was pinned", name);
		error_format_hint(err, "run 'assay resolve' again");
	}
	close(fd);
	return -1;
}
