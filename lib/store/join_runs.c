/* Taking in a fetched branch of runs. */
#include "store/attempts.h"
#include "store/join.h"

/* Names each run of `after` that has a rival which it lacked `before`. */
static void name_clashes(jv *clashes, jv before, jv after)
{
	jv id, run, rival;

	json_each_member(after, id, run) {
		jv known = json_get(json_get_by(before, id), "rivals");
		bool is_named = false;

		json_each(json_get(run, "rivals"), i, rival) {
			if (json_contains(known, rival))
				continue;
			warning("the run %.8s on %s was continued in two places: the commit %.12s "
				"stands (%s), and %.12s (%s) stays in the history. A retry takes "
				"the replies of both",
				json_text(id), json_get_text(run, "branch", ""),
				json_get_text(run, "commit", ""), json_get_text(run, "outcome", ""),
				json_get_text(rival, "commit", ""),
				json_get_text(rival, "outcome", ""));
			is_named = true;
		}
		if (is_named)
			json_append(clashes, jv_string_fmt(SYNC_RUN_CLASH "%s", json_text(id)));
	}
}

int join_runs(jv *clashes, struct repo *repo, const char *name, const git_oid *theirs,
	      struct error *err)
{
	struct branch branch;

	branch_read(&branch, repo, name);

	enum relation relation = branch_relate(repo, &branch, theirs);

	if (relation == AHEAD)
		return 0;
	if (branch_check(repo, name, err) < 0 ||
	    (relation == BEHIND ? branch_move : attempts_merge)(repo, &branch, theirs, err) < 0)
		return -1;

	const git_oid *ours = branch.has_tip ? &branch.tip : NULL;
	jv before = attempts_at(repo, name, NULL, ours),
	   after = attempts_at(repo, name, theirs, ours);

	name_clashes(clashes, before, after);
	jv_free(after);
	jv_free(before);
	return 1;
}
