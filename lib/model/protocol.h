#ifndef MODEL_PROTOCOL_H
#define MODEL_PROTOCOL_H
#include "model/model.h"
#include "model/tool_calls.h"
#include "spec/revision.h"

/* What assay adds to a request unasked. A server that refuses one is asked again without it. */
enum request_default {
	DEFAULT_HIGH_LIMIT = 1, /* a token limit with room for thinking */
	DEFAULT_THOUGHTS = 2,	/* that the reasoning be shown */
	DEFAULT_CACHING = 4,	/* that an agent's conversation be cached */
	DEFAULT_PATH = 8,	/* the provider's `default_path` */
	ALL_DEFAULTS = 15,
};

/* What a call asks. */
struct question {
	/* As client_start describes them, with each image as {type: "image", media_type, data}. */
	jv messages;
	jv shell; /* the tool as {name, description, SCHEMA_KEY}; absent if none is offered */
	unsigned defaults; /* the request_default flags that may be used */
};

/* What a response says. It starts empty. */
struct answer {
	int revision; /* by which it is read */
	struct buf text, thoughts;
	const char *finish, *model; /* lent by the response; NULL if it does not say */
	jv calls;		    /* a list, for tool_calls_add */
	jv native;		    /* the turn in the protocol's own form, to be sent back */
};

/* A response that is being put together from a stream's events. */
struct stream_state {
	jv body;     /* once it has ended, what an unstreamed response would have been */
	jv message;  /* an object, and */
	jv parts;    /* a list, for the protocol's own use */
	size_t size; /* the bytes that the reply has grown to */
	bool ended;
};

/* Where a setting goes in a request. A table of these ends with a NULL name. */
struct setting_place {
	const char *name;
	const char *field; /* a dotted path; NULL if the protocol's `request` places it */
};

/*
 * A model API. A new one is a file that defines one of these, and a row in protocol.c. Its
 * functions borrow their arguments.
 */
struct protocol {
	const char *name;
	const char *key_header; /* NULL for "Authorization: Bearer" */
	const char *header;	/* one more that every request needs, or NULL */
	const char *schema_key; /* under which a tool has the schema of its arguments */
	const struct setting_place *settings;
	/* Some of its servers call a reply complete that the token limit cut off. */
	bool hides_cuts;
	/* The token limit that is sent if the settings have none. NULL if none is. */
	double (*default_limit)(const struct model *model, unsigned defaults);
	/* What follows the base URL. The caller frees it. */
	char *(*path)(const struct model *model);
	/* The request's body, without the settings that have a field. */
	jv (*request)(const struct model *model, const struct question *question);
	/* Reads a successful response's body. Returns whether that holds an answer. */
	bool (*read)(struct answer *out, jv body);
	/* The body's token counts, as from usage_json. One without a reply may have them too. */
	jv (*usage)(jv body);
	/* Takes in one event of a stream; null stands for "[DONE]". */
	void (*gather)(struct stream_state *state, jv event);
	/* Ends a stream with an event that has an `error`. If NULL, that event is the body. */
	void (*gather_error)(struct stream_state *state, jv event);
};

extern const struct protocol openai_chat, openai_responses, anthropic_messages, gemini;

int protocol_find(const struct protocol **out, const char *name, struct error *err);
/* Fails if the protocol has no place for one of the settings. */
int protocol_check_settings(const struct protocol *protocol, jv settings, struct error *err);
/* The request_default flags that the model's revision has. */
unsigned protocol_defaults(const struct model *model);
/* The whole body of a request for the ticket's `messages`, `shell` and `repeat`, unless an image is
 * lost. */
int protocol_request(jv *out, const struct model *model, jv ticket, struct error *err);
/* The same, with only the given request_default flags. */
int protocol_request_with(jv *out, const struct model *model, jv ticket, unsigned defaults,
			  struct error *err);
/*
 * The reply to the ticket in a response's body, as client_start describes it; absent if the body
 * holds none. An error that only tells what the model did counts as a reply.
 */
jv protocol_reply(const struct model *model, jv ticket, long status, jv body);

/* For the protocols' own files. All of it borrows, unless it says Consumes. */

/* Whether the object's member is that text. */
bool member_is(jv object, const char *key, const char *text);
/* Consumes value, and sets it at a dotted path, making the objects on the way. */
void member_set_path(jv *object, const char *path, jv value);
/* The text of the system messages, joined; absent if there are none. */
jv messages_system(jv messages);
bool message_is_system(jv message);
/* Consumes content, and adds {role, KEY: content}. Servers give empty turns but take none, so an
 * empty list is left out. */
void turns_add(jv *turns, const char *role, const char *key, jv content);
/* A message's content as a list of parts, each as `convert` gives it. */
jv content_parts(jv content, jv (*convert)(jv part));
/* An image part as a data: URL. */
jv image_data_url(jv part);
/* Adds a piece of text to the end of the object's member. */
void gather_text(struct stream_state *state, jv *object, const char *key, jv piece);
/* Counts a value that is kept whole. */
void gather_count(struct stream_state *state, jv value);
/* Takes an object out of the parts, to be changed in place and set again; a new one if there is
 * none. An index out of bounds becomes the next one free. */
jv gather_part(struct stream_state *state, int64_t *index);
#endif
