#include <stdlib.h>
#include <string.h>

#include "cli/groups.h"
#include "cli/registry.h"
#include "store/sync.h"

struct asked {
	struct sync_options options;
	const char *prefer;
};

static int read_side(struct asked *asked, struct error *err)
{
	if (!asked->prefer)
		return 0;
	asked->options.prefer = strcmp(asked->prefer, "ours") == 0 ? SYNC_OURS : SYNC_THEIRS;
	if (asked->options.prefer == SYNC_OURS || strcmp(asked->prefer, "theirs") == 0)
		return 0;
	return error_set(err, "--prefer takes 'ours' or 'theirs', not '%s'", asked->prefer);
}

/* Borrows branches. */
static void add_branches(struct buf *out, const char *verb, jv branches)
{
	int runs = 0, named = 0;
	jv branch;

	if (json_length(branches))
		buf_format(out, "%s%s", out->len ? "; " : "", verb);
	json_each(branches, i, branch) {
		if (text_starts(json_text(branch), "assay/runs/"))
			runs++;
		else
			buf_format(out, "%s %s", named++ ? "," : "", json_text(branch));
	}
	if (runs)
		buf_format(out, "%s %d branch%s of runs", named ? "," : "", runs,
			   runs == 1 ? "" : "es");
}

/* Borrows remote, and returns whether all went well with it. */
static bool tell(struct cli_registry *use, jv remote, const struct asked *asked)
{
	const char *role = json_get_text(remote, "role", "");
	bool is_origin = strcmp(role, "origin") == 0;
	const char *name = is_origin ? role : json_get_text(remote, "org", role);
	jv error = json_get(remote, "error"), clash;
	struct buf done = BUF_INIT;
	struct error err;

	add_branches(&done, "received", json_get(remote, "received"));
	add_branches(&done, "sent", json_get(remote, "sent"));
	if (done.len || !json_given(error))
		cli_registry_say(use, "%s: %s", name, done.len ? done.data : "nothing new");
	buf_release(&done);
	if (json_given(error)) {
		error_format(&err, "the remote '%s' (%s): %s", name,
			     json_get_text(remote, "url", ""), json_get_text(error, "message", ""));
		error_format_hint(&err, "%s", json_get_text(error, "hint", ""));
		cli_report(&err);
		return false;
	}
	json_each(json_get(remote, "clashes"), i, clash) {
		if (!text_starts(json_text(clash), SYNC_RUN_CLASH))
			warning("%s: %s stands; the other side's stays in 'git log assay/registry'",
				json_text(clash),
				asked->options.prefer == SYNC_OURS ? "yours" : "the remote's");
	}
	if (is_origin && !asked->options.fetch_only) {
		const char *org = json_get_text(remote, "org", "");
		bool is_named = strcmp(org, DEFAULT_ORG) != 0;
		char *note = xformat("origin may be public, so nothing is sent there; to share "
				     "through it, run %s'assay remote add %s origin'",
				     is_named ? "" : "'git config assay.org ORG' and ",
				     is_named ? org : "ORG");

		cli_note(note);
		free(note);
	}
	return true;
}

int main(int argc, char **argv)
{
	static const struct cli_command command = { "sync", "[options]",
						    "Share the registry and runs with your team, "
						    "publish, and fetch what other orgs publish.",
						    0, 0 };
	static const struct cli_option options[] = {
		{ CLI_OPTION("fetch-only", CLI_FLAG, struct asked, options.fetch_only, NULL,
			     "send nothing") },
		{ CLI_OPTION("prefer", CLI_TEXT, struct asked, prefer, "SIDE",
			     "settle clashes: 'ours' or 'theirs' stands") },
		CLI_END,
	};
	struct cli_registry use = { .json = false };
	struct asked asked = { .prefer = NULL };
	const struct cli_group groups[] = {
		{ options, &asked },
		{ cli_registry_options, &use.options },
		{ cli_json_option, &use.json },
		{ .options = NULL },
	};
	bool all_well = true;
	struct error err;
	jv remote;

	cli_parse(argc, argv, &command, groups);
	if (read_side(&asked, &err) < 0 || cli_registry_open(&use, &err) < 0 ||
	    sync_run(&use.value, use.registry, &asked.options, &err) < 0)
		return cli_registry_finish(&use, -1, &err);
	json_each(use.value, i, remote)
		all_well = tell(&use, remote, &asked) && all_well;

	int status = cli_registry_finish(&use, 0, &err);

	return all_well ? status : EXIT_REFUSED;
}
