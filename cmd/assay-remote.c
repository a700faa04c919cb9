#include <string.h>

#include "cli/verb.h"
#include "store/remotes.h"
#include "view/table.h"

#define ADD_USAGE "(ORG | --public) URL [options]"
#define REMOVE_USAGE "(ORG | --public) [options]"

static bool is_public;

static const struct cli_option options[] = {
	{ CLI_SETS("public", CLI_FLAG, is_public, NULL, "the remote where assay/public goes") },
	CLI_END,
};

static int refuse_usage(const char *usage, struct error *err)
{
	error_format(err, "name either an org or --public");
	return error_hint(err, "usage: assay remote %s", usage);
}

static void explain(struct verb *verb)
{
	const char *role = json_get_text(verb->value, "role", "");
	const char *url = json_get_text(verb->value, "url", ""),
		   *own = registry_org(verb->registry);

	if (strcmp(role, "team") == 0)
		verb_say(verb,
			 "%s is your org: 'assay sync' will share all its tasks and runs, "
			 "private ones too, through %s",
			 own, url);
	else if (strcmp(role, "public") == 0)
		verb_say(verb, "'assay sync' will send what you publish to %s", url);
	else
		verb_say(verb,
			 "%s is another org (yours is %s): 'assay sync' will fetch what it "
			 "publishes from %s",
			 json_get_text(verb->value, "org", ""), own, url);
	if (strcmp(role, "other") == 0 && strcmp(own, DEFAULT_ORG) == 0)
		verb_say(verb, "If it is yours, say so: git config assay.org %s",
			 json_get_text(verb->value, "org", ""));
}

static int add(struct verb *verb, char **args, struct error *err)
{
	if (is_public == (args[1] != NULL))
		return refuse_usage("add " ADD_USAGE, err);
	if (verb_open(verb, err) < 0 ||
	    remotes_add(&verb->value, verb->registry, is_public ? NULL : args[0],
			args[is_public ? 0 : 1], err) < 0)
		return -1;
	explain(verb);
	return 0;
}

static int remove_one(struct verb *verb, char **args, struct error *err)
{
	if (is_public == (args[0] != NULL))
		return refuse_usage("remove " REMOVE_USAGE, err);
	if (verb_open(verb, err) < 0 ||
	    remotes_remove(&verb->value, verb->registry, args[0], err) < 0)
		return -1;
	verb_say(verb, "Removed the remote %s", json_get_text(verb->value, "url", ""));
	return 0;
}

static int list(struct verb *verb, char **args, struct error *err)
{
	jv remote;

	(void)args;
	if (verb_open(verb, err) < 0 || remotes_list(&verb->value, verb->registry, err) < 0)
		return -1;
	json_each(verb->value, i, remote) {
		table_cell(&verb->text, span_of(json_get_text(remote, "role", "")),
			   strlen("public"));
		buf_format(&verb->text, "%-16s  ", json_get_text(remote, "org", "-"));
		text_add_printable(&verb->text, json_span(json_get(remote, "url")));
		buf_add_char(&verb->text, '\n');
	}
	if (!json_length(verb->value) && !verb->json)
		cli_note("there are none; 'assay remote add ORG URL' adds one");
	return 0;
}

static const struct subcommand verbs[] = {
	{ { "add", NULL, "bind a repository to an org, or name the public one" },
	  { ADD_USAGE,
	    "Bind a repository to your org, to share everything; or to another, to fetch what it "
	    "publishes.",
	    1, 2 },
	  { add, VERB_ORG | VERB_JSON, options, NULL } },
	{ { "list", "ls", "list the remotes" },
	  { "[options]", "List the remotes.", 0, 0 },
	  { list, VERB_ORG | VERB_JSON, NULL, NULL } },
	{ { "remove", "rm", "forget one" },
	  { REMOVE_USAGE, "Forget a remote. Another org's tasks go with it; your own org's stay.",
	    0, 1 },
	  { remove_one, VERB_ORG | VERB_JSON, options, NULL } },
	{ .listing.name = NULL },
};

int main(int argc, char **argv)
{
	return verb_dispatch(argc, argv, "remote",
			     "Name the repositories that 'assay sync' talks to.", verbs);
}
