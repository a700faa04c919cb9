#include "score/words.h"

#include <ctype.h>

#include "score/characters.h"

/* A trie. Its first nodes stand for the words' first bytes, so 0 is no node's child or sibling. */
#define FIRST_NODES 256

struct word_node {
	uint32_t child, sibling;
	unsigned whole, stem; /* the kinds of the words that end here, without and with an ending */
	uint8_t byte;
};

static uint32_t child_of(const struct vocabulary *self, uint32_t parent, uint8_t byte)
{
	uint32_t node = self->nodes[parent].child;

	while (node && self->nodes[node].byte != byte)
		node = self->nodes[node].sibling;
	return node;
}

static uint32_t add_child(struct vocabulary *self, uint32_t parent, uint8_t byte)
{
	uint32_t node = child_of(self, parent, byte);

	if (node)
		return node;
	node = (uint32_t)self->count++;
	self->nodes = xgrow(self->nodes, &self->capacity, node, sizeof(*self->nodes));
	self->nodes[node].byte = byte;
	self->nodes[node].sibling = self->nodes[parent].child;
	self->nodes[parent].child = node;
	return node;
}

static void add_list(struct vocabulary *self, const struct word_list *list)
{
	for (const char *at = list->words; *at; at += *at == '|') {
		uint32_t node = (uint8_t)*at++;

		while (*at && *at != '|' && *at != '~')
			node = add_child(self, node, (uint8_t)*at++);
		if (*at == '~')
			self->nodes[node].stem |= list->kind;
		else
			self->nodes[node].whole |= list->kind;
		at += *at == '~';
	}
}

static void build(struct vocabulary *self)
{
	self->count = FIRST_NODES;
	self->nodes = xgrow(NULL, &self->capacity, FIRST_NODES, sizeof(*self->nodes));
	for (const struct word_list *list = self->lists; list->words; list++)
		add_list(self, list);
}

static struct span after_ending(struct span rest)
{
	/* No ending is longer, and a bound keeps the cost of a text linear. */
	for (int i = 0; i < 12 && character_continues_word(character_first(rest)); i++)
		character_take(&rest);
	return rest;
}

unsigned words_take(struct span *text, struct vocabulary *vocabulary, unsigned kinds)
{
	struct span all = *text;
	unsigned found = 0;
	uint32_t node = 0;

	if (!vocabulary->nodes)
		build(vocabulary);
	for (size_t len = 1; len <= all.len; len++) {
		uint8_t byte = (uint8_t)tolower((uint8_t)all.data[len - 1]);

		if (!(node = node ? child_of(vocabulary, node, byte) : byte))
			break;

		const struct word_node *at = &vocabulary->nodes[node];

		if (!((at->whole | at->stem) & kinds))
			continue;

		struct span rest = span_after(all, len);
		bool goes_on =
			character_continues_word(character_first(rest)) &&
			character_continues_word(character_last((struct span){ all.data, len }));

		if (goes_on && !(at->stem & kinds))
			continue;
		*text = goes_on ? after_ending(rest) : rest;
		found = goes_on ? at->stem : at->whole | at->stem;
	}
	return found;
}
