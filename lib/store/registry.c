/* Opening the registry: who the caller is, and which tree each org is read from. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "store/layout.h"

static void forget_trees(struct registry *registry)
{
	for (int i = 0; i < json_length(registry->places); i++) {
		for (int kind = 0; kind < KINDS; kind++) {
			git_tree_free(registry->trees[i].names[kind]);
			git_tree_free(registry->trees[i].published[kind]);
		}
	}
	json_replace(&registry->places, jv_object());
	git_tree_free(registry->root);
	registry->root = NULL;
}

int registry_refresh(struct registry *registry, struct error *err)
{
	forget_trees(registry);
	branch_read(&registry->branch, registry->repo, REGISTRY_BRANCH);
	if (!registry->branch.has_tip)
		return 0;
	return layout_open(&registry->root, registry->repo, &registry->branch.tip, REGISTRY_BRANCH,
			   err);
}

static int set_org(struct registry *registry, const char *org, const char *from, struct error *err)
{
	if (name_check("org", org, err) < 0)
		return error_prefix(err, "%s", from);
	snprintf(registry->org, sizeof(registry->org), "%s", org);
	return 0;
}

static int choose_org(struct registry *registry, const char *given, struct error *err)
{
	git_config *config = NULL;
	const char *configured;
	int result;

	if (given)
		return set_org(registry, given, "--org", err);
	if (env_value("ASSAY_ORG"))
		return set_org(registry, env_value("ASSAY_ORG"), "ASSAY_ORG", err);

	jv orgs = layout_names(registry->root, "");

	if (registry->repo && git_repository_config_snapshot(&config, registry->repo->git) == 0 &&
	    git_config_get_string(&configured, config, "assay.org") == 0)
		result = set_org(registry, configured, "git config assay.org", err);
	else
		result = set_org(registry,
				 json_length(orgs) == 1 ? json_text(json_at(orgs, 0)) : DEFAULT_ORG,
				 REGISTRY_BRANCH, err);
	git_config_free(config);
	jv_free(orgs);
	return result;
}

static int open_revision(struct registry *registry, const char *revision, struct error *err)
{
	char *at_origin = xformat("origin/%s", revision), *shown = xformat("--at '%s'", revision);
	jv commit = repo_commit_of(registry->repo, revision);
	git_oid id;
	int result;

	/* A fresh clone has the branch only as origin's. */
	if (!jv_is_valid(commit))
		commit = repo_commit_of(registry->repo, at_origin);
	forget_trees(registry);
	if (!jv_is_valid(commit) || git_oid_fromstr(&id, json_text(commit)) < 0 ||
	    git_commit_lookup(&registry->past, registry->repo->git, &id) < 0) {
		error_format(err, "%s names no commit", shown);
		result = error_hint(err,
				    "'git log " REGISTRY_BRANCH "' shows the registry's commits");
	} else {
		result = layout_open(&registry->root, registry->repo, &id, shown, err);
	}
	jv_free(commit);
	free(shown);
	free(at_origin);
	return result;
}

int registry_open(struct registry **out, const struct registry_options *options, struct error *err)
{
	struct registry *registry = xalloc(sizeof(*registry));

	registry->lock = -1;
	registry->places = jv_object();
	if ((options->at ? repo_open : repo_open_if_any)(&registry->repo, options->repo, err) < 0 ||
	    (registry->repo && registry_refresh(registry, err) < 0) ||
	    choose_org(registry, options->org, err) < 0 ||
	    (options->at && open_revision(registry, options->at, err) < 0)) {
		registry_free(registry);
		return -1;
	}
	*out = registry;
	return 0;
}

const char *registry_org(const struct registry *registry)
{
	return registry->org;
}

void registry_unlock(struct registry *registry)
{
	if (registry->lock < 0)
		return;
	shared_end(registry->repo);
	close(registry->lock);
	registry->lock = -1;
}

void registry_free(struct registry *registry)
{
	if (!registry)
		return;
	registry_unlock(registry);
	forget_trees(registry);
	jv_free(registry->places);
	free(registry->trees);
	git_commit_free(registry->past);
	repo_free(registry->repo);
	free(registry);
}

/* Another org has a history of its own, so --at finds its state by the date. Returns whether it
 * had one by then. */
static bool rewind_to(git_oid *id, const struct registry *registry)
{
	git_commit *commit;

	while (git_commit_lookup(&commit, registry->repo->git, id) == 0) {
		bool found = git_commit_time(commit) <= git_commit_time(registry->past);
		bool first = !git_commit_parentcount(commit);

		if (!found && !first)
			*id = *git_commit_parent_id(commit, 0);
		git_commit_free(commit);
		if (found || first)
			return found;
	}
	return false;
}

/* Returns 1 if the org has been fetched from a remote. *out may be NULL even then. */
static int fetched_root(git_tree **out, struct registry *registry, const char *org,
			struct error *err)
{
	char *name = xformat(FETCHED_REFS "%s", org);
	git_oid id;
	int got = registry->repo && strcmp(org, registry->org) != 0 &&
		  git_reference_name_to_id(&id, registry->repo->git, name) == 0;

	if (got && (!registry->past || rewind_to(&id, registry)) &&
	    layout_open(out, registry->repo, &id, name, err) < 0)
		got = -1;
	free(name);
	return got;
}

static int read_org_trees(struct org_trees *out, struct registry *registry, const char *org,
			  struct error *err)
{
	git_tree *fetched = NULL;
	int got = fetched_root(&fetched, registry, org, err);
	const git_tree *root = got ? fetched : registry->root;

	*out = (struct org_trees){ .is_remote = got > 0 };
	for (int kind = 0; got >= 0 && kind < KINDS; kind++)
		got = layout_open_kind(&out->names[kind], &out->published[kind], registry->repo,
				       root, kind, org, err);
	git_tree_free(fetched);
	return got < 0 ? -1 : 0;
}

int registry_org_trees(const struct org_trees **out, struct registry *registry, const char *org,
		       struct error *err)
{
	int64_t place = json_get_count(registry->places, org);

	if (place < 0) {
		place = json_length(registry->places);
		registry->trees = xgrow(registry->trees, &registry->capacity, (size_t)place,
					sizeof(*registry->trees));
		json_set(&registry->places, org, json_from_count(place));
		if (read_org_trees(&registry->trees[place], registry, org, err) < 0)
			return -1;
	}
	*out = &registry->trees[place];
	return 0;
}

jv registry_orgs(struct registry *registry)
{
	jv set = registry->repo ? repo_references(registry->repo, FETCHED_REFS) : jv_object();
	jv here = layout_names(registry->root, ""), org;

	json_set(&set, CATALOGUE_ORG, jv_true());
	json_each(here, i, org)
		json_set(&set, json_text(org), jv_true());
	json_replace(&set, json_sorted_keys(set));
	jv_free(here);
	return set;
}
