#include "store/ignored.h"

#include <stdlib.h>
#include <string.h>

#include "store/git.h"

struct work_tree {
	git_repository *git;
	char *prefix;	/* the folder, from the top of the work tree */
	jv directories; /* from each one asked about to whether it is ignored */
	bool has_read_tracked;
	git_index *index;
	git_object *head; /* its tree, in place of an index that libgit2 cannot read */
};

/* Returns whether the folder is in a work tree: the one around it, or else GIT_WORK_TREE. */
static bool find_work_tree(struct work_tree *self, const char *folder)
{
	int code = store_open(&self->git, folder, 0);

	if (code == GIT_ENOTFOUND && env_value("GIT_DIR"))
		code = store_open(&self->git, NULL, 0);
	if (code < 0 && code != GIT_ENOTFOUND)
		warning("the git repository around '%s' cannot be read, so files that it ignores "
			"are not left out",
			folder);
	self->prefix = code == 0 ? work_tree_prefix(self->git, folder) : NULL;
	return self->prefix;
}

/* Adds a rule that un-ignores the folder. libgit2 drops a negation unless the negated rule comes
 * with it. */
static void unignore_folder(struct work_tree *self)
{
	struct buf pattern = BUF_INIT;

	for (const char *at = self->prefix; *at; at++)
		buf_format(&pattern, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);

	char *rules = xformat("/%s\n!/%s\n", buf_text(&pattern), buf_text(&pattern));

	git_ignore_add_rule(self->git, rules);
	free(rules);
	buf_release(&pattern);
}

static bool matches_rule(struct work_tree *self, const char *path)
{
	int is_ignored = 0;

	return git_ignore_path_is_ignored(&is_ignored, self->git, path) == 0 && is_ignored;
}

/* All that is in an ignored directory is ignored, whatever other rules say. */
static bool is_in_ignored_directory(struct work_tree *self, const char *path)
{
	bool is_ignored = false;

	for (const char *slash = path + strlen(self->prefix);
	     !is_ignored && (slash = strchr(slash, '/')); slash++) {
		char *directory = xformat("%.*s/", (int)(slash - path), path);

		if (!json_has(self->directories, directory))
			json_set(&self->directories, directory,
				 jv_bool(matches_rule(self, directory)));
		is_ignored = json_is_true(json_get(self->directories, directory));
		free(directory);
	}
	return is_ignored;
}

static bool is_tracked(struct work_tree *self, const char *path)
{
	git_tree_entry *entry = NULL;

	if (!self->has_read_tracked && git_repository_index(&self->index, self->git) < 0)
		git_revparse_single(&self->head, self->git, "HEAD^{tree}");
	self->has_read_tracked = true;
	if (self->index)
		return git_index_find(NULL, self->index, path) == 0;

	bool is_found =
		self->head && git_tree_entry_bypath(&entry, (git_tree *)self->head, path) == 0;

	git_tree_entry_free(entry);
	return is_found;
}

jv ignored_among(const char *folder, jv paths, bool spare_folder)
{
	struct work_tree self = { .directories = jv_object() };
	jv ignored = jv_object(), relative, unused;

	store_start();
	if (find_work_tree(&self, folder)) {
		if (spare_folder && *self.prefix)
			unignore_folder(&self);
		json_each_member(paths, relative, unused) {
			char *path = xformat("%s%s", self.prefix, json_text(relative));

			if ((is_in_ignored_directory(&self, path) || matches_rule(&self, path)) &&
			    !is_tracked(&self, path))
				json_set(&ignored, json_text(relative), jv_true());
			free(path);
		}
	}
	git_object_free(self.head);
	git_index_free(self.index);
	git_repository_free(self.git);
	jv_free(self.directories);
	free(self.prefix);
	return ignored;
}
