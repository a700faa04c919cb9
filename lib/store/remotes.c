#include "store/remotes.h"

#include <stdlib.h>
#include <string.h>

#include "store/join.h"

#define SECTION "assay-remote."

static char *key_of(const char *org, const char *key)
{
	return xformat(SECTION "%s%s%s", org ? org : "", org ? "." : "", key);
}

/* Only the repository's own: a remote in the user's global settings would get every project. */
static int open_config(git_config **out, const struct registry *registry, struct error *err)
{
	git_config *all = NULL;
	int result = 0;

	if (!registry->repo) {
		error_format(err, "this directory is not in a git repository");
		return error_hint(err, "run 'git init', or pass --repo DIR");
	}
	if (git_repository_config(&all, registry->repo->git) < 0 ||
	    git_config_open_level(out, all, GIT_CONFIG_LEVEL_LOCAL) < 0)
		result = git_failure(err, "cannot read the repository's settings");
	git_config_free(all);
	return result;
}

char *remotes_setting(struct registry *registry, const char *org, const char *key)
{
	char *name = key_of(org, key), *value = NULL;
	git_config_entry *entry = NULL;
	git_config *config = NULL;

	if (open_config(&config, registry, ERROR_IGNORED) == 0 &&
	    git_config_get_entry(&entry, config, name) == 0 && entry->value)
		value = xstrdup(entry->value);
	git_config_entry_free(entry);
	git_config_free(config);
	free(name);
	return value;
}

jv remotes_shown_url(const char *url)
{
	const char *scheme = strstr(url, "://"), *host = scheme ? scheme + strlen("://") : NULL;
	const char *at = host ? memrchr(host, '@', strcspn(host, "/")) : NULL;

	/* Over HTTP even the user's name may be a token. */
	if (!at || (!text_starts(url, "http") && !memchr(host, ':', (size_t)(at - host))))
		return json_from_text(url);
	return jv_string_fmt("%.*s***%s", (int)(host - url), url, at);
}

/* Absent if there is none. */
static jv remote_of(struct registry *registry, const char *org)
{
	char *url = remotes_setting(registry, org, "url");
	const char *role = org && strcmp(org, registry->org) == 0 ? "team" : "other";
	jv remote = jv_invalid();

	if (url)
		remote = JSON_OBJECT({ "org", json_from_text(org) },
				     { "role", jv_string(org ? role : "public") },
				     { "url", remotes_shown_url(url) });
	free(url);
	return remote;
}

static int note_org(const git_config_entry *entry, void *orgs)
{
	if (!text_starts(entry->name, SECTION))
		return 0;

	const char *rest = entry->name + strlen(SECTION);
	jv org = jv_string_sized(rest, (int)strcspn(rest, "."));

	if (strcmp(rest + strcspn(rest, "."), ".url") == 0 &&
	    name_check("org", json_text(org), ERROR_IGNORED) == 0)
		json_append(orgs, jv_copy(org));
	jv_free(org);
	return 0;
}

int remotes_list(jv *out, struct registry *registry, struct error *err)
{
	git_config *config;

	if (open_config(&config, registry, err) < 0)
		return -1;

	jv orgs = jv_array(), public = remote_of(registry, NULL), org;

	git_config_foreach(config, note_org, &orgs);
	git_config_free(config);
	orgs = jv_sort(orgs, jv_copy(orgs));
	*out = jv_array();
	json_each(orgs, i, org) {
		jv remote = remote_of(registry, json_text(org));

		if (jv_is_valid(remote))
			json_append(out, remote);
	}
	if (jv_is_valid(public))
		json_append(out, public);
	jv_free(orgs);
	return 0;
}

/* Where a URL, a path or the name of one of git's remotes leads. The caller frees it. */
static char *destination(struct registry *registry, const char *url)
{
	git_remote *named = NULL;

	if (git_remote_lookup(&named, registry->repo->git, url) == 0 && git_remote_url(named))
		url = git_remote_url(named);

	char *place = realpath(url, NULL);

	if (!place)
		place = xstrdup(url);
	git_remote_free(named);
	return place;
}

/* What the usual spellings of one repository share: "git@host:a/b.git" and "https://host/a/b/"
 * both give "host/a/b". The caller frees it. */
static char *identity(struct registry *registry, const char *url)
{
	char *whole = destination(registry, url), *scheme = strstr(whole, "://");
	char *start = scheme ? scheme + strlen("://") : whole;
	char *user = memrchr(start, '@', strcspn(start, "/"));
	char *place =
		*start == '/' ? destination(registry, start) : xstrdup(user ? user + 1 : start);
	char *joint = place + strcspn(place, ":/");

	if (*joint == ':' && !scheme)
		*joint = '/';
	for (size_t len = strlen(place); len && place[len - 1] == '/';)
		place[--len] = '\0';
	/* On a disk, "x" and "x.git" may well be two. */
	if (*place != '/' && text_ends(place, ".git"))
		place[strlen(place) - strlen(".git")] = '\0';
	free(whole);
	return place;
}

static int check_apart(struct registry *registry, const char *org, const char *url,
		       struct error *err)
{
	if (org && strcmp(org, registry->org) != 0)
		return 0;

	char *other = remotes_setting(registry, org ? NULL : registry->org, "url");
	char *first = identity(registry, url), *second = identity(registry, other ? other : url);
	bool same = other && strcmp(first, second) == 0;

	free(second);
	free(first);
	free(other);
	if (!same)
		return 0;
	error_format(err, "one repository cannot be both your team's remote and the public one");
	return error_hint(err, "whoever can read the team's can read every private task and run; "
			       "give assay/public a repository of its own");
}

static int check_new(struct registry *registry, const char *org, const char *url, struct error *err)
{
	char *held = remotes_setting(registry, org, "url");
	bool taken = held && strcmp(held, url) != 0;

	free(held);
	if (org && strcmp(org, CATALOGUE_ORG) == 0)
		return error_set(err, "the org '" CATALOGUE_ORG "' is that of the built-in tasks");
	if (!*url || *url == '-' || strpbrk(url, "\r\n")) {
		error_format(err, "'%.120s' is no URL of a repository", url);
		return error_hint(err, "give what you would give 'git clone'");
	}
	if (taken) {
		error_format(err, "'%s' has another URL already", org ? org : "--public");
		return error_hint(err, "first run 'assay remote remove %s'",
				  org ? org : "--public");
	}
	return check_apart(registry, org, url, err);
}

int remotes_add(jv *out, struct registry *registry, const char *org, const char *url,
		struct error *err)
{
	git_remote *named = NULL;
	git_config *config;

	if ((org && name_check("org", org, err) < 0) || open_config(&config, registry, err) < 0)
		return -1;

	/* A path must mean the same from every directory. */
	bool is_name = git_remote_lookup(&named, registry->repo->git, url) == 0;
	char *stored = is_name ? xstrdup(url) : destination(registry, url);
	char *url_key = key_of(org, "url"), *by_key = key_of(org, "addedby");
	int result = check_new(registry, org, stored, err);

	shared_begin(registry->repo);
	if (result == 0 && ((org && git_config_set_string(config, by_key, registry->org) < 0) ||
			    git_config_set_string(config, url_key, stored) < 0))
		result = git_failure(err, "cannot change the repository's settings");
	shared_end(registry->repo);
	if (result == 0)
		*out = remote_of(registry, org);
	git_remote_free(named);
	git_config_free(config);
	free(by_key);
	free(url_key);
	free(stored);
	return result;
}

static int drop_reference(const char *name, void *git)
{
	return git_reference_remove(git, name);
}

static int drop_fetched(struct repo *repo, const char *org)
{
	char *place = join_incoming(org), *incoming = xformat("%s*", place);
	char *fetched = xformat(FETCHED_REFS "%s", org ? org : "");
	int code = git_reference_foreach_glob(repo->git, incoming, drop_reference, repo->git);

	if (code == 0 && org)
		code = git_reference_foreach_glob(repo->git, fetched, drop_reference, repo->git);
	free(fetched);
	free(incoming);
	free(place);
	return code;
}

int remotes_remove(jv *out, struct registry *registry, const char *org, struct error *err)
{
	git_config *config;

	if ((org && name_check("org", org, err) < 0) || open_config(&config, registry, err) < 0)
		return -1;

	char *url_key = key_of(org, "url"), *by_key = key_of(org, "addedby");
	jv remote = remote_of(registry, org);
	int result = 0;

	shared_begin(registry->repo);
	if (!jv_is_valid(remote)) {
		error_format(err, "there is no remote '%s'", org ? org : "--public");
		result = error_hint(err, "'assay remote list' shows them");
	} else if (drop_fetched(registry->repo, org) < 0 ||
		   git_config_delete_entry(config, url_key) < 0) {
		result = git_failure(err, "cannot remove the remote");
	} else {
		git_config_delete_entry(config, by_key);
	}
	shared_end(registry->repo);
	git_config_free(config);
	free(by_key);
	free(url_key);
	return json_return(out, remote, result);
}
