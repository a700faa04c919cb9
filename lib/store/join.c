#include "store/join.h"

#include <stdlib.h>

#include "store/units.h"

#define MOST_NAMED 10

char *join_incoming(const char *org)
{
	return xformat(INCOMING_REFS "%s%s/", org ? "orgs/" : "public", org ? org : "");
}

/* A clone may have the branch only as origin's, which is not what gets pushed. */
static int make_local(struct repo *repo, const struct branch *branch, struct error *err)
{
	if (!branch->has_tip || (branch->is_local && git_oid_equal(&branch->local, &branch->tip)))
		return 0;
	return branch_move(repo, branch, &branch->tip, err);
}

struct merging {
	jv base, ours, theirs, merged;
	jv *clashes;
	enum sync_side prefer;
	bool of_version, unsettled; /* whether any clash is so */
};

static void merge_unit(struct merging *self, const char *path)
{
	jv base = json_get(self->base, path), ours = json_get(self->ours, path),
	   theirs = json_get(self->theirs, path);
	bool two_contents = units_differ(json_text(ours), json_text(theirs));
	char letter = *json_text(jv_is_valid(ours) ? ours : theirs);
	bool take_theirs;

	if (!two_contents && (json_equal(ours, theirs) || json_equal(base, theirs))) {
		take_theirs = false;
	} else if (!two_contents && json_equal(base, ours)) {
		take_theirs = true;
	} else if (!two_contents && letter != UNIT_FILE) {
		/* Both pushed the same, and one has deleted it since. */
		take_theirs = !jv_is_valid(ours) || (letter == UNIT_DELETED && jv_is_valid(theirs));
	} else {
		json_append(self->clashes, units_name(path));
		take_theirs = self->prefer == SYNC_THEIRS;
		self->of_version |= two_contents;
		/* Teammates may have run their version, so only ours may be replaced. */
		self->unsettled |= self->prefer == SYNC_NEITHER || (two_contents && !take_theirs);
	}
	if (take_theirs)
		json_set(&self->merged, path, jv_copy(theirs));
}

static void list_names(struct buf *out, jv names, int most)
{
	jv name;

	json_each(names, i, name) {
		if (i < most)
			buf_format(out, "\n  %s", json_text(name));
	}
	if (json_length(names) > most)
		buf_format(out, "\n  and %d more", json_length(names) - most);
}

static int refuse_clashes(const struct merging *self, const git_oid *theirs, struct error *err)
{
	struct buf names = BUF_INIT;

	list_names(&names, *self->clashes, MOST_NAMED);
	error_format(err,
		     "the registry is not synced, because the remote and you changed these in "
		     "different ways:%s",
		     buf_text(&names));
	buf_release(&names);
	return error_hint(err,
			  "both sides are whole: '--at %.12s' on 'info' and 'pull' shows the "
			  "remote's. %s",
			  git_oid_tostr_s(theirs),
			  self->of_version
				  ? "A shared version never changes, so push yours under a higher "
				    "one, and run 'assay sync --prefer theirs'"
				  : "Choose with 'assay sync --prefer ours' or '--prefer theirs'");
}

static int commit_merge(const struct merging *self, struct registry *registry,
			const git_oid *theirs, struct error *err)
{
	struct buf message = BUF_INIT;
	git_oid tree, made;
	int result = 0;

	buf_add_text(&message, "Merge the team's registry");
	if (json_length(*self->clashes))
		buf_format(&message, "\n\nBoth sides changed these, and the %s parent's stand:",
			   self->prefer == SYNC_THEIRS ? "second" : "first");
	list_names(&message, *self->clashes, json_length(*self->clashes));
	buf_add_char(&message, '\n');
	if (units_write(&tree, registry->repo, self->merged, err) < 0 ||
	    branch_commit(&made, registry->repo, &registry->branch, theirs, &tree,
			  buf_text(&message), err) < 0)
		result = -1;
	buf_release(&message);
	return result;
}

static int read_sides(struct merging *self, struct registry *registry, const git_oid *theirs,
		      struct error *err)
{
	static const char shown[] = "its " REGISTRY_BRANCH;
	const struct branch *branch = &registry->branch;
	struct repo *repo = registry->repo;
	git_oid base;

	if (units_read(&self->theirs, repo, theirs, NULL, shown, err) < 0 ||
	    (branch->has_tip &&
	     units_read(&self->ours, repo, &branch->tip, NULL, "your " REGISTRY_BRANCH, err) < 0))
		return -1;
	/* Teammates who each began a registry have no commit in common. */
	if (branch->has_tip && git_merge_base(&base, repo->git, &branch->tip, theirs) == 0 &&
	    units_read(&self->base, repo, &base, NULL, REGISTRY_BRANCH, err) < 0)
		return -1;
	return units_check(repo, self->theirs, self->ours, shown, err);
}

static int merge(struct merging *self, struct registry *registry, const git_oid *theirs,
		 enum relation relation, struct error *err)
{
	self->merged = json_as_object(self->ours);

	jv all = jv_object_merge(jv_copy(self->merged), jv_copy(self->theirs));
	jv paths = json_sorted_keys(all), path;

	json_each(paths, i, path)
		merge_unit(self, json_text(path));
	jv_free(paths);
	jv_free(all);
	if (self->unsettled)
		return refuse_clashes(self, theirs, err);
	if (relation == BEHIND && !json_length(*self->clashes))
		return branch_move(registry->repo, &registry->branch, theirs, err);
	return commit_merge(self, registry, theirs, err);
}

int join_registry(jv *clashes, struct registry *registry, const git_oid *theirs,
		  enum sync_side prefer, struct error *err)
{
	enum relation relation =
		theirs ? branch_relate(registry->repo, &registry->branch, theirs) : AHEAD;
	struct merging self = { .clashes = clashes, .prefer = prefer };
	int result = relation == AHEAD ? make_local(registry->repo, &registry->branch, err)
				       : read_sides(&self, registry, theirs, err);

	if (result == 0 && relation != AHEAD)
		result = merge(&self, registry, theirs, relation, err);
	jv_free(self.base);
	jv_free(self.ours);
	jv_free(self.theirs);
	jv_free(self.merged);
	return result < 0 || registry_refresh(registry, err) < 0 ? -1 : relation != AHEAD;
}

/* Sets the branch back to a commit, or removes it for NULL. */
static int reset_branch(struct repo *repo, const struct branch *branch, const git_oid *to,
			struct error *err)
{
	if (to)
		return branch_move(repo, branch, to, err);
	if (git_reference_remove(repo->git, HEADS PUBLIC_BRANCH) < 0)
		return git_failure(err, "cannot remove the branch '" PUBLIC_BRANCH "'");
	return 0;
}

int join_public(struct registry *registry, const git_oid *theirs, bool sends, struct error *err)
{
	struct repo *repo = registry->repo;
	git_tree *root = NULL;
	struct branch branch;

	public_read(&branch, registry);

	enum relation relation = theirs ? branch_relate(repo, &branch, theirs) : AHEAD;
	bool received = relation != AHEAD;
	bool may_leave = relation == DIVERGED || (relation == AHEAD && sends && branch.has_tip);
	int withdrawn = may_leave ? public_withdraws(registry, &branch.tip, NULL, true, err) : 0;

	/* Unsent commits may hold names that have since been unpublished. Drop them, so that
	 * pushing the history does not leak those. The branch is rebuilt from the registry. */
	if (withdrawn > 0)
		relation = BEHIND;

	bool failed = withdrawn < 0 ||
		      (theirs && layout_open(&root, repo, theirs, "its " PUBLIC_BRANCH, err) < 0) ||
		      (relation == AHEAD && make_local(repo, &branch, err) < 0) ||
		      (relation == BEHIND && reset_branch(repo, &branch, theirs, err) < 0) ||
		      public_update(registry, relation == DIVERGED ? theirs : NULL, err) < 0;

	git_tree_free(root);
	return failed ? -1 : received;
}

/* Returns 1 if the branch's history would show the public remote what is no longer public. */
static int would_disclose(struct registry *registry, const git_oid *theirs, bool anywhere,
			  struct error *err)
{
	struct branch branch;

	public_read(&branch, registry);
	return branch.has_tip ? public_withdraws(registry, &branch.tip, theirs, anywhere, err) : 0;
}

int join_public_remote(jv *outgoing, struct registry *registry, const git_oid *theirs,
		       struct error *err)
{
	int discloses = would_disclose(registry, theirs, false, err);
	int can_drop = discloses > 0 ? would_disclose(registry, theirs, true, err) : 0,
	    received = 0;
	struct branch branch;
	git_oid made;

	if (discloses < 0 || can_drop < 0)
		return -1;
	if ((!discloses || can_drop) &&
	    ((received = join_public(registry, theirs, true, err)) < 0 ||
	     (discloses = would_disclose(registry, theirs, false, err)) < 0))
		return -1;
	public_read(&branch, registry);
	if (!discloses) {
		*outgoing = oid_text(branch.has_tip ? &branch.tip : NULL);
		return received;
	}

	/* The team shares that history, so keep it, and give the public remote a separate
	 * commit. */
	int got = public_commit(&made, registry, theirs, NULL, err);

	*outgoing = oid_text(got > 0 ? &made : NULL);
	return got < 0 ? -1 : received;
}

static int check_unchanged(jv before, jv after, const char *org, struct error *err)
{
	jv path, state;

	json_each_member(after, path, state) {
		if (!units_differ(json_text(state), json_text(json_get_by(before, path))))
			continue;

		jv name = units_name(json_text(path));

		error_format(err,
			     "the %s has other content than it had, and a version never changes",
			     json_text(name));
		jv_free(name);
		return error_hint(
			err,
			"ask them why. To accept it, run 'assay remote remove %s', and add "
			"the remote again",
			org);
	}
	return 0;
}

int join_org(struct repo *repo, const char *org, const git_oid *theirs, struct error *err)
{
	static const char shown[] = "its " PUBLIC_BRANCH;
	char *name = xformat(FETCHED_REFS "%s", org);
	jv before = jv_invalid(), after = jv_invalid();
	git_reference *moved = NULL;
	git_oid held;
	bool had = git_reference_name_to_id(&held, repo->git, name) == 0;
	int got = 1;

	if (had && git_oid_equal(&held, theirs))
		got = 0;
	else if ((had && units_read(&before, repo, &held, org, name, err) < 0) ||
		 units_read(&after, repo, theirs, org, shown, err) < 0 ||
		 units_check(repo, after, before, shown, err) < 0 ||
		 check_unchanged(before, after, org, err) < 0)
		got = -1;
	else if (git_reference_create(&moved, repo->git, name, theirs, true, "assay") < 0)
		got = git_failure(err, "cannot move '%s'", name);
	else if (!json_length(after) && !json_length(before))
		warning("the remote of '%s' publishes nothing of that org, and speaks for no other",
			org);
	git_reference_free(moved);
	jv_free(after);
	jv_free(before);
	free(name);
	return got;
}
