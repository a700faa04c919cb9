#include "store/unsent.h"

#include "store/attempts.h"

#define MOST_NAMED 5

struct size_scan {
	git_odb *objects;
	const git_commit *commit; /* that is being read */
	jv seen;		  /* the set of the trees and files that have been measured */
	jv large_file;
	size_t largest;
};

static int measure(const char *folder, const git_tree_entry *entry, void *context)
{
	struct size_scan *self = context;
	const git_oid *id = git_tree_entry_id(entry);
	git_object_t type;
	size_t size;

	if (json_has(self->seen, git_oid_tostr_s(id)))
		return 1;
	json_set(&self->seen, git_oid_tostr_s(id), jv_true());
	if (git_odb_read_header(&size, &type, self->objects, id) < 0 || size <= self->largest)
		return 0;
	self->largest = size;
	json_replace(
		&self->large_file,
		JSON_OBJECT({ "commit", oid_text(git_commit_id(self->commit)) },
			    { "path", jv_string_fmt("%s%s", folder, git_tree_entry_name(entry)) },
			    { "bytes", json_from_count((int64_t)size) }));
	return 0;
}

static void scan_commit(jv *runs, struct size_scan *self, git_repository *git, const git_oid *id)
{
	git_commit *commit = NULL;
	git_tree *tree = NULL;

	if (git_commit_lookup(&commit, git, id) == 0 && git_commit_tree(&tree, commit) == 0) {
		jv run_id = attempt_run_id(commit);

		if (jv_is_valid(run_id))
			*runs = jv_object_set(*runs, run_id, jv_true());
		self->commit = commit;
		git_tree_walk(tree, GIT_TREEWALK_PRE, measure, self);
	}
	git_tree_free(tree);
	git_commit_free(commit);
}

jv unsent_describe(struct repo *repo, const char *branch, const git_oid *ours,
		   const git_oid *theirs)
{
	struct size_scan self = { .seen = jv_object(),
				  .large_file = jv_null(),
				  .largest = LARGE_FILE_BYTES };
	jv runs = jv_object();
	git_revwalk *walk = NULL;
	git_oid id;

	if (git_repository_odb(&self.objects, repo->git) == 0 &&
	    git_revwalk_new(&walk, repo->git) == 0 && git_revwalk_push(walk, ours) == 0 &&
	    (!theirs || git_revwalk_hide(walk, theirs) == 0)) {
		while (git_revwalk_next(&id, walk) == 0)
			scan_commit(&runs, &self, repo->git, &id);
	}
	git_revwalk_free(walk);
	git_odb_free(self.objects);
	jv_free(self.seen);
	json_replace(&runs, json_sorted_keys(runs));
	return JSON_OBJECT({ "branch", jv_string(branch) }, { "runs", runs },
			   { "large_file", self.large_file });
}

static void add_branch(struct buf *out, jv described)
{
	jv runs = json_get(described, "runs"), file = json_get(described, "large_file"), id;

	buf_format(out, "\n  %s", json_get_text(described, "branch", ""));
	json_each(runs, i, id) {
		if (i == 0)
			buf_format(out, ", with the run%s", json_length(runs) > 1 ? "s" : "");
		if (i < MOST_NAMED)
			buf_format(out, " %.8s", json_text(id));
	}
	if (json_length(runs) > MOST_NAMED)
		buf_format(out, " and %d more", json_length(runs) - MOST_NAMED);
	if (json_given(file))
		buf_format(out, "; %.12s:%.200s has %lld MB", json_get_text(file, "commit", ""),
			   json_get_text(file, "path", ""),
			   (long long)json_get_count(file, "bytes") / 1000000);
}

void unsent_explain(jv branches, struct error *err)
{
	struct error said = *err;
	struct buf names = BUF_INIT;
	const char *too_large = NULL;
	jv described;

	json_each(branches, i, described) {
		if (i < MOST_NAMED)
			add_branch(&names, described);
		if (json_has(described, "large_file") && json_length(json_get(described, "runs")))
			too_large = json_get_text(described, "branch", "");
	}
	if (json_length(branches) > MOST_NAMED)
		buf_format(&names, "\n  and %d more", json_length(branches) - MOST_NAMED);
	error_format(err, "it refused these branches, which are left behind:%s\n%s",
		     buf_text(&names), said.message);
	if (too_large)
		error_format_hint(
			err,
			"if the file is too large for the host, later runs on its branch wait too. "
			"To let new ones go, set the branch aside: git branch -m %s NAME",
			too_large);
	else
		error_format_hint(err, "%s", said.hint);
	buf_release(&names);
}
