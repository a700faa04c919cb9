#ifndef MODEL_CLAUDE_H
#define MODEL_CLAUDE_H
#include "base/util.h"

/* What a Claude model's name tells of it. The name may have a cloud's prefix and suffix. */
struct claude {
	double max_tokens;	/* the most that it takes; infinite if the name does not tell */
	bool thinks_by_default; /* false if the name does not tell */
};

struct claude claude_by_name(const char *name);
#endif
