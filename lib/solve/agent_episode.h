#ifndef SOLVE_AGENT_EPISODE_H
#define SOLVE_AGENT_EPISODE_H
#include "base/child.h"
#include "model/client.h"
#include "sandbox/environment.h"
#include "sandbox/exec_server.h"

/* For the files of the agent solver: one item, from its first message to its last. */

enum episode_stage {
	EPISODE_PREPARING,
	EPISODE_WORKING,
	EPISODE_ANSWERED, /* and waiting for its turn to be verified */
	EPISODE_VERIFYING,
	EPISODE_FAILED,
};

struct episode {
	const struct model *model;
	struct client *client;
	struct sandbox_spec *spec;
	struct environment *environment;
	enum episode_stage stage;
	int64_t number; /* on its tickets */
	bool has_shell;
	int64_t steps, max_steps;
	double time_limit, time_used;
	jv item, secrets;
	jv messages;   /* as the model is sent them */
	jv transcript; /* as they are stored */
	jv reply;      /* the last one, or the error that ended the work */
	jv spent;      /* `usage` and `cost` of the replies in the transcript */
	jv paid;       /* the same, of every call that was ever made for the item */
	bool verdict_kept;

	jv call; /* the tool call whose command is running */
	double call_timeout;

	/* For a model. */
	bool asking;
	bool unanswered; /* its last call has had no reply, or only an error */
	double asked_at; /* the time used by then */
	/* [{asked, seconds, reply}], a step each. Those past this step are an earlier attempt's. */
	jv turns;
	jv calls; /* those of its last turn that are still to be run */

	/* For a program. */
	struct child *program;
	struct exec_server *exec_server;
};

/* Consumes entry, and adds it to the transcript. */
void episode_note(struct episode *episode, jv entry);
/* Consumes call, {id, command}, and runs its command. Sets the command's timeout. */
void episode_run(struct episode *episode, jv call, struct sandbox_command *command);
/* Notes how the running command ended. Returns the tool's message for the model. */
jv episode_collect(struct episode *episode);
/* Consumes reply, and ends the work with it. */
void episode_answer(struct episode *episode, jv reply);
/* Ends the work with an error. */
void episode_fail(struct episode *episode, const char *kind, const char *message, bool at_once);
/* Kills the user's agent, if that runs. */
void episode_end_program(struct episode *episode);

/* These move the work on. `ready` says that the site is. */
void episode_drive_model(struct episode *episode, bool ready);
void episode_drive_program(struct episode *episode, bool ready);
/* Consumes the reply to a call that episode_drive_model made. */
void episode_hear(struct episode *episode, jv reply);

/* Borrows the item's stored error, which may be absent, and takes over its turns and its cost. */
void episode_recall(struct episode *episode, jv earlier);
/* The stored reply for this step, whose time then counts as used; absent if none fits. */
jv episode_kept_turn(struct episode *episode);
/* Borrows this step's reply, which takes the place of all stored turns from here on. */
void episode_keep_turn(struct episode *episode, jv reply);
/* Borrows error, and returns the `turns` to store with it, or absent. */
jv episode_turns_after(const struct episode *episode, jv error);
#endif
