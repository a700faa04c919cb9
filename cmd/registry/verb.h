#ifndef REGISTRY_VERB_H
#define REGISTRY_VERB_H
/* What the commands that use the registry share: parsing, opening it, printing and cleaning up. */
#include "cli/options.h"
#include "store/registry.h"

/* The state of a running verb, such as `task push`. verb_run frees its members. */
struct verb {
	enum registry_kind kind;
	struct registry_options options;
	const char *reason; /* -m */
	bool json;
	struct registry *registry; /* set by verb_open */
	jv entry;		   /* set by verb_find */
	struct buf text;	   /* printed at the end, without --json */
	jv value;		   /* printed at the end, with --json */
	int status;		   /* the exit status, if the verb does not fail */
};

/* The shared options that a verb takes. */
enum verb_takes {
	VERB_ORG = 1, /* --org and --repo */
	VERB_JSON = 2,
	VERB_AT = 4,
	VERB_MESSAGE = 8,
	VERB_READS = VERB_ORG | VERB_JSON | VERB_AT,
	VERB_WRITES = VERB_ORG | VERB_JSON | VERB_MESSAGE,
};

/* Does a verb's work. `args` are its arguments, without the options, and end with NULL. */
typedef int verb_work(struct verb *verb, char **args, struct error *err);

/* Sets the kind of entry that this program's verbs work on. */
void verb_set_kind(enum registry_kind kind);
enum registry_kind verb_kind(void);
/* Parses the command line, calls `work`, prints its text or value and any error, and returns the
 * exit status. `own` holds the verb's own options, and may be NULL. */
int verb_run(int argc, char **argv, const struct cli_command *command, unsigned takes,
	     const struct cli_option *own, verb_work *work);
int verb_open(struct verb *verb, struct error *err);
/* Opens the registry, and sets verb->entry to the entry that the reference names. */
int verb_find(struct verb *verb, const char *reference, struct error *err);
/* Adds a line on what was done to the text, unless --quiet. */
void verb_say(struct verb *verb, const char *format, ...) PRINTF_LIKE(2, 3);

/* Sets *out to the entry as `info --json` prints it. */
int verb_describe(jv *out, const struct verb *verb, jv entry, struct error *err);
/* Adds a described entry to the text: its `ref`, if any, and its NULL-terminated keys. */
void verb_show(struct verb *verb, jv shown, const char *const *keys);
/* Reports the result of registry_push, publishes the entry if `publish`, and makes it the value. */
int verb_report_push(struct verb *verb, owned_jv pushed, bool publish, struct error *err);
/* Publishes or unpublishes, says so, and sets *out to the entry, with `warnings`. */
int verb_set_public(jv *out, struct verb *verb, const char *reference, bool is_public,
		    struct error *err);

/* The verbs that tasks, datasets and sets all have. */
int registry_list_main(int argc, char **argv);
int registry_publish_main(int argc, char **argv);
int registry_unpublish_main(int argc, char **argv);
int registry_delete_main(int argc, char **argv);
#endif
