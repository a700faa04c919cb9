#include "store/attempts.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "spec/folder.h"
#include "store/runs.h"

struct node {
	git_oid id, tree;
	jv run_id, branch;
	int64_t time;
	int64_t latest_start; /* the earliest time of this commit and its descendants */
	size_t *parents;
	unsigned parent_count;
	jv follows;	 /* the ids of the newest runs up to this commit, as a set */
	bool is_reached; /* for mark_ancestors */
};

/* Parents come before their children, and a merge's second parent before its first. */
struct attempts {
	struct repo *repo;
	struct node *nodes;
	size_t count, capacity;
	jv positions; /* by commit id */
};

jv attempt_run_id(const git_commit *commit)
{
	const char *trailer = strstr(git_commit_message(commit), ATTEMPT_TRAILER);

	if (!trailer || git_commit_parentcount(commit) > 1)
		return jv_invalid();
	trailer += strlen(ATTEMPT_TRAILER);
	return jv_string_sized(trailer, (int)strcspn(trailer, "\n"));
}

struct attempts *attempts_new(struct repo *repo)
{
	struct attempts *self = xalloc(sizeof(*self));

	self->repo = repo;
	self->positions = jv_object();
	return self;
}

static int64_t position_of(const struct attempts *self, const git_oid *id)
{
	return json_get_count(self->positions, git_oid_tostr_s(id));
}

/* The commit's parents, where the repository has them, have been added. */
static void add_node(struct attempts *self, const git_commit *commit, jv branch)
{
	struct node node = { .id = *git_commit_id(commit),
			     .tree = *git_commit_tree_id(commit),
			     .run_id = attempt_run_id(commit),
			     .branch = jv_copy(branch),
			     .time = git_commit_time(commit),
			     .latest_start = git_commit_time(commit),
			     .parents = xalloc((git_commit_parentcount(commit) + 1) *
					       sizeof(size_t)) };

	for (unsigned i = 0; i < git_commit_parentcount(commit); i++) {
		int64_t position = position_of(self, git_commit_parent_id(commit, i));

		if (position >= 0)
			node.parents[node.parent_count++] = (size_t)position;
	}
	json_set(&self->positions, git_oid_tostr_s(&node.id),
		 json_from_count((int64_t)self->count));
	self->nodes = xgrow(self->nodes, &self->capacity, self->count, sizeof(node));
	self->nodes[self->count++] = node;
}

/* libgit2's own walk is not used, because it fails where a shallow clone's history ends. */
void attempts_add(struct attempts *self, const git_oid *tip, const char *branch)
{
	struct frame {
		git_commit *commit;
		unsigned unvisited; /* how many of its parents */
	} *stack = NULL;
	size_t depth = 0, capacity = 0;
	jv name = jv_string(branch);
	git_commit *commit;

	for (const git_oid *next = tip; next;) {
		if (position_of(self, next) < 0 &&
		    git_commit_lookup(&commit, self->repo->git, next) == 0) {
			stack = xgrow(stack, &capacity, depth, sizeof(*stack));
			stack[depth++] = (struct frame){ commit, git_commit_parentcount(commit) };
		}
		for (; depth && !stack[depth - 1].unvisited; depth--) {
			add_node(self, stack[depth - 1].commit, name);
			git_commit_free(stack[depth - 1].commit);
		}
		next = depth ? git_commit_parent_id(stack[depth - 1].commit,
						    --stack[depth - 1].unvisited)
			     : NULL;
	}
	jv_free(name);
	free(stack);
}

/* `positions` lists a run's attempts in ascending order. Sets `is_reached` in each to whether
 * another descends from it. */
static void mark_ancestors(struct attempts *self, jv positions)
{
	int last = json_length(positions) - 1;
	size_t from = (size_t)json_number(json_at(positions, 0)),
	       to = (size_t)json_number(json_at(positions, last));
	jv run_id = self->nodes[from].run_id;

	for (size_t at = from; at <= to; at++)
		self->nodes[at].is_reached = false;
	for (size_t at = to; at > from; at--) {
		const struct node *node = &self->nodes[at];
		bool passes_on = node->is_reached || json_equal(node->run_id, run_id);

		for (unsigned i = 0; passes_on && i < node->parent_count; i++)
			self->nodes[node->parents[i]].is_reached = true;
	}
}

jv runs_progress(jv meta, jv metrics)
{
	return JV_ARRAY(jv_number(json_length(json_get(meta, "retried_failed"))),
			jv_number((double)json_get_count(meta, "total")),
			jv_bool(json_is_true(json_get(metrics, "complete"))),
			jv_number((double)(json_get_count(metrics, "scored") +
					   json_get_count(metrics, "unscored"))));
}

/* Returns {commit, tree, complete, outcome}, and sets *progress to a value that orders attempts. */
static jv read_attempt(jv *progress, struct repo *repo, const struct node *node)
{
	jv commit = oid_text(&node->id), meta, metrics, attempt = jv_object();

	repo_read_json(&meta, repo, json_text(commit), RUN_META_FILE, ERROR_IGNORED);
	repo_read_json(&metrics, repo, json_text(commit), "metrics.json", ERROR_IGNORED);
	*progress = runs_progress(meta, metrics);
	json_set(&attempt, "commit", commit);
	json_set(&attempt, "tree", oid_text(&node->tree));
	json_set(&attempt, "complete", jv_bool(json_is_true(json_get(metrics, "complete"))));
	json_set(&attempt, "outcome",
		 json_has(metrics, "mean")
			 ? jv_string_fmt("%.4f on %lld of %lld items",
					 json_number(json_get(metrics, "mean")),
					 (long long)json_get_count(metrics, "scored"),
					 (long long)json_get_count(meta, "total"))
			 : jv_string("no score"));
	jv_free(metrics);
	jv_free(meta);
	return attempt;
}

/* `heads` lists the positions of attempts that have diverged. Returns the current one, and sets
 * `outcome` and `rivals` in *place. */
static size_t choose(jv *place, struct attempts *self, jv heads)
{
	jv read = jv_array(), rivals = jv_array(), furthest = jv_array(), progress, each;
	int best = 0;

	json_each(heads, i, each) {
		json_append(&read, read_attempt(&progress, self->repo,
						&self->nodes[(size_t)json_number(each)]));
		if (jv_cmp(jv_copy(progress), jv_copy(furthest)) > 0) {
			json_replace(&furthest, jv_copy(progress));
			best = i;
		}
		jv_free(progress);
	}
	json_each(read, i, each) {
		if (i != best)
			json_append(&rivals, jv_copy(each));
	}
	json_set(place, "outcome", jv_copy(json_get(json_at(read, best), "outcome")));
	json_set(place, "rivals", rivals);
	jv_free(furthest);
	jv_free(read);
	return (size_t)json_number(json_at(heads, best));
}

/* The positions of the attempts from which no other descends. Those with one tree count once. */
static jv heads_of(struct attempts *self, jv positions)
{
	jv heads = jv_array(), trees = jv_object(), position;

	mark_ancestors(self, positions);
	json_each(positions, i, position) {
		const struct node *node = &self->nodes[(size_t)json_number(position)];

		if (node->is_reached || json_has(trees, git_oid_tostr_s(&node->tree)))
			continue;
		json_set(&trees, git_oid_tostr_s(&node->tree), jv_true());
		json_append(&heads, jv_copy(position));
	}
	jv_free(trees);
	return heads;
}

/* Fills in a run's place from the positions of its attempts. */
static void describe(jv *place, struct attempts *self, jv positions)
{
	jv heads = heads_of(self, positions), others = jv_array(), position;
	size_t chosen = json_length(heads) > 1 ? choose(place, self, heads)
					       : (size_t)json_number(json_at(heads, 0));
	const struct node *current = &self->nodes[chosen];

	json_each(positions, i, position) {
		const struct node *node = &self->nodes[(size_t)json_number(position)];

		if (node != current)
			json_append(&others, oid_text(&node->id));
	}
	json_set(place, "run_id", jv_copy(current->run_id));
	json_set(place, "commit", oid_text(&current->id));
	json_set(place, "tree", oid_text(&current->tree));
	json_set(place, "branch", jv_copy(current->branch));
	json_set(place, "others", others);
	jv_free(heads);
}

static void propagate_start_times(struct attempts *self)
{
	for (size_t at = self->count; at-- > 0;) {
		const struct node *node = &self->nodes[at];

		for (unsigned i = 0; i < node->parent_count; i++) {
			struct node *parent = &self->nodes[node->parents[i]];

			parent->latest_start = MIN(parent->latest_start, node->latest_start);
		}
	}
}

/* Starts each run's place in *places, and lists the positions of its attempts in *positions. */
static void gather(jv *places, jv *positions, struct attempts *self)
{
	for (size_t at = 0; at < self->count; at++) {
		struct node *node = &self->nodes[at];
		const char *id = json_text(node->run_id);

		node->follows = jv_object();
		for (unsigned i = 0; i < node->parent_count; i++)
			node->follows = jv_object_merge(
				node->follows, jv_copy(self->nodes[node->parents[i]].follows));
		if (!id)
			continue;

		jv earlier = json_get(*positions, id);
		bool is_first = !jv_is_valid(earlier);

		json_set(positions, id,
			 jv_array_append(json_as_list(earlier), json_from_count((int64_t)at)));
		if (!is_first)
			continue;
		json_set(places, id,
			 JSON_OBJECT({ "follows", json_sorted_keys(node->follows) },
				     { "first_recorded", json_from_count(node->time) },
				     { "latest_start", json_from_count(node->latest_start) }));
		json_replace(&node->follows, JV_OBJECT(jv_copy(node->run_id), jv_true()));
	}
}

jv attempts_finish(struct attempts *self)
{
	jv started = jv_object(), positions = jv_object(), places = jv_object(), id, start;

	propagate_start_times(self);
	gather(&started, &positions, self);
	json_each_member(started, id, start) {
		jv place = jv_copy(start);

		describe(&place, self, json_get_by(positions, id));
		places = jv_object_set(places, jv_copy(id), place);
	}
	for (size_t at = 0; at < self->count; at++) {
		jv_free(self->nodes[at].run_id);
		jv_free(self->nodes[at].branch);
		jv_free(self->nodes[at].follows);
		free(self->nodes[at].parents);
	}
	jv_free(positions);
	jv_free(started);
	jv_free(self->positions);
	free(self->nodes);
	free(self);
	return places;
}

jv attempts_at(struct repo *repo, const char *branch, const git_oid *theirs, const git_oid *ours)
{
	struct attempts *self = attempts_new(repo);

	attempts_add(self, theirs, branch);
	attempts_add(self, ours, branch);
	return attempts_finish(self);
}

/* Sets *out to the merge commit's tree: that of the current attempt of the run with the newest
 * commit. Frees self. */
static void shown_tree(git_oid *out, struct attempts *self)
{
	const struct node *latest = NULL;

	for (size_t at = 0; at < self->count; at++) {
		if (jv_is_valid(self->nodes[at].run_id) &&
		    (!latest || self->nodes[at].time >= latest->time))
			latest = &self->nodes[at];
	}
	*out = self->nodes[self->count - 1].tree;

	jv id = latest ? jv_copy(latest->run_id) : jv_invalid(), places = attempts_finish(self);

	if (jv_is_valid(id))
		git_oid_fromstr(out, json_get_text(json_get_by(places, id), "tree", ""));
	jv_free(places);
	jv_free(id);
}

int attempts_merge(struct repo *repo, const struct branch *branch, const git_oid *theirs,
		   struct error *err)
{
	struct attempts *self = attempts_new(repo);
	git_oid tree, made;

	attempts_add(self, theirs, branch->name);
	attempts_add(self, &branch->tip, branch->name);
	if (!self->count) {
		jv_free(attempts_finish(self));
		return git_failure(err, "cannot read '%s'", branch->name);
	}
	shown_tree(&tree, self);
	return branch_commit(&made, repo, branch, theirs, &tree, "Merge the team's runs\n", err);
}
