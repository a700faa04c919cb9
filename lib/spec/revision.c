#include "spec/revision.h"

#include <limits.h>

int revision_of(jv holder)
{
	int64_t revision = json_get_count(holder, "revision");

	return revision < REVISION_1 ? REVISION_1 : revision > INT_MAX ? INT_MAX : (int)revision;
}

void revision_set(jv *holder, int revision)
{
	json_set(holder, "revision", revision > REVISION_1 ? jv_number(revision) : jv_invalid());
}
